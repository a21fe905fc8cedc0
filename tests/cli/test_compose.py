import json

import numpy as np
import pytest

import rlfast as rl
from rlfast.cli import main

QUICK = ["--time-limit", "0.3", "--seed", "0", "--threads", "1"]


@pytest.fixture
def table(tmp_path):
    rows = np.random.default_rng(0).integers(1, 30, (60, 2)).tolist()
    lines = [f"{w},{h},{w * h},{'wide' if w > h + 0.5 else 'tall'}" for w, h in rows]
    path = tmp_path / "boxes.csv"
    path.write_text("\n".join(["width,height (cm),area,shape", *lines]))
    return str(path)


def test_a_formula_is_printed_with_its_words(table, capsys):
    assert (
        main(["compose", table, "--target", "area", "--features", "width", "height (cm)", *QUICK])
        == 0
    )
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] == ["area = width*`height (cm)`", "", "1. Multiply the columns together."]
    assert "R² 1.0000 on the 60 rows fitted; seed 0." in lines


def test_classes_go_to_json_a_plot_and_a_file(table, tmp_path, capsys):
    outputs = ["-o", str(tmp_path / "map.png"), "-o", str(tmp_path / "model.rlfast")]
    assert main(["compose", table, "--target", "shape", "--json", *outputs, *QUICK]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["task"], printed["training_accuracy"]) == ("classify", 1)
    model = rl.load(tmp_path / "model.rlfast")
    assert model.formula == printed["formula"]
    assert model.predict([[20, 3, 60], [3, 20, 60]]).tolist() == ["wide", "tall"]
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "volume"], "volume"),
        (["--target", "area"], "shape"),  # a column of text cannot be a feature
        (["--target", "area"], "--features"),
        (["--target", "shape", "--task", "regress"], "holds text"),
        (["--target", "shape", "--time-limit", "0"], "time_limit must be above 0"),
    ],
)
def test_errors_take_one_line(table, capsys, options, message):
    assert main(["compose", table, *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
