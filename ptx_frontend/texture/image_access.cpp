#include "ptx_frontend/texture/image_access.h"

#include <fmt/core.h>

#include <cstring>

namespace heddle::ptx {
namespace {

bool gives_address(const ImageForm& form) { return form.operation >= ImageForm::kLocate; }

uint32_t query(const ImageForm& form, const ImageLane& lane) {
  const Descriptor& image = *lane.descriptor;
  // The manual's enumeration is wrap, mirror, clamp_ogl, clamp_to_edge and clamp_to_border.
  constexpr std::array<uint32_t, 4> kModes = {0, 3, 1, 4};
  switch (form.detail) {
    case ImageForm::kWidth:
    case ImageForm::kHeight:
    case ImageForm::kDepth:
      return image.extent(form.detail, std::min(lane.inputs[ImageForm::kLevel], image.levels - 1));
    case ImageForm::kAddressMode0:
    case ImageForm::kAddressMode1:
    case ImageForm::kAddressMode2:
      return kModes[static_cast<size_t>(
          image.address_modes[form.detail - ImageForm::kAddressMode0])];
    case ImageForm::kNormalisedCoordinates:
      return image.has(Descriptor::kNormalisedCoordinates) ? 1 : 0;
    case ImageForm::kFilterMode:
      return image.has(Descriptor::kLinearFilter) ? 1 : 0;
    case ImageForm::kArraySize:
      if (!image.has(Descriptor::kLayered)) return 0;
      return image.size[2] / (image.has(Descriptor::kCube) ? 6 : 1);
    case ImageForm::kLevels:
      return image.has(Descriptor::kMipmapped) ? image.levels : 0;
    case ImageForm::kMemoryLayout:
      return Tiling(image.tiling).height() == 1 ? 1 : 0;
    default:
      return 0;
  }
}

void start(const Op& op, const Context& context, ImageAccess& access, LaneMask lanes) {
  const auto form = access.form = std::bit_cast<ImageForm>(op.offset);
  access.lanes = access.undescribed = lanes;
  const Slot* const sources =
      context.list_of(op) + (gives_address(form) ? 1 : 0) + form.predicates + form.words;
  for_each_lane(lanes, [&](unsigned number) {
    ImageLane& lane = access.of[number];
    lane.handle = context.row<uint64_t>(sources[0])[number];
    lane.inputs = {};
    for (unsigned i = 0; i < form.inputs; ++i)
      lane.inputs[i] = context.row<uint32_t>(sources[1 + i])[number];
    if (lane.handle % kDescriptorAlignment != 0) {
      throw image_fault(FaultKind::kIllegalAddress, access, number, lane.handle, "is misaligned");
    }
  });
}

// Reads aligned bytes that lie in one page.
void read(MemoryPort& port, const ImageAccess& access, unsigned lane, uint64_t address,
          uint8_t* bytes, unsigned count) {
  const Window& window = port.window(address, false);
  if (window.covers(address, false) && window.covers(address + count - 1, false)) {
    const uint8_t* const source = window.host + (address - window.start);
    count == 4 ? std::memcpy(bytes, source, 4) : std::memcpy(bytes, source, count);
    return;
  }
  const auto width = static_cast<uint8_t>(std::min(count, kMaxAccessBytes));
  MemoryRequest request{{.space = Space::kGlobal, .bytes = width}, (1U << count / width) - 1};
  for_each_lane(request.lanes, [&](unsigned i) { request.addresses[i] = address + i * width; });
  try {
    port.perform(request);
  } catch (const LaneFault& fault) {
    throw image_fault(
        fault.kind, access, lane, address,
        fault.kind == FaultKind::kBusError ? "got an error response" : "is not mapped");
  }
  for_each_lane(request.lanes,
                [&](unsigned i) { std::memcpy(bytes + i * width, request.data[i].data(), width); });
}

}  // namespace

LaneFault image_fault(FaultKind kind, const ImageAccess& access, unsigned lane, uint64_t address,
                      std::string_view problem) {
  const std::string_view image = gives_address(access.form) ? "surface" : "texture";
  const uint64_t handle = access.of[lane].handle;
  if ((access.undescribed >> lane & 1) != 0) {
    return {kind, lane, handle,
            fmt::format("{:#x} is no {} object: that address {}", handle, image, problem)};
  }
  return {kind, lane, address, fmt::format("the texel at {:#x} {}", address, problem)};
}

void ImageAccess::describe(const Descriptor& descriptor) {
  const uint64_t handle = wanted_handle();
  if (!descriptor.is_valid()) {
    throw image_fault(FaultKind::kIllegalAddress, *this, wanting_lane(), handle,
                      "holds no valid descriptor");
  }
  if (form.cube && !descriptor.has(Descriptor::kCube)) {
    throw LaneFault{FaultKind::kIllegalInstruction, wanting_lane(), handle,
                    fmt::format("the texture {:#x} is not a cube map", handle)};
  }
  for_each_lane(undescribed, [&](unsigned number) {
    ImageLane& lane = of[number];
    if (lane.handle != handle) return;
    undescribed &= ~(1U << number);
    lane.descriptor = &descriptor;
    lane.tap_count = 0;
    if (gives_address(form)) return locate(form, lane, number);
    lane.predicates = 1;  // All memory is resident.
    if (form.operation != ImageForm::kQuery) return plan_sample(form, lane);
    lane.words[0] = query(form, lane);
  });
}

void finish_image(const Op& op, const Context& context, ImageAccess& access, LaneMask lanes) {
  const ImageForm& form = access.form;
  for_each_lane(lanes, [&](unsigned number) {
    ImageLane& lane = access.of[number];
    if (form.operation < ImageForm::kQuery) filter(form, lane);
    const Slot* result = context.list_of(op);
    if (gives_address(form)) context.row<uint64_t>(*result++)[number] = lane.address;
    for (unsigned i = 0; i < form.predicates; ++i)
      context.set_predicate(*result++, (lane.predicates >> i & 1) << number, 1U << number);
    for (unsigned i = 0; i < form.words; ++i)
      context.row<uint32_t>(*result++)[number] = lane.words[i];
  });
}

void access_image(const Op& op, Context& context, LaneMask lanes) {
  if (context.deferred != nullptr) return start(op, context, *context.deferred->image, lanes);
  ImageAccess access;
  start(op, context, access, lanes);
  MemoryPort& port = *context.ports.texture;
  while (access.undescribed != 0) {
    const LaneMask before = access.undescribed;
    Descriptor descriptor;
    read(port, access, access.wanting_lane(), access.wanted_handle(),
         reinterpret_cast<uint8_t*>(&descriptor), sizeof descriptor);
    access.describe(descriptor);
    const LaneMask described = before & ~access.undescribed;
    access.for_each_read(described, [&](unsigned lane, Tap& tap, unsigned bytes) {
      read(port, access, lane, tap.address, tap.texel.data(), bytes);
    });
    finish_image(op, context, access, described);
  }
}

}  // namespace heddle::ptx
