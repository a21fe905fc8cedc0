"""Problems that can be stepped but have no model."""

from rlfast.simulators.capi import OK, TERMINATED, TRUNCATED, get_include
from rlfast.simulators.compiled import CompiledEnv, SimulatorError, Step

__all__ = [
    "OK",
    "TERMINATED",
    "TRUNCATED",
    "CompiledEnv",
    "SimulatorError",
    "Step",
    "get_include",
]
