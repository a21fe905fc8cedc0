"""An MDP or a compiled environment behind Gymnasium's interface. This imports Gymnasium."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete

from rlfast import _checks
from rlfast.mdp import MDP
from rlfast.simulators.compiled import CompiledEnv

_Answer = tuple[Any, float, bool, bool]  # the observation, the reward, terminated, truncated


class _Episodes(gymnasium.Env[Any, Any]):
    """The time limit, the action mask and the order of calls."""

    def __init__(self, problem: MDP | CompiledEnv) -> None:
        self.action_space = Discrete(problem.n_actions)
        maker = f"{__name__}:{type(self).__name__}"
        self.spec = EnvSpec(f"rlfast/{type(self).__name__}-v0", maker, kwargs={"problem": problem})
        self._n_actions, self._time_limit = problem.n_actions, problem.time_limit
        self._length = 0
        self._legal: list[int] = []  # empty unless an episode is under way

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        observation = self._begin()
        self._length, self._legal = 0, self._legal_actions()
        return observation, {"action_mask": self._mask()}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._legal:
            raise gymnasium.error.ResetNeeded("no episode is under way: call reset first")
        action = _checks.integer("action", np.asarray(action)[()], 0, self._n_actions - 1)
        is_illegal = action not in self._legal
        observation, reward, terminated, truncated = self._take(
            self._legal[0] if is_illegal else action
        )
        self._length += 1
        self._legal = [] if terminated else self._legal_actions()
        info = {"action_mask": self._mask(), "illegal_action": is_illegal}
        truncated |= self._time_limit is not None and self._length >= self._time_limit
        return observation, reward, terminated, truncated, info

    def _mask(self) -> Any:
        mask = np.zeros(self._n_actions, np.int8)
        mask[self._legal] = 1
        return mask

    def _begin(self) -> Any:
        raise NotImplementedError

    def _take(self, action: int) -> _Answer:
        raise NotImplementedError

    def _legal_actions(self) -> list[int]:
        raise NotImplementedError


class ModelEnv(_Episodes):
    """Samples an MDP."""

    def __init__(self, problem: MDP) -> None:
        super().__init__(problem)
        self.observation_space = Discrete(problem.n_states)
        self._dynamics = problem.dynamics
        self._starts = np.flatnonzero(problem.start)
        self._start_bounds = np.cumsum(problem.start[self._starts])
        self._state = 0

    def _begin(self) -> int:
        self._state = int(self._starts[self._draw(self._start_bounds)])
        return self._state

    def _take(self, action: int) -> _Answer:
        d = self._dynamics
        pair = d.first_pair.item(self._state) + self._legal.index(action)
        first, end = d.first_outcome[pair : pair + 2].tolist()
        outcome = first + self._draw(list(accumulate(d.probability[first:end].tolist())))
        reward = d.reward.item(outcome)
        if len(d.reward_std):
            reward = self.np_random.normal(reward, d.reward_std.item(outcome))
        self._state = d.next_state.item(outcome)
        return self._state, reward, d.terminated.item(outcome), False

    def _legal_actions(self) -> list[int]:
        first, end = self._dynamics.first_pair[self._state : self._state + 2].tolist()
        actions: list[int] = self._dynamics.action[first:end].tolist()
        return actions

    def _draw(self, bounds: Any) -> int:
        """An index, by cumulative probabilities; the last takes what rounding leaves over."""
        return bisect_right(bounds, self.np_random.random(), hi=len(bounds) - 1)


class SimulatorEnv(_Episodes):
    """Steps a compiled environment."""

    def __init__(self, problem: CompiledEnv) -> None:
        super().__init__(problem)
        self._env = problem
        self._state: Any = None
        self._key = 0
        if problem.n_features:
            largest = float(np.finfo(np.float32).max)
            self.observation_space = Box(-largest, largest, (problem.n_features,), np.float32)
        elif problem.n_states:
            self.observation_space = Discrete(problem.n_states)
        else:
            self.observation_space = Box(0, 2**64 - 1, (1,), np.uint64)

    def _begin(self) -> Any:
        self._state, observation = self._env.reset(seed=self._random())
        return self._shown(observation)

    def _take(self, action: int) -> _Answer:
        step = self._env.step(self._state, action, seed=self._random())
        self._state = step.state
        return self._shown(step.observation), step.reward, step.terminated, step.truncated

    def _legal_actions(self) -> list[int]:
        return self._env.legal_actions(self._state)

    def _random(self) -> int:
        return int(self.np_random.bit_generator.random_raw())

    def _shown(self, observation: Any) -> Any:
        if not self._env.n_states:
            return np.array(observation, self.observation_space.dtype, ndmin=1)
        if observation < self._env.n_states:  # after termination a key may be anything
            self._key = observation
        return self._key
