import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn import datasets
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from rlfast.compose import CompositionClassifier, CompositionRegressor, classify, default_library

pytestmark = pytest.mark.unsanitized

# Work, not the clock, ends these fits, so they do not depend on the machine's load.
UNHURRIED = {"time_limit": 600, "random_state": 0}


@pytest.mark.parametrize("kind", [CompositionClassifier, CompositionRegressor])
def test_scikit_learns_checks_pass(kind):
    check_estimator(kind(episodes=200, **UNHURRIED), on_skip=None)


@pytest.mark.parametrize(
    ("columns", "truth"),
    [
        (2, lambda x, y: (0.87 * x - 0.5 * y) * (0.5 * x + 0.87 * y) > 0),
        (2, lambda x, y: np.floor(2 * np.hypot(x, y)) % 2 == 0),
        (2, lambda x, y: (np.floor(x) + np.floor(y)) % 2 == 0),
        (5, lambda *x: sum(column > 0 for column in x) % 2 == 1),
    ],
    ids=["rotated XOR", "rings", "checkerboard", "parity"],
)
def test_shapes_are_classified(box, columns, truth):
    X, fresh = (box(-2, 2, columns, rows=400, seed=seed) for seed in (0, 1))
    if columns == 5:
        X, fresh = (X > 0).astype(int), (fresh > 0).astype(int)
    model = CompositionClassifier(**UNHURRIED, episodes=100_000).fit(X, truth(*X.T))
    assert model.score(fresh, truth(*fresh.T)) >= 0.98
    assert len(model.formula_) < 100


@pytest.mark.parametrize(
    "truth", [lambda x, y: np.exp(-(x * x + y * y) / 2), lambda x, y: 8 / (2 + x * x + y * y)]
)
def test_formulas_are_recovered_and_extrapolate(box, truth):
    X, far = box(-2, 2), box(-4, 4, seed=1)
    model = CompositionRegressor(**UNHURRIED, episodes=100_000).fit(X, truth(*X.T))
    np.testing.assert_allclose(model.predict(far), truth(*far.T), atol=1e-9)


def test_many_classes_with_names_and_probabilities():
    iris = datasets.load_iris(as_frame=True)
    X, y = iris.data, iris.target_names[iris.target]
    model = CompositionClassifier(episodes=4000, **UNHURRIED).fit(X, y)
    assert model.score(X, y) > 0.95
    assert model.formula_.startswith("setosa: ")
    assert "`petal length (cm)`" in model.formula_
    assert model.explain().startswith("The log-odds of setosa against versicolor or virginica:")
    first, second = (1 / (1 + np.exp(-program.predict(X))) for program in model.programs_)
    expected = np.column_stack([first, (1 - first) * (1 - second), (1 - first) * second])
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-12)
    assert len(model.plot(X, y).get_legend().get_texts()) == 3
    plt.close("all")


def test_probabilities_are_calibrated(box):
    X = box(-2, 2, rows=3000)
    probability = 1 / (1 + np.exp(-2 * X.prod(axis=1)))
    y = np.random.default_rng(5).random(len(X)) < probability
    model = CompositionClassifier(episodes=4000, **UNHURRIED).fit(X, y)
    assert np.abs(model.predict_proba(X)[:, 1] - probability).mean() < 0.02
    assert model.decision_function([[1, 0.5], [-1, 0.5]]) == pytest.approx([1, -1], abs=0.2)


def test_separable_classes_leave_doubt_at_the_boundary():
    X = np.random.default_rng(0).uniform(-3, 3, (400, 2))
    model = classify(X, X.prod(axis=1) > 0, episodes=60_000, time_limit=600, seed=0)
    near, far = model.predict_proba([[0.01, 0.01], [1, 1]])[:, 1]
    assert near == pytest.approx(0.5, abs=0.2)
    assert far > 0.999


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (["a", "b", np.nan, "a"], TypeError, "none missing"),
        ([1, 2, np.nan, 1], ValueError, "missing label"),
        (np.ma.masked_equal([1, 2, -99, 1], -99), ValueError, "missing label"),
        ([1, "1", 2, "2"], TypeError, "of one kind"),
        ([0.1, 2.7, 1.3, 0.4], ValueError, "measurements, not labels"),
        (np.array([0, 1, 0, 1], dtype="datetime64[ns]"), TypeError, "turn times into text"),
    ],
)
def test_bad_labels_are_refused(y, error, message):
    with pytest.raises(error, match=message):
        classify(np.eye(4), y, episodes=200)


def test_no_jobs_is_refused_by_that_name():
    with pytest.raises(ValueError, match="n_jobs cannot be 0"):
        CompositionRegressor(n_jobs=0).fit([[1], [2]], [1, 2])


def test_small_tables_are_not_separated_by_luck(box):
    X, y = datasets.load_wine(return_X_y=True)
    model = CompositionClassifier(episodes=2000, **UNHURRIED)
    assert cross_val_score(model, X, y).mean() > 0.95
    X = box(-1, 1, 12)  # where few columns really do decide, the rest stay out
    (program,) = model.fit(X, X[:, 3] > 2 * X[:, 7]).programs_
    assert program.steps[0].columns == (3, 7)


def test_an_undefined_output_falls_back_to_the_mean(box):
    X = box(1, 9, 1)
    model = CompositionRegressor(episodes=2000, **UNHURRIED).fit(X, np.log(X[:, 0]))
    assert model.predict([[np.e], [-1]]) == pytest.approx([1, np.log(X).mean()])


def test_grid_search_over_a_pipeline(box):
    X = box(-2, 2)
    whole = default_library()
    linear = whole.without(*(name for name in whole.names if name != "project"))
    pipeline = make_pipeline(StandardScaler(), CompositionRegressor(episodes=1000, **UNHURRIED))
    grid = GridSearchCV(pipeline, {"compositionregressor__library": [linear, whole]}, cv=2)
    grid.fit(X, X.prod(axis=1))
    assert grid.best_index_ == 1
    assert grid.best_score_ > 0.99
