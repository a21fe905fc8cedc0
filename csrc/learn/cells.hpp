// An array of doubles for each lane, all of one length.
//
// `offset` says where each lane's cell is in `memory`. Arrays of one length share their offsets.
#pragma once

#include <algorithm>
#include <span>

#include "core/buffer.hpp"
#include "core/gather.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class Lanes>
class Cells;

template <>
class Cells<OneLane> {
 public:
  // Keeps what it holds, so a table can grow as states are met.
  void resize(std::uint64_t size) { memory.resize(size); }
  std::span<double> lane(int /*lane*/) { return memory; }

  [[nodiscard]] RLFAST_INLINE std::uint64_t offset(std::uint64_t index) const { return index; }
  [[nodiscard]] RLFAST_INLINE double get(std::uint64_t offset) const { return memory[offset]; }

  // Replaces a cell with change(cell), and returns the new value.
  template <class Change>
  RLFAST_INLINE double update(std::uint64_t offset, Change&& change) {
    return memory[offset] = change(memory[offset]);
  }

  Buffer<double> memory;
};

template <>
class Cells<ManyLanes> {
 public:
  // Called once, as the first lane begins.
  void resize(std::uint64_t size) {
    constexpr std::uint64_t kPerLine = 8;
    size_ = size;
    // An odd number of cache lines apart, so that the lanes' hot rows fall in different sets.
    pitch_ = ((size + kPerLine - 1) / kPerLine | 1) * kPerLine;
    memory.reserve(pitch_ * ManyLanes::kWidth);
    memory.resize(pitch_);
  }

  // A lane stands on the first one's cells until it is asked for. Clearing gigabytes at once
  // would hold up Ctrl-C.
  std::span<double> lane(int lane) {
    const std::uint64_t first = lane * pitch_;
    if (memory.size() < first + pitch_) memory.resize(first + pitch_);
    set_lane(first_, lane, first);
    return {memory.data() + first, size_};
  }

  [[nodiscard]] RLFAST_INLINE Words offset(const Words& index) const { return first_ + index; }
  [[nodiscard]] RLFAST_INLINE std::uint64_t offset(int lane, std::uint64_t index) const {
    return lane_of(first_, lane) + index;
  }

  [[nodiscard]] RLFAST_INLINE Reals get(const Words& offset) const {
    return gather(memory.data(), offset);
  }

  template <class Change>
  RLFAST_INLINE Reals update(const Words& offset, Change&& change) {
    const Offsets at(offset);
    const Reals value = change(gather(memory.data(), at));
    scatter(memory.data(), at, value);
    return value;
  }

  Buffer<double> memory;

 private:
  Words first_{0};
  std::uint64_t size_ = 0, pitch_ = 0;
};

}  // namespace rlfast::RLFAST_LEVEL
