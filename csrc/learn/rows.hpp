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

// These take a set of actions below `size`, of which word(first) gives the 64 from `first` on.
// From an empty set they yield action 0.

template <class Word>
RLFAST_INLINE std::uint64_t count_bits(std::uint64_t size, Word word) {
  std::uint64_t count = 0;
  for (std::uint64_t first = 0; first < size; first += 64) count += std::popcount(word(first));
  return count;
}

template <class Word>
RLFAST_INLINE std::uint64_t find_bit(std::uint64_t size, std::uint64_t rank, Word word) {
  for (std::uint64_t first = 0; first < size; first += 64) {
    const std::uint64_t bits = word(first);
    const std::uint64_t count = std::popcount(bits);
    if (rank < count) return first + nth_set_bit(bits, rank);
    rank -= count;
  }
  return 0;
}

template <class Word>
[[gnu::noinline]] std::uint64_t pick_bit_of_many(std::uint64_t size, std::uint64_t luck,
                                                 Word word) {
  return find_bit(size, scale_to(luck, count_bits(size, word)), word);
}

template <class Word>
RLFAST_INLINE std::uint64_t pick_bit(std::uint64_t size, std::uint64_t luck, Word word) {
  if (size > 64) return pick_bit_of_many(size, luck, word);
  const std::uint64_t bits = word(0);
  return bits == 0 ? 0 : nth_set_bit(bits, scale_to<std::uint64_t>(luck, std::popcount(bits)));
}

// One run's row, scanned a vector at a time where it is long.
class Row {
 public:
  Row(const double* values, std::uint64_t size) : values_(values), size_(size) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  double operator[](std::uint64_t action) const { return values_[action]; }
  [[nodiscard]] RealPart load(std::uint64_t action) const {
    return RealPart::load_unaligned(values_ + action);
  }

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
    // Backwards, as a recurrence, so that the compiler does not vectorise the short remainder.
    std::uint64_t rest = 0;
    for (std::uint64_t place = count; place-- > bit;) {
      rest = 2 * rest + bits_of(values_[first + place] >= floor);
    }
    return bits | rest << bit % 64;
  }

  [[nodiscard]] RLFAST_INLINE auto words_at_least(double floor) const {
    return [*this, floor](std::uint64_t first) { return at_least(floor, first); };
  }

  [[nodiscard]] std::uint64_t count_at_least(double floor) const {
    return count_bits(size_, words_at_least(floor));
  }

  // A uniform choice among the actions whose value is at least `floor`.
  [[nodiscard]] RLFAST_INLINE std::uint64_t pick_at_least(double floor, std::uint64_t luck) const {
    return pick_bit(size_, luck, words_at_least(floor));
  }

  [[nodiscard]] RLFAST_INLINE std::uint64_t first_at_least(double floor) const {
    return find_bit(size_, 0, words_at_least(floor));
  }

 private:
  static constexpr std::uint64_t kStep = kPartWidth;
  // A vector load stalls on a fresh store into it, which only a long row makes up for.
  static constexpr std::uint64_t kLong = 12;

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
    best_ = load<kBlock>(base, at, 0);
    std::uint64_t first = kBlock;
    for (; first + 2 < this->size(); first += kBlock) {
      best_ = larger(best_, load<kBlock>(base, at, first));
    }
    if (first < this->size()) best_ = larger(best_, load<2>(base, at, first));
  }

  [[nodiscard]] std::uint64_t size() const { return kActions != 0 ? kActions : size_; }
  Reals operator[](std::uint64_t action) const { return columns_[action]; }

  [[nodiscard]] RLFAST_INLINE Reals best() const { return best_; }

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

  // Fills two or four columns, and returns the largest of them.
  template <int kColumns>
  RLFAST_INLINE Reals load(const double* base, const Offsets& at, std::uint64_t first) {
    Reals* column = columns_ + first;
    if constexpr (kColumns == 2) {
      gather_columns(base + first, at, column[0], column[1]);
      return larger(column[0], column[1]);
    } else {
      gather_columns(base + first, at, column[0], column[1], column[2], column[3]);
      return larger(larger(column[0], column[1]), larger(column[2], column[3]));
    }
  }

  Reals columns_[kCapacity], best_;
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
