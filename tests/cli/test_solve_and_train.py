import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

import rlfast as rl
from rlfast.cli import COMMANDS, main

# Puterman's two-state example, whose values at a discount of 0.95 are -8.571429 and -20.
MODEL = "s,a,sp,p,r\n1,safe,1,0.5,5\n1,safe,2,0.5,5\n1,rash,2,1,10\n2,stay,2,1,-1\n"
LOG = "s,a,r,sp\nhome,rest,-1,home\nhome,leave,-1,far away\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.csv").write_text(MODEL)
    Path("log.csv").write_text(LOG)


@pytest.fixture
def as_json(capsys):
    def run(command, *words):
        assert main([*command.split(), *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


def test_solve_prints_a_table(capsys):
    assert main(["solve", "model.csv", "--gamma", "0.95", "--tol", "1e-9"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[-2:]]
    assert rows == [["1", "-8.571429", "safe"], ["2", "-20", "stay"]]


def test_objectives_and_start(as_json):
    assert as_json("solve model.csv --horizon 1 --start 1")["start_value"] == 10
    assert as_json("solve model.csv --horizon 1 --start 1 --minimize")["start_value"] == 5
    assert as_json("solve model.csv --average")["gain"] == pytest.approx(-1, abs=1e-5)
    lake = as_json("solve FrozenLake-v1 --horizon 100")
    assert lake["start_value"] == pytest.approx(0.7441903)


def test_a_map_and_a_saved_model(as_json):
    Path("map.txt").write_text("..G\n")
    assert as_json("solve map.txt --grid --gamma 1 --start (0,0)")["start_value"] == 9.9
    rl.read_mdp("model.csv").save("model.rlfast")
    assert as_json("solve model.rlfast --horizon 1")["table"][0]["action"] == "rash"


@pytest.mark.parametrize("verb", ["solve", "train --steps 5000 --seed 0"])
def test_a_log_and_its_dead_ends(as_json, verb):
    Path("log.csv").write_text(LOG + "home,slip,-2,home\n")
    found = as_json(f"{verb} log.csv --gamma 0.9")
    assert found["log"]["dead_ends"] == ["far away"]
    assert found["table"][0] == {"state": "far away", "value": None, "action": None}
    assert found["table"][1]["action"] == "rest"
    for words in ["--terminal", "far away"], ["--dead-end-value", "0"]:
        assert as_json(f"{verb} log.csv --gamma 0.9", *words)["table"][1]["action"] == "leave"


def test_a_log_with_a_column_of_propensities(as_json):
    Path("log.csv").write_text("x,a,r,sp,prob\n0,0,1,0,0.3\n")
    found = as_json("solve log.csv --log --state x --gamma 0.5")
    assert found["start_value"] == pytest.approx(2, abs=1e-5)


def test_train_is_the_python_call(as_json):
    found = as_json("train Taxi-v4 --gamma 0.99 --learner sarsa --n 2 --episodes 50 --seed 3")
    taxi = rl.MDP.from_gymnasium("Taxi-v4")
    run = rl.train(taxi, rl.Sarsa(gamma=0.99, n=2), episodes=50, seed=3)
    assert (found["steps"], [row["value"] for row in found["table"]]) == (run.steps, list(run.v))


def test_train_learns_every_state_of_a_table_by_default(as_json):
    values = [row["value"] for row in as_json("train model.csv --gamma 0.95 --seed 0")["table"]]
    assert values == pytest.approx([-8.571429, -20], abs=0.2)


@pytest.mark.parametrize(
    "source", ["Blackjack-v1", "FrozenLake-v1 --live", "CartPole-v1 --bins 3 --low -1 --high 1"]
)
def test_train_steps_live_environments(as_json, source):
    found = as_json(f"train {source} --gamma 0.9 --episodes 20 --seed 0")
    assert found["episodes"] == 20
    assert {row["action"] for row in found["table"]} & {0, 1}


def test_outputs():
    names = "out.json", "out.tsv", "out.rlfast", "out.svg"
    assert main(["solve", "model.csv", "--horizon", "1", *(f"--output={n}" for n in names)]) == 0
    assert json.loads(Path("out.json").read_text())["table"][0]["value"] == 10
    assert Path("out.tsv").read_text().splitlines()[1] == "1\t10.0\trash"
    assert rl.load("out.rlfast").action(1) == "rash"
    assert "best action" in Path("out.svg").read_text()


def test_labels_stay_text_in_a_spreadsheet_and_on_the_screen(capsys):
    risky, harmless = ["=1+1", "@x", "-a", "007", "1/2", "1e5", "TRUE"], ["é", "1st", "\x1b[2J"]
    rows = "".join(f"{label},+go,-1,{label}\n" for label in risky + harmless)
    Path("log.csv").write_text("s,a,r,sp\n" + rows, encoding="utf-8")
    main(["solve", "log.csv", "--gamma", "0", "-o", "out.csv"])
    _, *written = csv.reader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row[0] for row in written} == {*harmless, *(f"'{label}" for label in risky)}
    assert {(row[1], row[2]) for row in written} == {("-1.0", "'+go")}
    main(["solve", "log.csv", "--gamma", "0"])
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve absent.csv --gamma 0.9", "absent.csv: No such file"),
        ("solve . --gamma 0.9", "directory"),
        ("solve model.csv", "--gamma, --horizon or --average"),
        ("solve model.csv --gamma 2", "gamma must be"),
        ("solve model.csv --gamma x", "invalid float"),
        ("solve model.csv --gamma 1", "average"),
        ("solve model.csv --gamma 0.9 --start 3", "no state '3'"),
        ("solve model.csv --gamma 0.9 --terminal 2", "for a log"),
        ("solve model.csv --gamma 0.9 -o model.csv", "would replace the input"),
        ("solve model.csv --gamma 0.9 -o absent/out.csv", "no folder"),
        ("solve model.csv --gamma 0.9 -o out.xls", "must end in"),
        ("solve Blackjack-v1 --gamma 1", "no transition table"),
        ("train model.csv --gamma 0.9 --episodes 5", "episodes that end"),
        ("train model.csv --gamma 0.9 --learner dyna-q --n 2", "dyna-q takes no --n"),
        ("train model.csv --gamma 0.9 --bins 3", "for a Gymnasium id"),
        ("train Nowhere-v0 --gamma 0.9", "cannot make"),
        ("unknown", "invalid choice"),
    ],
)
def test_an_error_is_one_line_and_a_status(capsys, command, message):
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(command.split()))
    out, error = capsys.readouterr()
    assert (stop.value.code in (1, 2), out, error.count("\n")) == (True, "", 1)
    assert message in error


@pytest.mark.parametrize("command", COMMANDS)
def test_help(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"usage: rlfast {command}" in capsys.readouterr().out


def test_the_module_runs_without_heavy_imports(monkeypatch):
    monkeypatch.chdir(Path(rl.__file__).parents[1])
    command = [sys.executable, "-X", "importtime", "-m", "rlfast", "--version"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"rlfast {rl.__version__}\n"
    assert not any(name in done.stderr for name in ("duckdb", "scipy", "pandas", "matplotlib"))


@pytest.mark.filterwarnings("default")
def test_a_warning_takes_one_line(capsys):
    Path("log.csv").write_text(LOG + "Home,rest,-1,home\n")
    assert main(["solve", "log.csv", "--gamma", "0.9"]) == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("rlfast solve: log.csv: 'Home' and 'home' are read as two states")


def test_an_average_refuses_a_dead_end(capsys):
    assert main(["solve", "log.csv", "--average"]) == 1
    assert "never acts in ['far away']" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "table", "advice"),
    [
        (
            "solve t.csv",
            "s,a,sp,p,r\n0,0,0,1,1",
            "--average for the reward per step, --horizon",
        ),
        ("solve t.csv", "s,a,where,r\n0,0,0,1", "(name it: --next-state)"),
        ("solve t.csv", 's,a,sp,r\n0,0,0,"1,234"', 'pass --decimal ","'),
        ("solve t.csv", "s,a,sp,r,prob\n0,0,1,1,0.25", "pass --log"),
        ("train model.csv --episodes 5", "", "unlike --steps, --episodes needs"),
        ("train model.csv --episodes 5", "", "Set a limit with --time-limit"),
        ("solve model.csv --average --horizon 2", "", "drop --gamma and --horizon"),
        ("solve t.csv --tol 1e-30", "s,a,sp,p,r\n0,0,1,1,0.1", "raise tol\n"),
        ("solve CartPole-v1", "", "rlfast train can"),
        ("train CartPole-v1", "", "pass --bins, --low and --high"),
    ],
)
def test_errors_advise_options(command, table, advice, capsys):
    Path("t.csv").write_text(table)
    assert main([*command.split(), "--gamma", "1"]) == 1
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize("cell", ["(0, 1)", "0,1"])
def test_a_cell_needs_no_brackets(cell, as_json):
    Path("map.txt").write_text("S.G")
    assert as_json("solve map.txt --grid --gamma 1 --start", cell)["start_value"] == 10
