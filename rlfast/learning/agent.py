"""A learner for users who keep their own loop."""

import math
from contextlib import nullcontext
from functools import partial
from threading import RLock
from typing import Any, Self

import numpy as np

from rlfast import _checks, _core
from rlfast._archive import Saveable
from rlfast.learners import Learner
from rlfast.learning.defaults import rates_in_use, with_rates
from rlfast.learning.run import Recipe, Run, diverged
from rlfast.learning.simulated import tabulation_of
from rlfast.simulators.observations import never_met
from rlfast.simulators.partition import KEYS
from rlfast.simulators.simulation import is_simulator, simulation_of, simulation_with_actions


class _Relay:
    """An environment for the kernel, which answers with what the agent was last told."""

    start: tuple[int, Any]
    outcome: tuple[int, Any, Any, Any, Any]

    def reset(self, seed: int | None = None) -> tuple[int, Any]:
        return self.start

    def step(self, action: int) -> tuple[int, Any, Any, Any, Any]:
        return self.outcome


class Agent(Saveable):
    """Any tabular learner, stepped by the caller: ``act``, then ``observe``, and so on.

    It is the loop and the rules of ``train``, so the same experience and seed give the same table.

    Args:
        problem: The number of actions, their labels or their ``Discrete`` space; observations are
            then any hashables, or arrays of whole numbers. Or a simulator that ``train`` takes,
            which the agent only reads the observations and actions of.
        learner: How to learn, such as ``QLearning(gamma=0.99)``.
        seed: As in ``train``.

    Raises:
        FloatingPointError: From a call that meets overflowed values, and from ``result`` if the
            learner has diverged as ``train`` would find it.
    """

    def __init__(self, problem: Any, learner: Learner, *, seed: int | None = None) -> None:
        if not isinstance(learner, Learner):
            raise TypeError(
                f"an agent's learner must be a tabular one such as QLearning(gamma=0.99), "
                f"not {learner!r:.80}"
            )
        make = simulation_of if is_simulator(problem) else simulation_with_actions
        self._simulation = simulation = make(problem)
        self._recipe = Recipe(simulation, learner, _checks.seed(seed), "episodes", None, None)
        self._actions = tuple(simulation.actions)
        self._key_of = getattr(simulation._partition, "add", simulation._partition.key)
        self._relay = _Relay()
        self._experiment = _core.simulated.LiveExperiment(
            partial(nullcontext, self._relay),
            tuple(range(simulation.n_actions)),
            tabulation_of(simulation, learner, KEYS),
        )
        self._kernel: _core.simulated.Stepper | None = None  # made at the first observation
        self._first_start: Any = None  # which a kernel that is to be restored is made with
        self._earlier: Run | None = None  # what this kernel was restored from
        self._has_acted = False
        self._lock = RLock()

    @property
    def steps(self) -> int:
        """The steps observed."""
        with self._lock:
            return 0 if self._kernel is None else self._kernel.steps()

    @property
    def episodes(self) -> int:
        """The episodes finished."""
        with self._lock:
            return 0 if self._kernel is None else self._kernel.episodes()

    def act(self, observation: Any, info: dict[str, Any] | None = None) -> Any:
        """The action to take, exploration included. ``info`` may hold an ``action_mask``.

        An observation other than the last one observed begins a new episode, and truncates the
        one under way.
        """
        with self._lock:
            key = self._key_of(observation)
            if self._kernel is None or key != self._kernel.key():
                self._relay.start = key, _mask_in(observation, info)
                self._kernel = self._begin_episode()
            if (action := self._kernel.action()) is None:
                raise diverged(self._recipe.learner, self.steps)
            self._has_acted = True
            return self._actions[action]

    def observe(
        self,
        observation: Any,
        reward: float,
        terminated: bool,
        truncated: bool = False,
        info: dict[str, Any] | None = None,
    ) -> None:
        """Learn from what followed the last action. It takes ``*env.step(action)``."""
        with self._lock:
            if self._kernel is None or not self._has_acted:
                raise RuntimeError("there is no action to learn from: call act before each observe")
            if type(terminated) is not bool or type(truncated) is not bool:
                terminated, truncated = (
                    _flag("terminated", terminated),
                    _flag("truncated", truncated),
                )
            key = 0 if terminated else self._key_of(observation)
            reward = reward if type(reward) is float else _reward_in(reward)
            self._relay.outcome = key, reward, terminated, truncated, _mask_in(observation, info)
            self._kernel.take_step()
            self._has_acted = False

    def value(self, observation: Any) -> float:
        """A state's largest Q so far; in prediction, its value under the policy."""
        return max(self._row(observation))

    def action(self, observation: Any) -> Any:
        """The best action in a state so far, without exploring."""
        if self._recipe.learner.predicts:
            raise AttributeError("a prediction learns only values; its policy is learner.policy")
        row = self._row(observation)
        return self._actions[row.index(max(row))]

    def result(self) -> Run:
        """All that has been learnt so far, as ``train`` would return it. The agent can go on."""
        with self._lock:
            if self._kernel is None:
                raise RuntimeError("the agent has not acted yet")
            steps = self.steps
            snapshot, returns, lengths, has_diverged = self._kernel.finish()
            if self._earlier is not None:
                returns = np.concatenate([self._earlier.returns, returns])
                lengths = np.concatenate([self._earlier.lengths, lengths])
            run = Run(steps, returns, lengths, self._recipe, np.empty((0, 4)), snapshot)
            self._restore(run)
        if has_diverged:
            raise diverged(run.learner, steps)
        return run

    def __reduce__(self) -> tuple[Any, ...]:
        return Agent._from_record, (self._to_record(),)

    def __repr__(self) -> str:
        return (
            f"<Agent of {self._recipe.learner!r}, seed {self._recipe.seed}: {self.steps:,} steps, "
            f"{self.episodes:,} episodes>"
        )

    def _begin_episode(self) -> _core.simulated.Stepper:
        if self._kernel is not None:
            self._kernel.begin_episode()
            return self._kernel
        key, info = self._relay.start
        self._first_start = key, info and {"action_mask": np.array(info["action_mask"])}
        return _core.simulated.Stepper(self._experiment, self._recipe.seed, None)

    def _restore(self, run: Run) -> None:
        self._relay.start, self._earlier = self._first_start, run
        self._kernel = _core.simulated.Stepper(self._experiment, run.seed, run._snapshot)

    def _row(self, observation: Any) -> list[float]:
        with self._lock:
            key = self._simulation._partition.key(observation)
            row = None if self._kernel is None else self._kernel.row(key)
        if row is None:
            raise never_met(observation)
        if not (all(value < math.inf for value in row) and max(row) > -math.inf):
            raise diverged(self._recipe.learner, self.steps)
        return row

    def _to_record(self) -> dict[str, Any]:
        return {
            "problem": self._simulation,
            "learner": self._recipe.learner,
            "rates": rates_in_use(self._simulation, self._recipe.learner, "episodes"),
            "seed": self._recipe.seed,
            "run": None if self._kernel is None else self.result(),
            "first_start": self._first_start,
            "has_acted": self._has_acted,
        }

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        learner = with_rates(record["problem"], record["learner"], "episodes", record.get("rates"))
        agent = cls(record["problem"], learner, seed=record["seed"])
        if record["run"] is not None:
            agent._first_start, agent._has_acted = record["first_start"], record["has_acted"]
            agent._restore(record["run"])
        return agent


def _reward_in(value: Any) -> float:
    numbers = _checks.floats("reward", value)
    if value is None or numbers.size != 1:
        raise TypeError(f"reward must be one number, not {value!r:.80}")
    return numbers.item()


def _flag(name: str, value: Any) -> bool:
    """0 and 1 will do, but not the ``info`` that comes fourth in the older Gym's steps."""
    flags = np.asarray(value)
    if flags.size != 1 or flags.item() not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r:.80}")
    return bool(flags.item())


def _mask_in(observation: Any, info: dict[str, Any] | None) -> dict[str, Any] | None:
    if info is not None and not isinstance(info, dict):
        raise TypeError(f"info must be a dict such as {{'action_mask': mask}}, not {info!r:.80}")
    for holder in info, observation:
        if isinstance(holder, dict) and holder.get("action_mask") is not None:
            return {"action_mask": holder["action_mask"]}
    return None
