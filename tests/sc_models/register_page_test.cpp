// docs/registers.md says what <heddle/registers.h> says, no more and no less.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <regex>
#include <set>
#include <sstream>

#include "heddle/registers.h"

namespace heddle::test {
namespace {

using Entries = std::set<std::string>;

std::string read_source(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(HEDDLE_SOURCE "/" + path).rdbuf();
  return text.str();
}

std::vector<std::vector<std::string>> find_all(const std::string& text, const char* pattern) {
  const std::regex wanted(pattern);
  std::vector<std::vector<std::string>> found;
  for (std::sregex_iterator at(text.begin(), text.end(), wanted), end; at != end; ++at)
    found.emplace_back(at->begin(), at->end());
  return found;
}

std::string entry(const std::string& name, const std::string& value) {
  return fmt::format("{} = {}", name, std::stoul(value, nullptr, 0));
}

const std::string kHeader = read_source("sc_models/include/heddle/registers.h");
const std::string kPage = read_source("docs/registers.md");

TEST(RegisterPage, GivesEveryNameItsValue) {
  Entries defined;
  for (const auto& match : find_all(kHeader, R"(HEDDLE_[A-Z]+_(\w+) = (\w+))"))
    defined.insert(entry(match[1], match[2]));

  // The page has "4 `NAME`" in its text, and rows that start with values and then their names.
  Entries shown;
  for (const auto& match : find_all(kPage, R"(\b(0x\w+|\d+)\s`([A-Z][A-Z\d_]*)`)"))
    shown.insert(entry(match[2], match[1]));
  for (const auto& row : find_all(kPage, R"(\n\| (\d[\w, ]*) \| (`[A-Z][^|]*) \|)")) {
    const auto values = find_all(row[1], R"(\w+)");
    const auto names = find_all(row[2], R"(\w+)");
    ASSERT_EQ(values.size(), names.size()) << row[0];
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string& name = names[i][0];
      shown.insert(
          entry(name == "_HI" ? std::regex_replace(names[0][0], std::regex("_LO"), name) : name,
                values[i][0]));
    }
  }
  EXPECT_TRUE(defined.contains(fmt::format("IRQ_ENABLE = {}", int{HEDDLE_REG_IRQ_ENABLE})));
  EXPECT_THAT(shown, testing::ContainerEq(defined));
}

TEST(RegisterPage, GivesEveryStructureItsLayout) {
  Entries defined;
  for (const auto& structure : find_all(kHeader, R"(\nstruct heddle_(\w+) \{([^}]*)\})")) {
    unsigned offset = 0;
    std::string fields;
    for (const auto& field : find_all(structure[2], R"(\n  ([\w ]+) (\w+)(?:\[(\d+)\])?;)")) {
      const unsigned bytes = field[1].ends_with("int32_t") ? 4 : 8;
      EXPECT_EQ(offset % bytes, 0) << field[0];
      if (field[2] != "header")
        fields += fmt::format("{}{} `{}`", fields.empty() ? "" : ", ", offset, field[2]);
      offset += bytes * (field[3].empty() ? 1 : std::stoul(field[3]));
    }
    defined.insert(fmt::format("| `{}` | {} | {} |", structure[1], offset, fields));
    if (structure[1] == "launch_packet") {
      EXPECT_EQ(offset, sizeof(heddle_launch_packet));
    }
  }
  Entries shown;
  for (const auto& row : find_all(kPage, R"(\| `[a-z_]+` \| \d+ \|.*)")) shown.insert(row[0]);
  EXPECT_GT(defined.size(), HEDDLE_OP_LAUNCH);
  EXPECT_THAT(shown, testing::ContainerEq(defined));
}

}  // namespace
}  // namespace heddle::test
