"""Fast tabular reinforcement learning, planning and search."""

from pkgutil import extend_path

# In a checkout this folder hides the installed package, which is where the extension lives.
__path__ = extend_path(__path__, __name__)

from rlfast import envs
from rlfast._archive import load
from rlfast._extension import __version__, simd_level
from rlfast._progress import Interrupted
from rlfast.mdp import MDP

__all__ = [
    "MDP",
    "Interrupted",
    "__version__",
    "envs",
    "load",
    "simd_level",
]
