import pickle

import gymnasium
import numpy as np
import pytest

import rlfast as rl

Q = rl.QLearning(gamma=0.5, alpha=1)


def play(agent, env, episodes, between=lambda agent: agent):
    for _ in range(episodes):
        (observation, info), is_over = env.reset(), False
        while not is_over:
            action = agent.act(observation, info)
            agent = between(agent)
            observation, _, terminated, truncated, info = step = env.step(action)
            agent.observe(*step)
            agent, is_over = between(agent), terminated or truncated
    return agent


def test_an_agent_learns_what_train_does(field_model, learner, assert_same_run):
    env = rl.to_gymnasium(field_model(4, 2, time_limit=12))
    expected = rl.train(env, learner, episodes=15, seed=4)
    for problem in env, env.action_space:
        assert_same_run(play(rl.Agent(problem, learner, seed=4), env, 15).result(), expected)


def test_it_goes_on_from_a_copy_made_at_any_point(field_model, learner, assert_same_run):
    env = rl.to_gymnasium(field_model(3, 1, time_limit=4))
    copied = play(rl.Agent(4, learner, seed=0), env, 4, lambda a: pickle.loads(pickle.dumps(a)))
    assert_same_run(copied.result(), play(rl.Agent(4, learner, seed=0), env, 4).result())


def test_labels_masks_and_arithmetic(tmp_path):
    agent = rl.Agent(["left", "right"], Q)
    assert agent.act("hall", {"action_mask": [0, 1]}) == "right"
    agent.observe(("room", 1), 1, False, info={"action_mask": [1, 0]})
    assert agent.act(("room", 1)) == "left"
    agent.observe(None, 8, True)
    agent.save(tmp_path / "agent")
    agent = rl.load(tmp_path / "agent")
    agent.act("hall", {"action_mask": [0, 1]})
    agent.observe(("room", 1), 1, False, True, {"action_mask": [1, 0]})
    assert (agent.value("hall"), agent.action("hall")) == (1 + 0.5 * 8, "right")
    run = agent.result()
    assert (list(run.states), run.returns.tolist()) == (["hall", ("room", 1)], [9, 1])
    assert (agent.steps, agent.episodes, run.action(("room", 1))) == (3, 2, "left")
    for result in agent, run:
        with pytest.raises(ValueError, match="never met"):
            result.value("attic")


def test_an_unannounced_reset_is_a_truncation():
    agent = rl.Agent(1, rl.MonteCarlo(gamma=0.5, alpha=1, q0=8))
    agent.act("a")
    agent.observe("b", 1, False)
    agent.act("a")
    assert (agent.episodes, agent.value("a")) == (1, 1 + 0.5 * 8)


def test_mistakes_are_named_and_lose_nothing():
    agent = rl.Agent(1, Q)
    with pytest.raises(RuntimeError, match="call act"):
        agent.observe(0, 0, False)
    with pytest.raises(ValueError, match="real-valued"):
        agent.act(np.array([0.5]))
    agent.act(np.array([1, 2]))
    with pytest.raises(rl.SimulatorError, match="reward nan"):
        agent.observe(0, np.nan, True)
    with pytest.raises(rl.SimulatorError, match="action_mask"):
        agent.observe(0, 1, False, info={"action_mask": [1, 1]})
    agent.observe(0, 3, True)
    assert (agent.steps, agent.value((1, 2))) == (1, 3)


def test_bins_apply_and_train_can_take_over():
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=0)
    run = play(rl.Agent(rl.discretise(env, 3, low=-1, high=1), Q, seed=0), env, 3).result()
    assert run.value(np.zeros(4)) > 1
    assert run.resume(episodes=2).lengths[:3].tolist() == run.lengths.tolist()


@pytest.mark.parametrize("actions", [0, [], ["a", "a"], 10**9, 2.5])
def test_bad_actions_are_refused(actions):
    with pytest.raises((TypeError, ValueError), match="action"):
        rl.Agent(actions, Q)


def test_a_policy_cannot_reenter_its_agent():
    agent = rl.Agent(1, rl.TD(gamma=1, policy=lambda state: agent.result() if state else 0))
    agent.act(0)
    with pytest.raises(RuntimeError, match="middle of a step"):
        agent.observe(1, 0, False)
    assert agent.result().steps == 0


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ((1, 1.0, False, {"lives": 3}), "truncated must be"),  # the older Gym's four values
        ((1, 1.0, "False"), "terminated must be"),
        ((1, None, False), "reward must be one number"),
        ((1, [1, 2], False), "reward must be one number"),
        ((1, 1.0, False, False, [1]), "info must be a dict"),
        (([1, 2], 1.0, False), "observation must be hashable"),
    ],
)
def test_a_malformed_step_is_refused(step, cause):
    agent = rl.Agent(1, Q)
    agent.act(0)
    with pytest.raises(TypeError, match=cause):
        agent.observe(*step)
    agent.observe(1, np.float32([2]), 1, np.False_)
    assert (agent.steps, agent.episodes, agent.value(0)) == (1, 1, 2)


@pytest.mark.parametrize(
    ("problem", "learner", "cause"),
    [
        ({"left", "right"}, Q, "no order"),
        (rl.envs.cliff_walking(), Q, "to_gymnasium"),
        (2, rl.Reinforce(gamma=1), "tabular"),
        (2, rl.QLearning(gamma=1, q0=np.zeros(3)), "no list of states"),
    ],
)
def test_what_an_agent_cannot_take_is_explained(problem, learner, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        rl.Agent(problem, learner)


def test_a_tensor_is_known_by_its_numbers():
    torch = pytest.importorskip("torch")
    agent = rl.Agent(1, Q)
    agent.act(torch.tensor([1, 2]))
    agent.observe(None, 3, True)
    assert agent.value(torch.tensor([1, 2])) == agent.value((1, 2)) == 3
