import gzip
import io
import os
import threading

import duckdb
import numpy as np
import pandas as pd
import pytest

import rlfast as rl
from rlfast.files import disk, duck, parquet
from rlfast.files.examples import read_examples

HEADER = "state,action,next_state,probability,reward,done\n"
BODY = """café,wait,café,0.25,1234.5,false
café,wait,007,0.75,-2,false
café,cut,NA,1,0.5,true
007,wait,café,1,4,false
"""
CLEAN = HEADER + BODY
OUTCOMES = {
    ("007", "wait"): [(1, "café", 4, False)],
    ("café", "cut"): [(1, "NA", 0.5, True)],
    ("café", "wait"): [(0.25, "café", 1234.5, False), (0.75, "007", -2, False)],
}
FRAME = {
    "s": ["café", "café", "café", "007"],
    "a": ["wait", "wait", "cut", "wait"],
    "s'": ["café", "007", "NA", "café"],
    "p": [0.25, 0.75, 1, 1],
    "r": [1234.5, -2, 0.5, 4],
    "terminal": [False, False, True, False],
}


def outcomes(mdp):
    pairs = [(mdp.states[s], mdp.actions[a]) for s, a in np.argwhere(mdp.legal)]
    return {pair: mdp.outcomes(*pair) for pair in pairs}


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def write_parquet(tmp_path):
    def write(query):
        duckdb.connect().execute(f"COPY ({query}) TO '{tmp_path}/table.parquet'")
        return tmp_path / "table.parquet"

    return write


SAME = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "blank rows": CLEAN.replace("true\n", "true\n\n   \n,,,,,\n") + " , ,,,,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "quotes": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "title": '\nState of the "forest", 2024; final\n\n' + CLEAN,
    "padded title": "Forest,,,,,\r\n,,,,,\r\n" + CLEAN,
    "reversed": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "other names": "From,ACTION,Next State,Prob.,Rewards,is_terminal\n" + BODY,
    "notes with line breaks": "note," + HEADER + BODY.replace("\n", '\n"a\nb",', 3).join(",\n"),
    "trailing separator": each_line(lambda line: line + ","),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
    "other flags": CLEAN.replace("true", "1").replace("false", "No"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them(write, name):
    assert outcomes(rl.read_mdp(write(SAME[name]))) == OUTCOMES


REFUSED = [
    (CLEAN.replace("0.75", "n/a"), "line 3: column 'probability' holds 'n/a'"),
    ("Title\n\n" + CLEAN.replace("-2", "").replace("false\n", "false\n\n", 1), "line 6.*is empty"),
    (CLEAN.replace("-2", "inf"), "line 3: column 'reward' holds 'inf', not a finite number"),
    (CLEAN.replace("0.75", "-0.75"), "line 3.*not a probability"),
    (CLEAN.replace("cut", " "), "line 4: column 'action' is empty"),
    (CLEAN.replace(",007,", ",,"), "line 3: column 'next_state' is empty"),
    (CLEAN.replace("true", "maybe"), "line 4: column 'done' holds 'maybe'"),
    (CLEAN.replace("1234.5", "1,234.5"), "line 2 has 7 cells"),
    (CLEAN.replace("1234.5", '"1,234"'), "line 2.*decimal="),
    (SAME["decimal commas"].replace("1234,5", "1.234"), "line 2.*decimal mark of this file"),
    ("s;a;sp;p;r\n0;0;0;1;1.500\n", "'1.500' may be a decimal mark"),
    (HEADER.strip() + "," * 10**4, "limit of 10,000 columns"),
    (CLEAN + "Total,,,3,1237,\n", "line 6.*is empty"),
    (CLEAN + "007,cut\n", "line 6.*is empty"),
    (CLEAN + CLEAN, "line 6.*holds 'probability'"),
    (HEADER.strip() + ",note\n" + BODY.replace("false", 'false,"open', 1), "line 2: a quote"),
    (CLEAN.replace("0.75", "0.7"), "state 'café', action 'wait' sum to 0.95"),
    ("model,s,a,sp,p,r\n0,0,0,0,1,2\n1,0,0,0,1,0\n", r"sum to 2.*\(model\)"),
    (CLEAN.replace("reward", "gain"), "no column for the reward.*'gain'"),
    (CLEAN.replace("done", "State"), "'state' and 'State' could each be the state"),
    (BODY, "no column for the state"),
    (HEADER, "no rows"),
    ("", "is empty"),
    (CLEAN.encode("cp1252"), "not UTF-8"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
    ((HEADER + BODY * 500).encode() + BODY.encode("cp1252"), "not UTF-8"),
    (SAME["gzip"][:-9], "cut short"),
    (b"PK\x03\x04", "workbook"),
    (b"PAR1\x15" + bytes(40), "cannot be read"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[case[1] for case in REFUSED])
def test_a_fault_is_named(write, content, message):
    with pytest.raises(ValueError, match=message):
        rl.read_mdp(write(content))


@pytest.mark.parametrize(
    ("state", "successor", "labels"),
    [
        ("1", "2", [1, 2]),
        ("-5", "1000000000000", [-5, 10**12]),
        ("9007199254740993", "123456789012345678901", [2**53 + 1, 123456789012345678901]),
        ("7", "007", ["007", "7"]),
        ("7", "end", ["7", "end"]),
        ("0", "-0", ["-0", "0"]),
        (" 3", "3.0", [3]),
        ("1.200000e+01", "12", [12]),
        ("1.5", "1.50", ["1.5", "1.50"]),
        ("1e3", "null", ["1e3", "null"]),
        ("#1", "'a", ["#1", "'a"]),
        ('"X  "', '"  X"', ["  X", "X  "]),
        ('"a,""b"""', "😀", ['a,"b"', "😀"]),
    ],
)
def test_labels_survive(write, state, successor, labels):
    assert rl.read_log(write(f"s,a,r,sp\n{state},0,0,{successor}\n")).states == labels


def test_what_comes_late_in_a_file_counts(write):
    rows = "".join(f"{i};0;1;{i + 1}\n" for i in range(30_000))
    log = rl.read_log(write(f"s;a;r;sp\n{rows}30000;0;0,5;end\n"))
    assert (len(log), len(log.states), log.reward[-1]) == (30_001, 30_002, 0.5)
    assert log.states.take(log.next_state[[0, -2, -1]]) == ["1", "30000", "end"]
    with pytest.raises(ValueError, match="line 30,002 has 5 cells"):
        rl.read_log(write(f"s;a;r;sp\n{rows}1;0;0;2;3\n{rows}"))


def test_the_header_settles_the_separator(write):
    log = rl.read_log(write("s;a;r;sp\n(0,1,2);2;1,125;(1,2,3)\n"), decimal=",")
    assert (log.states, log.reward[0]) == (["(0,1,2)", "(1,2,3)"], 1.125)


def test_columns_can_be_named(write):
    path = write("state,here,move,there,chance,pay\nTexas,1,1,2,1,3\n")
    names = {"action": "Move", "next_state": "there", "probability": "chance", "reward": "pay"}
    mdp = rl.read_mdp(path, state="here", **names, start=1, time_limit=9)
    assert (outcomes(mdp), mdp.time_limit) == ({(1, 1): [(1, 2, 3, True)]}, 9)
    with pytest.raises(ValueError, match="no column 'where'"):
        rl.read_mdp(path, state="where", **names)
    with pytest.raises(ValueError, match="two roles"):
        rl.read_mdp(path, state="there", **names)


def test_a_file_name_is_not_a_pattern_or_a_query(write):
    write(HEADER, "it's 1x.csv")
    assert outcomes(rl.read_mdp(write(CLEAN, "it's [1]*.csv"))) == OUTCOMES
    with pytest.raises(FileNotFoundError):
        rl.read_mdp(write(CLEAN).with_name("*.csv"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert outcomes(rl.read_mdp(pipe)) == OUTCOMES


def test_an_open_file():
    for file in io.StringIO(CLEAN), io.BytesIO(gzip.compress(CLEAN.encode())):
        assert outcomes(rl.read_mdp(file)) == OUTCOMES


def test_a_tar_archive_is_not_taken_for_a_header(write):
    with pytest.raises(ValueError, match="unpack its table"):
        rl.read_mdp(write(gzip.compress(b"model.csv".ljust(512, b"\0") + CLEAN.encode())))


def test_ctrl_c_is_not_taken_for_a_bad_file():
    with pytest.raises(KeyboardInterrupt), duck.connect("the table"):
        raise RuntimeError("Query interrupted")  # what DuckDB makes of the signal


def test_limits(write, write_parquet, monkeypatch):
    monkeypatch.setattr(disk, "_ALWAYS_UNPACKED", 1000)
    monkeypatch.setattr(duck, "MAX_ROWS", 3)
    monkeypatch.setattr(parquet, "MAX_ROWS", 3)
    with pytest.raises(ValueError, match="unpacks to over 200 times"):
        rl.read_mdp(write(gzip.compress(CLEAN.encode() + b"\n" * 10**6)))
    for path in write(CLEAN), write_parquet("FROM range(4)"):
        with pytest.raises(ValueError, match="past the limit of 3"):
            rl.read_mdp(path)


def test_parquet_keeps_its_types(write, write_parquet):
    assert outcomes(rl.read_mdp(write_parquet(f"FROM '{write(CLEAN)}'"))) == OUTCOMES
    rows = "FROM (VALUES (1.0::DOUBLE, '7', 2.5, 9007199254740993, 0), (3, '7', {}, NULL, {}))"
    rows += " t(s, a, r, sp, done)"
    log = rl.read_log(write_parquet(rows.format(1, 1)))
    assert (log.states, log.actions, log.reward.tolist()) == ([1, 3, 2**53 + 1], ["7"], [2.5, 1])
    for cells, column in ((1, 0), "sp"), (("NULL", 1), "r"), ((1, "NULL"), "done"):
        with pytest.raises(ValueError, match=f"row 1 .*column '{column}' is empty"):
            rl.read_log(write_parquet(rows.format(*cells)))


def arrow(columns):
    return pytest.importorskip("pyarrow").table(columns)


def polars(columns):
    return pytest.importorskip("polars").DataFrame(columns, strict=False)


FRAMES = [
    dict,
    lambda columns: {name: np.array(column) for name, column in columns.items()},
    pd.DataFrame,
    lambda columns: pd.DataFrame(columns, dtype=object).rename(lambda row: 9 - row),
    lambda columns: pd.DataFrame(columns).astype("category"),
    lambda columns: pd.DataFrame(columns).convert_dtypes(),
    arrow,
    polars,
]


@pytest.mark.parametrize("frame", FRAMES)
def test_frames(frame):
    assert outcomes(rl.read_mdp(frame(FRAME))) == OUTCOMES
    ended = {"s": [1, 2], "a": [0, 0], "r": [0, 1], "sp": [2, None], "done": [0, 1]}
    log = rl.read_log(frame(ended))
    assert (repr(log.states), log.next_state.tolist()) == ("[1, 2]", [1, 1])
    for name in "a", "r", "terminal":
        with pytest.raises(ValueError, match=f"row 3 .*column '{name}'"):
            rl.read_mdp(frame(FRAME | {name: [*FRAME[name][:3], None]}))


def test_bad_frames():
    with pytest.raises(ValueError, match="differ in length"):
        rl.read_mdp(FRAME | {"r": [1]})
    with pytest.raises(ValueError, match="no rows"):
        rl.read_mdp(pd.DataFrame(FRAME)[:0])
    with pytest.raises(TypeError, match="a file, a data frame or a dict"):
        rl.read_mdp(3)


@pytest.mark.parametrize(
    ("targets", "y"), [("1 -1", [1, -1]), ("0,5 2", [0.5, 2]), ("yes no", ["yes", "no"])]
)
def test_examples(write, targets, y):
    path = write("Trial 3\n;x;z;Y\n0;1,5;2;{}\n1;3;4;{}\n".format(*targets.split()))
    names, X, found = read_examples(path, "y")
    assert (names, X.tolist(), found.tolist()) == (["x", "z"], [[1.5, 2], [3, 4]], y)


@pytest.mark.parametrize(
    ("rows", "pair"),
    [
        ("1,go,2,1,0\n2,go,end,1,5", "2 and '2'"),
        ("a,go, b,1,0\nb,go, end,1,5", "'b' and ' b'"),
    ],
)
def test_labels_that_pandas_splits_are_refused(rows, pair):
    frame = pd.read_csv(io.StringIO(f"s,a,sp,p,r\n{rows}"))
    with pytest.raises(ValueError, match=f"{pair} would be two states"):
        rl.read_mdp(frame)
