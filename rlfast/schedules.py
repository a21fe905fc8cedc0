"""Rates that change over a run: for ``alpha``, ``epsilon``, a temperature or a bonus."""

from dataclasses import KW_ONLY, dataclass

from rlfast import _checks
from rlfast._archive import Saveable


@dataclass(frozen=True)
class _Ramp(Saveable):
    start: float
    end: float
    _: KW_ONLY
    episodes: int | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if (self.episodes is None) == (self.steps is None):
            raise TypeError(f"{type(self).__name__} needs its clock: give episodes= or steps=")
        object.__setattr__(self, "start", _checks.real("start", self.start, 0))
        object.__setattr__(self, "end", _checks.real("end", self.end, 0))
        object.__setattr__(self, self.clock, _checks.integer(self.clock, self.duration, 1))

    @property
    def clock(self) -> str:
        """What the schedule counts: "episodes" or "steps"."""
        return "steps" if self.episodes is None else "episodes"

    @property
    def duration(self) -> int:
        """The ticks of that clock from ``start`` to ``end``."""
        ticks: int = getattr(self, self.clock)
        return ticks

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.start}, {self.end}, {self.clock}={self.duration})"


class Linear(_Ramp):
    """From ``start`` to ``end`` by equal amounts over ``episodes`` or ``steps``, then level."""

    def tick(self) -> tuple[float, float]:
        """The factor and the increment that each tick applies."""
        return 1.0, (self.end - self.start) / self.duration


class Exponential(_Ramp):
    """From ``start`` to ``end`` by equal factors over ``episodes`` or ``steps``, then level."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _checks.real("start", self.start, 0, above=True)
        _checks.real("end", self.end, 0, above=True)
        _checks.real("end / start", self.end / self.start, 0, above=True)

    def tick(self) -> tuple[float, float]:
        """The factor and the increment that each tick applies."""
        return (self.end / self.start) ** (1 / self.duration), 0.0


@dataclass(frozen=True)
class PerVisit(Saveable):
    """``start / N**omega``, where N counts the present visit too.

    For ``alpha``, N counts the updates of the state-action pair, and ``0.5 < omega <= 1`` meets
    the conditions for convergence. For exploration, N counts the visits to the state. A ``delay``
    slows the first fall: N becomes (N + delay) / (1 + delay). Unless the rate is ``start / N``, a
    count above 1,024 is rounded down to ten significant bits.
    """

    omega: float
    start: float = 1.0
    delay: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "omega", _checks.real("omega", self.omega, 0, 1, above=True))
        object.__setattr__(self, "start", _checks.real("start", self.start, 0, above=True))
        object.__setattr__(self, "delay", _checks.real("delay", self.delay, 0))


type Rate = float | Linear | Exponential | PerVisit


def checked_rate(name: str, rate: object, high: float, *, positive: bool = False) -> Rate:
    """A number or a schedule that stays from 0 to ``high``."""
    if not isinstance(rate, Linear | Exponential | PerVisit):
        if callable(rate):
            raise TypeError(f"{name} must be a number, Linear, Exponential or PerVisit")
        return _checks.real(name, rate, 0, high, above=positive)
    _checks.real(f"the start of {name}", rate.start, 0, high, above=positive)
    if not isinstance(rate, PerVisit):
        _checks.real(f"the end of {name}", rate.end, 0, high)
    return rate
