"""Which stones are dead at the end of a game, by the verdict of rollouts."""

import numpy as np

from rlfast._types import Floats
from rlfast.go import features
from rlfast.go.board import Board, checked_board
from rlfast.go.model import load_model

_ROLLOUTS = 200  # with each player to move
_DEAD_BELOW = -0.4  # a chain in seki is worth about 0 to its owner


def final_ownership(board: Board) -> Floats:
    """Who wins each point if play goes on, whoever starts. One position always gives one answer."""
    game = checked_board(board).copy()
    game.patterns = board.patterns or load_model().patterns
    total = np.zeros((board.size, board.size))
    for player in 0, 1:
        game.resume(player)
        total += game.ownership(_ROLLOUTS, seed=player, threads=1, progress=False)
    return total / 2


def dead_stones(board: Board) -> list[int]:
    """The stones that would be captured if play went on, for ``Board.score``."""
    return dead_by(board, final_ownership(board))


def dead_by(board: Board, ownership: Floats) -> list[int]:
    """The stones of the chains that ``ownership`` gives to their enemy."""
    held = (ownership * board.stones).ravel()
    return sorted(s for chain in chains(board) if held[chain].mean() < _DEAD_BELOW for s in chain)


def chains(board: Board) -> list[list[int]]:
    """Each set of connected stones."""
    colours = board.stones.ravel().tolist()
    unseen = {point for point, colour in enumerate(colours) if colour}
    found = []
    while unseen:
        chain = [min(unseen)]
        unseen.remove(chain[0])
        for stone in chain:  # which grows
            joined = [
                p for p in _around(stone, board.size) & unseen if colours[p] == colours[stone]
            ]
            unseen.difference_update(joined)
            chain += joined
        found.append(sorted(chain))
    return found


def statuses(board: Board) -> dict[str, list[list[int]]]:
    """The chains that are "alive", "dead" and in "seki"."""
    dead = set(dead_stones(board))
    words, colours = features.encode([board])[0], board.stones.ravel()
    is_fatal = [features.plane(words, name) for name in ("liberties after 1", "enemy self-atari")]
    shunned = {  # the liberties that living chains share, and that neither side can fill
        point
        for point in np.flatnonzero(is_fatal[0] & is_fatal[1]).tolist()
        if {colours[near] for near in _around(point, board.size) - dead} >= {1, -1}
    }
    found: dict[str, list[list[int]]] = {"alive": [], "dead": [], "seki": []}
    for chain in chains(board):
        is_in_seki = any(_around(stone, board.size) & shunned for stone in chain)
        found["dead" if chain[0] in dead else "seki" if is_in_seki else "alive"].append(chain)
    return found


def _around(point: int, size: int) -> set[int]:
    row, column = divmod(point, size)
    near = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
    return {r * size + c for r, c in near if 0 <= r < size and 0 <= c < size}
