"""Finite Markov decision processes as plain, immutable data."""

from rlfast.mdp.dynamics import Dynamics
from rlfast.mdp.labels import Labels
from rlfast.mdp.log import Log, LogSummary
from rlfast.mdp.model import MDP

__all__ = ["MDP", "Dynamics", "Labels", "Log", "LogSummary"]
