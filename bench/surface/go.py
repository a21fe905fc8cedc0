"""The Go board, the engine, records and training."""

import io
import shutil
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import rlfast as rl
from bench.surface.case import FIXED, Call, Case, Size, changing, each, fixed, member, members, slow
from bench.surface.inputs import kept, new_folder
from rlfast import go

MOVES = Size("moves", 5, 40)
ROLLOUTS = Size("rollouts", 5, 1000, 10**8)
SIMULATIONS = Size("simulations", 4, 200, 10**9)
BOARDS = Size("boards", 2, 50)
GAMES = Size("games", 12, 50)
UPDATES = Size("updates", 1, 4, 10**9)
NETWORK = {"size": 7, "width": 16, "blocks": 1, "device": "cpu", "seed": 0}


@kept
def game(moves: int, size: int = 19, seed: int = 0) -> go.Board:
    """A board after some random moves."""
    board, rng = go.Board(size), np.random.default_rng(seed)
    for _ in range(moves):
        board.play(rng.choice(board.legal_moves()[:-1]))
    return board


def boards(n: int) -> list[go.Board]:
    return [game(10 + i % 30, 9) for i in range(n)]


def with_patterns() -> go.Board:
    board = game(25, 13)
    board.patterns = go.load_model().patterns
    return board


def new_model(_: int = 1) -> go.Model:
    return replace(go.load_model())


def engine(simulations: int) -> go.Engine:
    return go.Engine(simulations=simulations, resign=0, seed=0)


def gtp_lines(moves: int) -> list[str]:
    board = game(moves)
    plays = [f"play {'bw'[player]} {board.vertex(move)}" for player, move in board.moves]
    return ["boardsize 19", *plays, "showboard"]


def serve(lines: list[str]) -> str:
    go.GtpServer(engine(0)).serve(lines, output := io.StringIO())
    return output.getvalue()


@cache
def records(games: int) -> Path:
    folder = new_folder()
    for index in range(games):
        go.write_sgf(folder / f"{index}.sgf", game(30, 7, index), result="B+R")
    return folder


STAGES = {
    "imitate": lambda folder, n: go.imitate(folder, records(12), steps=n, batch=64, **NETWORK),
    "reinforce": lambda folder, n: go.reinforce(folder, steps=n, batch=8, test_games=8, seed=0),
    "fit_value": lambda folder, n: go.fit_value(folder, games=64, steps=n, batch=64, seed=0),
    "assemble": lambda folder, n: go.assemble(folder, test_games=n, simulations=8, seed=0),
}


@cache
def _trained_until(stage: str) -> Path:
    if not (place := list(STAGES).index(stage)):
        return new_folder()
    previous = list(STAGES)[place - 1]
    STAGES[previous](folder := folder_for(previous), 1)
    return folder


def folder_for(stage: str) -> Path:
    """A new training folder in which the stages before this one are done."""
    return shutil.copytree(_trained_until(stage), new_folder(), dirs_exist_ok=True)


def run_stage(stage: str, n: int) -> Call:
    return partial(STAGES[stage], folder_for(stage), n)


def make_records(n: int) -> Call:
    options = {"size": 7, "engine": "rlfast", "simulations": 50, "seed": 0}
    return partial(go.make_records, new_folder(), games=n, **options)


CASES = [
    fixed("go.Board", go.Board, 19, handicap=4),
    *members("Board", MOVES, game, "areas copy legal_moves moves score start stones"),
    Case("Board.positions", MOVES, lambda n: partial(lambda b: list(b.positions()), game(n))),
    member("Board.vertex", FIXED, game, 77),
    *changing(
        Case(
            "Board.play: a whole game",
            MOVES,
            lambda n: each(go.Board(19).play, [move for _, move in game(n).moves]),
        ),
        member("Board.undo", MOVES, game),
        member("Board.resume", MOVES, game, go.WHITE),
    ),
    Case("Board.rollouts: 13x13", ROLLOUTS, lambda n: partial(game(25, 13).rollouts, n, seed=0)),
    Case(
        "Board.ownership: 13x13, patterns",
        ROLLOUTS._replace(usual=200),
        lambda n: partial(with_patterns().ownership, n, seed=0),
    ),
    Case(
        "mcts: Go, 13x13",
        SIMULATIONS,
        lambda n: partial(rl.mcts, game(25, 13), simulations=n, seed=0),
    ),
    *slow(Case("go.dead_stones: 9x9", FIXED, lambda _: partial(go.dead_stones, game(60, 9)))),
    Case("go.planes", BOARDS, lambda n: partial(go.planes, boards(n), 5)),
    Case(
        "go.transform",
        Size("rows", 2, 2000),
        lambda n: partial(go.transform, np.arange(n * 82.0).reshape(n, 82), np.arange(n) % 8),
    ),
    fixed("go.load_model", go.load_model),
    fixed("go.Model", new_model),
    Case("go.Patterns", FIXED, lambda _: partial(replace, go.load_model().patterns)),
    *(
        Case(
            f"Model.{method}",
            BOARDS,
            lambda n, method=method: partial(getattr(go.load_model(), method), boards(n)),
        )
        for method in ("policy", "value", "evaluate")
    ),
    Case("Model.evaluate: first use", FIXED, lambda n: partial(new_model().evaluate, boards(n))),
    fixed("go.Engine", engine, 100),
    fixed("go.GtpServer", go.GtpServer, engine(0)),
    Case("GtpServer.serve", MOVES, lambda n: partial(serve, gtp_lines(n))),
    *changing(
        Case("Engine.choose", SIMULATIONS, lambda n: partial(engine(n).choose, game(21, 9))),
        Case("GtpServer.ask", MOVES, lambda n: each(go.GtpServer(engine(0)).ask, gtp_lines(n))),
    ),
    Case("go.write_sgf", MOVES, lambda n: partial(go.write_sgf, new_folder() / "a.sgf", game(n))),
    Case("go.read_sgf", GAMES, lambda n: partial(go.read_sgf, records(n))),
    *slow(
        Case(
            "go.learn_patterns",
            GAMES,
            lambda n: partial(go.learn_patterns, records(n), size=7, seed=0),
        ),
        *changing(
            Case(
                "go.match: 5x5",
                Size("games", 1, 2, 10**6),
                lambda n: partial(go.match, engine(20), engine(10), games=n, size=5, seed=0),
            ),
            Case("go.make_records: 7x7", Size("games", 1, 2, 10**6), make_records),
            *(
                Case(f"go.{stage}: 7x7", UPDATES, partial(run_stage, stage))
                for stage in ("imitate", "fit_value")
            ),
            Case("go.reinforce: 7x7", UPDATES._replace(usual=1), partial(run_stage, "reinforce")),
            Case("go.assemble: 7x7", Size("games", 1, 2, 10**6), partial(run_stage, "assemble")),
            Case(
                "go.train: 7x7, effort 0.0001",
                FIXED,
                lambda _: partial(
                    go.train, new_folder(), records(12), effort=1e-4, jobs=1, **NETWORK
                ),
            ),
        ),
    ),
]
