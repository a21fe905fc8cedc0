// Dyna-Q and prioritized sweeping (Sutton and Barto, sections 8.2 and 8.4): Q-learning updates
// replayed from a model that remembers the last outcome of each pair.
#pragma once

#include <vector>

#include "core/indexed_heap.hpp"
#include "learn/rules/one_step.hpp"

namespace rlfast::RLFAST_LEVEL {

class Memories {
 public:
  struct Memory {
    std::uint64_t state, action, next_state, terminated;
    double reward;

    [[nodiscard]] Transition<OneLane> step() const { return {next_state, reward, terminated != 0}; }
  };

  void resize(const Agent<CachedTable>& agent) {
    place_of_.resize(agent.n_states * agent.table.stride(), kNever);
  }

  // The place of a pair's memory. Places are in the order of first visits; a new one is terminated.
  std::uint32_t place_for(const CachedTable& table, std::uint64_t state, std::uint64_t action) {
    std::uint32_t& place = place_of_[table.cell(state, action)];
    if (place == kNever) {
      place = all.size();
      all.push_back({state, action, state, 1, 0});
    }
    return place;
  }

  void remember(std::uint32_t place, const Transition<OneLane>& step) {
    all[place].next_state = step.next_state;
    all[place].terminated = step.terminated;
    all[place].reward = step.reward;
  }

  void persist(Snapshot& snapshot, const Agent<CachedTable>& agent) {
    snapshot.list("memories", all);
    for (std::uint32_t place = 0; place < all.size(); ++place) {
      const Memory& memory = all[place];
      snapshot.check(
          agent.has_pair(memory.state, memory.action) && memory.next_state < agent.n_states,
          "memories");
      place_of_[agent.table.cell(memory.state, memory.action)] = place;
    }
  }

  std::vector<Memory> all;

 private:
  static constexpr std::uint32_t kNever = UINT32_MAX;
  Buffer<std::uint32_t> place_of_;
};

// After each real update, replays pairs drawn uniformly from those seen.
class DynaQ : public Rule<CachedTable> {
 public:
  DynaQ(const Settings& settings, const Learner& agent)
      : Rule(settings, agent), planning_steps_(settings.planning_steps) {}

  void resize(const Learner& agent) { memories_.resize(agent); }

  void observe(Learner& agent, std::uint64_t state, std::uint64_t action,
               const Transition<OneLane>& step) {
    QLearning<Table>::observe(agent, state, action, step);
    memories_.remember(memories_.place_for(agent.table, state, action), step);
    const std::span all(memories_.all);
    auto random = agent.random;  // a local stays in registers
    for (std::uint64_t left = planning_steps_; left > 0; --left) {
      const auto& memory = all[scale_to<std::uint64_t>(random.next() >> 32, all.size())];
      QLearning<Table>::observe(agent, memory.state, memory.action, memory.step());
    }
    agent.random = random;
  }

  void persist(Snapshot& snapshot, const Learner& agent) { memories_.persist(snapshot, agent); }

 private:
  std::uint64_t planning_steps_;
  Memories memories_;
};

// Replays the pairs with the largest errors first, working backwards from each change.
class PrioritizedSweeping : public Rule<CachedTable> {
 public:
  PrioritizedSweeping(const Settings& settings, const Learner& agent)
      : Rule(settings, agent),
        planning_steps_(settings.planning_steps),
        threshold_(settings.threshold) {}

  void resize(const Learner& agent) {
    memories_.resize(agent);
    sources_.resize(agent.n_states);
  }

  void observe(Learner& agent, std::uint64_t state, std::uint64_t action,
               const Transition<OneLane>& step) {
    const std::uint32_t place = memories_.place_for(agent.table, state, action);
    const Transition<OneLane> last = memories_.all[place].step();
    if (last.next_state != step.next_state || last.terminated != step.terminated) {
      if (!last.terminated) std::erase(sources_[last.next_state], place);
      if (!step.terminated) sources_[step.next_state].push_back(place);
    }
    memories_.remember(place, step);
    consider(agent, place);

    for (std::uint64_t left = planning_steps_; left > 0 && !queue_.empty(); --left) {
      const auto& memory = memories_.all[queue_.pop()];
      QLearning<Table>::observe(agent, memory.state, memory.action, memory.step());
      for (const std::uint32_t source : sources_[memory.state]) consider(agent, source);
    }
  }

  void persist(Snapshot& snapshot, const Learner& agent) {
    memories_.persist(snapshot, agent);
    std::vector<IndexedHeap::Entry> queued = queue_.entries();
    snapshot.list("queue", queued);
    if (!snapshot.is_restoring) return;
    for (const auto [priority, place] : queued) {
      snapshot.check(place < memories_.all.size(), "queue");
      queue_.raise(place, priority);
    }
    for (std::uint32_t place = 0; place < memories_.all.size(); ++place) {
      const auto& memory = memories_.all[place];
      if (!memory.terminated) sources_[memory.next_state].push_back(place);
    }
  }

 private:
  RLFAST_INLINE void consider(const Learner& agent, std::uint32_t place) {
    const auto& memory = memories_.all[place];
    const double target = agent.backup(memory.step(), agent.table.best(memory.next_state));
    const double error = std::abs(target - agent.table.get(memory.state, memory.action));
    if (error > threshold_) queue_.raise(place, error);
  }

  std::uint64_t planning_steps_;
  double threshold_;
  Memories memories_;
  std::vector<std::vector<std::uint32_t>> sources_;  // per state, the memories that lead to it
  IndexedHeap queue_;
};

}  // namespace rlfast::RLFAST_LEVEL
