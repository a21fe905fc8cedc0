"""A game against the engine, in the terminal."""

from rlfast.go import points, scoring
from rlfast.go.board import Board
from rlfast.go.engine import Engine


def play_in_terminal(engine: Engine, board: Board, human: int) -> str | None:
    """Play on ``board`` to the end, and return the result; None if the player leaves first."""
    print(f"You are {points.PLAYER_NAMES[human]} ({'XO'[human]}). Komi is {board.komi:g}.")
    print("Type a point such as D4, or pass, undo, resign or quit.")
    while not board.is_over:
        mover = board.to_play
        if mover != human:
            if (move := engine.choose(board)) is None:
                print("rlfast resigns.")
                return f"{'WB'[mover]}+R"
            board.play(move)
            print(f"rlfast plays {board.vertex(move)}.")
        elif (word := _take_turn(board)) in ("resign", "quit"):
            return f"{'WB'[mover]}+R" if word == "resign" else None
    dead = scoring.dead_stones(board)
    print(f"\n{board}\nDead stones: {' '.join(map(board.vertex, dead)) or 'none'}.")
    return points.result_of(board.score(dead))


def _take_turn(board: Board) -> str:
    """Ask until the player types something that can be done, do it, and return it."""
    print(f"\n{board}")
    human = board.to_play
    while True:
        try:
            word = input("Your move: ").strip().lower()
            if word == "undo":
                if all(player != human for player, _ in board.moves):
                    raise ValueError("there is no move of yours to take back")
                board.undo()
                while board.to_play != human:
                    board.undo()
            elif word not in ("resign", "quit"):
                board.play(word)
        except EOFError:
            return "quit"
        except ValueError as error:
            print(error)
        else:
            return word
