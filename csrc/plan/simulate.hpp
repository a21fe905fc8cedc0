// Episodes of a fixed policy. Episode i draws from stream i of the seed.
#pragma once

#include "plan/problem.hpp"

namespace rlfast::plan {

struct Simulation {
  Values weights;  // of each pair under the policy
  double gamma;
  std::int64_t episodes;
  std::int64_t time_limit;
  std::uint64_t seed;
  bool record;
};

struct Episodes {
  Table<double> returns;
  Table<std::int64_t> lengths;
  Table<std::uint8_t> terminated;
  Table<std::int64_t> outcomes;  // if recorded: of every step, episode after episode
  Table<double> rewards;
};

Episodes simulate(const Model& model, const Simulation& simulation, const Workers& workers);

}  // namespace rlfast::plan
