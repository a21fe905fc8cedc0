// A policy on a model, as the pairs that it can take. It may have a stage for each step.
#pragma once

#include "plan/problem.hpp"

namespace rlfast::plan {

struct Policy {
  Model model;
  Table<std::int64_t> first{0};  // (stages · states + 1) offsets into the entries
  Table<std::int64_t> pair;      // (entries)
  Table<double> weight;          // (entries), positive; a state's sum to 1

  explicit Policy(const Model& of) : model(of) {}

  // Each adds a stage: of an action for every state, or of a weight for every pair. The first adds
  // none, and returns false, if an action is not legal.
  bool add_actions(std::span<const std::int64_t> actions);
  void add_weights(Values weights);

  [[nodiscard]] std::int64_t n_stages() const { return (std::ssize(first) - 1) / model.n_states(); }

  // One pair per state, which mixes the model's pairs by their weights in the only stage.
  [[nodiscard]] Problem chain(double gamma, const Workers& workers) const;
};

}  // namespace rlfast::plan
