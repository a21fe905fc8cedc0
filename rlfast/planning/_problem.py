"""The kernels' form of a planning problem, and small questions about it.

A problem has one state more than its model, a terminal sink, and always maximises. A *choice* is
the index of one pair for each state, or ``NO_PAIR``; a *chain* is a problem with one pair a state.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rlfast import _checks
from rlfast._core.plan import Policy
from rlfast._core.plan import Problem as Problem
from rlfast._models import kernel_model, once_per_model
from rlfast._types import Flags, Floats, Integers
from rlfast.mdp import MDP, Log
from rlfast.mdp.policies import is_series, pair_probabilities, policy_array

NO_PAIR = -1


class Backup(NamedTuple):
    """Tv, its greedy choice if one was asked for, the range of Tv − v, and the size of both."""

    v: Floats
    choice: Integers
    low: float
    high: float
    size: float


class Sweep(NamedTuple):
    """A backup over the chosen pairs alone."""

    v: Floats
    low: float
    high: float
    size: float


def back_up(problem: Problem, v: Floats, tie: float | None = None) -> Backup:
    """Apply the Bellman operator. With ``tie``, choose each first pair that near the best."""
    return Backup(*problem.backup(v, tie))


def require_model(mdp: object) -> None:
    """Refuse what is not a model."""
    if isinstance(mdp, Log):
        raise TypeError("this call needs an MDP, not a Log; pass log.to_mdp()")
    if not isinstance(mdp, MDP):
        raise TypeError(
            f"planning needs an MDP, not {type(mdp).__name__}; make one with "
            "MDP.from_gymnasium, MDP.from_arrays, MDP.from_outcomes or MDP.from_function"
        )


@once_per_model
def _prepared(mdp: MDP, threads: int) -> Problem:
    return Problem(kernel_model(mdp), threads)


def problem_of(mdp: MDP, gamma: float, sign: float, threads: int) -> Problem:
    """The problem of maximising ``sign`` times the model's rewards."""
    return _prepared(mdp, threads).posed(gamma, sign, threads)


def kernel_policy(mdp: MDP, stages: Iterable[Any]) -> Policy:
    """A policy from one for each step, in any of the forms that users give."""
    policy = Policy(kernel_model(mdp))
    for stage in stages:
        is_indices = type(stage) is np.ndarray and stage.dtype.kind == "i" and stage.ndim == 1
        if not (is_indices and policy.add_actions(stage)):  # the general path says what is wrong
            policy.add_weights(pair_probabilities(mdp, stage))
    return policy


def chain_of(mdp: MDP, policy: Any, gamma: float, threads: int) -> Problem:
    """The chain of a policy that is the same at every step."""
    return kernel_policy(mdp, [policy]).chain(gamma, threads)


def steps_of(mdp: MDP, policy: Any, horizon: int | None) -> int | None:
    """H for a policy of shape (H, S) or (H, S, A), and None for any other.

    Where H = S = A, a square of integers is a policy for each step only if H is the horizon.
    """
    if not isinstance(policy, np.ndarray | list | tuple):
        return None
    array = policy if isinstance(policy, np.ndarray) else policy_array("policy", policy)
    table = mdp.n_states, mdp.n_actions
    if array.shape == table and not (
        len(array) == horizon and np.asarray(policy).dtype.kind in "iu"
    ):
        return None
    return len(array) if array.size and array.shape[1:] in (table, table[:1]) else None


def given_values(mdp: MDP, name: str, values: Any) -> Floats:
    """A user's number or value per state, with 0 for the terminal states and the sink."""
    if callable(values) or isinstance(values, Mapping) or is_series(values):
        values = _in_order_of_states(mdp, name, values)
    given = _checks.floats(name, values)
    if given.shape not in ((), (mdp.n_states,)):
        raise ValueError(f"{name} has shape {given.shape}, but there are {mdp.n_states:,} states")
    v = np.append(np.where(mdp.terminal, 0.0, given), 0.0)
    for state in np.flatnonzero(~np.isfinite(v))[:1]:
        raise ValueError(f"{name} is {v[state]} in state {mdp.states[state]!r}; it must be finite")
    return v


def _in_order_of_states(mdp: MDP, name: str, labelled: Any) -> Floats:
    lookup = labelled if callable(labelled) else dict(labelled.items()).get
    values = np.zeros(mdp.n_states)
    for index in np.flatnonzero(~mdp.terminal):
        state = mdp.states[index]
        if (value := lookup(state)) is None:
            hint = "; to go by position, pass its .to_numpy()" if is_series(labelled) else ""
            raise ValueError(f"{name} has no value for state {state!r}{hint}")
        values[index] = _checks.real(f"{name} in state {state!r}", value)
    return values


def is_live(problem: Problem) -> Flags:
    """Whether each state has a pair."""
    first = problem.first_pair
    live: Flags = first[1:] > first[:-1]
    return live


def pair_states(problem: Problem) -> Integers:
    """The state of each pair."""
    return np.repeat(np.arange(problem.n_states), np.diff(problem.first_pair))


def expectations(problem: Problem, v: Floats) -> Floats:
    """γ Σ p v(s′) for each pair."""
    return problem.with_rewards(np.zeros(len(problem.reward))).pair_values(v)


def ending_chances(problem: Problem) -> Floats:
    """γ times the probability that each pair ends the episode."""
    return expectations(problem, np.where(is_live(problem), 0.0, 1.0))


def without(chain: Problem, states: Flags) -> Problem:
    """The chain in which these states are terminal too."""
    return chain.follow(np.where(states | ~is_live(chain), NO_PAIR, chain.first_pair[:-1]))
