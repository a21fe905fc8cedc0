"""Files of version 1 must open and go on in every release."""

from pathlib import Path

import numpy as np

import rlfast as rl

SAVED = Path(__file__).parents[1] / "saved"


def pole_run(steps):
    problem = rl.discretise(rl.envs.cart_pole(), 100, low=-3, high=3)
    return rl.train(problem, rl.QLearning(gamma=0.9), steps=steps, seed=0)


def acting_agent():
    agent = rl.Agent(["go"], rl.QLearning(gamma=0.5, alpha=1), seed=0)
    agent.act("a")
    agent.observe("b", 4, False)
    agent.act("b")
    return agent


def test_a_run_on_a_simulator_resumes():
    resumed = rl.load(SAVED / "simulator-run-v1.rlfast").resume(steps=50)
    np.testing.assert_array_equal(resumed.q, pole_run(80).q)


def test_an_agent_goes_on():
    agent = rl.load(SAVED / "agent-v1.rlfast")
    agent.observe("a", 1, False)
    assert agent.value("b") == 1 + 0.5 * 4


if __name__ == "__main__":
    pole_run(30).save(SAVED / "simulator-run-v1.rlfast")
    acting_agent().save(SAVED / "agent-v1.rlfast")
