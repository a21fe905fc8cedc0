"""``save`` and ``load``: objects as plain records, without pickle."""

import dataclasses
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np

from rlfast._types import PathLike

# All that a file can make. The keys are written into files, so they never change.
KINDS = {
    "Agent": "rlfast.learning.agent:Agent",
    "CompositionDecisionList": "rlfast.compose.decisions:DecisionList",
    "CompositionFound": "rlfast.compose.result:Found",
    "CompositionFunction": "rlfast.compose.functions:Function",
    "CompositionLibrary": "rlfast.compose.library:Library",
    "CompositionProgram": "rlfast.compose.program:Program",
    "CountBonus": "rlfast.exploration:CountBonus",
    "DoubleQLearning": "rlfast.learners:DoubleQLearning",
    "DynaQ": "rlfast.learners:DynaQ",
    "EpsilonGreedy": "rlfast.exploration:EpsilonGreedy",
    "Evaluation": "rlfast.planning.results:Evaluation",
    "ExpectedSarsa": "rlfast.learners:ExpectedSarsa",
    "Exponential": "rlfast.schedules:Exponential",
    "GoModel": "rlfast.go.model:Model",
    "GoPatterns": "rlfast.go.patterns:Patterns",
    "Labels": "rlfast.mdp.labels:Labels",
    "Linear": "rlfast.schedules:Linear",
    "Log": "rlfast.mdp.log:Log",
    "MDP": "rlfast.mdp.model:MDP",
    "MonteCarlo": "rlfast.learners:MonteCarlo",
    "Numbering": "rlfast.simulators.partition:Numbering",
    "Partition": "rlfast.simulators.partition:Partition",
    "PerVisit": "rlfast.schedules:PerVisit",
    "PolicyRun": "rlfast.learning.policy_run:PolicyRun",
    "QLearning": "rlfast.learners:QLearning",
    "Reinforce": "rlfast.gradient.learner:Reinforce",
    "Run": "rlfast.learning.run:Run",
    "Sarsa": "rlfast.learners:Sarsa",
    "SearchResult": "rlfast.search.result:SearchResult",
    "Simulation": "rlfast.simulators.simulation:Simulation",
    "Softmax": "rlfast.exploration:Softmax",
    "Solution": "rlfast.planning.results:Solution",
    "Sweep": "rlfast.learning.study:Sweep",
    "SweepPlan": "rlfast.learning.parts:Plan",
    "SweepRecords": "rlfast.learning.parts:Records",
    "TD": "rlfast.learners:TD",
    "Uniform": "rlfast.learners:Uniform",
}

_KIND_OF = {place: kind for kind, place in KINDS.items()}
_PLAIN = {type(None), bool, int, float, str}
_COLLECTIONS = {"tuple": tuple, "frozenset": frozenset}


class Saveable:
    """What ``save`` can write and ``load`` can read. Each subclass has a line in ``KINDS``.

    A dataclass is saved from its fields and made again by its constructor. Other classes override
    both record methods. A record maps names to None, bools, numbers, strings, bytes, tuples,
    frozensets, lists, dicts, arrays and other Saveables. A loaded record is untrusted: check it.
    """

    __slots__ = ()

    def save(self, path: PathLike) -> None:
        """Write a file that ``rlfast.load`` reads. If that fails, an older file stays whole."""
        from rlfast import _atomic, _container

        encoder = _Encoder()
        content = encoder.encode(self)
        with _atomic.replacing(path) as file:
            _container.write(file, content, encoder.arrays)

    def _to_record(self) -> dict[str, Any]:
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: getattr(self, field.name) for field in fields if field.init}

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**record)


def load(path: PathLike) -> Any:
    """Read whatever ``save`` wrote, in this release or an earlier one.

    No code in the file is run, and the memory taken is in proportion to the file's size.

    Raises:
        ValueError: The file is cut short, damaged, foreign or from a newer release.
    """
    from pathlib import Path

    from rlfast import _container

    with Path(path).expanduser().open("rb") as file:
        try:
            loaded = _decode(*_container.read(file))
            if not isinstance(loaded, Saveable):
                raise ValueError("it holds no object")
        except _container.Refused as reason:
            raise ValueError(f"{path} {reason}") from None
        except MemoryError, ImportError:
            raise
        except Exception as error:  # a forged record can fail in any way in any constructor
            raise ValueError(f"{path} is damaged ({type(error).__name__}: {error})") from error
    return loaded


def fingerprint(value: Saveable) -> bytes:
    """A digest of all that ``save`` would write, to tell whether two objects are the same."""
    import hashlib

    encoder = _Encoder()
    digest = hashlib.sha256(repr(encoder.encode(value)).encode())
    for array in encoder.arrays:
        digest.update(repr((array.dtype.str, array.shape)).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()


def saved_array(name: str, value: object, dtype: Any, shape: tuple[int | None, ...]) -> Any:
    """An array from a record, checked; None in ``shape`` stands for any length."""
    if not (
        isinstance(value, np.ndarray)
        and value.dtype == dtype
        and value.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, value.shape, strict=True))
    ):
        raise ValueError(f"{name} is not an array of {np.dtype(dtype)} with shape {shape}")
    return value


class _Encoder:
    """Turns values into JSON data, in which each object is ``{tag: content}``, and arrays."""

    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self._positions: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, Saveable):
            place = f"{type(value).__module__}:{type(value).__qualname__}"
            if place in _KIND_OF:
                record = {name: self.encode(item) for name, item in value._to_record().items()}
                return {_KIND_OF[place]: record}
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"array": self._position(value)}
        elif isinstance(value, np.bool_ | np.str_ | np.integer | np.floating):
            return value.item()
        elif isinstance(value, bytes):
            return {"bytes": value.hex()}
        elif isinstance(value, list):
            return self._items(value)
        elif isinstance(value, dict):
            return {"dict": [self._items(value), self._items(value.values())]}
        elif isinstance(value, frozenset):  # whose own order differs from process to process
            return {"frozenset": sorted(self._items(value), key=repr)}
        elif isinstance(value, tuple):
            if set(map(type, value)) == {tuple} and len(set(map(len, value))) == 1 and value[0]:
                return {"columns": [self._items(column) for column in zip(*value, strict=True)]}
            return {"tuple": self._items(value)}
        raise TypeError(
            f"cannot save a {type(value).__name__} ({value!r:.60}): a file holds only numbers, "
            "text, tuples, arrays and rlfast's own objects; pickle can hold the rest"
        )

    def _items(self, values: Any) -> list[Any]:
        return list(values if set(map(type, values)) <= _PLAIN else map(self.encode, values))

    def _position(self, array: Any) -> int:
        if id(array) not in self._positions:
            self._positions[id(array)] = len(self.arrays)
            self.arrays.append(array)
        return self._positions[id(array)]


def _decode(data: Any, arrays: list[Any]) -> Any:
    if isinstance(data, list):
        is_plain = set(map(type, data)) <= _PLAIN
        return data if is_plain else [_decode(item, arrays) for item in data]
    if not isinstance(data, dict):
        return data
    ((tag, content),) = data.items()
    if tag in KINDS:
        record = {name: _decode(item, arrays) for name, item in content.items()}
        return resolve_name(KINDS[tag])._from_record(record)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](_decode(content, arrays))
    if tag == "array":
        return arrays[content]
    if tag == "bytes":
        return bytes.fromhex(content)
    if tag in ("columns", "dict"):
        rows = zip(*_decode(content, arrays), strict=True)
        return dict(rows) if tag == "dict" else tuple(rows)
    from rlfast._container import Refused

    raise Refused(f"holds a {tag!r:.60}, which only a newer rlfast knows")
