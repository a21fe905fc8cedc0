// Pairs with the same transitions.
//
// Often what follows depends only on where an action leaves things: on the stock once the order is
// in, or on the assets that were saved. A backup then needs one sum for each such row.
#pragma once

#include "plan/problem.hpp"

namespace rlfast::plan {

// Fills in `distinct` and `row_of_pair`, if that would save most of a backup.
void find_repeats(Problem& problem, const Workers& workers);

}  // namespace rlfast::plan
