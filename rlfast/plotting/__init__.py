"""Plots of plain arrays and labels, which the results' ``plot`` methods call.

Each function draws on ``ax``, or on a new figure if that is None, and returns the Axes.
"""

from rlfast._extras import import_extra

import_extra("matplotlib", "plot")

from rlfast.plotting.curves import bars, convergence, learning_curves, parameter_study
from rlfast.plotting.values import value_map

__all__ = ["bars", "convergence", "learning_curves", "parameter_study", "value_map"]
