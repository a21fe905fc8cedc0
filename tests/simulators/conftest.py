import importlib
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import rlfast as rl

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "docs" / "examples"
MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
FAULTS = "none fails bad_status bad_key bad_reward no_action bad_feature hidden spill mask"


def compile_c(source, library):
    includes = f"-I{rl.get_include()}", f"-I{sysconfig.get_path('include')}"
    linking = ["-undefined", "dynamic_lookup"] * (sys.platform == "darwin")
    subprocess.run(
        ["cc", "-shared", "-fPIC", *linking, *includes, source, "-o", library], check=True
    )
    return library


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return tmp_path_factory.mktemp("compiled")


@pytest.fixture(scope="session")
def gambler(build):
    library = compile_c(EXAMPLES / "gambler.c", build / "gambler.so")
    return rl.CompiledEnv.from_library(library, "gambler", parameters=0.4, state_dtype=int)


@pytest.fixture(scope="session")
def faulty(build):
    library = compile_c(HERE / "faulty.c", build / "faulty.so")

    def make(fault="none", symbol="keyed"):
        return rl.CompiledEnv.from_library(library, symbol, parameters=FAULTS.split().index(fault))

    return make


@pytest.fixture(scope="session")
def field(build):
    """Makes the Cython example, built against whichever rlfast is imported."""
    package_parent = Path(rl.get_include()).parents[1]
    cython = [sys.executable, "-m", "cython", "-3", "-I", package_parent]
    subprocess.run([*cython, EXAMPLES / "field.pyx", "-o", build / "field.c"], check=True)
    compile_c(build / "field.c", build / "field.so")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(build)
        module = importlib.import_module("field")

    def make(side, goal, slip=0.0, *, is_hashed=False, time_limit=200):
        definition = partial(module.definition, 0 if is_hashed else side * side)
        return rl.CompiledEnv(
            definition, parameters=[side, goal, float(slip)], state_dtype=int, time_limit=time_limit
        )

    return make


LEARNERS = {
    "q": rl.QLearning(epsilon=0.1, gamma=0.9, alpha=0.5),
    "tree backup": rl.QLearning(epsilon=0.1, gamma=0.9, alpha=0.5, n=3),
    "watkins": rl.QLearning(epsilon=0.1, gamma=0.9, alpha=0.5, lam=0.8),
    "sarsa": rl.Sarsa(gamma=0.9, epsilon=rl.PerVisit(0.5)),
    "off-policy": rl.Sarsa(gamma=0.9, n=2, target="greedy"),
    "expected": rl.ExpectedSarsa(gamma=0.9, exploration=rl.Softmax(0.5)),
    "double": rl.DoubleQLearning(gamma=0.9, q0=1.0),
    "monte carlo": rl.MonteCarlo(gamma=0.9, exploration=rl.CountBonus(1.0)),
    "dyna": rl.DynaQ(gamma=0.9, alpha=0.5),
    "prioritized": rl.DynaQ(gamma=0.9, alpha=0.5, prioritized=True),
}
PREDICTORS = {
    "td": rl.TD(gamma=0.9, policy="uniform", n=2),
    "returns": rl.MonteCarlo(gamma=0.9, policy="uniform"),
}


@pytest.fixture(params=LEARNERS)
def controller(request):
    return LEARNERS[request.param]


@pytest.fixture(params=LEARNERS | PREDICTORS)
def learner(request):
    return (LEARNERS | PREDICTORS)[request.param]


@pytest.fixture(scope="session")
def field_model():
    """Makes the Cython example's MDP."""

    def make(side, goal, slip=0.0, time_limit=200):
        rows = [
            (row * side + column, action, *np.clip([row + down, column + right], 0, side - 1), p)
            for row, column, action in np.ndindex(side, side, 4)
            for (down, right), p in [(MOVES[action], 1 - slip), (MOVES[action ^ 2], slip)]
            if (row, column) != (goal, goal)
        ]
        state, action, row, column, probability = map(np.array, zip(*rows, strict=True))
        return rl.MDP.from_outcomes(
            state, action, row * side + column, probability, -1, start=0, time_limit=time_limit
        )

    return make


@pytest.fixture(scope="session")
def assert_same_run():
    """Compares two runs bit for bit, on the states of the first that are not terminal."""

    def compare(run, other):
        np.testing.assert_array_equal(run.returns, other.returns)
        np.testing.assert_array_equal(run.lengths, other.lengths)
        rows = np.array([other.states.index(state) for state in run.states])
        is_open = ~getattr(other.problem, "terminal", np.zeros(len(other.q), bool))[rows]
        np.testing.assert_array_equal(run.q[is_open], other.q[rows][is_open])

    return compare
