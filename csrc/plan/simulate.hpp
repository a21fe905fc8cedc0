// Episodes of a fixed policy. Episode i draws from stream i of the seed.
#pragma once

#include "plan/policy.hpp"

namespace rlfast::plan {

struct Simulation {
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

// Step t follows stage t of the policy, or its last.
Episodes simulate(const Policy& policy, const Simulation& simulation, const Workers& workers);

}  // namespace rlfast::plan
