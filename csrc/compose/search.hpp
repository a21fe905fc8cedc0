// A search that can be run, copied and run on: the methods and their budgets.
#pragma once

#include "compose/enumerator.hpp"
#include "compose/q_learner.hpp"
#include "compose/refiner.hpp"

namespace rlfast::compose {

enum class Method : std::uint8_t { automatic, enumerate, q_learning, mcts };
enum class Stop : std::uint8_t { episodes, time, target, complete, converged, memory, interrupted };

struct Settings {
  Method method;
  int max_length;         // of a chain
  int max_joined_length;  // of a program that the local search has made
  double max_size;
  Reward reward;
  double epsilon;
  double gamma;
  std::uint64_t seed;
  std::size_t memory_limit;
};

struct Budget {
  std::int64_t episodes;
  double seconds;
  double target_loss;
  int threads;
};

class Search {
 public:
  // The automatic method's episodes are amounts of work, since the things that it tries vary so.
  static constexpr std::int64_t kWorkPerEpisode = 10'000;

  Search(std::shared_ptr<const Problem> problem, Settings settings);

  Stop run(Budget budget, Monitor& monitor);

  // The programs found. If the problem is tuned, they end with a readout.
  [[nodiscard]] std::vector<Program> programs() const;
  [[nodiscard]] std::int64_t episodes() const { return episodes_; }
  [[nodiscard]] std::int64_t steps() const { return steps_ + learner_.steps() + refiner_.steps(); }
  [[nodiscard]] std::size_t states() const { return graph_.size(); }
  [[nodiscard]] int proven_length() const { return enumerator_.proven_length(); }

 private:
  Stop run_chains(double target_loss, Pace& pace);
  Stop run_tree_search(double target_loss, Pace& pace);
  Stop run_automatic(double target_loss, Pace& pace);
  void run_round(Pace& pace);
  void adopt_new_chains();
  [[nodiscard]] std::optional<Stop> reason_to_stop(Pace& pace) const;
  [[nodiscard]] bool extends_chains() const;
  bool has_converged();

  std::shared_ptr<const Problem> problem_;
  Settings settings_;
  Graph graph_;
  Enumerator enumerator_;
  QLearner learner_;
  Refiner refiner_;
  Front adopted_{0};  // the graph's front when the refiner last looked
  std::int64_t episodes_ = 0, allowed_episodes_ = 0, steps_ = 0;
  int rounds_ = 0;
  double best_description_ = kInfinity;
  std::int64_t episodes_at_best_ = 0;
};

}  // namespace rlfast::compose
