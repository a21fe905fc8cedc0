// What a binding file needs to offer its game to rlfast.mcts.
#pragma once

#include <algorithm>

#include "bindings/bindings.hpp"
#include "core/require.hpp"
#include "search/searcher.hpp"

namespace rlfast::bindings {

// An evaluator that calls `(priors, values) = callable(describe(leaves))`, or none for None.
template <class G, class Describe>
search::Evaluator<G> python_evaluator(const py::object& callable, const Describe& describe) {
  if (callable.is_none()) return {};
  return [callable, describe](std::span<const G> leaves, std::span<float> priors,
                              std::span<double> values) {
    const py::gil_scoped_acquire with_gil;
    const py::object answer = callable(describe(leaves));
    const auto [new_priors, new_values] = answer.cast<std::pair<Array<float>, Array<double>>>();
    require(view(new_priors).size() == priors.size() && view(new_values).size() == values.size(),
            "the evaluator's answer has the wrong size");
    std::ranges::copy(view(new_priors), priors.begin());
    std::ranges::copy(view(new_values), values.begin());
  };
}

}  // namespace rlfast::bindings
