"""Ways to explore, for a learner's ``exploration``. Each ranges over the legal actions only."""

import math
from dataclasses import dataclass

from rlfast._archive import Saveable
from rlfast.schedules import Rate, checked_rate


@dataclass(frozen=True)
class EpsilonGreedy(Saveable):
    """A uniform action with probability ``epsilon``; else a greedy one, with ties at random."""

    epsilon: Rate = 0.1

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilon", checked_rate("epsilon", self.epsilon, 1))

    @property
    def rate(self) -> Rate:
        """The one parameter, under the name that all three kinds share."""
        return self.epsilon


@dataclass(frozen=True)
class Softmax(Saveable):
    """Each action with a probability proportional to ``exp(Q / temperature)``."""

    temperature: Rate = 1.0

    def __post_init__(self) -> None:
        rate = checked_rate("temperature", self.temperature, math.inf, positive=True)
        object.__setattr__(self, "temperature", rate)

    @property
    def rate(self) -> Rate:
        """The one parameter, under the name that all three kinds share."""
        return self.temperature


@dataclass(frozen=True)
class CountBonus(Saveable):
    """Greedy on ``Q + scale / sqrt(N)``, where N counts the pair's visits; untried actions first.

    The bonus guides the choice of action and stays out of Q.
    """

    scale: Rate = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", checked_rate("scale", self.scale, math.inf))

    @property
    def rate(self) -> Rate:
        """The one parameter, under the name that all three kinds share."""
        return self.scale


type Exploration = EpsilonGreedy | Softmax | CountBonus
