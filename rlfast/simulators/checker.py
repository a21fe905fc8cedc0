"""Plays an environment at random, to find the faults that would spoil learning in silence."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rlfast import _checks, _core
from rlfast.simulators.compiled import CompiledEnv, SimulatorError
from rlfast.simulators.partition import Partition
from rlfast.simulators.simulation import simulation_of


class EnvReport(NamedTuple):
    """What random play met."""

    steps: int
    terminations: int
    truncations: int
    observations: int  # distinct ones
    lowest_reward: float
    highest_reward: float


class _Call(NamedTuple):
    """A reset or a step, and its answer."""

    arguments: tuple[Any, ...]
    state: bytes
    observation: Any  # None after termination
    reward: float | None  # None for a reset
    terminated: bool
    truncated: bool
    legal: tuple[int, ...]


def check_env(env: Any, *, steps: int = 2000, seed: int | None = 0) -> EnvReport:
    """Check a ``CompiledEnv``, or a Gymnasium environment that ``train`` is to learn live.

    Every answer must be well formed and in bounds, the same seed must give the same episodes, and
    the legal actions must follow from the observation. Compiled code must also stay inside its
    state, and keep nothing outside it.

    Raises:
        SimulatorError: The first fault found.
    """
    steps, seed = _checks.integer("steps", steps, 1, 10**7), _checks.seed(seed)
    if isinstance(env, CompiledEnv):
        calls = list(_play(env._kernel, env.time_limit, steps, seed))
        _check_state_is_whole(env._kernel, calls)
    else:
        simulation = simulation_of(env)
        if isinstance(simulation.env, CompiledEnv):
            return check_env(simulation.env, steps=steps, seed=seed)
        assert isinstance(simulation._partition, Partition)
        with simulation._borrow() as borrowed:
            live = _core.simulator.LiveEnv(
                borrowed, tuple(simulation.actions), simulation._partition.kernel
            )
            calls = list(_play(live.simulator(), None, steps, seed))
            live.forget()
            if calls != list(_play(live.simulator(), None, steps, seed)):
                raise SimulatorError(
                    "the same seed and actions gave different episodes: reset must pass its seed "
                    "to super().reset, and all chance must come from self.np_random"
                )

    legal_in: dict[Any, tuple[int, ...]] = {}
    for call in calls:
        if call.legal and legal_in.setdefault(call.observation, call.legal) != call.legal:
            raise SimulatorError(
                f"one observation came with the legal actions {legal_in[call.observation]} and "
                f"with {call.legal}; they must follow from the observation"
            )
    rewards = [call.reward for call in calls if call.reward is not None]
    terminations = sum(call.terminated for call in calls)
    truncations = len(calls) - steps - 1 - terminations
    return EnvReport(steps, terminations, truncations, len(legal_in), min(rewards), max(rewards))


def _play(kernel: Any, time_limit: int | None, steps: int, seed: int) -> Iterator[_Call]:
    """Random steps, with a reset at first and after each episode."""
    chance = random.Random(seed)
    yield (call := _make_call(kernel, chance.getrandbits(64)))
    length = 0
    for _ in range(steps):
        action = chance.choice(call.legal)
        yield (call := _make_call(kernel, call.state, action, chance.getrandbits(64)))
        length += 1
        if call.terminated or call.truncated or length == time_limit:
            yield (call := _make_call(kernel, chance.getrandbits(64)))
            length = 0


def _make_call(kernel: Any, *arguments: Any) -> _Call:
    if len(arguments) == 1:
        state, observation = kernel.reset(*arguments)
        reward, terminated, truncated = None, False, False
    else:
        state, observation, reward, terminated, truncated = kernel.step(*arguments)
    seen = None if terminated else np.asarray(observation).tobytes()
    legal = () if terminated else tuple(kernel.legal_actions(state))
    return _Call(arguments, state, seen, reward, terminated, truncated, legal)


def _check_state_is_whole(kernel: Any, calls: list[_Call]) -> None:
    """Out of order, a call can only repeat its answer if its arguments held all that it uses."""
    for call in reversed(calls):
        if _make_call(kernel, *call.arguments) != call:
            raise SimulatorError(
                f"the environment's {'reset' if call.reward is None else 'step'} gave two answers "
                "to the same arguments: all that changes must be in the state, and all chance "
                "must come from `random`"
            )
