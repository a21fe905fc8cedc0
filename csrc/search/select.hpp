// Finds a node's best edge. Only *.simd.cpp files include this.
#pragma once

#include <algorithm>
#include <bit>

#include "core/simd.hpp"
#include "search/nodes.hpp"

namespace rlfast::RLFAST_LEVEL {

// Real is a double, or a vector of them.
template <class Real>
struct Scorer {
  Real weight;
  Real untried;

  [[gnu::always_inline]] Real operator()(Real mean, Real bonus) const {
    const Real value = xsimd::select(mean == search::Node::kUntried, untried, mean);
    return xsimd::select(bonus == search::Node::kClosed, Real(-search::kInfinity), value) +
           weight * bonus;
  }
};

inline int best_of_many(search::Node& node, const Scorer<Vector<double>>& score) {
  using Doubles = Vector<double>;
  constexpr int kLanes = Doubles::size;
  const auto scores = [&](int first) {
    return score(Doubles::load_unaligned(&node.mean(first)),
                 Doubles::load_unaligned(&node.bonus(first)));
  };
  Doubles best = scores(0);
  for (int i = kLanes; i < node.n_edges; i += kLanes) best = xsimd::max(best, scores(i));
  best = Doubles(xsimd::reduce_max(best));

  // One mask for many vectors, since a branch on each would be mispredicted.
  for (int first = 0; first < node.n_edges; first += 64) {
    std::uint64_t ties = 0;
    for (int i = first; i < std::min(node.n_edges, first + 64); i += kLanes) {
      ties |= (scores(i) == best).mask() << (i - first);
    }
    // Padding can tie, and nothing need, once the returns have overflowed.
    if (ties != 0) return std::min(first + std::countr_zero(ties), node.n_edges - 1);
  }
  return 0;
}

// The index of the first edge with the greatest mean + weight * bonus.
[[gnu::always_inline]] inline int best_edge(search::Node& node, double weight, double untried) {
  // A descent waits for each answer, and for few edges a reduction across lanes takes longer.
  constexpr int kFew = 16;
  if (node.n_edges > kFew) return best_of_many(node, {weight, untried});

  // The chosen edge would otherwise be a second cache miss, after the one for the scores.
  for (const int i : {0, 4, 7}) __builtin_prefetch(&node.edge(i));
  const Scorer<double> score{weight, untried};
  double best = -search::kInfinity;
  int index = 0;
  for (int i = 0; i < node.n_edges; ++i) {
    if (node.bonus(i) == search::Node::kClosed) continue;
    const double next = score(node.mean(i), node.bonus(i));
    index += (i - index) & -static_cast<int>(next > best);  // no branch to mispredict
    best = std::max(best, next);
  }
  return index;
}

}  // namespace rlfast::RLFAST_LEVEL
