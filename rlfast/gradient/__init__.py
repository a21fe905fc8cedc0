"""Policy gradients: REINFORCE and imitation with softmax policies."""

from rlfast.gradient.learner import Reinforce

__all__ = ["Reinforce"]
