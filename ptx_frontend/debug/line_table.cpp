// Gives each statement its source line, and the inlined function that it is part of.
#include <algorithm>
#include <span>
#include <tuple>

#include "ptx_frontend/debug/tables.h"

namespace heddle::debug {
namespace {

using dwarf::At;
using dwarf::Tag;

// For an assignment in the source, nvcc moves untyped bits.
bool is_copy_or_jump(const Statement& statement) {
  return statement.spelling == "bra.uni" ||
         (statement.spelling.starts_with("mov.") && !statement.spelling.starts_with("mov.b"));
}

class LineReader {
 public:
  LineReader(FunctionTable& function, Symbols::Tables& tables)
      : function_(function),
        tables_(tables),
        tree_(function.module.tree),
        statements_(function.outline.statements),
        instances_(function.instances),
        sources_(function.sources) {}

  void read() {
    instances_ = {{.symbol = function_.code.name,
                   .entry = function_.module.find_function(function_.code.name)}};
    sources_.resize(statements_.size());
    has_own_loc_.resize(statements_.size());
    const std::vector<Loc>& all = function_.module.directives.locs;
    const auto first_after = [&all](TextPlace place) {
      return std::partition_point(all.begin(), all.end(),
                                  [place](const Loc& loc) { return loc.place < place; });
    };
    locs_ = {first_after(statements_.front().place), first_after(statements_.back().place)};
    const auto first = std::find_if(locs_.begin(), locs_.end(), [this](const Loc& loc) {
      return line_at(loc.file, loc.line).line != 0;
    });
    function_.has_lines = first != locs_.end();
    if (!function_.has_lines) return use_ptx_lines();

    instances_[0].first = line_at(first->file, first->line);
    read_inlined_entries();
    read_locs(instances_.size() == 1);
    if (function_.has_variables()) clear_inherited_lines();
    adopt_call_sites();
    find_prologue(*first);
    measure_instances();
    function_.follows_source = function_.has_variables() && !has_lost_variables();
  }

 private:
  SourceLine line_at(uint64_t file, uint64_t line) {
    const auto& paths = function_.code.names->source_files;
    const auto path = paths.find(file);
    if (path == paths.end()) return {instances_[0].first.file, 0};
    const auto [number, is_new] = file_numbers_.try_emplace(file);
    if (is_new) number->second = tables_.file_number(path->second);
    return {number->second, static_cast<uint32_t>(line)};
  }

  void use_ptx_lines() {
    for (size_t i = 0; i < sources_.size(); ++i)
      sources_[i].at = {function_.ptx_file, line_of(statements_[i].place)};
    instances_[0].first = sources_.front().at;
    instances_[0].last_line = sources_.back().at.line;
  }

  void read_inlined_entries() {
    const uint32_t root = instances_[0].entry;
    if (root == kNone) return;
    uint32_t parent = 0;
    for (uint32_t entry = root + 1; entry < tree_.entries[root].end; ++entry) {
      if (tree_.entries[entry].tag != Tag::kInlined) continue;
      while (entry >= tree_.entries[instances_[parent].entry].end)
        parent = instances_[parent].parent;
      const std::string_view symbol = tree_.linkage_name(entry);
      instances_.push_back(
          {parent, line_at(tree_.number(entry, At::kCallFile), tree_.number(entry, At::kCallLine)),
           symbol.empty() ? tree_.text(entry, At::kName) : symbol, entry,
           line_at(tree_.number(entry, At::kDeclFile), tree_.number(entry, At::kDeclLine))});
      parent = instances_.size() - 1;
      const TextRange range = function_.module.range_of(entry);
      for (size_t i = function_.outline.statement_at(range.begin) + 1;
           i < statements_.size() && range.contains(statements_[i].place); ++i) {
        sources_[i].instance = parent;
      }
    }
  }

  // The instance of each of the function's .loc directives, by their inlined_at.
  std::vector<uint32_t> follow_inlined_at() {
    const size_t skipped = locs_.data() - function_.module.directives.locs.data();
    std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, std::string_view>, uint32_t> known;
    std::vector<uint32_t> instances(locs_.size());
    for (size_t i = 0; i < locs_.size(); ++i) {
      const Loc& loc = locs_[i];
      if (loc.caller == kNone || loc.caller < skipped) continue;
      const Loc& call = locs_[loc.caller - skipped];
      const uint32_t parent = instances[loc.caller - skipped];
      const auto [instance, is_new] = known.try_emplace(
          {parent, call.file, call.line, call.column, loc.function}, instances_.size());
      if (is_new) {
        instances_.push_back(
            {parent, line_at(call.file, call.line), loc.function.empty() ? "??" : loc.function});
      }
      instances[i] = instance->second;
    }
    return instances;
  }

  void read_locs(bool with_instances) {
    const std::vector<uint32_t> instances =
        with_instances ? follow_inlined_at() : std::vector<uint32_t>();
    size_t next = 0;
    for (size_t i = 0; i < statements_.size(); ++i) {
      while (next < locs_.size() && locs_[next].place < statements_[i].place) ++next;
      sources_[i].at = instances_[0].first;
      if (next == 0) continue;
      const Loc& loc = locs_[next - 1];
      sources_[i].at = line_at(loc.file, loc.line);
      sources_[i].column = loc.column;
      has_own_loc_[i] = i > 0 && loc.place > statements_[i - 1].place;
      if (with_instances) sources_[i].instance = instances[next - 1];
    }
  }

  // The copies, jumps and returns that tie blocks together have no .loc. They are no part of the
  // line above them, if threads come there from another.
  void clear_inherited_lines() {
    std::vector<bool> is_entered(statements_.size());
    for (uint32_t first = 1; first < statements_.size(); ++first) {
      if (is_entered[first] && !has_own_loc_[first] && sources_[first].at.line != 0) {
        uint32_t end = first + 1;
        while (end < statements_.size() && !has_own_loc_[end] && !statements_[end].is_target) ++end;
        const bool is_glue =
            std::all_of(&statements_[first], statements_.data() + end, is_copy_or_jump) ||
            (statements_[end - 1].spelling == "ret" &&
             !statements_[first].spelling.starts_with("mov.b"));
        for (uint32_t i = first; is_glue && i < end; ++i) sources_[i].at.line = 0;
      }
      for (const uint32_t target : statements_[first].targets) {
        if (target < sources_.size() && sources_[target].at != sources_[first].at)
          is_entered[target] = true;
      }
    }
  }

  // Where an inlined function starts with an inlined call, nvcc leaves that call's line outside it.
  void adopt_call_sites() {
    for (size_t i = sources_.size() - 1; i-- > 1;) {
      StatementSource& source = sources_[i];
      const std::optional<SourceLine> outer = function_.line_in(source.instance, i + 1);
      if (!outer || *outer == source.at || source.at.line == 0) continue;
      SourceLine line = sources_[i + 1].at;
      for (uint32_t inner = sources_[i + 1].instance; inner != source.instance;) {
        if (line == source.at && instances_[inner].entry != kNone) {
          source.instance = inner;
          break;
        }
        line = instances_[inner].call;
        inner = instances_[inner].parent;
      }
    }
  }

  // Compilers give the prologue the function's first line, and column 0.
  void find_prologue(const Loc& first) {
    uint32_t& body = function_.body;
    const auto is_prologue = [&](const StatementSource& source) {
      return source.at.line == 0 || (source.at == instances_[0].first && source.column == 0);
    };
    // Hand-written PTX may have no columns at all.
    const bool has_columns =
        std::any_of(locs_.begin(), locs_.end(), [](const Loc& loc) { return loc.column != 0; });
    if (first.column != 0 || !has_columns) return;
    while (body + 1 < statements_.size() && is_prologue(sources_[body]) &&
           !statements_[body].branches() && !statements_[body + 1].is_target) {
      ++body;
    }
  }

  void measure_instances() {
    for (const StatementSource& source : sources_) {
      SourceLine at = source.at;
      for (uint32_t i = source.instance; i != kNone; i = instances_[i].parent) {
        Instance& instance = instances_[i];
        const bool is_declared = i == 0 || instance.entry != kNone;
        if (instance.first.line == 0) instance.first = at;
        if (at.line != 0 && at.file == instance.first.file) {
          if (!is_declared) instance.first.line = std::min(instance.first.line, at.line);
          instance.last_line = std::max(instance.last_line, at.line);
        }
        at = instance.call;
      }
    }
    // Where inlining is not recorded, later lines may be those of a function further down.
    if (instances_.size() > 1 || (function_.has_variables() && !has_lost_variables())) return;
    const SourceLine end = sources_.back().at;
    if (statements_.back().spelling.starts_with("ret") && end.file == instances_[0].first.file &&
        end.line > instances_[0].first.line) {
      instances_[0].last_line = end.line;
    }
  }

  // clang's optimiser leaves the entries of variables, but not their places.
  bool has_lost_variables() const {
    if (!function_.module.is_from_clang) return false;
    const uint32_t root = instances_[0].entry;
    for (uint32_t entry = root + 1; entry < tree_.entries[root].end; ++entry) {
      const Tag tag = tree_.entries[entry].tag;
      if ((tag == Tag::kVariable || tag == Tag::kParameter) &&
          tree_.find(entry, At::kLocation) == nullptr &&
          tree_.find(entry, At::kConstValue) == nullptr &&
          function_.module.types.of(tree_, entry).plain().is_scalar()) {
        return true;
      }
    }
    return false;
  }

  FunctionTable& function_;
  Symbols::Tables& tables_;
  const dwarf::Tree& tree_;
  const std::vector<Statement>& statements_;
  std::vector<Instance>& instances_;
  std::vector<StatementSource>& sources_;
  std::span<const Loc> locs_;
  std::vector<bool> has_own_loc_;
  std::map<uint64_t, uint32_t> file_numbers_;
};

}  // namespace

void read_lines(FunctionTable& function, Symbols::Tables& tables) {
  LineReader(function, tables).read();
}

}  // namespace heddle::debug
