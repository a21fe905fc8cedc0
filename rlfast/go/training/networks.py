"""The policy and value networks: small residual towers over the feature planes."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from rlfast.go.features import PLANES, Words, unpack


class _Convolution(nn.Module):
    """A 3x3 convolution whose weight is a matrix, which is what the Muon optimizer takes."""

    def __init__(self, inputs: int, outputs: int, gain: float = 2**0.5) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(outputs, 9 * inputs) * gain / (9 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        weight = torch.unflatten(self.matrix, 1, (3, 3, -1)).permute(0, 3, 1, 2)
        return functional.conv2d(x, weight, self.bias, padding=1)


class _Block(nn.Module):
    """Two convolutions and a shortcut. The last block's mean gives each point the whole board."""

    def __init__(self, width: int, is_global: bool) -> None:
        super().__init__()
        self.first = _Convolution(width, width)
        self.second = _Convolution(width, width, gain=0.1)
        self.overview = nn.Linear(width, width) if is_global else None

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.first(x)
        if self.overview is not None:
            hidden = hidden + self.overview(_mean(x))[:, :, None, None]
        return torch.relu_(self.second(torch.relu_(hidden)).add_(x))


class _Tower(nn.Module):
    """From planes to a number for each point and some for the whole board."""

    def __init__(self, width: int, blocks: int, n_overall: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _Convolution(len(PLANES), width),
            nn.ReLU(inplace=True),
            *(_Block(width, is_global=i == blocks - 1) for i in range(blocks)),
        )
        self.by_point = nn.Linear(width, 1)
        self.overall = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, n_overall)
        )

    def outputs(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        kind = planes.device.type
        is_halved = _has_bfloat16(kind) and not torch.onnx.is_in_onnx_export()
        with torch.autocast(kind, torch.bfloat16, enabled=is_halved):
            x = self.body(planes)
            by_point, mean = self.by_point(x.permute(0, 2, 3, 1)), _mean(x)
        return by_point.flatten(1).float(), self.overall(mean.float())


class PolicyNetwork(_Tower):
    """From (N, 32, size, size) planes to (N, size² + 1) logits."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__(width, blocks, 1)

    def forward(self, planes: Tensor) -> Tensor:
        return torch.cat(self.outputs(planes), dim=1)


class ValueNetwork(_Tower):
    """From planes to the mover's expected lead in area, how sharp that forecast is, and ownership.

    The value is tanh(sharpness · (lead + the komi that the mover gets)), so one network serves
    every komi near the one of its games. Ownership is given as logits.
    """

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__(width, blocks, 2)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        ownership, overall = self.outputs(planes)
        lead = torch.tanh(ownership / 2).sum(1) + 4 * overall[:, 0]
        return lead, functional.softplus(overall[:, 1]) / 8, ownership


def as_input(words: Words, network: nn.Module) -> Tensor:
    """The planes of some positions, on a network's device."""
    return torch.from_numpy(unpack(words)).to(next(network.parameters()).device).float()


def _mean(x: Tensor) -> Tensor:
    return functional.adaptive_avg_pool2d(x, 1).flatten(1)


@cache
def _has_bfloat16(device_type: str) -> bool:
    """Whether the hardware computes in bfloat16, which about doubles its speed."""
    if device_type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device_type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
