import pickle

import numpy as np
import pytest
from strategies import ONE_STEP

import rlfast as rl

Q = rl.QLearning(gamma=1)


@pytest.mark.parametrize("is_hashed", [False, True])
def test_a_run_has_the_bits_of_the_same_model(
    field, field_model, controller, is_hashed, level, assert_same_run
):
    env = field(5, 3, is_hashed=is_hashed, time_limit=20)
    run, expected = (
        rl.train(problem, controller, steps=1500, seed=1)
        for problem in (env, field_model(5, 3, time_limit=20))
    )
    assert min(run.lengths) < 20 == max(run.lengths)
    assert_same_run(run, expected)


def test_the_gambler_reaches_the_known_values(gambler):
    run = rl.train(
        gambler, rl.QLearning(gamma=1, epsilon=0.5, alpha=rl.PerVisit(0.8)), steps=2_000_000, seed=0
    )
    assert run.value(5) == pytest.approx(0.4, abs=0.01)
    assert run.action(5) == 4
    assert np.isfinite(run.q[8]).tolist() == [True, True, False, False, False]
    with pytest.raises(ValueError, match="never met"):
        run.action(10)


@pytest.mark.parametrize(
    "policy",
    [
        "uniform",
        np.array([0, 0, 1] * 3),
        np.tile([0.5, 0.3, 0.2, 0], (9, 1)),
        lambda state: {0: 0.25, 1: 0.75} if state < 6 else 0,
        dict.fromkeys(range(8), 1) | {6: 0, 7: 0},
    ],
)
@pytest.mark.parametrize("method", [rl.TD, rl.MonteCarlo])
def test_prediction_reaches_the_exact_value(field, field_model, method, policy):
    exact = rl.evaluate(field_model(3, 2, 0.2), policy, gamma=0.9).start_value
    run = rl.train(field(3, 2, 0.2), method(gamma=0.9, policy=policy), steps=200_000, seed=0)
    assert run.value(0) == pytest.approx(exact, rel=0.02)


def test_tables_for_q0_and_target_are_used(field, field_model, assert_same_run):
    q0 = np.arange(36.0).reshape(9, 4)
    for target in "uniform", lambda state: state % 4:
        learner = rl.Sarsa(gamma=0.9, n=3, q0=q0, target=target)
        runs = (rl.train(p, learner, steps=300, seed=0) for p in (field(3, 2), field_model(3, 2)))
        assert_same_run(*runs)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (
            rl.TD(gamma=1, policy=lambda state: 0 if state == 5 else 4),
            "state .*, action 4, which is not legal",
        ),
        (rl.TD(gamma=1, policy={4: 0}), "no action for state 5"),
        (rl.TD(gamma=1, policy=lambda state: {0: 0.5}), "sum to 0.5"),
        (rl.TD(gamma=1, policy=[0, 0]), "shape"),
        (rl.Sarsa(gamma=1, target="uniform"), "illegal action"),
    ],
)
def test_bad_policies_are_named(gambler, learner, message):
    with pytest.raises(ValueError, match=message):
        rl.train(gambler, learner, episodes=100, seed=0)


def test_a_saved_run_resumes_to_the_same_bits(field, gambler, learner, tmp_path, assert_same_run):
    for env in field(6, 4, 0.2, is_hashed=True), gambler:
        part = rl.train(env, learner, steps=37, seed=2)
        part.save(tmp_path / "run")
        whole = rl.train(env, learner, steps=600, seed=2)
        assert_same_run(rl.load(tmp_path / "run").resume(steps=563, problem=env), whole)
        assert_same_run(pickle.loads(pickle.dumps(part)).resume(steps=563), whole)


def test_a_loaded_run_asks_for_its_environment(field, gambler, tmp_path):
    rl.train(gambler, Q, steps=10).save(tmp_path / "run")
    run = rl.load(tmp_path / "run")
    with pytest.raises(ValueError, match=r"gambler was not kept.*problem="):
        run.resume(steps=1)
    with pytest.raises(ValueError, match="does not have the observations"):
        run.resume(steps=1, problem=field(3, 2))


@pytest.mark.parametrize("kind", ONE_STEP)
@pytest.mark.parametrize("budget", [{"steps": 150}, {"episodes": 6}], ids=str)
def test_every_lane_equals_its_run_alone(field, faulty, kind, budget, level):
    pole = rl.discretise(rl.envs.cart_pole(time_limit=20), 3, low=-0.3, high=0.3)
    learners = rl.grid(kind, gamma=[0.9, 0.5], epsilon=0.3, q0="random")
    for problem in field(3, 2, 0.2, time_limit=9), pole, faulty(symbol="unrestricted"):
        study = rl.sweep(problem, learners, runs=35, **budget, seed=0, threads=1, keep_q=True)
        for place in np.ndindex(2, 35):
            alone = study.rerun(*place)
            assert alone.q.tobytes() == study.q[place].tobytes()
            assert alone.steps == study.steps[place]


def test_sixteen_million_states_run_in_a_sweep(field):
    env, learners = field(4096, 5, 0.1), [Q, rl.TD(gamma=1, policy=lambda state: state % 2)]
    one, two = (rl.sweep(env, learners, runs=4, episodes=500, seed=0, threads=n) for n in (1, 2))
    np.testing.assert_array_equal(one.returns, two.returns)
    assert one.returns[0, :, :10].mean() < -100
    assert one.returns[0, :, -50:].mean() > -30
    run = one.rerun(0, 3)
    np.testing.assert_array_equal(run.returns, one.returns[0, 3])
    assert len(run.states) == len(run.q) < 5000
    assert 4097 in run.states
    with pytest.raises(ValueError, match="never met"):
        run.action(4096**2 - 1)
    with pytest.raises(ValueError, match="keep_q"):
        rl.sweep(env, Q, runs=1, steps=1, keep_q=True)


def test_a_checkpoint_tells_parameters_apart(field, tmp_path):
    for _ in range(2):
        rl.sweep(field(3, 2), Q, runs=2, steps=9, checkpoint=tmp_path)
    with pytest.raises(ValueError, match="another problem"):
        rl.sweep(field(3, 1), Q, runs=2, steps=9, checkpoint=tmp_path)


@pytest.mark.parametrize(
    "fault", ["fails", "bad_status", "bad_key", "bad_reward", "no_action", "mask"]
)
def test_a_fault_in_any_thread_is_an_exception(faulty, fault):
    with pytest.raises(rl.SimulatorError):
        rl.sweep(faulty(fault), Q, runs=4, steps=10, threads=2)


@pytest.mark.parametrize("fault", ["fails", "bad_status", "bad_key", "bad_reward"])
def test_a_fault_in_a_lane_is_an_exception_unless_it_lies_past_the_budget(faulty, fault):
    problem = faulty(fault, "unrestricted")
    assert (rl.sweep(problem, Q, runs=67, steps=2, threads=1).steps == 2).all()
    with pytest.raises(rl.SimulatorError):
        rl.sweep(problem, Q, runs=67, steps=3, threads=1)


def test_the_environment_can_truncate(faulty):
    run = rl.train(faulty(), rl.QLearning(gamma=0.5, alpha=1, q0=8, epsilon=0), steps=12, seed=0)
    assert run.lengths.tolist() == [5, 5]
    assert run.q.min() > 0  # no reward is paid, so only a termination could give 0
