// A state's row of Q values, and the questions that policies ask of it.
//
// An illegal action holds minus infinity. So the greedy actions are those at least at the row's
// maximum, and the legal ones those at least at the lowest finite number. Even on a row that has
// diverged to NaN, the action picked is in range.
#pragma once

#include <limits>
#include <span>

#include "core/gather.hpp"
#include "learn/settings.hpp"

namespace rlfast::RLFAST_LEVEL {

inline constexpr double kIllegal = -std::numeric_limits<double>::infinity();
inline constexpr double kLowest = std::numeric_limits<double>::lowest();

// One run's row, scanned a vector at a time where it is long.
class Row {
 public:
  Row(const double* values, std::uint64_t size) : values_(values), size_(size) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  double operator[](std::uint64_t action) const { return values_[action]; }

  [[nodiscard]] RLFAST_INLINE double best() const {
    double best = values_[0];
    std::uint64_t action = 1;
    if (size_ >= kLong) {
      RealPart partial = load(0);
      for (action = kStep; action + kStep <= size_; action += kStep) {
        partial = xsimd::max(partial, load(action));
      }
      best = xsimd::reduce_max(partial);
    }
    for (; action < size_; ++action) best = larger(best, values_[action]);
    return best;
  }

  // The largest value and the next one, which is as large if there is a tie.
  [[nodiscard]] RLFAST_INLINE std::pair<double, double> best_two() const {
    double best = kIllegal, second = kIllegal;
    std::uint64_t action = 0;
    if (size_ >= 2 * kLong) {
      RealPart bests(kIllegal), seconds(kIllegal);
      for (; action + kStep <= size_; action += kStep) {
        seconds = xsimd::max(seconds, xsimd::min(bests, load(action)));
        bests = xsimd::max(bests, load(action));
      }
      best = xsimd::reduce_max(bests);
      const MaskPart is_best = bests == best;
      second = std::popcount(is_best.mask()) > 1
                   ? best
                   : xsimd::reduce_max(select(is_best, seconds, bests));
    }
    for (; action < size_; ++action) {
      second = larger(second, smaller(best, values_[action]));
      best = larger(best, values_[action]);
    }
    return {best, second};
  }

  // A bit for each of the 64 actions from `first` on: whether its value is at least `floor`.
  [[nodiscard]] RLFAST_INLINE std::uint64_t at_least(double floor, std::uint64_t first = 0) const {
    const std::uint64_t count = std::min<std::uint64_t>(size_ - first, 64);
    std::uint64_t bits = 0;
    std::uint64_t bit = 0;
    if (size_ >= kLong) {
      for (; bit + kStep <= count; bit += kStep) bits |= (load(first + bit) >= floor).mask() << bit;
    }
    for (; bit < count; ++bit) bits |= bits_of(values_[first + bit] >= floor) << bit;
    return bits;
  }

  [[nodiscard]] std::uint64_t count_at_least(double floor) const {
    std::uint64_t count = 0;
    for (std::uint64_t first = 0; first < size_; first += 64) {
      count += std::popcount(at_least(floor, first));
    }
    return count;
  }

  // A uniform choice among the actions whose value is at least `floor`.
  [[nodiscard]] RLFAST_INLINE std::uint64_t pick_at_least(double floor, std::uint64_t luck) const {
    if (size_ > 64) return pick_in_wide_row(floor, luck);
    const std::uint64_t bits = at_least(floor);
    return bits == 0 ? 0 : nth_set_bit(bits, scale_to<std::uint64_t>(luck, std::popcount(bits)));
  }

 private:
  static constexpr std::uint64_t kStep = kPartWidth;
  // A vector load stalls on a fresh store into it, which only a long row makes up for.
  static constexpr std::uint64_t kLong = 12;

  [[nodiscard]] RealPart load(std::uint64_t action) const {
    return RealPart::load_unaligned(values_ + action);
  }

  [[nodiscard, gnu::noinline]] std::uint64_t pick_in_wide_row(double floor,
                                                              std::uint64_t luck) const {
    std::uint64_t rank = scale_to(luck, count_at_least(floor));
    for (std::uint64_t first = 0; first < size_; first += 64) {
      const std::uint64_t bits = at_least(floor, first);
      const std::uint64_t count = std::popcount(bits);
      if (rank < count) return first + nth_set_bit(bits, rank);
      rank -= count;
    }
    return 0;
  }

  const double* values_;
  std::uint64_t size_;
};

inline constexpr std::uint64_t kBlock = 4;

// The rows of a vector of runs, transposed into a vector per action. Rows are stored in whole
// blocks, padded with illegal actions. kActions is their length, or 0 if only known at run time.
template <std::uint64_t kActions>
class LaneRows {
 public:
  RLFAST_INLINE LaneRows(const double* base, const Words& offset, std::uint64_t size)
      : size_(size) {
    const Offsets at(offset);
    for (std::uint64_t first = 0; first < this->size(); first += kBlock) {
      gather_columns(base + first, at, columns_[first], columns_[first + 1], columns_[first + 2],
                     columns_[first + 3]);
    }
  }

  [[nodiscard]] std::uint64_t size() const { return kActions != 0 ? kActions : size_; }
  Reals operator[](std::uint64_t action) const { return columns_[action]; }

  [[nodiscard]] RLFAST_INLINE Reals best() const {
    Reals best = best_of_block(0);
    for (std::uint64_t first = kBlock; first < size(); first += kBlock) {
      best = larger(best, best_of_block(first));
    }
    return best;
  }

  [[nodiscard]] RLFAST_INLINE Words pick_at_least(const Reals& floor, const Words& luck) const {
    // Counts run downwards from 0, since AVX2 and NEON have -1 for true.
    Words so_far[kCapacity];  // those that qualify, up to and including each action
    Words count(0);
    for (std::uint64_t action = 0; action < size(); ++action) {
      so_far[action] = count = minus_one_where(columns_[action] >= floor, count);
    }
    const Words rank = Words(0) - scale_to(luck, Words(0) - count);
    Words chosen(size() - 1);
    for (std::uint64_t action = 0; action + 1 < size(); ++action) {
      chosen = minus_one_where(less(so_far[action], rank), chosen);
    }
    return pick(equal(count, Words(0)), count, chosen);
  }

 private:
  static constexpr std::uint64_t kCapacity = kActions != 0 ? kActions : kMaxLaneActions;

  [[nodiscard]] RLFAST_INLINE Reals best_of_block(std::uint64_t first) const {
    return larger(larger(columns_[first], columns_[first + 1]),
                  larger(columns_[first + 2], columns_[first + 3]));
  }

  Reals columns_[kCapacity];
  std::uint64_t size_;
};

// The mean over the legal actions, summed in order so that every kind of row gives the same bits.
template <class AnyRow>
RLFAST_INLINE auto legal_mean(const AnyRow& row) {
  using Real = decltype(row[0]);
  Real sum(0.0), count(0.0);
  for (std::uint64_t action = 0; action < row.size(); ++action) {
    const auto is_legal = row[action] >= Real(kLowest);
    sum = pick(is_legal, sum + row[action], sum);
    count = pick(is_legal, count + 1.0, count);
  }
  return sum / count;
}

}  // namespace rlfast::RLFAST_LEVEL
