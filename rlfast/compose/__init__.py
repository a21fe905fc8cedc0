"""Finds a short chain of named functions that fits data, and says in words what it does."""

from typing import TYPE_CHECKING, Any

from rlfast.compose.catalogue import basic_library, default_library, joins
from rlfast.compose.classifying import classify
from rlfast.compose.decisions import DecisionList
from rlfast.compose.functions import Function, function
from rlfast.compose.library import Library
from rlfast.compose.mining import mine
from rlfast.compose.program import Program
from rlfast.compose.result import Found
from rlfast.compose.searching import search

if TYPE_CHECKING:
    from rlfast.compose.estimators import CompositionClassifier as CompositionClassifier
    from rlfast.compose.estimators import CompositionRegressor as CompositionRegressor

# The estimators are left out, so that `import *` works without scikit-learn.
__all__ = [
    "DecisionList",
    "Found",
    "Function",
    "Library",
    "Program",
    "basic_library",
    "classify",
    "default_library",
    "function",
    "joins",
    "mine",
    "search",
]


def __getattr__(name: str) -> Any:
    if name in ("CompositionClassifier", "CompositionRegressor"):
        from rlfast._extras import import_extra

        import_extra("sklearn", "sklearn")
        from rlfast.compose import estimators

        return getattr(estimators, name)
    raise AttributeError(f"module 'rlfast.compose' has no attribute {name!r}")
