// The one loop of interaction, for any rule, any environment, and a single run or a vector of them.
//
// A step has these stages: move, learn, restart (only for the lanes whose episode ended), act and
// follow. A single run calls them in turn. A sweep calls each stage on several vectors before the
// next, so that their latencies overlap; and before it moves, it aims.
//
// An environment has `n_actions()`, `time_limit()`, `open_states(loop, lane)` for the states known
// at the outset, `start(loop, lane)` and `step(loop, state, action, luck)`. One that meets new
// states calls the loop's `resize` and `open_state` before it returns them. To judge a table's
// health it gives `largest_reward(lane)`, and `count_legal(q)` for the cells that must be finite.
// In lanes it also has `aim(state, action, luck)`, for the part of `step` that is best done early.
#pragma once

#include <array>

#include "learn/rules/rule.hpp"

namespace rlfast::RLFAST_LEVEL {

template <class AnyRule, class Env>
class Loop {
 public:
  using Lanes = AnyRule::Lanes;
  using Real = Lanes::Real;
  using Word = Lanes::Word;
  using Mask = Lanes::Mask;
  using State = AnyRule::Table::State;
  using Action = AnyRule::Table::Action;

  Loop(const Settings& shape, Env environment)
      : env(std::move(environment)), agent(shape, env.n_actions()), rule_(shape, agent) {}

  // ---- For environments ----

  void resize(std::uint64_t n_states) {
    agent.resize(n_states);
    rule_.resize(agent);
  }

  void open_state(int lane, std::uint64_t state, std::span<const std::uint8_t> legal) {
    agent.open_state(lane, state, legal);
    rule_.open_state(agent, lane, state);
  }

  Random& events(int lane) { return books_[lane].events; }

  // Truncates the episode at the step that is being taken.
  void cut_short(int lane) { set_lane(walk_.deadline, lane, walk_.clock + 1); }

  // ---- For drivers ----

  // Begins a run in a lane, up to the choice of its first action.
  [[gnu::noinline]] void begin(int lane, const Settings& settings, std::uint64_t seed) {
    books_[lane] = {Random(seed, kEventStream), walk_.clock, walk_.clock, 0, {}};
    agent.begin(lane, settings, seed);
    env.open_states(*this, lane);
    start_episode(lane);

    Random steps(seed, kStepStream);
    set_lane(walk_.bits, lane, steps.next());
    seed_lane(agent.random, lane, steps);
    copy_lane(walk_.action, lane, agent.choose(walk_.state, walk_.bits >> 32));
  }

  RLFAST_INLINE void aim() { env.aim(walk_.state, walk_.action, low_half(walk_.bits)); }

  RLFAST_INLINE Transition<Lanes> move() {
    const Transition<Lanes> step = env.step(*this, walk_.state, walk_.action, low_half(walk_.bits));
    walk_.earned = walk_.earned + step.reward;
    ++walk_.clock;
    return step;
  }

  // Returns where the episode ended.
  RLFAST_INLINE Mask learn(const Transition<Lanes>& step) {
    agent.explorer.note_step(agent.table, walk_.state, walk_.action);
    rule_.observe(agent, walk_.state, walk_.action, step);
    agent.end_step();
    walk_.state = step.next_state;

    const Mask is_late = equal(walk_.deadline, Word(walk_.clock));
    if constexpr (AnyRule::kNeedsNextAction) {
      if (bits_of(is_late) != 0) [[unlikely]] {
        follow_truncated(is_late && !step.terminated);
      }
    }
    return step.terminated | is_late;
  }

  RLFAST_INLINE void restart(int lane, EpisodeLog* log) {
    end_episode(lane, log);
    start_episode(lane);
  }

  RLFAST_INLINE void end_episode(int lane, EpisodeLog* log) {
    rule_.end_episode(agent, lane);
    agent.alpha.end_episode(lane);
    agent.explorer.rate.end_episode(lane);
    Books& books = books_[lane];
    const double earned = lane_of(walk_.earned, lane);
    const std::uint64_t length = walk_.clock - std::exchange(books.episode_began, walk_.clock);
    ++books.episodes;
    books.tally = {books.tally.returns + earned, books.tally.lengths + length,
                   books.tally.episodes + 1};
    if (log != nullptr) {
      log->returns.push_back(earned);
      log->lengths.push_back(static_cast<std::int64_t>(length));
    }
  }

  RLFAST_INLINE void start_episode(int lane) {
    books_[lane].episode_began = walk_.clock;
    set_lane(walk_.deadline, lane, walk_.clock + env.time_limit());
    set_lane(walk_.earned, lane, 0.0);
    agent.table.locate_lane(walk_.state, lane, env.start(*this, lane));
  }

  RLFAST_INLINE void act() {
    walk_.bits = agent.random.next();
    walk_.action = agent.choose(walk_.state, walk_.bits >> 32);
  }

  // Shows the rule the action that was just chosen, where the episode goes on.
  RLFAST_INLINE void follow(const Mask& where) {
    if constexpr (AnyRule::kNeedsNextAction) follow(where, walk_.action);
  }

  // For a single run between steps: truncates the episode, if it has begun, and starts another.
  void begin_afresh(EpisodeLog* log) {
    if (walk_.clock != books_[0].episode_began) end_episode(0, log);
    start_episode(0);
    act();
  }

  [[nodiscard]] const State& state() const { return walk_.state; }
  [[nodiscard]] const Action& action() const { return walk_.action; }

  [[nodiscard]] Moment now(int lane) const {
    return {walk_.clock - books_[lane].run_began, books_[lane].episodes};
  }

  Tally take_tally(int lane) { return std::exchange(books_[lane].tally, {}); }

  TableView q(int lane) { return agent.q(lane); }
  Health health(int lane) { return agent.health(lane, env, now(lane).steps); }

  void persist(Snapshot& snapshot) {
    env.persist(snapshot, *this);  // first, since it may resize the tables
    agent.persist(snapshot);
    rule_.persist(snapshot, agent);
    snapshot.value("walk", walk_);
    snapshot.value("books", books_);
    snapshot.check(agent.has_pair(walk_.state, walk_.action), "walk");
  }

  Env env;
  Agent<typename AnyRule::Table> agent;

 private:
  struct Walk {
    State state{};
    Action action{};
    Word bits{0};      // the draw that chose the action, and will choose its outcome
    Word deadline{0};  // the clock at which the episode is truncated
    Real earned{0.0};
    std::uint64_t clock = 0;  // steps, which all lanes take together
  };

  // What a lane needs only between episodes.
  struct Books {
    Random events;
    std::uint64_t run_began = 0, episode_began = 0, episodes = 0;
    Tally tally;
  };

  RLFAST_INLINE void follow(const Mask& where, const Action& action) {
    if (!is_nowhere(where)) rule_.follow(agent, where, walk_.state, action);
  }

  // A truncated episode bootstraps from an action that is chosen but never taken.
  [[gnu::noinline]] void follow_truncated(const Mask& truncated) {
    Word luck(0);
    for_each_bit(bits_of(truncated),
                 [&](int lane) { set_lane(luck, lane, events(lane).next() >> 32); });
    follow(truncated, agent.choose(walk_.state, luck));
  }

  AnyRule rule_;
  Walk walk_;
  std::array<Books, Lanes::kWidth> books_;
};

}  // namespace rlfast::RLFAST_LEVEL
