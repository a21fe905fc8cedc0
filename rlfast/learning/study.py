"""The result of ``sweep``."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rlfast import _checks
from rlfast._archive import Saveable
from rlfast._extras import import_extra
from rlfast._statistics import Band, mean_of_present, mean_with_band
from rlfast._types import Flags, Floats, Integers
from rlfast.learning.experiments import with_env
from rlfast.learning.parts import Plan, Records
from rlfast.learning.run import Run
from rlfast.learning.train import train
from rlfast.mdp.dynamics import frozen

_METRICS = {
    "returns": "return",
    "lengths": "length",
    "errors": "largest error",
    "values": "value of the greedy policy",
}


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Saveable):
    """The curves of many runs. A metric is an array indexed ``[learner, run, bin]``."""

    _plan: Plan
    _records: Records

    @property
    def problem(self) -> Any:
        """What was learnt."""
        return self._plan.problem

    @property
    def learners(self) -> tuple[Any, ...]:
        """The learners, in the order of the first axis."""
        return self._plan.learners

    @property
    def runs(self) -> int:
        """The number of runs of each learner."""
        return self._plan.runs

    @property
    def seed(self) -> int:
        """The seed that repeats the sweep."""
        return self._plan.seed

    @property
    def seeds(self) -> list[int]:
        """The seed for ``train`` of each run, which is the same for every learner."""
        seeds: list[int] = self._plan.seeds().tolist()
        return seeds

    @property
    def edges(self) -> Integers:
        """The episodes or steps done at the end of each bin."""
        return self._plan.edges()

    @property
    def returns(self) -> Floats:
        """The mean undiscounted return of the episodes that end in a bin; NaN if none does."""
        return self._recorded("returns")

    @property
    def lengths(self) -> Floats:
        """The mean length of the episodes that end in a bin; NaN if none does."""
        return self._recorded("lengths")

    @property
    def errors(self) -> Floats:
        """The largest error against ``truth`` at the end of a bin."""
        return self._recorded("errors", "truth=")

    @property
    def values(self) -> Floats:
        """The exact start value of the greedy policy at the end of a bin."""
        return self._recorded("values", "greedy_value=True")

    @property
    def q(self) -> Floats:
        """The final tables, indexed ``[learner, run, state, action]``."""
        return self._recorded("q", "keep_q=True")

    @property
    def steps(self) -> Integers:
        """The steps that each run took, as ``[learner, run]``; 0 if it was interrupted."""
        return frozen(self._records.steps).reshape(-1, self.runs)

    @property
    def has_diverged(self) -> Flags:
        """Whether each run diverged, as ``[learner, run]``.

        A run whose values overflow may be stopped early, with NaN in its later bins.
        """
        return frozen(self._records.has_diverged).reshape(-1, self.runs)

    def mean(self, metric: str = "returns", *, confidence: float = 0.95) -> Band:
        """A metric's mean over the runs and its confidence band, each as ``[learner, bin]``."""
        return mean_with_band(self._metric(metric), axis=1, confidence=confidence)

    def scores(self, metric: str = "returns", *, last: float = 1.0) -> Floats:
        """Each run's mean over the ``last`` share of its bins, as ``[learner, run]``."""
        bins = max(round(_checks.real("last", last, 0, 1) * self._plan.bins), 1)
        return mean_of_present(self._metric(metric)[..., -bins:], axis=2)

    def best(self, metric: str = "returns", *, last: float = 1.0) -> Any:
        """The learner with the highest mean score, or the lowest for lengths and errors."""
        score = mean_of_present(self.scores(metric, last=last), axis=1)
        score[self.has_diverged.any(axis=1)] = np.nan
        if np.isnan(score).all():
            raise ValueError(
                f"no learner has {metric} to compare: no episode ended, or the runs diverged"
            )
        lower_is_better = metric in ("lengths", "errors")
        return self.learners[np.nanargmin(score) if lower_is_better else np.nanargmax(score)]

    def rerun(self, learner_index: int, run_index: int, *, problem: Any = None) -> Run:
        """One run again, alone, with its table and every episode. ``problem`` is ``resume``'s."""
        plan = self._plan
        learner = _checks.integer("learner_index", learner_index, 0, len(self.learners) - 1)
        run = _checks.integer("run_index", run_index, 0, self.runs - 1)
        steps, episodes = plan.budget.as_steps_and_episodes()
        return train(
            with_env(plan.problem, problem),
            plan.learners[learner],
            episodes=episodes,
            steps=steps,
            seed=int(plan.seeds()[run]),
            sampling=plan.sampling,
        )

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each learner, run and bin."""
        pandas = import_extra("pandas", "frames")
        learner, run, place = (axis.ravel() for axis in np.indices(self.returns.shape))
        frame = pandas.DataFrame(self._differences()).iloc[learner].reset_index(drop=True)
        frame.insert(0, "learner", learner)
        metrics = {name: getattr(self._records, name).ravel() for name in _METRICS}
        recorded = {name: values for name, values in metrics.items() if len(values)}
        return frame.assign(run=run, **{self._plan.unit: self.edges[place]}, **recorded)

    def plot(self, metric: str = "returns", *, ax: Any = None) -> Any:
        """Draw each learner's mean curve, with its 95% confidence band."""
        from rlfast import plotting

        labels = [
            ", ".join(
                f"{value}" if name == "method" else f"{name}={value}" for name, value in row.items()
            )
            for row in self._differences()
        ]
        return plotting.learning_curves(
            list(self._metric(metric)),
            labels=labels,
            x=self.edges,
            xlabel=self._plan.unit[:-1],
            ylabel=_METRICS[metric],
            ax=ax,
        )

    def plot_parameters(self, metric: str = "returns", *, last: float = 1.0, ax: Any = None) -> Any:
        """Draw the ``scores`` against the parameters in which the learners differ."""
        from rlfast import plotting

        scores = self.scores(metric, last=last)
        return plotting.parameter_study(self._differences(), scores, ylabel=_METRICS[metric], ax=ax)

    def __repr__(self) -> str:
        plan = self._plan
        who = (
            repr(plan.learners[0])
            if len(plan.learners) == 1
            else f"{len(plan.learners):,} learners"
        )
        return (
            f"<Sweep of {who}, seed {plan.seed}: {plan.runs:,} runs of {plan.amount:,} "
            f"{plan.unit}, in {plan.bins:,} bins>"
        )

    def _recorded(self, name: str, option: str = "") -> Floats:
        flat: Floats = getattr(self._records, name)
        if not flat.size:
            raise AttributeError(f"this sweep did not record {name}; pass {option} to sweep")
        return frozen(flat).reshape(len(self.learners), self.runs, *flat.shape[1:])

    def _metric(self, metric: str) -> Floats:
        values: Floats = getattr(self, _checks.one_of("metric", metric, _METRICS))
        return values

    def _differences(self) -> list[dict[str, Any]]:
        """For each learner, the fields in which the learners differ, or else its method."""
        tables: dict[object, int] = {}
        rows = [_plain_fields(one, tables) for one in self.learners]
        names = dict.fromkeys(name for row in rows for name in row)
        varying = [name for name in names if len({row[name] for row in rows if name in row}) > 1]
        return [{name: row[name] for name in varying or ["method"] if name in row} for row in rows]

    def _to_record(self) -> dict[str, Any]:
        return {"plan": self._plan, "records": self._records}

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        study = cls(record["plan"], record["records"])
        if not (isinstance(study._plan, Plan) and isinstance(study._records, Records)):
            raise TypeError("the sweep has no plan, or no records")
        study._records.require_fit(study._plan, study._plan.n_jobs)
        return study


def _plain_fields(learner: Any, tables: dict[object, int]) -> dict[str, Any]:
    """A learner's method and fields as labels. ``tables`` numbers the distinct arrays and dicts."""

    def label(value: Any) -> Any:
        if isinstance(value, np.ndarray | dict):
            content = repr(value) if isinstance(value, dict) else value.tobytes()
            return f"table {tables.setdefault(content, len(tables) + 1)}"
        return value if isinstance(value, int | float | str | None) else repr(value)

    names = (field.name for field in dataclasses.fields(learner))
    return {"method": type(learner).__name__} | {n: label(getattr(learner, n)) for n in names}
