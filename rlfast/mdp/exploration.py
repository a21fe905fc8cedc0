"""Outcomes from a model written as Python functions, by a search of the states it can reach."""

from array import array
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from rlfast._types import Label
from rlfast.mdp.dynamics import Outcomes, describe_pair
from rlfast.mdp.encoding import encode
from rlfast.mdp.labels import Labels

MAX_OUTCOMES = 100_000_000


def start_weights(start: Any) -> Mapping[Label, float]:
    """A mapping from state to probability, from one, from a list or set of states, or a state."""
    if isinstance(start, Mapping):
        return start
    try:
        states = dict.fromkeys(start if isinstance(start, list | set | range) else [start])
    except TypeError as error:
        raise TypeError(f"a state in start must be hashable, such as a tuple: {error}") from None
    return {state: 1 / len(states) for state in states}


def explore(
    starts: Iterable[Label],
    actions: Callable[[Any], Iterable[Label]] | Iterable[Label],
    outcomes: Callable[[Any, Any], Iterable[Any]],
    max_states: int,
) -> tuple[Labels, Labels, Outcomes]:
    """The states, actions and outcomes of the arguments of ``MDP.from_function``."""
    if not callable(outcomes):
        raise TypeError("outcomes must be a function of a state and an action")
    if not callable(actions) and not isinstance(actions, Iterable):
        raise TypeError(f"actions must be a list, or a function of a state, not {actions!r}")
    shared = () if callable(actions) else tuple(actions)
    queue = list(starts)
    if not queue:
        raise ValueError("start holds no state")
    table = _Table(queue, max_states)
    for state in queue:  # it grows as new states are met
        offered = actions(state) if callable(actions) else shared
        if not isinstance(offered, Iterable):
            raise TypeError(
                f"the actions of state {state!r} are {offered!r}, not a list; [] ends the episode"
            )
        for action in offered:
            queue += table.add(state, action, outcomes(state, action))
    return table.finish()


class _Table:
    """Columns of outcomes, with states and actions numbered as they are met."""

    def __init__(self, starts: list[Label], max_states: int) -> None:
        self._max_states = max_states
        self._states = {state: index for index, state in enumerate(starts)}
        self._queued = set(self._states.values())
        self._actions: dict[Label, int] = {}
        self._pairs = array("q")  # state, action and count of outcomes, in turn
        self._next, self._ends = array("q"), array("b")
        self._probability, self._reward = array("d"), array("d")

    def add(self, state: Label, action: Label, outcomes: Iterable[Any]) -> list[Label]:
        """Record a pair's outcomes. Returns the states that are newly found to need a visit."""
        states, found, before = self._states, [], len(self._next)
        if not isinstance(outcomes, Iterable):
            raise TypeError(
                f"the outcomes of {describe_pair(state, action)} are {outcomes!r}, not a list"
            )
        for outcome in outcomes:
            try:
                probability, successor, reward, ends = (
                    outcome if len(outcome) == 4 else (*outcome, False)
                )
                if probability == 0:
                    continue
                self._probability.append(probability)
                self._reward.append(reward)
                self._ends.append(bool(ends))
                index = states.setdefault(successor, len(states))
            except (TypeError, ValueError) as error:
                raise TypeError(
                    f"{describe_pair(state, action)} has the outcome {outcome!r:.80}; it must be "
                    "(probability, next state, reward) or (probability, next state, reward, "
                    f"terminated), with a hashable state: {error}"
                ) from None
            self._next.append(index)
            if not ends and index not in self._queued:
                self._queued.add(index)
                found.append(successor)
            if index >= self._max_states or len(self._next) > MAX_OUTCOMES:
                raise ValueError(
                    f"the model passed max_states={self._max_states:,}, or {MAX_OUTCOMES:,} "
                    f"outcomes, at state {successor!r:.80}; check that its states are bounded"
                )
        if len(self._next) == before:
            raise ValueError(f"{describe_pair(state, action)} has no outcome")
        chosen = self._actions.setdefault(action, len(self._actions))
        self._pairs.extend((states[state], chosen, len(self._next) - before))
        return found

    def finish(self) -> tuple[Labels, Labels, Outcomes]:
        """The columns, renumbered in the labels' order."""
        if not self._actions:
            raise ValueError("no state in start has an action")
        states, (state_rank,) = encode("state", list(self._states))
        actions, (action_rank,) = encode("action", list(self._actions))
        state, action, count = np.asarray(self._pairs).reshape(-1, 3).T
        outcomes = Outcomes(
            np.repeat(state_rank[state], count),
            np.repeat(action_rank[action], count),
            state_rank[np.asarray(self._next)],
            np.asarray(self._probability),
            np.asarray(self._reward),
            np.asarray(self._ends).astype(bool),
        )
        return states, actions, outcomes
