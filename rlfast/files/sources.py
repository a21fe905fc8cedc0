"""From a path or a data frame to the ``Table`` that reads it."""

import io
import os
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from rlfast import _checks
from rlfast.files.frames import Frame
from rlfast.files.table import HeaderScore, Table


def open_table(
    source: Any, score: HeaderScore, decimal: str | None
) -> AbstractContextManager[Table]:
    """The table in a file or a data frame."""
    if decimal is not None:
        _checks.one_of("decimal", decimal, [".", ","])
    if not isinstance(source, str | os.PathLike | io.IOBase):
        return nullcontext(Frame(source))
    from rlfast.files.disk import open_file

    return open_file(source, score, decimal)
