"""The catalogue in bench/surface leaves no public call out."""

import runpy
from collections import Counter
from pathlib import Path

from hard_use.catalogue import cases

from rlfast.cli import COMMANDS, go

entries = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "build_api.py"))["entries"]
CALLED = {case.name.partition(":")[0] for case in cases()}
# Only rlfast makes these, so their members have cases and their constructors do not.
RESULTS = """
    Collection Dynamics EnvReport Episodes Evaluation Found Function History Iterates LogSummary
    Match PolicyRun Record Run SearchResult SetAside Simulation Solution Step Sweep Training
"""


def needs_a_case(name, thing):
    if isinstance(thing, property) or "Game" in name.split("."):  # a look-up, or the protocol
        return False
    if isinstance(thing, type):
        return not issubclass(thing, BaseException) and thing.__name__ not in RESULTS.split()
    return True


def test_every_public_name_has_a_case():
    public = {name.removeprefix("rlfast."): thing for depth, name, thing in entries() if depth > 2}
    assert {name for name, thing in public.items() if needs_a_case(name, thing)} - CALLED == set()


def test_every_command_has_a_case():
    commands = {*COMMANDS, *(f"go {name}" for name in go._COMMANDS)} - {"go"}
    assert {f"rlfast {command}" for command in commands} <= CALLED


def test_no_two_cases_share_a_name():
    assert [name for name, n in Counter(case.name for case in cases()).items() if n > 1] == []
