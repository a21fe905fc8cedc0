// Random changes to a program: the moves of the local search.
#pragma once

#include "compose/builder.hpp"
#include "compose/graph.hpp"
#include "compose/tuner.hpp"

namespace rlfast::compose {

class Editor {
 public:
  // Joins draw on the graph's chains.
  Editor(const Graph& graph, const Palette& palette, Chooser& chooser, Tuner& tuner);

  // Each returns a program that may be ill formed. If the problem is tuned, it has a readout.
  Program invent();
  Program edit(const Program& parent);

  [[nodiscard]] std::int64_t work() const {
    return builder_.evaluator.work() + workspace_.evaluator.work();
  }

 private:
  // Each changes body_, and says whether it could.
  bool insert_map();
  bool replace_function();
  bool remove_step();
  bool snap_phase(int site);
  bool remove_branch();
  bool replace_branch();
  bool join_any();
  bool grow_layer();
  bool join_by_gain();
  bool free_constant();
  bool change_columns();
  bool grow_projection();
  bool shake_constants();

  // Calls `attempt` on some copies of body_, and keeps the one that fits best before tuning.
  // `by_shape` judges each by the best line through its output.
  template <class Attempt>
  bool keep_best_of(int attempts, Attempt attempt, bool by_shape = false);
  template <class Test>
  std::optional<int> pick_site(Test test);
  std::optional<int> pick_scalar_site();
  std::optional<NodeId> pick_node();
  [[nodiscard]] Program branch(int site) const;
  Program any_term(const Builder::Plan& plan, double source);
  Tuner::Gain gain_of(const double* sensitivity, const double* term);
  std::pair<int, Tuner::Gain> best_column(const double* sensitivity);
  [[nodiscard]] Program whole() const;

  const Graph& graph_;
  const Problem& problem_;
  const Library& library_;
  const Palette& palette_;
  Chooser& chooser_;
  Tuner& tuner_;
  Builder builder_;
  Workspace workspace_;
  Program body_, readout_;
  std::vector<Place> places_;  // in body_
  Buffer<double> sensitivity_, direction_;
};

}  // namespace rlfast::compose
