"""Games, models and compiled environments behind the one interface that the search uses."""

import copy
import math
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from rlfast.games.rules import PythonRules
from rlfast.mdp import MDP, Labels
from rlfast.reference._random import Random
from rlfast.reference._sampling import Sampler
from rlfast.search.episodes import Episode


class Rules(NamedTuple):
    """What holds for a whole search. ``show`` turns a list of positions into a batch."""

    actions: Labels
    win: float = math.inf
    discount: float = 1.0
    has_chance: bool = True
    is_markov: bool = True
    is_continuous: bool = False
    show: Any = None


class GamePosition:
    """A game, which pays player 0 when it ends. Its key is the way to it."""

    def __init__(self, game: Any, rules: PythonRules, key: tuple[Any, ...] = ()) -> None:
        self.game, self.rules, self.key = game, rules, key

    @property
    def sign(self) -> int:
        return 1 if self.game.to_play == 0 else -1

    @property
    def is_over(self) -> bool:
        return bool(self.game.is_over)

    def legal_moves(self) -> list[int]:
        return list(self.game.legal_moves())

    def play(self, move: int, random: Random) -> float:
        self.game.play(move)
        self.key += (move,)
        while self.rules.has_chance and not self.is_over:
            outcome = self.rules.play_chance(self.game, random.uniform())
            if outcome is None:
                break
            self.key += (outcome,)
        return self.rules.score(self.game) if self.is_over else 0.0

    def copy(self) -> GamePosition:
        return GamePosition(self.game.copy(), self.rules, self.key)

    def shown(self) -> Any:
        return self.game.copy()


class _EpisodePosition:
    """A state of a decision problem, with the steps that are left to plan for."""

    sign = 1

    def __init__(self, problem: Any, episode: Episode) -> None:
        self.problem, self.state, self.steps_left = problem, episode.state, episode.horizon

    @property
    def key(self) -> Any:
        return self.state, self.steps_left

    @property
    def is_over(self) -> bool:
        return self.steps_left == 0

    def copy(self) -> Self:
        return copy.copy(self)

    def _arrive(self, state: Any, has_ended: bool) -> None:
        self.state, self.steps_left = state, 0 if has_ended else self.steps_left - 1


class ModelPosition(_EpisodePosition):
    """A state of an MDP. Rewards are their means, since noise does not change a plan."""

    def __init__(self, mdp: MDP, episode: Episode) -> None:
        super().__init__(mdp, episode)
        self.sampler = Sampler(replace(mdp, dynamics=mdp.dynamics._replace(reward_std=np.empty(0))))

    def legal_moves(self) -> list[int]:
        d = self.problem.dynamics
        return list(d.action[d.first_pair[self.state] : d.first_pair[self.state + 1]].tolist())

    def play(self, move: int, random: Random) -> float:
        step = self.sampler.step(self.state, move, random.next() >> 32, random)
        self._arrive(step.next_state, step.terminated)
        return step.reward

    def shown(self) -> Any:
        return self.problem.states[self.state]


class SimulatorPosition(_EpisodePosition):
    """A state of a compiled environment, as bytes."""

    def legal_moves(self) -> list[int]:
        return list(self.problem.legal_actions(self.state))

    def play(self, move: int, random: Random) -> float:
        step = self.problem.step(self.state, move, seed=random.next())
        self._arrive(step.state.tobytes(), step.terminated or step.truncated)
        return float(step.reward)

    def shown(self) -> Any:
        return self.problem._state_of(self.state)


Position = GamePosition | ModelPosition | SimulatorPosition


def start_of(problem: Any, episode: Episode | None) -> tuple[Position, Rules]:
    """The root of a search, and its rules."""
    if episode is None:
        game = PythonRules(problem)
        game.require_turn()
        rules = Rules(Labels(range(game.n_moves)), game.win, 1.0, game.has_chance, is_markov=False)
        return GamePosition(game.root, game), rules
    if isinstance(problem, MDP):
        return ModelPosition(problem, episode), Rules(problem.actions, discount=episode.gamma)
    rules = Rules(Labels(range(problem.n_actions)), discount=episode.gamma, show=np.stack)
    is_continuous = problem.n_features > 0 and not problem._kernel.restricts_actions
    return SimulatorPosition(problem, episode), rules._replace(is_continuous=is_continuous)
