// A problem as a policy sees it: a model, a simulator, or (in the bindings) a Python environment.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/random.hpp"
#include "core/snapshot.hpp"
#include "envs/partition.hpp"
#include "envs/sampler.hpp"
#include "envs/simulator.hpp"
#include "learn/gradient/episode.hpp"

namespace rlfast::gradient {

// One run's place in a problem. An episode depends only on the generator and the actions.
class World {
 public:
  World() = default;
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  virtual ~World() = default;

  // Runs `steps`, which alone may call `reset` and `step`.
  virtual void attend(const std::function<void()>& steps) { steps(); }

  // These set `sight`, unless the episode is over.
  virtual void reset(Random& random) = 0;
  // Sets `reward`, and returns whether the episode goes on.
  virtual bool step(std::int32_t action, Random& random) = 0;

  // The sight of a state's index in a model, or of a simulator's key.
  virtual Sight sight_of(std::uint64_t observation) = 0;
  virtual void persist(Snapshot& /*snapshot*/) {}

  Sight sight;
  double reward = 0;
  std::int64_t n_states = 0;  // the discrete observations so far, which count from 0
};

struct Problem {
  std::int64_t n_actions = 0;
  std::int64_t n_features = 0;
  std::int64_t n_model_states = 0;  // 0 unless it is a model
  std::function<std::unique_ptr<World>()> make_world;
};

// `features` has a row for each state, or is empty.
Problem model_problem(std::shared_ptr<const Sampler> sampler, std::vector<double> features);

// With `bins`, the policy sees the cell of the simulator's features.
Problem simulator_problem(const Simulator& simulator, const std::optional<Partition>& bins);
std::unique_ptr<World> simulator_world(Simulator simulator, std::optional<Partition> bins);

}  // namespace rlfast::gradient
