"""Each way in for a simulator: compiled code, live Gymnasium, and the agent.

Usage: python -m bench.simulators [compiled] [live]
"""

import importlib
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import rlfast as rl
from bench.harness import best_time, least_times, print_table, ratio, run_sections
from bench.workloads import ALPHA, EPSILON, GAMMA
from rlfast.simulators import OK, TERMINATED

LEARNER = rl.QLearning(gamma=GAMMA, alpha=ALPHA, epsilon=EPSILON)
SLIP = 0.1
MOVES = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
POLE_BINS = {"bins": [3, 3, 6, 12], "low": [-2.4, -2, -0.21, -2], "high": [2.4, 2, 0.21, 2]}

_Row = list[object]


def build_cython_field(folder: str) -> Any:
    """Compile the manual's example as a user would."""
    shutil.copy(Path(__file__).parents[1] / "docs" / "examples" / "field.pyx", folder)
    setup = (
        "import setuptools, Cython.Build as c; setuptools.setup(ext_modules=c.cythonize("
        f"setuptools.Extension('field', ['field.pyx'], include_dirs=[{rl.get_include()!r}]), "
        f"include_path=[{str(Path(rl.get_include()).parents[1])!r}], quiet=True))"
    )
    subprocess.run([sys.executable, "-c", setup, "-q", "build_ext", "-i"], cwd=folder, check=True)
    sys.path.insert(0, folder)
    return importlib.import_module("field")


def numba_reset(state: Any, random: Any, out: Any, field: Any) -> int:
    out.key = 0
    return OK


def numba_step(at: Any, action: Any, random: Any, out: Any, field: Any) -> int:
    action ^= 2 * (np.int64(random >> 11) < field.slip * 2.0**53)
    at.row = min(max(at.row + MOVES[action, 0], 0), field.side - 1)
    at.column = min(max(at.column + MOVES[action, 1], 0), field.side - 1)
    out.key, out.reward = at.row * field.side + at.column, -1.0
    return TERMINATED if at.row * field.side + at.column == field.side**2 - 1 else OK


def field_model(side: int, time_limit: int) -> rl.MDP:
    """The same field built in: as an MDP."""
    state, action, slipped = (axis.ravel() for axis in np.indices((side * side - 1, 4, 2)))
    place = np.column_stack(np.divmod(state, side)) + MOVES[action ^ (2 * slipped)]
    successor = place.clip(0, side - 1) @ [side, 1]
    probability = np.where(slipped, SLIP, 1 - SLIP)
    return rl.MDP.from_outcomes(
        state, action, successor, probability, -1, start=0, time_limit=time_limit
    )


def compiled_rows(cython: Any) -> Iterator[_Row]:
    for side in 10, 100, 700:
        limit = 10 * side * side
        dense, hashed = (
            rl.CompiledEnv(
                partial(cython.definition, n), parameters=[side, side - 1, SLIP], time_limit=limit
            )
            for n in (side * side, 0)
        )
        numba = rl.CompiledEnv.from_numba(
            numba_reset,
            numba_step,
            state={"row": int, "column": int},
            n_actions=4,
            n_states=side * side,
            parameters={"side": side, "slip": SLIP},
            time_limit=limit,
        )
        problems = field_model(side, limit), dense, numba, hashed
        verbs = {"train": partial(rl.train, learner=LEARNER, steps=6_400_000, seed=0)}
        if side <= 100:
            many = partial(rl.sweep, runs=64, steps=100_000, seed=0, threads=1)
            verbs["sweep"] = partial(many, learners=LEARNER)
            verbs["sweep, n=4"] = partial(many, learners=rl.Sarsa(gamma=GAMMA, alpha=ALPHA, n=4))
        for name, verb in verbs.items():
            built_in, *others = least_times(*(partial(verb, problem) for problem in problems))
            yield [name, side * side, built_in / 6.4e-3, *(ratio(t / built_in) for t in others)]


def large_rows(cython: Any) -> Iterator[_Row]:
    """Problems with no built-in twin."""
    steps = 4_000_000
    field = rl.CompiledEnv(partial(cython.definition, 4096**2), parameters=[4096, 4095, SLIP])
    pole = rl.discretise(rl.envs.cart_pole(), **POLE_BINS)
    for name, problem in {
        "field of 16,777,216 states": field,
        "cart-pole, 648 cells": pole,
    }.items():
        seconds, run = best_time(partial(rl.train, problem, LEARNER, steps=steps, seed=0))
        study = partial(rl.sweep, problem, LEARNER, runs=4, steps=steps // 4, seed=0, threads=1)
        yield [name, len(run.q), seconds / steps * 1e9, best_time(study).seconds / steps * 1e9]


class Recording(gymnasium.Wrapper):
    """Notes each call, so that the same ones can be timed without a learner."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.calls: list[Any] = []

    def reset(self, **options: Any) -> Any:
        self.calls.append(options)
        return self.env.reset(**options)

    def step(self, action: int) -> Any:
        self.calls.append(action)
        return self.env.step(action)


class Playback(gymnasium.Wrapper):
    """Gives recorded answers at once, so that all the time left is the learner's."""

    def __init__(self, env: gymnasium.Env, answers: list[Any]) -> None:
        super().__init__(env)
        remaining = iter(answers)
        self.step = partial(next, remaining)  # the action becomes next's unused default
        self.reset = lambda seed=None: next(remaining)


def repeat_calls(env: gymnasium.Env, calls: list[Any]) -> Iterator[Any]:
    for call in calls:
        yield env.reset(**call) if type(call) is dict else env.step(call)


def agent_loop(problem: Any, env: gymnasium.Env, steps: int) -> None:
    agent, is_over = rl.Agent(problem, LEARNER, seed=0), True
    for _ in range(steps):
        if is_over:
            observation, info = env.reset()
        action = agent.act(observation, info)
        observation, reward, terminated, truncated, info = env.step(action)
        agent.observe(observation, reward, terminated, truncated, info)
        is_over = terminated or truncated


def live_rows(steps: int = 10_000) -> Iterator[_Row]:
    for name in "FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "Blackjack-v1", "CartPole-v1":
        env = gymnasium.make(name)
        as_problem = partial(rl.discretise, **POLE_BINS) if "Pole" in name else lambda env: env

        def learn(env: gymnasium.Env, as_problem: Any = as_problem) -> None:
            rl.train(as_problem(env), LEARNER, steps=steps, seed=0)

        learn(recording := Recording(env))
        played = partial(Playback, env, list(repeat_calls(env, recording.calls)))
        bare, whole, own, agent = least_times(
            lambda: deque(repeat_calls(env, recording.calls), 0),  # noqa: B023
            partial(learn, env),
            lambda: learn(played()),  # noqa: B023
            lambda: agent_loop(as_problem(env), played(), steps),  # noqa: B023
        )
        per_step = [seconds / steps * 1e6 for seconds in (bare, whole, own)]
        yield [name, *per_step, f"{own / bare:.1%}", agent / steps * 1e6]


def compiled() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cython = build_cython_field(folder)
        print_table(
            "Compiled environments: time as a multiple of the same MDP's",
            ["Call", "States", "MDP, ns/step", "Cython", "Numba", "Cython, hashed"],
            compiled_rows(cython),
        )
        print_table(
            "Without a model, ns/step",
            ["Problem", "Rows in the table", "train", "sweep"],
            large_rows(cython),
        )


def live() -> None:
    print_table(
        "Live Gymnasium, µs/step",
        ["Environment", "Alone", "In train", "train's own", "Overhead", "Agent's own"],
        live_rows(),
    )


def main() -> None:
    run_sections(compiled, live)


if __name__ == "__main__":
    main()
