#include <filesystem>
#include <fstream>
#include <sstream>

#include "compiled_kernel.h"
#include "tests/support/kernel_text.h"

namespace heddle::test {
namespace {

class CompiledPtx : public testing::TestWithParam<const char*> {};

TEST_P(CompiledPtx, GivesWhatTheHostComputes) {
  std::stringstream text;
  text << std::ifstream(std::filesystem::path(COMPILED_PTX_FOLDER) / GetParam()).rdbuf();
  EXPECT_EQ(run_modules({text.str()}, {{3, 1, 1}, {64, 1, 1}}).results,
            tabulate(192, [](uint32_t i) { return compiled::mixture(i / 64 * 64 + 63 - i % 64); }));
}

INSTANTIATE_TEST_SUITE_P(Compilers, CompiledPtx, testing::Values(COMPILED_PTX_FILES),
                         [](const auto& test) {
                           return std::filesystem::path(test.param).stem().string();
                         });

}  // namespace
}  // namespace heddle::test
