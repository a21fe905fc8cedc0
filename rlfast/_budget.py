"""How long to learn."""

from typing import NamedTuple

from rlfast import _checks

UNITS = ("episodes", "steps")


class Budget(NamedTuple):
    """An amount of "episodes" or "steps"."""

    unit: str
    amount: int

    @classmethod
    def of(cls, episodes: int | None, steps: int | None, *, least: int = 0) -> Budget:
        """The budget of a call that takes one of the two."""
        if (episodes is None) == (steps is None):
            raise ValueError("give exactly one of episodes= and steps=")
        unit, amount = ("steps", steps) if episodes is None else ("episodes", episodes)
        return cls(unit, _checks.integer(unit, amount, least))

    @classmethod
    def named(cls, unit: str, amount: int) -> Budget:
        """A budget of at least 1, from its two fields."""
        return cls(_checks.one_of("unit", unit, UNITS), _checks.integer(unit, amount, 1))

    def as_steps_and_episodes(self) -> tuple[int | None, int | None]:
        """The form that the kernels take."""
        return (self.amount, None) if self.unit == "steps" else (None, self.amount)
