"""A tabular learner's tables, checked against a model and shaped for it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rlfast._types import Floats
from rlfast.learners import Learner, QLearning
from rlfast.mdp import MDP, Log
from rlfast.mdp.dynamics import describe_pair
from rlfast.mdp.policies import chain_under, pair_probabilities


class Fitted(NamedTuple):
    """What a learner acts in, and its ``q0`` and ``target`` as (S, A) tables where it has such."""

    mdp: MDP
    q0_table: Floats | None
    target_policy: Floats | None


def fit(mdp: MDP, learner: Learner) -> Fitted:
    """In prediction the model is the chain under the policy, whose one column of Q is V."""
    if learner.predicts:
        mdp = chain_under(mdp, learner.policy)  # type: ignore[attr-defined]
    shape = mdp.table_shape()
    target = getattr(learner, "target", None)
    target_policy = None
    if target is not None and not (isinstance(target, str) and target == "greedy"):
        target_policy = np.zeros(shape)
        target_policy[mdp.legal] = pair_probabilities(mdp, target, "target")
    return Fitted(mdp, q0_table(mdp, learner), target_policy)


def replaying(problem: Any, learners: Sequence[Any], sampling: str) -> tuple[Any, str]:
    """The problem and sampling to learn from. Replaying a log is sampling its counted model."""
    if not isinstance(problem, Log):
        return problem, sampling
    for learner in learners:
        if not isinstance(learner, QLearning) or learner.n != 1 or learner.lam:
            raise ValueError(
                f"a log is replayed by one-step QLearning; for {learner!r:.80}, pass log.to_mdp()"
            )
    return problem.to_mdp(gamma=max(learner.gamma for learner in learners)), "transitions"


def table_shape(problem: Any, learner: Learner) -> tuple[int, int]:
    """The shape of the table that the learner fills."""
    n_states, n_actions = problem.table_shape()
    return n_states, 1 if learner.predicts else n_actions


def q0_table(problem: Any, learner: Learner) -> Floats | None:
    """The learner's ``q0`` as a whole table, if it is an array."""
    if not isinstance(q0 := learner.q0, np.ndarray):
        return None
    shape = table_shape(problem, learner)
    if q0.shape not in (shape, shape[:1]):
        raise ValueError(f"q0 has shape {q0.shape}; it must be {shape} or {shape[:1]}")
    table = np.broadcast_to(q0.reshape(shape[0], -1), shape)
    for s, a in np.argwhere(getattr(problem, "legal", True) & ~np.isfinite(table))[:1]:
        pair = describe_pair(problem.states[s], problem.actions[a])
        raise ValueError(f"q0 is {table[s, a]} at {pair}")
    return table
