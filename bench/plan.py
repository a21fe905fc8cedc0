"""Planning beside QuantEcon and mdpsolver: ``python -m bench.plan [peers methods threads ...]``."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from multiprocessing import get_context
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import rlfast as rl
from bench import plan_models as models
from bench.harness import Timed, best_time, print_table, ratio
from bench.peers import planners

TOL, HORIZON = 1e-6, 50
METHODS = ["value_iteration", "gauss_seidel", "modified_policy_iteration", "policy_iteration"]


class Case(NamedTuple):
    build: Callable[[], rl.MDP]
    gamma: float
    peer_methods: list[tuple[str, int]]  # QuantEcon's fastest, and the runners-up


PI, VI = ("pi", 0), ("vi", 0)
GARNET, GRID, QUEUE = "garnet(100_000, 8, 8)", "grid of 300 by 300", "queue of 10,000"
BANDED, INVENTORY, DENSE = "banded, 5,000 by 5 by 41", "inventory of 200", "dense, 1,000 by 8"
CASES = {
    GARNET: Case(partial(models.garnet, 100_000, 8, 8), 0.99, [("mpi", 5), ("mpi", 10)]),
    "garnet(2_000, 50, 3)": Case(
        partial(models.garnet, 2000, 50, 3), 0.999, [("mpi", 20), ("mpi", 50)]
    ),
    GRID: Case(partial(models.grid, 300), 0.999, [VI]),
    "the grid, goal first": Case(partial(models.grid, 300, 0), 0.999, [("mpi", 20), ("mpi", 50)]),
    "the grid, shuffled": Case(partial(models.shuffled_grid, 300), 0.999, [VI]),
    QUEUE: Case(partial(models.queue, 10_000), 0.999, [PI]),
    "two queues of 100": Case(partial(models.tandem, 100), 0.999, [PI, ("mpi", 200)]),
    BANDED: Case(partial(models.banded, 5000, 20), 0.999, [PI, ("mpi", 200)]),
    INVENTORY: Case(partial(rl.envs.inventory, capacity=200, demand=20), 0.99, [PI, ("mpi", 20)]),
    "car rental": Case(rl.envs.car_rental, 0.9, [PI, ("mpi", 10), ("mpi", 20)]),
    "savings, 300 by 7": Case(partial(models.savings, 300, 7), 0.96, [PI, ("mpi", 50)]),
    DENSE: Case(partial(models.dense, 1000, 8), 0.99, [("mpi", 2), ("mpi", 5)]),
    "dense and sticky, 600 by 4": Case(partial(models.sticky, 600, 4), 0.999, [PI]),
    "forest of 10": Case(partial(rl.envs.forest, ages=10), 0.95, [PI, ("mpi", 20)]),
}
KINDS = [GARNET, GRID, QUEUE, BANDED, INVENTORY, DENSE, "forest of 10"]


@cache
def _model(name: str) -> rl.MDP:
    return CASES[name].build()


def _solve(name: str, threads: int = 1, **options: object) -> Callable[[], rl.Solution]:
    return partial(
        rl.solve, _model(name), gamma=CASES[name].gamma, tol=TOL, threads=threads, **options
    )


def _timed[Result](call: Callable[[], Result]) -> Timed[Result]:
    """The best of as many calls as fit in a quarter of a second."""
    first = best_time(call, 1)
    repeats = min(int(0.25 / first.seconds), 300)
    return min(first, best_time(call, repeats), key=attrgetter("seconds")) if repeats else first


def _beside(ours: Timed, peers: dict[str, Callable[[], Any]], field: str = "v") -> list[object]:
    """Our time, the fastest peer's time and name, their ratio, and how far the answers differ."""
    timed = {name: _timed(call) for name, call in peers.items()}
    name, theirs = min(timed.items(), key=lambda item: item[1].seconds)
    difference = np.abs(getattr(ours.result, field) - theirs.result).max()
    speed = ratio(theirs.seconds / ours.seconds)
    return [1e3 * ours.seconds, 1e3 * theirs.seconds, name, speed, f"{difference:.0e}"]


def _header(peer: str) -> list[str]:
    return ["Model", "rlfast, ms", f"{peer}, ms", "Its method", "Ratio", "Largest difference"]


def _compile_quantecon() -> None:
    for mdp in rl.envs.forest(), rl.envs.forest(ages=200):  # dense, and sparse
        planners.quantecon(mdp, 0.9, TOL)(*PI)


def peers() -> None:
    def rows() -> Iterator[list[object]]:
        for name, case in CASES.items():
            solve = _solve(name)
            first = best_time(partial(solve.func, replace(_model(name)), **solve.keywords), 1)
            solver = planners.quantecon(_model(name), case.gamma, TOL)
            calls = {
                method.upper() + f", k = {k}" * (k > 0): partial(solver, method, k)
                for method, k in case.peer_methods
            }
            yield [f"{name}, γ {case.gamma}", *_beside(_timed(solve), calls), 1e3 * first.seconds]

    _compile_quantecon()
    print_table("Beside QuantEcon", [*_header("QuantEcon"), "First call, ms"], rows())


def horizons() -> None:
    def rows() -> Iterator[list[object]]:
        for name in KINDS:
            ours = _timed(partial(rl.solve, _model(name), horizon=HORIZON, threads=1))
            induct = planners.quantecon_induction(_model(name), HORIZON)
            yield [name, *_beside(ours, {"backward induction": induct})]

    print_table(f"A horizon of {HORIZON}", _header("QuantEcon"), rows())


def averages() -> None:
    def rows() -> Iterator[list[object]]:
        for name in KINDS:
            ours = _timed(partial(rl.solve, _model(name), average=True, threads=1))
            if name in (QUEUE, BANDED):  # which mix too slowly for the peer
                yield [name, 1e3 * ours.seconds, "", "", "", ""]
            else:
                peer = planners.scipy_gain(_model(name), TOL)
                yield [name, *_beside(ours, {"relative VI": peer}, "gain")]

    print_table("Average reward", _header("SciPy"), rows())


def evaluation() -> None:
    def rows() -> Iterator[list[object]]:
        for name, is_optimal in product(KINDS, (True, False)):
            mdp, gamma = _model(name), CASES[name].gamma
            policy = _solve(name)().policy if is_optimal else "uniform"
            ours = _timed(partial(rl.evaluate, mdp, policy, gamma=gamma, threads=1))
            solvers = planners.scipy_values(mdp, policy, gamma, TOL)
            if name == GARNET:
                del solvers["LU"]  # its factors would fill the memory
            yield [f"{name}, {'optimal' if is_optimal else 'uniform'}", *_beside(ours, solvers)]

    print_table("Evaluating a policy", _header("SciPy"), rows())


def building() -> None:
    def rows() -> Iterator[list[object]]:
        for name in GARNET, GRID, DENSE:
            mdp = _model(name)
            matrix, reward = planners.pair_matrix(mdp)
            ours = _timed(partial(rl.MDP.from_arrays, matrix, reward)).seconds
            theirs = _timed(partial(planners.discrete_dp, mdp, matrix, reward, 0.9)).seconds
            yield [name, 1e3 * ours, 1e3 * theirs]

    _compile_quantecon()
    print_table("Building a model", ["Model", "from_arrays, ms", "DiscreteDP, ms"], rows())


def mdpsolver() -> None:
    def rows() -> Iterator[list[object]]:
        for name in [GARNET]:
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
        for name in KINDS:
            auto = best_time(_solve(name), 5).seconds
            others = [seconds(name, method) for method in METHODS]
            cells = [1e3 * each if each < np.inf else "slow" for each in others]
            yield [name, 1e3 * auto, *cells, ratio(auto / min(others))]

    print_table("Methods, ms", ["Model", "auto", *METHODS, "auto / best"], rows())


def threads() -> None:
    def rows() -> Iterator[list[object]]:
        for name in KINDS:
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
        mdp, gamma = models.grid(1030), 0.99
    else:
        mdp, gamma = models.garnet(2_000_000, 4, 3), 0.99
    size = sum(array.nbytes for array in (*mdp.dynamics, mdp.start))
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _memory("VmRSS")
    began = time.process_time()
    rl.solve(mdp, gamma=gamma, threads=1)
    seconds = time.process_time() - began
    extra = _memory("VmHWM") - before
    return [name, mdp.n_states, seconds, size / 2**30, extra / 2**30, ratio(1 + extra / size)]


def large() -> None:
    """Linux only. Building a model takes about 3 GiB."""
    header = ["Model", "States", "CPU seconds", "Model, GiB", "Solving, GiB more", "Peak / model"]
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print_table("Memory", header, pool.imap(_solve_large, ["garnet", "grid"]))


def main(*chosen: str) -> None:
    beside = peers, horizons, averages, evaluation, building, mdpsolver
    tables = {each.__name__: each for each in (*beside, methods, threads, small, large)}
    with threadpool_limits(1):
        for name in chosen or list(tables)[:-1]:
            tables[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
