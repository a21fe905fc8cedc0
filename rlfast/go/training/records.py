"""Records to imitate, for those who have none: an engine's games against itself."""

from pathlib import Path

import numpy as np

from rlfast import _checks
from rlfast._progress import Progress
from rlfast._types import PathLike
from rlfast.go import matches
from rlfast.go.board import Board
from rlfast.go.engine import Engine
from rlfast.go.referee import Outcome, referee
from rlfast.go.remote import EngineFailure, find_program
from rlfast.go.training.folder import fan_out, made

GNU_GO = (
    "gnugo --mode gtp --chinese-rules --positional-superko --capture-all-dead --never-resign"
    " --level 1 --seed {seed}"
)

_MAX_OPENING = 4
_TIMEOUT = 600.0


def make_records(
    folder: PathLike,
    *,
    games: int = 3000,
    size: int = 9,
    komi: float = 7.5,
    engine: str | None = None,
    simulations: int = 200,
    jobs: int | None = 1,
    seed: int | None = None,
    progress: bool | None = None,
) -> Path:
    """Fill a folder with the SGF records of an engine's games against itself, and return it.

    Each game starts from up to four random stones. Games that are already there are kept.

    Args:
        folder: Where the records go.
        games: The number that the folder should hold.
        size: The board's size.
        komi: White's compensation.
        engine: The command of a GTP engine, as in ``match``, or ``"rlfast"`` for this package's
            own search. The default is GNU Go at level 1 if it is installed, and else ``"rlfast"``.
        simulations: For ``"rlfast"``, the simulations for each move.
        jobs: The joblib workers that play the games. None means one for each core.
        seed: The source of the openings and of the engine's seeds.
        progress: Whether to show a bar; by default after a second, in a terminal or notebook.
    """
    empty, seed = Board(size, komi), _checks.seed(seed)
    games = _checks.integer("games", games, 1, 10**6)
    simulations = _checks.integer("simulations", simulations, 1)
    if engine is None:
        engine = GNU_GO if find_program("gnugo") else "rlfast"
    home = made(folder)
    paths = enumerate(home / f"{game:06}.sgf" for game in range(games))
    missing = [(path, [seed, game]) for game, path in paths if not path.exists()]
    work = ((empty, engine, simulations, stream) for _, stream in missing)
    prefer = None if engine == "rlfast" else "threads"  # which only wait for the engines
    with Progress(len(missing), "games", show=progress) as watch:
        for done, outcome in enumerate(fan_out(jobs, _game, work, prefer)):
            matches.write_game(missing[done][0], outcome, engine, engine)
            watch.report(done + 1)
    return home


def _game(empty: Board, command: str, simulations: int, stream: list[int]) -> Outcome:
    random, size = np.random.default_rng(stream), empty.size
    # Off the first line, so few stones cannot take one another.
    inside = np.arange(size * size).reshape(size, size)[1:-1, 1:-1].ravel()
    stones = random.permutation(inside)[: random.integers(_MAX_OPENING + 1)].tolist()
    start = Board(size, empty.komi, black=stones[::2], white=stones[1::2], to_play=len(stones) % 2)
    player: matches.Player = command
    if command == "rlfast":
        seed = int(random.integers(2**63))
        player = Engine(simulations=simulations, resign=0, capture_dead=True, seed=seed)
    with matches.started(player, random, _TIMEOUT) as speaker:
        outcome = referee(start, [speaker, speaker])
    if outcome.reason is not None:
        raise EngineFailure(f"{command!r} could not finish a game: {outcome.reason}")
    return outcome
