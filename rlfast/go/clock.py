"""A player's clock, with main time and Canadian overtime as GTP defines them."""

from dataclasses import dataclass

_LAG = 0.1  # seconds that a move may lose outside the search


@dataclass
class Clock:
    """Main time, and then periods of ``period`` seconds for ``period_stones`` moves each."""

    main: float
    period: float
    period_stones: int

    def __post_init__(self) -> None:
        self.set(self.main, 0)

    def set(self, seconds: float, stones: int) -> None:
        """Note the time left: main time if ``stones`` is 0, or else for that many moves."""
        self._left, self._stones = seconds, stones
        if stones == 0 and seconds <= 0 and self.period_stones:
            self._left, self._stones = self.period + seconds, self.period_stones

    def allowance(self, empty_points: int) -> float:
        """The seconds to give the next move."""
        if self._stones:
            share = self._left / self._stones
        else:
            overtime = self.period / self.period_stones if self.period_stones else 0
            share = max(self._left / max(empty_points / 3, 10), overtime)
        return max(0.9 * share - _LAG, share / 4, 0)

    def spend(self, seconds: float) -> None:
        """Note one move."""
        if self._stones == 1:
            self.set(0, 0)
        else:
            self.set(self._left - seconds, max(self._stones - 1, 0))
