"""Sets of functions to search over."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

from rlfast import _checks
from rlfast._archive import Saveable
from rlfast.compose.functions import START, Function, checked_cost
from rlfast.compose.program import Program

MAX_FUNCTIONS = 10_000


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Library(Saveable):
    """Functions with distinct names. ``library + more`` adds a function, a list or a library."""

    functions: tuple[Function, ...]

    def __init__(self, functions: Iterable[Function]) -> None:
        if isinstance(functions, str) or not isinstance(functions, Iterable):
            raise TypeError(
                "a library is a list of Functions, such as compose.basic_library() returns, "
                f"not {functions!r:.60}"
            )
        by_name: dict[str, Function] = {}
        for function in functions:
            if not isinstance(function, Function):
                raise TypeError(
                    f"a library holds Functions, not {type(function).__name__}: "
                    "make one with compose.function(...)"
                )
            known = by_name.setdefault(function.name, function)
            if function.name == START.name:
                raise ValueError(f"the name {START.name!r} is kept for the start of a chain")
            if known != function or known._code is not function._code:
                raise ValueError(f"two different functions are named {function.name!r}")
        _checks.integer("the number of functions", len(by_name), 0, MAX_FUNCTIONS)
        object.__setattr__(self, "functions", tuple(by_name.values()))

    @property
    def names(self) -> tuple[str, ...]:
        """The functions' names, in order."""
        return tuple(function.name for function in self)

    def __iter__(self) -> Iterator[Function]:
        return iter(self.functions)

    def __len__(self) -> int:
        return len(self.functions)

    def __contains__(self, name: object) -> bool:
        return name in self.names or name in self.functions

    def __getitem__(self, name: str) -> Function:
        return self.functions[self.names.index(_checks.one_of("a function", name, self.names))]

    def __add__(self, more: Function | Iterable[Function]) -> Library:
        return Library([*self, *(more if isinstance(more, Iterable) else [more])])

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it never changes, and compiled code cannot be copied

    def __repr__(self) -> str:
        return f"<Library of {', '.join(self.names)}>"

    def without(self, *names: str) -> Library:
        """This library, less some functions."""
        unwanted = [self[name] for name in names]
        return Library(function for function in self if function not in unwanted)

    def with_costs(self, costs: Mapping[str, float]) -> Library:
        """This library, with other costs for some functions."""
        changed = {
            name: dataclasses.replace(self[name], cost=checked_cost(cost))
            for name, cost in costs.items()
        }
        return Library(changed.get(function.name, function) for function in self)

    def program(self, *steps: str | Function, columns: int | Sequence[str] = 2) -> Program:
        """A program written by hand, with its steps in the order applied.

        The name "x" starts another chain, and a join takes the ends of the two latest chains.

        Args:
            steps: Names, or functions from ``Function.bind``.
            columns: How many columns X has, or their names.
        """
        functions = [
            step if isinstance(step, Function) else START if step == START.name else self[step]
            for step in steps
        ]
        return Program(tuple(functions), columns if isinstance(columns, int) else tuple(columns))
