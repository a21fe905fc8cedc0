"""What a search returns."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from rlfast import _checks
from rlfast._archive import Saveable
from rlfast._extras import import_extra
from rlfast.compose.functions import Function
from rlfast.compose.program import Program

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COUNTS = ("episodes", "steps", "states", "proven_length", "seed")


@dataclasses.dataclass(frozen=True, repr=False)
class Found(Saveable):
    """The programs that a search found, and what it took.

    Attributes:
        best: The member of the front with the shortest description: the one whose steps all save
            more in stating the targets than it takes to state them.
        front: The programs that no other beats in both size and loss, smallest first.
        episodes: How much of the budget was used.
        steps: Functions appended to chains, and programs tried by the local search.
        states: The distinct outputs in the graph.
        proven_length: No chain of up to this length does better than the front, with the library's
            constants as they start.
        stopped: Why it ended: "episodes", "time", "target", "memory", "interrupted", "complete"
            (every chain was tried) or "converged" (a perfect fit stopped getting smaller).
        seed: The seed that repeats it.
    """

    best: Program
    front: tuple[Program, ...]
    episodes: int
    steps: int
    states: int
    proven_length: int
    stopped: str
    seed: int
    _go_on: Callable[..., "Found"] | None = dataclasses.field(default=None, compare=False)

    def __repr__(self) -> str:
        return (
            f"<Found {self.best.formula}; size {self.best.size:g}, loss {self.best.loss:.4g}; "
            f"{len(self.front)} on the front after {self.episodes:,} episodes ({self.stopped})>"
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_go_on": None}

    def resume(
        self,
        *,
        episodes: int | None = None,
        time_limit: float | None = None,
        target_loss: float | None = None,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> "Found":
        """Search on with a further budget, as in ``search``. This result stays as it is."""
        if self._go_on is None:
            raise ValueError(
                "a result that was saved, renamed or kept by an estimator holds no data, and "
                f"cannot resume: search again with seed={self.seed} and a larger budget"
            )
        return self._go_on(episodes, time_limit, target_loss, threads, progress)

    def using(self, functions: Iterable[Function]) -> Self:
        """A loaded result, with the code of its user-defined functions supplied by name."""
        known = list(functions)
        front = tuple(program.using(known) for program in self.front)
        return dataclasses.replace(self, best=self.best.using(known), front=front)

    def with_columns(self, columns: Sequence[str] | int) -> Self:
        """The same programs, with other names for X's columns. The new result holds no data."""
        front = tuple(program.with_columns(columns) for program in self.front)
        best = self.best.with_columns(columns)
        return dataclasses.replace(self, best=best, front=front, _go_on=None)

    def to_frame(self) -> Any:
        """The front as a pandas data frame: size, loss, formula, and whether it is the best."""
        rows = [(p.size, p.loss, p.formula, p == self.best) for p in self.front]
        columns = ["size", "loss", "formula", "best"]
        return import_extra("pandas", "frames").DataFrame(rows, columns=columns)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the front: loss against size, with the best program marked."""
        from rlfast.plotting.programs import front_plot

        sizes, losses = zip(*((p.size, p.loss) for p in self.front), strict=True)
        return front_plot(sizes, losses, self.front.index(self.best), self.best.formula, ax=ax)

    def _to_record(self) -> dict[str, Any]:
        record = {"front": list(self.front), "best": self.front.index(self.best)}
        return record | {name: getattr(self, name) for name in (*_COUNTS, "stopped")}

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        front = tuple(record["front"])
        if not all(isinstance(member, Program) and member.loss is not None for member in front):
            raise ValueError("the front holds something other than scored programs")
        counts: dict[str, Any] = {n: _checks.integer(n, record[n], 0, 2**64) for n in _COUNTS}
        return cls(front[record["best"]], front, stopped=str(record["stopped"]), **counts)
