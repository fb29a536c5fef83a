#include "ptx_frontend/isa/lacking.h"

#include "ptx_frontend/isa/words.h"

namespace heddle::ptx {
namespace {

constexpr std::string_view kOpcodes =
    "clusterlaunchcontrol getctarank mapa multimem setmaxnreg tcgen05 tensormap wgmma "
    "istypep";

struct Modifiers {
  std::string_view opcodes;
  std::string_view modifiers;
};

constexpr Modifiers kModifiers[] = {
    {"add sub mul fma", "f32x2"},
    {"fma", "oob"},
    {"cvt", "rs e2m1x2 e2m3x2 e3m2x2 e4m3x4 e5m2x4 e2m1x4 e2m3x4 e3m2x4 ue8m0x2 s2f6x2"},
    {"ld st", "v8 L2::evict_normal L2::evict_first L2::evict_last"},
    {"ld st atom red mbarrier fence barrier", "cluster"},
    {"ld st atom red mbarrier cvta", "shared::cluster"},
    {"st red fence membar", "async"},
    {"st cp", "bulk"},
    {"fence", "async::generic tensormap::generic"},
    {"prefetch", "tensormap"},
    {"mma", "block_scale kind::f8f6f4"},
    {"ldmatrix", "m8n16 m16n16"},
    {"stmatrix", "m16n8"},
};

}  // namespace

bool is_lacking_opcode(std::string_view opcode) { return contains(split(kOpcodes, ' '), opcode); }

std::vector<std::string_view> lacking_modifiers(std::string_view opcode) {
  std::vector<std::string_view> all;
  for (const auto& [opcodes, modifiers] : kModifiers) {
    if (!contains(split(opcodes, ' '), opcode)) continue;
    for (const std::string_view modifier : split(modifiers, ' ')) all.push_back(modifier);
  }
  return all;
}

}  // namespace heddle::ptx
