"""A forked child can use all that its parent made, even after the parent's kernels ran threads."""

import multiprocessing
import sys

import pytest
from hard_use.catalogue import chosen, essence
from hard_use.heavy import HEAVY

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
    pytest.mark.filterwarnings("ignore:.*fork:RuntimeWarning"),
]


def test_a_child_gets_its_parents_results():
    names = ["Model.evaluate", "Program.predict", "Run.resume", "Run.save", "load: Run"]
    picked = chosen(names, thorough=lambda case: not (case.changes_input or case.is_slow))
    calls = {case.name: case.prepare(case.size.small) for case in picked}
    calls |= {case.name: case.prepare(case.size.usual) for case in HEAVY}
    expected = {name: essence(call()) for name, call in calls.items()}

    def compare():
        differing = [name for name, call in calls.items() if essence(call()) != expected[name]]
        sys.exit(differing or 0)

    child = multiprocessing.get_context("fork").Process(target=compare)
    child.start()
    child.join(600)
    child.kill()
    assert child.exitcode == 0
