#include "ptx_frontend/binary/host_binary.h"

#include <fmt/format.h>
#include <gelf.h>
#include <libelf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>

#include "ptx_frontend/binary/fatbin.h"
#include "ptx_frontend/errors.h"

namespace heddle::ptx {
namespace {

// What the host code hands to __cudaRegisterFatBinary.
struct Wrapper {
  uint32_t magic;
  uint32_t version;
  uint64_t container;
  uint64_t linked_containers;
};
constexpr uint32_t kWrapperMagic = 0x466243B1;
constexpr uint32_t kTranslationUnitVersion = 1;

[[noreturn]] void damaged(std::string_view cause) {
  throw BinaryError(fmt::format("damaged ELF file: {}", cause));
}

template <class T>
T* checked(T* result) {
  if (result == nullptr) damaged(elf_errmsg(-1));
  return result;
}

std::string_view contents(Elf_Scn* section) {
  const Elf_Data* data = checked(elf_rawdata(section, nullptr));
  if (data->d_buf == nullptr) return {};  // A file of debug data keeps only the headers.
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::vector<std::string> needed_libraries(Elf* elf, Elf_Scn* dynamic, size_t string_section) {
  Elf_Data* data = checked(elf_getdata(dynamic, nullptr));
  std::vector<std::string> names;
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr && entry.d_tag != DT_NULL; ++i) {
    if (entry.d_tag == DT_NEEDED) {
      names.emplace_back(checked(elf_strptr(elf, string_section, entry.d_un.d_val)));
    }
  }
  return names;
}

size_t count_translation_units(std::string_view wrappers) {
  size_t count = 0;
  for (size_t at = 0; at + sizeof(Wrapper) <= wrappers.size(); at += sizeof(Wrapper)) {
    Wrapper wrapper;
    std::memcpy(&wrapper, wrappers.data() + at, sizeof wrapper);
    count += wrapper.magic == kWrapperMagic && wrapper.version == kTranslationUnitVersion;
  }
  return count;
}

// The runtime's symbols can be stripped, but not the driver that it opens or its errors' names.
bool holds_runtime(std::string_view constants) {
  return constants.find("libcuda.so.1") != std::string_view::npos &&
         constants.find("cudaErrorInsufficientDriver") != std::string_view::npos;
}

struct Sections {
  std::vector<std::string_view> whole_containers;
  std::vector<std::string_view> relocatable_containers;
  size_t translation_units = 0;
  bool holds_runtime = false;
  std::vector<std::string> needed_libraries;
};

Sections read_sections(Elf* elf) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) damaged(elf_errmsg(-1));
  Sections found;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    checked(gelf_getshdr(section, &header));
    const std::string_view name = checked(elf_strptr(elf, names, header.sh_name));
    if (header.sh_type == SHT_DYNAMIC) {
      found.needed_libraries = needed_libraries(elf, section, header.sh_link);
    } else if (name == ".nv_fatbin") {
      found.whole_containers = split_fatbins(contents(section));
    } else if (name == "__nv_relfatbin") {
      found.relocatable_containers = split_fatbins(contents(section));
    } else if (name == ".nvFatBinSegment") {
      found.translation_units = count_translation_units(contents(section));
    } else if (name == ".rodata") {
      found.holds_runtime = holds_runtime(contents(section));
    }
  }
  return found;
}

}  // namespace

bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

HostBinary read_host_binary(std::string_view bytes) {
  if (!is_elf(bytes)) throw BinaryError("not an ELF file");
  elf_version(EV_CURRENT);
  // libelf only reads the image, as long as nobody asks it for a change.
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      checked(elf_memory(const_cast<char*>(bytes.data()), bytes.size())), elf_end);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr) damaged("its header is cut off or wrong");
  if (header.e_machine == EM_CUDA) {
    throw NoPtxError("a cubin holds machine code but no PTX; build with nvcc -ptx or -fatbin");
  }
  // libelf takes a section table past the end of the file for none at all.
  if (header.e_shoff != 0 && elf_nextscn(elf.get(), nullptr) == nullptr) {
    damaged("its section table is cut off");
  }

  Sections sections = read_sections(elf.get());
  // The device link's own wrapper is optimised away where nothing uses it, so its container is
  // known only as one more than the translation units account for.
  size_t containers = sections.whole_containers.size() + sections.relocatable_containers.size();
  HostBinary binary;
  for (const std::string_view container : sections.whole_containers) {
    if (containers > sections.translation_units && !fatbin_has_ptx(container)) {
      --containers;
    } else {
      binary.modules.push_back({std::string(container)});
    }
  }
  if (!sections.relocatable_containers.empty()) {
    binary.modules.emplace_back(sections.relocatable_containers.begin(),
                                sections.relocatable_containers.end());
  }
  binary.needed_libraries = std::move(sections.needed_libraries);
  binary.has_static_runtime =
      sections.holds_runtime &&
      std::none_of(binary.needed_libraries.begin(), binary.needed_libraries.end(),
                   [](const std::string& name) { return name.starts_with("libcudart."); });
  return binary;
}

}  // namespace heddle::ptx
