"""Tabular learners. A learner is only its hyper-parameters; ``train`` and ``sweep`` run it."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from rlfast import _checks
from rlfast._archive import Saveable
from rlfast.exploration import CountBonus, EpsilonGreedy, Exploration, Softmax
from rlfast.schedules import PerVisit, Rate, checked_rate

MAX_PLANNING_STEPS = 1_000_000
MAX_GRID = 1_000_000
TRACES = ("true_online", "accumulating", "replacing")


@dataclass(frozen=True)
class Uniform(Saveable):
    """For ``q0``: each value is drawn from the run's seed, between ``low`` and ``high``."""

    low: float = 0.0
    high: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "low", _checks.real("low", self.low))
        object.__setattr__(self, "high", _checks.real("high", self.high, self.low))
        _checks.real("high - low", self.high - self.low)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Learner(Saveable):
    """What every tabular learner has.

    Attributes:
        gamma: The discount, from 0 to 1.
        alpha: The step size, a number or a schedule. The default converges: ``PerVisit(0.55)``,
            1 for Q-learning and Dyna-Q on a deterministic model, and ``PerVisit(1)``, the
            running mean, for Monte Carlo prediction. On a stochastic model's transitions it is
            ``PerVisit(0.8)`` with a ``delay`` of half the horizon, and of 50 at most.
        q0: The first values: a number, an (S, A) or (S,) array, ``Uniform(low, high)``, or
            "random" for ``Uniform(0, 1)``.
    """

    gamma: float
    alpha: Rate | None = None
    q0: Any = 0.0

    def __post_init__(self) -> None:
        self._set("gamma", _checks.real("gamma", self.gamma, 0, 1))
        if self.alpha is not None:
            self._set("alpha", checked_rate("alpha", self.alpha, 1))
        if isinstance(self.q0, str):
            _checks.one_of("q0", self.q0, ["random"])
            self._set("q0", Uniform())
        elif isinstance(self.q0, np.ndarray) and self.q0.ndim == 0:
            self._set("q0", _checks.real("q0", self.q0.item()) + 0.0)
        elif hasattr(self.q0, "__len__") and not isinstance(self.q0, Mapping):
            self._set("q0", _own_array("q0", _checks.floats_by_position("q0", self.q0)))
        elif not isinstance(self.q0, Uniform):
            self._set("q0", _checks.real("q0", self.q0) + 0.0)

    def step_size(self, *, is_deterministic: bool, from_transitions: bool = False) -> Rate:
        """``alpha``, or its default for such a problem."""
        if self.alpha is not None:
            return self.alpha
        if from_transitions and not is_deterministic:
            # Value travels back one step for each round of whole updates, so the step size must
            # stay large for about as many visits as the horizon is long.
            return PerVisit(0.8, delay=self.gamma / max(1 - self.gamma, 0.01) / 2)
        return self._default_alpha(is_deterministic)

    def behaviour(
        self, *, is_deterministic: bool = False, from_transitions: bool = False
    ) -> Exploration:
        """How the learner chooses its actions."""
        return EpsilonGreedy(0.0)

    @property
    def predicts(self) -> bool:
        """Whether the learner evaluates a given policy, rather than seeking the best one."""
        return getattr(self, "policy", None) is not None

    def _default_alpha(self, is_deterministic: bool) -> Rate:
        return _CONVERGING

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()  # a copy of a read-only array is writable

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            np.array_equal(getattr(self, field.name), getattr(other, field.name))
            for field in fields(self)
        )

    def __hash__(self) -> int:
        return hash((type(self), self.gamma, self.alpha))

    def __repr__(self) -> str:
        chosen = (
            f"{field.name}={_brief(value)}"
            for field in fields(self)
            if not np.array_equal(value := getattr(self, field.name), field.default)  # type: ignore[arg-type]
        )
        return f"{type(self).__name__}({', '.join(chosen)})"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Exploring(Learner):
    epsilon: Rate | None = None
    exploration: Exploration | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epsilon is not None:
            if self.exploration is not None:
                raise ValueError("give epsilon or exploration, not both")
            self._set("epsilon", EpsilonGreedy(self.epsilon).epsilon)
        elif not isinstance(self.exploration, EpsilonGreedy | Softmax | CountBonus | None):
            raise TypeError(
                f"exploration must be EpsilonGreedy, Softmax or CountBonus: {self.exploration!r}"
            )

    def behaviour(
        self, *, is_deterministic: bool = False, from_transitions: bool = False
    ) -> Exploration:
        if self.epsilon is not None:
            return EpsilonGreedy(self.epsilon)
        # With no episode to steer, acting greedily would only starve the other actions.
        default = 1.0 if from_transitions else self._default_epsilon(is_deterministic)
        return self.exploration or EpsilonGreedy(default)

    def _default_epsilon(self, is_deterministic: bool) -> Rate:
        return 0.1

    def _refuse_count_bonus(self, what: str) -> None:
        if isinstance(self.exploration, CountBonus):
            raise ValueError(f"{what} needs the actions' probabilities, which CountBonus lacks")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _NStep(Learner):
    n: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("n", _checks.integer("n", self.n, 1))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Traced(_NStep):
    lam: float | None = None
    trace: Literal["true_online", "accumulating", "replacing"] = "true_online"

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.one_of("trace", self.trace, TRACES)
        if self.lam is not None:
            self._set("lam", _checks.real("lam", self.lam, 0, 1))
            if self.n != 1:
                raise ValueError("give n or lam, not both: each sets how far a reward reaches back")
        elif self.trace != "true_online":
            raise ValueError(f"trace={self.trace!r} needs lam")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class QLearning(_Traced, _Exploring):
    """Q(s,a) += α [r + γ max Q(s′,·) − Q(s,a)], which learns the optimal values.

    It has ``gamma``, ``alpha`` and ``q0`` as every ``rlfast.learners.Learner`` does, and:

    Attributes:
        epsilon: The chance of a uniform action: a number or a schedule. The default is 0.1;
            for Q-learning, ``PerVisit(0.25)`` on a deterministic model and 1 from transitions.
        exploration: ``Softmax`` or ``CountBonus``, in place of ``epsilon``.
        n: The steps in a backup. Above 1 it is the tree backup under the greedy policy.
        lam: λ, for Watkins's Q(λ) in place of ``n``.
        trace: The kind of eligibility trace, with ``lam``.
    """

    def _default_alpha(self, is_deterministic: bool) -> Rate:
        # Accumulating traces add up to more than one whole step on a revisit.
        return 1.0 if is_deterministic and self.trace != "accumulating" else _CONVERGING

    def _default_epsilon(self, is_deterministic: bool) -> Rate:
        # With nothing to average, only the least tried pairs hold back the exact answer.
        return PerVisit(0.25) if is_deterministic else 0.1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sarsa(_Traced, _Exploring):
    """Q(s,a) += α [r + γ Q(s′,a′) − Q(s,a)], which learns the values of its own exploring policy.

    It has the fields of ``QLearning``, and:

    Attributes:
        target: Another policy whose values to learn, by per-decision importance sampling over
            ``n`` steps: "greedy", or a policy in any form that ``evaluate`` takes.
    """

    target: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is None:
            return
        self._set("target", _own_policy("target", self.target, ["greedy", "uniform"]))
        self._refuse_count_bonus("importance sampling")
        if self.lam is not None:
            raise ValueError("target works with n, not with lam; for traces use QLearning(lam=)")
        if self.behaviour() == EpsilonGreedy(0.0) and not np.array_equal(self.target, "greedy"):
            raise ValueError("with epsilon=0 the learner would never try the target's actions")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExpectedSarsa(_NStep, _Exploring):
    """SARSA with the mean of Q(s′,·) under its policy in place of Q(s′,a′), over ``n`` steps."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._refuse_count_bonus("Expected SARSA")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DoubleQLearning(_Exploring):
    """Q-learning on two estimates: one picks the best action, and the other values it.

    That removes the upward bias of a maximum over noisy values. A run's ``q`` is their mean.
    """


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MonteCarlo(_Exploring):
    """Q(s,a) += α [G − Q(s,a)] once an episode is over, with G the return that followed.

    Attributes:
        first_visit: Whether to count only a pair's first visit in each episode.
        policy: A policy whose state values to predict, as in ``TD``. Without one it is control.
    """

    first_visit: bool = True
    policy: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("first_visit", _checks.flag("first_visit", self.first_visit))
        if self.policy is not None:
            self._set("policy", _own_policy("policy", self.policy, ["uniform"]))
            if self.epsilon is not None or self.exploration is not None:
                raise ValueError("prediction follows its policy, so it takes no exploration")

    def _default_alpha(self, is_deterministic: bool) -> Rate:
        # In control the returns of earlier, worse policies must fade.
        return PerVisit(1.0) if self.predicts else _CONVERGING


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DynaQ(_Exploring):
    """Q-learning that also replays a learnt model, which holds the last outcome of each pair.

    Attributes:
        planning_steps: The replayed updates after each real step.
        prioritized: Whether to replay the largest errors first (prioritized sweeping), rather
            than pairs at random. The real step then only joins the queue.
        threshold: The error below which prioritized sweeping leaves a pair alone.
    """

    planning_steps: int = 10
    prioritized: bool = False
    threshold: float = 1e-6

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("prioritized", _checks.flag("prioritized", self.prioritized))
        steps = _checks.integer(
            "planning_steps", self.planning_steps, int(self.prioritized), MAX_PLANNING_STEPS
        )
        self._set("planning_steps", steps)
        self._set("threshold", _checks.real("threshold", self.threshold, 0))

    def _default_alpha(self, is_deterministic: bool) -> Rate:
        return 1.0 if is_deterministic else _CONVERGING


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TD(_Traced):
    """V(s) += α [r + γ V(s′) − V(s)], which predicts the values of a given policy.

    It has ``n``, ``lam`` and ``trace`` as ``QLearning`` does, and:

    Attributes:
        policy: "uniform", or a policy in any form that ``evaluate`` takes.
    """

    policy: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("policy", _own_policy("policy", self.policy, ["uniform"]))


_CONVERGING = PerVisit(0.55)


def grid[Made](learner: Callable[..., Made], /, **options: Any) -> list[Made]:
    """A learner for each combination of the options, with the last option varying fastest.

    A list, tuple, range or one-dimensional array gives the values to try, and anything else is
    the same for all, as is an array for ``policy`` or ``target``.

    Example:
        ``grid(Sarsa, gamma=0.99, alpha=[0.1, 0.5], n=[1, 4, 16])`` makes six learners.
    """
    if not callable(learner):
        raise TypeError(f"grid takes a learner's class, such as Sarsa, not {learner!r}")
    axes = {name: value if _is_axis(name, value) else [value] for name, value in options.items()}
    size = 1
    for name, values in axes.items():
        size *= _checks.integer(f"the number of values of {name}", len(values), 1)
    _checks.integer("the number of combinations", size, 1, MAX_GRID)
    combinations = itertools.product(*axes.values())
    return [learner(**dict(zip(axes, values, strict=True))) for values in combinations]


def _is_axis(name: str, value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 1 and name not in ("policy", "target")
    return isinstance(value, list | tuple | range)


def _own_array(name: str, values: Any) -> Any:
    array = np.asarray(_checks.floats(name, values) + 0.0)
    array.flags.writeable = False
    return array


def _own_policy(name: str, policy: Any, words: list[str]) -> Any:
    if isinstance(policy, str):
        return _checks.one_of(name, policy, words)
    if isinstance(policy, Mapping):
        return dict(policy)
    if not callable(policy) and not hasattr(policy, "__len__"):
        raise TypeError(
            f"{name} must be an array, a mapping, a function or 'uniform', not {policy!r}"
        )
    return policy if callable(policy) else _own_array(name, policy)


def _brief(value: object) -> str:
    """A field of a learner in a few characters."""
    if isinstance(value, np.ndarray):
        return f"<array {value.shape}>"
    return f"<{len(value):,} states>" if isinstance(value, dict) else repr(value)
