"""An engine behind version 2 of the Go Text Protocol."""

import inspect
import math
import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TextIO

import numpy as np

from rlfast import _core
from rlfast._extension import __version__
from rlfast.go import points, scoring
from rlfast.go.board import MAX_KOMI, Board
from rlfast.go.clock import Clock
from rlfast.go.engine import Engine
from rlfast.go.main_line import main_lines

_PLAYERS = {"b": 0, "black": 0, "w": 1, "white": 1}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class GtpError(ValueError):
    """A command failed. The message is the engine's own."""


class GtpServer:
    """Answers GTP commands with the moves of an ``Engine``.

    Attributes:
        board: The game so far.
    """

    def __init__(self, engine: Engine) -> None:
        if not isinstance(engine, Engine):
            raise TypeError(f"engine must be a go.Engine, not {type(engine).__name__}")
        self._engine = engine
        self._clocks: list[Clock] = []
        self.board = Board(engine.model.size, patterns=engine.model.patterns)
        self._commands: dict[str, Callable[..., str | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "rlfast",
            "version": lambda: __version__,
            "known_command": lambda name: str(name in self._commands).lower(),
            "list_commands": lambda: "\n".join(self._commands),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "clear_board": lambda: self._start(self.board.size),
            "komi": self._komi,
            "fixed_handicap": self._fixed_handicap,
            "place_free_handicap": self._place_free_handicap,
            "set_free_handicap": self._set_free_handicap,
            "loadsgf": self._loadsgf,
            "play": self._play,
            "genmove": lambda colour: self._genmove(colour),
            "kgs-genmove_cleanup": lambda colour: self._genmove(colour, capture_dead=True),
            "reg_genmove": self._reg_genmove,
            "undo": self._undo,
            "time_settings": self._time_settings,
            "time_left": self._time_left,
            "final_score": self._final_score,
            "final_status_list": self._final_status_list,
            "showboard": lambda: f"\n{self.board}",
        }

    def ask(self, command: str) -> str:
        """The answer to one command, which has no id.

        Raises:
            GtpError: The command failed, and nothing has changed.
        """
        name, *arguments = command.split() or [""]
        if name not in self._commands:
            raise GtpError("unknown command")
        try:
            inspect.signature(self._commands[name]).bind(*arguments)
        except TypeError:
            raise GtpError("syntax error: wrong number of arguments") from None
        try:
            return self._commands[name](*arguments) or ""
        except ValueError as error:
            raise GtpError(str(error)) from None

    def serve(self, lines: Iterable[str], output: TextIO) -> None:
        """Answer each line until ``quit`` or the end of the input."""
        for line in lines:
            if not (words := _CONTROL_CHARACTERS.sub("", line).partition("#")[0].split()):
                continue
            number = words.pop(0) if words[0].isascii() and words[0].isdigit() else ""
            try:
                response = f"={number} {self.ask(' '.join(words))}"
            except GtpError as error:
                # The message may quote the input, which the output's encoding need not hold.
                message = str(error).encode("ascii", "backslashreplace").decode()
                response = f"?{number} {' '.join(_CONTROL_CHARACTERS.sub(' ', message).split())}"
            print(response, end="\n\n", file=output, flush=True)
            if words == ["quit"]:
                return

    def _start(self, size: int, black: Iterable[int] = ()) -> None:
        stones = list(black)
        old = self.board
        self.board = Board(
            size, old.komi, black=stones, to_play=int(bool(stones)), patterns=old.patterns
        )
        for clock in self._clocks:
            clock.set(clock.main, 0)

    def _boardsize(self, size: str) -> None:
        if not _core.go.MIN_SIZE <= _whole(size) <= _core.go.MAX_SIZE:
            raise GtpError("unacceptable size")
        self._start(int(size))

    def _komi(self, komi: str) -> None:
        # GTP has an engine accept any komi. Beyond the limit the winner is the same.
        self.board.komi = min(max(_number(komi), -MAX_KOMI), MAX_KOMI)

    def _fixed_handicap(self, count: str) -> str:
        if not 2 <= _whole(count) <= points.most_handicap(self.board.size):
            raise GtpError("invalid number of stones")
        return self._give_handicap(points.handicap_points(self.board.size, int(count)))

    def _place_free_handicap(self, count: str) -> str:
        size = self.board.size
        if not 2 <= _whole(count) < size * size:
            raise GtpError("invalid number of stones")
        stones = points.handicap_points(size, min(int(count), points.most_handicap(size)))
        # Each further stone goes as far as it can from the edge and from the others.
        places = np.indices((size, size)).reshape(2, -1).T
        room = 1.5 * (np.minimum(places, size - 1 - places).min(1) + 0.5)
        for i in range(int(count)):
            if i == len(stones):
                stones.append(int(room.argmax()))
            room = np.minimum(room, np.linalg.norm(places - places[stones[i]], axis=1))
        return self._give_handicap(stones)

    def _set_free_handicap(self, *vertices: str) -> None:
        stones = [self._move(vertex) for vertex in vertices]
        n_points = self.board.pass_move
        if n_points in stones or not 2 <= len(set(stones)) == len(stones) < n_points:
            raise GtpError("bad vertex list")
        self._give_handicap(stones)

    def _give_handicap(self, stones: list[int]) -> str:
        if self.board.stones.any():
            raise GtpError("board not empty")
        self._start(self.board.size, stones)
        return self._vertices(stones)

    def _loadsgf(self, path: str, move_number: str | None = None) -> None:
        n_moves = None if move_number is None else max(_whole(move_number) - 1, 0)
        try:
            if not (file := Path(path).expanduser()).is_file():  # a pipe would block for ever
                raise OSError(f"{path} is not a file")
            game = next(main_lines(file.read_bytes()), ValueError("no SGF data found"))
            if isinstance(game, ValueError):
                raise game
            board = game.replay(n_moves)
        except (OSError, ValueError, RuntimeError, ImportError) as error:
            raise GtpError(f"cannot load file: {error}") from None
        board.patterns = self.board.patterns
        self.board = board

    def _play(self, colour: str, vertex: str) -> None:
        player, move = _player(colour), self._move(vertex)
        try:
            self.board.play(move, player)
        except ValueError:
            raise GtpError("illegal move") from None

    def _genmove(self, colour: str, capture_dead: bool = False) -> str:
        player, began = _player(colour), time.monotonic()
        move = self._choose(player, capture_dead)
        if self._clocks:
            self._clocks[player].spend(time.monotonic() - began)
        if move is None:
            return "resign"
        self.board.play(move, player)
        return self.board.vertex(move)

    def _reg_genmove(self, colour: str) -> str:
        move = self._choose(_player(colour), capture_dead=False)
        return "resign" if move is None else self.board.vertex(move)

    def _choose(self, player: int, capture_dead: bool) -> int | None:
        board = self.board.copy()
        board.resume(player)
        empty_points = int((board.stones == 0).sum())
        seconds = self._clocks[player].allowance(empty_points) if self._clocks else None
        return self._engine.choose(board, seconds=seconds, capture_dead=capture_dead)

    def _undo(self) -> None:
        if not self.board.moves:
            raise GtpError("cannot undo")
        self.board.undo()

    def _time_settings(self, main: str, period: str, stones: str) -> None:
        settings = _number(main), _number(period), _whole(stones)
        is_unlimited = settings[1] > 0 and settings[2] == 0
        has_time = settings[0] > 0 or settings[1] > 0
        self._clocks = [Clock(*settings), Clock(*settings)] if has_time and not is_unlimited else []

    def _time_left(self, colour: str, seconds: str, stones: str) -> None:
        player, left = _player(colour), (_number(seconds), _whole(stones))
        if self._clocks:
            self._clocks[player].set(*left)

    def _final_score(self) -> str:
        return points.result_of(self.board.score(scoring.dead_stones(self.board)))

    def _final_status_list(self, status: str) -> str:
        found = scoring.statuses(self.board)
        if status not in found:
            raise GtpError("syntax error: the status must be alive, dead or seki")
        return "\n".join(map(self._vertices, found[status]))

    def _move(self, vertex: str) -> int:
        try:
            return points.move_at(vertex, self.board.size)
        except ValueError as error:
            raise GtpError(f"syntax error: {error}") from None

    def _vertices(self, moves: Iterable[int]) -> str:
        return " ".join(map(self.board.vertex, moves))


def _player(colour: str) -> int:
    if colour.lower() not in _PLAYERS:
        raise GtpError(f"syntax error: {colour!r:.30} is not a colour")
    return _PLAYERS[colour.lower()]


def _whole(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", word):
        raise GtpError(f"syntax error: {word!r:.30} is not a whole number")
    return int(word)


def _number(word: str) -> float:
    try:
        if math.isfinite(number := float(word)):
            return number
    except ValueError:
        pass
    raise GtpError(f"syntax error: {word!r:.30} is not a number")
