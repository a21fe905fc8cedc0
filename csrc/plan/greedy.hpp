// Backups of a sequence of values that settles, as in modified policy iteration.
//
// A state's greedy pair leads its others by some margin. Until the values have moved by that much
// relative to each other, it is still the best, and the state's other pairs need not be read.
#pragma once

#include "plan/problem.hpp"
#include "plan/sweep.hpp"

namespace rlfast::plan {

class Greedy {
 public:
  explicit Greedy(const Problem& problem);

  // Writes Tv, exactly as `backup` does, and updates the choice.
  Change backup(Values v, double* out, double tie, const Workers& workers);

  [[nodiscard]] std::span<const std::int64_t> choice() const { return choice_; }
  // The states whose choice the last backup changed.
  [[nodiscard]] std::int64_t n_changed() const { return n_changed_; }
  // The chosen pairs. The next backup may rewrite them in place.
  [[nodiscard]] const Problem& chain() const { return chain_; }

 private:
  // How far the difference between any two pairs' values can have moved since the last backup.
  double note_values(Values v);
  // Copies a state's chosen pair over its row of the chain, if it has the same shape.
  bool rewrite(std::int64_t state);

  Problem problem_;
  Problem chain_;
  Table<std::int64_t> choice_;
  Table<double> lead_;
  Table<double> last_v_;
  std::int64_t n_changed_ = 0;
};

}  // namespace rlfast::plan
