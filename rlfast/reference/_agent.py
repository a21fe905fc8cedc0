"""What every learning rule works with: a Q table, a policy, a step size and random numbers."""

import math
from collections import Counter
from collections.abc import Hashable

from rlfast._fitting import Fitted
from rlfast.exploration import CountBonus, Softmax
from rlfast.learners import Learner, Uniform
from rlfast.reference._random import Random
from rlfast.schedules import Exponential, Linear, PerVisit, Rate

STEP_STREAM, EVENT_STREAM, INITIAL_VALUE_STREAM = range(3)

Row = dict[int, float]  # the value of each legal action


class Schedule:
    """The present value of a rate."""

    def __init__(self, rate: Rate) -> None:
        self._rate = rate
        self._value = rate if isinstance(rate, float) else rate.start

    def at(self, visit: int) -> float:
        """The value at a first, second, ... visit; only ``PerVisit`` depends on that."""
        if not isinstance(self._rate, PerVisit):
            return self._value
        omega, delay = self._rate.omega, self._rate.delay
        if (omega, delay) == (1, 0):
            return self._value / visit
        dropped_bits = max(visit.bit_length() - 10, 0)
        count = visit >> dropped_bits << dropped_bits
        return self._value * math.pow((count + delay) / (1 + delay), -omega)

    def tick(self, clock: str) -> None:
        """Note that one of the "steps" or "episodes" has ended."""
        if isinstance(self._rate, Linear | Exponential) and self._rate.clock == clock:
            factor, increment = self._rate.tick()
            low, high = sorted([self._rate.start, self._rate.end])
            self._value = min(max(self._value * factor + increment, low), high)


class Agent:
    """``q[state][action]`` exists for the legal actions only."""

    def __init__(self, fitted: Fitted, learner: Learner, seed: int, from_transitions: bool) -> None:
        self.gamma = learner.gamma
        self.q = _initial_values(fitted, learner, Random(seed, INITIAL_VALUE_STREAM))
        self.random = Random(seed, STEP_STREAM)
        is_deterministic = fitted.mdp.is_deterministic
        self._alpha = Schedule(
            learner.step_size(is_deterministic=is_deterministic, from_transitions=from_transitions)
        )
        self._behaviour = learner.behaviour(
            is_deterministic=is_deterministic, from_transitions=from_transitions
        )
        self._rate = Schedule(self._behaviour.rate)
        self._updates: Counter[Hashable] = Counter()
        self._visits: Counter[Hashable] = Counter()

    def tick(self, clock: str) -> None:
        """Advance the schedules."""
        self._alpha.tick(clock)
        self._rate.tick(clock)

    def note_step(self, state: int, action: int) -> None:
        """Count a visit, for exploration."""
        self._visits.update([state, (state, action)])

    def step_size(self, *cell: int) -> float:
        """α for one more update of a cell."""
        self._updates[cell] += 1
        return self._alpha.at(self._updates[cell])

    def best(self, state: int) -> float:
        """max Q(state, ·)"""
        return max(self.q[state].values())

    def choose(self, state: int, luck: int) -> int:
        """The action that 32 random bits pick."""
        row, rate = self.q[state], self._rate_in(state)
        require_finite(row)
        match self._behaviour:
            case Softmax():
                weights = self._weights(state)
                point, so_far = luck / 2**32 * total(weights), 0.0
                return next(
                    a for a, weight in weights.items() if (so_far := so_far + weight) > point
                )
            case CountBonus():
                bonus = {
                    a: rate / math.sqrt(n) if (n := self._visits[state, a]) else math.inf
                    for a in row
                }
                return pick(greedy({a: row[a] + bonus[a] for a in row}), luck)
        candidates = list(row) if luck / 2**32 < rate else greedy(row)
        return pick(candidates, luck * 0x9E3779B9 % 2**32)

    def expected(self, state: int) -> float:
        """The mean of Q(state, ·) under the policy."""
        row = self.q[state]
        if isinstance(self._behaviour, Softmax):
            weights = self._weights(state)
            return total({a: weights[a] * row[a] for a in row}) / total(weights)
        best = self.best(state)
        return best + self._rate_in(state) * (total(row) / len(row) - best)

    def probability(self, state: int, action: int) -> float:
        """The chance that the policy takes an action."""
        if isinstance(self._behaviour, Softmax):
            weights = self._weights(state)
            return weights[action] / total(weights)
        epsilon, best = self._rate_in(state), greedy(self.q[state])
        return epsilon / len(self.q[state]) + ((1 - epsilon) / len(best) if action in best else 0)

    def _rate_in(self, state: int) -> float:
        return self._rate.at(self._visits[state] + 1)

    def _weights(self, state: int) -> Row:
        best, temperature = self.best(state), self._rate_in(state)
        if temperature == 0:
            return {a: float(value == best) for a, value in self.q[state].items()}
        return {a: math.exp((value - best) / temperature) for a, value in self.q[state].items()}


def require_finite(row: Row) -> None:
    """Raise an error if a value has overflowed."""
    if not all(map(math.isfinite, row.values())):
        raise FloatingPointError("the learner diverged: its values overflowed")


def greedy(row: Row) -> list[int]:
    """The actions that share the largest value."""
    best = max(row.values())
    return [action for action, value in row.items() if value == best]


def pick(actions: list[int], luck: int) -> int:
    """A uniform choice by 32 random bits."""
    return actions[luck * len(actions) >> 32]


def total(row: Row) -> float:
    """The sum from left to right, as the kernels take it; ``sum`` compensates."""
    so_far = 0.0
    for value in row.values():
        so_far += value
    return so_far


def _initial_values(fitted: Fitted, learner: Learner, random: Random) -> list[Row]:
    def initial(state: int, action: int) -> float:
        if fitted.q0_table is not None:
            return float(fitted.q0_table[state, action])
        if isinstance(q0 := learner.q0, Uniform):
            return q0.low + (q0.high - q0.low) * random.uniform()
        return float(q0)

    return [
        {action: initial(state, action) for action, is_legal in enumerate(legal) if is_legal}
        for state, legal in enumerate(fitted.mdp.legal.tolist())
    ]
