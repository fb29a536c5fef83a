#include <gmock/gmock.h>

#include "binary_builder.h"
#include "ptx_frontend/binary/fatbin.h"
#include "ptx_frontend/binary/host_binary.h"
#include "ptx_frontend/errors.h"

namespace heddle::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr Packing kPackings[] = {Packing::kPlain, Packing::kLz4, Packing::kZstd};
constexpr size_t kFirstEntry = 16;

std::string long_text() {
  std::string text;
  for (int i = 0; i < 40; ++i) text += "add.s32 %r1, %r1, " + std::to_string(i) + ";\n";
  return text;
}

template <class T>
std::string with_field(Packing packing, size_t offset, T value) {
  std::string container = fatbin({{long_text(), 75, packing, "a.cu"}});
  poke(container, offset, value);
  return container;
}

void expect_refused(const std::string& container, const std::string& cause) {
  EXPECT_THAT([&] { ptx::ptx_of_fatbin(container, "app", 70); },
              ThrowsMessage<ptx::BinaryError>(HasSubstr(cause)));
}

TEST(Fatbin, UnpacksEveryPacking) {
  for (const Packing packing : kPackings) {
    const std::string container = fatbin({cubin_entry(), {long_text(), 75, packing}});
    EXPECT_TRUE(ptx::is_fatbin(container));
    EXPECT_TRUE(ptx::fatbin_has_ptx(container));
    EXPECT_EQ(ptx::fatbin_size(container.substr(0, ptx::kFatbinHeaderBytes)), container.size());
    EXPECT_EQ(ptx::ptx_of_fatbin(container + "what follows", "app", 75).text, long_text());
  }
  EXPECT_FALSE(ptx::is_fatbin(".version 9.0"));
  EXPECT_FALSE(ptx::is_fatbin(""));
}

using Counts = std::map<std::string, uint32_t>;

std::string info_record(uint8_t attribute, uint32_t symbol, uint32_t number) {
  return "\4"s + static_cast<char>(attribute) + "\x08\0"s + bytes_of(symbol) + bytes_of(number);
}

std::string registers_record(uint32_t symbol, uint32_t count) {
  return info_record(0x2F, symbol, count);
}

// Symbols 1 and 2 are "a" and "b", whose names are the first in the table of strings.
std::string cubin(const std::string& info, uint16_t type = ET_EXEC) {
  const std::string symbols =
      bytes_of(Elf64_Sym{}) + bytes_of(Elf64_Sym{.st_name = 1}) + bytes_of(Elf64_Sym{.st_name = 3});
  std::string file =
      elf_file({{".symtab", symbols, SHT_SYMTAB}, {".nv.info", info, SHT_LOPROC}}, {"a", "b"});
  poke(file, offsetof(Elf64_Ehdr, e_type), type);
  poke<uint16_t>(file, offsetof(Elf64_Ehdr, e_machine), EM_CUDA);
  return file;
}

Counts counts_of(const std::string& file, Packing packing = Packing::kPlain) {
  return ptx::register_counts(fatbin({{"PTX"}, {.text = file, .packing = packing, .kind = 2}}), 75);
}

TEST(RegisterCounts, ComeFromAmongOtherRecordsInEveryPacking) {
  const std::string info = info_record(0x11, 1, 64) + registers_record(2, 255) + "\3\x2F\x08\0"s +
                           registers_record(1, 8);
  for (const Packing packing : kPackings) {
    EXPECT_EQ(counts_of(cubin(info), packing), (Counts{{"a", 8}, {"b", 255}}));
  }
}

TEST(RegisterCounts, ComeFromTheNearestArchitecture) {
  std::vector<FatbinEntry> entries;
  for (const uint32_t architecture : {90, 75, 80}) {
    entries.push_back({cubin(registers_record(1, architecture)), architecture});
    entries.back().kind = 2;
  }
  for (const auto& [capability, nearest] :
       {std::pair{70, 75}, {75, 75}, {79, 80}, {85, 80}, {87, 90}, {120, 90}}) {
    EXPECT_EQ(ptx::register_counts(fatbin(entries), capability)["a"], nearest) << capability;
  }
}

TEST(RegisterCounts, AreEmptyWithoutASoundAndLinkedCubin) {
  const std::string good = registers_record(1, 8);
  EXPECT_THAT(ptx::register_counts(fatbin({{"PTX"}}), 75), IsEmpty());
  EXPECT_THAT(ptx::register_counts("no fatbin", 75), IsEmpty());
  for (const std::string& file :
       {"machine code"s, elf_file({}), cubin(good, ET_REL), cubin(good + "\4"),
        cubin(good + good.substr(0, 9)), cubin(good + "\4\x2F\0\0"s),
        cubin(good + registers_record(3, 8)), cubin(good + registers_record(UINT32_MAX, 8)),
        cubin(good + registers_record(2, 256)), cubin(good).substr(0, 200)}) {
    EXPECT_THAT(counts_of(file), IsEmpty());
  }
}

TEST(Fatbin, ChoosesTheNewestArchitectureThatFitsOrElseTheOldest) {
  const std::string container = fatbin(
      {{"80", 80}, {.text = "90a", .architecture = 90, .flags = 0x100000}, {"75", 75}, {"90", 90}});
  EXPECT_EQ(ptx::ptx_of_fatbin(container, "", 70).text, "75");
  EXPECT_EQ(ptx::ptx_of_fatbin(container, "", 75).text, "75");
  EXPECT_EQ(ptx::ptx_of_fatbin(container, "", 87).text, "80");
  EXPECT_EQ(ptx::ptx_of_fatbin(container, "", 90).text, "90a");
  EXPECT_EQ(ptx::ptx_of_fatbin(container, "", 100).text, "90");
}

TEST(Fatbin, NamesItsSourceAsAPtxFile) {
  EXPECT_EQ(ptx::ptx_of_fatbin(fatbin({{"x", 80}}), "app", 80).name, "app.sm_80.ptx");
  EXPECT_EQ(ptx::ptx_of_fatbin(fatbin({{"x", 80}}), "", 80).name, "module.sm_80.ptx");
  const std::string named = fatbin({{"x", 90, Packing::kZstd, "src/my sum.cu", 0x100000}});
  EXPECT_EQ(ptx::ptx_of_fatbin(named, "app", 90).name, "my sum.sm_90a.ptx");
}

TEST(Fatbin, WithoutPtxNamesTheFlagToChange) {
  const std::string container = fatbin({cubin_entry()});
  EXPECT_FALSE(ptx::fatbin_has_ptx(container));
  EXPECT_THAT([&] { ptx::ptx_of_fatbin(container, "app", 70); },
              ThrowsMessage<ptx::NoPtxError>(HasSubstr("code=compute_")));
}

TEST(Fatbin, RefusesWrongSizesAndOffsets) {
  expect_refused(with_field<uint32_t>(Packing::kPlain, 0, 1), "magic");
  expect_refused(with_field<uint16_t>(Packing::kPlain, 4, 2), "version 2");
  expect_refused(with_field<uint16_t>(Packing::kPlain, 6, 8), "too short");
  expect_refused(with_field<uint64_t>(Packing::kPlain, 8, 1 << 20), "claims 1048592 bytes");
  expect_refused(with_field(Packing::kPlain, 8, UINT64_MAX), "limit");
  expect_refused(with_field<uint32_t>(Packing::kPlain, kFirstEntry + 4, 0), "too short");
  expect_refused(with_field(Packing::kPlain, kFirstEntry + 4, UINT32_MAX), "past the end");
  expect_refused(with_field(Packing::kPlain, kFirstEntry + 8, UINT64_MAX - 8), "past the end");
  expect_refused(with_field(Packing::kPlain, kFirstEntry + 32, UINT32_MAX), "source name");
  expect_refused(with_field<uint64_t>(Packing::kZstd, kFirstEntry + 40, 0x11), "compress-mode");
  for (const Packing packing : {Packing::kLz4, Packing::kZstd}) {
    expect_refused(with_field(packing, kFirstEntry + 16, UINT32_MAX), "past its entry");
    expect_refused(with_field<uint32_t>(packing, kFirstEntry + 16, 20), "stated size");
    for (const uint64_t bytes :
         {size_t{0}, long_text().size(), long_text().size() + 2, ptx::kMaxPtxBytes}) {
      expect_refused(with_field(packing, kFirstEntry + 56, bytes), "stated size");
    }
    expect_refused(with_field(packing, kFirstEntry + 56, uint64_t{1} << 42), "limit is 512 MiB");
  }
}

TEST(Fatbin, RefusesEveryCutOffContainer) {
  const std::string container = fatbin({cubin_entry(), {long_text(), 75, Packing::kZstd}});
  for (size_t size = 0; size < container.size(); ++size) {
    expect_refused(container.substr(0, size), "damaged fatbin");
  }
}

TEST(HostBinary, ListsModulesWithoutTheDeviceLink) {
  const std::string link = fatbin({cubin_entry()});
  const std::string first = fatbin({{"first"}});
  const std::string machine_code = fatbin({cubin_entry(), cubin_entry()});
  const std::string wrappers = fatbin_wrapper(2) + fatbin_wrapper(1) + fatbin_wrapper(1);
  const ptx::HostBinary binary = ptx::read_host_binary(
      elf_file({{".nv_fatbin", link + first + std::string(8, '\0') + machine_code},
                {".nvFatBinSegment", wrappers}},
               {"libcudart.so.13", "libc.so.6"}));
  EXPECT_THAT(binary.modules, ElementsAre(ElementsAre(first), ElementsAre(machine_code)));
  EXPECT_THAT(binary.needed_libraries, ElementsAre("libcudart.so.13", "libc.so.6"));
  EXPECT_FALSE(binary.has_static_runtime);
}

TEST(HostBinary, KnowsTheDeviceLinkWhoseWrapperWasOptimisedAway) {
  const std::string machine_code = fatbin({cubin_entry()});
  const std::string with_ptx = fatbin({{"ptx"}});
  const auto modules = [](const std::string& containers, const std::string& wrappers) {
    return ptx::read_host_binary(
               elf_file({{".nv_fatbin", containers}, {".nvFatBinSegment", wrappers}}))
        .modules;
  };
  EXPECT_THAT(modules(machine_code + with_ptx, fatbin_wrapper(1)),
              ElementsAre(ElementsAre(with_ptx)));
  EXPECT_THAT(modules(machine_code, ""), IsEmpty());
  EXPECT_THAT(modules(machine_code, fatbin_wrapper(1)), ElementsAre(ElementsAre(machine_code)));
}

TEST(HostBinary, RelocatableCodeIsOneModule) {
  const std::string a = fatbin({{"a"}});
  const std::string b = fatbin({{"b"}});
  const std::string file =
      elf_file({{".nv_fatbin", fatbin({cubin_entry()})},
                {"__nv_relfatbin", a + b},
                {".nvFatBinSegment", fatbin_wrapper(2) + fatbin_wrapper(1) + fatbin_wrapper(1)}});
  EXPECT_THAT(ptx::read_host_binary(file).modules, ElementsAre(ElementsAre(a, b)));
}

TEST(HostBinary, RecognisesTheStaticRuntime) {
  const ElfSection runtime{".rodata", "libcuda.so.1\0cudaErrorInsufficientDriver\0"s};
  EXPECT_TRUE(ptx::read_host_binary(elf_file({runtime}, {"libc.so.6"})).has_static_runtime);
  EXPECT_FALSE(ptx::read_host_binary(elf_file({runtime}, {"libcudart.so.13"})).has_static_runtime);
  const ptx::HostBinary plain = ptx::read_host_binary(elf_file({{".rodata", "libcuda.so.1"}}));
  EXPECT_FALSE(plain.has_static_runtime);
  EXPECT_THAT(plain.modules, IsEmpty());
}

TEST(HostBinary, RefusesACubin) {
  std::string file = elf_file({});
  poke<uint16_t>(file, offsetof(Elf64_Ehdr, e_machine), EM_CUDA);
  EXPECT_THAT([&] { ptx::read_host_binary(file); },
              ThrowsMessage<ptx::NoPtxError>(HasSubstr("nvcc -ptx")));
}

TEST(HostBinary, RefusesDamage) {
  const std::string file = elf_file({{".nv_fatbin", fatbin({{"x"}})}});
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_THROW(ptx::read_host_binary(file.substr(0, size)), ptx::BinaryError) << size;
  }
  const size_t first_section = file.size() - 3 * sizeof(Elf64_Shdr);
  for (const size_t field : {offsetof(Elf64_Shdr, sh_name), offsetof(Elf64_Shdr, sh_offset),
                             offsetof(Elf64_Shdr, sh_size)}) {
    std::string damaged = file;
    poke<uint32_t>(damaged, first_section + field, 0x7FFFFFF0);
    EXPECT_THROW(ptx::read_host_binary(damaged), ptx::BinaryError) << field;
  }
  EXPECT_THROW(ptx::read_host_binary(elf_file({{".nv_fatbin", "not a container at all"}})),
               ptx::BinaryError);
}

}  // namespace
}  // namespace heddle::test
