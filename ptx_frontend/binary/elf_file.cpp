#include "ptx_frontend/binary/elf_file.h"

#include <fmt/format.h>

#include "ptx_frontend/errors.h"

namespace heddle::ptx {
namespace {

template <class T>
T* checked(T* result) {
  if (result == nullptr) damaged_elf(elf_errmsg(-1));
  return result;
}

}  // namespace

void damaged_elf(std::string_view cause) {
  throw BinaryError(fmt::format("damaged ELF file: {}", cause));
}

std::string_view ElfFile::Section::contents() const {
  const Elf_Data* raw = checked(elf_rawdata(handle, nullptr));
  if (raw->d_buf == nullptr) return {};  // A file of debug data keeps only the headers.
  return {static_cast<const char*>(raw->d_buf), raw->d_size};
}

Elf_Data* ElfFile::Section::data() const { return checked(elf_getdata(handle, nullptr)); }

ElfFile::ElfFile(std::string_view bytes) {
  elf_version(EV_CURRENT);
  // libelf only reads the image, as long as nobody asks it for a change.
  elf_.reset(checked(elf_memory(const_cast<char*>(bytes.data()), bytes.size())));
  if (gelf_getehdr(elf_.get(), &header_) == nullptr) damaged_elf("its header is cut off or wrong");
}

std::vector<ElfFile::Section> ElfFile::sections() const {
  // libelf takes a section table past the end of the file for none at all.
  if (header_.e_shoff != 0 && elf_nextscn(elf_.get(), nullptr) == nullptr) {
    damaged_elf("its section table is cut off");
  }
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) damaged_elf(elf_errmsg(-1));
  std::vector<Section> sections;
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf_.get(), handle)) != nullptr;) {
    GElf_Shdr header;
    checked(gelf_getshdr(handle, &header));
    sections.push_back({handle, header, string(names, header.sh_name)});
  }
  return sections;
}

const char* ElfFile::string(size_t section, size_t offset) const {
  return checked(elf_strptr(elf_.get(), section, offset));
}

}  // namespace heddle::ptx
