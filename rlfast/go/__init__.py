"""Go: the board, game records, an engine, and the four stages that train one.

The board needs nothing more than rlfast. Records and the engine need the ``go`` extra, and the
stages that train a network need ``go-train``.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rlfast._extras import import_extra
from rlfast.go.board import Board
from rlfast.go.engine import Engine
from rlfast.go.features import PLANES, planes, transform
from rlfast.go.gtp import GtpError, GtpServer
from rlfast.go.matches import Match, match
from rlfast.go.model import Model, load_model
from rlfast.go.patterns import TRAITS, Patterns
from rlfast.go.points import BLACK, WHITE
from rlfast.go.scoring import dead_stones
from rlfast.go.sgf import Collection, Record, SetAside, read_sgf, write_sgf
from rlfast.go.training.records import make_records
from rlfast.go.training.rollout_policy import learn_patterns

if TYPE_CHECKING:
    from rlfast.go.training.assembly import assemble as assemble
    from rlfast.go.training.imitation import imitate as imitate
    from rlfast.go.training.pipeline import train as train
    from rlfast.go.training.reinforcement import reinforce as reinforce
    from rlfast.go.training.value import fit_value as fit_value

__all__ = [
    "BLACK",
    "PLANES",
    "TRAITS",
    "WHITE",
    "Board",
    "Collection",
    "Engine",
    "GtpError",
    "GtpServer",
    "Match",
    "Model",
    "Patterns",
    "Record",
    "SetAside",
    "dead_stones",
    "learn_patterns",
    "load_model",
    "make_records",
    "match",
    "planes",
    "read_sgf",
    "transform",
    "write_sgf",
]

# These load PyTorch, and so wait until they are used.
_STAGE_MODULES = {
    "assemble": "assembly",
    "fit_value": "value",
    "imitate": "imitation",
    "reinforce": "reinforcement",
    "train": "pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _STAGE_MODULES:
        raise AttributeError(f"module 'rlfast.go' has no attribute {name!r}")
    import_extra("torch", "go-train")
    return getattr(import_module(f"rlfast.go.training.{_STAGE_MODULES[name]}"), name)
