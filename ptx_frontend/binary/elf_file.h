#pragma once

#include <gelf.h>
#include <libelf.h>

#include <memory>
#include <string_view>
#include <vector>

namespace heddle::ptx {

[[noreturn]] void damaged_elf(std::string_view cause);

// A view of an ELF image, which must outlive it. Every call throws BinaryError on damage.
class ElfFile {
 public:
  struct Section {
    Elf_Scn* handle;
    GElf_Shdr header;
    std::string_view name;

    std::string_view contents() const;
    Elf_Data* data() const;  // For libelf's readers of tables.
  };

  explicit ElfFile(std::string_view bytes);

  const GElf_Ehdr& header() const { return header_; }
  std::vector<Section> sections() const;
  const char* string(size_t section, size_t offset) const;

 private:
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
};

}  // namespace heddle::ptx
