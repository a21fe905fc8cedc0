"""Small games and models for the tests of tree search, as a user would write them."""

import copy
import itertools

import numpy as np

import rlfast as rl


class Nim:
    """Take one to three counters; the last one wins. Multiples of four are lost."""

    n_moves = 4

    def __init__(self, counters=10):
        self.counters, self.to_play = counters, 0

    @property
    def is_over(self):
        return self.counters == 0

    @property
    def winner(self):
        return 1 - self.to_play

    def legal_moves(self):
        return range(1, min(self.counters, 3) + 1)

    def play(self, move):
        self.counters -= move
        self.to_play = 1 - self.to_play

    def copy(self):
        return copy.copy(self)


class Spending:
    """``players`` pick digits in turn; the second's count against the first. Turns may repeat."""

    n_moves = 3

    def __init__(self, players, unit=1.0):
        self.players, self.unit, self.picks = players, unit, ()

    @property
    def to_play(self):
        return self.players[len(self.picks)]

    @property
    def is_over(self):
        return len(self.picks) == len(self.players)

    @property
    def score(self):
        pairs = zip(self.picks, self.players, strict=True)
        return self.unit * sum(-pick if player else pick for pick, player in pairs)

    def legal_moves(self):
        return [0, 1, 2]

    def play(self, move):
        self.picks += (move,)

    def copy(self):
        return copy.copy(self)


class Reroll:
    """Keep a die's face (move 0) or throw again (1), at most twice. The score is the face."""

    n_moves, to_play = 2, 0

    def __init__(self, face):
        self.score, self.throws, self.is_over, self.in_the_air = face, 2, False, False

    def legal_moves(self):
        return [0, 1]

    def chance_outcomes(self):
        return [(face, 1 / 6) for face in range(1, 7)] if self.in_the_air else []

    def play(self, move):
        if self.in_the_air:
            self.score, self.throws = move, self.throws - 1
        self.is_over = self.throws == 0 or move == 0
        self.in_the_air = not self.in_the_air and move == 1

    def copy(self):
        return copy.copy(self)


def random_model(seed, n_states=8, n_actions=3, n_successors=3):
    """A model in which a fifth of the pairs are illegal and a tenth of the outcomes end."""
    random = np.random.default_rng(seed)
    pairs = itertools.product(range(n_states), range(n_actions))
    pairs = [(s, a) for s, a in pairs if a == s % n_actions or random.random() < 0.8]
    state, action = np.repeat(pairs, n_successors, axis=0).T
    return rl.MDP.from_outcomes(
        state,
        action,
        random.integers(n_states, size=len(state)),
        random.dirichlet(np.ones(n_successors), len(pairs)).ravel(),
        random.uniform(-0.5, 1, len(state)),
        reward_std=seed % 2,
        terminated=random.random(len(state)) < 0.1,
    )
