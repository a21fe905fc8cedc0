// Local search over whole programs: it joins chains, edits them and tunes their constants.
//
// A fixed number of walkers each climb from a new chain or from a program on the front, and start
// again when they stall. They take turns of equal work and meet only between rounds, so the result
// does not depend on how threads share them out.
#pragma once

#include "compose/editor.hpp"
#include "compose/pace.hpp"

namespace rlfast::compose {

class Refiner {
 public:
  static constexpr int kWalkers = 16;

  // `max_length` counts a program's steps but for inputs, tuned scales and tuned shifts.
  Refiner(const Problem& problem, int max_length, double max_size, std::uint64_t seed);

  // Tunes a chain of the graph and offers it to the front.
  void adopt(const Program& chain, Tuner& tuner);
  // Gives each walker one turn of this much work.
  void run_round(const Graph& graph, std::int64_t work, Pace& pace);

  [[nodiscard]] const Front& front() const { return front_; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }

 private:
  struct Walker {
    Chooser chooser;
    Candidate current;
    double thrift = 1;  // how many times over it charges for size
    double max_size = 0;
    int patience = 0;  // the failures left before it starts again
    int full_patience = 0;
    std::int64_t overdraft = 0;  // the work by which its last turn ran over
  };
  class Turn;

  // Tidies a program and finds its size, or nothing if the search may not use it.
  [[nodiscard]] std::optional<double> prepare(Program& program) const;

  const Problem* problem_;
  Palette palette_;
  int max_length_;
  double max_size_;
  Random random_;
  std::vector<Walker> walkers_;
  Front front_;
  std::int64_t steps_ = 0;
};

}  // namespace rlfast::compose
