"""REINFORCE and imitation. For one seed they play the kernels' episodes, and agree to rounding."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlfast import _checks
from rlfast._budget import Budget
from rlfast._types import Floats
from rlfast.gradient.epochs import DEFAULT_BATCH, checked_epochs
from rlfast.gradient.horizon import episode_limit
from rlfast.gradient.learner import Reinforce
from rlfast.mdp import MDP
from rlfast.reference._agent import Schedule
from rlfast.reference._curves import Curves
from rlfast.reference._policies import Policy, Sight
from rlfast.reference._random import Random
from rlfast.reference._sampling import Sampler

SHUFFLE_STREAM = 1


def imitate(
    problem: Any,
    learner: Reinforce,
    observations: Sequence[Any],
    actions: Sequence[Any],
    *,
    epochs: int | None = None,
    batch: int = DEFAULT_BATCH,
    seed: int | None = None,
) -> PolicyRun:
    """As ``rlfast.imitate``, on an MDP or a ``CompiledEnv``, without ``legal``."""
    run = PolicyRun(problem, learner, _checks.seed(seed))
    sights = list(map(run.world.sight_of, observations))
    taken = list(map(run.world.actions.index, actions))
    run.softmax.observe(sights)
    order, random = list(range(len(sights))), Random(run.seed, SHUFFLE_STREAM)
    for _ in range(checked_epochs(epochs, len(order), batch)):
        for i in range(len(order)):
            j = i + random.below(len(order) - i)
            order[i], order[j] = order[j], order[i]
        for first in range(0, len(order), batch):
            rows = order[first : first + batch]
            some = [sights[i] for i in rows], [taken[i] for i in rows]
            run.softmax.ascend(*some, [1.0] * len(rows), run.alpha.at(1))
    run.softmax.restart_steps()
    return run


class PolicyRun(Curves):
    """A run, with the curves, answers and ``resume`` of ``rlfast.PolicyRun``."""

    def __init__(self, problem: Any, learner: Reinforce, seed: int) -> None:
        super().__init__()
        # Importing CompiledEnv, to ask for it by name, would import the extension.
        if not isinstance(problem, MDP) and not hasattr(problem, "n_features"):
            raise TypeError(
                "the reference's Reinforce takes an MDP or a CompiledEnv, "
                f"not {type(problem).__name__}; other simulators are for rlfast's own verbs"
            )
        self.problem, self.learner, self.seed = problem, learner, seed
        self.world = (_Model if isinstance(problem, MDP) else _Simulator)(problem, learner)
        if learner.policy == ("tabular" if self.world.n_features else "linear"):
            sees = "features" if self.world.n_features else "states"
            raise ValueError(f"a {learner.policy} policy cannot be learnt from {sees}")
        self.softmax = Policy(learner, problem.n_actions, self.world.n_features, seed)
        self.alpha = Schedule(learner.alpha)
        self._random = Random(seed)
        self._episode: list[tuple[Sight, int, float]] = []

    def resume(self, *, episodes: int | None = None, steps: int | None = None) -> PolicyRun:
        """The run after that many more episodes or steps."""
        unit, amount = Budget.of(episodes, steps)
        run = copy.deepcopy(self, {id(self.problem): self.problem})
        while getattr(run, unit) < getattr(self, unit) + amount:
            run._take_step()
        return run

    def probabilities(self, observation: Any) -> Floats:
        """The probability of each action."""
        return self.softmax.probabilities(self.world.sight_of(observation))

    def action(self, observation: Any) -> Any:
        """The likeliest action."""
        return self.world.actions[int(self.probabilities(observation).argmax())]

    def value(self, observation: Any) -> float:
        """The baseline."""
        return self.softmax.value(self.world.sight_of(observation).observation)

    def _take_step(self) -> None:
        if not self._episode:
            self.world.reset(self._random)
        sight = self.world.sight()
        bounds = self.softmax.probabilities(sight)[sight.legal].cumsum()[:-1]
        action = sight.legal[np.count_nonzero(bounds <= self._random.uniform())]
        reward, is_over = self.world.step(action, self._random)
        self._episode.append((sight, action, reward))
        self.steps += 1
        limit = episode_limit(self.problem.time_limit, self.learner.gamma)
        if is_over or len(self._episode) == limit:
            self._end_episode()

    def _end_episode(self) -> None:
        sights, actions, rewards = map(list, zip(*self._episode, strict=True))
        self.softmax.reinforce(sights, actions, rewards, self.alpha.at(1))
        self._returns.append(sum(rewards))
        self._lengths.append(len(rewards))
        self._episode = []
        self.alpha.tick("episodes")
        for _ in rewards:
            self.alpha.tick("steps")


class _Model:
    def __init__(self, mdp: MDP, learner: Reinforce) -> None:
        self._mdp, self._sampler, self.actions = mdp, Sampler(mdp), mdp.actions
        self._features = None if learner.policy == "tabular" else mdp.features
        self.n_features = 0 if self._features is None else self._features.shape[1]

    def reset(self, random: Random) -> None:
        self._state = self._sampler.start(random.next() >> 32)

    def step(self, action: int, random: Random) -> tuple[float, bool]:
        step = self._sampler.step(self._state, action, random.next() >> 32, random)
        self._state = step.next_state
        return step.reward, step.terminated

    def sight(self) -> Sight:
        return self.sight_of(self._mdp.states[self._state])

    def sight_of(self, label: Any) -> Sight:
        state = self._mdp.states.index(label)
        legal = np.flatnonzero(self._mdp.legal[state]).tolist()
        return Sight(state if self._features is None else self._features[state], legal)


class _Simulator:
    def __init__(self, env: Any, learner: Reinforce) -> None:
        self._env, self.n_features, self.actions = env, env.n_features, range(env.n_actions)
        self._states: dict[int, int] = {}  # keys are numbered as they are met

    def reset(self, random: Random) -> None:
        self._state, self._observation = self._env.reset(seed=random.next())

    def step(self, action: int, random: Random) -> tuple[float, bool]:
        step = self._env.step(self._state, action, seed=random.next())
        self._state, self._observation = step.state, step.observation
        return step.reward, step.terminated or step.truncated

    def sight(self) -> Sight:
        return self.sight_of(self._observation)._replace(legal=self._env.legal_actions(self._state))

    def sight_of(self, observation: Any) -> Sight:
        if self.n_features:
            return Sight(np.array(observation, float), list(self.actions))
        return Sight(self._states.setdefault(observation, len(self._states)), list(self.actions))
