// Seeded random programs. Lowering removes moves, folds addresses, moves loads and shares registers
// across instructions, which no test of one instruction can check. Each statement is made together
// with its effect on one thread, and threads share nothing, so the oracle runs them one by one.
#include "harness.h"

namespace heddle::test {
namespace {

constexpr uint32_t kThreads = 48;
constexpr int kWords = 32;  // That each thread has in each space.
constexpr int kPrograms = 300;
constexpr uint32_t kArgument = 0x80000007;
constexpr std::array kSpaces{"global", "shared", "local"};

// A pointer's value here is an index into `memory`, which holds the spaces one after another.
struct Thread {
  uint32_t index = 0;
  std::vector<uint32_t> registers;
  std::array<uint32_t, kWords * kSpaces.size()> memory{};
};

using Effect = std::function<void(Thread&)>;

struct Code {
  std::string text;
  Effect effect = [](Thread&) {};

  void append(const Code& next) {
    text += next.text;
    effect = [first = std::move(effect), second = next.effect](Thread& thread) {
      first(thread);
      second(thread);
    };
  }
};

struct Value {
  std::string text;
  std::function<uint32_t(const Thread&)> read;
};

// The registers that are certain to have been written. Register n is %rn, %pn or %an.
struct Scope {
  std::vector<int> numbers, predicates;
  std::array<std::vector<int>, kSpaces.size()> pointers;
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  // Registers 0 to 2 point at the thread's words in each space, and are never written.
  Code program() {
    Scope scope;
    Code code;
    for (size_t space = 0; space < kSpaces.size(); ++space) code.append(point(scope, space, true));
    for (int i = 0; i < 3; ++i) code.append(access(scope, false, true));
    code.append(compare(scope, true));
    code.append(block(scope, 0));
    for (int word = 0; word < 8; ++word) {
      const int source = any(scope.numbers);
      code.append({format("st.global.u32 [%a0+{}], %r{};\n", 4 * (kWords - 1 - word), source),
                   [=](Thread& t) { t.memory[kWords - 1 - word] = t.registers[source]; }});
    }
    return code;
  }

  int registers() const { return registers_; }

 private:
  int below(size_t count) { return static_cast<int>(random_() % count); }
  int any(const std::vector<int>& pool) { return pool[below(pool.size())]; }

  // Compilers mostly write each register once, and lowering may treat those apart.
  int destination(std::vector<int>& pool, bool fresh) {
    if (!fresh) return any(pool);
    pool.push_back(registers_);
    return registers_++;
  }

  Value operand(const Scope& scope) {
    const int source = any(scope.numbers);
    if (below(4) != 0)
      return {format("%r{}", source), [=](const Thread& t) { return t.registers[source]; }};
    const auto number = static_cast<uint32_t>(random_value(kU32, random_));
    return {hex(number), [=](const Thread&) { return number; }};
  }

  Code compute(Scope& scope, bool fresh) {
    const Value a = operand(scope);
    const Value b = operand(scope);
    const int p = any(scope.predicates);
    const std::array<Value, 9> choices{{
        {"mov.b32 #, " + a.text, a.read},
        {"mov.b32 #, " + b.text, b.read},
        {"mov.u32 #, %tid.x", [](const Thread& t) { return t.index; }},
        {"ld.param.u32 #, [argument]", [](const Thread&) { return kArgument; }},
        {format("add.s32 #, {}, {}", a.text, b.text),
         [=](const Thread& t) { return a.read(t) + b.read(t); }},
        {format("xor.b32 #, {}, {}", a.text, b.text),
         [=](const Thread& t) { return a.read(t) ^ b.read(t); }},
        {format("mad.lo.s32 #, {}, 5, {}", a.text, b.text),
         [=](const Thread& t) { return a.read(t) * 5 + b.read(t); }},
        {format("shr.u32 #, {}, 3", a.text), [=](const Thread& t) { return a.read(t) >> 3; }},
        {format("selp.b32 #, {}, {}, %p{}", a.text, b.text, p),
         [=](const Thread& t) { return t.registers[p] != 0 ? a.read(t) : b.read(t); }},
    }};
    const Value& chosen = choices[below(choices.size())];
    const int d = destination(scope.numbers, fresh);
    return {replace_all(chosen.text, "#", format("%r{}", d)) + ";\n",
            [=](Thread& t) { t.registers[d] = chosen.read(t); }};
  }

  Code compare(Scope& scope, bool fresh) {
    const Value a = operand(scope);
    const Value b = operand(scope);
    const int d = destination(scope.predicates, fresh);
    return {format("setp.lt.u32 %p{}, {}, {};\n", d, a.text, b.text),
            [=](Thread& t) { t.registers[d] = a.read(t) < b.read(t) ? 1 : 0; }};
  }

  // Points within four words of the middle of the space, or copies another pointer.
  Code point(Scope& scope, size_t space, bool fresh) {
    const int kind = scope.numbers.empty() ? 0 : below(5);
    const int source = kind == 0 ? 0 : any(kind == 1 ? scope.pointers[space] : scope.numbers);
    const int step = below(4);
    const int d = destination(scope.pointers[space], fresh);
    const auto middle = static_cast<uint32_t>(space * kWords + kWords / 2);
    if (kind == 0) {
      return {format("add.s64 %a{}, %a{}, {};\n", d, space, 4 * (kWords / 2 + step)),
              [=](Thread& t) { t.registers[d] = middle + step; }};
    }
    if (kind == 1) {
      return {format("mov.b64 %a{}, %a{};\n", d, source),
              [=](Thread& t) { t.registers[d] = t.registers[source]; }};
    }
    const int index = registers_++;
    const int sum = registers_++;
    const std::array scale{
        "and.b32 %r{0}, %r{1}, 3; mul.wide.u32 %a{0}, %r{0}, 4;",
        "or.b32 %r{0}, %r{1}, -4; mul.wide.s32 %a{0}, %r{0}, 4;",
        "or.b32 %r{0}, %r{1}, -4; cvt.s64.s32 %a{0}, %r{0}; shl.b64 %a{0}, %a{0}, 2;"};
    return {format(fmt::runtime(scale[kind - 2]), index, source) +
                format("add.s64 %a{0}, %a{1}, %a{2}; add.s64 %a{3}, %a{0}, {4};\n", sum, space,
                       index, d, 4 * kWords / 2),
            [=](Thread& t) {
              t.registers[d] = middle + (t.registers[source] & 3) - (kind == 2 ? 0 : 4);
            }};
  }

  Code access(Scope& scope, bool stores, bool fresh) {
    const int space = below(kSpaces.size());
    const int pointer = any(scope.pointers[space]);
    const int step = below(5) - 2;
    const bool generic = below(3) == 0;
    const int base = generic ? registers_++ : pointer;
    const std::string qualifier = generic ? "" : format(".{}", kSpaces[space]);
    const std::string prefix =
        generic ? format("cvta.{}.u64 %a{}, %a{};", kSpaces[space], base, pointer) : "";
    const std::string address = format("[%a{}+{}]", base, 4 * step);
    const auto word = [=](Thread& t) -> uint32_t& {
      return t.memory.at(t.registers[pointer] + step);
    };
    if (stores) {
      const int source = any(scope.numbers);
      const bool adds = space != 2 && below(4) == 0;
      return {format("{}{}{}{}.u32 {}, %r{};\n", prefix, adds ? "red" : "st", qualifier,
                     adds ? ".add" : "", address, source),
              [=](Thread& t) { word(t) = t.registers[source] + (adds ? word(t) : 0); }};
    }
    const int d = destination(scope.numbers, fresh);
    return {format("{}ld{}.u32 %r{}, {};\n", prefix, qualifier, d, address),
            [=](Thread& t) { t.registers[d] = word(t); }};
  }

  Code simple(Scope& scope, bool fresh) {
    const int kind = below(10);
    if (kind < 4) return compute(scope, fresh);
    if (kind < 8) return access(scope, kind < 6, fresh);
    return kind == 8 ? compare(scope, fresh) : point(scope, below(kSpaces.size()), fresh);
  }

  // Only the last instruction of a statement has a lasting effect, so only it takes the guard.
  Code with_guard(Scope& scope) {
    const int p = any(scope.predicates);
    const bool negated = below(2) == 0;
    Code code = simple(scope, false);
    code.text.insert(code.text.rfind(';', code.text.size() - 3) + 1,
                     format("@{}%p{} ", negated ? "!" : "", p));
    return {code.text, [=](Thread& t) {
              if ((t.registers[p] != 0) != negated) code.effect(t);
            }};
  }

  Code branch(Scope scope, int depth) {
    const int p = any(scope.predicates);
    const int label = registers_++;
    Scope other = scope;
    const Code taken = below(2) == 0 ? block(other, depth) : Code{};
    const Code skipped = block(scope, depth);
    return {format("@%p{0} bra else{1};\n{2}bra end{1};\nelse{1}:\n{3}end{1}:\n", p, label,
                   skipped.text, taken.text),
            [=](Thread& t) { (t.registers[p] != 0 ? taken : skipped).effect(t); }};
  }

  // Threads leave after different numbers of turns, with what the last one wrote.
  Code loop(Scope& scope, int depth) {
    const Value turns = operand(scope);
    const int counter = registers_++;
    const Code body = block(scope, depth);
    return {format("and.b32 %r{0}, {1}, 3;\nloop{0}:\n{2}sub.s32 %r{0}, %r{0}, 1;\n"
                   "setp.ge.s32 %p{0}, %r{0}, 0;\n@%p{0} bra loop{0};\n",
                   counter, turns.text, body.text),
            [=](Thread& t) {
              for (uint32_t left = turns.read(t) % 4 + 1; left != 0; --left) body.effect(t);
            }};
  }

  Code block(Scope& scope, int depth) {
    Code code;
    for (int left = depth == 0 ? 40 : 1 + below(8); left != 0; --left) {
      const int kind = below(depth < 2 ? 16 : 14);
      code.append(kind < 11    ? simple(scope, below(3) != 0)
                  : kind < 14  ? with_guard(scope)
                  : kind == 14 ? branch(scope, depth + 1)
                               : loop(scope, depth + 1));
    }
    return code;
  }

  Random random_;
  int registers_ = kSpaces.size();
};

std::string make_module(const std::string& body, int registers) {
  std::string copy_in;
  std::string copy_out;
  for (size_t space = 1; space < kSpaces.size(); ++space) {
    for (size_t at = 0; at < 4 * kWords; at += 8) {
      const std::string there = format("[%a0+{}]", space * 4 * kWords + at);
      const std::string here = format("[%a{}+{}]", space, at);
      copy_in +=
          format("ld.global.b64 %word, {}; st.{}.b64 {}, %word;\n", there, kSpaces[space], here);
      copy_out +=
          format("ld.{}.b64 %word, {}; st.global.b64 {}, %word;\n", kSpaces[space], here, there);
    }
  }
  return format(R"({0}.entry test(.param .u64 buffer, .param .u32 argument) {{
      .shared .align 8 .b8 shared_words[{2}];
      .local .align 8 .b8 local_words[{1}];
      .reg .pred %p<{3}>;
      .reg .b32 %r<{3}>;
      .reg .b64 %a<{3}>, %word;
      mov.u32 %r0, %tid.x;
      ld.param.u64 %word, [buffer];
      mad.wide.u32 %a0, %r0, {7}, %word;
      mov.u64 %word, shared_words;
      mad.wide.u32 %a1, %r0, {1}, %word;
      mov.u64 %a2, local_words;
      {4}{5}{6}ret; }})",
                kModuleHeader, 4 * kWords, 4 * kWords * kThreads, registers, copy_in, body,
                copy_out, sizeof(Thread::memory));
}

INSTRUCTION_TEST(Sequence, RandomProgramsMatchAThreadByThreadModel) {
  if (check.only_surveys("")) return;
  for (int seed = 0; seed < kPrograms; ++seed) {
    Generator generator(seed);
    const Code program = generator.program();
    Random random(seed);
    std::vector<uint64_t> buffer;
    std::vector<uint64_t> expected;
    for (uint32_t index = 0; index < kThreads; ++index) {
      Thread thread{index, std::vector<uint32_t>(generator.registers())};
      const auto record = [&](std::vector<uint64_t>& words) {
        for (size_t i = 0; i < thread.memory.size(); i += 2) {
          words.push_back(thread.memory[i] | uint64_t{thread.memory[i + 1]} << 32);
        }
      };
      for (uint32_t& word : thread.memory) word = static_cast<uint32_t>(random());
      record(buffer);
      program.effect(thread);
      record(expected);
    }
    const std::string module = make_module(program.text, generator.registers());
    if (!check.run({module, module, 1, kThreads, {kArgument}, true}, buffer)) return;
    if (buffer != expected)
      return Checker::fail(format("program {} gives the wrong memory:\n{}", seed, module));
  }
}

}  // namespace
}  // namespace heddle::test
