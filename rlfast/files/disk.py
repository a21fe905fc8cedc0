"""Tables on disk, packed or not."""

import gzip
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rlfast._types import PathLike
from rlfast.files.delimited import Delimited
from rlfast.files.parquet import Parquet
from rlfast.files.table import HeaderScore, Table

# A gzipped file may unpack to the larger of these. Real tables shrink by less than 50 times.
_ALWAYS_UNPACKED = 256 << 20
_MOST_UNPACKED_PER_BYTE = 200


@contextmanager
def open_file(source: PathLike, score: HeaderScore, decimal: str | None) -> Iterator[Table]:
    """The table in a file, whose first bytes tell its format."""
    path, name = Path(source).expanduser(), os.fspath(source)
    with tempfile.TemporaryDirectory(prefix="rlfast-") as folder:
        scratch = Path(folder)
        if not path.is_file():  # a pipe can be read only once
            with path.open("rb") as pipe, (path := scratch / "piped").open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
        if _begins(path, b"\x1f\x8b"):
            path = _unpack(path, name, scratch / "unpacked")
        if _begins(path, b"PK\x03\x04"):
            raise ValueError(f"{name} is a ZIP archive or a workbook; save the table as CSV")
        if _begins(path, b"PAR1\x15"):
            yield Parquet(path, name)
        else:
            yield Delimited(path, name, score, decimal, scratch)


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
