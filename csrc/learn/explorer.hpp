// The behaviour policy: epsilon-greedy in any lanes; softmax and count bonuses in a single run.
#pragma once

#include <cmath>
#include <vector>

#include "learn/counts.hpp"
#include "learn/rate.hpp"
#include "learn/settings.hpp"
#include "learn/tables.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class Table>
class Explorer {
 public:
  using Lanes = Table::Lanes;
  using Real = Lanes::Real;
  using Word = Lanes::Word;
  using State = Table::State;
  using Action = Table::Action;

  explicit Explorer(const Settings& shape)
      : rate(shape.exploration_rate),
        kind_(shape.exploration),
        is_plain_(kind_ == Exploration::epsilon_greedy && !rate.counts_visits()),
        state_visits_(rate.counts_visits()),
        pair_visits_(kind_ == Exploration::count_bonus) {}

  void resize(std::uint64_t n_states, const Table& table) {
    state_visits_.resize(n_states);
    pair_visits_.resize(n_states * table.stride());
    if (kind_ != Exploration::epsilon_greedy) scores_.resize(table.n_actions());
  }

  void begin(int lane, const Settings& settings) {
    rate.begin(lane, settings.exploration_rate);
    state_visits_.clear(lane);
    pair_visits_.clear(lane);
  }

  RLFAST_INLINE void note_step(const Table& table, const State& state, const Action& action) {
    if (is_plain_) [[likely]] {
      return;
    }
    if (state_visits_.is_kept()) state_visits_.add(state_visits_.offset(number_of(state)));
    if (pair_visits_.is_kept()) pair_visits_.add(table.cell(state, action));
  }

  RLFAST_INLINE Action choose(const Table& table, const State& state, const Word& luck) {
    Real epsilon = rate.value();
    if (!is_plain_) [[unlikely]] {
      if constexpr (Lanes::kWidth == 1) {
        if (kind_ == Exploration::softmax) return choose_softly(table, state, luck);
        if (kind_ == Exploration::count_bonus) return choose_boldly(table, state, luck);
      }
      epsilon = rate_in(state);
    }
    // Multiplying by 2^32 / phi spreads any range of luck evenly, so one number makes both choices.
    const Word spread = low_half(multiply(luck, Word(0x9E3779B9)));
    return table.choose(state, unit(luck) < epsilon, spread);
  }

  // The mean of Q under this policy.
  RLFAST_INLINE Real expected(const Table& table, const State& state) {
    const auto row = table.row(state);
    if constexpr (Lanes::kWidth == 1) {
      if (kind_ == Exploration::softmax) {
        const double total = weigh(table, state);
        double sum = 0;
        for (Word action = 0; action < row.size(); ++action) {
          if (scores_[action] > 0) sum += scores_[action] * row[action];
        }
        return sum / total;
      }
    }
    const Real best = row.best();
    return best + rate_in(state) * (legal_mean(row) - best);
  }

  // The probability of a legal action, in a single run.
  RLFAST_INLINE double probability(const Table& table, Word state, Word action) {
    if (kind_ == Exploration::softmax) {
      const double total = weigh(table, state);
      return scores_[action] / total;
    }
    const double epsilon = rate_in(state);
    const double by_chance = epsilon / static_cast<double>(table.count_legal(state));
    if (table.get(state, action) < table.best(state)) return by_chance;
    return by_chance + (1 - epsilon) / static_cast<double>(table.count_greedy(state));
  }

  void persist(Snapshot& snapshot) {
    rate.persist(snapshot, "exploration_rate");
    state_visits_.persist(snapshot, "state_visits");
    pair_visits_.persist(snapshot, "pair_visits");
  }

  Rate<Lanes> rate;

 private:
  [[nodiscard]] RLFAST_INLINE Real rate_in(const State& state) const {
    if (!state_visits_.is_kept()) return rate.value();
    return rate.at_visit(state_visits_.get(state_visits_.offset(number_of(state))) + 1.0);
  }

  // Puts exp((Q - max Q) / temperature) in `scores_`, and returns their sum.
  double weigh(const Table& table, Word state) {
    const Row row = table.row(state);
    const double best = table.best(state);
    const double temperature = rate_in(state);
    double total = 0;
    for (Word action = 0; action < row.size(); ++action) {
      const double gap = row[action] - best;
      // The library's exp is slow to underflow, which every illegal action would make it do.
      scores_[action] = row[action] == best ? 1 : gap == kIllegal ? 0 : std::exp(gap / temperature);
      total += scores_[action];
    }
    return total;
  }

  [[gnu::noinline]] Word choose_softly(const Table& table, Word state, Word luck) {
    const double point = unit(luck) * weigh(table, state);
    Word chosen = 0;
    double so_far = 0;
    for (Word action = 0; action + 1 < scores_.size(); ++action) {
      so_far += scores_[action];
      chosen += so_far <= point;
    }
    return chosen;
  }

  // Greedy on Q + scale / sqrt(N), with untried actions first.
  [[gnu::noinline]] Word choose_boldly(const Table& table, Word state, Word luck) {
    const Row row = table.row(state);
    const double scale = rate_in(state);
    const double* counts = pair_visits_.from(table.cell(state, 0));
    const auto score = [scale]<class Number>(Number value, Number visits) {
      const Number untried = xsimd::select(value == kIllegal, value, Number(-kIllegal));
      return xsimd::select(visits == 0, untried, value + scale / xsimd::sqrt(visits));
    };
    Word action = 0;
    for (; action + kPartWidth <= row.size(); action += kPartWidth) {
      score(row.load(action), RealPart::load_unaligned(counts + action))
          .store_unaligned(&scores_[action]);
    }
    for (; action < row.size(); ++action) scores_[action] = score(row[action], counts[action]);
    const Row scores(scores_.data(), scores_.size());
    return scores.pick_at_least(scores.best(), luck);
  }

  Exploration kind_;
  bool is_plain_;  // epsilon-greedy with nothing to count, which one test then settles
  Counts<Lanes> state_visits_, pair_visits_;
  std::vector<double> scores_;
};

}  // namespace rlfast::RLFAST_LEVEL
