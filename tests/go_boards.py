"""Go positions from diagrams and from random play."""

import random

import pytest

from rlfast import go
from rlfast.go.remote import find_program

GNU_GO = ["gnugo", "--mode", "gtp", "--chinese-rules", "--positional-superko"]
needs_gnu_go = pytest.mark.skipif(find_program("gnugo") is None, reason="GNU Go is not installed")


def drawn(diagram, **options):
    marks = "".join(diagram.split())
    black, white = ([i for i, mark in enumerate(marks) if mark == stone] for stone in "XO")
    return go.Board(round(len(marks) ** 0.5), black=black, white=white, **options)


def random_game(size, seed, length):
    """Yields the board before each move, and the move. Passes are rare, and never end the game."""
    board, chance = go.Board(size), random.Random(seed)
    for _ in range(length):
        moves = board.legal_moves()
        if board.passes and len(moves) == 1:
            return
        move = chance.choice(moves[:-1] if board.passes else moves)
        yield board, move
        board.play(move)


def names(board, moves):
    return {board.vertex(move) for move in moves}


# Black has the left and white the right. B2 and H8 are dead: 45 points to 36.
FINISHED = """
    . . . . X O . . .
    . . . . X O . X .
    . . X . X O . . .
    . . . . X O O O O
    X X X X X O . . .
    . . . . X O . O .
    . . X . X O . . .
    . O . . X O . O .
    . . . . X O . . .
"""
