"""One run on one core: ``train`` beside Numba, Cython and JAX.

Usage: python -m bench.learn [peers] [shapes] [rules] [transitions] [overhead]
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
from bench.harness import best_time, least_times, print_table, ratio, run_sections
from bench.peers import numba_q
from bench.workloads import ALPHA, EPSILON, GAMMA

STEPS, EARLY_STEPS = 2_000_000, 100_000
RATES = {"gamma": GAMMA, "alpha": ALPHA, "epsilon": EPSILON}


def learn(mdp: rl.MDP, learner: object, steps: int = STEPS, **options: str) -> np.ndarray:
    return rl.train(mdp, learner, steps=steps, seed=0, **options).q


def peers() -> None:
    from bench.peers import cython_loop, jax_q

    ratios = []

    def rows() -> Iterator[list[object]]:
        for name, tables in workloads.small_models().items():
            mdp = workloads.to_mdp(tables)
            ours = partial(learn, mdp, rl.QLearning(**RATES))
            tuned = numba_q.prepare(numba_q.tuned, tables)
            contenders = [
                partial(ours, STEPS),
                partial(tuned, STEPS),
                partial(numba_q.prepare(numba_q.plain, tables), STEPS),
                partial(cython_loop.prepare(tables), STEPS),
                jax_q.prepare(tables, STEPS, 1),
            ]
            timed = [best_time(call, 1) for call in contenders]
            seconds = [*least_times(*contenders[:-1]), timed[-1].seconds]
            worth = [rl.evaluate(mdp, q.argmax(1), gamma=GAMMA).start_value for _, q in timed]
            cells = [
                f"{t * 1e9 / STEPS:.1f} ({v:.3g})" for t, v in zip(seconds, worth, strict=True)
            ]
            early = least_times(*(partial(call, EARLY_STEPS) for call in (ours, tuned)), repeats=9)
            ratios.append([seconds[1] / seconds[0], early[1] / early[0]])
            yield [name, rl.solve(mdp, gamma=GAMMA).start_value, *cells, *map(ratio, ratios[-1])]
        means = map(statistics.geometric_mean, zip(*ratios, strict=True))
        yield ["geometric mean", *[""] * 6, *map(ratio, means)]

    header = ["Model", "Optimum", "rlfast", "Numba tuned", "Numba plain", "Cython", "JAX"]
    header += ["Ratio", "Early"]
    print_table("Q-learning: ns per step (value of the policy learnt)", header, rows())


def odd_model(states: int, actions: int, outcomes: int, legal: float, sign: int) -> rl.MDP:
    """A random continuing model in which a share of the actions is legal."""
    rng = np.random.default_rng(1)
    is_legal = rng.random((states, actions)) < legal
    is_legal[:, -1] = True
    state, action = np.nonzero(is_legal)
    return rl.MDP.from_outcomes(
        state.repeat(outcomes),
        action.repeat(outcomes),
        rng.integers(states, size=len(state) * outcomes),
        rng.dirichlet(np.ones(outcomes), len(state)).ravel(),
        sign * rng.random(len(state)).repeat(outcomes),
        time_limit=100,
    )


def shapes() -> None:
    from bench.peers import numba_ragged

    cases = [(100, actions, 2, 1, 1) for actions in (3, 5, 7, 10, 50, 1000)]
    cases += [(100, 10, 2, 0.5, 1), (100, 1000, 2, 0.01, 1), (200, 4, 200, 1, 1)]
    cases += [(100, actions, 2, 1, -1) for actions in (3, 7, 50)]
    learner = rl.QLearning(**RATES)

    def rows() -> Iterator[list[object]]:
        for case in cases:
            _, actions, outcomes, legal, sign = case
            mdp, steps = odd_model(*case), 500_000 if actions * legal < 100 else 100_000
            kernels = [numba_ragged.prepare(mdp)]
            if legal == 1:
                kernels.append(numba_q.prepare(numba_q.tuned, workloads.from_mdp(mdp)))
            one, many, *theirs = least_times(
                partial(learn, mdp, learner, steps),
                partial(rl.sweep, mdp, learner, runs=32, steps=steps // 4, seed=0, threads=1),
                *(partial(kernel, steps) for kernel in kernels),
            )
            cells = [f"{t * 1e9 / steps:.1f} ({ratio(min(theirs) / t)})" for t in (one, many / 8)]
            rewards = "gains" if sign > 0 else "costs"
            yield [actions, f"{legal:.0%}", outcomes, rewards, min(theirs) * 1e9 / steps, *cells]

    header = ["Actions", "Legal", "Outcomes", "Rewards", "Numba", "train", "sweep"]
    print_table("Other shapes: ns per step (speed over Numba's)", header, rows())


def rules() -> None:
    learners = [rl.QLearning(**RATES), *rl.grid(rl.Sarsa, **RATES, n=[1, 8, 64])]

    def rows() -> Iterator[list[object]]:
        for name, tables in workloads.small_models().items():
            mdp = workloads.to_mdp(tables)
            first, *others = least_times(*(partial(learn, mdp, one) for one in learners))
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
    run_sections(peers, shapes, rules, transitions, overhead)


if __name__ == "__main__":
    main()
