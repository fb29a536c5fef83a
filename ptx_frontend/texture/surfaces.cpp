// Where a surface instruction's access goes.
#include <fmt/core.h>

#include "ptx_frontend/texture/image_access.h"

namespace heddle::ptx {

void locate(const ImageForm& form, ImageLane& lane, unsigned number) {
  const Descriptor& image = *lane.descriptor;
  const bool encodes = form.operation == ImageForm::kLocateAndEncode;
  const int64_t bytes = encodes ? image.texel_bytes() : form.bytes;
  std::array<int64_t, 3> place = {0, 0, lane.inputs[ImageForm::kLayer]};
  for (unsigned axis = 0; axis < form.dimensions; ++axis)
    place[axis] = static_cast<int32_t>(lane.inputs[ImageForm::kCoordinates + axis]);
  if (form.counts_texels) place[0] *= bytes;

  const int64_t row_bytes = int64_t{image.size[0]} * image.texel_bytes();
  const auto fault = [&](FaultKind kind, std::string_view problem) {
    return LaneFault{kind, number, lane.handle,
                     fmt::format("the {}-byte surface access at byte {}, row {}, slice {} {}",
                                 bytes, place[0], place[1], place[2], problem)};
  };
  if (place[0] % bytes != 0) throw fault(FaultKind::kMisalignedAddress, "is misaligned");
  const Tiling tiles(image.tiling);
  if (tiles.height() > 1 && bytes > static_cast<int64_t>(tiles.width())) {
    throw fault(FaultKind::kIllegalInstruction,
                "is wider than a tile, which Heddle does not support; raise texture.line");
  }

  const std::array<int64_t, 3> last = {(row_bytes / bytes - 1) * bytes, image.size[1] - 1,
                                       image.size[2] - 1};
  bool goes_ahead = last[0] >= 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (place[axis] >= 0 && place[axis] <= last[axis]) continue;
    if (form.detail == ImageForm::kTrap) {
      throw fault(FaultKind::kIllegalAddress,
                  fmt::format("is outside the surface's {} bytes, {} rows and {} slices", row_bytes,
                              image.size[1], image.size[2]));
    }
    goes_ahead = goes_ahead && form.detail == ImageForm::kClamp;
    place[axis] = place[axis] < 0 ? 0 : last[axis];
  }
  lane.address = image.address(0, place[0], place[1], place[2]);

  unsigned choice = form.operation == ImageForm::kLocateBySign && image.is_signed() ? 1 : 0;
  if (encodes) {
    Colour colour;
    std::copy_n(&lane.inputs[ImageForm::kColour], colour.size(), colour.begin());
    lane.words = std::bit_cast<Colour>(encode_texel(image, colour));
    choice = std::countr_zero(static_cast<uint64_t>(bytes));
  }
  lane.predicates = goes_ahead ? 1U << choice : 0;
}

}  // namespace heddle::ptx
