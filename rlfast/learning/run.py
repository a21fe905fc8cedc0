"""The result of ``train``."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from rlfast import _checks, _core
from rlfast._archive import Saveable, saved_array
from rlfast._budget import Budget
from rlfast._pairing import SAMPLINGS, require_learner
from rlfast._progress import Progress
from rlfast._types import Flags, Floats, Integers, Label
from rlfast._values import NO_ACTION, StateValues
from rlfast.learners import Learner
from rlfast.learning.defaults import rates_in_use, with_rates
from rlfast.learning.experiments import checked_truth, experiment_of, require_problem, with_env
from rlfast.mdp import Labels
from rlfast.mdp.dynamics import frozen
from rlfast.simulators.observations import never_met

DIVERGED = (
    "the values overflowed, or grew far past what the rewards allow; try a smaller alpha, a "
    "smaller lam or n, or smaller rewards"
)


class Recipe(NamedTuple):
    """All that determines a run, except how long it is."""

    problem: Any
    learner: Any
    seed: int
    sampling: str
    interval: Budget | None
    truth: Floats | None

    def to_record(self) -> dict[str, Any]:
        """The fields, and the rates that the learner's defaults stand for."""
        return self._asdict() | {"rates": rates_in_use(self.problem, self.learner, self.sampling)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """The inverse, for an untrusted record."""
        problem, learner, seed, sampling, interval, truth = (record[name] for name in cls._fields)
        require_learner(learner)
        _checks.one_of("sampling", sampling, SAMPLINGS)
        learner = with_rates(require_problem(problem), learner, sampling, record.get("rates"))
        if interval is not None:
            interval = Budget.named(*interval)
        if truth is not None:
            truth = checked_truth(truth, problem, [learner])
        seed = _checks.integer("seed", seed, 0, _checks.MAX_SEED)
        return cls(problem, learner, seed, sampling, interval, truth)


class History(NamedTuple):
    """The measurements that ``track`` and ``truth`` ask for.

    Attributes:
        steps: The steps taken at each measurement.
        episodes: The episodes finished by then.
        change: ‖Q_new − Q_old‖∞ since the measurement before.
        error: The largest distance to ``truth``, or NaN without one.
    """

    steps: Integers
    episodes: Integers
    change: Floats
    error: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Run(StateValues, Saveable):
    """What one run learnt. Its arrays are read-only, and ``resume`` makes a new run.

    Attributes:
        steps: The steps taken.
        returns: Each finished episode's undiscounted sum of rewards.
        lengths: Each finished episode's number of steps.
    """

    steps: int
    returns: Floats
    lengths: Integers
    _recipe: Recipe
    _tracked: Floats  # (measurements, 4)
    _snapshot: dict[str, Any]

    def __post_init__(self) -> None:
        for array in self.returns, self.lengths, self._tracked, *self._snapshot.values():
            array.setflags(write=False)

    @property
    def problem(self) -> Any:
        """What was learnt."""
        return self._recipe.problem

    @property
    def learner(self) -> Any:
        """How it was learnt."""
        return self._recipe.learner

    @property
    def seed(self) -> int:
        """The seed that repeats the run."""
        return self._recipe.seed

    @property
    def episodes(self) -> int:
        """The episodes finished."""
        return len(self.returns)

    @cached_property
    def states(self) -> Labels:
        """The state labels, in the order of the rows of ``q``."""
        keys = self._snapshot.get("keys")  # of a table that grew as states were met
        labels: Labels = self.problem.states if keys is None else self.problem._states_of(keys)
        return labels

    @property
    def actions(self) -> Labels:
        """The action labels, in the order of the columns of ``q``."""
        labels: Labels = self.problem.actions
        return labels

    @property
    def q(self) -> Floats:
        """The kernel's own (S, A) table. In prediction it has one column, which is ``v``."""
        table: Floats = self._snapshot["q"].reshape(len(self.states), -1)
        return table

    @cached_property
    def v(self) -> Floats:
        """Each state's largest Q; in prediction, its value under the policy."""
        values: Floats = self.q.max(axis=1)
        return frozen(values)

    @cached_property
    def policy(self) -> Integers:
        """Each state's greedy action as an index: the first that ties, and -1 if terminal."""
        if self.learner.predicts:
            raise AttributeError("a prediction run learns only v; its policy is learner.policy")
        return frozen(np.where(self._terminal, NO_ACTION, self.q.argmax(axis=1)))

    @property
    def history(self) -> History:
        """The measurements taken, which are none unless ``track`` or ``truth`` was given."""
        steps, episodes, change, error = self._tracked.T
        return History(steps.astype(np.int64), episodes.astype(np.int64), change, error)

    def action(self, state: Label) -> Any:
        """The label of the best action in a state, or None if the state is terminal."""
        index = self.states.locate("state", state)
        if self._unknown_legality is not None and self._unknown_legality[index]:
            raise never_met(state)
        return self._action_label(int(self.policy[index]))

    @property
    def _terminal(self) -> Flags | bool:
        """Only a model knows which of its states are terminal."""
        return getattr(self.problem, "terminal", False)

    @cached_property
    def _unknown_legality(self) -> Flags | None:
        """The states never met, if the simulator rules some actions out."""
        marks = self._snapshot.get("legal_marks")
        return None if marks is None or np.isfinite(self.q).all() else marks == 0

    def resume(
        self,
        *,
        episodes: int | None = None,
        steps: int | None = None,
        problem: Any = None,
        progress: bool | None = None,
    ) -> Self:
        """The run after that many more episodes or steps: the same bits as one long run.

        A file holds no code, so a loaded run needs its simulator again, as ``problem``.
        """
        budget = Budget.of(episodes, steps)
        recipe = self._recipe._replace(problem=with_env(self.problem, problem))
        experiment = experiment_of(recipe.problem, self.learner, budget, recipe.sampling)
        return advance(type(self), recipe, experiment, self, budget, progress)

    def plot(self, kind: str = "values", *, ax: Any = None) -> Any:
        """Draw the "values" and policy, the "returns" or "lengths" by episode, or the "history"."""
        from rlfast import plotting

        match _checks.one_of("kind", kind, ["values", "returns", "lengths", "history"]):
            case "values":
                policy = None if self.learner.predicts else self.policy
                grid = getattr(self.problem, "grid", None)
                return plotting.value_map(
                    self.v, policy, self.states, self.actions, grid=grid, ax=ax
                )
            case "history":
                if not len(self._tracked):
                    raise ValueError("there is no history to plot: pass track= or truth= to train")
                steps, _, change, error = self.history
                traces = {"change": change} | ({} if np.isnan(error).all() else {"error": error})
                return plotting.convergence(traces, x=steps, xlabel="step", ax=ax)
        return plotting.learning_curves([getattr(self, kind)], ylabel=kind[:-1], ax=ax)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        recent = self.returns[-max(self.episodes // 10, 1) :]
        outcome = (
            f", mean return {recent.mean():.4g} over the last {len(recent):,}"
            if len(recent)
            else ""
        )
        return (
            f"<{type(self).__name__} of {self.learner!r}, seed {self.seed}: {self.steps:,} steps, "
            f"{self.episodes:,} episodes{outcome}>"
        )

    def _to_record(self) -> dict[str, Any]:
        curves = {"returns": self.returns, "lengths": self.lengths, "tracked": self._tracked}
        return {
            **self._recipe.to_record(),
            **curves,
            "steps": self.steps,
            "snapshot": self._snapshot,
        }

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        recipe = Recipe.from_record(record)
        returns = saved_array("returns", record["returns"], np.float64, (None,))
        lengths = saved_array("lengths", record["lengths"], np.int64, returns.shape)
        tracked = saved_array("tracked", record["tracked"], np.float64, (None, 4))
        steps = _checks.integer("steps", record["steps"])
        snapshot = {name: _saved_field(name, array) for name, array in record["snapshot"].items()}
        run = cls(steps, returns, lengths, recipe, tracked, snapshot)
        run._check_saved()
        return run

    def _check_saved(self) -> None:
        """Raise an error unless a loaded run holds what was learnt. Resuming checks the rest."""
        if not isinstance(self.learner, Learner):
            raise TypeError("the run's learner is not a tabular one")
        width = 1 if self.learner.predicts else len(self.actions)
        saved_array("q", self._snapshot.get("q"), np.float64, (len(self.states) * width,))
        if (marks := self._snapshot.get("legal_marks")) is not None:
            saved_array("legal_marks", marks, np.uint64, (len(self.states),))


def _saved_field(name: object, array: Any) -> Any:
    if not isinstance(name, str):
        raise TypeError(f"the run's state has a field named {name!r:.60}")
    is_words = getattr(array, "dtype", None) == np.uint64
    return saved_array(name, array, np.uint64 if is_words else np.float64, (None,))


def diverged(learner: Any, steps: int) -> FloatingPointError:
    """The error for a run whose values mean nothing any more."""
    return FloatingPointError(f"{learner!r} diverged within {steps:,} steps: {DIVERGED}")


def advance[Kind: Run](
    kind: type[Kind],
    recipe: Recipe,
    experiment: _core.learn.Experiment,
    earlier: Run | None,
    budget: Budget,
    progress: bool | None,
) -> Kind:
    """Spend a budget on a new run, or on an earlier one."""
    interval = recipe.interval.as_steps_and_episodes() if recipe.interval else (None, None)
    with Progress(budget.amount, budget.unit, show=progress) as watch:
        snapshot, steps, returns, lengths, tracked, has_diverged = _core.learn.train(
            experiment,
            recipe.seed,
            None if earlier is None else earlier._snapshot,
            *budget.as_steps_and_episodes(),
            *interval,
            recipe.truth,
            watch,
        )
    tracked = tracked.reshape(-1, 4)
    if earlier is not None:
        returns = np.concatenate([earlier.returns, returns])
        lengths = np.concatenate([earlier.lengths, lengths])
        tracked = np.concatenate([earlier._tracked, tracked])
    run = watch.deliver(kind(steps, returns, lengths, recipe, tracked, snapshot))
    if has_diverged:
        raise diverged(recipe.learner, steps)
    return run
