"""A use of each extra. ``.ci/install`` runs each in an environment that has no other."""

import numpy as np
import pytest

import rlfast as rl
from rlfast import compose, go

pytestmark = pytest.mark.unsanitized

LEARNER = rl.QLearning(gamma=1)
X = np.linspace(-2, 2, 50)[:, None]
Y = 3 * X[:, 0] ** 2


def cliff_sweep(**options):
    return rl.sweep(rl.envs.cliff_walking(), LEARNER, runs=4, episodes=20, seed=0, **options)


def test_no_extra(tmp_path):
    (tmp_path / "model.csv").write_text("state,action,next_state,probability,reward\na,go,b,1,5\n")
    rl.solve(rl.read_mdp(tmp_path / "model.csv"), gamma=1).save(tmp_path / "best.rlfast")
    assert rl.load(tmp_path / "best.rlfast").value("a") == pytest.approx(5)
    assert compose.search(X, Y, seed=0).best.predict(X) == pytest.approx(Y)
    assert rl.mcts(go.Board(size=5), simulations=50, seed=0).visits.sum() == 50


def test_gym_extra():
    best = rl.solve(rl.MDP.from_gymnasium("CliffWalking-v1"), gamma=1)
    assert best.start_value == pytest.approx(-13)


def test_numba_extra():
    from rlfast.simulators import OK, TERMINATED

    def reset(state, random, out, parameters):
        out.key = 0
        return OK

    def step(state, action, random, out, parameters):
        out.key, out.reward = 1, action
        return TERMINATED

    bandit = rl.CompiledEnv.from_numba(reset, step, state={"x": int}, n_actions=3, n_states=2)
    assert rl.train(bandit, LEARNER, episodes=500, seed=0).action(0) == 2


def test_openspiel_extra():
    game = rl.games.OpenSpiel("tic_tac_toe")
    for move in 0, 3, 1, 4:
        game.play(move)
    assert rl.mcts(game, simulations=200, seed=0).action == 2


def test_plot_extra(tmp_path):
    import matplotlib.pyplot as plt

    cliff_sweep().plot()
    plt.savefig(tmp_path / "curves.png")
    plt.close("all")
    assert (tmp_path / "curves.png").stat().st_size > 5000


def test_frames_extra():
    assert len(rl.solve(rl.envs.gridworld("S.G"), gamma=1).to_frame()) == 3


def test_sklearn_extra():
    assert compose.CompositionRegressor(random_state=0).fit(X, Y).score(X, Y) == pytest.approx(1)


def test_sympy_extra():
    formula = compose.search(X, Y, seed=0).best.to_sympy()
    assert float(formula.subs(*formula.free_symbols, 2)) == pytest.approx(12)


def test_parallel_extra():
    import joblib

    with joblib.parallel_config("threading", n_jobs=2):
        study = cliff_sweep()
    np.testing.assert_array_equal(study.returns, cliff_sweep().returns)


def test_dask_extra():
    import joblib
    from distributed import Client

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with Client(n_workers=1, protocol="tcp", **local), joblib.parallel_config("dask"):
        study = cliff_sweep()
    np.testing.assert_array_equal(study.returns, cliff_sweep().returns)


def test_torch_extra():
    import torch

    policy = torch.nn.Linear(1, 2)
    torch.nn.init.zeros_(policy.weight)
    rl.neural.imitate(policy, X, (X[:, 0] > 0).astype(int), epochs=2, seed=0)
    assert policy.weight[1] > 0 > policy.weight[0]


def test_go_extra(tmp_path):
    game = go.match(go.Engine(simulations=0), go.Engine(simulations=0), games=1).games[0]
    go.write_sgf(tmp_path / "game.sgf", game.board)
    assert go.read_sgf(tmp_path).records[0].board.moves == game.board.moves


def test_go_train_extra(tmp_path):
    tiny = {"size": 5, "width": 4, "blocks": 1, "effort": 1e-4}
    model = go.train(tmp_path, engine="rlfast", jobs=1, device="cpu", seed=0, **tiny)
    priors, _ = model.evaluate([go.Board(size=5)])
    assert priors.sum() == pytest.approx(1)
