"""A thousand calls leave no memory, Python object, file or thread behind."""

import ctypes
import gc
import os
import platform
import sys

import pytest
from hard_use.catalogue import chosen, name_of

pytestmark = [
    pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it asks glibc's allocator"),
    pytest.mark.unsanitized,  # a sanitizer replaces that allocator
]

CALLS = 1000
# A quick call of each binding.
USUAL = """MDP.from_outcomes: text
solve: value_iteration
simulate: recorded
train: QLearning
train: Reinforce
train: binned cart-pole
Agent.observe: after act
mcts: Connect Four
Board.rollouts: 13x13
Program.predict""".splitlines()


class MallocFigures(ctypes.Structure):
    _fields_ = (
        ("_before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("_between", ctypes.c_size_t * 2),
        ("in_use", ctypes.c_size_t),
        ("_after", ctypes.c_size_t * 2),
    )


def holdings():
    """Python's blocks, malloc's smallest chunks of 32 bytes, and the open files and threads."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocFigures
    figures = mallinfo()
    return {
        "blocks": sys.getallocatedblocks(),
        "chunks": (figures.mapped + figures.in_use) // 32,
        "handles": sum(len(os.listdir(f"/proc/self/{kind}")) for kind in ("fd", "task")),  # noqa: PTH208
    }


def growth(call):
    """What a thousand calls add, of each kind that grows by one in two calls or more."""
    before = holdings()
    for _ in range(CALLS):
        call()
    added = {kind: count - before[kind] for kind, count in holdings().items()}
    return {kind: count for kind, count in added.items() if count > CALLS / 2}


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.mark.parametrize("case", chosen(USUAL, lambda case: not case.is_slow), ids=name_of)
def test_a_thousand_calls_leak_nothing(case):
    def call():
        case.prepare(case.size.small)()  # on new inputs, which a cache must not keep alive

    call()
    assert not (growth(call) and growth(call))  # a cache that is bounded stops growing


def test_a_leak_would_be_seen():
    kept = []
    assert "blocks" in growth(lambda: kept.append(object()))
    assert "chunks" in growth(lambda: kept.append(bytes(600)))
