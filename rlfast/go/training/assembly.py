"""Stage 4: the trained parts become one model, on which the search plays."""

import io
import warnings
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from rlfast import _archive, _checks
from rlfast._extras import import_extra
from rlfast._types import PathLike
from rlfast.go.engine import Engine
from rlfast.go.features import PLANES
from rlfast.go.matches import match
from rlfast.go.model import Model
from rlfast.go.training import folder as files
from rlfast.go.training.folder import Metrics, reported
from rlfast.go.training.networks import ValueNetwork
from rlfast.go.training.stage import policy_of, read_checkpoint


def assemble(
    folder: PathLike,
    *,
    test_games: int = 20,
    simulations: int = 200,
    mix: float = 0.5,
    seed: int | None = None,
    progress: bool | None = None,
) -> Metrics:
    """Stage 4: write ``model.rlfast`` in a training folder, and test the search on it.

    The priors are the imitation policy's, which spreads them wider than the reinforced one does.
    The other arguments are as in ``imitate``.

    Args:
        test_games: The games of the search against the policy network alone.
        simulations: The search's budget for each move of those.
        mix: Its λ.

    Returns:
        The search's win rate.
    """
    test_games, seed = _checks.integer("test_games", test_games, 1), _checks.seed(seed)
    imitation, trained = (read_checkpoint(folder, n) for n in (files.IMITATION, files.VALUE))
    recipe, home = imitation["recipe"], Path(folder).expanduser()
    size = recipe["size"]
    value = ValueNetwork(recipe["width"], recipe["blocks"])
    value.load_state_dict(trained["network"])
    model = Model(
        size,
        _archive.load(home / files.PATTERNS),
        _to_onnx(policy_of(imitation), size, ["logits"]),
        _to_onnx(value, size, ["lead", "sharpness", "ownership"]),
    )
    model.save(home / files.MODEL)

    search = Engine(model, simulations=simulations, mix=mix, seed=seed)
    alone = Engine(model, simulations=0, seed=seed)
    played = match(
        search, alone, games=test_games, size=size, komi=recipe["komi"], progress=progress
    )
    metrics = {"test games": test_games, "win rate against the policy alone": played.win_rate}
    return reported("search", metrics)


def _to_onnx(network: torch.nn.Module, size: int, outputs: list[str]) -> NDArray[np.uint8]:
    import_extra("onnx", "go-train")
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but needs no onnxscript.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (torch.zeros(2, len(PLANES), size, size),),
            file,  # type: ignore[arg-type]
            input_names=["planes"],
            output_names=outputs,
            dynamic_axes={name: {0: "positions"} for name in ["planes", *outputs]},
            dynamo=False,
        )
    return np.frombuffer(file.getvalue(), np.uint8)
