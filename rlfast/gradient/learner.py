"""REINFORCE's hyper-parameters."""

from dataclasses import dataclass, fields
from typing import ClassVar, Literal

from rlfast import _checks
from rlfast._archive import Saveable
from rlfast.schedules import Exponential, Linear, PerVisit, checked_rate

POLICIES = ("auto", "tabular", "linear", "network")
DEFAULT_HIDDEN = 32
MAX_HIDDEN = 2**16
MAX_ALPHA = 1e300


@dataclass(frozen=True, kw_only=True, repr=False)
class Reinforce(Saveable):
    """After each episode, w += α Σₜ γᵗ (Gₜ − bₜ) ∇ log π(aₜ|sₜ), for a softmax policy π.

    With ``baseline``, ``adaptive`` and ``standardise`` off it is the textbook's rule.

    Attributes:
        gamma: The discount, from 0 to 1.
        alpha: The step size: a number, ``Linear`` or ``Exponential``.
        policy: "tabular" has a row of logits for each state, "linear" has logits that are linear
            in the features, and "network" has a hidden layer of rectified units. "auto" is a
            network if ``hidden`` is given, else linear if there are features, else tabular.
        hidden: The units in a network's hidden layer, 32 by default.
        baseline: Whether to learn bₜ, an estimate of Gₜ. Otherwise it is 0.
        adaptive: Whether each layer, or row of a table, divides its step by the size of its past
            gradients. Steps then shrink over time, and do not depend on the scale of the rewards.
        standardise: Whether to centre and scale each feature by its mean and spread so far.
    """

    gamma: float
    alpha: float | Linear | Exponential = 0.3
    policy: Literal["auto", "tabular", "linear", "network"] = "auto"
    hidden: int | None = None
    baseline: bool = True
    adaptive: bool = True
    standardise: bool = True

    predicts: ClassVar[bool] = False

    def __post_init__(self) -> None:
        alpha = checked_rate("alpha", self.alpha, MAX_ALPHA)
        if isinstance(alpha, PerVisit):
            raise ValueError("Reinforce takes no PerVisit; its adaptive steps already shrink")
        checked = {"gamma": _checks.real("gamma", self.gamma, 0, 1), "alpha": alpha}
        _checks.one_of("policy", self.policy, POLICIES)
        if self.hidden is not None:
            checked["hidden"] = _checks.integer("hidden", self.hidden, 1, MAX_HIDDEN)
            if self.policy not in ("auto", "network"):
                raise ValueError(f"a {self.policy} policy has no hidden layer")
        for name in "baseline", "adaptive", "standardise":
            checked[name] = _checks.flag(name, getattr(self, name))
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def hidden_units(self) -> int:
        """The width of the hidden layer, or 0 if there is none."""
        return self.hidden or (DEFAULT_HIDDEN if self.policy == "network" else 0)

    def __repr__(self) -> str:
        chosen = (f for f in fields(self) if getattr(self, f.name) != f.default)
        return f"Reinforce({', '.join(f'{f.name}={getattr(self, f.name)!r}' for f in chosen)})"
