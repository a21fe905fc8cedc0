"""Odd but legal tables and columns give the log that went in; illegal ones name their fault."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlfast as rl

NAMES = "state", "action", "reward", "next_state", "terminated"
REWARDS = st.floats(allow_nan=False, allow_infinity=False)
# Between brackets, so that trimming takes nothing away.
TEXTS = st.text(st.sampled_from(",;\t|\"'\\\n #=%é字😀x1"), max_size=4).map("<{}>".format)
LABELS = st.sampled_from([TEXTS, st.integers(-(10**20), 10**20), st.integers(0, 2)])


@st.composite
def logged_rows(draw):
    states, actions = draw(LABELS), draw(LABELS)
    row = st.tuples(states, actions, REWARDS, states, st.booleans())
    return draw(st.lists(row, min_size=1, max_size=6))


def rows_of(log):
    state, successor = log.states.take(log.state), log.states.take(log.next_state)
    columns = state, log.actions.take(log.action), log.reward, successor, log.terminated
    return list(zip(*columns, strict=True))


@settings(max_examples=40)
@given(
    logged_rows(),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_written_log_is_read_back_exactly(rows, separator, line_end, quoting):
    file = io.StringIO(newline="")
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([NAMES, *rows])
    file.seek(0)
    assert rows_of(rl.read_log(file, decimal=".")) == rows


def read_only(column):
    column.flags.writeable = False
    return column


FORMS = [
    lambda column: np.repeat(column, 3)[::3],
    lambda column: column[::-1].copy()[::-1],
    lambda column: column.astype(column.dtype.newbyteorder()),
    lambda column: column.astype(object),
    lambda column: tuple(column.tolist()),
    np.ma.array,
    read_only,
]


@given(logged_rows(), st.lists(st.sampled_from(FORMS), min_size=5, max_size=5))
def test_any_layout_of_a_column_gives_the_same_log(rows, forms):
    columns = {}
    for name, form, cells in zip(NAMES, forms, zip(*rows, strict=True), strict=True):
        is_wide = any(type(cell) is int and abs(cell) >= 2**63 for cell in cells)
        columns[name] = form(np.array(cells, object if is_wide else None))
    assert rows_of(rl.read_log(columns)) == rows


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8, np.uint64])
def test_narrow_and_unsigned_columns(dtype):
    rows = [(0, 1, 3, 100, 0), (100, 0, 5, 0, 1)]
    assert rows_of(rl.read_log(dict(zip(NAMES, np.array(rows, dtype).T, strict=True)))) == rows


@pytest.mark.parametrize("reward", [1e300, -1e300, 5e-324])
def test_the_mean_of_extreme_rewards(reward):
    rewards = [reward, -reward, -reward, -reward]
    log = rl.read_log(dict(zip(NAMES, [[0] * 4, [0] * 4, rewards, [0] * 4, [1] * 4], strict=True)))
    ((_, _, mean, _),) = log.to_mdp().outcomes(0, 0)
    assert mean == pytest.approx(-reward / 2, rel=1e-12, abs=5e-324)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "column",
    [
        [0, None],
        [0, np.nan],
        np.ma.array([0, 1], mask=[False, True]),
        [0, {}],
        [0],
        [],
        0,
        "01",
        {0, 1},
        np.zeros((2, 2, 2)),
    ],
    ids=lambda column: " ".join(repr(column).split())[:30],
)
def test_a_bad_column_is_named(name, column):
    with pytest.raises((TypeError, ValueError), match=name):
        rl.read_log(dict.fromkeys(NAMES, (0, 0)) | {name: column})


def test_a_masked_number_is_not_taken_for_what_lies_under_it():
    reward = np.ma.array([[1, 2]], mask=[[False, True]])
    with pytest.raises(ValueError, match=r"nan|finite"):
        rl.MDP.from_arrays(np.ones((1, 2, 1)), reward)
