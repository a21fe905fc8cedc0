import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sympy

import rlfast as rl
from rlfast import compose
from rlfast.reference import compose as reference

SAVED = Path(__file__).parents[1] / "saved"
NETWORK = ("g4", "h4", "h7", "x", "g4", "h3", "h7", "subtract", "h3", "h7")
DEFAULT = compose.default_library()


@pytest.mark.parametrize(
    ("chain", "accuracy"),
    [
        ("g2 h2 h7", 1.0),
        ("g2 h2 h8", 1.0),
        ("f1 g2 h8", 1.0),
        ("f1 g2 h3 h6 h1 h3", 1.0),
        ("g5 h5 h3 h8", 0.999),
        ("f2 g3 h6 h1 h3", 0.993),
        ("f3 g3 h6 h1 h3 h2", 0.993),
        ("g4 h6 h1 h3", 0.972),
        ("g5 h6 h1 h3 h2", 0.972),
    ],
)
def test_known_xor_chains_have_their_accuracies(basic, xor, chain, accuracy):
    X, y = xor(100_000)
    measured = np.mean(np.sign(basic.program(*chain.split()).predict(X)) == y)
    assert measured == pytest.approx(accuracy, abs=0.0015)


def test_basic_functions_by_hand(basic, level):
    root = 0.5**0.5
    for chain, expected in {
        "g1": 4,
        "g2": 3,
        "g3": 10,
        "g4": 4 * root,
        "g5": -2 * root,
        "f1 g1": 2,  # (3, 1) turns to (-1, 3)
        "f2 g2": 4,
        "f3 g2": -1,
        "g1 h1 h3": 7,
        "g1 h2 h4 h5": 3,
        "g2 h6": np.exp(-4.5),
        "g2 h7": np.tanh(3),
        "g5 h8": -1,
    }.items():
        assert basic.program(*chain.split()).predict([[3, 1]]) == pytest.approx([expected]), chain


def test_joins_give_the_small_network(basic, box):
    X = box(-3, 3)
    along = X.sum(axis=1) / 2**0.5
    network = (basic + compose.joins()).program(*NETWORK)
    expected = np.tanh(np.tanh(along + 1) - np.tanh(along - 1) - 1)
    np.testing.assert_allclose(network.predict(X), expected, atol=1e-14)
    assert network.size == 9
    assert "7. Subtract the result of step 6 from that of step 3." in network.explain()


def random_program(rng):
    def constants(count):
        return rng.choice([-2.5, -1, 0.5, 1, 3], count)

    def maps(width):
        for _ in range(rng.integers(3)):
            function = DEFAULT[str(rng.choice([f.name for f in DEFAULT if f.takes == "any"]))]
            count = {"scale": rng.choice([1, width]), "shift": width, "power": 1}
            yield function.bind(constants=constants(count.get(function.name, 0)))

    def chain():
        if rng.random() < 0.3:
            return [DEFAULT["project"].bind(columns=[0, 2], constants=constants(2))]
        if rng.random() < 0.3:
            return [DEFAULT["column"].bind(columns=[rng.integers(3)])]
        reduction = str(rng.choice([f.name for f in DEFAULT if f.takes == "vector"]))
        return [DEFAULT["select"].bind(columns=[1, 2]), *maps(2), reduction]

    def tree(depth):
        if depth == 0 or rng.random() < 0.3:
            return [*chain(), *maps(1)]
        join = str(rng.choice(compose.joins().names))
        return [*tree(depth - 1), "x", *tree(depth - 1), join, *maps(1)]

    return DEFAULT.program(*tree(2), columns=3)


def test_kernel_reference_and_formula_agree_on_random_programs(box, level):
    rng, X = np.random.default_rng(0), box(0.2, 1.2, 3, rows=21)
    names = {name: getattr(np, name) for name in ["sqrt", "exp", "log", "sin", "cos", "tanh"]}
    names |= {"abs": np.abs, "max": np.maximum, "min": np.minimum}
    names |= {f"x{j}": X[:, j] for j in range(3)}
    compared = 0
    for _ in range(300):
        program = random_program(rng)
        output = program.predict(X)
        if np.abs(output).max() < 1e4:
            compared += 1
            with np.errstate(all="ignore"):
                written = eval(program.formula, names)
            for other in (reference.predict(program.steps, X), written):
                np.testing.assert_allclose(output, other, 1e-5, 1e-9, err_msg=program.formula)
    assert compared > 150


def test_sympy_agrees_on_random_programs():
    rng, point = np.random.default_rng(1), {"x0": 0.3, "x1": 0.7, "x2": 1.1}
    for _ in range(25):
        program = random_program(rng)
        (output,) = program.predict([list(point.values())])
        if abs(output) < 1e4:
            assert float(program.to_sympy().subs(point)) == pytest.approx(output), program


def test_words_and_formulas(basic):
    program = basic.program("g2", "h2", "h8", columns=["a", "b"])
    assert program.names == ("g2", "h2", "h8")
    assert program.explain().splitlines() == [
        "1. Multiply the coordinates.",
        "2. Flip its sign.",
        "3. Decide by the sign: -1 or 1.",
    ]
    assert program.formula == "sign(-a*b)"
    assert program.to_sympy() == sympy.sign(-sympy.Symbol("a") * sympy.Symbol("b"))
    assert basic.program("g3", "h3").to_latex() == "x_{0}^{2} + x_{1}^{2} - 1"


def test_awkward_column_names_stay_text(basic):
    program = basic.program("g2", columns=["cost ($)", r"\input{a}_%"])
    assert program.formula == r"`cost ($)`*`\input{a}_%`"
    assert r"\text{cost (\$)}" in program.to_latex()
    assert r"\text{\textbackslash{}input\{a\}\_\%}" in program.to_latex()


def test_frames_are_matched_by_name(basic):
    program = basic.program("g5", columns=["a", "b"])
    frame = pd.DataFrame({"note": ["text"], "b": [3.0], "a": [1.0]})
    assert program.predict(frame) == pytest.approx([2**0.5])
    with pytest.raises(ValueError, match="lacks the column 'a'"):
        program.predict(frame[["b"]])
    with pytest.raises(ValueError, match="takes 2 columns, but X has 3"):
        program.predict(np.ones((1, 3)))


def test_a_frame_with_some_numbered_columns_is_still_matched_by_name():
    frame = pd.DataFrame({"price": [1.0, 2, 4], 2020: [5.0, 3, 9]})
    best = compose.search(frame, frame[2020], episodes=200, seed=0).best
    assert best.formula == "`2020`"
    assert best.predict(frame[[2020, "price"]]).tolist() == [5, 3, 9]
    with pytest.raises(ValueError, match="lacks the column '2020'"):
        best.predict(frame.rename(columns={2020: 2021}))
    with pytest.raises(ValueError, match=r"single row as \[row\]"):
        best.predict([1, 5])


def test_a_series_lends_its_name():
    side = pd.Series([1.0, 2, 3, 5], name="side")
    assert compose.search(side, side**2, episodes=200, seed=0).best.formula == "side**2"


def test_a_squared_root_is_written_without_either():
    assert DEFAULT.program("norm", "gaussian").formula == "exp(-(x0**2 + x1**2)/2)"


def test_an_undefined_step_spoils_only_its_row(box):
    program = DEFAULT.program("sum", "reciprocal", "tanh", columns=1)
    X = box(1, 2, 1, rows=9001)
    X[5000] = 0
    output = program.predict(X)
    assert np.flatnonzero(np.isnan(output)).tolist() == [5000]
    assert output[-1] == pytest.approx(np.tanh(1 / X[-1, 0]))
    assert program.predict(np.empty((0, 1))).shape == (0,)


@pytest.mark.parametrize(
    "steps",
    [
        ["square"],
        ["sum", "sum"],
        ["sum", "add"],
        ["sum", "x", "sum"],
        ["sum", "scale"],
        ["column"],
        [DEFAULT["column"].bind(columns=[2])],
        [DEFAULT["project"].bind(columns=[0, 1], constants=[1])],
    ],
)
def test_ill_formed_programs_are_refused(steps):
    with pytest.raises(ValueError, match="do not turn 2 columns into one number"):
        DEFAULT.program(*steps)


def test_results_survive_saving_and_pickling(basic, xor, tmp_path):
    X, y = xor()
    found = compose.search(X, y, episodes=400, seed=0)
    for thing in (found, found.best, basic + compose.mine([found], min_uses=1)):
        thing.save(tmp_path / "file")
        assert rl.load(tmp_path / "file") == thing == pickle.loads(pickle.dumps(thing))
    found.save(tmp_path / "file")
    loaded = rl.load(tmp_path / "file")
    np.testing.assert_array_equal(loaded.best.predict(X), found.best.predict(X))
    with pytest.raises(ValueError, match="holds no data"):
        loaded.resume(episodes=1)


def test_files_of_version_one_open(basic):
    program = rl.load(SAVED / "composition_program.rlfast")
    assert program.formula == "8/(u**2 + v**2 + 2)"
    assert program.predict([[1, 1]]) == [2]
    assert rl.load(SAVED / "composition_found.rlfast").best.names == ("f1", "g2", "h8")
    model = rl.load(SAVED / "composition_decisions.rlfast")
    assert model.predict([[1, 1], [1, -1]]).tolist() == ["same", "other"]
    library = rl.load(SAVED / "composition_library.rlfast")
    assert library.program("g2_h2", "h8").predict([[1, 2]]) == [-1]


def test_plots_show_the_boundary_and_the_front(basic, xor, box):
    X, y = xor()
    ax = basic.program("g3", "h3", columns=["$a", "b"]).plot(X, y)
    (boundary,) = (artist for artist in ax.collections if hasattr(artist, "levels"))
    np.testing.assert_allclose(np.hypot(*boundary.get_paths()[0].vertices.T), 1, atol=1e-3)
    assert ax.get_xlabel() == r"\$a"

    wide = DEFAULT.program(DEFAULT["select"].bind(columns=[1, 3]), "product", columns=5)
    ax = wide.plot(box(-1, 1, 5))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x1", "x3")

    found = compose.search(X, y, library=basic, method="enumerate", max_length=3)
    assert found.plot().lines[0].get_xdata().tolist() == found.to_frame()["size"].tolist()
    plt.close("all")
