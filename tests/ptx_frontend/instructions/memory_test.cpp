// Loads, stores and address conversions.
#include <algorithm>

#include "access_check.h"

namespace heddle::test {
namespace {

using enum Region;

struct Shape {
  Type type;
  int elements = 1;

  int bytes() const { return type.bits / 8 * elements; }
  std::string suffix() const {
    return elements == 1 ? format(".{}", type) : format(".v{}.{}", elements, type);
  }
  const char* registers() const {
    return elements == 1 ? "%v0" : elements == 2 ? "{%v0, %v1}" : "{%v0, %v1, %v2, %v3}";
  }
};

// Every type and vector of up to 128 bits, in registers of its size and wider.
std::vector<Shape> all_shapes() {
  std::vector<Type> types{kB8, kU8, kS8};
  types.insert(types.end(), kScalarTypes.begin(), kScalarTypes.end());
  std::vector<Shape> shapes;
  for (const Type& type : types) {
    for (const int elements : {1, 2, 4}) {
      for (int bits = type.bits; bits <= 64 && type.bits * elements <= 128; bits *= 2) {
        shapes.push_back({type.in_register(bits), elements});
      }
    }
  }
  return shapes;
}

void check_load(Checker& check, const std::string& opcode, const Space& space, const Shape& shape,
                const std::string& code = "") {
  const std::string usual = format("{}{} {}, [%at]", opcode, shape.suffix(), shape.registers());
  check_access(
      check,
      {code.empty() ? usual : code, space, shape.type, shape.elements, opcode.starts_with("ldu")},
      [&](const LaneAccess& lane) {
        for (int i = 0; i < shape.elements; ++i) {
          lane.registers[i] =
              static_cast<uint64_t>(low_bits(lane.load(shape.type, i), shape.type.register_bits()));
        }
      });
}

// Of the lanes that store to one address any may win. In Heddle it is the last.
void check_store(Checker& check, const std::string& opcode, const Space& space, const Shape& shape,
                 const std::string& code = "") {
  const std::string usual = format("{}{} [%at], {}", opcode, shape.suffix(), shape.registers());
  check_access(check, {code.empty() ? usual : code, space, shape.type, shape.elements},
               [&](const LaneAccess& lane) {
                 for (int i = 0; i < shape.elements; ++i)
                   lane.store(shape.type, lane.registers[i], i);
               });
}

// The plain space takes every shape. The other ways into it take those that fill their registers.
void check_spaces(Checker& check, const std::vector<Space>& spaces) {
  for (const Space& space : spaces) {
    const std::string load = "ld" + space.qualifier;
    const std::string store = "st" + space.qualifier;
    const bool writable = space.regions.back() != kConstant;
    for (const Shape& shape : all_shapes()) {
      if (&space != &spaces.front() && shape.type.register_bits() != shape.type.bits) continue;
      check_load(check, load, space, shape);
      if (writable) check_store(check, store, space, shape);
    }
    check_load(check, load, space, {kB64, 2},
               load + ".b128 %t128, [%at]; mov.b128 {%v0, %v1}, %t128");
    if (!writable) continue;
    check_store(check, store, space, {kB64, 2},
                "mov.b128 %t128, {%v0, %v1}; " + store + ".b128 [%at], %t128");
  }
}

INSTRUCTION_TEST(Memory, Global) { check_spaces(check, {{".global", {kGlobal}}, {"", {kGlobal}}}); }

INSTRUCTION_TEST(Memory, Shared) {
  check_spaces(check, {{".shared", {kShared}, 32}, {".shared::cta", {kShared}}, {"", {kShared}}});
}

INSTRUCTION_TEST(Memory, Local) { check_spaces(check, {{".local", {kLocal}}, {"", {kLocal}}}); }

INSTRUCTION_TEST(Memory, Constant) {
  check_spaces(check, {{".const", {kConstant}}, {"", {kGlobal, kConstant}}});
}

INSTRUCTION_TEST(Memory, GenericWithLanesInDifferentSpaces) {
  check_spaces(check, {{"", {kGlobal, kShared, kLocal}}});
}

INSTRUCTION_TEST(Memory, UniformLoads) {
  for (const Space& space : {Space{".global", {kGlobal}}, Space{"", {kGlobal}}}) {
    for (const Shape& shape : all_shapes())
      check_load(check, "ldu" + space.qualifier, space, shape);
  }
}

INSTRUCTION_TEST(Memory, OrderingAndCacheQualifiersKeepTheValues) {
  const Space global{".global", {kGlobal}};
  for (const Shape& shape : {Shape{kS16.in_register(32), 1}, Shape{kF32, 4}}) {
    for (const Space& space :
         {global, Space{".shared", {kShared}, 32}, Space{"", {kGlobal, kShared}}}) {
      for (const char* const order : {".weak", ".volatile", ".relaxed.cta", ".relaxed.sys"}) {
        check_load(check, format("ld{}{}", order, space.qualifier), space, shape);
        check_store(check, format("st{}{}", order, space.qualifier), space, shape);
      }
      check_load(check, "ld.acquire.gpu" + space.qualifier, space, shape);
      check_store(check, "st.release.gpu" + space.qualifier, space, shape);
    }
    for (const char* const hint : {".ca", ".cg", ".cs", ".lu", ".cv", ".nc", ".cg.nc", ".L2::128B",
                                   ".L1::evict_last", ".nc.L1::no_allocate.L2::256B"}) {
      check_load(check, format("ld.global{}", hint), global, shape);
    }
    for (const char* const hint : {".wb", ".cg", ".cs", ".wt", ".L1::evict_first"}) {
      check_store(check, format("st.global{}", hint), global, shape);
    }
  }
  check_load(check, "ld.mmio.relaxed.sys.global", global, {kU32});
  check_store(check, "st.mmio.relaxed.sys.global", global, {kU32});
}

INSTRUCTION_TEST(Memory, LoadIntoItsOwnAddress) {
  for (const Space& space :
       {Space{".global", {kGlobal}}, Space{".shared", {kShared}}, Space{".local", {kLocal}}}) {
    check_load(check, "ld", space, {kB64, 2},
               format("ld{}.v2.b64 {{%at, %v1}}, [%at]; mov.b64 %v0, %at", space.qualifier));
  }
}

INSTRUCTION_TEST(Memory, ALoadAfterAFenceSeesTheStoreBeforeIt) {
  for (const char* const fence :
       {"membar.cta", "membar.gl", "membar.sys", "fence.gpu", "fence.sc.sys", "fence.acq_rel.cta",
        "fence.acquire.gpu", "fence.release.gpu"}) {
    check_access(check,
                 {format("st.b32 [%at], %v1; {}; ld.b32 %v0, [%at]", fence), {"", {kLocal}}, kB32},
                 [](const LaneAccess& lane) {
                   lane.store(kB32, lane.registers[1]);
                   lane.registers[0] = lane.registers[1];
                 });
  }
}

INSTRUCTION_TEST(Memory, HintsChangeNothing) {
  for (const char* const code :
       {"prefetch.global.L1 [%at]", "prefetch.global.L2 [%at]", "prefetchu.L1 [%at]"}) {
    check_access(check, {code, {"", {kGlobal}}, kB32}, [](const LaneAccess&) {});
  }
}

// Each thread has a row of eight words. The first two are data, which go through parameters in
// whatever way `body` says and end in %v0 to %v3, for the last four words.
void check_parameters(Checker& check, const Shape& shape, const std::string& functions,
                      const std::string& body, bool from_kernel_parameter) {
  const int bits = shape.type.register_bits();
  std::string stores;
  for (int i = 0; i < shape.elements; ++i) {
    stores += widen("%low", format("%v{}", i), bits) +
              format("st.global.b64 [%row+{}], %low;\n", 32 + 8 * i);
  }
  const std::string module = format(R"({}{}
      .entry test(.param .u64 buffer, .param .u64 word) {{
      .reg .b32 %lane;
      .reg .b64 %row, %low, %high;
      .reg .b{} %v<4>;
      mov.u32 %lane, %tid.x;
      ld.param.u64 %row, [buffer];
      mad.wide.u32 %row, %lane, 64, %row;
      ld.global.v2.b64 {{%low, %high}}, [%row];
      {}
      {} ret; }})",
                                    kModuleHeader, functions, bits, body, stores);
  std::vector<uint64_t> buffer(32 * 8);
  std::generate(buffer.begin(), buffer.end(), seeded_by(body));
  const uint64_t word = buffer[2] | 0x8000'0000'0000'0080;
  if (!check.run({"ld.param" + shape.suffix(), module, 1, 32, {word}, true}, buffer)) return;
  for (size_t row = 0; row < buffer.size(); row += 8) {
    const Wide data = from_kernel_parameter ? word >> (64 - 8 * shape.bytes())
                                            : join(kB64, buffer[row], buffer[row + 1]);
    for (int i = 0; i < shape.elements; ++i) {
      const Wide expected = low_bits(shape.type.element(data, i), bits);
      if (buffer[row + 4 + i] == expected) continue;
      return Checker::fail(format("element {} is {}, not {}, after\n{}", i,
                                  hex(buffer[row + 4 + i]), hex(expected), body));
    }
  }
}

INSTRUCTION_TEST(Memory, KernelParameters) {
  for (const Shape& shape : all_shapes()) {
    if (shape.bytes() > 8) continue;
    const auto load = [&](const char* space, const char* base) {
      return format("ld{}{} {}, [{}+{}];", space, shape.suffix(), shape.registers(), base,
                    8 - shape.bytes());
    };
    check_parameters(check, shape, "", load(".param", "word"), true);
    check_parameters(check, shape, "", "mov.u64 %low, word;" + load(".param", "%low"), true);
    check_parameters(check, shape, "", "cvta.param.u64 %low, word;" + load("", "%low"), true);
  }
}

// The data goes in as two words, is copied in the shape under test, and comes back in that shape.
INSTRUCTION_TEST(Memory, FunctionParameters) {
  for (const Shape& shape : all_shapes()) {
    const std::string function =
        format(R"(
        .func (.param .align 16 .b8 out[32]) copy(.param .align 16 .b8 in[32]) {{
        .reg .b{0} %v<4>;
        ld.param{1} {2}, [in+16];
        st.param{1} [out+16], {2};
        ret; }})",
               shape.type.register_bits(), shape.suffix(), shape.registers());
    const std::string call = format(R"({{
        .param .align 16 .b8 argument[32];
        .param .align 16 .b8 result[32];
        st.param.b64 [argument+16], %low;
        st.param.b64 [argument+24], %high;
        call (result), copy, (argument);
        ld.param{} {}, [result+16]; }})",
                                    shape.suffix(), shape.registers());
    check_parameters(check, shape, function, call, false);
  }
}

// For a variable in each space: which windows hold its generic address, and that converting there
// and back changes nothing.
INSTRUCTION_TEST(Memory, AddressSpaces) {
  const std::vector<std::string> spaces{"global", "shared", "local", "const", "param"};
  for (const std::string& space : spaces) {
    std::string queries;
    for (size_t i = 0; i < spaces.size(); ++i) {
      queries += format(
          "isspacep.{} %p, %generic; selp.b64 %word, 1, 0, %p; st.global.b64 [%row+{}], %word;\n",
          spaces[i], 16 + 8 * i);
    }
    const std::string module = format(R"({0}
        .global .b8 in_global[64];
        .const .b8 in_const[64];
        .entry test(.param .u64 buffer, .param .u64 in_param) {{
        .shared .b8 in_shared[64];
        .local .b8 in_local[64];
        .reg .pred %p;
        .reg .b32 %lane;
        .reg .b64 %row, %word, %plain, %generic, %step;
        mov.u32 %lane, %tid.x;
        ld.param.u64 %row, [buffer];
        mad.wide.u32 %row, %lane, 56, %row;
        cvt.u64.u32 %step, %lane;
        mov.u64 %plain, in_{1};
        add.u64 %word, %plain, %step;
        cvta.{1}.u64 %generic, %word;
        cvta.to.{1}.u64 %word, %generic;
        sub.u64 %word, %word, %plain;
        st.global.b64 [%row], %word;
        cvta.{1}.u64 %word, in_{1}+3;
        sub.u64 %word, %generic, %word;
        st.global.b64 [%row+8], %word;
        {2} ret; }})",
                                      kModuleHeader, space, queries);
    constexpr uint32_t kThreads = 8;
    std::vector<uint64_t> buffer(kThreads * 7);
    if (!check.run({"cvta." + space + "; isspacep", module, 1, kThreads, {0}}, buffer)) continue;
    for (uint64_t lane = 0; lane < kThreads; ++lane) {
      std::vector<uint64_t> expected{lane, lane - 3};
      // The parameters' window lies inside the global one.
      for (const std::string& window : spaces) {
        expected.push_back(window == space || (window == "global" && space == "param") ? 1 : 0);
      }
      for (size_t i = 0; i < expected.size(); ++i) {
        if (buffer[lane * 7 + i] == expected[i]) continue;
        Checker::fail(
            format("{}: word {} of lane {} is {}", space, i, lane, hex(buffer[lane * 7 + i])));
      }
    }
  }
}

}  // namespace
}  // namespace heddle::test
