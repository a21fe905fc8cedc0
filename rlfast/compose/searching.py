"""The search's arguments, and the calls to its kernels."""

import dataclasses
import functools
import math
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from rlfast import _checks, _core
from rlfast._progress import Progress
from rlfast._types import Floats
from rlfast.compose import _data
from rlfast.compose._actions import actions_for
from rlfast.compose._table import FunctionTable
from rlfast.compose.catalogue import CONSTANT, SCALE, SHIFT, default_library
from rlfast.compose.functions import Function
from rlfast.compose.library import Library
from rlfast.compose.program import Program
from rlfast.compose.result import Found

METHODS = ("auto", "enumerate", "q_learning", "mcts", "random")
MAX_LENGTH = 64
DEFAULT_SECONDS = 5.0
DEFAULT_EPISODES = 20_000

_SEARCHED_ROWS = 1000  # by the automatic method, when it tunes
_POLISHED_ROWS = 10_000
_FINISHING_SHARE = 0.15  # of the time: enough to tune and score on the rows beyond a sample
_LEAST_EPISODES = 100  # so that no time limit is too short for an answer

Loss = str | Callable[[Floats, Floats], float]


def search(
    X: Any,
    y: Any,
    *,
    library: Library | Iterable[Function] | None = None,
    method: str = "auto",
    max_length: int | None = None,
    max_size: float = 40.0,
    loss: Loss = "squared",
    tune: bool | str | None = None,
    episodes: int | None = None,
    time_limit: float | None = None,
    target_loss: float | None = None,
    memory: int = 2**30,
    reward: str = "final",
    rigorous: bool = False,
    epsilon: float = 0.5,
    gamma: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Found:
    """Find short programs of library functions that map each row of X to y.

    The search ends at the first budget that it meets. Given none, "auto" has 5 seconds,
    "enumerate" runs to ``max_length``, and the others have 20,000 episodes. With no time limit,
    one seed gives one answer on any number of threads.

    Args:
        X: Rows by columns: an array or a data frame.
        y: One target for each row.
        library: The default is ``default_library()``.
        method: "enumerate" tries chains shortest first. "q_learning", "mcts" and "random" build
            one chain in each episode. "auto" enumerates while that is affordable, lets Q-learning
            go deeper, and edits, joins and tunes the best chains; only it uses joins.
        max_length: The most functions in a program, not counting tuned scales and shifts. The
            default is 8 for a chain, and 24 for chains joined.
        max_size: The largest program that editing may build.
        loss: "squared"; "logistic", for two classes, with programs that give log-odds; or a
            function ``loss(y, prediction)`` that returns a mean loss of 0 or more.
        tune: Whether to fit constants, by Levenberg-Marquardt; "spsa" uses SPSA alone. The default
            is to tune if the library has tunable constants, as the default one does.
        episodes: Chains to try. For "auto", an episode is a fixed amount of arithmetic, which takes
            10 to 30 µs.
        time_limit: In seconds, from the start of the call.
        target_loss: Stop on finding a program this good.
        memory: Bytes for the graph and the tables.
        reward: For Q-learning. "final" pays 1/(1 + loss) when the chain ends, less 0.01 for each
            unit of size. "stepwise" pays −0.1 for a function of a vector, and otherwise
            1/(1 + the summed loss).
        rigorous: With the stepwise reward, pay 10 for a loss of zero.
        epsilon: How often Q-learning takes a random step.
        gamma: The discount: 1 for the final reward and 0.99 for the stepwise, unless given.
        seed: None draws one, which the result records.
        threads: For "enumerate" and "auto". None means every core.
        progress: Whether to show a bar. None shows one after a second, in a terminal or notebook.

    Raises:
        Interrupted: On Ctrl-C; its ``partial`` is the result so far.
    """
    began = time.monotonic()
    _checks.one_of("method", method, METHODS)
    _checks.one_of("reward", reward, ("final", "stepwise"))
    if _checks.flag("rigorous", rigorous) and reward != "stepwise":
        raise ValueError('rigorous belongs to reward="stepwise"')
    if max_length is not None:
        _checks.integer("max_length", max_length, 1, MAX_LENGTH)
    if library is None:
        library = default_library()
    task = _Task.of(X, y, Library(library), loss, tune, method, _checks.seed(seed))
    usual_gamma = 1.0 if reward == "final" else 0.99
    kernel = _core.compose.Search(
        task.searched,
        method="q_learning" if method == "random" else method,
        max_length=max_length or 8,
        max_joined_length=max_length or (24 if task.has_joins else 8),
        max_size=_checks.real("max_size", max_size, 1, 200),
        reward="rigorous" if rigorous else reward,
        epsilon=1.0 if method == "random" else _checks.real("epsilon", epsilon, 0, 1),
        gamma=usual_gamma if gamma is None else _checks.real("gamma", gamma, 0, 1),
        seed=task.seed,
        memory_limit=_checks.integer("memory", memory, 2**16),
    )
    return task.run(kernel, began, episodes, time_limit, target_loss, threads, progress)


@dataclasses.dataclass(frozen=True)
class _Task:
    """What stays the same when a search resumes."""

    columns: tuple[str, ...] | int
    method: str
    seed: int
    table: FunctionTable
    has_joins: bool
    calls_python: bool
    searched: _core.compose.Problem
    polished: _core.compose.Problem | None
    ranked: _core.compose.Problem

    @classmethod
    def of(
        cls, X: Any, y: Any, library: Library, loss: Loss, tune: object, method: str, seed: int
    ) -> _Task:
        X, y, columns = _data.training_set(X, y)
        if (
            not callable(loss)
            and _checks.one_of("loss", loss, ("squared", "logistic")) != "squared"
        ):
            y = _data.signs(y)
        tuning = _tuning(tune, library)
        tunes = tuning != "none"
        extremes = functools.cache(lambda: _data.extreme_rows(X))

        def some_rows(count: float, *, by_class: bool = False) -> tuple[Floats, Floats]:
            if len(X) <= 1.25 * count:
                return X, y
            rows = _data.sample_rows(y, extremes(), int(count), seed, by_class=by_class)
            return X[rows], y[rows]

        count = _SEARCHED_ROWS if tunes and method == "auto" else math.inf
        sample = some_rows(count, by_class=loss == "logistic")
        actions = actions_for(library, *sample, tunes=tunes)
        table = FunctionTable([*actions, *(SCALE, SHIFT, CONSTANT) * tunes])
        functions = table.kernel(X.shape[1], actions)

        def problem(rows: Floats, targets: Floats) -> _core.compose.Problem:
            if not callable(loss):
                return _core.compose.Problem(functions, rows, targets, loss, None, tuning)
            custom = functools.partial(_checked_loss, loss, targets)
            return _core.compose.Problem(functions, rows, targets, "custom", custom, tuning)

        ranked = problem(X, y)
        searched, polished = (
            ranked if rows is X else problem(rows, targets)
            for rows, targets in (sample, some_rows(_POLISHED_ROWS if tunes else math.inf))
        )
        has_joins = any(function.takes == "pair" for function in library)
        calls_python = callable(loss) or table.calls_python
        polishing = polished if tunes else None
        return cls(
            columns, method, seed, table, has_joins, calls_python, searched, polishing, ranked
        )

    def resume(self, kernel: _core.compose.Search, *budget: Any) -> Found:
        return self.run(kernel.copy(), time.monotonic(), *budget)

    def run(
        self,
        kernel: _core.compose.Search,
        began: float,
        episodes: int | None,
        time_limit: float | None,
        target_loss: float | None,
        threads: int | None,
        progress: bool | None,
    ) -> Found:
        if episodes is not None:
            _checks.integer("episodes", episodes, 1, 2**60)
        elif time_limit is None and self.method == "auto":
            time_limit = DEFAULT_SECONDS
        elif time_limit is None and self.method != "enumerate":
            episodes = DEFAULT_EPISODES
        seconds = math.inf
        if time_limit is not None:
            seconds = _checks.real("time_limit", time_limit, 0, above=True)
        is_sampled = self.searched is not self.ranked
        target = -1.0 if target_loss is None else _checks.real("target_loss", target_loss, 0)
        threads = _checks.threads(threads)
        if self.calls_python:
            threads = 1  # more would only queue for the interpreter

        def seconds_until(share: float) -> float:
            """Even a stage that starts late gets a little time."""
            return max(began + share * seconds - time.monotonic(), _FINISHING_SHARE / 2 * seconds)

        with Progress(episodes, "episodes", show=progress) as watch:
            try:
                searching = seconds_until(1 - _FINISHING_SHARE * is_sampled)
                stopped = kernel.run(episodes or 2**60, searching, target, threads, watch)
                if stopped == "time" and not kernel.programs():  # as on a busy machine
                    kernel.run(_LEAST_EPISODES, math.inf, target, threads, watch)
            except KeyboardInterrupt as error:  # raised inside a user's function
                stopped, watch.error = "interrupted", error
        programs = kernel.programs()
        if self.polished is not None:
            with Progress(None, "programs", show=False) as quiet:
                left, is_stopped = seconds_until(1 - _FINISHING_SHARE / 2), watch.error is not None
                programs = self.polished.polish(programs, left, threads, quiet, is_stopped)
            watch.error = watch.error or quiet.error
        members, best = self.ranked.rank(programs)
        if not members:
            watch.deliver(None)
            raise ValueError(
                f"the search ended ({stopped}) before any chain had a finite output and loss: "
                "raise the budget, or give the library a function from a vector to a scalar"
            )
        front = tuple(
            Program(self.table.decode(steps[1:]), self.columns, loss, size)
            for steps, size, loss in members
        )
        return watch.deliver(
            Found(
                best=front[best],
                front=front,
                episodes=kernel.episodes,
                steps=kernel.steps,
                states=kernel.states,
                proven_length=0 if is_sampled else kernel.proven_length,
                stopped=stopped,
                seed=self.seed,
                _go_on=functools.partial(self.resume, kernel),
            )
        )


def _tuning(tune: object, library: Library) -> str:
    if isinstance(tune, str):
        return _checks.one_of("tune", tune, ("levenberg_marquardt", "spsa"))
    tunes = any(f._tunable for f in library) if tune is None else _checks.flag("tune", tune)
    return "levenberg_marquardt" if tunes else "none"


def _checked_loss(loss: Callable[[Floats, Floats], Any], y: Floats, prediction: Floats) -> float:
    with np.errstate(all="ignore"):  # what is not finite never wins
        result = loss(y.copy(), prediction)
    value = _checks.floats("the loss", result)
    if result is None or value.ndim != 0 or value < 0:
        raise ValueError(f"the loss must be one number, 0 or more, not {result!s:.60}")
    return float(value)
