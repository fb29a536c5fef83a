// Reading and judging. tests/tools runs whole testbenches.

#include "platforms/standalone/testbench.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>
#include <set>

#include "heddle/gpu_config.h"
#include "platforms/standalone/comparison.h"
#include "scratch_folder.h"

namespace heddle::standalone {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
std::string bytes_of(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

const ElementType& type(const char* name) { return *find_element_type(name); }

TEST(Element, RoundsFloatsAsTheHostDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const uint64_t bits = random();
    const auto wide = std::bit_cast<double>(bits);
    if (std::isnan(wide)) continue;
    ASSERT_EQ(type("f64").bits_of(wide), bits);
    ASSERT_EQ(type("f64").value_of(bits), wide);
    // Few significant bits make ties common, and the scales reach the subnormals.
    const double value = std::ldexp(static_cast<int32_t>(bits) >> 5, i % 280 - 180);
    const auto narrow = static_cast<float>(value);
    ASSERT_EQ(type("f32").bits_of(value), std::bit_cast<uint32_t>(narrow)) << value;
    ASSERT_EQ(type("f32").value_of(std::bit_cast<uint32_t>(narrow)), narrow);
  }
}

TEST(Element, KnowsTheEdgesOfEachType) {
  EXPECT_EQ(type("f16").bits_of(1), 0x3C00);
  EXPECT_EQ(type("f16").bits_of(-0.0), 0x8000);
  EXPECT_EQ(type("f16").bits_of(65519), 0x7BFF);
  EXPECT_EQ(type("f16").bits_of(65520), std::nullopt);
  EXPECT_EQ(type("f16").bits_of(0x1p-24), 1);
  EXPECT_EQ(type("f16").bits_of(-INFINITY), 0xFC00);
  EXPECT_TRUE(std::isnan(type("f16").value_of(0x7C01)));
  EXPECT_EQ(type("bf16").bits_of(3.14159), 0x4049);
  EXPECT_EQ(type("s8").bits_of(-128), 0x80);
  EXPECT_EQ(type("s8").bits_of(128), std::nullopt);
  EXPECT_EQ(type("u8").bits_of(-1), std::nullopt);
  EXPECT_EQ(type("u8").bits_of(NAN), std::nullopt);
  EXPECT_EQ(type("u64").bits_of(UINT64_MAX), UINT64_MAX);
  EXPECT_EQ(type("s64").bits_of(-1), UINT64_MAX);
  EXPECT_EQ(type("s64").text_of(uint64_t{1} << 63), "-9223372036854775808");
}

template <class T>
Comparison compared(const char* type_name, std::initializer_list<T> actual,
                    std::initializer_list<T> expected, Tolerance tolerance = {}) {
  return compare({.place = "b:7", .offset = 10, .count = actual.size(), .tolerance = tolerance},
                 {.name = "y", .type = type(type_name)}, bytes_of(actual), bytes_of(expected));
}

TEST(Comparison, AppliesTheTolerance) {
  EXPECT_EQ(compared<float>("f32", {1.25, 101}, {1, 100}).wrong, 2);
  EXPECT_EQ(compared<float>("f32", {1.25, 101}, {1, 100}, {.absolute = 0.25}).wrong, 1);
  EXPECT_EQ(compared<float>("f32", {1.25, -101}, {1, -100}, {.relative = 0.02}).wrong, 1);
  EXPECT_EQ(compared<float>("f32", {1.25, 101}, {1, 100}, {0.25, 0.01}).wrong, 0);
  EXPECT_EQ(compared<uint64_t>("u64", {UINT64_MAX}, {UINT64_MAX - 1}).wrong, 1);
  EXPECT_EQ(compared<int8_t>("s8", {-1, 127}, {0, -128}, {.absolute = 1}).wrong, 1);
}

TEST(Comparison, NoToleranceHidesNanOrInfinity) {
  EXPECT_EQ(compared<float>("f32", {-NAN, INFINITY, -0.0}, {NAN, INFINITY, 0}).wrong, 0);
  EXPECT_EQ(compared<float>("f32", {NAN, 1, 1, INFINITY}, {1, NAN, INFINITY, 1}, {1e30, 1}).wrong,
            4);
}

TEST(Comparison, ShowsTheFirstWrongElements) {
  EXPECT_EQ(compared<float>("f32", {1, 0.1}, {1, 2}).report,
            "b:7: 'y' is wrong in 1 of 2 elements\n  y[11] is 0.1, expected 2\n");
  EXPECT_THAT(
      compared<int>("s32", {1, 2, 3, 4, 5, 6, 7, -8, 9, 10}, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0}).report,
      testing::EndsWith("  y[17] is -8, expected 0\n  and 2 more\n"));
}

constexpr const char* kPtx = R"(
.version 7.0
.target sm_70
.address_size 64
.global .align 2 .u16 table[3];
.entry idle() { ret; }
.entry scalars(.param .u32 n, .param .f32 a, .param .u64 p, .param .b32 any, .param .u8 flag) { ret; }
.entry record(.param .align 8 .b8 r[24]) { ret; }
.entry _Z4fillIfEvPT_() { ret; }
.entry _Z5twicei() { ret; }
.entry _Z5twicef() { ret; }
)";

class Reading : public testing::Test {
 protected:
  // `body` starts on line 3. A launch and a buffer `y` of four f32 follow it.
  Testbench read(const std::string& body) {
    folder_.write("k.ptx", kPtx);
    return read_testbench(folder_.write("b.toml", "schema = 1\nptx = 'k.ptx'\n" + body + R"(
      [[launch]]
      kernel = 'idle'
      grid = 1
      block = 1
      [buffers.y]
      type = 'f32'
      count = 4)"));
  }

  static std::string buffer(const std::string& keys) { return "buffers.x = {" + keys + "}"; }
  static std::string expect(const std::string& keys) { return "expect = [{" + keys + "}]"; }
  // The arguments are on the second line.
  static std::string launch(const std::string& kernel, const std::string& arguments) {
    return fmt::format("[[launch]]\nargs = [{}]\nkernel = '{}'\ngrid = [2, 3]\nblock = 32\n",
                       arguments, kernel);
  }

  std::string initial(const std::string& keys) { return read(buffer(keys)).buffers[0].initial; }

  void refused(const std::string& body, int line, const std::string& cause) {
    EXPECT_THAT([&] { read(body); },
                testing::ThrowsMessage<ConfigError>(
                    AllOf(HasSubstr(fmt::format("b.toml:{}: ", line)), HasSubstr(cause))))
        << body;
  }

  test::ScratchFolder folder_;
};

TEST_F(Reading, BuffersComeFromValuesPatternsAndFiles) {
  EXPECT_EQ(initial("type = 'S16', values = [1, -2, 3.0]"), bytes_of<int16_t>({1, -2, 3}));
  EXPECT_EQ(initial("type = 'u64', values = ['0xffffffffffffffff']"), bytes_of({UINT64_MAX}));
  EXPECT_EQ(initial("type = 'f64', count = 2, fill = 0.1"), bytes_of({0.1, 0.1}));
  EXPECT_EQ(initial("type = 'f32', count = 4, pattern = {start = 1, step = -0.5, period = 3}"),
            bytes_of<float>({1, 0.5, 0, 1}));
  EXPECT_EQ(initial("type = 's64', count = 2, pattern = {start = 9007199254740993, step = 2}"),
            bytes_of<int64_t>({9007199254740993, 9007199254740995}));
  folder_.write("my data/x.bin", "\r\n\0\1"s);
  EXPECT_EQ(initial("type = 'u16', file = 'my data/x.bin'"), "\r\n\0\1"s);
}

TEST_F(Reading, RandomDataAreFixedByTheSeed) {
  // The C++ standard gives the 10,000th output of mt19937_64 with this seed.
  const std::string all = initial(
      "type = 'u64', count = 10000, random = {min = 0, max = '0xffffffffffffffff', seed = 5489}");
  EXPECT_EQ(type("u64").bits_at(all, 9999), 9981545732273789042U);
  const std::string dice = initial("type = 's8', count = 99, random = {min=-1, max=1, seed=1}");
  EXPECT_THAT(std::set<int8_t>(dice.begin(), dice.end()), ElementsAre(-1, 0, 1));
  const std::string real = initial("type = 'f32', count = 999, random = {min=2, max=4, seed=1}");
  Number sum = 0;
  for (size_t i = 0; i < 999; ++i) sum += type("f32").value_of(type("f32").bits_at(real, i));
  EXPECT_NEAR(sum / 999, 3, 0.1);
}

TEST_F(Reading, RefusesWrongBuffers) {
  refused("bufers.x = 1", 3, "did you mean 'buffers'?");
  refused(buffer("type = 'f32', cont = 1"), 3, "did you mean 'count'?");
  refused(buffer("type = 'float', count = 1"), 3, "unknown type 'float'");
  refused(buffer("count = 1"), 3, "'type' is missing");
  refused(buffer("type = 'u8'"), 3, "needs a count");
  refused(buffer("type = 'u8', fill = 1"), 3, "fill needs a count");
  refused(buffer("type = 'u32', count = 9999999999999"), 3, "from 1 to 1073741824");
  refused(buffer("type = 'u8', values = [\n1,\n256]"), 5, "256 does not fit the type u8");
  refused(buffer("type = 's32', values = [1.5]"), 3, "1.5 does not fit");
  refused(buffer("type = 'f32', values = ['0x3f800000']"), 3, "must be a number");
  refused(buffer("type = 'u8', values = []"), 3, "no elements");
  refused(buffer("type = 'u8', count = 2, values = [1]"), 3, "1 elements, but the count is 2");
  refused(buffer("type = 'u8', values = [1], fill = 1"), 3, "not both");
  refused(buffer("type = 'u8', count = 300, pattern = {step = 1}"), 3, "256 does not fit");
  refused(buffer("type = 'u8', count = 3, random = {min=2, max=1, seed=0}"), 3, "no more than");
  refused(buffer("type = 'u8', file = 'absent.bin'"), 3, "absent.bin: No such file");
  refused(buffer("type = 'u8', file = 'numbers.CSV'"), 3, "raw little-endian");
  folder_.write("odd.bin", "123");
  refused(buffer("type = 'u16', file = 'odd.bin'"), 3, "no whole number of u16");
}

TEST_F(Reading, VariablesTakeTheirSizeFromThePtx) {
  EXPECT_EQ(read("variables.table = {type = 'u16', fill = 7}").buffers[1].initial,
            bytes_of<uint16_t>({7, 7, 7}));
  refused("variables.table = {type = 'u32'}", 3, "has 6 bytes");
  refused("variables.table = {type = 'u16', values = [1]}", 3, "the count is 3");
  refused("variables.absent = {type = 'u32'}", 3, "no .global or .const 'absent'");
  refused("variables.y = {type = 'u32'}", 3, "also the name of a buffer");
}

TEST_F(Reading, ArgumentsTakeTheirParametersTypes) {
  const Launch scalars = read(launch("scalars", "-2, 3, 'y', 1.0, true")).launches[0];
  EXPECT_THAT(scalars.grid, ElementsAre(2, 3, 1));
  EXPECT_EQ(scalars.arguments[0].bytes, bytes_of({-2}));
  EXPECT_EQ(scalars.arguments[1].bytes, bytes_of({3.0F}));
  EXPECT_EQ(scalars.arguments[2].pointers.size(), 1);
  EXPECT_EQ(scalars.arguments[3].bytes, bytes_of({1.0F}));
  EXPECT_EQ(scalars.arguments[4].bytes, "\1");

  const Argument record =
      read(launch("record", "[{u8 = 5}, 'y', {s16 = -1}]")).launches[0].arguments[0];
  EXPECT_EQ(record.bytes, bytes_of<uint64_t>({5, 0, 0xFFFF}));
  EXPECT_EQ(record.pointers.at(0).offset, 8);
}

TEST_F(Reading, RefusesWrongLaunches) {
  refused(launch("scalars", "1"), 4, "takes (.u32, .f32, .u64, .b32, .u8), but args has 1");
  refused(launch("scalars", "1.0, 1, 'y', 1, 1"), 4, "takes no floating-point number");
  refused(launch("scalars", "1, {u32 = 1}, 'y', 1, 1"), 4, "takes a floating-point number");
  refused(launch("scalars", "4294967296, 1, 'y', 1, 1"), 4, "does not fit");
  refused(launch("scalars", "'y', 1, 'y', 1, 1"), 4, "a buffer's address has 8");
  refused(launch("scalars", "{u16 = 1}, 1, 'y', 1, 1"), 4, "this argument has 2");
  refused(launch("scalars", "1, 1, 'Y', 1, 1"), 4, "did you mean 'y'?");
  refused(launch("scalars", "1, 1, 'y', 1, 1.0"), 4, "no type of that size");
  refused(launch("record", "1"), 4, "list its fields");
  refused(launch("record", "[1, 2]"), 4, "a value with its type");
  refused(launch("scalar", ""), 5, "did you mean 'scalars'?");
  refused(launch("twice", ""), 5, "choose from: _Z5twicei, _Z5twicef");
  refused(launch("idle", "") + "shared_memory = 4", 8, "needs a unit");
  refused("[[launch]]\nkernel = 'idle'\ngrid = 0", 5, "grid must be from 1");
  refused("[[launch]]\nkernel = 'idle'\ngrid = [1, 1, 1, 1]", 5, "one to three");
  refused("[[launch]]\nkernel = 'idle'\ngrid = 1", 3, "'block' is missing");
}

TEST_F(Reading, FindsAKernelByItsCppName) {
  EXPECT_EQ(read(launch("fill<float>", "")).launches[0].kernel, "_Z4fillIfEvPT_");
}

TEST_F(Reading, RefusesExpectationsThatCheckLessThanTheySeemTo) {
  EXPECT_EQ(read(expect("buffer = 'y', offset = 1, fill = 0")).expectations[0].count, 3);
  refused(expect("buffer = 'y'"), 3, "exactly one of");
  refused(expect("buffer = 'y', values = [1, 2]"), 3, "2 elements, but the count is 4");
  refused(expect("buffer = 'y', offset = 4, fill = 0"), 3, "offset must be from 0 to 3");
  refused(expect("buffer = 'y', offset = 2, count = 3, fill = 0"), 3, "count must be from 1 to 2");
  refused(expect("buffer = 'y', same_as = 'y'"), 3, "itself");
  refused(expect("buffer = 'y', same_as = 'x'") + "\n" + buffer("type = 'u32', count = 4"), 3,
          "differ in type or count");
  refused(expect("buffer = 'y', fill = 0, tolerance = 0.1"), 3, "which tolerance");
  refused(expect("buffer = 'y', fill = 0, tolerance = {absolute = inf}"), 3, "finite");
  refused(expect("buffer = 'y', fill = 0, tolerance = {relativ = 1}"), 3, "'relative'?");
}

}  // namespace
}  // namespace heddle::standalone
