"""The model inside a Gymnasium environment that publishes one as ``P``."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from rlfast._extras import import_extra

# Wrappers that leave observations, actions and rewards alone.
_TRANSPARENT_WRAPPERS = (
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
    "TimeLimit",
)


class NoModelError(ValueError):
    """An environment's behaviour is not all in a table."""

    def __str__(self) -> str:
        return f"{self.args[0]}; pass the environment itself to train to learn it live"


@contextmanager
def opened(env_or_id: Any, **options: Any) -> Iterator[Any]:
    """The environment itself, or one made from an id and closed afterwards."""
    gymnasium = import_extra("gymnasium", "gym")
    if isinstance(env_or_id, str):
        try:
            env = gymnasium.make(env_or_id, **options)
        except gymnasium.error.Error as error:
            raise ValueError(f"Gymnasium cannot make {env_or_id!r}: {error}") from error
        with env:
            yield env
    elif not isinstance(env_or_id, gymnasium.Env):
        raise TypeError(f"expected a Gymnasium Env or its id, not {type(env_or_id).__name__}")
    elif options:
        raise TypeError(f"options ({', '.join(options)}) go with an id, not with a made Env")
    else:
        yield env_or_id


def arguments_of_environment(env_or_id: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of ``MDP.from_outcomes`` that describe an environment."""
    with opened(env_or_id, **options) as env:
        return _arguments(env.unwrapped, _time_limit(import_extra("gymnasium", "gym"), env))


def _arguments(env: Any, time_limit: int | None) -> dict[str, Any]:
    if not hasattr(env, "P"):
        raise NoModelError(f"{type(env).__name__} has no transition table P")
    if getattr(env, "fickle_passenger", False):
        raise NoModelError("the table P leaves out fickle_passenger")
    rows = [
        (state, action, *outcome)
        for state, by_action in _items(env.P)
        for action, outcomes in _items(by_action)
        for outcome in outcomes
    ]
    if {len(row) for row in rows} != {6}:
        raise ValueError("P[state][action] must list (probability, next state, reward, terminated)")
    names = "state", "action", "probability", "next_state", "reward", "terminated"
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    return {**columns, "start": _start(env), "time_limit": time_limit}


def _items(table: Any) -> Any:
    return table.items() if hasattr(table, "items") else enumerate(table)


def _start(env: Any) -> dict[int, float]:
    if hasattr(env, "initial_state_distrib"):
        weights = np.asarray(env.initial_state_distrib)
        return {int(state): weights[state] for state in np.flatnonzero(weights)}
    raise NoModelError(
        f"{type(env).__name__} has no initial_state_distrib, so its start is unknown"
    )


def _time_limit(gymnasium: Any, env: Any) -> int | None:
    """The tightest limit among the wrappers, none of which may change what ``P`` says."""
    transparent = [getattr(gymnasium.wrappers, name) for name in _TRANSPARENT_WRAPPERS]
    limits = []
    while isinstance(env, gymnasium.Wrapper):
        if type(env) not in transparent:
            raise NoModelError(f"the table P leaves out the wrapper {type(env).__name__}")
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)
        env = env.env
    return min(limits, default=None)
