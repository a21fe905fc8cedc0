"""The saved file: an uncompressed ZIP archive of one JSON document and some ``.npy`` arrays."""

import json
import math
import os
import zipfile
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

VERSION = 1
_DOCUMENT = "rlfast.json"
_FIRST_NAME = slice(30, 30 + len(_DOCUMENT))  # where ZIP puts the name of the first member


def write(file: BinaryIO, content: Any, arrays: Sequence[Any]) -> None:
    """Write JSON data and the arrays that it refers to by position."""
    with zipfile.ZipFile(file, "w") as archive:
        document = json.dumps({"version": VERSION, "content": content}, separators=(",", ":"))
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(array, order="C"), (1, 0), allow_pickle=False)


class Refused(Exception):
    """The file is not one that this release reads. The message continues the file's name."""


def read(file: BinaryIO) -> tuple[Any, list[Any]]:
    """What ``write`` was given. Nothing is unpacked, so memory follows the size of the file."""
    if file.read(_FIRST_NAME.stop)[_FIRST_NAME] != _DOCUMENT.encode():
        raise Refused("is not a file that rlfast saved")
    size = file.seek(0, os.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            is_packed = any(member.compress_type != zipfile.ZIP_STORED for member in members)
            if is_packed or sum(member.file_size for member in members) > size:
                raise Refused("unpacks to more than its size, which no file saved by rlfast does")
            document = json.loads(archive.read(_DOCUMENT))
            if document["version"] > VERSION:
                raise Refused(
                    f"has format {document['version']}, from a newer rlfast; "
                    f"this release reads up to format {VERSION}"
                )
            arrays = [_read_array(archive, f"{number}.npy") for number in range(len(members) - 1)]
            return document["content"], arrays
    except (zipfile.BadZipFile, EOFError, OSError) as error:
        raise Refused(f"is cut short or damaged ({error})") from error


def _read_array(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        expected = member.tell() + math.prod(shape) * dtype.itemsize
        if not dtype.itemsize or expected != archive.getinfo(name).file_size:
            raise ValueError(f"{name} does not hold an array of shape {shape}")
        member.seek(0)
        return np.asarray(npy.read_array(member, allow_pickle=False), order="C")
