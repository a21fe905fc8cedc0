"""Policies as users give them, and the chain that a model becomes under one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats
from rlfast.mdp.dynamics import SUM_TOLERANCE, Outcomes, describe_pair
from rlfast.mdp.labels import Labels
from rlfast.mdp.model import MDP


def pair_probabilities(mdp: MDP, policy: Any, name: str = "policy") -> Floats:
    """The probability with which a policy takes each legal pair, in the order of ``dynamics``.

    A policy is an action index per state, an (S, A) array of probabilities, a mapping or function
    from a state's label to an action's label or to ``{action: probability}``, or ``"uniform"``.
    What it says of terminal states is ignored.
    """
    d = mdp.dynamics
    pair_states = d.pair_states()
    if isinstance(policy, str):
        _checks.one_of(name, policy, ["uniform"])
        return 1 / np.diff(d.first_pair)[pair_states]
    if is_series(policy):
        policy = dict(policy.items())
    if isinstance(policy, Mapping) or callable(policy):
        policy = _table_of_labelled(mdp, policy, name)
    table = policy_array(name, policy)
    if table.shape == (mdp.n_states,):
        weights = (table[pair_states] == d.action).astype(np.float64)
    elif table.shape == (mdp.n_states, mdp.n_actions):
        weights = table[pair_states, d.action]
        is_wrong = np.where(mdp.legal, ~(table >= 0), table != 0) & ~mdp.terminal[:, None]
        for s, a in np.argwhere(is_wrong)[:1]:
            where = describe_pair(mdp.states[s], mdp.actions[a])
            illegal = "" if mdp.legal[s, a] else ", which is not legal,"
            raise ValueError(f"{name} gives {where}{illegal} the probability {table[s, a]}")
    else:
        raise ValueError(
            f"{name} has shape {table.shape}; it must be {(mdp.n_states,)} for action indices "
            f"or {(mdp.n_states, mdp.n_actions)} for probabilities"
        )

    total = np.bincount(pair_states, weights, mdp.n_states)
    for s in np.flatnonzero((np.abs(total - 1) > SUM_TOLERANCE) & ~mdp.terminal)[:1]:
        state = f"state {mdp.states[s]!r}"
        if table.ndim == 1:
            raise ValueError(f"{name} takes action index {table[s]:g}, not legal in {state}")
        raise ValueError(f"the probabilities of {name} in {state} sum to {total[s]:.9g}, not 1")
    normalised: Floats = weights / total[pair_states]
    return normalised


def is_series(given: object) -> bool:
    """Whether it is a pandas Series, which is in labels, and in any order."""
    return hasattr(given, "items") and getattr(given, "ndim", None) == 1


def policy_array(name: str, policy: Any) -> Floats:
    """A policy that is not in labels, as numbers."""
    try:
        return _checks.floats(name, policy)
    except (TypeError, ValueError) as error:
        if hasattr(policy, "policy"):
            raise TypeError(f"{name} is a {type(policy).__name__}; pass its .policy") from None
        raise type(error)(f"{error}; give labels as a mapping from state to action") from None


def chain_under(mdp: MDP, policy: Any) -> MDP:
    """The Markov reward process of following a policy: the same states, and a single action."""
    d = mdp.dynamics
    pair = d.outcome_pairs()
    probability = pair_probabilities(mdp, policy)[pair] * d.probability
    outcomes = Outcomes(
        d.pair_states()[pair],
        np.zeros_like(pair),
        d.next_state,
        probability,
        d.reward,
        d.terminated,
        d.reward_std if len(d.reward_std) else None,
    )
    return MDP._from_indices(
        mdp.states, Labels(("follow",)), outcomes, start=mdp.start, time_limit=mdp.time_limit
    )


def _table_of_labelled(mdp: MDP, policy: Any, name: str) -> Floats:
    table, what = np.zeros(mdp.table_shape()), f"a probability in {name}"
    for s in np.flatnonzero(~mdp.terminal):
        state = mdp.states[s]
        if not callable(policy) and state not in policy:
            raise ValueError(f"{name} has no action for state {state!r}")
        choice = policy(state) if callable(policy) else policy[state]
        if not isinstance(choice, Mapping):
            table[s, mdp.actions.locate("action", choice)] = 1
            continue
        for action, weight in choice.items():
            table[s, mdp.actions.locate("action", action)] = _checks.real(what, weight)
    return table
