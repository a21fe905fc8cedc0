"""From columns of labels to sorted ``Labels`` and indices, with no Python loop over the rows."""

import contextlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from rlfast import _core
from rlfast._types import Integers
from rlfast.mdp.labels import Labels

_Encoded = tuple[Labels, list[Integers]]


@dataclass(frozen=True)
class Coded:
    """The column ``values[code] for code in codes``. The values are distinct."""

    values: list[Any]
    codes: Integers

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Coded:
        return Coded(self.values, self.codes[rows])


def encode(name: str, *columns: Any) -> _Encoded:
    """The distinct labels of some columns, sorted if they can be, and each column as indices."""
    plain = [as_column(name, column) for column in columns]
    if all(map(has_plain_bytes, plain)):
        if all(column.dtype == np.int64 and column.ndim == 1 for column in plain):
            return _encode_integers(plain)
        if len({(column.dtype.kind, column.shape[1:]) for column in plain}) == 1:
            distinct, codes = _code_rows(plain)
            return _sort(name, _as_list(distinct), codes)
    if all(isinstance(column, Coded) and column.values is plain[0].values for column in plain):
        return _sort(name, plain[0].values, [column.codes for column in plain])
    return _sort(name, *_code_columns(name, plain))


def code(name: str, column: Any) -> Coded:
    """A column's distinct values and their codes, in no particular order."""
    if isinstance(column, Coded):
        return column
    values, (codes,) = _code_columns(name, [column])
    return Coded(values, codes)


def as_column(name: str, column: Any) -> Any:
    """A ``Coded``, a list, or an array: of int64, text, objects or rows of integers."""
    if isinstance(column, Coded):
        return column
    if isinstance(column, str | bytes | set | dict) or not hasattr(column, "__len__"):
        raise TypeError(f"{name} must be a sequence of labels, not {type(column).__name__}")
    if hasattr(column, "factorize") and column.dtype.kind == "O":  # pandas: text or categories
        return _factorize(name, column)
    if not hasattr(column, "__array__"):
        column = column if type(column) is list else list(column)
        if column and type(column[0]) is int and set(map(type, column)) == {int}:
            with contextlib.suppress(OverflowError):
                return np.fromiter(column, np.int64, len(column))
        return column
    if hasattr(column, "filled") and np.ma.is_masked(column):
        raise ValueError(f"{name} has a masked label; drop that row or fill it")
    array = np.asarray(column)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must hold one label per row, not have shape {array.shape}")
    if array.size and (array.dtype.kind == "U" or (array.ndim == 1 and array.dtype == object)):
        return np.ascontiguousarray(array)
    if array.size and array.dtype.kind in "iuf" and _fits_int64(array):
        whole = array.astype(np.int64, copy=False)
        if array.dtype.kind != "f" or np.array_equal(whole, array):
            return whole
    return _as_list(array)


def has_plain_bytes(column: Any) -> bool:
    """Whether a result of ``as_column`` is an array in which equal labels have equal bytes."""
    return isinstance(column, np.ndarray) and not column.dtype.hasobject


def _factorize(name: str, series: Any) -> Coded:
    with _hashing(name):
        codes, distinct = series.factorize()
    values = distinct.tolist()
    if len(codes) and codes.min() < 0:
        return Coded([*values, float("nan")], codes % (len(values) + 1))
    return Coded(values, codes)


def _as_list(array: Any) -> list[Any]:
    if array.ndim == 2:
        return list(map(tuple, array.tolist()))
    return list(array if array.dtype.kind in "mM" else array.tolist())


def _fits_int64(numbers: Any) -> bool:
    if numbers.dtype.kind == "i":
        return True
    return bool(-(2**63) < numbers.min().item() <= numbers.max().item() < 2**63)


def _encode_integers(columns: list[Integers]) -> _Encoded:
    low = min(int(column.min()) for column in columns)
    span = max(int(column.max()) for column in columns) - low + 1
    if span > 2 * sum(map(len, columns)):
        distinct, codes = _code_rows(columns)
        order = np.argsort(distinct)
        return Labels(distinct[order]), _rank(order, len(order), codes)
    offsets = [column - low if low else column for column in columns]
    used = _used(span, offsets)
    if len(used) == span:
        return Labels(used + low if low else range(span)), offsets
    return Labels(used + low), _rank(used, span, offsets)


def _code_rows(columns: list[Any]) -> tuple[Any, list[Integers]]:
    """The distinct rows of arrays with plain bytes, and their codes."""
    dtype = np.result_type(*columns)
    interner = _core.tables.Interner()
    codes = [
        interner.add_rows(np.ascontiguousarray(column, dtype).reshape(len(column), -1).view("u1"))
        for column in columns
    ]
    return np.frombuffer(interner.bytes(), dtype).reshape(-1, *columns[0].shape[1:]), codes


def _code_columns(name: str, columns: list[Any]) -> tuple[list[Any], list[Integers]]:
    """The distinct values of columns of any kinds, and their codes."""
    plain = []
    for column in columns:
        if has_plain_bytes(column):
            distinct, (codes,) = _code_rows([column])
            column = Coded(_as_list(distinct), codes)
        plain.append(column)
    values, found = _code_lists(name, [c.values if isinstance(c, Coded) else c for c in plain])
    return values, [
        codes[column.codes] if isinstance(column, Coded) else codes
        for column, codes in zip(plain, found, strict=True)
    ]


def _code_lists(name: str, lists: list[Any]) -> tuple[list[Any], list[Integers]]:
    interner = _core.tables.Interner()
    codes = [found for found in map(interner.add_strings, lists) if found is not None]
    if len(codes) == len(lists):
        return interner.strings(), codes
    index: defaultdict[Any, int] = defaultdict(count().__next__)
    with _hashing(name):
        codes = [np.fromiter(map(index.__getitem__, c), np.int64, len(c)) for c in lists]
    is_scalar = np.number | np.str_ | np.bool_
    return [label.item() if isinstance(label, is_scalar) else label for label in index], codes


@contextlib.contextmanager
def _hashing(name: str) -> Any:
    try:
        yield
    except TypeError as error:
        raise TypeError(f"{name} labels must be hashable: {error}") from None


def _sort(name: str, values: list[Any], codes: list[Integers]) -> _Encoded:
    order = _used(len(values), codes).tolist()
    with contextlib.suppress(TypeError):  # labels of mixed kinds keep their first order
        order = sorted(order, key=values.__getitem__)
    labels = tuple(map(values.__getitem__, order))
    kinds = set(map(type, labels))
    if float in kinds and any(label != label for label in labels):
        raise ValueError(f"a {name} label is NaN")
    is_own_index = kinds == {int} and labels == tuple(range(len(labels)))
    return Labels(range(len(labels)) if is_own_index else labels), _rank(order, len(values), codes)


def _used(n_codes: int, columns: list[Integers]) -> Integers:
    is_used = np.zeros(n_codes, bool)
    for column in columns:
        is_used[column] = True
    return np.flatnonzero(is_used)


def _rank(order: Any, n_codes: int, columns: list[Integers]) -> list[Any]:
    """The columns with each code replaced by its place in ``order``."""
    rank = np.empty(n_codes, np.int32)
    rank[order] = np.arange(len(order))
    return [rank.take(column) for column in columns]
