"""Policies as users give them, asked about one state of a simulator at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from rlfast._types import Floats
from rlfast.mdp.dynamics import SUM_TOLERANCE, describe_pair
from rlfast.simulators.simulation import Simulation

# From a state's key and its legal flags to the probability of each action.
type Weigh = Callable[[int, Sequence[bool]], list[float]]

_REMEMBERED = 2**16  # states, so that the runs of a sweep seldom ask the user's function again


def weigher(simulation: Simulation, policy: Any, name: str) -> Weigh:
    """A policy in any form that ``evaluate`` takes, except "uniform"."""
    actions = simulation.actions
    if isinstance(policy, np.ndarray):
        shape = simulation.table_shape()
        if policy.shape not in (shape, shape[:1]):
            raise ValueError(
                f"{name} has shape {policy.shape}; it must be {shape[:1]} for action indices or "
                f"{shape} for probabilities"
            )

    def choice_in(key: int, state: Any) -> list[float]:
        if isinstance(policy, np.ndarray):
            row = policy[key] if policy.ndim == 2 else np.arange(len(actions)) == policy[key]
            return list(map(float, row))
        if not callable(policy) and state not in policy:
            raise ValueError(f"{name} has no action for state {state!r}")
        choice = policy(state) if callable(policy) else policy[state]
        weights = [0.0] * len(actions)
        for action, weight in choice.items() if isinstance(choice, Mapping) else [(choice, 1)]:
            weights[actions.locate("action", action)] = float(weight)
        return weights

    @lru_cache(_REMEMBERED)
    def checked(key: int, legal: tuple[bool, ...]) -> list[float]:
        (state,) = simulation._partition.labels(np.array([key], np.uint64))
        weights = choice_in(key, state)
        for action, (weight, is_legal) in enumerate(zip(weights, legal, strict=True)):
            if weight != 0 and not (is_legal and weight > 0):
                where = describe_pair(state, actions[action])
                illegal = "" if is_legal else ", which is not legal,"
                raise ValueError(f"{name} gives {where}{illegal} the probability {weight}")
        if abs(sum(weights) - 1) > SUM_TOLERANCE:
            raise ValueError(
                f"the probabilities of {name} in state {state!r} sum to {sum(weights):.9g}, not 1"
            )
        return weights

    return lambda key, legal: checked(key, tuple(legal))


def target_table(simulation: Simulation, target: Any) -> Floats | None:
    """A fixed ``target`` as (S, A) probabilities, or None if there is none."""
    if target is None:
        return None
    n_states, n_actions = shape = simulation.table_shape()
    if isinstance(target, str):
        return np.full(shape, 1 / n_actions)
    weigh = weigher(simulation, target, "target")
    return np.array([weigh(key, [True] * n_actions) for key in range(n_states)])
