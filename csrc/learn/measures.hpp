// Measures of a table of values.
#pragma once

#include <cstdint>
#include <span>

#include "learn/run.hpp"

namespace rlfast {

// The largest distance to `truth`, which holds a value per cell or per state; a state's value is
// its row's maximum. Entries of `truth` that are not finite are left out, as are illegal actions.
double largest_error(const TableView& q, std::span<const double> truth);

// Each state's first greedy action.
void find_greedy_actions(const TableView& q, std::span<std::int64_t> actions);

void copy_table(const TableView& q, std::span<double> copy);

}  // namespace rlfast
