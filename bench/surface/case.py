"""What the catalogue is made of."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

Call = Callable[[], Any]


class Size(NamedTuple):
    """What a case's size counts. At `endless`, the call would go on for many minutes."""

    unit: str
    small: int
    usual: int
    endless: int | None = None


FIXED = Size("", 1, 1)


class Case(NamedTuple):
    """A public name, with any variant after a colon, and a function from a size to a ready call."""

    name: str
    size: Size
    prepare: Callable[[int], Call]
    changes_input: bool = False  # so a ready call serves once, and on one thread
    is_slow: bool = False  # even at the small size


def fixed(name: str, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Case:
    """A call that has no size."""
    return Case(name, FIXED, lambda _: partial(function, *arguments, **options))


def member(
    name: str, size: Size, make: Callable[[int], Any], /, *arguments: Any, **options: Any
) -> Case:
    """The method or property that `name` names, of what `make` gives for a size."""
    attribute = name.partition(":")[0].rpartition(".")[2]

    def prepare(n: int) -> Call:
        owner = make(n)
        if inspect.isfunction(inspect.getattr_static(owner, attribute)):
            return partial(getattr(owner, attribute), *arguments, **options)
        return partial(getattr, owner, attribute)

    return Case(name, size, prepare)


def members(kind: str, size: Size, make: Callable[[int], Any], names: str) -> list[Case]:
    """Properties, and methods that need no argument."""
    return [member(f"{kind}.{name}", size, make) for name in names.split()]


def each(function: Callable[[Any], Any], items: Iterable[Any]) -> Call:
    """A call of `function` on every item."""
    listed = list(items)
    return lambda: list(map(function, listed))


def changing(*cases: Case) -> list[Case]:
    return [case._replace(changes_input=True) for case in cases]


def slow(*cases: Case) -> list[Case]:
    return [case._replace(is_slow=True) for case in cases]
