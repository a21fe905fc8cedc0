import _thread
import threading
import time

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import rlfast as rl
from rlfast import compose
from rlfast.reference import compose as reference

SHORTEST = {("g2", "h2", "h8"), ("f1", "g2", "h8")}
METHODS = ["auto", "enumerate", "q_learning", "mcts", "random"]


def assert_same_front(found, twin):
    assert [program.names for program in found.front] == [names for names, _ in twin.front]
    assert [p.loss for p in found.front] == pytest.approx([loss for _, loss in twin.front])
    assert found.steps == twin.steps


@pytest.mark.parametrize("wrong", [0, 0.02])
@pytest.mark.parametrize("method", ["q_learning", "mcts"])
def test_learning_finds_a_shortest_xor_chain_on_every_seed(basic, xor, method, wrong):
    for seed in range(20):
        X, y = xor(wrong=wrong, seed=seed)
        options = {"method": method, "max_length": 6, "episodes": 5000, "seed": seed}
        assert compose.search(X, y, library=basic, **options).best.names in SHORTEST


@pytest.mark.parametrize("rigorous", [False, True])
def test_the_stepwise_reward_finds_the_zero_error_chain(basic, xor, rigorous):
    options = {"reward": "stepwise", "rigorous": rigorous, "max_length": 6, "episodes": 5000}
    for seed in range(5):
        best = compose.search(*xor(), library=basic, method="q_learning", seed=seed, **options).best
        assert (best.names in SHORTEST, best.loss) == (True, 0)


@pytest.mark.parametrize(
    "options",
    [{}, {"epsilon": 0.1, "gamma": 0.9}, {"reward": "stepwise", "rigorous": True}],
    ids=str,
)
def test_q_learning_takes_the_same_steps_as_its_twin(basic, xor, level, options):
    X, y = xor(37, noise=0.3)
    options |= {"library": basic, "episodes": 400, "max_length": 5, "seed": 3}
    found = compose.search(X, y, method="q_learning", **options)
    assert_same_front(found, reference.q_learning(X, y, **options))


def test_enumeration_matches_its_twin(basic, box, level):
    X = box(-2, 2, rows=37)
    options = {"library": basic.with_costs({"f1": 0.25, "h2": 3}), "max_length": 4}
    found = compose.search(X, np.cos(X[:, 0] * X[:, 1]), method="enumerate", **options)
    assert_same_front(found, reference.enumerate_chains(X, np.cos(X[:, 0] * X[:, 1]), **options))
    assert (found.proven_length, found.stopped) == (4, "complete")


def test_merging_loses_no_chain(basic, box):
    """Every planted chain is found at its own length or less, however it is reached."""
    rng, X = np.random.default_rng(0), box(-2, 2, rows=40)
    for seed in range(15):
        names = [f"f{rng.integers(1, 4)}", f"g{rng.integers(1, 4)}"]
        names += [f"h{k}" for k in rng.integers(1, 7, 3)]
        y = basic.program(*names).predict(X)
        for options in ({"method": "enumerate"}, {"method": "random", "episodes": 200_000}):
            found = compose.search(X, y, library=basic, max_length=5, seed=seed, **options)
            assert found.best.loss < 1e-20, names


def test_outputs_that_share_a_fingerprint_stay_apart(basic):
    """One huge row decides every fingerprint, and the others differ by far less than it."""
    X = np.array([[1e30, 1e30], [1.0, 2.0], [-3.0, 0.5]])
    library = compose.Library(basic[name] for name in ("g1", "h3", "h4"))
    y = X.sum(axis=1) + 3
    found = compose.search(
        X, y, library=library, method="enumerate", max_length=5, loss=lambda y, z: abs(y - z)[1]
    )
    assert found.front[-1].names == ("g1", "h4", "h4", "h4")
    assert found.states == 1 + 7  # the input, and the sum plus -3 to 3


def test_a_tiny_scale_merges_nothing_more(basic, box):
    library = compose.Library(basic[name] for name in ("g1", "h1"))
    X = box(1, 2) * 1e-60
    found = compose.search(X, 8 * X.sum(axis=1), library=library, method="enumerate", max_length=5)
    assert found.best.names == ("g1", "h1", "h1", "h1")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("library", [compose.basic_library(), None], ids=["basic", "default"])
def test_one_seed_gives_one_answer_on_any_threads(xor, method, library):
    X, y = xor(60, noise=0.7)
    options = {"library": library, "method": method, "episodes": 2500, "seed": 1}
    one, three = (compose.search(X, y, threads=threads, **options) for threads in (1, 3))
    assert one == three
    assert one.stopped == "episodes"


@pytest.mark.parametrize("method", ["auto", "enumerate", "q_learning"])
def test_resuming_equals_one_longer_search(xor, method):
    X, y = xor(60, noise=0.7)
    first = compose.search(X, y, method=method, episodes=1100, seed=2)
    whole = compose.search(X, y, method=method, episodes=2500, seed=2)
    X[:] = 0  # the result has its own copy
    assert first.resume(episodes=1400) == whole == first.resume(episodes=1400)


def test_outputs_that_do_not_fit_in_memory_are_computed_again(basic, xor):
    X, y = xor(5000, noise=0.7)
    options = {"library": basic, "method": "enumerate", "max_length": 5, "seed": 0}
    roomy = compose.search(X, y, threads=1, **options)
    for threads in (1, 3):  # columns this long are shared among threads
        assert compose.search(X, y, memory=2**21, threads=threads, **options) == roomy


@pytest.mark.parametrize("method", ["q_learning", "mcts", "auto"])
def test_a_chain_goes_on_from_an_output_that_was_not_kept(basic, xor, method):
    X, y = xor(5000, noise=0.7)
    options = {"library": basic, "method": method, "episodes": 150, "seed": 0, "threads": 2}
    assert compose.search(X, y, memory=2**20, **options) == compose.search(X, y, **options)


@pytest.mark.parametrize("method", ["enumerate", "q_learning", "mcts"])
def test_budgets_end_a_search(basic, xor, method):
    X, y = xor(noise=0.6)
    options = {"library": basic, "method": method, "max_length": 30, "episodes": 10**12, "seed": 0}
    assert compose.search(X, y, memory=2**17, **options).stopped == "memory"
    assert compose.search(X, y, time_limit=0.02, **options).stopped == "time"
    found = compose.search(X, y, target_loss=0.7, **options)
    assert found.stopped == "target"
    assert found.front[-1].loss <= 0.7


@pytest.mark.parametrize("method", METHODS)
def test_no_time_limit_is_too_short_for_an_answer(xor, method):
    X, y = xor()
    found = compose.search(X, y, method=method, time_limit=1e-9, seed=0)
    assert found.stopped == "time"
    assert np.isfinite(found.best.predict(X)).all()


@pytest.mark.parametrize("method", METHODS)
def test_ctrl_c_keeps_the_result_so_far(xor, method):
    X, y = xor(noise=0.9)
    threading.Timer(0.1, _thread.interrupt_main).start()
    began = time.monotonic()
    with pytest.raises(rl.Interrupted) as caught:
        compose.search(X, y, method=method, time_limit=60, threads=2)
    assert time.monotonic() - began < 20
    partial = caught.value.partial
    assert partial.stopped == "interrupted"
    assert partial.resume(episodes=2000).steps > partial.steps


def test_auto_proves_a_short_chain_and_stops(basic, xor):
    found = compose.search(*xor(), library=basic, seed=0)
    assert found.best.names in SHORTEST
    assert found.proven_length >= 2
    assert found.stopped == "converged"


def test_padding_that_fits_noise_loses(basic, xor):
    X, y = xor(wrong=0.02)
    found = compose.search(X, y, library=basic, method="enumerate", max_length=7)
    assert found.best.names in SHORTEST
    assert found.front[-1].loss < found.best.loss
    assert [p.size for p in found.front] == sorted({p.size for p in found.front})


def test_what_is_not_finite_never_wins(box):
    X = box(-1, 1, 1)
    X[0] = 0
    library = compose.Library(compose.default_library()[n] for n in ("sum", "reciprocal", "tanh"))
    y = np.tanh(1 / np.where(X == 0, 1e-9, X)).ravel()
    found = compose.search(X, y, library=library, method="enumerate", max_length=4)
    assert all("reciprocal" not in program.names for program in found.front)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"X": [[1, 2], [3, np.nan]]}, ValueError, "X has nan in row 1, column 1"),
        ({"X": pd.DataFrame({"a": [1, 2], "b": [np.inf, 0]})}, ValueError, "row 0, column 'b'"),
        ({"X": pd.DataFrame({"a": [1, 2], "b": ["u", "v"]})}, ValueError, "column 'b'"),
        ({"y": [1, 1e200]}, ValueError, r"y has 1e\+200 in row 1"),
        ({"y": [1, 2, 3]}, ValueError, "2 rows, so y cannot have shape"),
        ({"y": ["a", "b"]}, TypeError, "y must hold real numbers.*compose.classify"),
        ({"X": np.ma.masked_equal([[1, 2], [3, -99]], -99)}, ValueError, "nan in row 1, column 1"),
        ({"y": np.ma.masked_equal([1, -99], -99)}, ValueError, "y has nan in row 1"),
        (
            {"X": pd.DataFrame({"a": [1.5, 2], "b": pd.array([1, None], dtype="Int64")})},
            ValueError,
            "row 1, column 'b'",
        ),
        ({"X": sparse.eye(2)}, TypeError, "X is sparse"),
        ({"library": "basic"}, TypeError, r"basic_library\(\) returns, not 'basic'"),
        ({"library": compose.basic_library}, TypeError, r"basic_library\(\) returns"),
        ({"loss": lambda y, z: None}, ValueError, "one number, 0 or more, not None"),
        ({"X": np.ones((0, 2)), "y": []}, ValueError, "no rows"),
        ({"X": np.ones((2, 2, 2))}, ValueError, "rows by"),
        ({"X": np.ones((2, 3)), "library": compose.basic_library()}, ValueError, "in the plane"),
        ({"library": []}, ValueError, "no function of the library takes a row"),
        ({"library": [np.sin]}, TypeError, "compose.function"),
        ({"library": [compose.basic_library()["f1"]]}, ValueError, "before any chain had"),
        ({"method": "guess"}, ValueError, "method must be one of"),
        ({"loss": "logistic", "y": [2, 3]}, ValueError, "must hold 0 and 1"),
        ({"loss": lambda y, z: -1.0}, ValueError, "0 or more"),
        ({"rigorous": True}, ValueError, "stepwise"),
        ({"max_length": 0}, ValueError, "max_length must be at least 1"),
        ({"episodes": 2.5}, TypeError, "episodes must be an integer"),
        ({"time_limit": 0}, ValueError, "time_limit must be above 0"),
    ],
)
def test_bad_input_is_named(change, error, message):
    with pytest.raises(error, match=message):
        compose.search(**{"X": [[1, 2], [3, 4]], "y": [1, 0], "episodes": 10} | change)
