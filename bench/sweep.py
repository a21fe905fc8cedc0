"""Many runs: ``sweep`` beside Numba looped over the same number of seeds, and JAX's vmap.

Usage: python -m bench.sweep [lanes] [large] [threads] [learners]
"""

import statistics
from collections.abc import Iterator
from typing import Any

import rlfast as rl
from bench import workloads
from bench.harness import best_time, print_table, ratio, run_sections
from bench.learn import RATES
from bench.peers import numba_learners, numba_q
from bench.workloads import ALPHA, EPSILON, GAMMA, Tables
from rlfast import _core

RUNS, STEPS = 64, 100_000


def ours(mdp: rl.MDP, learner: object, repeats: int = 2, **options: Any) -> float:
    """Nanoseconds per step of a sweep, with its default recording."""
    options = {"runs": RUNS, "steps": STEPS, "threads": 1, "seed": 0} | options
    seconds, study = best_time(lambda: rl.sweep(mdp, learner, **options), repeats)
    return seconds * 1e9 / study.steps.sum()


def theirs(kernel: object, tables: Tables, runs: int, steps: int, repeats: int = 2) -> float:
    """Nanoseconds per step of a Numba kernel, looped over seeds."""
    learn = numba_q.prepare(kernel, tables)
    seconds, _ = best_time(lambda: [learn(steps, seed).shape for seed in range(runs)], repeats)
    return seconds * 1e9 / (runs * steps)


def at_baseline(mdp: rl.MDP, learner: object) -> float:
    level = rl.simd_level()
    _core.set_active_level("baseline")
    try:
        return ours(mdp, learner, 1)
    finally:
        _core.set_active_level(level)


def lanes() -> None:
    from bench.peers import jax_q

    q_learning, table = rl.QLearning(**RATES), []
    ramp = rl.QLearning(gamma=GAMMA, alpha=ALPHA, epsilon=rl.Linear(1, 0.1, steps=STEPS // 10))
    per_visit = rl.QLearning(gamma=GAMMA, alpha=rl.PerVisit(0.6), epsilon=EPSILON)

    def rows() -> Iterator[list[object]]:
        for name, tables in workloads.small_models().items():
            mdp = workloads.to_mdp(tables)
            vmapped = best_time(jax_q.prepare(tables, STEPS // 20, 256), 1).seconds
            # Runs of a budget in episodes differ in length, so it takes more to fill the lanes.
            episodes = rl.train(mdp, q_learning, steps=STEPS, seed=0).episodes
            rounds = [  # in turns, so that drift affects all alike
                (
                    theirs(numba_q.tuned, tables, RUNS, STEPS, 1),
                    ours(mdp, q_learning, 1),
                    ours(mdp, rl.Sarsa(**RATES), 1),
                    ours(mdp, q_learning, 1, runs=4 * RUNS, steps=None, episodes=episodes),
                    ours(mdp, ramp, 1),
                    ours(mdp, per_visit, 1),
                    at_baseline(mdp, q_learning),
                )
                for _ in range(3)
            ]
            tuned, *times = map(min, *rounds, strict=True)
            table.append([tuned / time for time in times])
            jax = vmapped * 1e9 / (256 * STEPS // 20)
            yield [name, tuned, jax, times[0], *map(ratio, table[-1])]
        means = map(statistics.geometric_mean, zip(*table[2:], strict=True))
        yield ["geometric mean from Taxi on", "", "", "", *map(ratio, means)]

    header = ["Model", "Numba tuned", "JAX vmap", "rlfast", "Q-learning", "SARSA", "episodes="]
    header += ["Linear ε", "PerVisit α", "Baseline"]
    print_table("One core: ns per step, then rlfast's speed over Numba's", header, rows())


def large() -> None:
    def rows() -> Iterator[list[object]]:
        for shape in (100_000, 8, 4), (1_000_000, 4, 2):
            tables, size = workloads.garnet(*shape), {"runs": 16, "steps": 1_000_000}
            time = ours(workloads.to_mdp(tables), rl.QLearning(**RATES), **size)
            tuned = theirs(numba_q.tuned, tables, **size)
            yield [f"garnet{shape}", tuned, time, ratio(tuned / time)]

    print_table(
        "Beyond the cache: ns per step", ["Model", "Numba tuned", "rlfast", "Ratio"], rows()
    )


def threads() -> None:
    mdp = workloads.to_mdp(workloads.causeway())

    def rows() -> Iterator[list[object]]:
        for learner in rl.QLearning(**RATES), rl.Sarsa(**RATES, n=8):
            one, two = (ours(mdp, learner, runs=1024, threads=count) for count in (1, 2))
            yield [f"{type(learner).__name__}, n = {learner.n}", one, two, ratio(one / two)]

    print_table("Threads: ns per step", ["Learner", "One", "Two", "Ratio"], rows())


def learners() -> None:
    peer = numba_learners
    n, traces, planning = (
        {"n": peer.N},
        {"lam": peer.LAMBDA},
        {"planning_steps": peer.PLANNING_STEPS},
    )
    pairs = {
        "Expected SARSA": (rl.ExpectedSarsa(**RATES), peer.expected_sarsa),
        "Double Q": (rl.DoubleQLearning(**RATES), peer.double_q),
        "TD(0)": (rl.TD(policy="uniform", gamma=GAMMA, alpha=ALPHA), peer.td),
        "8-step SARSA": (rl.Sarsa(**RATES, **n), peer.n_step_sarsa),
        "8-step tree backup": (rl.QLearning(**RATES, **n), peer.tree_backup),
        "8-step off-policy": (rl.Sarsa(**RATES, **n, target="greedy"), peer.off_policy_sarsa),
        "SARSA(λ), replacing": (rl.Sarsa(**RATES, **traces, trace="replacing"), peer.sarsa_lambda),
        "SARSA(λ), true online": (rl.Sarsa(**RATES, **traces), peer.true_online_sarsa),
        "Watkins's Q(λ)": (rl.QLearning(**RATES, **traces, trace="replacing"), peer.watkins),
        "Monte Carlo": (rl.MonteCarlo(**RATES), peer.monte_carlo),
        "Dyna-Q": (rl.DynaQ(**RATES, **planning), peer.dyna_q),
        "Prioritized sweeping": (
            rl.DynaQ(**RATES, **planning, prioritized=True),
            peer.prioritized_sweeping,
        ),
    }
    models = dict(list(workloads.small_models().items())[:3])

    def rows() -> Iterator[list[object]]:
        for name, (learner, kernel) in pairs.items():
            cells = []
            for tables in models.values():
                time = ours(workloads.to_mdp(tables), learner, runs=16, steps=30_000)
                cells.append(f"{time:.1f} ({ratio(theirs(kernel, tables, 4, 30_000) / time)})")
            yield [name, *cells]

    title = "The other learners: ns per step (speed over a straightforward Numba loop)"
    print_table(title, ["Learner", *models], rows())


def main() -> None:
    run_sections(lanes, large, threads, learners)


if __name__ == "__main__":
    main()
