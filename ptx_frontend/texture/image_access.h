// One warp's texture or surface instruction. It goes in three stages, so that a cycle-level model
// can wait for memory between them: start, describe() for each handle, and finish.
#pragma once

#include "ptx_frontend/exec/context.h"
#include "ptx_frontend/texture/descriptor.h"

namespace heddle::ptx {

// The modifiers of an instruction, which its op keeps as its offset. The op's listed operands are
// the address of a surface operation, the predicates, the words, the handle and the inputs.
struct ImageForm {
  enum Operation : uint8_t {
    kSample,
    kSampleLevel,
    kSampleGradient,
    kGather,  // `detail` is the channel.
    kQuery,   // `detail` is the Query.
    // The rest give an address for an ordinary access, and say by predicates which one to make.
    // `detail` is the Bounds.
    kLocate,           // One predicate.
    kLocateBySign,     // One for an unsigned surface, and one for a signed.
    kLocateAndEncode,  // One for each size of texel. The words are its bytes.
  };
  // clang-format off
  enum Query : uint8_t {
    kWidth, kHeight, kDepth, kAddressMode0, kAddressMode1, kAddressMode2, kNormalisedCoordinates,
    kFilterMode, kArraySize, kLevels, kSamples, kMemoryLayout,
  };
  // clang-format on
  enum Bounds : uint8_t { kClamp, kZero, kTrap };
  // Where each input starts. Those that are left out are 0.
  enum Input : uint8_t {
    kLayer = 0,
    kCoordinates = 1,
    kOffsets = 4,
    kColour = 4,
    kLevel = 7,
    kGradients = 7,
    kMaxInputs = 13,
  };

  Operation operation = kSample;
  uint8_t dimensions = 1;
  bool cube : 1 = false;
  bool counts_texels : 1 = false;  // Its coordinates are neither floats nor a surface's bytes.
  uint8_t detail = 0;
  uint8_t bytes = 4;  // Of a surface access, or of each channel of a sample.
  uint8_t predicates = 0;
  uint8_t words = 0;
  uint8_t inputs = 0;
};

// A texel that a lane's result depends on.
struct Tap {
  uint64_t address;
  float weight;
  bool is_border;  // Then it is not read.
  Texel texel;
};

struct ImageLane {
  uint64_t handle;
  std::array<uint32_t, ImageForm::kMaxInputs> inputs;
  const Descriptor* descriptor;
  unsigned tap_count;
  std::array<Tap, 16> taps;  // Enough for two levels of three dimensions.

  uint64_t address;
  uint32_t predicates;
  Colour words;
};

struct ImageAccess {
  ImageForm form;
  LaneMask lanes = 0;
  LaneMask undescribed = 0;
  std::array<ImageLane, kLanes> of;

  // The next handle whose descriptor is needed, and the first lane that has it.
  unsigned wanting_lane() const { return std::countr_zero(undescribed); }
  uint64_t wanted_handle() const { return of[wanting_lane()].handle; }
  // Gives taps to all lanes with that handle. The descriptor must last until the access has
  // finished. Throws LaneFault.
  void describe(const Descriptor& descriptor);

  // `visit` takes a lane's number, a tap that must be read, and its bytes.
  template <class Visit>
  void for_each_read(LaneMask which, Visit visit) {
    for_each_lane(which, [&](unsigned number) {
      ImageLane& lane = of[number];
      const unsigned bytes = lane.descriptor->texel_bytes();
      for (unsigned i = 0; i < lane.tap_count; ++i) {
        if (!lane.taps[i].is_border) visit(number, lane.taps[i], bytes);
      }
    });
  }
};

// Descriptors lie at multiples of this, so that each is in one line of any texture cache or in
// several whole ones.
constexpr unsigned kDescriptorAlignment = 256;

// The handler. With Context::deferred it only starts the access.
void access_image(const Op& op, Context& context, LaneMask lanes);
// Once the taps have been read.
void finish_image(const Op& op, const Context& context, ImageAccess& access, LaneMask lanes);

// For a read that failed. `problem` ends the sentence, as "is not mapped" does.
LaneFault image_fault(FaultKind kind, const ImageAccess& access, unsigned lane, uint64_t address,
                      std::string_view problem);

// sampling.cpp
void plan_sample(const ImageForm& form, ImageLane& lane);
void filter(const ImageForm& form, ImageLane& lane);
// surfaces.cpp. It throws LaneFault.
void locate(const ImageForm& form, ImageLane& lane, unsigned number);

}  // namespace heddle::ptx
