"""New functions from the sub-chains that keep turning up."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rlfast import _checks
from rlfast.compose.functions import Function, flattened
from rlfast.compose.library import Library
from rlfast.compose.program import Program
from rlfast.compose.result import Found

_LONGEST = 12

type _Chain = tuple[Function, ...]


def mine(
    examples: Iterable[Program | Found] | Program | Found, *, count: int = 4, min_uses: int = 2
) -> Library:
    """Functions of cost 1 that each stand for a frequent sub-chain, to add to a library.

    The sub-chain that would save the most steps is taken first, and its uses then count for no
    other. Steps match only if their constants do.

    Args:
        examples: Programs, or search results, whose best programs are used.
        count: The most functions to make.
        min_uses: How often a sub-chain must occur.
    """
    _checks.integer("count", count)
    _checks.integer("min_uses", min_uses, 1)
    if isinstance(examples, Program | Found):
        examples = [examples]
    chains = [chain for example in examples for chain in _chains_in(example)]
    mined: dict[str, Function] = {}
    while len(mined) < count:
        candidates = Counter(part for chain in chains for part in _sub_chains(chain))
        frequent = [part for part, uses in candidates.items() if uses >= min_uses]
        if not frequent:
            break
        best = max(frequent, key=lambda part: (candidates[part] * (len(part) - 1), len(part)))
        name = "_".join(step.name for step in best)
        while name in mined:  # the same functions with other constants
            name += "'"
        mined[name] = _as_function(name, best)
        chains = [rest for chain in chains for rest in _around(chain, best)]
    return Library(mined.values())


def _chains_in(example: Program | Found) -> Iterator[_Chain]:
    """The runs of steps between starts, joins and choices of some columns."""
    program = example.best if isinstance(example, Found) else example
    if not isinstance(program, Program):
        raise TypeError(f"mine takes programs and search results, not {type(program).__name__}")
    chain: _Chain = ()
    for step in flattened(program.steps):
        if step.takes == "pair" or step._op in ("input", "select"):
            yield chain
            chain = ()
        else:
            chain += (step,)
    yield chain


def _sub_chains(chain: _Chain) -> Iterator[_Chain]:
    """Each sub-chain of two steps or more, leaving out a use that overlaps the one before."""
    free_from: dict[_Chain, int] = {}
    for start in range(len(chain)):
        for end in range(start + 2, min(start + _LONGEST, len(chain)) + 1):
            if free_from.get(part := chain[start:end], 0) <= start:
                free_from[part] = end
                yield part


def _around(chain: _Chain, part: _Chain) -> Iterator[_Chain]:
    """What is left of a chain between the uses of a part."""
    for start in range(len(chain)):
        if chain[start : start + len(part)] == part:
            yield chain[:start]
            yield from _around(chain[start + len(part) :], part)
            return
    yield chain


def _as_function(name: str, parts: _Chain) -> Function:
    takes = next((step.takes for step in parts if step.takes != "any"), "any")
    gives = next((step.gives for step in reversed(parts) if step.gives != "any"), "any")
    sentence = f"Apply {', then '.join(step.name for step in parts)}."
    return Function(
        name, sentence, takes, gives, decides=parts[-1].decides, _op="sequence", _parts=parts
    )
