"""Plots, each made on a new figure and rendered."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import rlfast as rl
from bench.surface import compose, learning, planning, search
from bench.surface.case import FIXED, Call, Case, Size, member
from bench.surface.inputs import GAMMA, cave, grades, kept, measurements
from bench.surface.models import FEW_STATES
from rlfast import plotting

POINTS = Size("points", 20, 100_000)
BARS = Size("bars", 3, 20)


def rendered(case: Case) -> Case:
    def render(plot: Callable[..., Any]) -> None:
        canvas = FigureCanvasAgg(Figure())
        plot(ax=canvas.figure.subplots())
        canvas.draw()

    return case._replace(
        prepare=lambda n: partial(render, case.prepare(n)), changes_input=True, is_slow=True
    )


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).lognormal(size=shape)


@kept
def solved_cave(n: int) -> rl.Solution:
    return rl.solve(cave(n), gamma=GAMMA)


def value_map(n: int) -> Call:
    best = solved_cave(n)
    return partial(plotting.value_map, best.v, best.policy, best.states, best.actions)


def parameter_study(n: int) -> Call:
    settings = [{"alpha": 1 + i // 2, "n": i % 2} for i in range(n)]
    return partial(plotting.parameter_study, settings, noise(n, 30))


def training(n: int) -> Any:
    return rl.neural.Training(noise(n), np.ones(n, int), None, 0)


_PLOTS = [
    Case("plotting.bars", BARS, lambda n: partial(plotting.bars, range(n), noise(n))),
    Case("plotting.convergence", POINTS, lambda n: partial(plotting.convergence, {"e": noise(n)})),
    Case(
        "plotting.learning_curves: 5 runs",
        POINTS,
        lambda n: partial(plotting.learning_curves, [noise(5, n)]),
    ),
    Case("plotting.parameter_study", learning.LEARNERS._replace(small=4), parameter_study),
    Case("plotting.value_map", FEW_STATES, value_map),
    member("Solution.plot: a grid", FEW_STATES, solved_cave),
    member("Evaluation.plot", FEW_STATES, planning.evaluation),
    member("Iterates.plot", FEW_STATES, planning.iterates),
    member("Run.plot", FEW_STATES, learning.run),
    member("PolicyRun.plot", FEW_STATES, learning.policy_run),
    member("Sweep.plot", learning.RUNS, learning.study),
    member("Sweep.plot_parameters", learning.RUNS, learning.study),
    member("SearchResult.plot", BARS, search.searched),
    member("Training.plot", POINTS, training),
    member("Found.plot", FIXED, compose.found),
    Case(
        "Program.plot",
        compose.FITTED_ROWS,
        lambda n: partial(compose.program().plot, *measurements(n)),
    ),
    Case(
        "DecisionList.plot",
        compose.FITTED_ROWS,
        lambda n: partial(compose.decisions(1).plot, *grades(n)),
    ),
    Case(
        "CompositionClassifier.plot",
        compose.FITTED_ROWS,
        lambda n: partial(compose.classifier(1).plot, *grades(n)),
    ),
]
CASES = [rendered(case) for case in _PLOTS]
