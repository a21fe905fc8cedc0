"""A tiny run of all four stages."""

import shutil

import numpy as np
import pytest
from go_boards import needs_gnu_go

from rlfast import go
from rlfast.cli import main
from rlfast.go import features
from rlfast.go.training.examples import read_sources

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")

from rlfast.go.training import networks, self_play, stage, value  # noqa: E402

pytestmark = pytest.mark.unsanitized

SHAPE = {"size": 5, "width": 8, "blocks": 1, "device": "cpu"}


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    records = go.make_records(
        folder / "records", games=20, size=5, engine="rlfast", simulations=50, seed=0
    )
    metrics = {
        "imitate": go.imitate(folder, records, steps=25, batch=64, rate=0.02, seed=0, **SHAPE),
        "reinforce": go.reinforce(folder, steps=21, batch=32, rate=0.01, test_games=200, seed=0),
        "value": go.fit_value(folder, games=1024, steps=120, batch=64, rate=0.02, seed=0),
        "assemble": go.assemble(folder, test_games=2, simulations=20, seed=0),
    }
    return folder, metrics


def test_each_stage_learns(run):
    folder, metrics = run
    assert metrics["imitate"][f"accuracy on {folder / 'records'}"] > 0.2
    assert metrics["reinforce"]["win rate against imitation"] > 0.6
    assert metrics["value"]["error"] < 0.95  # guessing 0 gives 1
    assert len(stage.read_checkpoint(folder, "reinforce.pt")["extra"]["pool"]) == 2
    patterns = go.load_model(folder / "model.rlfast").patterns
    assert patterns.traits[go.TRAITS.index("captures")] > 0
    assert patterns.traits[go.TRAITS.index("is a self-atari of 1 stone")] < 0


def test_onnx_gives_what_pytorch_gives(run):
    folder, _ = run
    boards = [board for board, _ in go.read_sgf(folder / "records").records[0].board.positions()]
    words = features.encode(boards)
    policy = stage.policy_of(stage.read_checkpoint(folder, "imitation.pt"))
    network = networks.ValueNetwork(8, 1)
    network.load_state_dict(stage.read_checkpoint(folder, "value.pt")["network"])
    with torch.no_grad():
        logits = policy(networks.as_input(words, policy))
        lead, sharpness, _ = network(networks.as_input(words, network))
    logits[~torch.from_numpy(features.allowed_moves(words, "legal"))] = -np.inf
    komi = torch.tensor([7.5 if board.to_play else -7.5 for board in boards])
    priors, values = go.load_model(folder / "model.rlfast").evaluate(boards)
    assert priors == pytest.approx(logits.softmax(1).numpy(), abs=0.03)
    assert values == pytest.approx(torch.tanh(sharpness * (lead + komi)).numpy(), abs=0.05)


def test_a_stopped_stage_resumes_to_the_same_weights(run, tmp_path, monkeypatch):
    def imitate(name, **options):
        go.imitate(tmp_path / name, run[0] / "records", steps=6, batch=8, **SHAPE | options)
        return stage.read_checkpoint(tmp_path / name, "imitation.pt")["network"]

    def stop_at_3(self, done):
        if self._unit == "steps" and done == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(stage.Progress, "report", stop_at_3)
        with pytest.raises(KeyboardInterrupt):
            imitate("stopped", seed=1)
    assert stage.read_checkpoint(tmp_path / "stopped", "imitation.pt")["steps"] == 3
    torch.testing.assert_close(imitate("stopped"), imitate("whole", seed=1), rtol=0, atol=0)
    with pytest.raises(ValueError, match="width=8, not 16"):
        imitate("stopped", width=16)


def test_the_value_games_do_not_depend_on_the_workers(run, tmp_path):
    joblib = pytest.importorskip("joblib")
    for name in "imitation.pt", "reinforce.pt":
        shutil.copy(run[0] / name, tmp_path)
    with joblib.parallel_config("threading"):
        go.fit_value(tmp_path, games=512, steps=1, jobs=2, seed=0)
    new, old = (value._read([f / "value-games/training-0-512.npz"]) for f in (tmp_path, run[0]))
    assert all(map(np.array_equal, new, old, strict=True))
    assert len(new[0]) == 512


def test_self_play_follows_its_schedule_in_each_symmetry():
    boards = [go.Board(4) for _ in range(8)]
    schedule = np.arange(8 * 6).reshape(8, 6) // 5 % 2
    for decisions in self_play.play(boards, [None, None], schedule, np.random.default_rng(0)):
        for game, words, move in zip(*decisions[1:], strict=True):
            assert schedule[game, len(boards[game].moves)] == decisions.player
            assert features.allowed_moves(words[None])[0, move]


def test_games_are_held_out_whole_and_copies_stay_together(run, tmp_path):
    for name in "a", "b":
        shutil.copytree(run[0] / "records", tmp_path / name)
    (source,) = read_sources(tmp_path, 5, False)
    assert len(source.held_out) >= 4
    assert not any(game in source.training for game in source.held_out)


def test_one_command_runs_everything(tmp_path, capsys):
    options = "--size 3 --effort 0.0001 --engine rlfast --width 4 --blocks 1 --jobs 1 --seed 0"
    assert main(["go", "train", str(tmp_path), *options.split()]) == 0
    assert go.load_model(tmp_path / "model.rlfast").size == 3
    assert "error of 100 uniform rollouts" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("reinforce {}", "run the imitation stage first"),
        ("imitate {0} {0}", "holds 0 different 9x9 games"),
        ("imitate {0} {0} --device toaster", "cannot use the device"),
    ],
)
def test_mistakes_are_named(tmp_path, capsys, command, message):
    assert main(["go", *(word.format(tmp_path) for word in command.split())]) == 1
    assert message in capsys.readouterr().err


@needs_gnu_go
def test_gnu_go_makes_records(tmp_path):
    (record,) = go.read_sgf(go.make_records(tmp_path, games=1, size=5, seed=0)).records
    assert record.board.is_over
    assert "gnugo" in record.path.read_text()
