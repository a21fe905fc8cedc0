"""REINFORCE: the time to solve cart-pole beside PyTorch, how surely, and the cost of a step.

Times are CPU seconds on one thread.

Usage: python -m bench.gradient [solving] [seeds] [steps]
"""

import math
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

import gymnasium
import numpy as np

import rlfast as rl
from bench.harness import best_time, print_table, ratio, run_sections

GAMMA = 0.99
GOAL, WINDOW = 475, 100
MOST_STEPS = 1_000_000
SOLVING_SEEDS = 5


def time_to_solve(returns: Iterable[float]) -> tuple[float, int]:
    """CPU seconds and steps until 100 episodes in a row average 475; infinite if they never do."""
    began, steps = time.process_time(), 0
    recent: deque[float] = deque(maxlen=WINDOW)
    for earned in returns:
        recent.append(earned)
        steps += int(earned)
        if sum(recent) >= GOAL * WINDOW:
            return time.process_time() - began, steps
        if steps >= MOST_STEPS:
            break
    return math.inf, steps


def our_returns(problem: object, seed: int, **options: object) -> Iterator[float]:
    run = rl.train(problem, rl.Reinforce(gamma=GAMMA, **options), episodes=0, seed=seed)
    while True:
        run = run.resume(episodes=20)
        yield from run.returns[-20:].tolist()


def solving() -> None:
    from bench.peers.torch_reinforce import episode_returns

    compiled = rl.envs.cart_pole()
    contenders: dict[str, Callable[[int], Iterable[float]]] = {
        "PyTorch, 128 units, Gymnasium": lambda seed: episode_returns(seed, GAMMA),
        "rlfast, defaults": lambda seed: our_returns(compiled, seed),
        "rlfast, 128 units": lambda seed: our_returns(compiled, seed, hidden=128),
        "rlfast, defaults, Gymnasium": lambda seed: our_returns(
            gymnasium.make("CartPole-v1"), seed
        ),
    }

    def rows() -> Iterator[list[object]]:
        slowest = None
        for name, returns in contenders.items():
            next(iter(returns(0)))  # imports and first calls are not part of the learning
            trials = [time_to_solve(returns(seed)) for seed in range(SOLVING_SEEDS)]
            seconds, steps = map(statistics.median, zip(*trials, strict=True))
            slowest = slowest or seconds
            solved = sum(math.isfinite(taken) for taken, _ in trials)
            yield [name, f"{solved} of {SOLVING_SEEDS}", steps, seconds, ratio(slowest / seconds)]

    header = ["Learner", "Solved", "Median steps", "Median seconds", "Speed"]
    print_table("Time to solve CartPole-v1", header, rows())


def score_in_gymnasium(run: rl.PolicyRun, episodes: int = 20) -> float:
    env, total = gymnasium.make("CartPole-v1"), 0.0
    for episode in range(episodes):
        observation, _ = env.reset(seed=episode)
        is_over = False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(run.action(observation))
            total += float(reward)
            is_over = terminated or truncated
    return total / episodes


def seeds() -> None:
    def row(learner: rl.Reinforce) -> list[object]:
        env = rl.envs.cart_pole()
        runs = [rl.train(env, learner, steps=MOST_STEPS, seed=seed) for seed in range(20)]
        scores = np.array([score_in_gymnasium(run) for run in runs])
        return [f"`{learner!r}`", f"{(scores >= GOAL).sum()} of 20", float(scores.min())]

    learners = (
        rl.Reinforce(gamma=GAMMA),
        rl.Reinforce(gamma=1),
        rl.Reinforce(gamma=GAMMA, hidden=32),
    )
    header = ["Learner", "Seeds that average 475", "Lowest average"]
    print_table("In Gymnasium after a million steps", header, map(row, learners))


def steps() -> None:
    rng = np.random.default_rng(0)
    taxi = rl.MDP.from_gymnasium("Taxi-v4")
    cases = [
        ("FrozenLake 8x8, tabular", rl.MDP.from_gymnasium("FrozenLake8x8-v1"), None, 2_000_000),
        ("Taxi, tabular", taxi, None, 2_000_000),
        ("Taxi, 256 features", taxi.with_features(rng.normal(size=(500, 256))), None, 200_000),
        ("Cart-pole, linear", rl.envs.cart_pole(), None, 1_000_000),
        ("Cart-pole, 32 units", rl.envs.cart_pole(), 32, 500_000),
        ("Cart-pole, 128 units", rl.envs.cart_pole(), 128, 200_000),
        ("Gymnasium's CartPole-v1, linear", "CartPole-v1", None, 20_000),
    ]

    def row(name: str, problem: object, hidden: int | None, count: int) -> list[object]:
        learner = rl.Reinforce(gamma=GAMMA, hidden=hidden)
        timed = best_time(lambda: rl.train(problem, learner, steps=count, seed=0))
        return [name, timed.seconds / count * 1e9]

    print_table("One step of `train`", ["Problem", "Nanoseconds"], (row(*case) for case in cases))


def main() -> None:
    run_sections(solving, seeds, steps)


if __name__ == "__main__":
    main()
