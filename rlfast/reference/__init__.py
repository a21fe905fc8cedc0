"""The kernels' twins in plain Python: slow, short, and made to be read.

Nothing here calls the compiled extension.
"""

from rlfast.reference import compose, go
from rlfast.reference.gradient import imitate
from rlfast.reference.learning import train
from rlfast.reference.planning import bellman, evaluate, simulate, solve
from rlfast.reference.search import mcts

__all__ = [
    "bellman",
    "compose",
    "evaluate",
    "go",
    "imitate",
    "mcts",
    "simulate",
    "solve",
    "train",
]
