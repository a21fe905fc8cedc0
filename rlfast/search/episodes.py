"""The episode that a search plans: where it starts, its discount and its horizon."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlfast import _checks
from rlfast.mdp import MDP, Log
from rlfast.simulators import CompiledEnv

MAX_HORIZON = 1_000_000
UNDISCOUNTED_HORIZON = 10_000
NEGLIGIBLE_DISCOUNT = 1e-4


class Episode(NamedTuple):
    """``state`` is an MDP's index, or a compiled environment's bytes."""

    state: Any
    gamma: float
    horizon: int


def episode_of(problem: Any, state: Any, gamma: Any, horizon: Any) -> Episode | None:
    """The checked arguments of a search in a decision problem, or None for a game."""
    if isinstance(problem, Log):
        raise TypeError("a search needs an MDP, not a Log; pass log.to_mdp()")
    if not isinstance(problem, MDP | CompiledEnv):
        if any(argument is not None for argument in (state, gamma, horizon)):
            raise TypeError(
                "state, gamma and horizon are for an MDP or a CompiledEnv, "
                f"not for {type(problem).__name__}"
            )
        return None
    if gamma is None:
        raise TypeError("planning needs gamma, the discount")
    gamma = _checks.real("gamma", gamma, 0, 1)
    if horizon is None:
        horizon = _usual_horizon(problem, gamma)
    horizon = _checks.integer("horizon", horizon, 1, MAX_HORIZON)
    if isinstance(problem, MDP):
        return Episode(_state_index(problem, state), gamma, horizon)
    if state is None:
        raise TypeError("planning needs state: one that env.reset() or env.step() returned")
    return Episode(problem._block_of(state), gamma, horizon)


def _usual_horizon(problem: MDP | CompiledEnv, gamma: float) -> int:
    if gamma == 1:
        limit = problem.time_limit if isinstance(problem, CompiledEnv) else None
        return min(limit or UNDISCOUNTED_HORIZON, MAX_HORIZON)
    steps = math.log(NEGLIGIBLE_DISCOUNT, gamma) if gamma else 1
    return min(math.ceil(steps), MAX_HORIZON)


def _state_index(mdp: MDP, state: Any) -> int:
    if state is None:
        starts = np.flatnonzero(mdp.start)
        if len(starts) > 1:
            raise TypeError(f"planning needs state, since the model has {len(starts):,} starts")
        return int(starts[0])
    index = mdp.states.locate("state", state)
    if mdp.terminal[index]:
        raise ValueError(f"state {state!r} is terminal, so there is no action to choose")
    return index
