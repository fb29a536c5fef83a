#include "platforms/cuda_host/core/images.h"

#include <fatbinary_section.h>

#include <cstring>

#include "heddle/gpu_config.h"
#include "platforms/cuda_host/core/body.h"
#include "platforms/cuda_host/core/failure.h"
#include "platforms/cuda_host/core/memory.h"
#include "ptx_frontend/binary/fatbin.h"
#include "ptx_frontend/binary/host_binary.h"
#include "ptx_frontend/errors.h"
#include "ptx_frontend/program.h"
#include "sc_models/config/read_file.h"

namespace heddle::cuda {
namespace {

// A pack is this, a 64-bit size, and then names and images in turn, each after its own size.
constexpr std::string_view kPackMagic = "\177Heddle1";
constexpr size_t kMagicBytes = 4;  // Of ELF, a fatbin and its wrapper.

void put(std::string& packed, std::string_view field) {
  const uint64_t bytes = field.size();
  packed.append(reinterpret_cast<const char*>(&bytes), sizeof bytes).append(field);
}

std::string_view take(std::string_view& rest) {
  uint64_t bytes = 0;
  if (rest.size() >= sizeof bytes) std::memcpy(&bytes, rest.data(), sizeof bytes);
  if (rest.size() < sizeof bytes || bytes > rest.size() - sizeof bytes) {
    throw ptx::BinaryError("the linked image is cut short");
  }
  const std::string_view field = rest.substr(sizeof bytes, bytes);
  rest.remove_prefix(sizeof bytes + bytes);
  return field;
}

std::vector<Image> unpack(std::string_view packed) {
  packed.remove_prefix(kPackMagic.size());
  std::vector<Image> images;
  for (std::string_view rest = take(packed); !rest.empty();) {
    const std::string_view name = take(rest);
    images.push_back({std::string(name), std::string(take(rest))});
  }
  return images;
}

std::string_view bytes_at(const void* address, uint64_t bytes) {
  if (!memory::is_host_range(address, bytes)) throw ptx::BinaryError("the image is cut short");
  return {static_cast<const char*>(address), bytes};
}

std::string_view container_at(const void* address) {
  return bytes_at(address, ptx::fatbin_size(bytes_at(address, ptx::kFatbinHeaderBytes)));
}

std::vector<Image> unwrap(const __fatBinC_Wrapper_t& wrapper, const std::string& name) {
  std::vector<Image> images;
  if (wrapper.version == FATBINC_LINK_VERSION && wrapper.filename_or_fatbins) {
    // The PTX is in the objects' containers. The linked one gives only the register counts.
    for (auto* object = static_cast<void**>(wrapper.filename_or_fatbins); *object; ++object) {
      const std::string_view container = container_at(*object);
      if (ptx::fatbin_has_ptx(container)) images.push_back({name, std::string(container)});
    }
  }
  images.push_back({name, std::string(container_at(wrapper.data))});
  return images;
}

std::vector<Image> split(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with(kPackMagic)) return unpack(bytes);
  std::vector<Image> images;
  if (ptx::is_fatbin(bytes)) {
    for (const std::string_view container : ptx::split_fatbins(bytes)) {
      images.push_back({name, std::string(container)});
    }
  } else if (ptx::is_elf(bytes)) {
    for (const auto& module : ptx::read_host_binary(bytes).modules) {
      for (const std::string& container : module) images.push_back({name, container});
    }
  } else {
    images.push_back({name, std::string(bytes.substr(0, bytes.find('\0')))});
  }
  return images;
}

std::vector<Image> explaining_failure(const std::string& name, Body<std::vector<Image>> read) {
  try {
    std::vector<Image> images = read();
    if (images.empty()) throw ptx::BinaryError("it holds no device code");
    return images;
  } catch (const ptx::NoPtxError& error) {
    say(name + ": " + error.what());
    throw Failure{cudaErrorNoKernelImageForDevice};
  } catch (const ptx::BinaryError& error) {
    say(name + ": " + error.what());
    throw Failure{cudaErrorInvalidKernelImage};
  }
}

}  // namespace

std::vector<Image> images_at(const void* data, const std::string& name) {
  require(data && memory::is_host_range(data, 1));
  return explaining_failure(name, [&] {
    const auto* text = static_cast<const char*>(data);
    const std::string_view magic(text, strnlen(text, kMagicBytes));
    const int wrapper_magic = FATBINC_MAGIC;
    if (magic == std::string_view(reinterpret_cast<const char*>(&wrapper_magic), kMagicBytes)) {
      return unwrap(*static_cast<const __fatBinC_Wrapper_t*>(data), name);
    }
    if (ptx::is_fatbin(magic)) return split(container_at(data), name);
    if (ptx::is_elf(magic)) {
      throw ptx::NoPtxError(
          "a cubin holds machine code but no PTX; load PTX or a fatbin (from "
          "NVRTC, call nvrtcGetPTX)");
    }
    if (std::strncmp(text, kPackMagic.data(), kPackMagic.size()) != 0) return split(text, name);
    uint64_t bytes = 0;
    std::memcpy(&bytes, text + kPackMagic.size(), sizeof bytes);
    return unpack(bytes_at(data, kPackMagic.size() + sizeof bytes + bytes));
  });
}

std::vector<Image> images_in(std::string_view bytes, const std::string& name) {
  return explaining_failure(name, [&] { return split(bytes, name); });
}

std::vector<Image> images_in_file(const char* path) {
  require(path != nullptr);
  try {
    return images_in(read_file(path, ptx::kMaxFatbinBytes), path);
  } catch (const ConfigError&) {
    throw Failure{cudaErrorFileNotFound};
  }
}

std::string pack(const std::vector<Image>& images) {
  std::string fields;
  for (const Image& image : images) {
    put(fields, image.name);
    put(fields, image.bytes);
  }
  std::string packed(kPackMagic);
  put(packed, fields);
  return packed;
}

std::vector<std::string> kernel_names(const std::vector<Image>& images, unsigned capability) {
  try {
    std::vector<ptx::Source> sources;
    for (const Image& image : images) {
      if (!ptx::is_fatbin(image.bytes)) {
        sources.push_back({image.name, image.bytes});
      } else if (ptx::fatbin_has_ptx(image.bytes)) {
        sources.push_back(ptx::ptx_of_fatbin(image.bytes, image.name, capability));
      }
    }
    if (!sources.empty()) return ptx::Program(std::move(sources), {}).kernel_names();
  } catch (const std::runtime_error& error) {
    say(error.what());
    throw Failure{cudaErrorInvalidPtx};
  }
  say(images.front().name + " " + std::string(ptx::kNoPtxAdvice));
  throw Failure{cudaErrorNoKernelImageForDevice};
}

}  // namespace heddle::cuda
