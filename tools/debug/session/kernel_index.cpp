#include "tools/debug/session/kernel_index.h"

#include <algorithm>

#include "ptx_frontend/binary/fatbin.h"
#include "ptx_frontend/binary/host_binary.h"
#include "ptx_frontend/debug/symbols.h"
#include "sc_models/config/read_file.h"
#include "tools/cli/commands.h"

namespace heddle::debug {
namespace {

// What a module's text must hold to be worth lowering.
std::string clue_to(const Location& location) {
  if (location.function.empty()) return base_name(location.file);
  std::string name = location.function.substr(0, location.function.find_first_of("<("));
  name.erase(0, name.find_last_of(": ") + 1);
  return name.starts_with("operator") || name.starts_with('~') ? "" : name;
}

// nvcc declares each at the start of a line.
void add_variables(const std::string& text, Words& names) {
  for (size_t at = 0; (at = text.find("\n.", at)) != text.npos; ++at) {
    const std::string line = text.substr(at + 1, text.find_first_of("[=;(\n", at + 1) - at - 1);
    if ((!contains(line, ".global ") && !contains(line, ".const ")) || contains(line, ".managed"))
      continue;
    const std::string name = ptx::demangled(words_of(line).back());
    names.push_back(name.substr(name.rfind(':') + 1));
  }
}

void add_places(const ptx::Kernel& kernel, const Location& location, std::vector<Place>& places) {
  const Symbols symbols(kernel, 0);
  for (const uint32_t position : symbols.find(location)) {
    Place place = symbols.place(position);
    place.pc = 0;
    const auto is_same = [&](const Place& other) {
      return other.file == place.file && other.line == place.line;
    };
    if (std::none_of(places.begin(), places.end(), is_same)) places.push_back(place);
  }
}

}  // namespace

void KernelIndex::add_file(const std::string& path) {
  if (!contains(files_, path)) files_.push_back(path);
}

void KernelIndex::read(const std::string& path) try {
  const std::string name = base_name(path);
  const std::string stem = name.substr(0, name.rfind('.'));
  for (const auto& containers :
       ptx::read_host_binary(read_file(path, cli::kMaxBinaryBytes)).modules) {
    Module& module = modules_.emplace_back();
    for (const std::string& container : containers) {
      if (ptx::fatbin_has_ptx(container))
        module.sources.push_back(ptx::ptx_of_fatbin(container, stem, compute_capability_));
    }
    for (const ptx::Source& source : module.sources) add_variables(source.text, variables_);
  }
} catch (const std::runtime_error&) {
  return;
}

bool KernelIndex::has_variable(const std::string& name) {
  while (files_read_ < files_.size()) read(files_[files_read_++]);
  return contains(variables_, name);
}

std::vector<Place> KernelIndex::find(const Location& location) {
  std::vector<Place> places;
  if (location.file.empty() && location.function.empty()) return places;
  while (files_read_ < files_.size()) read(files_[files_read_++]);
  const std::string clue = clue_to(location);
  for (Module& module : modules_) {
    const auto has_clue = [&](const ptx::Source& source) {
      return source.name == clue || contains(source.text, clue);
    };
    if (std::none_of(module.sources.begin(), module.sources.end(), has_clue)) continue;
    try {
      if (!module.program)
        module.program = std::make_unique<ptx::Program>(module.sources, ptx::LoadOptions{false});
    } catch (const std::runtime_error&) {
      module.sources.clear();
      continue;
    }
    for (size_t i = 0; i < module.program->kernel_names().size(); ++i) {
      try {
        add_places(module.program->kernel(i), location, places);
      } catch (const std::runtime_error&) {
        continue;  // A kernel that cannot run has no place to stop at.
      }
    }
  }
  return places;
}

}  // namespace heddle::debug
