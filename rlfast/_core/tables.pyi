from __future__ import annotations

import collections.abc
import types
import typing

import numpy
import numpy.typing

__all__: list[str] = ["Interner", "gather"]

class Interner:
    def __init__(self) -> None: ...
    def add_rows(
        self, rows: typing.Annotated[numpy.typing.ArrayLike, numpy.uint8]
    ) -> numpy.typing.NDArray[numpy.int64]:
        """
        The code of each row of bytes.
        """
    def add_strings(self, strings: typing.Any) -> numpy.typing.NDArray[numpy.int64] | None:
        """
        The codes, or None unless all are str.
        """
    def bytes(self) -> bytes: ...
    def strings(self) -> list[str]: ...

def gather(
    stream: types.CapsuleType,
    interners: collections.abc.Sequence[Interner],
    find_integers: bool,
    max_rows: typing.SupportsInt | typing.SupportsIndex,
    progress: typing.Any,
) -> list[tuple[numpy.ndarray, bool]]:
    """
    Each column of an Arrow stream, and whether it holds codes.
    """
