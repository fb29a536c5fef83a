// Builds the kernel that runs one Form in every way, and checks what it leaves.
//
// A thread runs one case. The buffer is a list of planes with a word for each case: whether the
// lane is active, the sources, and then the results of each variant in turn.
#include <map>

#include "harness.h"

namespace heddle::test {
namespace {

// What a destination holds before an instruction that some lanes skip.
constexpr uint64_t kOldValue = 0xA5C3'96E1'5A3C'691E;
constexpr size_t kUniformCases = 2;

// The cases for a list of source types, which many forms share.
struct Table {
  std::vector<Inputs> cases;
  std::vector<uint64_t> planes;
};

Table make_table(const std::vector<Type>& sources, const Effort& effort) {
  Table table{make_cases(sources, effort.crossed, effort.drawn), {}};
  Random random(2);
  for (size_t warp = 0; warp < table.cases.size() / 32; ++warp) {
    const uint32_t mask = lane_mask(warp, random);
    for (int lane = 0; lane < 32; ++lane) table.planes.push_back(mask >> lane & 1);
  }
  for (size_t source = 0; source < sources.size(); ++source) {
    // Noise above a value shows up an instruction that reads too many bits.
    const int width = sources[source].width();
    for (const Inputs& inputs : table.cases) {
      const Wide noise = width == 1 ? 0 : Wide{random() >> 1} << width;
      table.planes.push_back(static_cast<uint64_t>(low_bits(inputs[source], width) | noise));
    }
  }
  return table;
}

const Table& table_for(const std::vector<Type>& sources, const Effort& effort) {
  static std::map<std::string, Table> tables;
  std::string key = format("{} {}", effort.crossed, effort.drawn);
  for (const Type& type : sources) key += format(" {} {}", type, type.limit);
  const auto found = tables.find(key);
  return found != tables.end() ? found->second : tables[key] = make_table(sources, effort);
}

bool has_literals(const Type& type) {
  return type.elements == 1 && type.width() > 8 && !(type.is_float() && type.bits == 16);
}

std::string literal(const Type& type, Wide value) {
  if (!type.is_float()) return type.is_signed() ? format("{}", value) : hex(value);
  return type.bits == 32 ? format("0f{:08X}", value) : format("0d{:016X}", value);
}

// Each copy of the code has scratch registers of its own, as lowering folds those written once.
std::string with_scratch(const std::string& code) {
  std::string text = "{\n";
  for (const int bits : {8, 16, 32, 64, 128}) {
    const std::string scratch = format("%t{}", bits);
    if (code.find(scratch) != std::string::npos) text += declare(scratch, bits);
  }
  return text + code + ";\n}\n";
}

std::string source_name(size_t index) { return format("%s{}", index); }
std::string result_name(size_t index) { return format("%d{}", index); }

class FormKernel {
 public:
  FormKernel(const Form& form, const Effort& effort)
      : form_(form), table_(table_for(form.sources, effort)), count_(table_.cases.size()) {
    Random random = seeded_by(form.code);
    const std::string code = with_scratch(form.code);
    add("plainly", code);
    const std::vector<uint64_t> active(table_.planes.begin(), table_.planes.begin() + count_);
    add_partial("under a guard", with_scratch(guarded(form.code)), active);
    add_partial("after a branch", "@!%active bra skip;\n" + code + "skip:\n", active);
    for (size_t source = 0; source < form.sources.size(); ++source) {
      add_aliases(source, code);
      if (has_literals(form.sources[source])) add_literals(source, effort.immediates, code, random);
    }
    add_uniform(code, random);
  }

  Checker::Launch launch() const {
    return {form_.code, prologue() + body_ + "ret;\n}\n", static_cast<uint32_t>(count_ / 32), 32,
            arguments_};
  }

  std::vector<uint64_t> buffer() const {
    std::vector<uint64_t> words = table_.planes;
    words.resize(result_plane(variants_.size(), 0) * count_);
    return words;
  }

  // The first variant answers to the judge, and the others to the first.
  void verify(const uint64_t* words, const Judge& judge) const {
    if (!verify_first(words, judge)) return;
    for (size_t variant = 1; variant < variants_.size(); ++variant) {
      const std::vector<uint64_t>& ran = variants_[variant].ran;
      const uint64_t* const runs = ran.empty() ? nullptr : ran.data();
      for (size_t result = 0; result < form_.results.size(); ++result) {
        const uint64_t* const first = words + result_plane(0, result) * count_;
        const uint64_t* const got = words + result_plane(variant, result) * count_;
        const int bits = form_.results[result].register_bits();
        const auto old = static_cast<uint64_t>(bits == 1 ? 1 : low_bits(kOldValue, bits));
        for (size_t i = 0; i < count_; ++i) {
          const uint64_t expected = runs == nullptr || runs[i] != 0 ? first[i] : old;
          if (got[i] != expected) return report(variant, i, got[i], expected);
        }
      }
    }
  }

 private:
  struct Variant {
    std::string name;
    std::vector<uint64_t> ran;  // For each case, or empty if all did.
  };

  size_t result_plane(size_t variant, size_t result) const {
    return 1 + form_.sources.size() + variant * form_.results.size() + result;
  }
  std::string address(size_t plane) const { return format("[%row+{}]", plane * count_ * 8); }

  std::string prologue() const {
    std::string text = format(R"({}.entry test(.param .u64 buffer, .param .u64 u0, .param .u64 u1,
                                             .param .u64 u2, .param .u64 u3) {{
      .reg .pred %active, %chosen;
      .reg .b32 %case, %lane;
      .reg .b64 %row, %word, %old;
      mov.u32 %case, %ctaid.x;
      mov.u32 %lane, %tid.x;
      mad.lo.u32 %case, %case, 32, %lane;
      ld.param.u64 %row, [buffer];
      mad.wide.u32 %row, %case, 8, %row;
      mov.b64 %old, {:#x};
      ld.global.b64 %word, [%row];
      setp.ne.b64 %active, %word, 0;
      )",
                              kModuleHeader, kOldValue);
    for (size_t i = 0; i < form_.results.size(); ++i) {
      text += declare(result_name(i), form_.results[i].register_bits());
      text += declare(format("%kept{}", i), 64);
    }
    for (size_t i = 0; i < form_.sources.size(); ++i) {
      const int bits = form_.sources[i].register_bits();
      text += declare(source_name(i), bits) + declare(format("%u{}", i), bits);
      text += format(".reg .b64 %raw{0};\nld.global.b64 %raw{0}, {1};\n", i, address(1 + i));
      text += narrow(source_name(i), bits, format("%raw{}", i));
    }
    return text;
  }

  std::string for_results(const std::function<std::string(size_t, int bits)>& line) const {
    std::string text;
    for (size_t i = 0; i < form_.results.size(); ++i) {
      text += line(i, form_.results[i].register_bits());
    }
    return text;
  }

  void add(const std::string& name, const std::string& code, std::vector<uint64_t> ran = {}) {
    body_ +=
        code + for_results([&](size_t i, int bits) {
          return widen("%word", result_name(i), bits) +
                 format("st.global.b64 {}, %word;\n", address(result_plane(variants_.size(), i)));
        });
    variants_.push_back({name, std::move(ran)});
  }

  void add_partial(const std::string& name, const std::string& code, std::vector<uint64_t> ran) {
    add(name,
        for_results([](size_t i, int bits) { return narrow(result_name(i), bits, "%old"); }) + code,
        std::move(ran));
  }

  void add_aliases(size_t source, const std::string& code) {
    const int bits = form_.sources[source].register_bits();
    for (size_t result = 0; result < form_.results.size(); ++result) {
      if (form_.results[result].register_bits() != bits) continue;
      add(format("with source {} as result {}", source, result),
          narrow(result_name(result), bits, format("%raw{}", source)) +
              replace_all(code, source_name(source), result_name(result)));
    }
  }

  // Every lane runs each piece of code, and keeps the result if it is %chosen for it.
  void add_choices(const std::string& name, const std::vector<std::string>& pieces,
                   std::vector<uint64_t> ran) {
    std::string code =
        for_results([](size_t i, int) { return format("mov.b64 %kept{}, %old;\n", i); });
    for (const std::string& piece : pieces) {
      code += piece + for_results([](size_t i, int bits) {
                return widen("%word", result_name(i), bits) +
                       format("selp.b64 %kept{0}, %word, %kept{0}, %chosen;\n", i);
              });
    }
    code += for_results(
        [](size_t i, int bits) { return narrow(result_name(i), bits, format("%kept{}", i)); });
    add(name, code, std::move(ran));
  }

  void add_literals(size_t source, size_t count, const std::string& code, Random& random) {
    const Type& type = form_.sources[source];
    const std::vector<uint64_t>& edges = edge_values(type);
    const auto mask = static_cast<uint64_t>(low_bits(-1, type.bits));
    const uint64_t* const raw = &table_.planes[(1 + source) * count_];
    std::vector<std::string> pieces;
    std::vector<uint64_t> ran(count_);
    uint64_t* const runs = ran.data();
    for (size_t n = 0; n < count; ++n) {
      // The leading edges, and last the value of any case.
      const uint64_t value =
          n + 1 < count ? edges[n % edges.size()] : raw[random() % count_] & mask;
      if (type.is(kField) && value > 255) continue;
      pieces.push_back(format("and.b64 %word, %raw{}, {:#x};\nsetp.eq.b64 %chosen, %word, {:#x};\n",
                              source, mask, value) +
                       replace_all(code, source_name(source), literal(type, type.read(value))));
      for (size_t i = 0; i < count_; ++i) runs[i] |= (raw[i] & mask) == value ? 1 : 0;
    }
    add_choices(format("with source {} as a literal", source), pieces, std::move(ran));
  }

  // Sources that are all the same across the warp: constants, and then parameters.
  void add_uniform(const std::string& code, Random& random) {
    std::vector<std::string> pieces;
    std::vector<uint64_t> ran(count_);
    for (size_t n = 0; n < kUniformCases; ++n) {
      const size_t chosen = random() % count_;
      const bool from_parameters = n + 1 == kUniformCases;
      std::string piece = format("setp.eq.u32 %chosen, %case, {};\n", chosen);
      for (size_t i = 0; i < form_.sources.size(); ++i) {
        arguments_[i] = table_.planes[(1 + i) * count_ + chosen];
        piece += from_parameters ? format("ld.param.b64 %word, [u{}];\n", i)
                                 : format("mov.b64 %word, {:#x};\n", arguments_[i]);
        piece += narrow(format("%u{}", i), form_.sources[i].register_bits(), "%word");
      }
      pieces.push_back(piece + replace_all(code, "%s", "%u"));
      ran[chosen] = 1;
    }
    add_choices("with uniform sources", pieces, std::move(ran));
  }

  bool verify_first(const uint64_t* words, const Judge& judge) const {
    const size_t results = form_.results.size();
    const Type* const types = form_.results.data();
    const uint64_t* const first = words + result_plane(0, 0) * count_;
    for (size_t i = 0; i < count_; ++i) {
      Wide expected = judge(table_.cases[i], first[i]);
      for (size_t result = 0; result < results; ++result) {
        const int bits = types[result].register_bits();
        const Wide wanted = low_bits(types[result].read(expected), bits);
        if (first[result * count_ + i] != wanted) {
          report(0, i, first[result * count_ + i], wanted);
          return false;
        }
        expected >>= bits;
      }
    }
    return true;
  }

  void report(size_t variant, size_t index, Wide got, Wide expected) const {
    std::string inputs;
    for (size_t i = 0; i < form_.sources.size(); ++i) {
      inputs += " " + hex(low_bits(table_.cases[index][i], form_.sources[i].width()));
    }
    Checker::fail(format("{} run {} on{} (case {}) gives {}, not {}", form_.code,
                         variants_[variant].name, inputs, index, hex(got), hex(expected)));
  }

  const Form& form_;
  const Table& table_;
  size_t count_;
  std::string body_;
  std::vector<Variant> variants_;
  std::vector<uint64_t> arguments_ = std::vector<uint64_t>(4);
};

Form plain_form(const std::string& opcode, const Type& result, const std::vector<Type>& sources) {
  std::string code = opcode + " %d0";
  for (size_t i = 0; i < sources.size(); ++i) code += ", " + source_name(i);
  return {code, {result}, sources};
}

}  // namespace

void Checker::operator()(const std::string& opcode, const Type& result,
                         const std::vector<Type>& sources, const Oracle& oracle) {
  (*this)(plain_form(opcode, result, sources), oracle);
}

void Checker::operator()(const std::string& opcode, const Type& result,
                         const std::vector<Type>& sources, const Judge& judge) {
  (*this)(plain_form(opcode, result, sources), judge);
}

void Checker::operator()(const Form& form, const Oracle& oracle) {
  (*this)(form, [&](const Inputs& inputs, Wide) { return oracle(inputs); });
}

void Checker::operator()(const Form& form, const Judge& judge) {
  if (only_surveys(form.code)) return;
  const FormKernel kernel(form, effort);
  std::vector<uint64_t> buffer = kernel.buffer();
  if (run(kernel.launch(), buffer)) kernel.verify(buffer.data(), judge);
}

}  // namespace heddle::test
