"""Function composition."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bench.surface.case import FIXED, Call, Case, Size, changing, fixed, member, members, slow
from bench.surface.inputs import grades, kept, measurements
from rlfast import compose

EPISODES = Size("episodes", 20, 2000, 10**12)
FITTED_ROWS = Size("rows", 30, 5000)
PREDICTED_ROWS = Size("rows", 30, 100_000)
STEPS = Size("steps", 3, 20)
COLUMNS = ["mass", "drag", "area", "age", "hue"]


def search(rows: int, episodes: int, columns: int = 5, **options: Any) -> Call:
    X, y = measurements(rows, columns)
    return partial(compose.search, X, y, episodes=episodes, seed=0, **options)


def absolute_error(y: np.ndarray, prediction: np.ndarray) -> float:
    return np.abs(y - prediction).mean()


def softsign() -> compose.Function:
    return compose.function(lambda z: z / (1 + np.abs(z)), name="softsign", sentence="Squash it.")


@kept
def found(_: int) -> compose.Found:
    return search(300, 300)()


@kept
def decisions(_: int) -> compose.DecisionList:
    return compose.classify(*grades(300), episodes=300, seed=0)


def step_names(steps: int) -> list[str]:
    return ["norm", *(["tanh", "exp", "sqrt", "sin", "square"] * steps)[: steps - 1]]


def program(steps: int = 6) -> compose.Program:
    return compose.default_library().program(*step_names(steps), columns=COLUMNS)


def new_classifier() -> Any:
    return compose.CompositionClassifier(episodes=300, time_limit=1000, random_state=0)


def new_regressor() -> Any:
    return compose.CompositionRegressor(episodes=300, time_limit=1000, random_state=0)


classifier = kept(lambda _: new_classifier().fit(*grades(300)))
regressor = kept(lambda _: new_regressor().fit(*measurements(300)))


def predictions(kind: str, make: Any, methods: str) -> list[Case]:
    def prepare(method: str, n: int) -> Call:
        return partial(getattr(make(1), method), measurements(n)[0])

    return [
        Case(f"{kind}.{method}", PREDICTED_ROWS, partial(prepare, method))
        for method in methods.split()
    ]


CASES = [
    Case("compose.search", EPISODES, partial(search, 300)),
    *(
        Case(f"compose.search: {method}", EPISODES, partial(search, 300, method=method))
        for method in ("enumerate", "q_learning", "mcts", "random")
    ),
    Case("compose.search: 500 episodes", FITTED_ROWS, partial(search, episodes=500)),
    Case(
        "compose.search: 500 chains enumerated",
        FITTED_ROWS,
        partial(search, episodes=500, method="enumerate", tune=False),
    ),
    Case("compose.search: 300 rows", Size("columns", 3, 50), partial(search, 300, 500)),
    Case(
        "compose.search: own loss",
        Size("episodes", 5, 200, 10**12),
        partial(search, 300, loss=absolute_error),
    ),
    Case(
        "compose.search: own function",
        EPISODES,
        lambda n: search(300, n, library=compose.default_library() + softsign()),
    ),
    Case("Found.resume", EPISODES, lambda n: partial(search(300, 20)().resume, episodes=n)),
    Case(
        "compose.classify",
        EPISODES,
        lambda n: partial(compose.classify, *grades(300), episodes=n, time_limit=1000, seed=0),
    ),
    Case(
        "compose.classify: 500 episodes",
        FITTED_ROWS,
        lambda n: partial(compose.classify, *grades(n), episodes=500, time_limit=1000, seed=0),
    ),
    member("Found.to_frame", FIXED, found),
    *(
        case
        for kind, make in [
            ("Found", found),
            ("DecisionList", decisions),
            ("Program", lambda _: program()),
        ]
        for case in [
            member(f"{kind}.using", FIXED, make, [softsign()]),
            member(f"{kind}.with_columns", FIXED, make, list("abcde")),
        ]
    ),
    Case("compose.Program", STEPS, lambda n: partial(replace, program(n))),
    *members("Program", STEPS, program, "explain formula"),
    *slow(*members("Program", FIXED, lambda _: program(), "to_sympy to_latex")),
    Case(
        "Program.predict", PREDICTED_ROWS, lambda n: partial(program().predict, measurements(n)[0])
    ),
    Case(
        "Program.predict: a frame",
        PREDICTED_ROWS,
        lambda n: partial(program().predict, pd.DataFrame(measurements(n)[0], columns=COLUMNS)),
    ),
    Case("compose.DecisionList", FIXED, lambda n: partial(replace, decisions(n))),
    *members("DecisionList", FIXED, decisions, "explain formula"),
    *predictions("DecisionList", decisions, "predict predict_proba predict_log_proba"),
    fixed("compose.CompositionClassifier", new_classifier),
    fixed("compose.CompositionRegressor", new_regressor),
    *changing(
        Case(
            "CompositionClassifier.fit",
            FITTED_ROWS,
            lambda n: partial(new_classifier().fit, *grades(n)),
        ),
        Case(
            "CompositionRegressor.fit",
            FITTED_ROWS,
            lambda n: partial(new_regressor().fit, *measurements(n)),
        ),
    ),
    member("CompositionClassifier.explain", FIXED, classifier),
    member("CompositionRegressor.explain", FIXED, regressor),
    *predictions(
        "CompositionClassifier",
        classifier,
        "predict predict_proba predict_log_proba decision_function",
    ),
    *predictions("CompositionRegressor", regressor, "predict"),
    fixed("compose.basic_library", compose.basic_library),
    fixed("compose.default_library", compose.default_library),
    fixed("compose.joins", compose.joins),
    fixed("compose.function", softsign),
    fixed("compose.Library", compose.Library, list(compose.default_library())),
    fixed("Function.bind", compose.default_library()["scale"].bind, constants=[2.5]),
    fixed("Library.with_costs", compose.default_library().with_costs, {"sin": 3}),
    fixed("Library.without", compose.default_library().without, "sin", "cos"),
    Case(
        "Library.program",
        STEPS,
        lambda n: partial(compose.default_library().program, *step_names(n)),
    ),
    Case(
        "compose.mine",
        Size("programs", 3, 100),
        lambda n: partial(compose.mine, [program(4 + i % 9) for i in range(n)]),
    ),
]
