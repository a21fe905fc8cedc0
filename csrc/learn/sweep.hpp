// Many runs on one problem, across threads and, where the rule allows, in vector lanes.
#pragma once

#include <functional>
#include <vector>

#include "core/monitor.hpp"
#include "learn/run.hpp"

namespace rlfast {

struct Job {
  const Experiment* experiment;
  std::uint64_t seed;
};

// What to record, and where. An empty output is not recorded.
struct Records {
  bool by_steps = false;                 // else by episodes
  std::span<const std::uint64_t> edges;  // (bins), where each bin ends; the last is the budget

  std::span<double> returns, lengths;  // (jobs, bins), means over the episodes that end in a bin
  std::span<const double> truth;
  std::span<double> errors;  // (jobs, bins), against `truth` at each bin's end
  std::function<double(std::size_t job, std::span<const std::int64_t> policy)> evaluate;
  std::span<double> values;  // (jobs, bins), of the greedy policy at each bin's end

  std::span<double> q;            // (jobs, states, actions)
  std::span<std::int64_t> steps;  // (jobs), written when the run is over
  std::span<bool> has_diverged;   // (jobs)
};

void sweep(std::span<const Job> jobs, const Records& records, int threads, Monitor& monitor);

}  // namespace rlfast
