import ctypes
import datetime
import pickle

import numpy as np
import pytest

import rlfast as rl
from rlfast.reference._random import mix
from rlfast.simulators import OK, TERMINATED
from rlfast.simulators.capi import function_address


def test_a_cython_environment_steps_from_any_state(field):
    env = field(side=5, goal=2)
    assert (env.n_states, env.n_actions, env.n_features) == (25, 4, 0)
    state = np.array([2, 1])
    step = env.step(state, 0)
    assert (step.state.tolist(), *step[1:]) == ([2, 2], 12, -1, True, False)
    assert env.step([0, 0], 3).observation == 0
    assert state.tolist() == [2, 1]


def test_the_headers_random_numbers_are_splitmix(gambler):
    for seed in range(50):
        wins = (mix(seed) >> 11) / 2**53 < 0.4
        assert gambler.step([5], 1, seed=seed).observation == (7 if wins else 3)


def test_illegal_actions_never_reach_the_code(gambler):
    assert gambler.legal_actions([8]) == [0, 1]
    with pytest.raises(ValueError, match="not legal"):
        gambler.step([8], 2)
    with pytest.raises(ValueError, match="action must be at most 4"):
        gambler.step([5], 5)


@pytest.mark.parametrize("state", [[1, 2], b"short", "five", None])
def test_a_state_must_fit(gambler, state):
    with pytest.raises(ValueError, match="state"):
        gambler.step(state, 0)


def test_factories_pickle_and_pointers_do_not(gambler, field):
    for env in gambler, field(5, 2, 0.5):
        copy, state = pickle.loads(pickle.dumps(env)), env.reset()[0]
        for seed in range(9):
            assert copy.step(state, 0, seed=seed)[1:] == env.step(state, 0, seed=seed)[1:]
    with pytest.raises(TypeError, match="importable function"):
        pickle.dumps(rl.CompiledEnv(rl._core.simulator.cart_pole()))


@pytest.mark.parametrize(
    ("symbol", "message"),
    [
        ("newer", "built for version 2"),
        ("actionless", "n_actions is 0"),
        ("stepless", "lacks reset or step"),
        ("absent", "absent"),
    ],
)
def test_bad_definitions_are_refused(faulty, symbol, message):
    with pytest.raises(ValueError, match=message):
        faulty(symbol=symbol)


@pytest.mark.parametrize("definition", [12345, None, lambda: 7, datetime.datetime_CAPI])
def test_only_the_right_capsule_is_a_definition(definition):
    with pytest.raises(TypeError, match="rlfast_env"):
        rl.CompiledEnv(definition)


def test_parameters_must_have_the_declared_size():
    with pytest.raises(ValueError, match="takes 0 bytes of parameters, not 8"):
        rl.CompiledEnv(rl._core.simulator.cart_pole(), parameters=1.0)


def reset(state, random, out, parameters):
    return OK


def pay_by_position(state, action, random, out, parameters):
    state.position += action
    out.key = state.position
    out.reward = parameters.pay[state.position]
    return TERMINATED if state.position == 1 else OK


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_numba_functions_run_and_their_exceptions_are_failures():
    env = rl.CompiledEnv.from_numba(
        reset, pay_by_position, state={"position": int}, n_actions=3, parameters={"pay": [2.0, 3.0]}
    )
    state, _ = env.reset()
    assert env.step(state, 0)[1:] == (0, 2, False, False)
    assert env.step(state, 1)[1:] == (1, 3, True, False)
    with pytest.raises(rl.SimulatorError, match="step failed"):
        env.step(state, 2)


def test_function_addresses():
    reals = ctypes.POINTER(ctypes.c_double)
    right = ctypes.CFUNCTYPE(ctypes.c_int, reals, reals, ctypes.c_int64, ctypes.c_int64)(print)
    assert function_address(right) == ctypes.cast(right, ctypes.c_void_p).value
    assert function_address(np.tanh) is None
    with pytest.raises(TypeError, match="int32"):
        function_address(ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(abs))
