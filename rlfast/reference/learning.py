"""The tabular learners' loop. For one seed it gives the kernels' bits."""

import copy
import math
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._budget import Budget
from rlfast._fitting import fit, replaying
from rlfast._types import Floats, Integers
from rlfast._values import NO_ACTION, StateValues
from rlfast.gradient import Reinforce
from rlfast.learners import Learner
from rlfast.mdp import MDP, Labels
from rlfast.reference._agent import EVENT_STREAM, Agent
from rlfast.reference._random import Random
from rlfast.reference._rules import rule_for
from rlfast.reference._sampling import Sampler, Step
from rlfast.reference.gradient import PolicyRun


def train(
    problem: Any,
    learner: Learner | Reinforce,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    sampling: str = "episodes",
) -> "Run | PolicyRun":
    """As ``rlfast.train``, on an MDP or a log; with ``Reinforce``, also on a ``CompiledEnv``."""
    _checks.one_of("sampling", sampling, ["episodes", "transitions"])
    problem, sampling = replaying(problem, [learner], sampling)
    if isinstance(learner, Reinforce):
        return PolicyRun(problem, learner, _checks.seed(seed)).resume(
            episodes=episodes, steps=steps
        )
    start = Run(problem, learner, _checks.seed(seed), sampling == "transitions")
    return start.resume(episodes=episodes, steps=steps)


class Run(StateValues):
    """A run, with the tables, curves and ``resume`` of ``rlfast.Run``."""

    def __init__(self, problem: MDP, learner: Learner, seed: int, from_transitions: bool) -> None:
        fitted = fit(problem, learner)
        self.problem, self.learner, self.seed, self.steps = problem, learner, seed, 0
        self._mdp, self._from_transitions = fitted.mdp, from_transitions
        self._live_states = np.flatnonzero(~problem.terminal).tolist()
        self._sampler, self._events = Sampler(fitted.mdp), Random(seed, EVENT_STREAM)
        self._agent = Agent(fitted, learner, seed, from_transitions)
        self._rule = rule_for(learner, self._agent, fitted.target_policy)
        self._returns: list[float] = []
        self._lengths: list[int] = []
        if not from_transitions:
            self._start_episode()

    def resume(self, *, episodes: int | None = None, steps: int | None = None) -> "Run":
        """The run after that many more episodes or steps."""
        unit, amount = Budget.of(episodes, steps)
        if unit == "episodes" and self._from_transitions:
            raise ValueError("sampling='transitions' has no episodes: give steps=")
        shared: list[Any] = [self.problem, self._mdp, self._sampler]
        run = copy.deepcopy(self, {id(part): part for part in shared})
        while getattr(run, unit) < getattr(self, unit) + amount:
            run._take_transition() if run._from_transitions else run._take_step()
        return run

    def _start_episode(self) -> None:
        self._earned, self._length = 0.0, 0
        self._choose_in(self._sampler.start(self._events.next() >> 32))

    def _choose_in(self, state: int) -> None:
        """One draw serves a step: its high half picks the action, and its low half the outcome."""
        choice, self._luck = divmod(self._agent.random.next(), 2**32)
        self._state, self._action = state, self._agent.choose(state, choice)

    def _move_and_learn(self) -> Step:
        step = self._sampler.step(self._state, self._action, self._luck, self._events)
        self.steps += 1
        self._agent.note_step(self._state, self._action)
        self._rule.observe(self._state, self._action, step)
        self._agent.tick("steps")
        return step

    def _take_transition(self) -> None:
        self._choose_in(self._live_states[self._agent.random.below(len(self._live_states))])
        self._move_and_learn()

    def _take_step(self) -> None:
        next_state, reward, terminated = self._move_and_learn()
        self._earned += reward
        self._length += 1
        if not terminated and self._length != self._mdp.time_limit:
            self._choose_in(next_state)
            self._rule.follow(next_state, self._action)
            return
        if not terminated and self._rule.needs_next_action:
            self._rule.follow(next_state, self._agent.choose(next_state, self._events.next() >> 32))
        self._rule.end_episode()
        self._agent.tick("episodes")
        self._returns.append(self._earned)
        self._lengths.append(self._length)
        self._start_episode()

    @property
    def states(self) -> Labels:
        return self.problem.states

    @property
    def actions(self) -> Labels:
        return self.problem.actions

    @property
    def episodes(self) -> int:
        return len(self._returns)

    @property
    def returns(self) -> Floats:
        return np.array(self._returns)

    @property
    def lengths(self) -> Integers:
        return np.array(self._lengths, np.int64)

    @property
    def q(self) -> Floats:
        actions = range(self._mdp.n_actions)
        return np.array(
            [[row.get(a, -math.inf) if row else 0.0 for a in actions] for row in self._agent.q]
        )

    @property
    def v(self) -> Floats:
        return np.array([max(row.values(), default=0.0) for row in self._agent.q])

    @property
    def policy(self) -> Integers:
        return np.array([max(row, key=row.__getitem__, default=NO_ACTION) for row in self._agent.q])
