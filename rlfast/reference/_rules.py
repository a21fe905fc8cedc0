"""The learning rules. Each sees one step at a time."""

import copy
import itertools
from dataclasses import dataclass
from typing import NamedTuple

from rlfast import learners
from rlfast._types import Floats
from rlfast.reference._agent import Agent, Row, greedy, pick, total
from rlfast.reference._sampling import Step

Pair = tuple[int, int]


class Rule:
    """The loop calls ``observe`` after each step, and ``end_episode`` when an episode is over.

    Between the two, a rule that ``needs_next_action`` gets it through ``follow``, unless the step
    terminated. A truncated episode's last action is chosen only for that, and never taken.
    """

    needs_next_action = False

    def __init__(self, agent: Agent) -> None:
        self.agent, self.q, self.gamma = agent, agent.q, agent.gamma

    def observe(self, state: int, action: int, step: Step) -> None:
        raise NotImplementedError

    def follow(self, state: int, action: int) -> None:
        pass

    def end_episode(self) -> None:
        pass


def move_toward(row: Row, action: int, target: float, alpha: float) -> None:
    """The update that all the rules share."""
    row[action] += alpha * (target - row[action])


class QLearning(Rule):
    def observe(self, state: int, action: int, step: Step) -> None:
        move_toward(self.q[state], action, self.target(step), self.agent.step_size(state, action))

    def target(self, step: Step) -> float:
        return step.reward + self.gamma * (0 if step.terminated else self.value(step.next_state))

    def value(self, state: int) -> float:
        return self.agent.best(state)


class ExpectedSarsa(QLearning):
    def value(self, state: int) -> float:
        return self.agent.expected(state)


class Sarsa(Rule):
    needs_next_action = True

    def observe(self, state: int, action: int, step: Step) -> None:
        self.state, self.action, self.reward = state, action, step.reward
        self.alpha = self.agent.step_size(state, action)
        if step.terminated:
            self.update(0.0)

    def follow(self, state: int, action: int) -> None:
        self.update(self.q[state][action])

    def update(self, next_value: float) -> None:
        target = self.reward + self.gamma * next_value
        move_toward(self.q[self.state], self.action, target, self.alpha)


class DoubleQLearning(Rule):
    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        self.estimates = copy.deepcopy(self.q), copy.deepcopy(self.q)

    def observe(self, state: int, action: int, step: Step) -> None:
        bits = self.agent.random.next()
        coin = bits & 1
        chooser, judge = self.estimates[coin], self.estimates[1 - coin]
        target = step.reward
        if not step.terminated:
            best = pick(greedy(chooser[step.next_state]), bits >> 32)
            target += self.gamma * judge[step.next_state][best]
        move_toward(chooser[state], action, target, self.agent.step_size(state, action, coin))
        self.q[state][action] = (chooser[state][action] + judge[state][action]) / 2


class Link(NamedTuple):
    """How one step's return G follows from the next one's: G = offset + factor * G′."""

    offset: float = 0.0
    factor: float = 1.0

    def of(self, next_return: float) -> float:
        return self.offset + self.factor * next_return

    def then(self, later: Link) -> Link:
        return Link(self.of(later.offset), self.factor * later.factor)


@dataclass
class Pending:
    state: int
    action: int
    alpha: float
    link: Link


class NStep(Rule):
    """An n-step return is n links composed, and applied to the newest estimate.

    The waiting steps are kept in two lists, so that the work per step does not grow with n. The
    links of the newer list are composed as they come. When the older list runs out, the newer one
    takes its place, and each of its links is composed with all those after it.
    """

    needs_next_action = True

    def __init__(self, agent: Agent, n: int) -> None:
        super().__init__(agent)
        self.n = n
        self.older: list[Pending] = []  # the oldest step is last
        self.newer: list[Pending] = []
        self.newer_links = Link()

    def observe(self, state: int, action: int, step: Step) -> None:
        alpha = self.agent.step_size(state, action)
        self.latest = Pending(state, action, alpha, Link(step.reward, self.gamma))
        if step.terminated:
            self.estimate = 0.0
            self.enqueue()

    def follow(self, state: int, action: int) -> None:
        self.estimate = self.q[state][action]
        self.adjust(state, action)
        self.enqueue()
        if len(self.older) + len(self.newer) == self.n:
            self.update_oldest()

    def end_episode(self) -> None:
        while self.older or self.newer:
            self.update_oldest()

    def adjust(self, state: int, action: int) -> None:
        """Where the other n-step rules differ from SARSA."""

    def correct(self, target_value: float, weight: float) -> None:
        """Makes the latest link G = r + γ (V(s′) + weight (G′ − Q(s′,a′)))."""
        self.latest.link = self.latest.link.then(
            Link(target_value - weight * self.estimate, weight)
        )

    def enqueue(self) -> None:
        self.newer.append(self.latest)
        self.newer_links = self.newer_links.then(self.latest.link)

    def update_oldest(self) -> None:
        if not self.older:
            self.older, self.newer, self.newer_links = self.newer[::-1], [], Link()
            for later, earlier in itertools.pairwise(self.older):
                earlier.link = earlier.link.then(later.link)
        oldest = self.older.pop()
        target = oldest.link.of(self.newer_links.of(self.estimate))
        move_toward(self.q[oldest.state], oldest.action, target, oldest.alpha)


class NStepExpectedSarsa(NStep):
    def adjust(self, state: int, action: int) -> None:
        self.estimate = self.agent.expected(state)


class TreeBackup(NStep):
    def adjust(self, state: int, action: int) -> None:
        self.correct(self.agent.best(state), float(action in greedy(self.q[state])))


class OffPolicySarsa(NStep):
    def __init__(self, agent: Agent, n: int, target: Floats | None) -> None:
        super().__init__(agent, n)
        self.target = target

    def adjust(self, state: int, action: int) -> None:
        row = self.q[state]
        if self.target is None:
            value, probability = self.agent.best(state), (action in greedy(row)) / len(greedy(row))
        else:
            policy = self.target[state].tolist()
            value, probability = total({a: policy[a] * row[a] for a in row}), policy[action]
        self.correct(value, probability / self.agent.probability(state, action))


class Traces(Sarsa):
    """SARSA(λ) or Watkins's Q(λ). A trace holds the step size of the visit that made it."""

    def __init__(self, agent: Agent, lam: float, kind: str, is_watkins: bool) -> None:
        super().__init__(agent)
        self.decay, self.kind, self.is_watkins = self.gamma * lam, kind, is_watkins
        self.end_episode()

    def follow(self, state: int, action: int) -> None:
        taken = self.q[state][action]
        next_value = self.agent.best(state) if self.is_watkins else taken
        self.update(next_value)
        if taken != next_value:
            self.end_episode()

    def end_episode(self) -> None:
        self.traces: dict[Pair, float] = {}
        self.age, self.expected = 0, 0.0

    def update(self, next_value: float) -> None:
        pair, value = (self.state, self.action), self.q[self.state][self.action]
        error, trace = self.reward + self.gamma * next_value - value, self.traces.get(pair, 0.0)
        if self.kind == "true_online":
            drift = value - self.expected if self.age else 0.0
            self.traces[pair] = trace + self.alpha * (1 - trace)
            error += drift
            self.q[self.state][self.action] -= self.alpha * drift
            self.expected = next_value
        else:
            self.traces[pair] = trace + self.alpha if self.kind == "accumulating" else self.alpha
        for (state, action), trace in self.traces.items():
            self.q[state][action] += error * trace
            self.traces[state, action] = trace * self.decay
        self.age += 1
        if self.age % 32 == 0:
            self.traces = {p: e for p, e in self.traces.items() if abs(e) > 1e-12 * self.alpha}


class MonteCarlo(Rule):
    needs_next_action = True

    def __init__(self, agent: Agent, first_visit: bool) -> None:
        super().__init__(agent)
        self.first_visit = first_visit
        self.episode: list[tuple[int, int, float]] = []

    def observe(self, state: int, action: int, step: Step) -> None:
        self.episode.append((state, action, step.reward))
        self.estimate = 0.0

    def follow(self, state: int, action: int) -> None:
        self.estimate = self.q[state][action]

    def end_episode(self) -> None:
        later, returns = self.estimate, []
        for state, action, reward in reversed(self.episode):
            later = reward + self.gamma * later
            returns.append((state, action, later))
        seen = set()
        for state, action, value in reversed(returns):
            if not (self.first_visit and (state, action) in seen):
                move_toward(self.q[state], action, value, self.agent.step_size(state, action))
            seen.add((state, action))
        self.episode = []


class DynaQ(QLearning):
    def __init__(self, agent: Agent, planning_steps: int) -> None:
        super().__init__(agent)
        self.planning_steps = planning_steps
        self.model: dict[Pair, Step] = {}

    def observe(self, state: int, action: int, step: Step) -> None:
        super().observe(state, action, step)
        self.model[state, action] = step
        seen = list(self.model)
        for _ in range(self.planning_steps):
            pair = seen[self.agent.random.below(len(seen))]
            super().observe(*pair, self.model[pair])


class PrioritizedSweeping(QLearning):
    def __init__(self, agent: Agent, planning_steps: int, threshold: float) -> None:
        super().__init__(agent)
        self.planning_steps, self.threshold = planning_steps, threshold
        self.model: dict[Pair, Step] = {}
        self.priority: dict[Pair, float] = {}  # 0 unless the pair is queued

    def observe(self, state: int, action: int, step: Step) -> None:
        self.model[state, action] = step
        self.priority.setdefault((state, action), 0.0)
        self.consider((state, action))
        for _ in range(self.planning_steps):
            pair = max(self.priority, key=self.priority.__getitem__)
            if not self.priority[pair]:
                break
            self.priority[pair] = 0.0
            super().observe(*pair, self.model[pair])
            for source, outcome in self.model.items():
                if outcome.next_state == pair[0] and not outcome.terminated:
                    self.consider(source)

    def consider(self, pair: Pair) -> None:
        error = abs(self.target(self.model[pair]) - self.q[pair[0]][pair[1]])
        if error > self.threshold:
            self.priority[pair] = max(self.priority[pair], error)


def rule_for(learner: learners.Learner, agent: Agent, target_policy: Floats | None) -> Rule:
    """The rule that a learner stands for. TD is SARSA on the chain that its policy makes."""
    match learner:
        case learners.QLearning(lam=lam) | learners.Sarsa(lam=lam) | learners.TD(lam=lam) if lam:
            return Traces(agent, lam, learner.trace, isinstance(learner, learners.QLearning))
        case learners.Sarsa() if learner.target is not None:
            return OffPolicySarsa(agent, learner.n, target_policy)
        case learners.Sarsa(n=n) | learners.TD(n=n):
            return Sarsa(agent) if n == 1 else NStep(agent, n)
        case learners.QLearning(n=n):
            return QLearning(agent) if n == 1 else TreeBackup(agent, n)
        case learners.ExpectedSarsa(n=n):
            return ExpectedSarsa(agent) if n == 1 else NStepExpectedSarsa(agent, n)
        case learners.DoubleQLearning():
            return DoubleQLearning(agent)
        case learners.MonteCarlo():
            return MonteCarlo(agent, learner.first_visit)
        case learners.DynaQ(prioritized=True):
            return PrioritizedSweeping(agent, learner.planning_steps, learner.threshold)
        case learners.DynaQ():
            return DynaQ(agent, learner.planning_steps)
    raise TypeError(f"{learner!r} is not a tabular learner")
