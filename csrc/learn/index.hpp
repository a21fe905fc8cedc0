// How a state or an action is named to a table.
//
// A single run uses its number. A vector of runs also carries where its row or cell is, which is
// worked out once, a stage of the loop before the loads that need it.
#pragma once

#include <type_traits>

#include "core/lanes.hpp"

namespace rlfast::RLFAST_LEVEL {

struct Located {
  Words number{0}, offset{0};
};

template <class Lanes>
using Index = std::conditional_t<Lanes::kWidth == 1, std::uint64_t, Located>;

RLFAST_INLINE std::uint64_t number_of(std::uint64_t index) { return index; }
RLFAST_INLINE const Words& number_of(const Located& index) { return index.number; }

RLFAST_INLINE void copy_lane(std::uint64_t& target, int /*lane*/, std::uint64_t source) {
  target = source;
}
RLFAST_INLINE void copy_lane(Located& target, int lane, const Located& source) {
  set_lane(target.number, lane, lane_of(source.number, lane));
  set_lane(target.offset, lane, lane_of(source.offset, lane));
}

}  // namespace rlfast::RLFAST_LEVEL
