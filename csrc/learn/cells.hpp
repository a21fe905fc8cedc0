// An array of doubles for each lane, all of one length.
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

  [[nodiscard]] RLFAST_INLINE double get(std::uint64_t index) const { return memory[index]; }
  RLFAST_INLINE void set(std::uint64_t index, double value) { memory[index] = value; }

  // Replaces a cell with change(cell), and returns the new value.
  template <class Change>
  RLFAST_INLINE double update(std::uint64_t index, Change&& change) {
    return memory[index] = change(memory[index]);
  }

  [[nodiscard]] RLFAST_INLINE std::uint64_t offset(std::uint64_t index) const { return index; }

  Buffer<double> memory;
};

template <>
class Cells<ManyLanes> {
 public:
  // Called once, before any run begins.
  void resize(std::uint64_t size) {
    constexpr std::uint64_t kPerLine = 8;
    size_ = size;
    // An odd number of cache lines apart, so that the lanes' hot rows fall in different sets.
    const std::uint64_t pitch = ((size + kPerLine - 1) / kPerLine | 1) * kPerLine;
    memory.resize(pitch * ManyLanes::kWidth);
    for (int lane = 0; lane < ManyLanes::kWidth; ++lane) set_lane(first_, lane, lane * pitch);
  }
  std::span<double> lane(int lane) { return {memory.data() + lane_of(first_, lane), size_}; }

  [[nodiscard]] RLFAST_INLINE Reals get(Words index) const {
    return gather(memory.data(), offset(index));
  }
  RLFAST_INLINE void set(Words index, Reals value) {
    scatter(memory.data(), Offsets(offset(index)), value);
  }

  template <class Change>
  RLFAST_INLINE Reals update(Words index, Change&& change) {
    const Offsets at(offset(index));
    const Reals value = change(gather(memory.data(), at));
    scatter(memory.data(), at, value);
    return value;
  }

  // Where each lane's cell is in `memory`.
  [[nodiscard]] RLFAST_INLINE Words offset(Words index) const { return first_ + index; }

  Buffer<double> memory;

 private:
  Words first_{0};
  std::uint64_t size_ = 0;
};

}  // namespace rlfast::RLFAST_LEVEL
