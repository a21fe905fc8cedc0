"""One game between two GTP engines, under this package's rules."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from rlfast.go import points
from rlfast.go.board import Board
from rlfast.go.gtp import GtpError
from rlfast.go.remote import EngineFailure

_CLEANUP = "kgs-genmove_cleanup"


class Speaker(Protocol):
    """Anything that answers GTP commands."""

    def ask(self, command: str) -> str: ...


class Outcome(NamedTuple):
    """How a game ended.

    Attributes:
        board: The last position, with all the moves.
        winner: 0 for black, 1 for white, None for a draw.
        result: As SGF writes it: ``"B+2.5"``, ``"W+R"``, or ``"B+F"`` for a forfeit.
        reason: Why the game was forfeited, or None.
    """

    board: Board
    winner: int | None
    result: str
    reason: str | None = None


class _Forfeit(Exception):
    def __init__(self, player: int, reason: object) -> None:
        super().__init__(f"{points.PLAYER_NAMES[player]} forfeits: {reason}")
        self.player = player


def referee(start: Board, engines: Sequence[Speaker]) -> Outcome:
    """Play a game from a setup. ``engines`` are black and white, and may be one and the same.

    After two passes both are asked for the dead stones. If they disagree, they play on to capture
    them, and the stones then count as they stand. An engine that fails, refuses a command or plays
    an illegal move forfeits.
    """
    game = _Game(start.start(), engines)
    try:
        return game.play()
    except _Forfeit as forfeit:
        return game.lost_by(forfeit.player, "F", str(forfeit))


class _Game:
    def __init__(self, board: Board, engines: Sequence[Speaker]) -> None:
        self._board, self._engines = board, engines
        self._listeners = [0] if engines[0] is engines[1] else [0, 1]

    def play(self) -> Outcome:
        board = self._board
        self._set_up()
        if not self._play_until_passes(["genmove", "genmove"]):
            return self.lost_by(board.to_play, "R")
        dead, *others = (self._dead_stones(player) for player in self._listeners)
        if others and others[0] != dead:
            dead = set()
            knows = [self._ask(p, f"known_command {_CLEANUP}", "false") == "true" for p in (0, 1)]
            board.resume(board.to_play)
            if not self._play_until_passes([_CLEANUP if known else "genmove" for known in knows]):
                return self.lost_by(board.to_play, "R")
        score = board.score(dead)
        return Outcome(board, None if score == 0 else int(score < 0), points.result_of(score))

    def lost_by(self, loser: int, how: str, reason: str | None = None) -> Outcome:
        return Outcome(self._board, 1 - loser, f"{'WB'[loser]}+{how}", reason)

    def _set_up(self) -> None:
        board = self._board
        commands = [f"boardsize {board.size}", "clear_board", f"komi {board.komi:g}"]
        for colour, sign in ("b", 1), ("w", -1):
            stones = np.flatnonzero(board.stones == sign).tolist()
            commands += [f"play {colour} {board.vertex(stone)}" for stone in stones]
        for player in self._listeners:
            for command in commands:
                self._ask(player, command)

    def _play_until_passes(self, commands: list[str]) -> bool:
        """Play on, and return False if the mover resigns. A very long game is cut short."""
        board = self._board
        for _ in range(3 * board.pass_move):
            mover = board.to_play
            colour = "bw"[mover]
            vertex = self._ask(mover, f"{commands[mover]} {colour}")
            if vertex.lower() == "resign":
                return False
            try:
                board.play(vertex)
            except ValueError as error:
                raise _Forfeit(mover, error) from None
            if len(self._listeners) == 2:
                self._ask(1 - mover, f"play {colour} {vertex}")
            if board.is_over:
                break
        return True

    def _dead_stones(self, player: int) -> set[int]:
        vertices = self._ask(player, "final_status_list dead", "").split()
        try:
            named = {points.move_at(vertex, self._board.size) for vertex in vertices}
        except ValueError as error:
            raise _Forfeit(player, error) from None
        return named & set(np.flatnonzero(self._board.stones).tolist())

    def _ask(self, player: int, command: str, if_refused: str | None = None) -> str:
        try:
            return self._engines[player].ask(command)
        except GtpError as error:
            if if_refused is None:
                raise _Forfeit(player, f"it refused {command!r}: {error}") from None
            return if_refused
        except EngineFailure as failure:
            raise _Forfeit(player, failure) from None
