// Every product of two elements but FP64's is exact in a double, and so is every sum of integers.
// The others are summed in doubles along k, and rounded to D's type at the end.
#include "ptx_frontend/exec/matrix_product.h"

#include <algorithm>
#include <cstring>

#include "ptx_frontend/exec/floating.h"
#include "ptx_frontend/exec/settings.h"
#include "ptx_frontend/exec/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ptx_frontend/exec/matrix_product.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which decides the target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace heddle::ptx::HWY_NAMESPACE {
namespace {

constexpr unsigned kTile = 8;
constexpr unsigned kMaxSumTiles = 4;
constexpr unsigned kMaxFactorElements = 1024;

using Sums = double[kMaxSumTiles][kTile * kTile];

// Subnormals are converted as integers, since the host may be slow to multiply them.
HWY_INLINE float from_half(uint32_t bits) {
  const uint32_t magnitude = bits & 0x7FFF;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 224U << 23 : 112U << 23);
  const uint32_t small = to_cell(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  return from_cell<float>((bits & 0x8000) << 16 | (magnitude < 0x400 ? small : normal));
}

HWY_INLINE uint32_t to_half(double value) {
  const uint64_t bits = to_cell(std::abs(value));
  const uint64_t normal =
      ((bits + (bits >> 42 & 1) + (uint64_t{1} << 41) - 1) >> 42) - (1008 << 10);
  // The last place of this sum is that of a subnormal.
  const uint64_t small = to_cell(std::abs(value) + 0x1p28) & 0x7FF;
  const uint64_t magnitude = std::abs(value) < 0x1p-14 ? small : std::min<uint64_t>(normal, 0x7C00);
  return std::isnan(value) ? 0x7FFF : (to_cell(value) >> 48 & 0x8000) | magnitude;
}

// `Piece` is what memory holds for kCount elements.
template <class Piece, unsigned kCount = 1, class Convert>
HWY_INLINE void unpack_as(const uint8_t* row, double* __restrict values, Convert convert) {
  Piece pieces[4 * kLanes / sizeof(Piece)];
  std::memcpy(pieces, row, sizeof pieces);
  for (size_t i = 0; i < std::size(pieces); ++i) {
    for (unsigned part = 0; part < kCount; ++part) {
      values[kCount * i + part] = convert(pieces[i] >> 4 * part);
    }
  }
}

// Gives a register's elements in the order of the lanes, which is that of its tile's rows.
void unpack(Element element, const uint8_t* row, double* values) {
  const auto as_it_is = [](int32_t x) HWY_ATTR { return x; };
  switch (element) {
    case Element::kF16:
      return unpack_as<uint16_t>(row, values, [](uint32_t x) HWY_ATTR { return from_half(x); });
    case Element::kBf16:
      return unpack_as<uint16_t>(row, values,
                                 [](uint32_t x) HWY_ATTR { return from_cell<float>(x << 16); });
    case Element::kTf32:
      return unpack_as<uint32_t>(
          row, values, [](uint32_t x) HWY_ATTR { return from_cell<float>(x & 0xFFFF'E000); });
    case Element::kF32:
      return unpack_as<uint32_t>(row, values,
                                 [](uint32_t x) HWY_ATTR { return from_cell<float>(x); });
    case Element::kE4m3:
      return unpack_as<uint8_t>(row, values, [](uint32_t x) HWY_ATTR {
        const uint32_t half = (x & 0x7F) == 0x7F ? 0x7FFF : (x & 0x80) << 8 | (x & 0x7F) << 7;
        return from_half(half) * 256;
      });
    case Element::kE5m2:
      return unpack_as<uint8_t>(row, values, [](uint32_t x) HWY_ATTR { return from_half(x << 8); });
    case Element::kS32:
      return unpack_as<int32_t>(row, values, as_it_is);
    case Element::kS8:
      return unpack_as<int8_t>(row, values, as_it_is);
    case Element::kU8:
      return unpack_as<uint8_t>(row, values, as_it_is);
    case Element::kS4:
      return unpack_as<uint8_t, 2>(row, values,
                                   [](int32_t x) HWY_ATTR { return ((x & 15) ^ 8) - 8; });
    case Element::kU4:
      return unpack_as<uint8_t, 2>(row, values, [](int32_t x) HWY_ATTR { return x & 15; });
    default:
      std::memcpy(values, row, kLanes * sizeof(double));
  }
}

// The operands of one product.
class Fragments {
 public:
  HWY_INLINE Fragments(const Op& op, const Context& context, bool sparse)
      : product(settings_of<MatrixProduct>(op)),
        row_tiles(product.m / kTile),
        column_tiles(product.n / kTile),
        width(4 * per_register(product.a)),
        a_depth(product.k / width / (sparse ? 2 : 1)),
        b_depth(product.k / width),
        op_(op),
        context_(context),
        d_(context.list_of(op)),
        a_(d_ + registers_for(product.d, product.m, product.n)),
        b_(a_ + row_tiles * a_depth),
        c_(b_ + column_tiles * b_depth) {}

  template <class Cell = uint8_t>
  HWY_INLINE const Cell* a(unsigned row_tile, unsigned k_tile) const {
    return context_.row<Cell>(a_[k_tile * row_tiles + row_tile]);
  }
  template <class Cell = uint8_t>
  HWY_INLINE const Cell* b(unsigned column_tile, unsigned k_tile) const {
    return context_.row<Cell>(b_[column_tile * b_depth + k_tile]);
  }
  HWY_INLINE const uint32_t* metadata() const {
    return context_.row<uint32_t>(c_[registers_for(product.c, product.m, product.n)]);
  }

  void read_sums(Sums& sums) const {
    for (unsigned tile = 0; tile < row_tiles * column_tiles; ++tile) {
      if (product.c == Element::kF16) {
        unpack(product.c, context_.row<uint8_t>(c_[tile]), sums[tile]);
        continue;
      }
      alignas(64) double parts[2][kLanes];
      for (unsigned i = 0; i < 2; ++i)
        unpack(product.c, context_.row<uint8_t>(c_[2 * tile + i]), parts[i]);
      for (size_t lane = 0; lane < kLanes; ++lane) {
        sums[tile][2 * lane] = parts[0][lane];
        sums[tile][2 * lane + 1] = parts[1][lane];
      }
    }
  }

  void write_sums(const Sums& sums) const {
    if (product.d == Element::kF64)
      return write<uint64_t>(sums, [](double x) HWY_ATTR { return x; });
    if (product.d == Element::kF32) {
      return write<uint32_t>(sums,
                             [](double x) HWY_ATTR { return settle_nan(static_cast<float>(x)); });
    }
    if (product.d == Element::kS32) {
      const double least = op_.mode.finite ? INT32_MIN : -0x1p40;
      const double most = op_.mode.finite ? INT32_MAX : 0x1p40;
      return write<uint32_t>(sums, [=](double x) HWY_ATTR {
        return static_cast<uint32_t>(static_cast<int64_t>(std::min(std::max(x, least), most)));
      });
    }
    for (unsigned tile = 0; tile < row_tiles * column_tiles; ++tile) {
      uint16_t halves[kTile * kTile];
      for (size_t i = 0; i < std::size(halves); ++i) halves[i] = to_half(sums[tile][i]);
      std::memcpy(context_.row<uint8_t>(d_[tile]), halves, sizeof halves);
    }
  }

  const MatrixProduct product;
  const unsigned row_tiles;
  const unsigned column_tiles;
  const unsigned width;  // Of a tile of A or B, along k.
  const unsigned a_depth;
  const unsigned b_depth;

 private:
  template <class Cell, class Convert>
  HWY_INLINE void write(const Sums& sums, Convert convert) const {
    for (unsigned tile = 0; tile < row_tiles * column_tiles; ++tile) {
      Cell parts[2][kLanes];
      for (size_t lane = 0; lane < kLanes; ++lane) {
        parts[0][lane] = to_cell(convert(sums[tile][2 * lane]));
        parts[1][lane] = to_cell(convert(sums[tile][2 * lane + 1]));
      }
      for (unsigned i = 0; i < 2; ++i)
        std::memcpy(context_.row<Cell>(d_[2 * tile + i]), parts[i], sizeof parts[i]);
    }
  }

  const Op& op_;
  const Context& context_;
  const Slot* const d_;
  const Slot* const a_;
  const Slot* const b_;
  const Slot* const c_;
};

// Says which column of a sparse A each stored element belongs to. Every two units that are stored
// have two bits each, which place them among four. A unit is 16 bits, or 8 for narrower elements.
class Sparsity {
 public:
  Sparsity(const Fragments& fragments, unsigned selector)
      : metadata_(fragments.metadata()),
        bits_(bits_of(fragments.product.a)),
        unit_bits_(bits_ >= 16 ? 16 : 8),
        // Each tile along k needs one of a group's four lanes, or two if the units are bytes.
        first_lane_(selector * fragments.a_depth * (16 / unit_bits_)) {}

  unsigned column(unsigned row, unsigned stored) const {
    const unsigned unit = stored * bits_ / unit_bits_;
    const uint32_t* const words = metadata_ + row % kTile * 4 + first_lane_;
    const uint32_t indices = unit_bits_ == 16 ? words[unit / 8] >> (row / kTile * 16 + unit % 8 * 2)
                                              : words[unit / 16 * 2 + row / kTile] >> unit % 16 * 2;
    return ((unit / 2 * 4 + (indices & 3)) * unit_bits_ + stored * bits_ % unit_bits_) / bits_;
  }

 private:
  const uint32_t* metadata_;
  unsigned bits_;
  unsigned unit_bits_;
  unsigned first_lane_;
};

// One row of a tile of sums, in as many of the host's vectors as that takes.
using SumRow = double __attribute__((vector_size(kTile * sizeof(double)), aligned(8)));

template <bool kSparse>
void multiply(const Op& op, Context& context, LaneMask /*lanes*/) {
  const Fragments in(op, context, kSparse);
  const unsigned width = in.width;
  alignas(64) Sums sums;
  alignas(64) double a[kMaxFactorElements];
  alignas(64) double b[kMaxFactorElements / kTile][kTile];  // One tile of columns, by rows.
  in.read_sums(sums);
  for (unsigned down = 0; down < in.row_tiles; ++down) {
    for (unsigned deep = 0; deep < in.a_depth; ++deep)
      unpack(in.product.a, in.a(down, deep), &a[(down * in.a_depth + deep) * kTile * width]);
  }
  for (unsigned across = 0; across < in.column_tiles; ++across) {
    for (unsigned deep = 0; deep < in.b_depth; ++deep) {
      alignas(64) double tile[kLanes * 8];
      unpack(in.product.b, in.b(across, deep), tile);
      for (size_t k = 0; k < width; ++k) {
        for (size_t n = 0; n < kTile; ++n) b[deep * width + k][n] = tile[n * width + k];
      }
    }
    const auto* const b_rows = reinterpret_cast<const SumRow*>(b);
    for (unsigned down = 0; down < in.row_tiles; ++down) {
      SumRow rows[kTile];
      double* const tile = sums[across * in.row_tiles + down];
      std::memcpy(rows, tile, sizeof rows);
      for (unsigned deep = 0; deep < in.a_depth; ++deep) {
        const double* const factors = &a[(down * in.a_depth + deep) * kTile * width];
        for (unsigned k = 0; k < width; ++k) {
          HWY_UNROLL(8)
          for (unsigned row = 0; row < kTile; ++row) {
            unsigned column = deep * width + k;
            if constexpr (kSparse) {
              column = Sparsity(in, op.mode.variant).column(down * kTile + row, column);
            }
            rows[row] += factors[row * width + k] * b_rows[column];
          }
        }
      }
      std::memcpy(tile, rows, sizeof rows);
    }
  }
  in.write_sums(sums);
}

// For elements that fill a register, or single bits, which are taken a register at a time.
template <class Cell, class Accumulate>
HWY_INLINE void multiply_cells(const Op& op, const Context& context, Accumulate accumulate) {
  const Fragments in(op, context, false);
  alignas(64) Sums sums;
  in.read_sums(sums);
  for (unsigned down = 0; down < in.row_tiles; ++down) {
    for (unsigned deep = 0; deep < in.a_depth; ++deep) {
      const Cell* const a = in.a<Cell>(down, deep);
      const Cell* const b = in.b<Cell>(0, deep);
      for (unsigned at = 0; at < kTile * kTile; ++at) {
        double& sum = sums[down][at];
        for (unsigned k = 0; k < 4; ++k)
          sum = accumulate(sum, a[at / kTile * 4 + k], b[at % kTile * 4 + k]);
      }
    }
  }
  in.write_sums(sums);
}

void multiply_doubles(const Op& op, Context& context, LaneMask /*lanes*/) {
  multiply_cells<uint64_t>(op, context, [](double sum, uint64_t a, uint64_t b) HWY_ATTR {
    const auto x = from_cell<double>(a);
    const auto y = from_cell<double>(b);
    return settle_nan(std::fma(x, y, sum), x, y, sum);
  });
}

void multiply_bits(const Op& op, Context& context, LaneMask /*lanes*/) {
  const bool differences = op.mode.variant == kProductCountsXor;
  multiply_cells<uint32_t>(op, context, [=](double sum, uint32_t a, uint32_t b) HWY_ATTR {
    return sum + __builtin_popcount(differences ? a ^ b : a & b);
  });
}

Handler choose_dense(Element element) {
  return element == Element::kF64  ? &multiply_doubles
         : element == Element::kB1 ? &multiply_bits
                                   : &multiply<false>;
}

Handler choose_sparse() { return &multiply<true>; }

}  // namespace
}  // namespace heddle::ptx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heddle::ptx {

Handler dense_product_handler(Element element, VectorTarget target) {
  return HEDDLE_FOR_TARGET(target, choose_dense)(element);
}

Handler sparse_product_handler(VectorTarget target) {
  return HEDDLE_FOR_TARGET(target, choose_sparse)();
}

void multiply_by_quarters(const Op& op, Context& context, LaneMask /*lanes*/) {
  const auto product = settings_of<MatrixProduct>(op);
  const Slot* const d = context.list_of(op);
  const Slot* const a = d + 8 / per_register(product.d);
  const Slot* const b = a + 2;
  const Slot* const c = b + 2;
  const auto half = [&](const Slot* slots, unsigned lane, unsigned i) -> double {
    return HWY_STATIC_DISPATCH(from_half)(context.row<uint32_t>(slots[i / 2])[lane] >> i % 2 * 16);
  };
  // A quarter is four neighbouring lanes in each half of the warp.
  double rows[4][8][4];
  double columns[4][8][4];
  double sums[4][8][8];
  const auto sum_of = [&](Element element, unsigned lane, unsigned i) -> double& {
    auto* const band = &sums[lane / 4 % 4][lane / 16 * 4];
    return element == Element::kF16 ? band[lane % 4][i]
                                    : band[(lane & 1) + (i & 2)][(i & 5) + (lane & 2)];
  };
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    auto* const a_band = &rows[lane / 4 % 4][lane / 16 * 4];
    auto* const b_band = &columns[lane / 4 % 4][lane / 16 * 4];
    for (unsigned i = 0; i < 4; ++i) {
      ((op.mode.variant & kQuarterAByColumns) != 0 ? a_band[i][lane % 4] : a_band[lane % 4][i]) =
          half(a, lane, i);
      ((op.mode.variant & kQuarterBByColumns) != 0 ? b_band[lane % 4][i] : b_band[i][lane % 4]) =
          half(b, lane, i);
    }
    for (unsigned i = 0; i < 8; ++i) {
      sum_of(product.c, lane, i) = product.c == Element::kF16
                                       ? half(c, lane, i)
                                       : from_cell<float>(context.row<uint32_t>(c[i])[lane]);
    }
  }
  for (unsigned at = 0; at < 4 * 8 * 8; ++at) {
    for (unsigned k = 0; k < 4; ++k)
      sums[at / 64][at / 8 % 8][at % 8] +=
          rows[at / 64][at / 8 % 8][k] * columns[at / 64][at % 8][k];
  }
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const auto sum = [&](unsigned i) { return sum_of(product.d, lane, i); };
    for (unsigned i = 0; i < 8 / per_register(product.d); ++i) {
      context.row<uint32_t>(d[i])[lane] =
          product.d == Element::kF32 ? to_cell(settle_nan(static_cast<float>(sum(i))))
                                     : HWY_STATIC_DISPATCH(to_half)(sum(2 * i)) |
                                           HWY_STATIC_DISPATCH(to_half)(sum(2 * i + 1)) << 16;
    }
  }
}

}  // namespace heddle::ptx
#endif
