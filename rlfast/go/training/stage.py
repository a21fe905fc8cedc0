"""What the three network stages share: the optimizer, checkpoints and the loop over steps."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from rlfast import _atomic, _checks
from rlfast._progress import Progress
from rlfast._types import PathLike
from rlfast.go.training.folder import Metrics, reported
from rlfast.go.training.networks import PolicyNetwork

CHECKPOINT_SECONDS = 30
N_REPORTS = 10


def device_of(device: str | None) -> torch.device:
    """The named device, or for None the machine's accelerator if it has one."""
    if device is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise ValueError(f"PyTorch cannot use the device {device!r}: {error}") from None


def read_checkpoint(folder: PathLike, name: str) -> dict[str, Any]:
    """A stage's checkpoint. No code in the file is run."""
    path = Path(folder, name).expanduser()
    if not path.exists():
        raise ValueError(f"{path} is missing: run the {path.stem} stage first")
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:
        raise ValueError(f"{path} is not a checkpoint ({type(error).__name__})") from error


def policy_of(checkpoint: dict[str, Any], weights: Any = None) -> PolicyNetwork:
    """The policy in a checkpoint, or one of its shape with other ``weights``."""
    network = PolicyNetwork(checkpoint["recipe"]["width"], checkpoint["recipe"]["blocks"])
    network.load_state_dict(weights or checkpoint["network"])
    return network


def annealed(step: int, steps: int) -> float:
    """The share of the learning rate: a short rise, and a fall to 0 over the last 60%."""
    return min((step + 1) / (0.02 * steps + 1), 1, (steps - step) / (0.6 * steps))


class _Optimizer:
    """Muon for the convolutions, which needs fewer examples than Adam, and Adam for the rest."""

    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        matrices = [p for name, p in network.named_parameters() if name.endswith("matrix")]
        others = [p for name, p in network.named_parameters() if not name.endswith("matrix")]
        self.parts: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.Adam(others),
        )

    def set_rate(self, rate: float) -> None:
        for part in self.parts:
            part.param_groups[0]["lr"] = rate

    def zero_grad(self) -> None:
        for part in self.parts:
            part.zero_grad()

    def step(self) -> None:
        for part in self.parts:
            part.step()


class Stage:
    """A network in training, which takes up the checkpoint at ``path`` if there is one.

    Attributes:
        recipe: The settings that must not change between runs, the seed among them.
        done: The steps made so far, in this run and earlier ones.
        extra: Anything else that the stage keeps in its checkpoint.
    """

    def __init__(self, path: Path, recipe: dict[str, Any], seed: int | None) -> None:
        self._path = path
        self._saved = read_checkpoint(path.parent, path.name) if path.exists() else {}
        before = self._saved.get("recipe", {})
        self.recipe = recipe | {"seed": _checks.seed(before.get("seed") if seed is None else seed)}
        for name, value in before.items():
            if self.recipe.get(name) != value:
                raise ValueError(
                    f"{path} was trained with {name}={value!r}, not {self.recipe.get(name)!r}: "
                    "give the same, or use another folder"
                )
        self.extra: dict[str, Any] = self._saved.get("extra", {})
        self.done: int = self._saved.get("steps", 0)

    def adopt(self, network: nn.Module, weight_decay: float) -> torch.optim.Optimizer:
        """Put any saved weights in ``network``, and return its optimizer."""
        self._network, self._optimizer = network, _Optimizer(network, weight_decay)
        if "network" in self._saved:
            network.load_state_dict(self._saved["network"])
            for part, state in zip(self._optimizer.parts, self._saved["optimizer"], strict=True):
                part.load_state_dict(state)
        self._save()
        return cast(torch.optim.Optimizer, self._optimizer)

    def random(self, *stream: int) -> np.random.Generator:
        """A generator that depends on the seed and ``stream`` alone, so resuming repeats it."""
        return np.random.default_rng(np.random.SeedSequence(self.recipe["seed"], spawn_key=stream))

    def build(self, make: Callable[[], Any]) -> Any:
        """Call ``make`` with PyTorch's generator seeded, and leave that generator as it was."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.recipe["seed"])
            return make()

    def run(
        self,
        steps: int,
        rate: Callable[[int], float],
        learn: Callable[[int, np.random.Generator], object],
        measure: Callable[[], Metrics],
        progress: bool | None,
    ) -> Metrics:
        """Call ``learn(step, generator)`` for the steps that are left, and ``measure`` at times."""
        due = time.monotonic() + CHECKPOINT_SECONDS
        try:
            with Progress(steps, "steps", show=progress) as watch:
                for step in range(self.done, steps):
                    watch.report(step)
                    if step > 0 and step % max(steps // N_REPORTS, 50) == 0:
                        reported(self._path.stem, {"steps": step, **measure()})
                    self._optimizer.set_rate(rate(step))
                    learn(step, self.random(0, step))
                    self.done = step + 1
                    if time.monotonic() > due:
                        self._save()
                        due = time.monotonic() + CHECKPOINT_SECONDS
        finally:
            self._save()
        return reported(self._path.stem, {"steps": self.done, **measure()})

    def _save(self) -> None:
        state = {
            "recipe": self.recipe,
            "steps": self.done,
            "network": self._network.state_dict(),
            "optimizer": [part.state_dict() for part in self._optimizer.parts],
            "extra": self.extra,
        }
        with _atomic.replacing(self._path) as file:
            torch.save(state, file)


def in_chunks(*arrays: Any, rows: int = 512) -> Iterable[tuple[Any, ...]]:
    """Slices of some arrays, small enough for one pass through a network."""
    for first in range(0, len(arrays[0]), rows):
        yield tuple(array[first : first + rows] for array in arrays)
