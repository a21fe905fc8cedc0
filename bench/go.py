"""Go: the speed of rollouts and of search beside OpenSpiel, or with --strength, matches."""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import rlfast as rl
from bench.harness import best_time, print_table, ratio
from rlfast import go

GNU_GO = "gnugo --mode gtp --chinese-rules --positional-superko --level {level} --seed {{seed}}"
CPU_SECONDS = 0.25
COMPONENTS: dict[str, dict[str, Any]] = {
    "policy": {"simulations": 0},
    "rollouts": {"mix": 1.0, "cpu_seconds": CPU_SECONDS},
    "value": {"mix": 0.0, "cpu_seconds": CPU_SECONDS},
    "mixed": {"cpu_seconds": CPU_SECONDS},
}


def openspiel_rate(size: int, simulations: int) -> float:
    """Simulations a second of OpenSpiel's C++ search, with one random rollout for each leaf."""
    import pyspiel

    game = pyspiel.load_game("go", {"board_size": size, "komi": 7.5})
    bot = pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, 0), 1.4, simulations, 1000, True, 0, False
    )
    return simulations / best_time(lambda: bot.step(game.new_initial_state())).seconds


def speeds(size: int, count: int) -> Iterator[tuple[object, ...]]:
    model = go.load_model()
    plain, learnt = go.Board(size), go.Board(size, patterns=model.patterns)
    calls = {
        "`mcts`": (count, lambda n: rl.mcts(plain, simulations=n, seed=0)),
        "uniform rollouts": (count, lambda n: plain.rollouts(n, seed=0, threads=1)),
        "uniform rollouts, 2 threads": (2 * count, lambda n: plain.rollouts(n, seed=0, threads=2)),
        "pattern rollouts": (count // 4, lambda n: learnt.rollouts(n, seed=0, threads=1)),
        "`Engine`": (count // 10, lambda n: go.Engine(simulations=n, seed=0).choose(plain)),
    }
    peer = openspiel_rate(size, count)
    yield f"{size}x{size}", "OpenSpiel `MCTSBot`", peer, ratio(1)
    for name, (n, call) in calls.items():
        rate = n / best_time(lambda call=call, n=n: call(n), repeats=10).seconds
        yield f"{size}x{size}", name, rate, ratio(rate / peer)


def reading(size: int, n_games: int) -> Iterator[tuple[object, ...]]:
    """Files of one random game each, with a move for two points in three."""
    from sgfmill import sgf, sgf_moves

    def parse(path: Path) -> Any:
        return sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(path.read_bytes()))

    def replay(path: Path) -> None:
        board, moves = parse(path)
        for colour, point in moves:
            board.play(*point, colour)

    with tempfile.TemporaryDirectory() as folder:
        paths, chooser = [Path(folder, f"{i}.sgf") for i in range(n_games)], random.Random(0)
        for path in paths:
            board = go.Board(size)
            for _ in range(2 * size * size // 3):
                board.play(chooser.choice(board.legal_moves()[:-1]))
            go.write_sgf(path, board)
        calls: dict[str, Callable[[], object]] = {
            "sgfmill, replaying on its board": lambda: list(map(replay, paths)),
            "sgfmill, listing the moves only": lambda: list(map(parse, paths)),
            "`read_sgf`": lambda: go.read_sgf(paths, progress=False),
        }
        rates = [n_games / best_time(call).seconds for call in calls.values()]
    for name, rate in zip(calls, rates, strict=True):
        yield f"{size}x{size}", name, rate, ratio(rate / rates[0])


class MeteredEngine(go.Engine):
    """Keeps the processor time and the simulations of each move."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.costs: list[tuple[float, int]] = []

    def choose(self, board: go.Board, **options: Any) -> int | None:
        began = time.process_time()
        move = super().choose(board, **options)
        visits = 0 if self.last_search is None else int(self.last_search.visits.sum())
        self.costs.append((time.process_time() - began, visits))
        return move


def strength(component: str, options: argparse.Namespace) -> tuple[object, ...]:
    engine = MeteredEngine(options.model, seed=options.seed, **COMPONENTS[component])
    opponent = GNU_GO.format(level=options.level)
    played = go.match(
        engine, opponent, games=options.games, sgf=options.sgf, timeout=3600, seed=options.seed
    )
    seconds, visits = (sum(column) / len(column) for column in zip(*engine.costs, strict=True))
    interval = "{:.0%} to {:.0%}".format(*played.interval)
    return component, played.wins, len(played.games), interval, played.forfeits, seconds, visits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strength", nargs="+", choices=COMPONENTS, help="play these at GNU Go")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--level", type=int, default=10, help="GNU Go's level")
    parser.add_argument("--model", help="a model's file, instead of the shipped one")
    parser.add_argument("--sgf", help="a folder for the games")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.strength:
        print_table(
            f"9x9 against GNU Go level {options.level}",
            ["engine", "wins", "games", "95% interval", "forfeits", "CPU s a move", "root visits"],
            (strength(component, options) for component in options.strength),
        )
    else:
        print_table(
            "Simulations or rollouts a second, from the empty board",
            ["board", "call", "a second", "to OpenSpiel"],
            [*speeds(9, 10_000), *speeds(19, 1500)],
        )
        print_table(
            "Records read a second",
            ["board", "call", "a second", "to the replay"],
            [*reading(9, 200), *reading(19, 50)],
        )


if __name__ == "__main__":
    main()
