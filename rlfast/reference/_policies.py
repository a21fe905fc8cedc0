"""Softmax policies, with their gradients and their steps."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from rlfast._types import Floats
from rlfast.gradient.learner import Reinforce
from rlfast.reference._random import Random, mix

BASELINE_RATE = 0.1
SHRINKAGE = 0.1
CLIP = 10

Block = str | int  # a layer's name, or the state of a row


class Sight(NamedTuple):
    """What a policy sees: a state's index or an array of features, and the legal actions."""

    observation: Any
    legal: list[int]


class Policy:
    """Blocks of weights, each with a step size of its own. A layer's last column is its bias."""

    def __init__(self, learner: Reinforce, n_actions: int, n_features: int, seed: int) -> None:
        self._learner, self._n_actions, self._seed = learner, n_actions, seed
        self._hidden, self._has_features = learner.hidden_units, n_features > 0
        self._is_table = not self._hidden and not n_features
        width = (self._hidden or n_features) + 1
        self.weights: dict[Block, Floats] = {}
        if not self._is_table:
            self.weights["output"] = np.zeros((n_actions, width))
        if self._hidden and n_features:
            columns = [self._first_weights(row) for row in range(n_features + 1)]
            self.weights["hidden"] = np.column_stack(columns)
        self._value_weights = np.zeros(width)
        self._values: dict[int, float] = defaultdict(float)  # by state in a table, else by time
        self._value_updates: dict[int, int] = defaultdict(int)
        self._count, self._mean, self._squares = 0, np.zeros(n_features), np.zeros(n_features)
        self.restart_steps()

    def restart_steps(self) -> None:
        """Forget the sizes of the gradients so far."""
        self._updates: dict[Block, int] = defaultdict(int)
        self._squared_norms: dict[Block, float] = defaultdict(float)

    def probabilities(self, sight: Sight) -> Floats:
        """The probability of each action."""
        if self._is_table:
            logits = self._row(sight.observation)
        else:
            logits = self.weights["output"] @ self._phi(sight.observation)
        weights = np.zeros(self._n_actions)
        weights[sight.legal] = np.exp(logits[sight.legal] - logits[sight.legal].max())
        return weights / float(weights.sum())

    def value(self, observation: Any, time: int = 0) -> float:
        """The baseline."""
        if self._is_table:
            return self._values[observation]
        return self._values[time] + float(self._value_weights @ self._phi(observation))

    def score(self, sight: Sight, action: int) -> dict[Block, Floats]:
        """∇ log π(action), for the blocks that it depends on."""
        observation = sight.observation
        slopes = np.eye(self._n_actions)[action] - self.probabilities(sight)
        if self._is_table:
            return {observation: slopes}
        phi = self._phi(observation)
        score: dict[Block, Floats] = {"output": np.outer(slopes, phi)}
        unit_slopes = (slopes @ self.weights["output"] * (phi > 0))[:-1]
        if self._hidden and self._has_features:
            score["hidden"] = np.outer(unit_slopes, self._inputs(observation))
        elif self._hidden:
            score[observation] = unit_slopes
        return score

    def reinforce(
        self, sights: list[Sight], actions: list[int], rewards: list[float], alpha: float
    ) -> None:
        """Learn from one episode."""
        gamma, is_first = self._learner.gamma, self._count == 0
        if is_first:
            self.observe(sights)
        returns = list(rewards)
        for t in reversed(range(len(returns) - 1)):
            returns[t] += gamma * returns[t + 1]
        errors = [returns[t] - self.value(sight.observation, t) for t, sight in enumerate(sights)]
        if self._learner.baseline:
            self._fit_baseline([sight.observation for sight in sights], errors)
        self.ascend(sights, actions, [gamma**t * error for t, error in enumerate(errors)], alpha)
        if not is_first:
            self.observe(sights)

    def ascend(
        self, sights: list[Sight], actions: list[int], factors: list[float], alpha: float
    ) -> None:
        """One step up Σ factor · ∇ log π(action)."""
        gradient: dict[Block, Any] = defaultdict(float)
        for sight, action, factor in zip(sights, actions, factors, strict=True):
            for block, score in self.score(sight, action).items():
                gradient[block] += factor * score
        for block, direction in gradient.items():
            count = self._updates[block] = self._updates[block] + 1
            self._squared_norms[block] *= count / (count + 4)
            self._squared_norms[block] += float(np.sum(direction**2))
            size = math.sqrt(self._squared_norms[block]) if self._learner.adaptive else 1
            if size:
                self.weights[block] += alpha / size * direction

    def observe(self, sights: list[Sight]) -> None:
        """Add to the features' means and variances, by Welford's method."""
        for features, _ in sights if self._has_features else ():
            self._count += 1
            deviation = features - self._mean
            self._mean += deviation / self._count
            self._squares += deviation * (features - self._mean)

    def _fit_baseline(self, observations: list[Any], errors: list[float]) -> None:
        grouped = defaultdict(list)
        for t, (observation, error) in enumerate(zip(observations, errors, strict=True)):
            grouped[observation if self._is_table else t].append(error)
        for key, group in grouped.items():
            self._value_updates[key] += 1
            rate = max(BASELINE_RATE, 1 / self._value_updates[key])
            self._values[key] += rate * sum(group) / len(group)
        if not self._is_table:
            phis = np.array([self._phi(observation) for observation in observations])
            pulled = errors - SHRINKAGE * phis @ self._value_weights
            self._value_weights += BASELINE_RATE * (pulled @ phis) / np.sum(phis**2)

    def _inputs(self, features: Floats) -> Floats:
        if self._learner.standardise:
            spread = np.sqrt(self._squares / max(self._count, 1))
            features = (features - self._mean) / np.where(spread > 0, spread, np.inf)
            features = features.clip(-CLIP, CLIP)
        return np.append(features, 1)

    def _phi(self, observation: Any) -> Floats:
        """What the logits and the baseline are linear in."""
        if not self._has_features:
            return np.append(self._row(observation).clip(0), 1)
        inputs = self._inputs(observation)
        return np.append((self.weights["hidden"] @ inputs).clip(0), 1) if self._hidden else inputs

    def _row(self, state: int) -> Floats:
        if state not in self.weights:
            is_table = self._is_table
            self.weights[state] = (
                np.zeros(self._n_actions) if is_table else self._first_weights(state)
            )
        return self.weights[state]

    def _first_weights(self, row: int) -> Floats:
        random = Random(mix(self._seed), row)
        spread = math.sqrt(2 / self._hidden)
        return np.array([spread * random.normal() for _ in range(self._hidden)])
