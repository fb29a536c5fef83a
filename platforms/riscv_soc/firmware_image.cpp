#include "platforms/riscv_soc/firmware_image.h"

#include <fmt/core.h>
#include <gelf.h>

#include <memory>
#include <string_view>
#include <utility>

#include "platforms/riscv_soc/firmware/board_map.h"
#include "sc_models/config/read_file.h"

namespace heddle::soc {
namespace {

constexpr size_t kMaxFileBytes = 2 * BOARD_RAM_BYTES;

std::string machine_name(const GElf_Ehdr& header) {
  switch (header.e_machine) {
    case EM_X86_64:
      return "x86-64";
    case EM_386:
      return "x86";
    case EM_ARM:
      return "Arm";
    case EM_AARCH64:
      return "AArch64";
    case EM_CUDA:
      return "an NVIDIA GPU";
    case EM_RISCV:
      return header.e_ident[EI_CLASS] == ELFCLASS32 ? "RV32" : "big-endian RISC-V";
    default:
      return fmt::format("machine {}", header.e_machine);
  }
}

bool fits(uint64_t offset, uint64_t bytes, uint64_t room) {
  return offset <= room && bytes <= room - offset;
}

class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path), file_(read_file(path, kMaxFileBytes)) {
    if (!file_.starts_with(ELFMAG)) refuse("it is not an ELF file");
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(file_.data(), file_.size()));
    if (gelf_getehdr(elf_.get(), &header_) == nullptr) refuse("its header is cut off or damaged");
  }

  FirmwareImage read() const {
    check_header();
    FirmwareImage image{.entry = header_.e_entry};
    uint64_t loaded_bytes = 0;
    bool has_entry = false;
    for (int index = 0; index < header_.e_phnum; ++index) {
      GElf_Phdr segment;
      if (gelf_getphdr(elf_.get(), index, &segment) == nullptr) refuse(elf_errmsg(-1));
      if (segment.p_type == PT_INTERP) refuse("it is a program for an operating system");
      if (segment.p_type != PT_LOAD || segment.p_memsz == 0) continue;
      const FirmwareImage::Segment& loaded = image.segments.emplace_back(load(segment));
      loaded_bytes += loaded.bytes.size();
      if (loaded_bytes > BOARD_RAM_BYTES) refuse("its segments are larger than RAM");
      has_entry = has_entry || image.entry - loaded.address < loaded.bytes.size();
    }
    if (!has_entry || image.entry % 2 != 0) {
      refuse(fmt::format("it has no instruction at its entry point, {:#x}", image.entry));
    }
    return image;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw FirmwareError(fmt::format("{} is not RV64 firmware for this SoC: {}", path_, cause));
  }

  uint64_t end_of_headers() const { return header_.e_phoff + header_.e_phnum * sizeof(Elf64_Phdr); }

  void check_header() const {
    if (header_.e_machine != EM_RISCV || header_.e_ident[EI_CLASS] != ELFCLASS64 ||
        header_.e_ident[EI_DATA] != ELFDATA2LSB) {
      refuse("it is built for " + machine_name(header_));
    }
    if (header_.e_type == ET_REL) refuse("it is an object file, which has yet to be linked");
    if (header_.e_type != ET_EXEC) refuse("it is not an executable with fixed addresses");
    if (!fits(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr), file_.size()) ||
        !fits(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr), file_.size())) {
      refuse("the file is cut off");
    }
  }

  // With -Ttext, the linker puts the file's own headers into the first segment, just below RAM.
  void drop_headers(GElf_Phdr& segment) const {
    const uint64_t below = BOARD_RAM - segment.p_paddr;
    if (segment.p_offset != 0 || segment.p_paddr >= BOARD_RAM || below > segment.p_filesz ||
        file_.find_first_not_of('\0', end_of_headers()) < below) {
      return;
    }
    segment.p_offset += below;
    segment.p_paddr += below;
    segment.p_filesz -= below;
    segment.p_memsz -= below;
  }

  FirmwareImage::Segment load(GElf_Phdr segment) const {
    if (!fits(segment.p_offset, segment.p_filesz, file_.size())) refuse("the file is cut off");
    if (segment.p_filesz > segment.p_memsz) refuse("a segment holds more than its own size");
    drop_headers(segment);
    if (!fits(segment.p_paddr - BOARD_RAM, segment.p_memsz, BOARD_RAM_BYTES)) {
      refuse(fmt::format("its segment of {} bytes at {:#x} lies outside RAM, {:#x} to {:#x}",
                         segment.p_memsz, segment.p_paddr, BOARD_RAM,
                         BOARD_RAM + BOARD_RAM_BYTES - 1));
    }
    return {segment.p_paddr, file_.substr(segment.p_offset, segment.p_filesz)};
  }

  const std::string path_;
  std::string file_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
};

}  // namespace

FirmwareImage read_firmware(const std::string& path) { return Reader(path).read(); }

}  // namespace heddle::soc
