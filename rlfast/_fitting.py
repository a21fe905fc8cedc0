"""A tabular learner's tables, checked against a model and shaped for it."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rlfast._types import Floats
from rlfast.learners import Learner
from rlfast.mdp import MDP
from rlfast.mdp.dynamics import describe_pair
from rlfast.mdp.policies import chain_under, pair_probabilities

_latest_chains: WeakKeyDictionary[MDP, tuple[Any, MDP]] = WeakKeyDictionary()


class Fitted(NamedTuple):
    """What a learner acts in, and its ``q0`` and ``target`` as (S, A) tables where it has such."""

    mdp: MDP
    q0_table: Floats | None
    target_policy: Floats | None


def fit(mdp: MDP, learner: Learner) -> Fitted:
    """In prediction the model is the chain under the policy, whose one column of Q is V."""
    if learner.predicts:
        mdp = _chain(mdp, learner.policy)  # type: ignore[attr-defined]
    shape = mdp.table_shape()
    target_policy = None
    if (target := given_target(learner)) is not None:
        target_policy = np.zeros(shape)
        target_policy[mdp.legal] = pair_probabilities(mdp, target, "target")
    return Fitted(mdp, q0_table(mdp, learner), target_policy)


def given_target(learner: Learner) -> Any:
    """The learner's ``target`` if it is a fixed policy, or None if it is absent or greedy."""
    target = getattr(learner, "target", None)
    return None if isinstance(target, str) and target == "greedy" else target


def table_shape(problem: Any, learner: Learner) -> tuple[int, int]:
    """The shape of the table that the learner fills."""
    n_states, n_actions = problem.table_shape()
    return n_states, 1 if learner.predicts else n_actions


def require_q_or_v(name: str, values: Floats, shape: tuple[int, int]) -> None:
    """Raise an error unless there is a value for each cell of a table, or for each of its rows."""
    if values.shape not in (shape, shape[:1]):
        raise ValueError(f"{name} has shape {values.shape}; it must be {shape} or {shape[:1]}")


def q0_table(problem: Any, learner: Learner) -> Floats | None:
    """The learner's ``q0`` as a whole table, if it is an array."""
    if not isinstance(q0 := learner.q0, np.ndarray):
        return None
    shape = table_shape(problem, learner)
    require_q_or_v("q0", q0, shape)
    table = np.broadcast_to(q0.reshape(shape[0], -1), shape)
    for s, a in np.argwhere(getattr(problem, "legal", True) & ~np.isfinite(table))[:1]:
        pair = describe_pair(problem.states[s], problem.actions[a])
        raise ValueError(f"q0 is {table[s, a]} at {pair}")
    return table


def _chain(mdp: MDP, policy: Any) -> MDP:
    """A grid's learners get one chain, which is made once and lets them share vector lanes."""
    # A learner's array is its own frozen copy, but a mapping or a function may change its answers.
    if not isinstance(policy, str | np.ndarray):
        return chain_under(mdp, policy)
    latest = _latest_chains.get(mdp)
    if latest is None or not np.array_equal(latest[0], policy):
        latest = _latest_chains[mdp] = policy, chain_under(mdp, policy)
    return latest[1]
