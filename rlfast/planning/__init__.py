"""Exact answers from a model: optimal values and policies, and the value of any policy."""

from rlfast.planning.errors import ConvergenceError, UnboundedError
from rlfast.planning.evaluation import evaluate
from rlfast.planning.operators import Iterates, bellman, iterate
from rlfast.planning.results import Evaluation, Solution
from rlfast.planning.simulation import Episodes, simulate
from rlfast.planning.solving import solve

__all__ = [
    "ConvergenceError",
    "Episodes",
    "Evaluation",
    "Iterates",
    "Solution",
    "UnboundedError",
    "bellman",
    "evaluate",
    "iterate",
    "simulate",
    "solve",
]
