"""The ``rlfast`` command: a thin shell over the Python calls.

A command is a line in ``COMMANDS`` and a module of that name here, imported only when it is used.
The module's docstring opens its ``--help``; it has ``add_arguments(parser)`` and
``run(arguments)``, which prints the result and raises ValueError, TypeError or OSError at what the
user got wrong.
"""

import argparse
import importlib
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from rlfast._extension import __version__
from rlfast.planning import ConvergenceError

COMMANDS: dict[str, str] = {
    # name: its line in rlfast --help
    "compose": "find a short formula for a column of a table",
    "demo": "learn a small grid and show the result",
    "solve": "find the optimal policy of a model or a log",
    "train": "learn from a model, a log or a Gymnasium environment",
    "go": "play Go, referee matches and train an engine",
}

_USER_ERRORS = (
    ValueError,
    TypeError,
    OSError,
    ArithmeticError,
    ModuleNotFoundError,
    MemoryError,
    ConvergenceError,
)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later release adds an option.
        options.setdefault("allow_abbrev", False)
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        super().__init__(**options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label may be beyond the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parser(words[0]).parse_args(words)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain(words[0], message)
            arguments.run_command(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("rlfast: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except _USER_ERRORS as error:
        _complain(words[0], error)
        return 1
    return 0


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="rlfast", description="Fast tabular reinforcement learning, planning and search."
    )
    parser.add_argument("--version", action="version", version=f"rlfast {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name == chosen:
            module = importlib.import_module(f"rlfast.cli.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run_command=module.run)
    return parser


def _complain(command: str, problem: object) -> None:
    print(f"rlfast {command}: {_one_line(problem)}", file=sys.stderr)


def _one_line(error: object) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))  # Gymnasium colours its warnings
    return " ".join(text.splitlines()) or type(error).__name__
