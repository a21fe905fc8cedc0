"""Draws a model's outcomes from alias tables, as the kernels do."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from rlfast.mdp import MDP
from rlfast.reference._random import Random


class Step(NamedTuple):
    """What an action led to."""

    next_state: int
    reward: float
    terminated: bool


class Alias:
    """A distribution over k outcomes as max(k - 1, 1) equally likely slots of two outcomes each."""

    def __init__(self, probabilities: Sequence[float]) -> None:
        count = len(probabilities) - 1
        share = [probability * count for probability in probabilities]
        small = [i for i, size in enumerate(share) if size < 1]
        large = [i for i, size in enumerate(share) if size >= 1]
        self._slots = [] if count else [(0, 0, 0)]
        for slot in range(count):
            first = (small or large).pop()
            second = (large or small).pop()
            edge = min(max((slot + share[first]) / count, 0), 1)
            self._slots.append((int(edge * 2**32), first, second))
            share[second] -= 1 - share[first]
            (small if share[second] < 1 else large).append(second)

    def draw(self, luck: int) -> int:
        """The outcome that 32 random bits pick."""
        threshold, first, second = self._slots[luck * len(self._slots) >> 32]
        return first if luck < threshold else second


class Sampler:
    """Starts and steps of a model, in indices."""

    def __init__(self, mdp: MDP) -> None:
        self._dynamics = mdp.dynamics
        self._starts = np.flatnonzero(mdp.start).tolist()
        self._start_alias = Alias(mdp.start[self._starts].tolist())
        self._outcomes = cache(self._find_outcomes)

    def start(self, luck: int) -> int:
        """The first state of an episode."""
        state: int = self._starts[self._start_alias.draw(luck)]
        return state

    def step(self, state: int, action: int, luck: int, noise: Random) -> Step:
        """The outcome that 32 random bits pick, with noise on its reward if it has any."""
        d = self._dynamics
        first, alias = self._outcomes(state, action)
        outcome = first + alias.draw(luck)
        reward = float(d.reward[outcome])
        if len(d.reward_std) and d.reward_std[outcome]:
            reward += float(d.reward_std[outcome]) * noise.normal()
        return Step(int(d.next_state[outcome]), reward, bool(d.terminated[outcome]))

    def _find_outcomes(self, state: int, action: int) -> tuple[int, Alias]:
        d = self._dynamics
        pairs = range(d.first_pair[state], d.first_pair[state + 1])
        pair = next(pair for pair in pairs if d.action[pair] == action)
        first, end = d.first_outcome[pair : pair + 2].tolist()
        return first, Alias(d.probability[first:end].tolist())


def find_endless_state(mdp: MDP) -> int | None:
    """A state that episodes can reach and from which no actions ever end one, if there is any."""
    d = mdp.dynamics
    sources = d.pair_states()[d.outcome_pairs()]
    moves = np.column_stack([sources, d.next_state])[~d.terminated]
    reachable = _spread(np.flatnonzero(mdp.start).tolist(), moves.tolist())
    can_end = _spread(sources[d.terminated].tolist(), moves[:, ::-1].tolist())
    return min(reachable - can_end, default=None)


def _spread(first: list[int], edges: list[list[int]]) -> set[int]:
    """The states that the edges lead to from some first ones, those included."""
    successors = defaultdict(list)
    for state, successor in edges:
        successors[state].append(successor)
    found: set[int] = set()
    waiting = list(first)
    while waiting:
        if (state := waiting.pop()) not in found:
            found.add(state)
            waiting += successors[state]
    return found
