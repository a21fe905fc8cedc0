"""Users' arrays as tensors on a module's device."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


class Device:
    """Where a module's tensors live, and which types it takes."""

    def __init__(self, module: nn.Module) -> None:
        if not isinstance(module, nn.Module):
            raise TypeError(f"policy must be a torch.nn.Module, not {type(module).__name__}")
        self._module = module
        like = next(module.parameters(), torch.empty(0))
        self._device, self._dtype = like.device, like.dtype

    def observations(self, values: Tensor) -> Tensor:
        """In the module's type, unless they are integers and it has an embedding."""
        if values.is_floating_point():
            return values.to(self._device, self._dtype)
        are_indices = values.dtype != torch.bool and self._has_embedding
        return values.to(self._device).to(torch.long if are_indices else self._dtype)

    def targets(self, values: Tensor) -> Tensor:
        """Real numbers in at least single precision, and others as they are."""
        wide = torch.promote_types(self._dtype, torch.float32)
        return values.to(self._device, wide if values.is_floating_point() else None)

    @cached_property
    def _has_embedding(self) -> bool:
        return any(isinstance(m, nn.Embedding | nn.EmbeddingBag) for m in self._module.modules())


class Columns:
    """Observations and other columns of their length, which are moved as they are asked for."""

    def __init__(self, module: nn.Module, *, observations: Any, **others: Any) -> None:
        self._device = Device(module)
        self._observations = as_tensor(observations)
        self._others = {name: as_tensor(c) for name, c in others.items() if c is not None}
        self.size = len(self._observations)
        for name, column in self._others.items():
            if column.shape[:1] != (self.size,):
                shape = tuple(column.shape)
                raise ValueError(f"{name} has shape {shape} for {self.size:,} observations")

    def rows(self, which: slice | Tensor) -> dict[str, Tensor]:
        """Some rows of each column, on the module's device."""
        rows = {name: self._device.targets(c[which]) for name, c in self._others.items()}
        return rows | {"observations": self._device.observations(self._observations[which])}


def as_tensor(values: Any) -> Tensor:
    """A tensor without gradients, which may share memory with ``values``."""
    if isinstance(values, Tensor):
        return values.detach()
    array = np.asarray(values)
    if min(array.strides, default=0) < 0:
        array = array.copy()
    return torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["W", "A"]))
