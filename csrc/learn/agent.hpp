// What every learning rule works with: a Q table, a policy, a step size and random numbers.
#pragma once

#include <array>
#include <span>

#include "core/random.hpp"
#include "learn/explorer.hpp"
#include "learn/run.hpp"
#include "learn/streams.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class Lanes>
struct Transition {
  Index<Lanes> next_state;
  Lanes::Real reward;
  Lanes::Mask terminated;
};

template <class Word>
void seed_lane(Sfc64<Word>& target, int lane, const Random& source) {
  set_lane(target.a, lane, source.a);
  set_lane(target.b, lane, source.b);
  set_lane(target.c, lane, source.c);
  set_lane(target.counter, lane, source.counter);
}

// The update that all the rules share.
template <class Real>
RLFAST_INLINE Real moved_toward(const Real& value, const Real& target, const Real& alpha) {
  return value + alpha * (target - value);
}

template <class TableType>
struct Agent {
  using Table = TableType;
  using Lanes = Table::Lanes;
  using Real = Lanes::Real;
  using Word = Lanes::Word;
  using Mask = Lanes::Mask;
  using State = Table::State;
  using Action = Table::Action;

  // `shape` gives what all the lanes share; `begin` gives each lane its own numbers.
  Agent(const Settings& shape, std::uint64_t n_actions)
      : table(n_actions),
        explorer(shape),
        alpha(shape.alpha),
        updates(alpha.counts_visits()),
        estimators_(shape.method == Method::double_q ? 2 : 1),
        counts_steps_(shape.alpha.clock == Clock::steps ||
                      shape.exploration_rate.clock == Clock::steps) {}

  void resize(std::uint64_t states) {
    n_states = states;
    table.resize(states);
    explorer.resize(states, table);
    updates.resize(estimators_ * states * table.stride());
  }

  void begin(int lane, const Settings& settings, std::uint64_t seed) {
    explorer.begin(lane, settings);
    alpha.begin(lane, settings.alpha);
    updates.clear(lane);
    set_lane(gamma, lane, settings.gamma);
    settings_[lane] = &settings;
    initial_random_ = Random(seed, kInitialValueStream);
  }

  // Gives a state its first values, in the lane that began last. A terminal state's are 0.
  void open_state(int lane, std::uint64_t state, std::span<const std::uint8_t> legal) {
    const std::span<double> row = table.raw_row(lane, state);
    const bool is_terminal = std::ranges::none_of(legal, [](std::uint8_t flag) { return flag; });
    for (std::uint64_t action = 0; action < row.size(); ++action) {
      if (action >= legal.size()) {
        row[action] = kIllegal;
      } else if (legal[action]) {
        row[action] = initial_value(*settings_[lane], state * legal.size() + action);
      } else {
        row[action] = is_terminal ? 0 : kIllegal;
      }
    }
    table.refresh(state);
  }

  RLFAST_INLINE Action choose(const State& state, const Word& luck) {
    return explorer.choose(table, state, luck);
  }

  // The step size for one more update of a cell.
  RLFAST_INLINE Real step_size(const Word& cell) {
    return updates.is_kept() ? alpha.at_visit(updates.add(cell)) : alpha.value();
  }
  RLFAST_INLINE Real step_size(const State& state, const Action& action) {
    return step_size(table.cell(state, action));
  }

  // The reward plus the discounted value of what follows, which is 0 after termination.
  [[nodiscard]] RLFAST_INLINE Real backup(const Transition<Lanes>& step,
                                          const Real& next_value) const {
    return step.reward + gamma * pick(step.terminated, Real(0.0), next_value);
  }

  RLFAST_INLINE void learn(const State& state, const Action& action, const Real& target,
                           const Real& size) {
    table.update(state, action, [&](const Real& old) { return moved_toward(old, target, size); });
  }

  RLFAST_INLINE void learn_where(const Mask& where, const State& state, const Action& action,
                                 const Real& target, const Real& size) {
    table.update(state, action, [&](const Real& old) {
      return pick(where, moved_toward(old, target, size), old);
    });
  }

  RLFAST_INLINE void learn_in_lane(int lane, const State& state, const Action& action,
                                   const Real& target, const Real& size) {
    if constexpr (Lanes::kWidth == 1) {
      learn(state, action, target, size);
    } else {
      double& value = table.cells.memory[lane_of(table.cell(state, action), lane)];
      value = moved_toward(value, lane_of(target, lane), lane_of(size, lane));
    }
  }

  RLFAST_INLINE void end_step() {
    if (counts_steps_) [[unlikely]] {
      alpha.end_step();
      explorer.rate.end_step();
    }
  }

  [[nodiscard]] bool has_pair(std::uint64_t state, std::uint64_t action) const {
    return state < n_states && action < table.n_actions();
  }

  TableView q(int lane) {
    return {table.cells.lane(lane).data(), n_states, table.n_actions(), table.stride()};
  }

  template <class Env>
  Health health(int lane, const Env& env, std::uint64_t steps) {
    const auto [n_finite, largest] = survey(q(lane).cells());
    if (n_finite != env.count_legal(q(lane))) return Health::overflowed;
    return is_runaway(largest, *settings_[lane], env.largest_reward(lane), steps) ? Health::runaway
                                                                                  : Health::sound;
  }

  void persist(Snapshot& snapshot) {
    snapshot.table("q", table.cells.memory);
    if (snapshot.is_restoring) {
      for (std::uint64_t state = 0; state < n_states; ++state) table.refresh(state);
    }
    explorer.persist(snapshot);
    alpha.persist(snapshot, "alpha");
    updates.persist(snapshot, "updates");
    snapshot.value("step_random", random);
    snapshot.value("initial_random", initial_random_);
  }

  Table table;
  Explorer<Table> explorer;
  Rate<Lanes> alpha;
  Counts<Lanes> updates;
  Real gamma{0.0};
  Sfc64<Word> random{Word(0), Word(0), Word(0), Word(0)};
  std::uint64_t n_states = 0;

 private:
  double initial_value(const Settings& settings, std::uint64_t cell) {
    if (!settings.q0_table.empty()) return settings.q0_table.at(cell);
    const double spread = settings.q0_high - settings.q0_low;
    return settings.q0_low + (spread == 0 ? 0 : spread * initial_random_.uniform());
  }

  std::uint64_t estimators_;
  bool counts_steps_;
  std::array<const Settings*, Lanes::kWidth> settings_{};
  Random initial_random_;
};

}  // namespace rlfast::RLFAST_LEVEL
