"""The arrays of a model, built and checked from one row per outcome."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlfast import _checks
from rlfast._archive import saved_array
from rlfast._types import Flags, Floats, Indices, Integers
from rlfast.mdp.labels import MAX_LABELS, Labels

# Wide enough for float32 and for six printed decimals. Sums within it are scaled to 1.
SUM_TOLERANCE = 1e-5
# Tables with a cell for every state and action, such as Q, may hold this many: 8 GiB of float64.
MAX_TABLE_CELLS = 2**30


class Dynamics(NamedTuple):
    """Two nested compressed rows: states hold legal pairs, and pairs hold outcomes.

    A state with no pair is terminal, and every outcome that leads to one is terminated.
    """

    first_pair: Integers  # (states + 1)
    action: Indices  # (pairs), ascending within a state
    first_outcome: Integers  # (pairs + 1)
    next_state: Indices  # (outcomes); a successor may occur twice in a pair
    probability: Floats  # (outcomes), positive
    reward: Floats  # (outcomes), the mean if there is noise
    reward_std: Floats  # (outcomes), or empty if there is no noise
    terminated: Flags  # (outcomes)

    def pair_states(self) -> Integers:
        """The state of each pair."""
        return np.repeat(np.arange(len(self.first_pair) - 1), np.diff(self.first_pair))

    def outcome_pairs(self) -> Integers:
        """The pair of each outcome."""
        return np.repeat(np.arange(len(self.action)), np.diff(self.first_outcome))


class Outcomes(NamedTuple):
    """Columns of equal length, one row per outcome, with states and actions as indices."""

    state: Any
    action: Any
    next_state: Any
    probability: Floats
    reward: Floats
    terminated: Flags
    reward_std: Floats | None = None


class Pairs(NamedTuple):
    """Outcomes grouped by pair, in order but not yet checked. A model takes over the arrays."""

    state: Integers  # (pairs)
    action: Integers  # (pairs)
    first_outcome: Integers  # (pairs + 1), ascending
    next_state: Indices  # (outcomes), as are the rest
    probability: Floats
    reward: Floats
    reward_std: Floats  # or empty
    terminated: Flags


def frozen[Array: np.ndarray[Any, Any]](array: Array) -> Array:
    """A view that cannot be made writable again: kernels trust the indices in it."""
    memory = np.ascontiguousarray(array).data.toreadonly()
    return np.frombuffer(memory, array.dtype).reshape(array.shape)  # type: ignore[return-value]


def build_dynamics(states: Labels, actions: Labels, outcomes: Outcomes | Pairs) -> Dynamics:
    """Check outcomes, and scale their probabilities. ``Outcomes`` are neither kept nor changed."""
    if not len(outcomes.state):
        raise ValueError("a model needs at least one outcome")
    if max(len(states), len(actions)) > MAX_LABELS:
        raise ValueError(f"a model has at most {MAX_LABELS:,} states and as many actions")
    sizes = len(states), len(actions)
    pairs = outcomes if isinstance(outcomes, Pairs) else _grouped(outcomes, *sizes)
    _, action, first_outcome, next_state, probability, reward, noise, ends = pairs

    def describe(pair: Any) -> str:
        return describe_pair(states[pairs.state[pair]], actions[action[pair]])

    _check_numbers(pairs, describe)
    with np.errstate(over="ignore"):
        total = np.add.reduceat(probability, first_outcome[:-1])
    for pair in np.flatnonzero(np.abs(total - 1) > SUM_TOLERANCE)[:1]:
        raise ValueError(f"the probabilities of {describe(pair)} sum to {total[pair]:.9g}, not 1")
    if (total != 1).any():
        _divide_rows(probability, np.diff(first_outcome), total)

    n_legal = np.bincount(pairs.state, minlength=len(states))
    reward += 0.0  # no negative zeros
    if not n_legal.all():
        ends |= (n_legal == 0)[next_state]
    columns: list[Any] = [next_state, probability, reward, noise, ends]
    if probability.min() == 0:
        is_possible = probability > 0
        first_outcome = np.concatenate([[0], np.cumsum(is_possible)])[first_outcome]
        columns = [column[is_possible] if len(column) else column for column in columns]
    first_pair = np.concatenate([[0], np.cumsum(n_legal)])
    return Dynamics(first_pair, action.astype(np.int32), first_outcome, *columns)


def _grouped(rows: Outcomes, n_states: int, n_actions: int) -> Pairs:
    key = pair_keys(rows.state, rows.action, n_actions)
    order = sort_stably(key, n_states * n_actions) if (key[1:] < key[:-1]).any() else None
    first_outcome = run_starts(key)
    state, action = np.divmod(key[first_outcome[:-1]], n_actions)
    del key

    def own(column: Any, dtype: Any) -> Any:
        if order is None:
            return column.astype(dtype)
        return column.astype(dtype, copy=False).take(order)

    has_noise = rows.reward_std is not None and rows.reward_std.any()
    has_ends = rows.terminated.any()
    return Pairs(
        state,
        action,
        first_outcome,
        own(rows.next_state, np.int32),
        own(rows.probability, np.float64),
        own(rows.reward, np.float64),
        own(rows.reward_std, np.float64) if has_noise else np.empty(0),
        own(_checks.flags(rows.terminated), bool) if has_ends else np.zeros(len(rows.state), bool),
    )


def _divide_rows(values: Floats, widths: Integers, divisors: Floats) -> None:
    if (widths == widths[0]).all():  # which needs no second array as long as the values
        table = values.reshape(len(widths), -1)
        table /= divisors[:, None]
    else:
        values /= np.repeat(divisors, widths)


def saved_dynamics(states: Labels, actions: Labels, record: dict[str, Any]) -> Dynamics:
    """The arrays in an untrusted record, if they keep every promise of ``Dynamics``."""

    def array(name: str, dtype: Any, length: int | None = None) -> Any:
        return saved_array(name, record[name], dtype, (length,))

    action, next_state = array("action", np.int32), array("next_state", np.int32)
    d = Dynamics(
        array("first_pair", np.int64, len(states) + 1),
        action,
        array("first_outcome", np.int64, len(action) + 1),
        next_state,
        array("probability", np.float64, len(next_state)),
        array("reward", np.float64, len(next_state)),
        array("reward_std", np.float64, len(next_state) if len(record["reward_std"]) else 0),
        _checks.flags(array("terminated", bool, len(next_state))),
    )
    is_sound = (
        d.first_pair[[0, -1]].tolist() == [0, len(action)]
        and d.first_outcome[[0, -1]].tolist() == [0, len(next_state)]
        and (d.first_pair[1:] >= d.first_pair[:-1]).all()
        and (d.first_outcome[1:] > d.first_outcome[:-1]).all()
        and 0 <= action.min() <= action.max() < len(actions)
        and 0 <= next_state.min() <= next_state.max() < len(states)
        and (np.diff(d.pair_states() * len(actions) + action) > 0).all()
        and (d.terminated | (np.diff(d.first_pair) > 0)[next_state]).all()
        and 0 < d.probability.min() <= d.probability.max() <= 1
        and np.allclose(np.add.reduceat(d.probability, d.first_outcome[:-1]), 1, 0, 1e-7)
        and np.isfinite(d.reward).all()
        and (np.isfinite(d.reward_std) & (d.reward_std >= 0)).all()
    )
    if not is_sound:
        raise ValueError("the model's arrays do not agree")
    return d


def describe_pair(state: object, action: object) -> str:
    """How errors name a pair."""
    return f"state {state!r}, action {action!r}"


def _check_numbers(pairs: Pairs, describe: Callable[[Any], str]) -> None:
    most = np.finfo(np.float64).max
    for name, least in ("probability", 0), ("reward", -most), ("reward_std", 0):
        column = getattr(pairs, name)
        if not least <= column.min(initial=0) <= column.max(initial=0) <= most:
            row = ((column >= least) & (column <= most)).argmin()
            where = describe(np.searchsorted(pairs.first_outcome, row, side="right") - 1)
            rule = "finite" if least else "finite and not negative"
            if name == "reward" and np.isinf(column[row]):
                rule += ". To forbid an action, leave out its rows, or use legal= in from_arrays"
            raise ValueError(f"a {name} of {where} is {column[row]}; it must be {rule}")


def run_starts(*keys: Any) -> Integers:
    """Where each run of rows with equal keys begins, and then the number of rows."""
    is_new = np.zeros(len(keys[0]) + 1, bool)
    is_new[[0, -1]] = True
    for key in keys:
        is_new[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(is_new)


def pair_keys(state: Any, action: Any, n_actions: int) -> Integers:
    """A new array of one number for each row's pair, in the order of pairs."""
    key: Integers = np.multiply(state, n_actions, dtype=np.int64)
    key += action
    return key


def sort_stably(key: Integers, bound: int) -> Integers:
    """Sort keys that are below ``bound`` in place, and return where each came from."""
    row_bits = len(key).bit_length()
    if bound.bit_length() + row_bits > 63:
        order = np.argsort(key, kind="stable")
        key[:] = key[order]
        return order
    # With the row number in the low bits a plain sort is stable, and ten times an argsort's speed.
    order = np.arange(len(key))
    key <<= row_bits
    key |= order
    key.sort()
    np.bitwise_and(key, (1 << row_bits) - 1, out=order)
    key >>= row_bits
    return order
