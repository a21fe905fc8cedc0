import ctypes
import pickle

import numpy as np
import pandas as pd
import pytest

import rlfast as rl
from rlfast import _core, compose
from rlfast._progress import Progress
from rlfast.compose._table import FunctionTable
from rlfast.compose.catalogue import CONSTANT, SCALE, SHIFT
from rlfast.compose.functions import START

DEFAULT = compose.default_library()
REALS = ctypes.POINTER(ctypes.c_double)
COMPILED = ctypes.CFUNCTYPE(ctypes.c_int, REALS, REALS, ctypes.c_int64, ctypes.c_int64)


@compose.function(cost=2)
def softplus(z):
    """Bend it smoothly towards zero from below."""
    return np.logaddexp(0, z)


def some(*names):
    return compose.Library(DEFAULT[name] for name in names)


@pytest.mark.parametrize(("tune", "loss"), [(True, 1e-20), ("spsa", 1e-3)])
def test_constants_are_tuned_after_enumeration(basic, box, tune, loss):
    X = box(-1, 1)
    y = 3 * np.tanh(1.7 * X.prod(axis=1) + 0.8) - 2
    options = {"library": basic.without("h6"), "method": "enumerate", "max_length": 4}
    assert compose.search(X, y, **options).front[-1].loss > 0.01
    assert compose.search(X, y, tune=tune, **options).front[-1].loss < loss


@pytest.mark.parametrize("function", [f for f in DEFAULT if f.takes != "input"], ids=repr)
def test_tuning_passes_through_every_function(box, level, function):
    """Only correct derivatives reach an exact fit in the few iterations that tuning has."""
    X = box(1, 2)
    inner = [DEFAULT["shift"].bind(constants=[-0.9 if function.name != "positive" else -1.3])]
    start = DEFAULT["shift"].bind(constants=[-0.8 if function.name != "positive" else -1.2])
    if function.takes == "pair":
        steps = [*inner, "product", "x", "sum", function]
    elif function.takes == "vector":
        steps = [*inner, function, "square"]
    else:
        function = function.bind(constants=[1.4]) if function._tunable else function
        steps = [*inner, function, "product"]
    truth = DEFAULT.program(*steps)

    guess = [START, start, *truth.steps[1:], SCALE.bind(constants=[1]), SHIFT.bind(constants=[0])]
    table = FunctionTable([*guess, CONSTANT])
    library = table.kernel(2)
    y = truth.predict(X)
    problem = _core.compose.Problem(library, X, y, "squared", None, "levenberg_marquardt")
    tuned, _ = problem.polish([table.encode(guess)], np.inf, 1, Progress(None, ""), False)
    np.testing.assert_allclose(library.predict(tuned, X), y, atol=1e-6)


def test_a_polynomial_is_joined_from_fixed_chains(box):
    X = box(-1, 1, 1)
    x = X[:, 0]
    library = some("column", "square", "cube", "add")
    best = compose.search(X, x + x**2 + x**3, library=library, episodes=50_000, seed=0).best
    assert sorted(best.formula.split(" + ")) == ["x0", "x0**2", "x0**3"]


@pytest.mark.unsanitized
def test_the_small_network_is_fitted_with_joins(basic, box):
    X = box(-3, 3, rows=64)
    along = X.sum(axis=1) / 2**0.5
    y = np.tanh(np.tanh(along + 1) - np.tanh(along - 1) - 1)
    library = basic + compose.joins()
    found = compose.search(X, y, library=library, tune=True, episodes=20_000, seed=0)
    assert found.best.loss < 1e-4 * y.var()


@pytest.mark.parametrize(
    "steps", ["g4 h4 h7 x g4 h3 h7 subtract h3 h7", "g5 h4 h6 x g5 h3 h6 add h1 h3"]
)
def test_a_layer_of_two_units_is_recovered_exactly(basic, box, steps):
    X, far = box(-3, 3, rows=64), box(-9, 9, seed=1)
    library = basic + compose.joins()
    planted = library.program(*steps.split())
    options = {"library": library, "episodes": 600_000, "target_loss": 1e-24, "seed": 0}
    best = compose.search(X, planted.predict(X), **options).best
    np.testing.assert_allclose(best.predict(far), planted.predict(far), atol=1e-12)


def test_formulas_are_in_the_frames_names_and_units(box):
    frame = pd.DataFrame(box(1, 2, 3) * [1e3, 1, 1e-3], columns=["mass", "noise", "speed"])
    best = compose.search(frame, frame.mass * frame.speed**2 / 2, episodes=100_000, seed=0).best
    point = {"mass": 5e4, "noise": 7, "speed": 0.2}
    assert float(best.to_sympy().subs(point)) == pytest.approx(1000, rel=1e-4)
    assert "noise" not in best.formula


def test_noise_is_fitted_by_a_constant(box):
    y = 5 + np.random.default_rng(1).standard_normal(200)
    assert compose.search(box(0, 1, 4), y, episodes=10_000, seed=0).best.names == ("constant",)


def test_a_large_table_is_sampled_and_then_scored_in_full(box):
    X = box(1, 2, 5, rows=30_000)
    X[17_123, 0] = -1  # a logarithm would suit every other row
    y = np.log(np.abs(X[:, 0])) + 0.01 * np.random.default_rng(0).standard_normal(len(X))
    found = compose.search(X, y, episodes=4000, seed=0)
    assert found.best.loss == pytest.approx(np.mean((found.best.predict(X) - y) ** 2))
    assert found.best.loss < 2e-4
    assert found.proven_length == 0


def test_a_users_loss_is_what_is_minimised(box):
    X = box(0, 1, 1, rows=100)
    y = 2 * X[:, 0] + 1
    y[:10] += 50

    def absolute(y, prediction):
        return np.mean(np.abs(y - prediction))

    options = {"library": some("column"), "tune": True, "episodes": 200, "seed": 0}
    best = compose.search(X, y, loss=absolute, **options).best
    assert best.predict([[0], [1]]) == pytest.approx([1, 3], abs=0.1)
    assert best.loss == pytest.approx(absolute(y, best.predict(X)))


def test_costs_choose_between_equal_chains(basic, xor):
    for dear, expected in (("f1", ("g2", "h2", "h8")), ("h2", ("f1", "g2", "h8"))):
        library = basic.with_costs({dear: 5})
        found = compose.search(*xor(), library=library, method="enumerate", max_length=4)
        assert found.best.names == expected


def test_mined_functions_shorten_later_searches(basic, box):
    X = box(-2, 2)
    bump = ("h3", "h6", "h1", "h3")
    mined = compose.mine([basic.program(g, *bump) for g in ("g1", "g2", "g4")])
    assert mined.names == ("h3_h6_h1_h3",)
    planted = basic.program("g3", *bump, *bump)
    options = {"method": "enumerate", "max_length": 3}
    assert compose.search(X, planted.predict(X), library=basic, **options).best.loss > 0.01
    best = compose.search(X, planted.predict(X), library=basic + mined, **options).best
    assert best.names == ("g3", "h3_h6_h1_h3", "h3_h6_h1_h3")
    assert (best.formula, best.explain()) == (planted.formula, planted.explain())


def test_a_users_function_is_tuned_through_explained_and_kept(box, tmp_path):
    X = box(-2, 2, 1, rows=50)
    y = np.logaddexp(0, 3 * X[:, 0] - 1)
    found = compose.search(
        X, y, library=some("column") + softplus, tune=True, episodes=2000, seed=0
    )
    assert found.best.formula == "softplus(3*x0 - 1)"
    assert found.best.explain().endswith("4. Bend it smoothly towards zero from below.")
    assert found.best.to_latex() == r"\operatorname{softplus}\left(3 x_{0} - 1\right)"
    assert pickle.loads(pickle.dumps(found)).best.predict(X) == pytest.approx(y)

    found.save(tmp_path / "file")
    loaded = rl.load(tmp_path / "file")
    with pytest.raises(ValueError, match="'softplus' must be supplied"):
        loaded.best.predict(X)
    assert loaded.using([softplus]).best.predict(X) == pytest.approx(y)


def test_the_decorator_needs_no_brackets():
    library = some("column") + compose.function(np.sinh)
    best = compose.search([0, 1, 2], np.sinh([0, 1, 2]), library=library, method="enumerate").best
    assert best.formula == "sinh(x0)"


def test_one_program_can_be_mined(basic):
    assert compose.mine(basic.program("g1", "h1", "h3", "h1", "h3")).names == ("h1_h3",)


def test_users_functions_of_each_type(box):
    X = box(-2, 2, 3, rows=13)
    own = [
        compose.function(takes="vector", gives="vector", name="sort")(np.sort),
        compose.function(takes="any")(np.floor),
        compose.function(takes="vector", name="second")(lambda rows: rows[:, 1]),
        compose.function(takes="pair")(np.hypot),
    ]
    library = some("column") + own
    y = np.hypot(np.floor(np.median(X, axis=1)), X[:, 0])
    first = DEFAULT["column"].bind(columns=[0])
    program = library.program("floor", "sort", "second", "x", first, "hypot", columns=3)
    np.testing.assert_array_equal(program.predict(X), y)
    assert compose.search(X, y, library=library, episodes=20_000, seed=0).best.loss == 0


def test_a_users_errors_reach_the_caller(basic, xor):
    def search_with(code):
        library = basic + compose.function(name="mine")(code)
        compose.search(*xor(), library=library, method="enumerate", max_length=2)

    with pytest.raises(ZeroDivisionError):
        search_with(lambda z: 1 / 0)
    with pytest.raises(ValueError, match=r"mine gives a scalar.*\(200,\), not \(199,\)"):
        search_with(lambda z: z[1:])
    with pytest.raises(RuntimeError, match="compiled function mine reported a failure"):
        search_with(COMPILED(lambda *arguments: 0))
    with pytest.raises(ValueError, match="two different functions are named 'g1'"):
        basic + compose.function(name="g1")(np.sin)


def test_compiled_functions_get_columns(basic, box):
    @compose.function(takes="vector", name="last_less_first")
    @COMPILED
    def compiled(source, result, rows, width):
        columns = np.ctypeslib.as_array(source, (width, rows))
        np.ctypeslib.as_array(result, (rows,))[:] = columns[-1] - columns[0]
        return 1

    X = box(-2, 2, rows=13)
    y = np.abs(X[:, 1] - X[:, 0])
    found = compose.search(X, y, library=basic + compiled, method="enumerate", max_length=2)
    assert (found.best.names, found.best.loss) == (("last_less_first", "h5"), 0)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0]], [2.0]),
        (np.zeros((5, 3)), np.zeros(5)),
        (np.ones((9, 2)), np.full(9, 0.1)),
        (np.arange(8.0), 1e140 * np.arange(8.0)),
        (1e9 + np.arange(20.0), np.arange(20.0)),
        (np.arange(40, dtype=np.float32).reshape(10, 4)[::-1, ::2], np.arange(10)),
        (np.eye(4, 3000), [0, 0, 1, 0]),
    ],
)
def test_odd_tables_are_fitted(X, y):
    best = compose.search(X, y, episodes=1000, seed=0).best
    np.testing.assert_allclose(best.predict(X), y, rtol=1e-5, atol=1e-5 * np.max(y))
