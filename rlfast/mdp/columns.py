"""Outcomes from labelled columns."""

from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._types import Floats
from rlfast.mdp.dynamics import Outcomes
from rlfast.mdp.encoding import encode
from rlfast.mdp.labels import Labels


def outcomes_of_columns(
    state: Any,
    action: Any,
    next_state: Any,
    probability: Any,
    reward: Any,
    terminated: Any,
    reward_std: Any,
) -> tuple[Labels, Labels, Outcomes]:
    """The states, actions and outcomes of the arguments of ``MDP.from_outcomes``."""
    if hasattr(state, "__len__") and not len(state):
        raise ValueError("a model needs at least one outcome")
    states, (source, target) = encode("state", state, next_state)
    actions, (choice,) = encode("action", action)
    rows = len(source)
    _check_length("action", choice, rows)
    _check_length("next_state", target, rows)
    ends = _numbers("terminated", False if terminated is None else terminated, rows)
    if not ((ends == 0) | (ends == 1)).all():
        raise ValueError("terminated must hold only True and False, or 1 and 0")
    outcomes = Outcomes(
        source,
        choice,
        target,
        _numbers("probability", probability, rows),
        _numbers("reward", reward, rows),
        ends == 1,
        None if reward_std is None else _numbers("reward_std", reward_std, rows),
    )
    return states, actions, outcomes


def _numbers(name: str, values: Any, rows: int) -> Floats:
    column = _checks.floats(name, values)
    if column.ndim:
        _check_length(name, column, rows)
    return np.broadcast_to(column, rows)


def _check_length(name: str, column: Any, rows: int) -> None:
    if column.shape != (rows,):
        raise ValueError(f"{name} has shape {column.shape}, but state has {rows:,} rows")
