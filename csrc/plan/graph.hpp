// The structure of a problem's transitions: its components, its loops and its ways to the end.
#pragma once

#include "plan/problem.hpp"

namespace rlfast::plan {

// Strongly connected components, each listed after all that it leads to.
struct Components {
  Table<std::int32_t> of_state;
  Table<std::int32_t> states;  // grouped by component
  Table<std::int32_t> first;   // (components + 1) offsets into `states`

  [[nodiscard]] std::int64_t count() const { return std::ssize(first) - 1; }
  [[nodiscard]] std::span<std::int32_t> members(std::int64_t component) {
    return {states.data() + first[component], states.data() + first[component + 1]};
  }
};

// `is_used` says which pairs count as edges; if it is empty, all do.
Components strong_components(const Problem& problem, std::span<const bool> is_used,
                             const Workers& workers);

// Keeps of `is_used` the pairs that can be taken for ever among themselves: those of the maximal
// end components. Returns a component for every state.
Table<std::int32_t> end_components(const Problem& problem, std::span<bool> is_used,
                                   const Workers& workers);

// The states by their distance from a goal: first from the best-paid ending or absorbing pairs,
// then from the others. Last come the states that reach no goal, and the terminal ones.
struct Outward {
  Table<std::int32_t> order;
  Table<std::int64_t> choice;  // the pair most likely to lead nearer; kNoPair if none can
};
Outward outward_from_goals(const Problem& problem, const Workers& workers);

// Whether some state can end the episode or, with a discount, is absorbing.
bool has_goal(const Problem& problem);

// How many states lie within ten steps of a typical one, counted up to `enough`: some dozens in a
// queue, some hundreds in a grid, and nearly all in a random graph.
std::int64_t neighbourhood(const Problem& problem, std::int64_t enough);

// For a chain, one pair per state, what never ending adds to each state's total: 0, an infinity,
// or NaN if rewards of both signs recur.
struct Endless {
  Table<double> total;
  Table<std::int32_t> closed_class;  // -1 for states that are transient or terminal
};
Endless endless_totals(const Problem& chain, const Workers& workers);

}  // namespace rlfast::plan
