"""Odd tables, odd values, and tables on which luck looks like a pattern."""

import functools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlfast import compose
from rlfast.reference import compose as reference

DEFAULT = compose.default_library()
QUICK = {"seed": 0, "threads": 1}
CALLS = {name: getattr(np, name) for name in ["sqrt", "exp", "log", "sin", "cos", "tanh", "abs"]}
CALLS["max"] = lambda *values: functools.reduce(np.maximum, values)
CALLS["min"] = lambda *values: functools.reduce(np.minimum, values)

COLUMNS = [
    lambda rng, rows: rng.normal(size=rows),
    lambda rng, rows: rng.integers(2, size=rows) * 1.0,
    lambda rng, rows: np.zeros(rows),
    lambda rng, rows: np.full(rows, 7.0),
    lambda rng, rows: np.arange(rows) * 1.0,
    lambda rng, rows: 1.7e9 + rng.random(rows),
    lambda rng, rows: rng.lognormal(0, 9, rows),
    lambda rng, rows: 1e150 * rng.uniform(-1, 1, rows),
    lambda rng, rows: 1e-300 * rng.normal(size=rows),
]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    rows = draw(st.sampled_from([1, 2, 5, 8, 9, 40]))
    y, *X = (
        make(rng, rows) for make in draw(st.lists(st.sampled_from(COLUMNS), min_size=2, max_size=6))
    )
    return np.column_stack(X), y


@settings(max_examples=80)
@given(tables(), st.sampled_from(["auto", "enumerate", "q_learning", "mcts", "random"]))
def test_any_front_has_the_losses_that_it_claims(table, method):
    X, y = table
    found = compose.search(X, y, method=method, episodes=100, **QUICK)
    sizes, losses = np.transpose([(program.size, program.loss) for program in found.front])
    assert (np.diff(sizes) > 0).all()
    assert (np.diff(losses) < 0).all()
    for program in found.front:
        assert np.mean((program.predict(X) - y) ** 2) == pytest.approx(program.loss, 1e-9, 1e-300)
        assert program.explain().startswith("1. ")


@settings(max_examples=25)
@given(tables(), st.integers(1, 4))
def test_any_classifier_gives_probabilities(table, count):
    X, _ = table
    labels = [f"class {row % count}" for row in range(len(X))]
    model = compose.classify(X, labels, episodes=1, time_limit=600, **QUICK)
    fresh = np.vstack([X, -X, X * np.nan])
    assert model.predict_proba(fresh).sum(axis=1) == pytest.approx(1)
    assert set(model.predict(fresh)) <= set(labels) == set(model.classes)


GRID = np.random.default_rng(0).integers(1, 9, (30, 3)) * 1.0


@pytest.mark.parametrize(
    "X",
    [
        GRID.astype(np.float32),
        GRID.astype(np.uint8),
        GRID.astype(">f8"),
        GRID.astype(object),
        np.asfortranarray(GRID),
        GRID[::-1].copy()[::-1],
        np.frombuffer(GRID.tobytes()).reshape(30, 3),
        pd.DataFrame(GRID, dtype="Int64"),
        GRID.tolist(),
    ],
)
def test_every_form_of_a_table_gives_one_answer(X):
    y = GRID[:, 0] * GRID[:, 2]
    best = compose.search(X, y, episodes=400, **QUICK).best
    assert best == compose.search(GRID, y, episodes=400, **QUICK).best
    assert best.predict(X) == pytest.approx(y)


def test_a_column_of_categories_is_named_with_its_remedy():
    frame = pd.DataFrame({"mass": [1, 2], "hue": pd.Categorical(["red", "green"])})
    with pytest.raises(ValueError, match=r"column 'hue' .*get_dummies"):
        compose.search(frame, [1, 2])


def test_a_column_is_not_mistaken_for_a_function():
    assert DEFAULT.program("max", columns=["max", "b"]).formula == "max(`max`, b)"


@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "tanh", "gaussian"])
def test_curves_agree_with_numpy_over_every_scale(name, level):
    x = np.random.default_rng(0).uniform(-1, 1, 4000) * np.geomspace(1e-12, 1e9, 4000)
    x = np.r_[x, np.geomspace(5e-324, 1e308, 300), np.arange(-40, 40) * np.pi / 2, 709, -700]
    with np.errstate(all="ignore"):
        truth = np.exp(-0.5 * x * x) if name == "gaussian" else getattr(np, name)(x)
    output = DEFAULT.program("sum", name, columns=1).predict(x)
    is_wave = name in ("sin", "cos")
    expected = np.where(np.isfinite(truth), truth, np.nan)
    np.testing.assert_allclose(output, expected, 1e-15, 1e-300 + is_wave * 1e-25)


@pytest.mark.parametrize("exponent", [-3, -2, 1.5, 4, 5])
def test_a_negative_number_has_the_powers_that_the_formula_gives_it(exponent, level):
    x = np.array([-2.5, -1, 0.5, 3])
    program = DEFAULT.program("sum", DEFAULT["power"].bind(constants=[exponent]), columns=1)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(program.predict(x), eval(program.formula, {"x0": x}))


@pytest.mark.parametrize("steps", ["max", "min", "positive sum", "tanh sum", "sin sum"])
def test_a_missing_value_is_never_hidden(steps, level):
    output = DEFAULT.program(*steps.split()).predict([[np.nan, 1], [1, np.nan], [1, 1]])
    assert np.isnan(output).tolist() == [True, True, False]


def test_a_formula_keeps_the_digits_that_a_large_offset_needs(box):
    X = box(1, 3, 3)
    y = X[:, 0] * X[:, 1] + 2 * X[:, 2]
    X[:, 0] += 1.7e9
    for program in compose.search(X, y, episodes=3000, **QUICK).front:
        written = eval(program.formula, CALLS | {f"x{j}": X[:, j] for j in range(3)})
        np.testing.assert_allclose(written, program.predict(X), atol=1e-3)


@pytest.mark.unsanitized
@pytest.mark.parametrize(("rows", "columns"), [(8, 3), (15, 3), (40, 200)])
def test_luck_is_not_taken_for_a_pattern(box, rows, columns):
    for seed in range(3):
        X = box(1, 3, columns, rows + 200, seed)
        truth = X[:, 0] + 2 * X[:, 1]
        y = truth[:rows] + 0.1 * np.random.default_rng(seed + 9).normal(size=rows)
        best = compose.search(X[:rows], y, episodes=6000, **QUICK).best
        assert np.mean((best.predict(X) - truth) ** 2) < 0.02, best


def test_five_exact_rows_are_enough():
    X = np.random.default_rng(0).uniform(1, 3, (5, 3))
    assert (
        compose.search(X, X[:, 0] + 2 * X[:, 1], episodes=2000, **QUICK).best.formula == "x0 + 2*x1"
    )


@pytest.mark.threaded
def test_enumeration_in_tiles_matches_its_twin(basic, box):
    """Two columns of this length are too long for the cache, and end with part of a tile."""
    X = box(-2, 2, rows=16_411)
    X[-1] = 0  # the reciprocal fails only there
    y = np.cos(X[:, 0] * X[:, 1])
    library = basic.without("h1", "h2", "h4", "h5", "h7", "h8", "g4", "g5") + DEFAULT["reciprocal"]
    twin = reference.enumerate_chains(X, y, library=library, max_length=4)
    for threads in (1, 3):
        options = {"library": library, "method": "enumerate", "max_length": 4, "threads": threads}
        found = compose.search(X, y, episodes=30, **options).resume()
        assert [p.names for p in found.front] == [names for names, _ in twin.front]
        assert [p.loss for p in found.front] == pytest.approx([loss for _, loss in twin.front])
        assert found.steps == twin.steps


@pytest.mark.threaded
def test_walkers_on_several_threads_share_a_graph(xor):
    one, four = (compose.search(*xor(40), episodes=600, seed=0, threads=n) for n in (1, 4))
    assert one == four


def test_classes_of_a_long_table_are_compared_on_a_sample(box):
    X = box(0, 3, rows=2500)
    y = np.where(X[:, 0] > 2, "east", np.where(X[:, 1] > 1, "north", "south"))
    model = compose.classify(X, y, episodes=2000, time_limit=600, **QUICK)
    assert model.classes[model.order[0]] == "east"
    assert np.mean(model.predict(X) == y) > 0.99


@pytest.mark.parametrize("fit", [compose.search, compose.classify])
def test_mistakes_with_a_frame_are_named(fit):
    X = pd.DataFrame({"u": np.arange(20.0)})
    y = (X.u > 9).astype(int)
    with pytest.warns(UserWarning, match="paired by position") as caught:
        fit(X, y[::-1], episodes=10, **QUICK)
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(TypeError, match=r"X\['u'\]"):
        fit(X, "u")
    with pytest.raises(TypeError, match="DataFrame"):
        fit(X.to_dict("list"), y)
