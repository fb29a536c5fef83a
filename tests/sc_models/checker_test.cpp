#include "heddle/checker.h"

#include <gmock/gmock.h>

#include "board.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Checker, FollowsNotesInTheOrderOfTheirRing) {
  Board board("board", timed_gpu());
  EXPECT_THROW(Checker(board.gpu, "everything"), ConfigError);
  std::vector<std::string> said;
  Checker checker(board.gpu, "memory", [&](const std::string& text) { said.push_back(text); });
  board.program = [&] {
    const heddle_kernel* const kernel = board.load(R"(.entry k(.param .u64 a) {
      .reg .u64 p; ld.param.u64 p, [a]; st.global.u32 [p+4], 7; })");
    const uint64_t words = board.upload({1, 2});
    board.launch(kernel, 1, 1, {words});
    heddle_annotate(board.device, HEDDLE_NOTE_DEVICE + HEDDLE_NOTE_AFTER_RING(0), words, 7);
    ASSERT_EQ(heddle_synchronize(board.device), HEDDLE_OK);
    EXPECT_EQ(checker.findings(), 0);
    board.launch(kernel, 3, 1, {words});
    EXPECT_THAT(board.download(words, 2), ElementsAre(1, 7));
  };
  sc_core::sc_start();
  checker.finish();
  checker.finish();
  EXPECT_EQ(checker.findings(), 1);
  EXPECT_THAT(said, ElementsAre(HasSubstr("4 bytes into the allocation of 7 bytes"),
                                StartsWith("warning: leak: 7 bytes"), HasSubstr("3 times")));
}

}  // namespace
}  // namespace heddle::test
