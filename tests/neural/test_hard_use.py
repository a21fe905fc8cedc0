"""Odd arrays, and training that diverges."""

import numpy as np
import pandas as pd
import pytest

import rlfast as rl

torch = pytest.importorskip("torch")

ROWS = np.arange(12.0).reshape(3, 4)


def uniform_policy():
    policy = torch.nn.Linear(4, 2, bias=False)
    torch.nn.init.zeros_(policy.weight)
    return policy


@pytest.mark.parametrize(
    "observations",
    [
        ROWS.astype(np.float16),
        ROWS.astype(np.uint16),
        ROWS.astype(">f8"),
        np.asfortranarray(ROWS),
        ROWS[::-1].copy()[::-1],
        np.frombuffer(ROWS.tobytes()).reshape(3, 4),
        np.rec.fromarrays([np.zeros((3, 4), np.uint8), ROWS])["f1"],
        pd.DataFrame(ROWS),
        torch.tensor(ROWS, requires_grad=True),
    ],
)
def test_every_form_of_an_array_takes_the_same_step(observations):
    policy = uniform_policy()
    optimizer = torch.optim.SGD(policy.parameters(), 6)
    rl.neural.imitation_update(policy, optimizer, observations, np.array([0, 0, 1], np.uint8))
    assert policy.weight[0].tolist() == pytest.approx(ROWS[0] + ROWS[1] - ROWS[2], abs=1e-5)


@pytest.mark.parametrize("updates", [1, 3])
def test_divergence_is_an_error_even_in_the_last_update(updates):
    def options():
        policy = uniform_policy()
        optimizer = torch.optim.SGD(policy.parameters(), 3e38)
        policy.weight.register_hook(lambda gradient: 1e6 * gradient)
        return {"policy": policy, "optimizer": optimizer, "seed": 0}

    with pytest.raises(FloatingPointError, match="diverged"):
        rl.neural.imitate(observations=ROWS, actions=[0, 0, 1], epochs=updates, **options())
    with pytest.raises(FloatingPointError, match="diverged"):
        rl.neural.reinforce(rl.envs.cart_pole(), gamma=1, episodes=16 * updates, **options())


def test_an_optimizer_goes_on_unchanged_when_a_device_is_named():
    weights = []
    for device in None, "cpu":
        policy, optimizer = uniform_policy(), None
        for seed in range(2):
            options = {"optimizer": optimizer, "device": device, "seed": seed}
            run = rl.neural.reinforce(rl.envs.cart_pole(), policy, gamma=1, episodes=4, **options)
            optimizer = run.optimizer
        weights.append(policy.weight)
    assert torch.equal(*weights)


@pytest.mark.parametrize("probabilities", [[2.0, -1.0], [0.0, 0.0], [3.0, 1.0]])
def test_rows_that_are_not_probabilities_are_refused(probabilities):
    with pytest.raises(ValueError, match="sum to 1"):
        rl.neural.imitation_loss(torch.zeros(1, 2), torch.tensor([probabilities]))
