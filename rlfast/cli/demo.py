"""Learn the causeway grid by Q-learning, and compare the result with the exact solution."""

import argparse
import time
from collections.abc import Callable

import rlfast as rl

_ARROWS = {"up": "^", "right": ">", "down": "v", "left": "<"}
_GAMMA = 0.99


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--alpha", type=float, default=0.25, help="the step size (0.25)")
    parser.add_argument("--episodes", type=int, default=100_000, help="how long to learn (100000)")
    parser.add_argument("--seed", type=int, default=0, help="the random seed (0)")


def run(arguments: argparse.Namespace) -> None:
    grid = rl.envs.causeway()
    learner = rl.QLearning(gamma=_GAMMA, alpha=arguments.alpha, epsilon=0.1)
    began = time.perf_counter()
    learnt = rl.train(grid, learner, episodes=arguments.episodes, seed=arguments.seed)
    seconds = time.perf_counter() - began
    error = abs(learnt.v - rl.solve(grid, gamma=_GAMMA, tol=1e-10).v).max()

    print(f"{learner!r} on the causeway grid, {learnt.episodes:,} episodes")
    print("\nValues (# wall, X pit, G goal):")
    _print_map(grid, 4, lambda cell: f"{learnt.value(cell):.1f}")
    print("\nPolicy:")
    _print_map(grid, 1, lambda cell: _ARROWS[learnt.action(cell)])
    print(f"\nLargest error against the exact values: {error:.2g}")
    print(
        f"{learnt.steps:,} steps in {seconds:.3f} s: "
        f"{learnt.steps / seconds:,.0f} steps per second ({rl.simd_level()})"
    )


def _print_map(grid: rl.MDP, width: int, describe: Callable[[tuple[int, int]], str]) -> None:
    for row, kinds in enumerate(grid.grid or ()):
        texts = (
            describe((row, column)) if kind == "." else kind for column, kind in enumerate(kinds)
        )
        print(" ".join(text.rjust(width) for text in texts))
