// Rewrites that keep a program's output and leave it fewer constants.
//
// While it is being tuned, a program ends with a readout: a tunable scale, then a tunable shift.
#pragma once

#include "compose/program.hpp"

namespace rlfast::compose {

inline constexpr int kReadoutSteps = 2;

void append_readout(const Library& library, Program& program);

// Gathers scales and shifts that do each other's work, as in 3 (2x + 4)^2 = 12 (x + 2)^2. The
// program is well formed and ends with a readout, which it keeps. Returns whether the readout's
// scale could be folded away too.
bool tidy(const Library& library, Program& program);

// Also folds the readout in where it can, and puts phases between -pi and pi.
void tidy_for_display(const Library& library, Program& program);

// Drops scales by 1, shifts by 0 and the columns that a projection gives no weight.
void drop_idle_constants(const Library& library, Program& program);

}  // namespace rlfast::compose
