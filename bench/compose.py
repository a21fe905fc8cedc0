"""The composition search beside NumPy, Operon and gplearn, on one core.

python -m bench.compose [chains] [rows] [planted] [tasks] [tables]

The first three parts take two minutes on a quiet machine. The last two take six minutes, and
measure processor time.
"""

import math
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from bench.compose_tasks import NGUYEN, SHAPES, Task, noisy_xor
from bench.harness import best_time, print_table, ratio
from bench.peers import numpy_compose, symbolic
from rlfast import compose
from rlfast._types import Floats
from rlfast.compose._budget import EPISODES_PER_SECOND

BASIC = compose.basic_library()
SECONDS = 5.0
SEEDS = range(2)
DEFAULT_EPISODES = int(SECONDS * EPISODES_PER_SECOND)  # the work of the estimators' default fit
OPERON_EVALUATIONS = 1_024_000  # about 5 s on 400 rows

Predict = Callable[[Floats], Any]


def chains() -> None:
    X, y = noisy_xor()
    ours = partial(compose.search, X, y, library=BASIC, max_length=8, seed=0, threads=1)

    def rows() -> Iterator[list[object]]:
        for episodes in (2000, 20_000, 200_000):
            peer = best_time(partial(numpy_compose.q_learning, X, y, 8, episodes), 2)
            own = best_time(partial(ours, method="q_learning", episodes=episodes), 5)
            peer_rate, rate = peer.result[1] / peer.seconds, own.result.steps / own.seconds
            name = f"Q-learning, {episodes:,} episodes (million steps/s)"
            yield [name, peer_rate / 1e6, rate / 1e6, ratio(rate / peer_rate)]
        peer_seconds = best_time(partial(numpy_compose.enumerate_chains, X, y, 8), 2).seconds
        seconds = best_time(partial(ours, method="enumerate"), 5).seconds
        yield ["Enumeration (s)", peer_seconds, seconds, ratio(peer_seconds / seconds)]

    print_table("200 rows, length 8", ["", "NumPy", "rlfast", "Ratio"], rows())


def _seconds_and_megabytes(rows: int, options: dict[str, Any]) -> tuple[float, float]:
    X = np.random.default_rng(0).standard_normal((rows, 20))
    y = X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + 0.1 * np.random.default_rng(1).standard_normal(rows)
    with threadpool_limits(1):
        seconds = best_time(partial(compose.search, X, y, seed=0, threads=1, **options), 1).seconds
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def rows() -> None:
    sizes = (1000, 10_000, 100_000)
    searches: dict[str, dict[str, Any]] = {
        "auto, 50,000 episodes": {"episodes": 50_000},
        "enumerate, length 2": {"method": "enumerate", "max_length": 2},
        "q_learning, 200 episodes": {"method": "q_learning", "episodes": 200},
    }

    def cell(size: int, options: dict[str, Any]) -> str:
        with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
            return "{:.3g} s, {:,.0f} MB".format(
                *fresh_process.apply(_seconds_and_megabytes, (size, options))
            )

    print_table(
        "Time and the process's peak memory, 20 columns",
        ["Search", *(f"{size:,} rows" for size in sizes)],
        ([name, *(cell(size, options) for size in sizes)] for name, options in searches.items()),
    )


def _planted_targets(X: Floats, length: int, count: int) -> Iterator[Floats]:
    """The outputs of random chains that no chain of under min(length, 8) steps gives."""
    rng = np.random.default_rng(length)
    while count > 0:
        names = [f"f{k}" for k in rng.integers(1, 4, rng.integers(3))] + [f"g{rng.integers(1, 6)}"]
        names += [f"h{k}" for k in rng.integers(1, 7, length - len(names))]
        y = BASIC.program(*names).predict(X)
        options = {"method": "enumerate", "max_length": min(length - 1, 7), "threads": 1}
        if y.std() > 1e-3:
            shorter = compose.search(X, y, library=BASIC, target_loss=1e-16 * y.var(), **options)
            if shorter.stopped != "target":
                count -= 1
                yield y


def planted() -> None:
    methods, count, seconds = ("enumerate", "q_learning", "random", "mcts", "auto"), 20, 0.1
    X = np.random.default_rng(0).uniform(-2, 2, (200, 2))

    def is_found(y: Floats, length: int, method: str, seed: int) -> bool:
        budget = {"time_limit": seconds, "target_loss": 1e-16 * y.var(), "threads": 1}
        found = compose.search(
            X, y, library=BASIC, method=method, max_length=length, seed=seed, **budget
        )
        return found.stopped == "target"

    def row(length: int) -> list[object]:
        targets = list(enumerate(_planted_targets(X, length, count)))
        return [length, *(sum(is_found(y, length, m, s) for s, y in targets) for m in methods)]

    title = f"Planted chains found, of {count}, in {seconds} s each"
    print_table(title, ["Length", *methods], map(row, range(6, 15, 2)))


def _estimator(X: Floats, y: Any, episodes: int, seed: int) -> Any:
    kind = compose.CompositionRegressor if y.dtype == float else compose.CompositionClassifier
    return kind(episodes=episodes, time_limit=1e6, random_state=seed).fit(X, y)


def _rlfast(X: Floats, y: Any, episodes: int, seed: int) -> Predict:
    return _estimator(X, y, episodes, seed).predict


def _peer(regressor: Any, X: Floats, y: Any, effort: int, seed: int) -> Predict:
    if y.dtype == float:
        return regressor(X, y, effort, seed)
    return symbolic.classifier(regressor, X, y, effort, seed)


def _score(predict: Predict, X: Floats, y: Any) -> float:
    if y.dtype == float:
        return r2_score(y, np.nan_to_num(predict(X), posinf=0, neginf=0))
    return accuracy_score(y, predict(X))


def _until_solved(fit: Any, efforts: Iterable[int], task: Task, seed: int) -> tuple[float, float]:
    """The time of the first fit, of rising efforts, to reach the mark; and its test score."""
    train, test = task.sample(400, seed), task.sample(5000, seed + 100)
    mark = 0.999 if test[1].dtype == float else 0.98
    best = -math.inf
    for effort in efforts:
        began = time.process_time()
        predict = fit(*train, effort, seed)
        seconds = time.process_time() - began
        best = max(best, _score(predict, *test))
        if best >= mark:
            return seconds, best
        if seconds > SECONDS:
            break
    return math.inf, best


def tasks() -> None:
    contenders = {
        "rlfast": (_rlfast, [*(200 << k for k in range(10)), DEFAULT_EPISODES]),
        "Operon": (
            partial(_peer, symbolic.operon),
            [OPERON_EVALUATIONS >> k for k in range(11)][::-1],
        ),
        "gplearn": (partial(_peer, symbolic.gplearn), [2, 8, 32]),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}

    def row(name: str, task: Task) -> list[object]:
        cells: list[object] = [name]
        for contender, (fit, efforts) in contenders.items():
            seconds, scores = zip(
                *(_until_solved(fit, efforts, task, s) for s in SEEDS), strict=True
            )
            times[contender] += seconds
            median = statistics.median(seconds)
            result = f"{median:.2g} s" if median < math.inf else f"{statistics.median(scores):.3f}"
            cells.append(f"{sum(map(math.isfinite, seconds))}/{len(SEEDS)}, {result}")
        began = time.process_time()
        model = _estimator(*task.sample(400, 0), DEFAULT_EPISODES, 0)
        seconds = time.process_time() - began
        return [*cells, f"{_score(model.predict, *task.sample(5000, 100)):.4f} in {seconds:.2g} s"]

    print_table(
        "Seeds solved, with the median time to solve or else the median best test score",
        ["Task", *contenders, "rlfast's default fit"],
        (row(name, task) for name, task in (SHAPES | NGUYEN).items()),
    )
    print()
    for name, seconds in times.items():
        print(f"{name} solved {sum(map(math.isfinite, seconds))} of {len(seconds)}.")
    both = [(own, peer) for own, peer in zip(times["rlfast"], times["Operon"], strict=True)]
    gains = [peer / own for own, peer in both if math.isfinite(peer)]
    print(f"Of the runs that Operon solved, rlfast was {ratio(statistics.median(gains))} sooner")
    print(f"in the median, and later in {sum(gain < 1 for gain in gains)}.")


def tables() -> None:
    def row(name: str) -> list[object]:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        splitter = KFold if y.dtype == float else StratifiedKFold
        scores, lengths = [], []
        for train, test in splitter(5, shuffle=True, random_state=0).split(X, y):
            model = _estimator(X[train], y[train], DEFAULT_EPISODES, 0)
            lengths.append(max(map(len, model.formula_.splitlines())))
            Z = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
            peer = _peer(symbolic.operon, Z[train], y[train], OPERON_EVALUATIONS // 2, 0)
            scores.append([_score(model.predict, X[test], y[test]), _score(peer, Z[test], y[test])])
        return [name, *(f"{score:.3f}" for score in np.mean(scores, axis=0)), max(lengths)]

    print_table(
        "Five-fold accuracy, or R² for diabetes",
        [
            "Table",
            "rlfast",
            "Operon",
            "Longest formula (characters)",
        ],
        map(row, ("iris", "wine", "breast_cancer", "diabetes")),
    )


def main() -> None:
    parts = {part.__name__: part for part in (chains, rows, planted, tasks, tables)}
    with threadpool_limits(1):
        for name in [word for word in sys.argv[1:] if word in parts] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
