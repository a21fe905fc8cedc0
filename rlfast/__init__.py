"""Fast tabular reinforcement learning, planning and search."""

from importlib import import_module
from pkgutil import extend_path
from typing import Any

# In a checkout this folder hides the installed package, which is where the extension lives.
__path__ = extend_path(__path__, __name__)

from rlfast import envs
from rlfast._archive import load
from rlfast._extension import __version__, simd_level
from rlfast._progress import Interrupted
from rlfast.exploration import CountBonus, EpsilonGreedy, Softmax
from rlfast.files import read_log, read_mdp
from rlfast.gradient import Reinforce
from rlfast.learners import (
    TD,
    DoubleQLearning,
    DynaQ,
    ExpectedSarsa,
    MonteCarlo,
    QLearning,
    Sarsa,
    Uniform,
    grid,
)
from rlfast.learning import Agent, History, PolicyRun, Run, Sweep, imitate, sweep, train
from rlfast.mdp import MDP, Log
from rlfast.planning import (
    ConvergenceError,
    Evaluation,
    Solution,
    UnboundedError,
    bellman,
    evaluate,
    iterate,
    simulate,
    solve,
)
from rlfast.schedules import Exponential, Linear, PerVisit
from rlfast.search import SearchOptions, SearchResult, TreeSearch, mcts
from rlfast.simulators import (
    CompiledEnv,
    SimulatorError,
    check_env,
    discretise,
    get_include,
    to_gymnasium,
)

__all__ = [
    "MDP",
    "TD",
    "Agent",
    "CompiledEnv",
    "ConvergenceError",
    "CountBonus",
    "DoubleQLearning",
    "DynaQ",
    "EpsilonGreedy",
    "Evaluation",
    "ExpectedSarsa",
    "Exponential",
    "History",
    "Interrupted",
    "Linear",
    "Log",
    "MonteCarlo",
    "PerVisit",
    "PolicyRun",
    "QLearning",
    "Reinforce",
    "Run",
    "Sarsa",
    "SearchOptions",
    "SearchResult",
    "SimulatorError",
    "Softmax",
    "Solution",
    "Sweep",
    "TreeSearch",
    "UnboundedError",
    "Uniform",
    "__version__",
    "bellman",
    "check_env",
    "discretise",
    "envs",
    "evaluate",
    "get_include",
    "grid",
    "imitate",
    "iterate",
    "load",
    "mcts",
    "read_log",
    "read_mdp",
    "simd_level",
    "simulate",
    "solve",
    "sweep",
    "to_gymnasium",
    "train",
]

# Loaded on first use, to keep `import rlfast` quick.
_LAZY_MODULES = {
    "compose",
    "games",
    "go",
    "neural",
    "plotting",
    "reference",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY_MODULES:
        return import_module(f"rlfast.{name}")
    raise AttributeError(f"module 'rlfast' has no attribute {name!r}")
