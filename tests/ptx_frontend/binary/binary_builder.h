// Writes fatbins and ELF files, byte by byte, for tests of their readers.
#pragma once

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace heddle::test {

template <class T>
void poke(std::string& bytes, size_t offset, T value) {
  std::memcpy(&bytes.at(offset), &value, sizeof value);
}

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string padded(std::string bytes) {
  bytes.resize((bytes.size() + 7) / 8 * 8);
  return bytes;
}

enum class Packing : uint64_t { kPlain = 0, kLz4 = 0x2000, kZstd = 0x8000 };

struct FatbinEntry {
  std::string text;
  uint32_t architecture = 75;
  Packing packing = Packing::kPlain;
  std::string source_name;
  uint64_t flags = 0;
  uint16_t kind = 1;
};

inline FatbinEntry cubin_entry() { return {.text = "machine code", .kind = 2}; }

inline std::string packed(const std::string& text, Packing packing) {
  if (packing == Packing::kPlain) return text;
  std::string out(text.size() + 1024, '\0');
  out.resize(packing == Packing::kZstd
                 ? ZSTD_compress(out.data(), out.size(), text.data(), text.size(), 3)
                 : LZ4_compress_default(text.data(), out.data(), text.size(), out.size()));
  return out;
}

inline std::string fatbin(const std::vector<FatbinEntry>& entries) {
  std::string container(16, '\0');
  for (const FatbinEntry& entry : entries) {
    const std::string text = entry.text + '\0';
    const std::string payload = packed(text, entry.packing);
    std::string header = padded(std::string(64, '\0') + entry.source_name);
    poke<uint16_t>(header, 0, entry.kind);
    poke<uint16_t>(header, 2, 0x0101);
    poke<uint32_t>(header, 4, header.size());
    poke<uint64_t>(header, 8, padded(payload).size());
    poke<uint32_t>(header, 28, entry.architecture);
    poke<uint32_t>(header, 32, entry.source_name.empty() ? 0 : 64);
    poke<uint32_t>(header, 36, entry.source_name.size());
    poke<uint64_t>(header, 40, 0x11 | entry.flags | static_cast<uint64_t>(entry.packing));
    if (entry.packing != Packing::kPlain) {
      poke<uint32_t>(header, 16, payload.size());
      poke<uint64_t>(header, 56, text.size());
    }
    container += header + padded(payload);
  }
  poke<uint32_t>(container, 0, 0xBA55ED50);
  poke<uint16_t>(container, 4, 1);
  poke<uint16_t>(container, 6, 16);
  poke<uint64_t>(container, 8, container.size() - 16);
  return container;
}

inline std::string fatbin_wrapper(uint32_t version) {
  return bytes_of<uint32_t>(0x466243B1) + bytes_of(version) + std::string(16, '\0');
}

struct ElfSection {
  std::string name;
  std::string bytes;
  uint32_t type = SHT_PROGBITS;
};

inline std::string elf_file(std::vector<ElfSection> sections,
                            const std::vector<std::string>& needed_libraries = {}) {
  // One table, the last section, holds the names of the libraries and of the sections.
  std::string strings(1, '\0');
  const auto add_string = [&](const std::string& text) {
    strings += text + '\0';
    return static_cast<uint32_t>(strings.size() - text.size() - 1);
  };
  std::string dynamic;
  for (const std::string& name : needed_libraries) {
    dynamic += bytes_of(Elf64_Dyn{DT_NEEDED, {add_string(name)}});
  }
  sections.push_back({".dynamic", dynamic + bytes_of(Elf64_Dyn{}), SHT_DYNAMIC});
  sections.push_back({".strtab", "", SHT_STRTAB});

  std::string file(sizeof(Elf64_Ehdr), '\0');
  std::string table = bytes_of(Elf64_Shdr{});
  for (ElfSection& section : sections) {
    Elf64_Shdr header{.sh_name = add_string(section.name), .sh_type = section.type};
    if (section.type == SHT_STRTAB) section.bytes = strings;
    header.sh_offset = file.size();
    header.sh_size = section.bytes.size();
    header.sh_link = sections.size();
    table += bytes_of(header);
    file += padded(section.bytes);
  }
  Elf64_Ehdr header{.e_ident = {0x7F, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_DYN,
                    .e_machine = EM_X86_64,
                    .e_version = EV_CURRENT};
  header.e_shoff = file.size();
  header.e_ehsize = sizeof header;
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = sections.size() + 1;
  header.e_shstrndx = sections.size();
  poke(file, 0, header);
  return file + table;
}

}  // namespace heddle::test
