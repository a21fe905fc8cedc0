#include "plan/gauss_seidel.hpp"

#include "core/require.hpp"
#include "plan/graph.hpp"

namespace rlfast::plan {

GaussSeidel::GaussSeidel(const Problem& problem, const Workers& workers)
    : order_(outward_from_goals(problem, workers).order),
      ordered_(problem.reorder(order_, workers)),
      stretch_(problem.n_pairs(), 1),
      v_(problem.n_states(), 0) {}

void GaussSeidel::restart(Values v, double boldness, const Workers& workers) {
  require(v.size() == v_.size(), "there must be a value per state");
  ordered_.for_states(workers, [&](std::int64_t begin, std::int64_t end) {
    for (const auto state : Range{begin, end}) {
      v_[state] = v[order_[state]];
      for (const auto pair : ordered_.pairs(state)) {
        double settled = 0;
        double ahead = 0;
        for (const auto k : ordered_.outcomes(pair)) {
          const std::int32_t next = ordered_.next[k];
          const bool is_ahead = next > state && !ordered_.is_terminal(next);
          (is_ahead ? ahead : settled) += next == state ? 0 : ordered_.probability[k];
        }
        const double fixed = settled + std::max(ahead - boldness * settled, 0.0);
        const double scale = 1 - ordered_.gamma + ordered_.gamma * fixed;
        stretch_[pair] = static_cast<float>(1 / std::max(scale, kEpsilon));
      }
    }
  });
}

Change GaussSeidel::sweep(const Workers& workers) {
  return dispatch([&]<Level kLevel>() {
    return sweep_in_place<kLevel>(ordered_, stretch_.data(), v_.data(), workers);
  });
}

Table<double> GaussSeidel::values() const {
  Table<double> v(v_.size());
  for (const auto i : Range{0, std::ssize(v_)}) v[order_[i]] = v_[i];
  return v;
}

}  // namespace rlfast::plan
