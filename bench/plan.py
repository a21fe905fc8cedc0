"""Planning beside QuantEcon and mdpsolver: ``python -m bench.plan [peers methods threads ...]``."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import rlfast as rl
from bench import workloads
from bench.harness import best_time, print_table, ratio
from bench.peers import planners

TOL = 1e-6
METHODS = ["value_iteration", "gauss_seidel", "modified_policy_iteration", "policy_iteration"]


def shuffled(tables: workloads.Tables) -> workloads.Tables:
    """The same model with its states in a random order."""
    order = np.random.default_rng(0).permutation(len(tables.reward))
    return tables._replace(
        probability=tables.probability[order],
        next_state=np.argsort(order)[tables.next_state[order]],
        reward=tables.reward[order],
    )


def queue(places: int) -> rl.MDP:
    """Arrivals at rate 0.4, and four rates of service that trade cost against delay."""
    length, service = np.arange(places)[:, None, None], np.linspace(0.3, 0.6, 4)[:, None]
    columns = (
        length,
        np.arange(4)[:, None],
        np.clip(length + np.array([-1, 0, 1]), 0, places - 1),
        service * [1, -1, 0] + [0, 0.6, 0.4],
        -0.01 * length - 20 * service**2,
    )
    return rl.MDP.from_outcomes(*(column.ravel() for column in np.broadcast_arrays(*columns)))


def dense(states: int, actions: int) -> rl.MDP:
    """Every action can lead to every state."""
    rng = np.random.default_rng(0)
    return rl.MDP.from_arrays(
        rng.dirichlet(np.ones(states), (states, actions)), rng.random((states, actions))
    )


class Case(NamedTuple):
    build: Callable[[], rl.MDP]
    gamma: float
    peer_methods: list[tuple[str, int]]  # QuantEcon's fastest, and the runners-up


def _grid(goal: int = -1, arrange: Callable = lambda tables: tables) -> rl.MDP:
    return workloads.to_mdp(arrange(workloads.slippery_grid(300, goal)))


CASES = {
    "garnet(100_000, 8, 8)": Case(
        lambda: workloads.to_mdp(workloads.garnet(100_000, 8, 8)),
        0.99,
        [("mpi", 5), ("mpi", 10), ("mpi", 20)],
    ),
    "slippery_grid(300)": Case(_grid, 0.999, [("vi", 0), ("mpi", 5)]),
    "slippery_grid(300, goal=0)": Case(partial(_grid, 0), 0.999, [("mpi", 20), ("mpi", 50)]),
    "the grid, shuffled": Case(partial(_grid, arrange=shuffled), 0.999, [("vi", 0)]),
    "queue of 10,000": Case(partial(queue, 10_000), 0.999, [("pi", 0)]),
    "inventory of 200": Case(
        partial(rl.envs.inventory, capacity=200, demand=20), 0.99, [("pi", 0), ("mpi", 20)]
    ),
    "dense, 1,000 by 8": Case(partial(dense, 1000, 8), 0.99, [("mpi", 5), ("mpi", 20)]),
}


@cache
def _model(name: str) -> rl.MDP:
    return CASES[name].build()


def _solve(name: str, threads: int = 1, **options: object) -> Callable[[], rl.Solution]:
    return partial(
        rl.solve, _model(name), gamma=CASES[name].gamma, tol=TOL, threads=threads, **options
    )


def peers() -> None:
    def rows() -> Iterator[list[object]]:
        for name, case in CASES.items():
            ours = best_time(_solve(name), 7)
            solver = planners.quantecon(_model(name), case.gamma, TOL)
            timed = {each: best_time(partial(solver, *each), 2) for each in case.peer_methods}
            (method, k), theirs = min(timed.items(), key=lambda item: item[1].seconds)
            yield [
                f"{name}, γ {case.gamma}",
                1e3 * ours.seconds,
                1e3 * theirs.seconds,
                method.upper() + f", k = {k}" * (k > 0),
                ratio(theirs.seconds / ours.seconds),
                f"{np.abs(ours.result.v - theirs.result).max():.0e}",
            ]

    header = ["Model", "rlfast, ms", "QuantEcon, ms", "Its method", "Ratio", "Largest difference"]
    print_table("Beside QuantEcon", header, rows())


def mdpsolver() -> None:
    def rows() -> Iterator[list[object]]:
        for name in list(CASES)[:3]:
            ours = best_time(_solve(name), 7).seconds
            theirs = best_time(planners.mdpsolver(_model(name), CASES[name].gamma, TOL), 1).seconds
            yield [name, 1e3 * ours, 1e3 * theirs, ratio(theirs / ours)]

    print_table("Beside mdpsolver", ["Model", "rlfast, ms", "mdpsolver, ms", "Ratio"], rows())


def methods() -> None:
    def seconds(name: str, method: str) -> float:
        """A method that is still far off after some iterations is left out."""
        limit = {"value_iteration": 1000, "gauss_seidel": 200, "policy_iteration": 12}.get(
            method, 200
        )
        if method == "policy_iteration" and "grid" in name:
            return np.inf  # one factorisation takes longer than all of "auto"
        call = _solve(name, method=method, max_iterations=limit)
        try:
            first = best_time(call, 1).seconds
        except rl.ConvergenceError:
            return np.inf
        return min(first, best_time(call, 4).seconds) if first < 0.1 else first

    def rows() -> Iterator[list[object]]:
        for name in CASES:
            auto = best_time(_solve(name), 5).seconds
            others = [seconds(name, method) for method in METHODS]
            cells = [1e3 * each if each < np.inf else "slow" for each in others]
            yield [name, 1e3 * auto, *cells, ratio(auto / min(others))]

    print_table("Methods, ms", ["Model", "auto", *METHODS, "auto / best"], rows())


def threads() -> None:
    def rows() -> Iterator[list[object]]:
        for name in CASES:
            one, two = (best_time(_solve(name, count), 7).seconds for count in (1, 2))
            yield [name, 1e3 * one, 1e3 * two, ratio(one / two)]

    print_table("Threads", ["Model", "One, ms", "Two, ms", "Ratio"], rows())


def small() -> None:
    def rows() -> Iterator[list[object]]:
        for name, mdp in (
            ("cliff", rl.envs.cliff_walking()),
            ("causeway", rl.envs.causeway(slip=0.1)),
        ):
            for gamma in 0.99, 1:
                policy = rl.solve(mdp, gamma=gamma).policy
                calls = (
                    partial(rl.solve, mdp, gamma=gamma),
                    partial(rl.evaluate, mdp, policy, gamma=gamma),
                )
                yield [f"{name}, γ {gamma}", *(1e6 * best_time(c, 300).seconds for c in calls)]

    print_table("Small models", ["Model", "solve, µs", "evaluate, µs"], rows())


def _memory(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def _solve_large(name: str) -> list[object]:
    if name == "grid":
        mdp, gamma = workloads.to_mdp(workloads.slippery_grid(3163)), 0.99
    else:
        mdp, gamma = workloads.to_mdp(workloads.garnet(10_000_000, 4, 3)), 0.99
    size = sum(array.nbytes for array in (*mdp.dynamics, mdp.start))
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _memory("VmRSS")
    began = time.process_time()
    rl.solve(mdp, gamma=gamma, threads=1)
    seconds = time.process_time() - began
    extra = _memory("VmHWM") - before
    return [name, mdp.n_states, seconds, size / 2**30, extra / 2**30, ratio(1 + extra / size)]


def large() -> None:
    """Linux only. Building a model takes about 12 GiB."""
    header = ["Model", "States", "CPU seconds", "Model, GiB", "Solving, GiB more", "Peak / model"]
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_table("Ten million states", header, pool.imap(_solve_large, ["garnet", "grid"]))


def main(*chosen: str) -> None:
    tables = {each.__name__: each for each in (peers, mdpsolver, methods, threads, small, large)}
    with threadpool_limits(1):
        for name in chosen or list(tables)[:-1]:
            tables[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
