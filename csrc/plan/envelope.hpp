// The inner loops of Gaussian elimination.
#pragma once

#include "core/level.hpp"
#include "plan/problem.hpp"

namespace rlfast::plan {

inline constexpr std::int64_t kPanelRows = 8;
inline constexpr std::int64_t kTileColumns = 4;

// The finished rows: of each, the part right of the diagonal. No row ends left of the one above.
struct Envelope {
  const std::int64_t* first;  // (rows + 1) offsets, less the padding
  double* values;
  std::int64_t padding;  // zeros after each row

  [[nodiscard]] std::int64_t width(std::int64_t i) const { return first[i + 1] - first[i]; }
  [[nodiscard]] double* row(std::int64_t i) const { return values + first[i] + padding * i; }
};

// row[i] += factor · other[i].
template <Level>
void add_multiple(double* row, double factor, const double* other, std::int64_t count);

// Eliminates some pivots from kPanelRows rows at once, which reads the envelope that much less
// often. `panel` is (columns, kPanelRows), from the first pivot's column to a tile past the last
// pivot's row. The pivots' own columns are left holding their factors. A tile's reach past the end
// of a row must be padded.
template <Level>
void reduce_panel(const Envelope& upper, Range pivots, double* panel);

}  // namespace rlfast::plan
