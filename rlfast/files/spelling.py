"""What labels and numbers mean when they come as text."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlfast.mdp.encoding import Coded, code

# 12, 12.0 and 1.2e+01, but not 012, which is a name.
_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,39})(?:\.0*)?")
_SCIENTIFIC = re.compile(r"-?[0-9]\.[0-9]+[eE]\+?[0-9]{1,2}")
_WITH_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[,.][0-9]{3}")
_MOST_TYPED_LABELS = 100_000  # any more were written by a program


def has_decimal_comma(cell: str) -> bool:
    """Whether a cell is a number whose comma cannot be one between thousands."""
    return bool(_WITH_COMMA.fullmatch(cell.strip())) and not might_have_thousands(cell)


def might_have_thousands(cell: str) -> bool:
    """Whether a cell is like 1,234 or 1.234."""
    return bool(_THOUSANDS.fullmatch(cell.strip()))


def tidy_labels(columns: list[Any]) -> list[Any]:
    """A group of columns as integers if every label is one, and otherwise as clean text.

    Each column is an array of integers, or a ``Coded`` whose values the others share.
    """
    raw = next((column.values for column in columns if isinstance(column, Coded)), None)
    if raw is None:
        return columns
    texts = _clean(raw)
    if all(not text or _integer(text) is not None for text in texts):
        meanings = code("a", [_integer(text) for text in texts])
    else:
        columns = [c if isinstance(c, Coded) else _spelt(c) for c in columns]
        if texts == raw:
            return columns
        meanings = code("a", texts)
    return [
        Coded(meanings.values, meanings.codes[column.codes])
        if isinstance(column, Coded) and column.values is raw
        else column
        for column in columns
    ]


def look_alikes(labels: Sequence[Any]) -> list[tuple[str, str]]:
    """The pairs of words among the labels that differ only in case or a final period."""
    if len(labels) > _MOST_TYPED_LABELS:
        return []
    first: dict[str, str] = {}
    words = (s for s in labels if isinstance(s, str) and len(s) > 1 and s[:2].isalpha())
    pairs = ((first.setdefault(word.casefold().removesuffix("."), word), word) for word in words)
    return [(one, other) for one, other in pairs if one != other]


def split_label(labels: Sequence[Any]) -> tuple[Any, str] | None:
    """Two labels that a text file would hold as one: 2 and "2", or "b" and " b"."""
    known = set(labels)
    texts = [label for label in labels if isinstance(label, str)]
    has_others = len(texts) < len(known)
    for text in texts:
        if (bare := text.strip()) != text and bare in known:
            return bare, text
        if has_others and (number := _integer(bare)) is not None and number in known:
            return number, text
    return None


def _clean(raw: list[str]) -> list[str]:
    texts = list(map(str.strip, raw))
    if texts != raw:
        # In labels of one width, such as the boards "X  " and "  X", the spaces are the content.
        is_one_width = len(set(map(len, raw)) - {0}) == 1
        if is_one_width and len(set(texts) - {""}) < len(set(raw) - {""}) > 1:
            texts = raw
    if all(map(str.isascii, texts)):
        return texts
    return [unicodedata.normalize("NFC", text) for text in texts]


def _integer(text: str) -> int | None:
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    if _SCIENTIFIC.fullmatch(text) and (number := float(text)).is_integer() and abs(number) < 2**53:
        return int(number)
    return None


def _spelt(integers: Any) -> Coded:
    distinct, codes = np.unique(integers, return_inverse=True)
    return Coded(list(map(str, distinct.tolist())), codes)
