#include "plan/envelope.hpp"

#include <array>

#include "core/simd.hpp"

namespace rlfast::plan {

using RLFAST_LEVEL::kLevel;

template <>
void add_multiple<kLevel>(double* row, double factor, const double* other, std::int64_t count) {
  for (const auto i : Range{0, count}) row[i] += factor * other[i];
}

// A lane is a row, so every level gives the same bits. A tile stays in registers while all the
// pivots left of it pass by.
template <>
void reduce_panel<kLevel>(const Envelope& upper, Range pivots, double* panel) {
  using Reals = RLFAST_LEVEL::Vector<double>;
  constexpr auto kLanes = static_cast<std::int64_t>(Reals::size);
  constexpr std::int64_t kVectors = kPanelRows / kLanes;
  const auto cell = [&](std::int64_t column, std::int64_t vector) {
    return panel + (column - pivots.first) * kPanelRows + vector * kLanes;
  };
  const std::int64_t end = pivots.last + upper.width(pivots.last - 1);
  std::int64_t top = pivots.first;  // the first pivot whose row reaches the tile
  for (std::int64_t left = pivots.first; left < end; left += kTileColumns) {
    while (top + upper.width(top) < left) ++top;
    std::array<std::array<Reals, kVectors>, kTileColumns> tile;
    for (std::int64_t c = 0; c < kTileColumns; ++c) {
      for (std::int64_t i = 0; i < kVectors; ++i)
        tile[c][i] = Reals::load_aligned(cell(left + c, i));
    }
    for (std::int64_t pivot = top; pivot < std::min(left, pivots.last); ++pivot) {
      const double* entries = upper.row(pivot) + (left - pivot - 1);
      __builtin_prefetch(entries + 3 * kTileColumns);
      for (std::int64_t i = 0; i < kVectors; ++i) {
        const Reals factors = Reals::load_aligned(cell(pivot, i));
        for (std::int64_t c = 0; c < kTileColumns; ++c) tile[c][i] += factors * entries[c];
      }
    }
    for (std::int64_t c = 0; c < kTileColumns; ++c) {
      for (std::int64_t i = 0; i < kVectors; ++i) tile[c][i].store_aligned(cell(left + c, i));
    }
    for (std::int64_t pivot = left; pivot < std::min(left + kTileColumns, pivots.last); ++pivot) {
      for (std::int64_t column = pivot + 1; column < left + kTileColumns; ++column) {
        const double entry = upper.row(pivot)[column - pivot - 1];
        for (std::int64_t i = 0; i < kVectors; ++i) {
          const Reals added = Reals::load_aligned(cell(pivot, i)) * entry;
          (Reals::load_aligned(cell(column, i)) + added).store_aligned(cell(column, i));
        }
      }
    }
  }
}

}  // namespace rlfast::plan
