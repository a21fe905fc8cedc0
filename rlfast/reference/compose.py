"""The search over chains, on a dict of dicts. It tunes no constants and makes no joins."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rlfast._types import Floats
from rlfast.reference._random import Random

if TYPE_CHECKING:
    from rlfast.compose import Function

type Chain = tuple[Function, ...]
type State = tuple[object, int]  # an output, and the length of the chain that reached it

# A vector has shape (rows, columns) and a scalar (rows,). `c` holds the step's constants.
_ARITHMETIC: dict[str, Callable[[Floats, Floats], Any]] = {
    "constant": lambda z, c: np.full(len(z), c[0]),
    "column": lambda z, c: z[:, 0],
    "select": lambda z, c: z,
    "project": lambda z, c: (z * c).sum(axis=1),
    "matrix": lambda z, c: (z[:, None, :] * c.reshape(z.shape[1], -1)).sum(axis=2),
    "sum": lambda z, c: z.sum(axis=1),
    "product": lambda z, c: z.prod(axis=1),
    "squared_norm": lambda z, c: (z * z).sum(axis=1),
    "norm": lambda z, c: np.sqrt((z * z).sum(axis=1)),
    "max": lambda z, c: z.max(axis=1),
    "min": lambda z, c: z.min(axis=1),
    "difference": lambda z, c: z[:, 0] - z[:, 1],
    "ratio": lambda z, c: z[:, 0] / z[:, 1],
    "scale": lambda z, c: z * c,
    "shift": lambda z, c: z + c,
    "abs": lambda z, c: np.abs(z),
    "positive": lambda z, c: np.maximum(z, 0),
    "sign": lambda z, c: np.sign(z),
    "square": lambda z, c: z * z,
    "cube": lambda z, c: z * z * z,
    "sqrt": lambda z, c: np.sqrt(z),
    "reciprocal": lambda z, c: 1 / z,
    "power": lambda z, c: z**c,
    "exp": lambda z, c: np.exp(z),
    "log": lambda z, c: np.log(z),
    "sin": lambda z, c: np.sin(z),
    "cos": lambda z, c: np.cos(z),
    "gaussian": lambda z, c: np.exp(-0.5 * z * z),
    "tanh": lambda z, c: np.tanh(z),
}


class Searched(NamedTuple):
    """The least loss at each size that beats all smaller ones, and the steps that it took."""

    front: list[tuple[tuple[str, ...], float]]
    steps: int
    q: dict[State, dict[str, float]]


def apply(step: "Function", z: Floats) -> Floats:
    """One step, applied to the output of the step before."""
    for part in step._parts:
        z = apply(part, z)
    if step._parts:
        return z
    with np.errstate(all="ignore"):
        if step._op == "foreign":
            return np.asarray(step._code(*z.T) if step.takes == "pair" else step._code(z))
        chosen = z[:, list(step.columns)] if step.columns else z
        return np.asarray(_ARITHMETIC[step._op](chosen, np.array(step.constants)))


def predict(steps: Iterable["Function"], X: Floats) -> Floats:
    """A program's output for each row."""
    chains = [X]
    for step in steps:
        if step._op == "input":
            chains.append(X)
        elif step.takes == "pair":
            right = chains.pop()
            chains[-1] = apply(step, np.column_stack([chains[-1], right]))
        else:
            chains[-1] = apply(step, chains[-1])
    return chains[0]


def enumerate_chains(
    X: Floats, y: Floats, *, library: Iterable["Function"], max_length: int = 8
) -> Searched:
    """Try every chain, shortest first, extending only the cheapest to reach each output."""
    functions, best, steps = list(library), _Best(y), 0
    frontier: list[tuple[Chain, Floats]] = [((), X)]
    least_size = {_key(X): 0.0}
    for _ in range(max_length):
        reached = []
        for chain, z in frontier:
            for function in _applicable(functions, z):
                longer, out, steps = (*chain, function), apply(function, z), steps + 1
                best.offer(longer, out)
                goes_on = not function.decides and np.isfinite(out).all()
                if goes_on and _size(longer) < least_size.get(key := _key(out), math.inf):
                    least_size[key] = _size(longer)
                    reached.append((longer, out))
        frontier = reached
    return Searched(best.front(), steps, {})


def q_learning(
    X: Floats,
    y: Floats,
    *,
    library: Iterable["Function"],
    episodes: int,
    seed: int,
    max_length: int = 8,
    reward: str = "final",
    rigorous: bool = False,
    epsilon: float = 0.5,
    gamma: float | None = None,
) -> Searched:
    """Build one chain in each episode. The world is deterministic, so α = 1."""
    functions, best, steps = list(library), _Best(y), 0
    random = Random(seed)
    if gamma is None:
        gamma = 1.0 if reward == "final" else 0.99
    q: dict[State, dict[str, float]] = {}

    def row_for(z: Floats, length: int) -> dict[str, float]:
        if (state := (_key(z), length)) not in q:
            names = [function.name for function in _applicable(functions, z)]
            q[state] = {name: 0.0 if reward == "final" else random.uniform() for name in names}
        return q[state]

    by_name = {function.name: function for function in functions}
    for _ in range(episodes):
        chain: Chain = ()
        z, row = X, row_for(X, 0)
        while True:
            function = by_name[_choose(row, epsilon, random)]
            chain, out, steps = (*chain, function), apply(function, z), steps + 1
            loss = best.offer(chain, out)
            ends = function.decides or len(chain) == max_length or not np.isfinite(out).all()
            if reward == "final":
                paid = (_quality(loss) if ends else 0) - 0.01 * function.cost
            elif z.ndim == 2:
                paid = -0.1
            else:
                paid = 10 if rigorous and loss == 0 else _quality(loss * len(y))
            if ends:
                row[function.name] = paid
                break
            next_row = row_for(out, len(chain))
            row[function.name] = paid + gamma * max(next_row.values())
            z, row = out, next_row
    return Searched(best.front(), steps, q)


class _Best:
    """The first chain to have the least loss at each size."""

    def __init__(self, y: Floats) -> None:
        self._y = y
        self._at_size: dict[float, tuple[Chain, float]] = {}

    def offer(self, chain: Chain, z: Floats) -> float:
        is_scored = z.ndim == 1 and np.isfinite(z).all()
        loss = float(np.mean((z - self._y) ** 2)) if is_scored else math.inf
        if _is_less(loss, self._at_size.get(_size(chain), ((), math.inf))[1]):
            self._at_size[_size(chain)] = chain, loss
        return loss

    def front(self) -> list[tuple[tuple[str, ...], float]]:
        front: list[tuple[tuple[str, ...], float]] = []
        for _, (chain, loss) in sorted(self._at_size.items()):
            if not front or _is_less(loss, front[-1][1]):
                front.append((tuple(function.name for function in chain), loss))
        return front


def _choose(row: dict[str, float], epsilon: float, random: Random) -> str:
    """ε-greedy from one draw: its low half decides whether to explore, and its high half picks."""
    pick, coin = divmod(random.next(), 2**32)
    value = max(row.values())
    names = [name for name in row if coin / 2**32 < epsilon or row[name] == value]
    return names[pick * len(names) >> 32]


def _applicable(functions: Sequence["Function"], z: Floats) -> list["Function"]:
    kind = "vector" if z.ndim == 2 else "scalar"
    return [function for function in functions if function.takes in (kind, "any")]


def _key(z: Floats) -> tuple[int, bytes, bytes]:
    """Equal for outputs that agree to ten digits."""
    fraction, exponent = np.frexp(z * (1 + 2**-38))  # so that 0.99999... falls in with 1
    return z.ndim, (fraction.round(10) + 0.0).tobytes(), exponent.tobytes()


def _size(chain: Chain) -> float:
    return sum(function.cost for function in chain)


def _quality(loss: float) -> float:
    """Rounded, so that the order of a sum never decides between equal chains."""
    return float(np.float32(1 / (1 + loss)))


def _is_less(loss: float, other: float) -> bool:
    return loss < other * (1 - 1e-9)
