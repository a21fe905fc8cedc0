import subprocess
import sys

import numpy as np
import pytest

import rlfast as rl

torch = pytest.importorskip("torch")
torch.set_num_threads(1)


def linear_policy(weights=((0, 0, 0, 0), (0, 0, 0, 0))):
    policy = torch.nn.Linear(4, 2, bias=False)
    policy.weight.data = torch.tensor(weights, dtype=torch.float)
    return policy


def test_importing_rlfast_leaves_pytorch_unloaded():
    code = "import sys, rlfast; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_played_episodes_follow_the_environment():
    env = rl.envs.cart_pole(time_limit=15)
    seen = rl.neural.play(env, linear_policy(), episodes=20, gamma=0.5, seed=0)
    assert seen.lengths.min() < seen.lengths.max() == 15
    assert np.array_equal(seen.returns, seen.lengths)
    left = seen.lengths[seen.episode] - seen.time
    np.testing.assert_allclose(seen.returns_to_go, 2 * (1 - 0.5**left))
    states, actions = seen.observations[seen.episode == 7], seen.actions[seen.episode == 7]
    stepped = [env.step(*pair).observation for pair in zip(states, actions, strict=True)]
    np.testing.assert_allclose(stepped[:-1], states[1:], atol=1e-6)
    fewer = rl.neural.play(env, linear_policy(), episodes=8, seed=0)
    assert np.array_equal(fewer.lengths, seen.lengths[:8])


@pytest.mark.parametrize("has_critic", [False, True])
def test_reinforce_learns_to_balance(has_critic):
    torch.manual_seed(0)
    layers = torch.nn.Linear(4, 128), torch.nn.ReLU(), torch.nn.Linear(128, 2)
    run = rl.neural.reinforce(
        rl.envs.cart_pole(time_limit=60),
        torch.nn.Sequential(*layers),
        gamma=0.99,
        episodes=650,
        baseline=torch.nn.Linear(4, 1) if has_critic else True,
        device="cpu",
        seed=0,
    )
    assert len(run.returns) == 650
    assert run.returns[:50].mean() < 35 < 48 < run.returns[-50:].mean()


def test_imitation_copies_an_expert():
    env, expert, pupil = (
        rl.envs.cart_pole(),
        linear_policy([[0] * 4, [1, 2, 9, 9]]),
        linear_policy(),
    )
    shown = rl.neural.play(env, expert, episodes=4, greedy=True, seed=0)
    optimizer = torch.optim.Adam(pupil.parameters(), 0.1)
    losses = rl.neural.imitate(
        pupil, shown.observations, shown.actions, optimizer=optimizer, seed=0
    )
    assert losses[-1] < losses[0]
    assert rl.neural.play(env, pupil, episodes=10, greedy=True, seed=1).returns.mean() > 400


def test_ctrl_c_keeps_the_curve():
    class Interrupting(torch.nn.Linear):
        calls = 0

        def forward(self, observations):
            self.calls += 1
            if self.calls > 6:
                raise KeyboardInterrupt
            return super().forward(observations)

    with pytest.raises(rl.Interrupted) as caught:
        rl.neural.reinforce(rl.envs.cart_pole(time_limit=2), Interrupting(4, 2), gamma=1, steps=999)
    assert caught.value.partial.steps == 64


def test_bad_policies_are_named():
    with pytest.raises(ValueError, match=r"shape \(3, 2\), not \(3, 5\)"):
        rl.neural.play(rl.envs.cart_pole(), torch.nn.Linear(4, 5), episodes=3)
    with pytest.raises(FloatingPointError, match="not finite"):
        rl.neural.play(rl.envs.cart_pole(), linear_policy([[0] * 4, [np.nan] * 4]), episodes=3)
