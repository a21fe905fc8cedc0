"""Fast tabular reinforcement learning, planning and search."""

from pkgutil import extend_path

# In a checkout this folder hides the installed package, which is where the extension lives.
__path__ = extend_path(__path__, __name__)

from rlfast import envs
from rlfast._archive import load
from rlfast._extension import __version__, simd_level
from rlfast._progress import Interrupted
from rlfast.mdp import MDP
from rlfast.simulators import CompiledEnv, SimulatorError, get_include

__all__ = [
    "MDP",
    "CompiledEnv",
    "Interrupted",
    "SimulatorError",
    "__version__",
    "envs",
    "get_include",
    "load",
    "simd_level",
]
