// Q tables. ScannedTable looks at a row whenever asked; CachedTable remembers what it found.
#pragma once

#include <type_traits>

#include "learn/cells.hpp"
#include "learn/rows.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class LanesType, std::uint64_t kActions = 0>
class ScannedTable {
 public:
  using Lanes = LanesType;
  using Real = Lanes::Real;
  using Word = Lanes::Word;
  using Mask = Lanes::Mask;

  explicit ScannedTable(std::uint64_t n_actions)
      : n_actions_(n_actions),
        stride_(Lanes::kWidth == 1 ? n_actions : (n_actions + kBlock - 1) / kBlock * kBlock) {}

  [[nodiscard]] std::uint64_t n_actions() const { return n_actions_; }
  [[nodiscard]] std::uint64_t stride() const { return stride_; }
  [[nodiscard]] RLFAST_INLINE Word cell(Word state, Word action) const {
    return multiply(state, Word(stride_)) + action;
  }

  void resize(std::uint64_t n_states) { cells.resize(n_states * stride_); }

  // After writing to a row through `cells`, call `refresh`.
  std::span<double> raw_row(int lane, std::uint64_t state) {
    return cells.lane(lane).subspan(state * stride_, stride_);
  }
  void refresh(std::uint64_t /*state*/) {}

  [[nodiscard]] RLFAST_INLINE auto row(Word state) const {
    const Word offset = cells.offset(cell(state, Word(0)));
    if constexpr (Lanes::kWidth == 1) {
      return Row(cells.memory.data() + offset, n_actions_);
    } else {
      return LaneRows<kActions>(cells.memory.data(), offset, n_actions_);
    }
  }

  [[nodiscard]] RLFAST_INLINE Real get(Word state, Word action) const {
    return cells.get(cell(state, action));
  }
  [[nodiscard]] RLFAST_INLINE Real best(Word state) const { return row(state).best(); }

  // A uniform choice among the legal actions where exploring, and among the greedy ones elsewhere.
  [[nodiscard]] RLFAST_INLINE Word choose(Word state, Mask explore, Word luck) const {
    const auto values = row(state);
    return values.pick_at_least(pick(explore, Real(kLowest), values.best()), luck);
  }

  template <class Change>
  RLFAST_INLINE Real update(Word state, Word action, Change&& change) {
    return cells.update(cell(state, action), change);
  }

  RLFAST_INLINE void prefetch_row(Word state) const {
    const Word offset = cells.offset(cell(state, Word(0)));
    for (std::uint64_t action = 0; action < n_actions_; action += 8) {
      prefetch(cells.memory.data() + action, offset);
    }
  }

  Cells<Lanes> cells;

 private:
  std::uint64_t n_actions_, stride_;
};

// A single run is bound by latency. Here its next action waits only for one small summary, which
// most updates mend without looking at the row, whatever the number of actions.
class CachedTable : public ScannedTable<OneLane> {
 public:
  using ScannedTable::ScannedTable;

  void resize(std::uint64_t n_states) {
    ScannedTable::resize(n_states);
    summaries_.resize(n_states);
  }

  void refresh(std::uint64_t state) {
    if (!is_wide()) summaries_[state].legal = std::max<Word>(row(state).at_least(kLowest), 1);
    rescan(state);
  }

  [[nodiscard]] RLFAST_INLINE double best(Word state) const { return summaries_[state].best; }

  [[nodiscard]] RLFAST_INLINE Word choose(Word state, bool explore, Word luck) const {
    const Summary& summary = summaries_[state];
    if (!is_wide()) return Row::pick_bit(summary.candidates(explore), luck);
    if (!explore && summary.best > summary.rival) return summary.greedy;
    return row(state).pick_at_least(explore ? kLowest : summary.best, luck);
  }

  template <class Change>
  RLFAST_INLINE double update(Word state, Word action, Change&& change) {
    const double old = get(state, action);
    const double value = ScannedTable::update(state, action, change);
    Summary& summary = summaries_[state];
    // No branch on whether this was the leader, which is as unpredictable as exploring is.
    const bool was_best = old == summary.best;
    const bool had_leader = summary.best > summary.rival;
    const double leader = blend(was_best, value, summary.best);
    const double rival = larger(summary.rival, blend(was_best, kIllegal, value));
    summary.best = leader;
    summary.rival = rival;
    if ((value != old) & !(had_leader & (leader > rival))) [[unlikely]] {
      rescan(state);
    }
    return value;
  }

  RLFAST_INLINE void prefetch_row(Word state) const {
    __builtin_prefetch(&summaries_[state]);
    prefetch(cells.memory.data(), cell(state, 0));
  }

 private:
  struct alignas(32) Summary {
    double best;
    double rival;  // at least the second best; it equals `best` exactly when there is a tie
    Word greedy;   // a bit per greedy action, or in a wide table the index of one
    Word legal;    // a bit per legal action

    [[nodiscard]] Word candidates(bool explore) const { return *(explore ? &legal : &greedy); }
  };

  [[nodiscard]] bool is_wide() const { return n_actions() > 64; }

  RLFAST_INLINE static double blend(bool first, double a, double b) {
    const Word mask = -static_cast<Word>(first);
    return std::bit_cast<double>((word_of(a) & mask) | (word_of(b) & ~mask));
  }

  [[gnu::noinline]] void rescan(Word state) {
    const Row values = row(state);
    double best = kIllegal;
    double rival = kIllegal;
    for (Word action = 0; action < values.size(); ++action) {
      rival = larger(rival, smaller(best, values[action]));
      best = larger(best, values[action]);
    }
    Summary& summary = summaries_[state];
    summary.best = best;
    summary.rival = rival;
    summary.greedy =
        is_wide() ? values.pick_at_least(best, 0) : std::max<Word>(values.at_least(best), 1);
  }

  Buffer<Summary> summaries_;
};

}  // namespace rlfast::RLFAST_LEVEL
