// What compilers really emit. Thread 35 is (3, 4, 0) of block (2, 1, 0).
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "ptx_frontend/debug/stack_variables.h"
#include "tests/ptx_frontend/debug/debuggee.h"

namespace heddle::test {
namespace {

using testing::AnyOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

uint32_t line(const std::string& mark) {
  static const std::string text = read_file(SUBJECT_SOURCE);
  const std::string before = text.substr(0, text.find(fmt::format("// @{}\n", mark)));
  return 1 + std::count(before.begin(), before.end(), '\n');
}

class Compiled : public testing::TestWithParam<const char*> {
 protected:
  static std::string text() { return read_file(fmt::format("{}/{}", SUBJECT_FOLDER, GetParam())); }
  static Debuggee load(const std::string& kernel, bool optimise = false) {
    return {{{"subject.ptx", text()}}, kernel, optimise};
  }
  static std::vector<uint32_t> at(const Debuggee& debuggee, const std::string& mark) {
    return debuggee.symbols().find({"debug/subject.cu", line(mark)});
  }
  static std::vector<uint32_t> in(const Debuggee& debuggee, const std::string& function) {
    return debuggee.symbols().find({.function = function});
  }
  // What the expression is at each stop.
  static std::vector<std::string> trace(Debuggee& debuggee, const std::string& mark,
                                        const std::string& expression) {
    std::vector<std::string> values;
    debuggee.run(at(debuggee, mark), 4,
                 [&](const Stop& stop) { values.push_back(stop.print(expression)); });
    return values;
  }
  static void stop_once(const std::string& kernel, const std::string& mark,
                        const std::function<void(const Stop&)>& visit) {
    Debuggee debuggee = load(kernel);
    EXPECT_EQ(debuggee.run(at(debuggee, mark), 4, visit), 1);
  }
};

class Debug : public Compiled {};
class Lines : public Compiled {};
INSTANTIATE_TEST_SUITE_P(Compilers, Debug, testing::Values(DEBUG_FILES));
INSTANTIATE_TEST_SUITE_P(Compilers, Lines, testing::Values(LINE_FILES));

TEST_P(Debug, ShowsVariablesOfEveryKind) {
  stop_once("data", "data", [](const Stop& stop) {
    const std::array<const char*, 3> cases[] = {
        {"out", "0x300000000000", "int *"},
        {"n", "4", "int"},
        {"me", "35", "const int"},
        {"letter", "100 'd'", "char"},
        {"negative", "-35", "short"},
        {"text", R"("ab\n\000\000\000\000")", "char [8]"},
        {"grid", "{{1, 2}, {3, 4}}", "int [2][2]"},
        {"flags", "5", "volatile word"},
        {"colour", "geo::kBlue", "geo::Colour"},
        {"mode == kOn", "true", "bool"},
        {"row.cells", "{0.5, 1e+100}", "double [2]"},
        {"shape",
         "{<Base> = {id = 2}, corner = {x = 3, y = 4}, low = 5, mid = -3, big = 34359738368, "
         "{f = 1, u = 1065353216}}",
         "Shape"},
        {"shape.id + shape.u + shape.mid", "1065353215", "unsigned int"},
        {"filled", R"({<Padded> = {whole = 1, part = 2 '\002'}, rest = 3 '\003'})", "Filled"},
        {"shape.low - 6", "-1", "int"},
        {"tile", "{{10, 11, 12}, {13, 14, 15}}", "int [2][3]"},
        {"&tile[1]", "0xc", "@shared int (*)[3]"},
        {"weights", "{1, 2.5, 0.100000001, -4}", "float [4]"},
        {"origin.y + geo::counter + counter", "16", "int"},
        {"colour == geo::kBlue && kGreen == 5", "true", "bool"},
        {"(geo::Colour)5", "geo::kGreen", "geo::Colour"},
        {"(word)-1", "4294967295", "word"},
        {"(n)-1", "3", "int"},
        {"sizeof(Shape) + sizeof shape.corner + sizeof(grid)", "56", "unsigned long"},
        {"((geo::Point*)out)[300].y", "601", "int"},
        {"((Row<double, 2> *)&row)->cells[0]", "0.5", "double"},
        {"((Base*)&shape)->id", "2", "short"},
    };
    for (const auto& [expression, value, type] : cases) {
      ASSERT_EQ(stop.print(expression), value) << expression;
      EXPECT_EQ(stop.type(expression), type) << expression;
    }
    EXPECT_THAT(stop.print("function"), EndsWith(" <factorial(int)>"));
    EXPECT_EQ(stop.type("function"), "int (*)(int)");
    // clang has no entry for it.
    EXPECT_EQ(stop.print("dynamic"), std::string(GetParam()).starts_with("clang")
                                         ? "<data variable, no debug info>"
                                         : "{0, -1, -2}");
    EXPECT_EQ(stop.print("*(int(*)[2])&dynamic"), "{0, -1}");
    EXPECT_EQ(stop.print("q"), "No symbol \"q\" in current context.");
    EXPECT_EQ(stop.print("shape.z"), "There is no member named z.");
    EXPECT_EQ(stop.symbols.lacking(), "");
  });
}

TEST_P(Debug, ChildrenAndWatchedObjectsCanBeEvaluatedAgain) {
  stop_once("data", "data", [](const Stop& stop) {
    std::vector<debug::Value> pending = variables_in(stop.viewpoint());
    size_t count = 0;
    for (; !pending.empty(); ++count) {
      const debug::Value value = pending.back();
      pending.pop_back();
      ASSERT_EQ(stop.print(value.expression), value.text) << value.expression;
      const auto children = debug::Expression(value.expression).children(stop.viewpoint(), 0, 100);
      EXPECT_EQ(children.size(), value.child_count) << value.expression;
      pending.insert(pending.end(), children.begin(), children.end());
    }
    EXPECT_GT(count, 50);
    for (const char* name :
         {"shape", "shape.mid", "shape.big", "tile[1]", "row", "weights[2]", "grid"})
      EXPECT_EQ(stop.print(debug::Expression(name).as_object(stop.viewpoint()).expression),
                stop.print(name));
    EXPECT_EQ(debug::Expression("tile[1]").as_object(stop.viewpoint()).address,
              ptx::kSharedWindow + 12);
  });
}

TEST_P(Debug, AssignmentsReachTheProgram) {
  Debuggee debuggee = load("data");
  debuggee.run(at(debuggee, "data"), 4, [](const Stop& stop) {
    EXPECT_EQ(stop.print("negative = -1000"), "-1000");
    EXPECT_EQ(stop.print("n += 2"), "6");
    EXPECT_EQ(stop.print("shape.mid = 100"), "-28");
    EXPECT_EQ(stop.print("shape.low"), "5");
    EXPECT_EQ(stop.print("shape.corner = origin"), "{x = 1, y = 2}");
  });
  EXPECT_EQ(debuggee.buffer(35), -994);
  EXPECT_EQ(debuggee.buffer(34), -30);
}

TEST_P(Debug, FunctionsShowTheirArgumentsAndCallers) {
  Debuggee debuggee = load("data");
  const unsigned stops = debuggee.run(in(debuggee, "shift"), 4, [](const Stop& stop) {
    EXPECT_EQ(stop.stack(), fmt::format("shift:{} data:{}", line("shift"), line("call_shift")));
    EXPECT_THAT(listed(stack_of(stop.thread, stop.symbols)[0].arguments),
                testing::MatchesRegex("x=35 total=@0x[0-9a-f]+: 100 c=100 'd' d=2.5"));
    EXPECT_EQ(stop.print("total + 1"), "101");
    EXPECT_EQ(stop.print("calls >= 40"), "true");
    EXPECT_EQ(stop.print("negative", 0, 1), "-35");
  });
  EXPECT_EQ(stops, 1);
  stop_once("data", "area",
            [](const Stop& stop) { EXPECT_EQ(stop.print("corner.y * k + id + this->mid"), "7"); });
  std::vector<std::string> seen;
  debuggee.run(in(debuggee, "factorial"), 4, [&seen](const Stop& stop) {
    seen.push_back(stop.print("n") + stop.print("n", 0, 1));
  });
  EXPECT_THAT(seen, ElementsAre("34", "23", "12"));
  EXPECT_THAT(trace(debuggee, "recursion", "n"), ElementsAre("3", "2"));
}

TEST_P(Debug, GivesWhatAFunctionReturns) {
  Debuggee debuggee = load("data");
  const debug::Symbols& symbols = debuggee.symbols();
  const debug::Instruction last = symbols.disassemble(in(debuggee, "shift").at(0)).back();
  ASSERT_EQ(last.text, "ret;");
  std::string text;
  debuggee.run(symbols.find({.pc = last.place.pc}), 4, [&text](const Stop& stop) {
    text = returned_value(stop.thread, stop.symbols).value().text;
  });
  EXPECT_THAT(text, StartsWith("{x = 37, y = 24"));
}

TEST_P(Debug, FindsFunctionsByAnyOfTheirNames) {
  const Debuggee debuggee = load("data");
  for (const char* name :
       {"twice", "geo::twice", "twice<int>", "::geo::twice<int>(int)", "_ZN3geo5twiceIiEET_S1_"}) {
    ASSERT_EQ(in(debuggee, name).size(), 1) << name;
    EXPECT_EQ(debuggee.symbols().place(in(debuggee, name)[0]).function, "geo::twice<int>");
    EXPECT_EQ(in(debuggee, name), at(debuggee, "twice"));
  }
  EXPECT_EQ(in(debuggee, "Shape::area(int) const"), at(debuggee, "area"));
  for (const char* name : {"wice", "eo::twice", "twice<float>", "twice(char)", "::twice", "flow"})
    EXPECT_THAT(in(debuggee, name), ElementsAre()) << name;
}

TEST_P(Debug, StopsOnceInEachPass) {
  for (const bool optimise : {false, true}) {
    Debuggee debuggee = load("flow", optimise);
    const std::pair<const char*, unsigned> cases[] = {
        {"heading", 1}, {"comment", 1}, {"for", 1},  {"body", 7},  {"if", 7},    {"do", 7},
        {"even", 3},    {"while", 7},   {"else", 1}, {"outer", 1}, {"inner", 1}, {"inlining", 1}};
    for (const auto& [mark, passes] : cases)
      EXPECT_EQ(debuggee.run(at(debuggee, mark), 7), passes) << mark;
    EXPECT_THAT(at(debuggee, "host"), ElementsAre());
    EXPECT_THAT(debuggee.symbols().find({"ject.cu", line("body")}), ElementsAre());
    EXPECT_THAT(in(debuggee, "flow"), ElementsAre(debuggee.symbols().first_statement()));
    EXPECT_EQ(debuggee.symbols().scopes(debuggee.symbols().first_statement()).back().line,
              line("first"));
  }
}

TEST_P(Debug, FollowsVariablesAlongBranches) {
  Debuggee debuggee = load("flow");
  const unsigned stops = debuggee.run(at(debuggee, "first"), 4, [](const Stop& stop) {
    EXPECT_EQ(listed(stack_of(stop.thread, stop.symbols).back().arguments),
              "out=0x300000000000 n=4");
  });
  EXPECT_EQ(stops, 1);
  EXPECT_THAT(trace(debuggee, "body", "sum * 10 + i"), ElementsAre("0", "3001", "6012", "9033"));
  EXPECT_THAT(trace(debuggee, "if", "odd"), ElementsAre("0", "0", "1", "1"));
  EXPECT_THAT(trace(debuggee, "do", "left"), ElementsAre("4", "3", "2", "1"));
  EXPECT_THAT(trace(debuggee, "even", "scaled"), ElementsAre("1", "3"));
  EXPECT_THAT(trace(debuggee, "while", "scaled"), ElementsAre("3", "3", "9", "9"));
  EXPECT_THAT(trace(debuggee, "else", "target - out"), ElementsAre("0"));
  EXPECT_THAT(trace(debuggee, "hidden", "sum"), ElementsAre("5"));
  EXPECT_THAT(trace(debuggee, "hidden", "sum#1"), ElementsAre("1216"));
  EXPECT_THAT(trace(debuggee, "hidden", "i"), ElementsAre(StartsWith("No symbol")));
}

TEST_P(Debug, InlinedFunctionsHaveFrames) {
  stop_once("flow", "inner", [](const Stop& stop) {
    EXPECT_EQ(stop.stack(), fmt::format("inner:{} outer:{} flow:{}", line("inner"), line("outer"),
                                        line("inlining")));
    EXPECT_EQ(listed(variables_in(stop.viewpoint())), "v=1216 out=0x300000000000 w=3648");
    EXPECT_EQ(stop.print("u", 0, 1), "1216");
    EXPECT_EQ(stop.print("odd", 0, 2), "4");
    EXPECT_EQ(stop.print("odd", 0, 3), "No frame at level 3.");
  });
  Debuggee debuggee = load("flow");
  EXPECT_EQ(debuggee.run(in(debuggee, "inner"), 4,
                         [](const Stop& stop) { EXPECT_EQ(stop.print("v"), "1216"); }),
            1);
}

TEST_P(Debug, OptimisingLosesValuesButChangesNone) {
  using Seen = std::map<uint32_t, std::vector<std::vector<debug::Value>>>;
  const auto record = [](bool optimise) {
    Debuggee debuggee = load("flow", optimise);
    std::vector<uint32_t> positions;
    for (const debug::Instruction& instruction : debuggee.symbols().disassemble(0))
      positions.push_back(*debuggee.symbols().position_of(instruction.place.pc));
    Seen seen;
    debuggee.run(positions, 4, [&seen](const Stop& stop) {
      seen[stop.symbols.place(stop.thread.calls[0].position).ptx_line].push_back(
          registers_in(stop.viewpoint()));
    });
    return seen;
  };
  const Seen plain = record(false);
  unsigned kept = 0;
  unsigned lost = 0;
  for (const auto& [ptx_line, stops] : record(true)) {
    for (size_t i = 0; i < stops.size(); ++i) {
      const std::string truth = fmt::format(" {} ", listed(plain.at(ptx_line).at(i)));
      for (const debug::Value& value : stops[i]) {
        const bool is_lost = value.text == "<optimized out>";
        ++(is_lost ? lost : kept);
        ASSERT_TRUE(is_lost ||
                    truth.find(fmt::format(" {} ", listed({value}))) != std::string::npos)
            << value.name << " at line " << ptx_line;
      }
    }
  }
  EXPECT_GT(kept, 100);
  EXPECT_GT(lost, 100);
  Debuggee optimised = load("flow", true);
  EXPECT_THAT(trace(optimised, "inlining", "scaled"), ElementsAre(AnyOf("9", "<optimized out>")));
}

TEST_P(Debug, ListsTheVariablesOnTheStack) {
  const Debuggee debuggee = load("data");
  std::map<std::string, uint64_t> sizes;
  for (const auto& variable : debug::stack_variables(*debuggee.symbols().kernel().code, 0))
    sizes[variable.name] = variable.bytes;
  EXPECT_THAT(sizes, testing::IsSupersetOf({testing::Pair("text", 8), testing::Pair("grid", 16),
                                            testing::Pair("shape", 32)}));
  EXPECT_FALSE(sizes.contains("tile"));
}

TEST_P(Debug, DamagedDataCountAsAbsent) {
  const std::string whole = text();
  const size_t start = whole.find(".section");
  unsigned noticed = 0;
  for (size_t i = 0; i < 60; ++i) {
    std::string damaged = whole;
    const size_t item =
        damaged.find(i % 2 == 0 ? ".b8 " : ".b32 ", start + (whole.size() - start) * i / 64);
    if (item == std::string::npos) continue;
    damaged.replace(item, damaged.find('\n', item) - item,
                    i % 2 == 0 ? fmt::format(".b8 {}", i * 37 % 256) : ".b32 11");
    Debuggee debuggee({{"subject.ptx", damaged}}, "data");
    EXPECT_EQ(debuggee.run(at(debuggee, "data"), 4,
                           [](const Stop& stop) {
                             variables_in(stop.viewpoint());
                             EXPECT_THAT(stop.stack(), HasSubstr("data:"));
                           }),
              1);
    if (debuggee.symbols().lacking().starts_with("The debug data in subject.ptx cannot be read"))
      ++noticed;
  }
  EXPECT_GT(noticed, 0);
}

TEST_P(Lines, StopsOnceInEachPassOfAnUnrolledLoop) {
  Debuggee debuggee = load("flow");
  for (const uint32_t n : {1, 4, 7, 21}) {
    EXPECT_EQ(debuggee.run(at(debuggee, "body"), n), n);
    EXPECT_EQ(debuggee.run(at(debuggee, "if"), n), n);
    EXPECT_EQ(debuggee.run(at(debuggee, "hidden"), n), 1);
  }
  EXPECT_THAT(at(debuggee, "host"), ElementsAre());
}

TEST_P(Lines, SaysWhatIsMissing) {
  stop_once("flow", "inner", [](const Stop& stop) {
    EXPECT_THAT(stop.print("w"), HasSubstr("-G"));
    EXPECT_THAT(stop.symbols.lacking(), HasSubstr("-G"));
    EXPECT_FALSE(stack_of(stop.thread, stop.symbols)[0].has_variables);
    EXPECT_EQ(stop.print("flow_param_1"), "4");
    EXPECT_THAT(stop.print("weights[1]"), StartsWith("cannot subscript"));
    EXPECT_EQ(stop.print("(float[2])weights"), "{1, 2.5}");
    // clang does not record where it has inlined.
    const bool has_chains = text().find("inlined_at") != std::string::npos;
    EXPECT_EQ(stop.stack(), has_chains ? fmt::format("inner:{} outer:{} flow:{}", line("inner"),
                                                     line("outer"), line("inlining"))
                                       : fmt::format("flow:{}", line("inner")));
  });
}

}  // namespace
}  // namespace heddle::test
