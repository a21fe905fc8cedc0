import copy
import math

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from rlfast import neural  # noqa: E402


def uniform_policy(inputs=2, actions=3):
    policy = torch.nn.Linear(inputs, actions, bias=False).double()
    torch.nn.init.zeros_(policy.weight)
    return policy


def sgd(*modules, rate=1.0):
    return torch.optim.SGD([p for module in modules for p in module.parameters()], rate)


def test_imitation_by_hand_leaves_illegal_actions_alone():
    policy = uniform_policy()
    loss = neural.imitation_update(policy, sgd(policy), [[1, 2]], [0], legal=[[1, 1, 0]])
    assert loss == pytest.approx(math.log(2))
    assert policy.weight.tolist() == [[0.5, 1], [-0.5, -1], [0, 0]]


def test_imitation_of_probabilities():
    policy = uniform_policy()
    neural.imitation_update(policy, sgd(policy), [[1, 0]], [[0.75, 0.25, 0]], legal=[[1, 1, 0]])
    assert policy.weight[:, 0].tolist() == [0.25, -0.25, 0]


@pytest.mark.parametrize("baseline", [1, [1, 1]])
def test_reinforce_by_hand_with_discounts_and_a_baseline(baseline):
    policy = uniform_policy(actions=2)
    neural.reinforce_update(
        policy, sgd(policy), np.eye(2), [0, 1], [3, 5], discounts=[1, 0.5], baseline=baseline
    )
    assert policy.weight.tolist() == [[0.5, -0.5], [-0.5, 0.5]]


def test_a_baseline_module_learns_from_its_own_error_alone():
    policy, critic = uniform_policy(actions=2), uniform_policy(actions=1)
    neural.reinforce_update(policy, sgd(policy, critic), np.eye(2), [0, 1], [3, 5], baseline=critic)
    assert critic.weight.tolist() == [[1.5, 2.5]]


def test_masked_entropy_has_the_gradient_of_finite_differences():
    logits = torch.tensor([[1, -2, 0.5], [0, 3, 1]], dtype=torch.double, requires_grad=True)
    legal = torch.tensor([[True, False, True], [True, True, True]])
    taken = torch.tensor([2, 0]), torch.tensor([1.5, -2.0])
    assert torch.autograd.gradcheck(
        lambda x: neural.reinforce_loss(x, *taken, legal=legal, entropy=0.3), logits
    )


def test_large_logits_in_half_precision_stay_finite():
    logits = torch.tensor([[6e4, -6e4]], dtype=torch.half, requires_grad=True)
    neural.reinforce_loss(logits, torch.tensor([1]), torch.ones(1), entropy=0.1).backward()
    assert logits.grad.tolist() == [[1, -1]]


def test_chunks_give_the_same_step():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(7, 2)), rng.integers(3, size=7), rng.normal(size=7)[::-1]
    whole, chunked = uniform_policy(), uniform_policy()
    loss = neural.reinforce_update(whole, sgd(whole), *data)
    assert neural.reinforce_update(chunked, sgd(chunked), *data, chunk=3) == pytest.approx(loss)
    torch.testing.assert_close(whole.weight, chunked.weight)


def test_sampling_follows_the_masked_softmax():
    policy = torch.nn.Embedding.from_pretrained(torch.tensor([[9.0, 0.0, math.log(3), 9.0]]))
    legal = np.broadcast_to([False, True, True, False], (20_000, 4))
    generator = torch.Generator().manual_seed(0)
    actions = neural.sample_actions(policy, [0] * 20_000, legal=legal, generator=generator)
    counts = np.bincount(actions, minlength=4)
    assert counts[0] == counts[3] == 0
    assert counts[2] / 20_000 == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"actions": [3]}, ValueError, "from 0 to 2"),
        ({"actions": [0.0]}, TypeError, "integer indices"),
        ({"actions": [0, 1]}, ValueError, "for 1 observations"),
        ({"legal": [[0, 1, 1]]}, ValueError, "not legal"),
        ({"legal": [[0, 0, 0]]}, ValueError, "no action is allowed"),
        ({"returns": [[1.0]]}, ValueError, "must have shape"),
        ({"returns": [math.nan]}, FloatingPointError, "left as they were"),
        ({"baseline": [[1, 2]]}, ValueError, "one value a row"),
    ],
)
def test_bad_input_changes_nothing(changes, error, message):
    policy = uniform_policy()
    before = copy.deepcopy(policy)
    data = {"observations": [[1, 2]], "actions": [0], "returns": [1.0]} | changes
    with pytest.raises(error, match=message):
        neural.reinforce_update(policy, sgd(policy), **data)
    assert torch.equal(policy.weight, before.weight)
