"""One run on one core: ``train`` beside Numba, Cython and JAX.

Usage: python -m bench.learn [peers] [rules] [transitions] [overhead]
"""

import statistics
import subprocess
import sys
import timeit
from collections.abc import Iterator
from functools import partial

import numpy as np

import rlfast as rl
from bench import workloads
from bench.harness import best_time, print_table, ratio, run_sections
from bench.peers import numba_q
from bench.workloads import ALPHA, EPSILON, GAMMA

STEPS = 2_000_000
RATES = {"gamma": GAMMA, "alpha": ALPHA, "epsilon": EPSILON}


def learn(mdp: rl.MDP, learner: object, steps: int = STEPS, **options: str) -> np.ndarray:
    return rl.train(mdp, learner, steps=steps, seed=0, **options).q


def peers() -> None:
    from bench.peers import cython_loop, jax_q

    ratios = []

    def rows() -> Iterator[list[object]]:
        for name, tables in workloads.small_models().items():
            mdp = workloads.to_mdp(tables)
            contenders = [
                partial(learn, mdp, rl.QLearning(**RATES)),
                partial(numba_q.prepare(numba_q.tuned, tables), STEPS),
                partial(numba_q.prepare(numba_q.plain, tables), STEPS),
                partial(cython_loop.prepare(tables), STEPS),
                jax_q.prepare(tables, STEPS, 1),
            ]
            timed = [best_time(call, 3 if i < 2 else 1) for i, call in enumerate(contenders)]
            worth = [rl.evaluate(mdp, q.argmax(1), gamma=GAMMA).start_value for _, q in timed]
            cells = [
                f"{t * 1e9 / STEPS:.1f} ({v:.3g})" for (t, _), v in zip(timed, worth, strict=True)
            ]
            ratios.append(timed[1].seconds / timed[0].seconds)
            yield [name, rl.solve(mdp, gamma=GAMMA).start_value, *cells, ratio(ratios[-1])]
        yield ["geometric mean", *[""] * 6, ratio(statistics.geometric_mean(ratios))]

    header = ["Model", "Optimum", "rlfast", "Numba tuned", "Numba plain", "Cython", "JAX", "Ratio"]
    print_table("Q-learning: ns per step (value of the policy learnt)", header, rows())


def rules() -> None:
    learners = [rl.QLearning(**RATES), *rl.grid(rl.Sarsa, **RATES, n=[1, 8, 64])]

    def rows() -> Iterator[list[object]]:
        for name, tables in workloads.small_models().items():
            mdp = workloads.to_mdp(tables)
            first, *others = (best_time(partial(learn, mdp, one)).seconds for one in learners)
            yield [name, *(ratio(seconds / first) for seconds in others)]

    print_table("SARSA's time over Q-learning's", ["Model", "n = 1", "n = 8", "n = 64"], rows())


def transitions() -> None:
    from bench.peers import numba_learners

    steps = 10_000_000

    def rows() -> Iterator[list[object]]:
        for shape in (1_000_000, 4, 1), (1_000_000, 4, 3):
            tables = workloads.garnet(*shape)
            mdp, learner = workloads.to_mdp(tables), rl.QLearning(**RATES)
            ours = best_time(partial(learn, mdp, learner, steps, sampling="transitions"), 2).seconds
            theirs = best_time(
                partial(numba_q.prepare(numba_learners.transitions, tables), steps), 2
            )
            times = ours * 1e9 / steps, theirs.seconds * 1e9 / steps
            yield [f"garnet{shape}", *times, ratio(theirs.seconds / ours)]

    print_table("From transitions: ns per step", ["Model", "rlfast", "Numba", "Ratio"], rows())


def overhead() -> None:
    def per_call(call: object) -> float:
        return min(timeit.repeat(call, number=200, repeat=5)) / 200

    def to_import(module: str) -> float:
        code = (
            f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
        )
        return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))

    tiny = rl.envs.gridworld("S.G")
    call = per_call(lambda: rl.train(tiny, rl.QLearning(gamma=0.9), episodes=1))
    pairs = [
        ("A tiny train, against default_rng()", call, per_call(np.random.default_rng)),
        ("import rlfast, against import numpy", to_import("rlfast"), to_import("numpy")),
    ]
    rows = ([name, ours * 1e6, theirs * 1e6, ratio(ours / theirs)] for name, ours, theirs in pairs)
    print_table("Fixed costs: µs", ["Work", "rlfast", "NumPy", "Time over NumPy's"], rows)


def main() -> None:
    run_sections(peers, rules, transitions, overhead)


if __name__ == "__main__":
    main()
