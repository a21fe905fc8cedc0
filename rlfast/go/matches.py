"""A series of refereed games between two engines, and its win rate."""

import logging
import math
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rlfast import _checks
from rlfast._progress import Interrupted, Progress
from rlfast._types import PathLike
from rlfast.go.board import Board
from rlfast.go.engine import Engine
from rlfast.go.gtp import GtpError, GtpServer
from rlfast.go.referee import Outcome, Speaker, referee
from rlfast.go.remote import EngineFailure, GtpProcess
from rlfast.go.sgf import write_sgf

type Player = Engine | str | Sequence[PathLike]

_Z = 1.959964  # for 95%
_log = logging.getLogger("rlfast.go")


@dataclass(frozen=True, repr=False)
class Match:
    """The games of a match. The counts are the first engine's, which is black in games 0, 2, ...

    Attributes:
        games: Each game's ``board``, ``winner``, ``result`` and ``reason`` for a forfeit.
        seed: The seed used.
    """

    games: tuple[Outcome, ...]
    seed: int

    @property
    def wins(self) -> int:
        """The games that the first engine won."""
        return sum(game.winner == i % 2 for i, game in enumerate(self.games))

    @property
    def draws(self) -> int:
        """The games that ended level."""
        return sum(game.winner is None for game in self.games)

    @property
    def forfeits(self) -> int:
        """The games in which either engine failed or broke the rules."""
        return sum(game.reason is not None for game in self.games)

    @property
    def win_rate(self) -> float:
        """The first engine's share of the games, with a draw as half."""
        return (self.wins + self.draws / 2) / len(self.games) if self.games else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the win rate."""
        if not (n := len(self.games)):
            return 0.0, 1.0
        rate, prior = self.win_rate, _Z**2 / n
        middle = (rate + prior / 2) / (1 + prior)
        half = math.sqrt(prior * rate * (1 - rate) + prior**2 / 4) / (1 + prior)
        return max(middle - half, 0), min(middle + half, 1)

    def __str__(self) -> str:
        low, high = self.interval
        counts = {"drawn": self.draws, "by forfeit": self.forfeits}
        return (
            f"the first engine won {self.wins:,} of {len(self.games):,}: {self.win_rate:.1%}"
            f" (95% interval {low:.1%} to {high:.1%})"
        ) + "".join(f", {count:,} {kind}" for kind, count in counts.items() if count)

    def __repr__(self) -> str:
        return f"<Match: {self}>"


def match(
    first: Player,
    second: Player,
    *,
    games: int = 100,
    size: int = 9,
    komi: float = 7.5,
    sgf: PathLike | None = None,
    timeout: float = 60.0,
    seed: int | None = None,
    progress: bool | None = None,
) -> Match:
    """Referee games between two engines, with alternating colours.

    An engine that dies, hangs or plays an illegal move loses that game, and the match goes on.
    One that fails its very first command raises ``ValueError``.

    Args:
        first: An ``Engine``, or the command that starts a GTP engine. A command is run anew for
            each game, with any ``{seed}`` in it replaced by a new number.
        second: The same.
        games: The number of games.
        size: The board's size.
        komi: White's compensation.
        sgf: A folder for the games' records. No file in it is overwritten.
        timeout: The seconds that a command's engine may take over one answer.
        seed: The source of the numbers that replace ``{seed}``.
        progress: Whether to show a bar; by default after a second, in a terminal or notebook.
    """
    start, players = Board(size, komi), (first, second)
    games, seed = _checks.integer("games", games, 1), _checks.seed(seed)
    timeout = _checks.real("timeout", timeout, 0, 1e6, above=True)
    names = [name_of(player) for player in players]
    paths = None if sgf is None else _free_paths(Path(sgf).expanduser())
    random = np.random.default_rng(seed)
    outcomes: list[Outcome] = []
    try:
        with Progress(games, "games", show=progress) as watch:
            for game in range(games):
                watch.report(game)
                order = slice(None, None, -1 if game % 2 else 1)
                with ExitStack() as stack:
                    engines = [stack.enter_context(started(p, random, timeout)) for p in players]
                    if game == 0:
                        _require_ready(engines, names, size)
                    outcomes.append(outcome := referee(start, engines[order]))
                if paths is not None:
                    write_game(next(paths), outcome, *names[order])
                why = "" if outcome.reason is None else f" ({outcome.reason})"
                so_far = Match(tuple(outcomes), seed)
                _log.info("game %d: %s%s; %s", game + 1, outcome.result, why, so_far)
    except KeyboardInterrupt:
        raise Interrupted(Match(tuple(outcomes), seed)) from None
    return Match(tuple(outcomes), seed)


@contextmanager
def started(player: Player, random: np.random.Generator, timeout: float) -> Iterator[Speaker]:
    """A player, ready for one game."""
    seed = str(random.integers(1, 2**31))
    if isinstance(player, Engine):
        yield GtpServer(player)
    else:
        command = [word.replace("{seed}", seed) for word in command_words(player)]
        with closing(GtpProcess(command, timeout)) as process:
            yield process


def name_of(player: Player) -> str:
    """What a record calls a player."""
    return "rlfast" if isinstance(player, Engine) else shlex.join(command_words(player))


def write_game(path: Path, outcome: Outcome, black: str, white: str) -> None:
    """Write a refereed game."""
    board, _, result, reason = outcome
    write_sgf(path, board, result=result, black=black, white=white, comment=reason)


def command_words(command: object) -> list[str]:
    """A program and its arguments. A string is split at spaces, except within quotes."""
    if isinstance(command, str):
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        lexer.escape = lexer.escape.replace(os.sep, "")  # on Windows a backslash is part of a path
        try:
            return list(lexer)
        except ValueError as error:
            raise ValueError(f"the command {command!r} is not complete: {error}") from None
    if isinstance(command, Sequence) and all(isinstance(w, str | os.PathLike) for w in command):
        return [os.fspath(word) for word in command]
    raise TypeError(f"a player must be a go.Engine or a command, not {type(command).__name__}")


def _require_ready(engines: list[Speaker], names: list[str], size: int) -> None:
    """A mistyped command would otherwise lose every game, and pass for a weak engine."""
    for engine, name in zip(engines, names, strict=True):
        try:
            engine.ask(f"boardsize {size}")
        except (GtpError, EngineFailure) as error:
            raise ValueError(f"{name!r} does not play {size}x{size} by GTP: {error}") from None


def _free_paths(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    numbered = (folder / f"game-{number:04}.sgf" for number in range(1, 2**62))
    return (path for path in numbered if not path.exists())
