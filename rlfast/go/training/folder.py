"""What the stages keep in a training folder, and how they report."""

import logging
from pathlib import Path
from typing import Any

from rlfast import _checks
from rlfast._extras import import_extra
from rlfast._types import PathLike

type Metrics = dict[str, float]

RECORDS = "records"
PATTERNS = "patterns.rlfast"
IMITATION = "imitation.pt"
REINFORCE = "reinforce.pt"
VALUE_GAMES = "value-games"
VALUE = "value.pt"
MODEL = "model.rlfast"

_log = logging.getLogger("rlfast.go")


def made(folder: PathLike, *parts: str) -> Path:
    """A folder, which is made if it is missing."""
    path = Path(folder, *parts).expanduser()
    path.mkdir(parents=True, exist_ok=True)
    return path


def reported(stage: str, metrics: Metrics) -> Metrics:
    """Log some metrics to the ``rlfast.go`` logger, and return them."""
    shown = (f"{k} {v:,}" if isinstance(v, int) else f"{k} {v:.3f}" for k, v in metrics.items())
    _log.info("%s: %s", stage, ", ".join(shown))
    return metrics


def n_workers(jobs: object) -> int:
    """A checked number of joblib workers; None means one for each core."""
    return _checks.threads(None) if jobs is None else _checks.integer("jobs", jobs, 1, 1024)


def fan_out(jobs: object, function: Any, arguments: Any, prefer: str | None = None) -> Any:
    """The results of ``function(*each)`` in order, from as many joblib workers as ``jobs``."""
    joblib = import_extra("joblib", "go-train")
    parallel = joblib.Parallel(n_workers(jobs), return_as="generator", prefer=prefer)
    return parallel(joblib.delayed(function)(*each) for each in arguments)
