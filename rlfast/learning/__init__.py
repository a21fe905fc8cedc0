"""The verbs ``train`` and ``sweep``, and their results."""

from rlfast.learning.agent import Agent
from rlfast.learning.imitate import imitate
from rlfast.learning.policy_run import PolicyRun
from rlfast.learning.run import History, Run
from rlfast.learning.study import Sweep
from rlfast.learning.sweep import sweep
from rlfast.learning.train import train

__all__ = ["Agent", "History", "PolicyRun", "Run", "Sweep", "imitate", "sweep", "train"]
