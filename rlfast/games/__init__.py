"""Games for ``rlfast.mcts``, and what a game of your own must offer."""

from rlfast.games.boards import ConnectFour, TicTacToe

__all__ = ["ConnectFour", "TicTacToe"]
