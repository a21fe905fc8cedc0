"""The arrays of a model, built and checked from one row per outcome."""

from typing import Any, NamedTuple

import numpy as np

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

    def take(self, rows: Integers | Flags) -> Outcomes:
        """The chosen rows."""
        return Outcomes._make(None if column is None else column[rows] for column in self)


def frozen[Array: np.ndarray[Any, Any]](array: Array) -> Array:
    """A view that cannot be made writable again: kernels trust the indices in it."""
    memory = np.ascontiguousarray(array).data.toreadonly()
    return np.frombuffer(memory, array.dtype).reshape(array.shape)  # type: ignore[return-value]


def build_dynamics(states: Labels, actions: Labels, rows: Outcomes) -> Dynamics:
    """Group outcomes by state and action, and check them. ``rows`` is neither kept nor changed."""
    if not len(rows.state):
        raise ValueError("a model needs at least one outcome")
    if max(len(states), len(actions)) > MAX_LABELS:
        raise ValueError(f"a model has at most {MAX_LABELS:,} states and as many actions")
    _check_numbers(states, actions, rows)

    key = pair_keys(rows.state, rows.action, len(actions))
    order = sort_stably(key, len(states) * len(actions)) if (key[1:] < key[:-1]).any() else None
    first_outcome = run_starts(key)
    pair_state, pair_action = np.divmod(key[first_outcome[:-1]], len(actions))
    del key

    def own(column: Any, dtype: Any) -> Any:
        if order is None:
            return column.astype(dtype)
        return column.astype(dtype, copy=False).take(order)

    probability = own(rows.probability, np.float64)
    with np.errstate(over="ignore"):
        total = np.add.reduceat(probability, first_outcome[:-1])
    for pair in np.flatnonzero(np.abs(total - 1) > SUM_TOLERANCE)[:1]:
        where = describe_pair(states[pair_state[pair]], actions[pair_action[pair]])
        raise ValueError(f"the probabilities of {where} sum to {total[pair]:.9g}, not 1")
    if (total != 1).any():
        probability /= np.repeat(total, np.diff(first_outcome))

    n_legal = np.bincount(pair_state, minlength=len(states))
    next_state, reward = own(rows.next_state, np.int32), own(rows.reward, np.float64)
    reward += 0.0  # no negative zeros
    ends = own(rows.terminated, bool) if rows.terminated.any() else np.zeros(len(reward), bool)
    if not n_legal.all():
        ends |= (n_legal == 0)[next_state]
    has_noise = rows.reward_std is not None and rows.reward_std.any()
    noise = own(rows.reward_std, np.float64) if has_noise else np.empty(0)
    columns: list[Any] = [next_state, probability, reward, noise, ends]
    if not probability.all():
        is_possible = probability > 0
        first_outcome = np.concatenate([[0], np.cumsum(is_possible)])[first_outcome]
        columns = [column[is_possible] if len(column) else column for column in columns]
    first_pair = np.concatenate([[0], np.cumsum(n_legal)])
    return Dynamics(first_pair, pair_action.astype(np.int32), first_outcome, *columns)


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
        array("terminated", bool, len(next_state)).view(np.uint8) != 0,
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


def _check_numbers(states: Labels, actions: Labels, rows: Outcomes) -> None:
    columns = {
        "probability": rows.probability,
        "reward": rows.reward,
        "reward_std": rows.reward_std,
    }
    for name, column in columns.items():
        if column is None:
            continue
        is_valid, rule = np.isfinite(column), "finite"
        if name != "reward":
            is_valid, rule = is_valid & (column >= 0), "finite and not negative"
        if not is_valid.all():
            row = int(is_valid.argmin())
            where = describe_pair(states[rows.state[row]], actions[rows.action[row]])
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
