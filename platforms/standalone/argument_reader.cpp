#include "platforms/standalone/argument_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "platforms/standalone/data_reader.h"
#include "sc_models/config/spelling.h"

namespace heddle::standalone {
namespace {

constexpr size_t kPointerBytes = 8;

size_t rounded_up(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

class ArgumentReader {
 public:
  ArgumentReader(const ptx::Parameter& parameter, const std::vector<Buffer>& buffers)
      : parameter_(parameter), buffers_(buffers) {}

  Argument read(const toml::node& node) && {
    if (const toml::array* fields = node.as_array()) {
      for (const toml::node& field : *fields) add_typed(field);
    } else if (node.is_number() || node.is_boolean()) {
      add_plain(node);
    } else {
      add_typed(node);
    }
    const size_t size = rounded_up(argument_.bytes.size(), alignment_);
    if (size != parameter_.bytes) refuse(node, fmt::format("this argument has {}", size));
    argument_.bytes.resize(size);
    return std::move(argument_);
  }

 private:
  [[noreturn]] void refuse(const toml::node& node, std::string_view cause) const {
    refuse_at(node, fmt::format("the parameter {} is .{} of {} bytes; {}", parameter_.name,
                                parameter_.type, parameter_.bytes, cause));
  }

  // Lays a field out as C does, and returns its offset.
  size_t add(const ElementType& type, uint64_t bits, const toml::node& node) {
    // Only the .b types leave open whether they hold an integer.
    const ElementType* declared = find_element_type(parameter_.type);
    if (declared != nullptr && declared->is_float() != type.is_float()) {
      refuse(node, type.is_float() ? "it takes no floating-point number"
                                   : "it takes a floating-point number");
    }
    alignment_ = std::max(alignment_, type.bytes);
    const size_t offset = rounded_up(argument_.bytes.size(), type.bytes);
    argument_.bytes.resize(offset);
    type.append(argument_.bytes, bits);
    return offset;
  }

  // A buffer's name, or a table such as { f32 = 2 }.
  void add_typed(const toml::node& node) {
    if (node.is_string()) {
      const size_t buffer = buffer_named(node, buffers_);
      if (parameter_.bytes < kPointerBytes) refuse(node, "a buffer's address has 8");
      argument_.pointers.push_back({add(*find_element_type("u64"), 0, node), buffer});
      return;
    }
    const toml::table* typed = node.as_table();
    if (typed == nullptr || typed->size() != 1) {
      refuse(node, "give a buffer's name, or a value with its type, such as { f32 = 2.0 }");
    }
    for (const auto& [type_name, value] : *typed) {
      const ElementType& type = element_type_named(type_name.str(), node);
      add(type, bits_of(value, type), node);
    }
  }

  // Compilers declare signed parameters as unsigned, so either range will do.
  void add_plain(const toml::node& node) {
    const std::string width = std::to_string(8 * parameter_.bytes);
    if (parameter_.type.substr(1) != width) {
      refuse(node, "list its fields with their types, such as [{ f32 = 2.0 }, { s32 = 1 }]");
    }
    if (const auto* flag = node.as_boolean()) {
      if (parameter_.bytes != 1) refuse(node, "true or false has 1");
      add(*find_element_type("u8"), flag->get() ? 1 : 0, node);
      return;
    }
    const bool is_float = node.is_floating_point() || parameter_.type.starts_with('f');
    const char* kind = is_float ? "f" : number_of(node, "an argument") < 0 ? "s" : "u";
    const ElementType* type = find_element_type(kind + width);
    if (type == nullptr) refuse(node, "this number has no type of that size");
    add(*type, bits_of(node, *type), node);
  }

  const ptx::Parameter& parameter_;
  const std::vector<Buffer>& buffers_;
  Argument argument_;
  size_t alignment_ = 1;
};

}  // namespace

size_t buffer_named(const toml::node& node, const std::vector<Buffer>& buffers) {
  const std::string& name = string_of(node, "a buffer's name");
  std::vector<std::string> names;
  for (const Buffer& buffer : buffers) {
    if (buffer.name == name) return names.size();
    names.push_back(buffer.name);
  }
  refuse_at(node, unknown_name("buffer", name, names));
}

std::vector<Argument> read_arguments(const toml::table& launch, const ptx::Kernel& kernel,
                                     const std::vector<Buffer>& buffers) {
  const toml::node* node = launch.get("args");
  const toml::array none;
  const toml::array& given = node != nullptr ? array_of(*node, "args") : none;
  if (given.size() != kernel.parameters.size()) {
    std::vector<std::string> types;
    types.reserve(kernel.parameters.size());
    for (const ptx::Parameter& parameter : kernel.parameters) types.push_back("." + parameter.type);
    refuse_at(node != nullptr ? *node : launch,
              fmt::format("{} takes ({}), but args has {}", kernel.name, fmt::join(types, ", "),
                          given.size()));
  }
  std::vector<Argument> arguments;
  for (size_t i = 0; i < given.size(); ++i) {
    arguments.push_back(ArgumentReader(kernel.parameters[i], buffers).read(given[i]));
  }
  return arguments;
}

}  // namespace heddle::standalone
