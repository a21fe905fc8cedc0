"""The result of ``train`` with ``Reinforce``, and of ``imitate``."""

from functools import cached_property
from typing import Any

import numpy as np

from rlfast import _checks, _core
from rlfast._archive import saved_array
from rlfast._extras import import_extra
from rlfast._types import Flags, Floats, Integers
from rlfast._values import NO_ACTION
from rlfast.gradient.learner import Reinforce
from rlfast.gradient.senses import design_of
from rlfast.learning.run import Run
from rlfast.mdp import MDP, Labels
from rlfast.mdp.dynamics import frozen

_NO_KEYS = np.empty(0, np.uint64)
_PLACE_WORDS = 8  # the size of the kernel's `Place`


class PolicyRun(Run):
    """A softmax policy, with the curves, ``resume`` and ``save`` of a ``Run``. It has no ``q``.

    ``probabilities``, ``action`` and ``value`` take any observation. ``stochastic_policy``,
    ``policy`` and ``v`` are the same for all of ``states``, where observations are discrete.
    """

    def probabilities(self, observation: Any, *, legal: Any = None) -> Floats:
        """The chance of each of ``actions``. In a terminal state they are all 0.

        ``legal`` is a flag for each action, such as Gymnasium's ``action_mask``. By default it is
        what the model allows, or what the simulator allowed in that state.
        """
        inputs, known = self._inputs_of(observation)
        if legal is None and isinstance(observation, dict):
            legal = observation.get("action_mask")
        if legal is None and known is not None and not known.any():
            if isinstance(self.problem, MDP):
                return np.zeros(len(known))
            raise ValueError(
                f"{self.problem.name} rules out some actions, and which are left at "
                f"{observation!r:.80} is not known; pass them as legal="
            )
        mask = known if legal is None else _checks.flags(legal)
        chances: Floats = self._actor.probabilities(inputs, mask)[0]
        return chances

    def action(self, observation: Any, *, legal: Any = None) -> Any:
        """The label of the likeliest action, or None in a terminal state."""
        chances = self.probabilities(observation, legal=legal)
        best = int(chances.argmax())
        return self._action_label(best if chances[best] else NO_ACTION)

    def value(self, observation: Any) -> float:
        """The baseline's estimate of the return, which is 0 without a baseline."""
        inputs, legal = self._inputs_of(observation)
        is_terminal = isinstance(self.problem, MDP) and not np.any(legal)
        return 0.0 if is_terminal else float(self._actor.values(inputs)[0])

    @cached_property
    def states(self) -> Labels:
        """The state labels, in the order of the rows of ``stochastic_policy``."""
        if isinstance(self.problem, MDP):
            return self.problem.states
        if self._n_features:
            raise AttributeError("a policy over features has no list of states; ask it by action()")
        problem = self.problem
        labels: Labels = problem.states if problem.n_states else problem._states_of(self._keys)
        return labels

    @property
    def q(self) -> Floats:
        """Absent: asking for it raises ``AttributeError``."""
        raise AttributeError("Reinforce learns no Q; see stochastic_policy and probabilities()")

    @cached_property
    def stochastic_policy(self) -> Floats:
        """The (S, A) probabilities, which ``evaluate`` takes. A terminal state's row is 0."""
        inputs = self._inputs_at(self._rows)
        legal = None if self._legal is None else self._legal[self._rows]
        if legal is not None:
            legal |= ~legal.any(axis=1, keepdims=True)
        table = self._actor.probabilities(inputs, legal)
        table[self._terminal] = 0
        return frozen(table)

    @cached_property
    def policy(self) -> Integers:
        """Each state's likeliest action as an index, and -1 if it is terminal."""
        table = self.stochastic_policy
        return frozen(np.where(table.any(axis=1), table.argmax(axis=1), NO_ACTION))

    @cached_property
    def v(self) -> Floats:
        """The baseline of each state."""
        values = self._actor.values(self._inputs_at(self._rows))
        return frozen(np.where(self._terminal, 0.0, values))

    @property
    def weights(self) -> dict[str, Floats]:
        """Copies of the parameters, by name.

        A table has "logits" (S, A). The others have logits = "weights" (A, φ) @ φ + "bias". Over
        features, z = (x - "mean") * "scale", clipped to ±10, or z = x without those two. φ is z, or
        relu(z @ "hidden_weights" + "hidden_bias"), or over states relu("hidden_weights"[s]).
        """
        saved, n_actions, hidden = self._snapshot, len(self.actions), self.learner.hidden_units
        if "logits" in saved:
            return {"logits": self._by_state(saved["logits"], n_actions)}
        named = {"weights": saved["weights"].reshape(n_actions, -1), "bias": saved["bias"]}
        if not self._n_features:
            named["hidden_weights"] = self._by_state(saved["hidden_weights"], hidden)
        elif hidden:
            rows = saved["hidden_weights"].reshape(-1, hidden)
            named |= {"hidden_weights": rows[:-1], "hidden_bias": rows[-1]}
        if self._n_features and self.learner.standardise:
            count, mean, squares = saved["moments"].reshape(3, -1)
            named |= {
                "mean": mean,
                "scale": np.sqrt(count / np.where(squares > 0, squares, np.inf)),
            }
        return {name: array.copy() for name, array in named.items()}

    def to_frame(self) -> Any:
        """A pandas data frame with a row per state, or where there are no states, per episode."""
        if hasattr(self, "states"):
            return super().to_frame()
        columns = {"return": self.returns, "length": self.lengths}
        return import_extra("pandas", "frames").DataFrame(columns).rename_axis("episode")

    def plot(self, kind: str = "returns", *, ax: Any = None) -> Any:
        """Draw the "returns" or "lengths" by episode, the "values" and policy, or the "history"."""
        return super().plot(kind, ax=ax)

    def _check_saved(self) -> None:
        if not isinstance(self.learner, Reinforce):
            raise TypeError("the run's learner is not a Reinforce")
        saved = self._snapshot
        saved_array("place", saved.get("place"), np.uint64, (_PLACE_WORDS,))
        if not isinstance(self.problem, MDP):
            self._check_saved_keys()
        if not self._n_features:
            width = self.learner.hidden_units or len(self.actions)
            name = "hidden_weights" if self.learner.hidden_units else "logits"
            rows = len(saved_array(name, saved.get(name), np.float64, (None,))) // width
            # A simulator's latest state has no row until the next step.
            count = self.problem.n_states if isinstance(self.problem, MDP) else len(self._keys)
            if rows not in (count, count - (not isinstance(self.problem, MDP))):
                raise ValueError(f"{name} has {rows:,} rows for {count:,} states")
        _ = self._actor  # the kernel checks each array's size and values

    def _check_saved_keys(self) -> None:
        keys = saved_array("keys", self._keys, np.uint64, (None,))
        is_unknown = 0 < (self.problem.n_states or 0) <= keys.max(initial=0)
        if is_unknown or len(np.unique(keys)) < len(keys):
            raise ValueError("keys names a state twice, or one that does not exist")
        saved_array("has_ruled_out", self._snapshot.get("has_ruled_out"), np.uint64, (1,))
        allowed = saved_array("allowed", self._snapshot.get("allowed"), np.float64, (None,))
        if len(allowed) not in range(0, len(keys) * len(self.actions) + 1, len(self.actions)):
            raise ValueError("allowed does not fit the states and actions")

    @cached_property
    def _n_features(self) -> int:
        return design_of(self.problem, self.learner).n_features

    @cached_property
    def _actor(self) -> _core.gradient.Actor:
        rows = self.problem.n_states if isinstance(self.problem, MDP) else len(self._keys) + 1
        design = design_of(self.problem, self.learner)
        return _core.gradient.Actor(design, self.seed, self._snapshot, rows)

    @property
    def _keys(self) -> Any:
        """The simulator's key of each of the policy's rows. One more row serves all other keys."""
        return self._snapshot.get("keys", _NO_KEYS)

    @cached_property
    def _row_of_key(self) -> dict[int, int]:
        return {key: row for row, key in enumerate(self._keys.tolist())}

    @cached_property
    def _rows(self) -> Integers:
        """The policy's row for each of ``states``."""
        count = len(self.states)
        if isinstance(self.problem, MDP) or not self.problem.n_states:
            return np.arange(count)
        rows = np.full(count, len(self._keys))
        rows[self._keys] = np.arange(len(self._keys))
        return rows

    @cached_property
    def _legal(self) -> Flags | None:
        """The actions known to be legal in each row, or None if all of them always were."""
        if isinstance(self.problem, MDP):
            return self.problem.legal
        if not self._snapshot["has_ruled_out"].any():
            return None
        flags = np.zeros((len(self._keys) + 1, len(self.actions)), bool)
        flags.flat[: self._snapshot["allowed"].size] = self._snapshot["allowed"]
        return flags

    def _inputs_at(self, rows: Any) -> Any:
        return self.problem.features[rows] if self._n_features else np.asarray(rows, float)

    def _inputs_of(self, observation: Any) -> tuple[Any, Flags | None]:
        """What the kernel takes for an observation, and the actions known to be legal there."""
        if isinstance(self.problem, MDP):
            row = self.states.locate("state", observation)
            inputs = self._inputs_at(row)
        elif self._n_features:
            row, inputs = -1, self.problem._partition.kernel.numbers(observation)
        else:
            row = self._row_of_key.get(self.problem._partition.key(observation), len(self._keys))
            inputs = self._inputs_at(row)
        return inputs, None if self._legal is None else self._legal[row]

    def _by_state(self, flat: Floats, width: int) -> Floats:
        """Rows in the order of ``states``, which are 0 for the states never met."""
        rows = np.zeros((len(self._keys) + 1 + len(flat) // width, width))
        rows.flat[: len(flat)] = flat
        return rows[self._rows]
