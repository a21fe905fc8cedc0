"""Tables on disk, packed or not."""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rlfast.files.delimited import Delimited
from rlfast.files.parquet import Parquet
from rlfast.files.table import HeaderScore, Table

# A gzipped file may unpack to the larger of these. Real tables shrink by less than 50 times.
_ALWAYS_UNPACKED = 256 << 20
_MOST_UNPACKED_PER_BYTE = 200


@contextmanager
def open_file(source: Any, score: HeaderScore, decimal: str | None) -> Iterator[Table]:
    """The table at a path or in an open file, whose first bytes tell its format."""
    with tempfile.TemporaryDirectory(prefix="rlfast-") as folder:
        scratch = Path(folder)
        if isinstance(source, str | os.PathLike):
            path, name = Path(source).expanduser(), os.fspath(source)
            if not path.is_file():
                with path.open("rb") as pipe:
                    path = _keep(pipe, scratch / "kept")
        else:
            path, name = _keep(source, scratch / "kept"), "the open file"
        if _begins(path, b"\x1f\x8b"):
            path = _unpack(path, name, scratch / "unpacked")
        if _begins(path, b"PK\x03\x04"):
            raise ValueError(f"{name} is a ZIP archive or a workbook; save the table as CSV")
        if _begins(path, b"PAR1\x15"):
            yield Parquet(path, name)
        else:
            yield Delimited(path, name, score, decimal, scratch)


def _keep(stream: Any, copy: Path) -> Path:
    """A copy of what can be read only once."""
    with copy.open("wb") as file:
        while block := stream.read(1 << 20):
            file.write(block.encode() if isinstance(block, str) else block)
    return copy


def _begins(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(mark)) == mark


def _unpack(path: Path, name: str, copy: Path) -> Path:
    """Unpacking first checks the file's sum and its size, and lets all cores parse it."""
    limit = max(_ALWAYS_UNPACKED, _MOST_UNPACKED_PER_BYTE * path.stat().st_size)
    try:
        with gzip.open(path) as packed, copy.open("wb") as file:
            while block := packed.read(1 << 20):
                file.write(block)
                if file.tell() > limit:
                    raise ValueError(
                        f"{name} unpacks to over {_MOST_UNPACKED_PER_BYTE} times its size; "
                        "if you trust it, unpack it first"
                    )
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{name} is cut short or damaged ({error})") from None
    return copy
