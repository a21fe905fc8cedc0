// Q tables. ScannedTable looks at a row whenever asked; CachedTable remembers what it found.
#pragma once

#include <algorithm>
#include <array>

#include "learn/cells.hpp"
#include "learn/index.hpp"
#include "learn/rows.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class LanesType, std::uint64_t kActions = 0>
class ScannedTable {
 public:
  using Lanes = LanesType;
  using Real = Lanes::Real;
  using Word = Lanes::Word;
  using Mask = Lanes::Mask;
  using State = Index<Lanes>;
  using Action = Index<Lanes>;

  explicit ScannedTable(std::uint64_t n_actions)
      : n_actions_(n_actions),
        stride_(kIsSingle ? n_actions : (n_actions + kBlock - 1) / kBlock * kBlock) {}

  [[nodiscard]] std::uint64_t n_actions() const { return n_actions_; }
  [[nodiscard]] std::uint64_t stride() const { return kActions != 0 ? kActions : stride_; }

  void resize(std::uint64_t n_states) { cells.resize(n_states * stride()); }

  // After writing to a row through `cells`, call `refresh`.
  std::span<double> raw_row(int lane, std::uint64_t state) {
    return cells.lane(lane).subspan(state * stride(), stride());
  }
  void refresh(std::uint64_t /*state*/) {}

  // ---- From numbers to indices, and from indices to offsets in `cells` ----

  [[nodiscard]] RLFAST_INLINE State locate(const Word& state) const {
    if constexpr (kIsSingle) {
      return state;
    } else {
      return {state, cells.offset(multiply(state, Word(stride())))};
    }
  }

  [[nodiscard]] RLFAST_INLINE Action locate(const State& state, const Word& action) const {
    if constexpr (kIsSingle) {
      return action;
    } else {
      return {action, state.offset + action};
    }
  }

  RLFAST_INLINE void locate_lane(State& state, int lane, std::uint64_t number) const {
    if constexpr (kIsSingle) {
      state = number;
    } else {
      set_lane(state.number, lane, number);
      set_lane(state.offset, lane, cells.offset(lane, number * stride()));
    }
  }

  [[nodiscard]] RLFAST_INLINE decltype(auto) cell(const State& state, const Action& action) const {
    if constexpr (kIsSingle) {
      return state * stride_ + action;
    } else {
      return (action.offset);  // a reference, so that its lanes are read where they lie
    }
  }

  // ---- Values ----

  [[nodiscard]] RLFAST_INLINE auto row(const State& state) const {
    if constexpr (kIsSingle) {
      return Row(cells.memory.data() + cell(state, 0), n_actions_);
    } else {
      return LaneRows<kActions>(cells.memory.data(), state.offset, n_actions_);
    }
  }

  [[nodiscard]] RLFAST_INLINE Real get(const State& state, const Action& action) const {
    return cells.get(cell(state, action));
  }
  [[nodiscard]] RLFAST_INLINE Real best(const State& state) const { return row(state).best(); }

  // A uniform choice among the legal actions where exploring, and among the greedy ones elsewhere.
  [[nodiscard]] RLFAST_INLINE Action choose(const State& state, const Mask& explore,
                                            const Word& luck) const {
    const auto values = row(state);
    // Beside NaN the maximum may come out as minus infinity, which would admit the padding.
    const Real best = larger(values.best(), Real(kLowest));
    return locate(state, values.pick_at_least(pick(explore, Real(kLowest), best), luck));
  }

  template <class Change>
  RLFAST_INLINE Real update(const State& state, const Action& action, Change&& change) {
    return cells.update(cell(state, action), change);
  }

  RLFAST_INLINE void prefetch_row(const State& state) const {
    const Word first = cell(state, locate(state, Word(0)));
    for (std::uint64_t action = 0; action < n_actions_; action += 8) {
      prefetch(cells.memory.data() + action, first);
    }
  }

  Cells<Lanes> cells;

 private:
  static constexpr bool kIsSingle = Lanes::kWidth == 1;

  std::uint64_t n_actions_, stride_;
};

// The greedy action for each of twelve equal shares of luck, which 1, 2, 3, 4, 6 or 12 greedy
// actions can divide evenly.
struct Shares {
  static constexpr std::uint64_t kCount = 12;
  static constexpr std::uint64_t kUnlisted = 255;

  static constexpr Shares all(std::uint64_t action) {
    Shares shares{};
    std::ranges::fill(shares.action, std::min(action, kUnlisted));
    return shares;
  }

  // `greedy` has a bit per action.
  static constexpr Shares among(std::uint64_t greedy) {
    const std::uint64_t count = std::popcount(greedy);
    Shares shares = all(kUnlisted);
    if (count == 0 || kCount % count != 0) return shares;
    for (std::uint8_t* next = shares.action; greedy != 0; greedy &= greedy - 1) {
      next = std::fill_n(next, kCount / count, std::countr_zero(greedy));
    }
    return shares;
  }

  std::uint8_t action[kCount];
};

// Early in a run most updates end in a rescan, and most problems have few actions.
inline constexpr std::uint64_t kFewActions = 8;
inline constexpr auto kSharesAmongFew = [] {
  std::array<Shares, 1 << kFewActions> table{};
  for (std::uint64_t greedy = 0; greedy < table.size(); ++greedy) {
    table[greedy] = Shares::among(greedy);
  }
  return table;
}();

// A single run is bound by latency. Here its next action waits only for one small summary, which
// most updates mend without looking at the row, whatever the number of actions.
class CachedTable : public ScannedTable<OneLane> {
 public:
  using ScannedTable::ScannedTable;

  void resize(std::uint64_t n_states) {
    ScannedTable::resize(n_states);
    summaries_.resize(n_states);
    legal_.resize(n_states * words_per_row());
  }

  void refresh(std::uint64_t state) {
    for (Word word = 0; word < words_per_row(); ++word) {
      legal_[state * words_per_row() + word] = row(state).at_least(kLowest, 64 * word);
    }
    summaries_[state].has_illegal = count_legal(state) == n_actions() ? 0 : -1;
    rescan(state);
  }

  [[nodiscard]] RLFAST_INLINE double best(Word state) const { return summaries_[state].best; }

  [[nodiscard]] RLFAST_INLINE Word choose(Word state, bool explore, Word luck) const {
    const Summary& summary = summaries_[state];
    // Without a branch, since exploring is unpredictable.
    const Word greedy = summary.greedy.action[scale_to(luck, Shares::kCount)];
    const Word any = scale_to(luck, n_actions()) | static_cast<Word>(summary.has_illegal);
    const Word action = (greedy & (Word{explore} - 1)) | (any & -Word{explore});
    if (action < Shares::kUnlisted) [[likely]] {
      return action;
    }
    if (explore) return summary.has_illegal == 0 ? any : pick_legal(state, luck);
    return summary.rival != kTied ? summary.leader : pick_tied(state, luck);
  }

  [[nodiscard]] RLFAST_INLINE Word count_greedy(Word state) const {
    return summaries_[state].rival != kTied ? 1 : row(state).count_at_least(best(state));
  }
  [[nodiscard]] RLFAST_INLINE Word count_legal(Word state) const {
    return count_bits(n_actions(), legal_in(state));
  }

  template <class Change>
  RLFAST_INLINE double update(Word state, Word action, Change&& change) {
    const double old = get(state, action);
    const double value = ScannedTable::update(state, action, change);
    Summary& summary = summaries_[state];
    // In vector registers, or the compiler branches on whether this was the leader, which is as
    // unpredictable as exploring is.
    using Two = double __attribute__((vector_size(2 * sizeof(double))));
    const Two was{old}, is{value}, best{summary.best}, rival{summary.rival};
    const Two new_best = was == best ? is : best;
    const Two new_rival = was == best ? rival : (rival > is ? rival : is);
    summary.best = new_best[0];
    summary.rival = new_rival[0];
    if (((is != was) & ~(new_best > new_rival))[0] != 0) [[unlikely]] {
      rescan(state);
    }
    return value;
  }

  RLFAST_INLINE void prefetch_row(Word state) const {
    prefetch(&summaries_[state], 0);
    prefetch(cells.memory.data(), cell(state, 0));
  }

 private:
  static constexpr double kTied = -kIllegal;

  struct alignas(32) Summary {
    double best;
    double rival;  // at least the second best, or kTied
    Shares greedy;
    std::uint32_t leader : 31;     // the one greedy action, if its number is too large to list
    std::int32_t has_illegal : 1;  // 0, or all ones
  };

  struct LegalWords {
    const Word* words;
    Word operator()(Word first) const { return words[first / 64]; }
  };

  [[nodiscard]] LegalWords legal_in(Word state) const { return {&legal_[state * words_per_row()]}; }
  [[nodiscard]] Word words_per_row() const { return (n_actions() + 63) / 64; }

  [[nodiscard, gnu::noinline]] Word pick_legal(Word state, Word luck) const {
    return pick_bit(n_actions(), luck, legal_in(state));
  }

  [[nodiscard, gnu::noinline]] Word pick_tied(Word state, Word luck) const {
    return row(state).pick_at_least(best(state), luck);
  }

  [[gnu::noinline]] void rescan(Word state) {
    const Row values = row(state);
    Summary& summary = summaries_[state];
    const auto [best, second] = values.best_two();
    summary.best = best;
    const std::array rivals{kTied, second};  // not a branch, which would be unpredictable
    summary.rival = rivals[best > second];
    if (values.size() <= kFewActions) {
      summary.greedy = kSharesAmongFew[values.at_least(best)];
    } else if (best > second) {
      summary.leader = values.first_at_least(best);
      summary.greedy = Shares::all(summary.leader);
    } else {
      summary.greedy = Shares::among(values.size() <= 64 ? values.at_least(best) : 0);
    }
  }

  Buffer<Summary> summaries_;
  Buffer<Word> legal_;  // a bit per action, in whole words per state
};

}  // namespace rlfast::RLFAST_LEVEL
