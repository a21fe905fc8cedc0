"""Problems that can be stepped but have no model."""

from rlfast.simulators.capi import OK, TERMINATED, TRUNCATED, get_include
from rlfast.simulators.checker import EnvReport, check_env
from rlfast.simulators.compiled import CompiledEnv, SimulatorError, Step
from rlfast.simulators.export import to_gymnasium
from rlfast.simulators.simulation import Simulation, discretise

__all__ = [
    "OK",
    "TERMINATED",
    "TRUNCATED",
    "CompiledEnv",
    "EnvReport",
    "Simulation",
    "SimulatorError",
    "Step",
    "check_env",
    "discretise",
    "get_include",
    "to_gymnasium",
]
