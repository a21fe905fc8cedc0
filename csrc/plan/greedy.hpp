// Backups of a sequence of values that settles, as in modified policy iteration or a long horizon.
//
// No pair's value rises by more than γ times the largest rise of a state's. So each pair has a
// ceiling, from when it was last read, and is not read again until that nears its state's best.
#pragma once

#include "plan/problem.hpp"
#include "plan/sweep.hpp"

namespace rlfast::plan {

class Greedy {
 public:
  explicit Greedy(const Problem& problem);

  // Writes Tv, as `backup` does, and updates the choice.
  Change backup(Values v, double* out, double tie, const Workers& workers);
  // The same over the chosen pairs alone.
  Change sweep(Values v, double* out, const Workers& workers);

  [[nodiscard]] std::span<const std::int64_t> choice() const { return choice_; }
  // In the last backup: the states whose choice changed, and the other pairs that were in doubt.
  [[nodiscard]] std::int64_t n_changed() const { return n_changed_; }
  [[nodiscard]] std::int64_t n_doubtful() const { return n_doubtful_; }

 private:
  Change backup_in_full(Values v, double* out, double tie, const Workers& workers);
  Change review(Values v, double* out, double tie, const Workers& workers);
  void set_first_ceilings(Range states);
  void raise_ceilings(Values v);
  Change chosen_values(const double* v, double* out, Range states) const;

  // Narrow rows are read faster from a copy that has them side by side.
  void copy_chain(const Workers& workers);
  // Copies a state's chosen pair over its row of the chain, if it fits.
  bool rewrite(std::int64_t state);

  Problem problem_;
  bool is_padded_;  // the chain's rows are then all as wide, and sweeps do not branch on them
  Problem chain_;
  bool is_chain_current_ = false;
  Table<std::int64_t> choice_;
  Table<double> ceiling_;  // these three are as in `Review`
  Table<double> rival_;
  double rise_ = 0;
  Table<double> last_v_;
  std::int64_t n_changed_ = 0;
  std::int64_t n_doubtful_ = 0;
};

}  // namespace rlfast::plan
