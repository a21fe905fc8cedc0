"""Many games at once, so that each call of a network sees a large batch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from rlfast import _core, neural
from rlfast._types import Floats, Integers
from rlfast.go import features
from rlfast.go.board import Board, kernel_boards
from rlfast.go.training.networks import PolicyNetwork


class Decisions(NamedTuple):
    """Moves that one player made, each in the symmetry in which it saw the board."""

    player: int
    games: Integers
    words: features.Words
    moves: Integers


def max_moves(size: int) -> int:
    """The length at which a game of self-play is scored as it stands."""
    return 2 * size * size + 2


def play(
    boards: Sequence[Board],
    players: Sequence[PolicyNetwork | None],
    schedule: Integers,
    random: np.random.Generator,
) -> Iterator[Decisions]:
    """Play new games in step with each other, and yield the decisions as they are made.

    Args:
        boards: The games, which are changed.
        players: Policies, which are sampled over the sensible moves. None plays at random.
        schedule: (games, moves) indices into ``players``.
        random: The source of every draw.
    """
    positions, size = kernel_boards(boards), boards[0].size
    is_going = np.ones(len(boards), bool)
    for turn in schedule.T:
        for player in np.unique(turn[is_going]).tolist():
            games = np.flatnonzero(is_going & (turn == player))
            batch = [positions[game] for game in games.tolist()]
            symmetries = random.integers(features.N_SYMMETRIES, size=len(batch))
            words = features.transform(_core.go.planes(batch), symmetries)
            moves = _choose(players[player], words, random)
            yield Decisions(player, games, words, moves)
            played = features.transform_moves(moves, size, symmetries, inverse=True)
            is_going[games] = _core.go.play_each(batch, played.tolist())


def outcomes(boards: Sequence[Board]) -> Floats:
    """1 where black has the higher score as the stones stand, -1 where white has, and else 0."""
    signs: Floats = np.sign(_core.go.areas(kernel_boards(boards)).sum(1) - boards[0].komi)
    return signs


def _choose(
    policy: PolicyNetwork | None, words: features.Words, random: np.random.Generator
) -> Integers:
    allowed = features.allowed_moves(words)
    if policy is None:
        moves: Integers = (allowed * (1 - random.random(allowed.shape))).argmax(1)
        return moves
    generator = torch.Generator(next(policy.parameters()).device)
    generator.manual_seed(int(random.integers(2**63)))
    planes = torch.from_numpy(features.unpack(words))
    return neural.sample_actions(policy, planes, legal=allowed, generator=generator).cpu().numpy()
