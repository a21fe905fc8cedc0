"""The benchmark's catalogue of every public call, and a way to compare what the calls return."""

import dataclasses
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from rlfast._archive import Saveable

# Last, so that the checkout does not hide an installed rlfast.
sys.path.append(str(Path(__file__).parents[2]))
from bench.surface import TOPICS, cases_of
from bench.surface.case import Case, Size

__all__ = ["Case", "Size"]

IS_THOROUGH = bool(os.environ.get("RLFAST_THOROUGH"))


def cases(topics=TOPICS):
    return [case for topic in topics for case in cases_of(topic)]


def chosen(names, thorough):
    """The cases with these names, or in a thorough run all those for which `thorough` holds."""
    if IS_THOROUGH:
        return [case for case in cases() if case.name in names or thorough(case)]
    by_name = {case.name: case for case in cases()}
    return [by_name[name] for name in names]


def name_of(case):
    return case.name


def essence(value):
    """Plain data that is equal for equal results, NaN included."""
    if isinstance(value, Saveable):
        return essence(value._to_record())
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.shape, value.tobytes()
    if isinstance(value, Mapping):
        return essence(list(value.items()))
    if isinstance(value, list | tuple):
        return list(map(essence, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return essence([getattr(value, field.name) for field in dataclasses.fields(value)])
    if hasattr(value, "to_dict"):
        return essence(value.to_dict("list"))
    if hasattr(value, "tolist"):
        return repr(value.tolist())
    return re.sub(r" at 0x\w+", "", repr(value))
