from __future__ import annotations

from . import batch, compose, go, gradient, learn, model, plan, search, simulated, simulator, tables

__all__: list[str] = [
    "active_level",
    "batch",
    "compose",
    "go",
    "gradient",
    "learn",
    "model",
    "plan",
    "search",
    "set_active_level",
    "simulated",
    "simulator",
    "supported_levels",
    "tables",
]

def active_level() -> str: ...
def set_active_level(name: str) -> None: ...
def supported_levels() -> list[str]: ...

__version__: str = "0.1.0"
