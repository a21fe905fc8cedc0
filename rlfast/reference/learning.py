"""The tabular learners' loop. For one seed it gives the kernels' bits."""

import copy
import math
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._budget import Budget
from rlfast._fitting import fit
from rlfast._pairing import (
    replaying,
    require_episodes_end,
    require_learner,
    require_transitions_suit,
)
from rlfast._types import Floats, Integers
from rlfast._values import NO_ACTION, StateValues
from rlfast.gradient import Reinforce
from rlfast.learners import Learner
from rlfast.mdp import MDP, Labels
from rlfast.reference._agent import EVENT_STREAM, Agent, require_finite
from rlfast.reference._curves import Curves
from rlfast.reference._random import Random
from rlfast.reference._rules import rule_for
from rlfast.reference._sampling import Sampler, Step, find_endless_state
from rlfast.reference.gradient import PolicyRun


def train(
    problem: Any,
    learner: Learner | Reinforce,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    sampling: str = "episodes",
) -> Run | PolicyRun:
    """As ``rlfast.train``, on an MDP or a log; with ``Reinforce``, also on a ``CompiledEnv``.

    It takes no Gymnasium environment and nothing from ``discretise``. It has no ``track``,
    ``truth`` or ``progress``, and its result cannot be saved or plotted.
    """
    require_learner(learner)
    problem, sampling = replaying(problem, [learner], sampling)
    if sampling == "transitions":
        require_transitions_suit(learner, Budget.of(episodes, steps))
    start: Run | PolicyRun
    if isinstance(learner, Reinforce):
        start = PolicyRun(problem, learner, _checks.seed(seed))
    elif isinstance(problem, MDP):
        start = Run(problem, learner, _checks.seed(seed), sampling == "transitions")
    else:
        raise TypeError(
            "the reference's tabular learners take an MDP or a log, "
            f"not {type(problem).__name__}; simulators are for rlfast.train"
        )
    return start.resume(episodes=episodes, steps=steps)


class Run(Curves, StateValues):
    """A run, with the tables, curves and ``resume`` of ``rlfast.Run``."""

    def __init__(self, problem: MDP, learner: Learner, seed: int, from_transitions: bool) -> None:
        super().__init__()
        fitted = fit(problem, learner)
        self.problem, self.learner, self.seed = problem, learner, seed
        self._mdp, self._from_transitions = fitted.mdp, from_transitions
        self._live_states = np.flatnonzero(~problem.terminal).tolist()
        self._sampler, self._events = Sampler(fitted.mdp), Random(seed, EVENT_STREAM)
        self._agent = Agent(fitted, learner, seed, from_transitions)
        self._rule = rule_for(learner, self._agent, fitted.target_policy)
        if not from_transitions:
            self._start_episode()

    def resume(self, *, episodes: int | None = None, steps: int | None = None) -> Run:
        """The run after that many more episodes or steps."""
        unit, amount = budget = Budget.of(episodes, steps)
        if self._from_transitions:
            require_transitions_suit(self.learner, budget)
        require_episodes_end(self._mdp, self.learner, budget, find_endless_state)
        shared: list[Any] = [self.problem, self._mdp, self._sampler]
        run = copy.deepcopy(self, {id(part): part for part in shared})
        while getattr(run, unit) < getattr(self, unit) + amount:
            run._take_transition() if run._from_transitions else run._take_step()
        for row in run._agent.q:
            require_finite(row)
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
        if self.learner.predicts:
            raise AttributeError("a prediction run learns only v; its policy is learner.policy")
        return np.array([max(row, key=row.__getitem__, default=NO_ACTION) for row in self._agent.q])
