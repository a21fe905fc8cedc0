"""Games for ``rlfast.mcts``, and what a game of your own must offer."""

from rlfast.games.boards import ConnectFour, TicTacToe
from rlfast.games.open_spiel import OpenSpiel
from rlfast.games.protocol import Game, check_game

__all__ = ["ConnectFour", "Game", "OpenSpiel", "TicTacToe", "check_game"]
