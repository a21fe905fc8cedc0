"""``load`` on well-formed files with wrong contents: what it accepts can be used and saved.

Checksums stop changed bytes at the door, so the input is a recipe: a byte that picks a file of
``tests/saved``, then edits of five bytes each to its record and its arrays.
"""

import contextlib
import copy
import struct
import tempfile
import warnings
from functools import cache
from pathlib import Path

import numpy as np

import rlfast as rl
from rlfast import _container

FILES = sorted((Path(__file__).parents[1] / "saved").glob("*.rlfast"))
EDIT = struct.Struct("<BHBB")
NUMBERS = [0, 1, -1, 2, 7, 255, 10**6, 2**31 - 1, -(2**31), 2**40, 2**63 - 1, 0.5, 1e308]
NUMBERS += [np.nan, np.inf]
VALUES = [*NUMBERS, 10**30, None, True, "", "x", [], [0], {"tuple": []}, {"dict": [[], []]}]
RESHAPINGS = [
    lambda array: array[:0],
    lambda array: array[1:],
    lambda array: array[::-1],
    lambda array: array[..., :-1],
    lambda array: array[None],
    lambda array: array.ravel(),
    lambda array: np.concatenate([array, array]),
    lambda array: np.zeros_like(array),
    lambda array: array.astype(np.int8),
    lambda array: array.astype(np.float64),
    lambda array: array.astype(array.dtype.newbyteorder()),
]
ROWS = np.linspace(-1, 1, 40).reshape(8, 5)
USES = [
    lambda it: it.to_frame(),
    lambda it: it.action(it.states[0]),
    lambda it: it.resume(steps=50),
    lambda it: it.rerun(0, 0),
    lambda it: it.best(),
    lambda it: it.result(),
    lambda it: it.to_mdp(),
    lambda it: it.summary(),
    lambda it: it.explain(),
    lambda it: it.predict(ROWS),
    lambda it: rl.solve(it, gamma=0.5),
    lambda it: rl.train(it, rl.QLearning(gamma=0.9), steps=50, seed=0),
]


def seeds():
    return [bytes([number]) + bytes(EDIT.size) for number in range(len(FILES))]


@cache
def parts_of(path):
    with path.open("rb") as file:
        return _container.read(file)


def places_in(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 40)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


def edit(content, arrays, kind, where, cell, value):
    if kind % 6 in (1, 2, 3):
        places = list(places_in([content]))[1:] or [([0], 0)]
        node, key = places[where % len(places)]
        other, other_key = places[(where + cell) % len(places)]
        if kind % 6 == 1:
            node[key] = copy.deepcopy(VALUES[value % len(VALUES)])
        elif kind % 6 == 2:
            node[key] = copy.deepcopy(other[other_key])
        else:
            del node[key]
    elif kind % 6 and arrays:
        array = np.atleast_1d(arrays[number := where % len(arrays)])
        with np.errstate(all="ignore"):
            if kind % 6 == 4:
                arrays[number] = RESHAPINGS[value % len(RESHAPINGS)](array)
            elif array.size:
                wrong = np.array(NUMBERS[value % len(NUMBERS)]).astype(array.dtype)
                array.flat[cell * (1 + array.size // 256) % array.size] = wrong


@cache
def uses_of(path):
    """The uses that work on the file as it was saved."""

    def works(use):
        with contextlib.suppress(AttributeError, TypeError, ValueError):
            return use(rl.load(path)) is not None

    return [repr, *filter(works, USES)]


def read(data):
    original = FILES[int.from_bytes(data[:1]) % len(FILES)]
    content, arrays = copy.deepcopy(parts_of(original))
    for start in range(1, min(len(data) - EDIT.size + 1, 4 * EDIT.size), EDIT.size):
        edit(content, arrays, *EDIT.unpack_from(data, start))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        with (path := Path(folder, "forged.rlfast")).open("wb") as file:
            _container.write(file, content, arrays)
        try:
            loaded = rl.load(path)
        except ValueError:
            return
        for use in uses_of(original):
            with contextlib.suppress(ValueError, ArithmeticError, RuntimeError):
                use(loaded)
        with contextlib.suppress(FloatingPointError):  # an agent that has diverged says so
            loaded.save(path)
        rl.load(path)
