"""All four stages in one call."""

import inspect
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rlfast import _checks
from rlfast._types import PathLike
from rlfast.go.model import Model, load_model
from rlfast.go.training import folder as files
from rlfast.go.training.assembly import assemble
from rlfast.go.training.imitation import imitate
from rlfast.go.training.records import make_records
from rlfast.go.training.reinforcement import reinforce
from rlfast.go.training.stage import device_of
from rlfast.go.training.value import fit_value


def train(
    folder: PathLike,
    records: PathLike | Iterable[PathLike] | None = None,
    *,
    size: int = 9,
    komi: float = 7.5,
    effort: float = 1.0,
    engine: str | None = None,
    width: int = 32,
    blocks: int = 3,
    jobs: int | None = None,
    device: str | None = None,
    seed: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Run the four stages, and return the model. Calling it again goes on from where it stopped.

    The other arguments are as in ``imitate``.

    Args:
        records: SGF files or folders. For None, ``make_records`` makes some in the folder.
        effort: A factor on every stage's usual number of games and steps.
        engine: As in ``make_records``.
        jobs: The joblib workers that play games. None means one for each core.
    """
    effort = _checks.real("effort", effort, 0, 100, above=True)
    device_of(device)  # a bad one should not wait for the records

    def scaled(stage: Callable[..., Any], *names: str) -> dict[str, Any]:
        usual = inspect.signature(stage).parameters
        amounts = {name: max(math.ceil(effort * usual[name].default), 4) for name in names}
        return amounts | {"seed": seed, "progress": progress}

    home = Path(folder).expanduser()
    rules: dict[str, Any] = {"size": size, "komi": komi}
    if records is None:
        amounts = scaled(make_records, "games")
        records = make_records(home / files.RECORDS, engine=engine, jobs=jobs, **rules, **amounts)
    amounts = scaled(imitate, "steps")
    imitate(home, records, width=width, blocks=blocks, device=device, **rules, **amounts)
    # Its batches are too small to be worth sending to other processes.
    reinforce(home, device=device, **scaled(reinforce, "steps", "test_games"))
    fit_value(home, jobs=jobs, device=device, **scaled(fit_value, "games", "steps"))
    assemble(home, **scaled(assemble, "test_games"))
    return load_model(home / files.MODEL)
