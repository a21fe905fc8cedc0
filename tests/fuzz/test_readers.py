"""A short, seeded run of each fuzzed reader; ``__main__.py`` makes the long ones."""

import importlib
import random
from pathlib import Path

import pytest

READERS = sorted(
    path.stem for path in Path(__file__).parent.glob("[!_]*.py") if path.stem != "test_readers"
)


def mutated(seeds, rng):
    data = bytearray(rng.choice(seeds))
    for _ in range(rng.randint(1, 3)):
        other = rng.choice(seeds)
        here, there = rng.randint(0, len(data)), rng.randint(0, len(other))
        piece = rng.choice([rng.randbytes(rng.randint(0, 2)), other[there : there + 8]])
        data[here : here + rng.choice([0, len(piece), 8])] = piece
    return bytes(data)


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_input_is_read_rightly_or_refused(name):
    reader = importlib.import_module(f"fuzz.{name}")
    seeds, rng = reader.seeds(), random.Random(0)
    for data in [*seeds, *(mutated(seeds, rng) for _ in range(100))]:
        reader.read(data)
