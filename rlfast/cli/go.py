"""Play Go, referee matches, and train an engine.

  rlfast go play
  rlfast go gtp
  rlfast go match "rlfast go gtp" "gnugo --mode gtp --chinese-rules --seed {seed}" --games 20
  rlfast go train my-engine

An option that is left out has the default of the Python call; docs/go.md lists those.
"""

import argparse
import logging
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rlfast import go
from rlfast.go.terminal import play_in_terminal
from rlfast.go.training.folder import MODEL

# name: (type, help)
_OPTIONS: dict[str, tuple[Any, str]] = {
    "folder": (str, "the folder to work in; a stopped run goes on from what is there"),
    "records": (str, "SGF files, or folders of them"),
    "first": (str, "a GTP engine's command, in which {seed} stands for a new number each game"),
    "second": (str, "the same for its opponent"),
    "size": (int, "the board's size"),
    "komi": (float, "white's compensation"),
    "handicap": (int, "black's handicap stones"),
    "white": (bool, "take white"),
    "sgf": (str, "where to write the record; for a match, a folder"),
    "model": (str, "a trained model's file, instead of the one that comes with rlfast"),
    "seconds": (float, "the most time for a move"),
    "cpu-seconds": (float, "the most processor time for a move"),
    "simulations": (int, "the most simulations for a move"),
    "mix": (float, "the weight of a rollout against the value network, from 0 to 1"),
    "resign": (float, "the chance of winning below which to resign"),
    "capture-dead": (bool, "capture the dead stones before passing"),
    "threads": (int, "the threads that play rollouts"),
    "timeout": (float, "the seconds after which a silent engine forfeits"),
    "games": (int, "the number of games"),
    "engine": (str, "the GTP command that plays the records, or rlfast for its own search"),
    "effort": (float, "a factor on every stage's games and steps"),
    "steps": (int, "the number of updates in all"),
    "batch": (int, "the positions or games in an update"),
    "rate": (float, "the learning rate"),
    "width": (int, "the filters in each layer"),
    "blocks": (int, "the residual blocks"),
    "test-games": (int, "the games of the test at the end"),
    "jobs": (int, "the processes that play games"),
    "device": (str, "a PyTorch device, such as cpu, cuda or mps"),
    "seed": (int, "the seed"),
}
_ENGINE = "--model --seconds --cpu-seconds --simulations --mix --resign --threads --seed"
_LEARNING = "--steps --batch --rate --device --seed"


def _play(white: bool = False, sgf: str | None = None, **options: Any) -> None:
    if sgf is not None:  # so that no game is played for a record that is then lost
        path = Path(sgf).expanduser()
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise ValueError(f"{sgf} cannot be written as a file")
    rules = {name: options.pop(name) for name in ("size", "komi", "handicap") if name in options}
    engine = go.Engine(**options)
    size, handicap = rules.get("size", engine.model.size), rules.get("handicap", 0)
    board = go.Board(size, rules.get("komi", 0.5 if handicap else 7.5), handicap=handicap)
    result = None
    try:
        if (result := play_in_terminal(engine, board, int(white))) is not None:
            print(f"Result: {result}")
    finally:
        if sgf is not None:
            go.write_sgf(sgf, board, result=result, **{"black" if white else "white": "rlfast"})


def _gtp(**options: Any) -> None:
    engine = go.Engine(**options)
    engine.model.evaluate([go.Board(engine.model.size)])  # a fault shows now, and not in a game
    go.GtpServer(engine).serve(map(os.fsdecode, sys.stdin.buffer), sys.stdout)


def _check(records: list[str]) -> None:
    found = go.read_sgf(records)
    for game in found.set_aside:
        print(game)
    print(f"{len(found.records):,} games replayed, {len(found.set_aside):,} set aside")


def _match(**options: Any) -> None:
    print(go.match(**options))


def _stage(name: str) -> Callable[..., None]:
    def run_stage(**options: Any) -> None:
        result = getattr(go, name)(**options)
        if isinstance(result, dict):
            print(*(f"{metric}: {value:,g}" for metric, value in result.items()), sep="\n")
        else:
            print(f"wrote {result if name == 'make_records' else Path(options['folder'], MODEL)}")

    return run_stage


# name: (what it calls, its summary, its arguments)
_COMMANDS: dict[str, tuple[Callable[..., None], str, str]] = {
    "play": (_play, "play in the terminal", f"--size --komi --handicap --white --sgf {_ENGINE}"),
    "gtp": (_gtp, "be the engine of a Go program, such as Sabaki", f"{_ENGINE} --capture-dead"),
    "match": (
        _match,
        "referee games between two GTP engines",
        "first second --games --size --komi --sgf --timeout --seed",
    ),
    "check": (_check, "replay SGF records, and list the ones that fail", "records"),
    "train": (
        _stage("train"),
        "run all four stages, and write FOLDER/model.rlfast",
        "folder --records --size --komi --effort --engine --width --blocks --jobs --device --seed",
    ),
    "records": (
        _stage("make_records"),
        "make records to imitate",
        "folder --games --size --komi --engine --simulations --jobs --seed",
    ),
    "imitate": (
        _stage("imitate"),
        "stage 1: learn a policy from records",
        f"folder records --size --komi --width --blocks {_LEARNING}",
    ),
    "reinforce": (
        _stage("reinforce"),
        "stage 2: improve it by self-play",
        f"folder --test-games --jobs {_LEARNING}",
    ),
    "value": (
        _stage("fit_value"),
        "stage 3: learn the value network",
        f"folder --games --jobs {_LEARNING}",
    ),
    "assemble": (
        _stage("assemble"),
        "stage 4: join the parts in the search, and write FOLDER/model.rlfast",
        "folder --test-games --simulations --mix --seed",
    ),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (call, summary, flags) in _COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        command.set_defaults(call=call)
        for flag in flags.split():
            kind, text = _OPTIONS[flag.lstrip("-")]
            if kind is bool:
                command.add_argument(flag, action="store_true", help=text)
            else:
                count = "+" if flag.endswith("records") else None
                command.add_argument(flag, type=kind, nargs=count, help=text)


def run(arguments: argparse.Namespace) -> None:
    from tqdm.contrib.logging import logging_redirect_tqdm

    given = {k: v for k, v in vars(arguments).items() if k.replace("_", "-") in _OPTIONS}
    log = logging.getLogger("rlfast.go")
    log.setLevel(logging.INFO)
    log.addHandler(console := logging.StreamHandler())
    try:
        with logging_redirect_tqdm([log]), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: log.warning(message)
            arguments.call(**given)
    finally:
        log.removeHandler(console)
