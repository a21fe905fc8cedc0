"""Imports of optional dependencies."""

import importlib
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    """Import ``module``, or say which extra of rlfast installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        if error.name != package:
            raise
        raise ModuleNotFoundError(
            f'this needs {package}: run pip install ".[{extra}]" in a checkout of rlfast',
            name=package,
        ) from None
