"""The functions that programs are made of."""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, overload

from rlfast import _checks
from rlfast._archive import Saveable

MAX_COST = 1e6
_SIGNATURES = {  # what a user's function takes, and what it may then give
    "scalar": ("scalar",),
    "vector": ("scalar", "vector"),
    "pair": ("scalar",),
    "any": ("any",),
}


@dataclasses.dataclass(frozen=True, repr=False)
class Function(Saveable):
    """A named function of a library, or a step of a program. ``compose.function`` makes one.

    Attributes:
        name: Unique in its library.
        sentence: What it does.
        takes: "vector" (a row's columns), "scalar", "pair" (of scalars, which joins two chains),
            "any" (it works on each element) or "input" (the untouched columns).
        gives: "vector", "scalar" or "any" (what it took).
        cost: What it adds to a program's size.
        decides: Whether it ends its chain.
        columns: The columns that it picks.
        constants: Its numbers: a factor, an offset, an exponent or weights.
    """

    name: str
    sentence: str
    takes: str
    gives: str
    cost: float = 1.0
    decides: bool = False
    columns: tuple[int, ...] = ()
    constants: tuple[float, ...] = ()
    _op: str = "foreign"  # the kernel's name for the arithmetic
    _tunable: bool = False
    _parts: tuple[Function, ...] = ()  # of a mined function
    _code: Any = dataclasses.field(default=None, compare=False)  # of a user's function

    def __repr__(self) -> str:
        return f"<Function {self.name}: {self.takes} to {self.gives}>"

    def bind(self, *, columns: Iterable[int] = (), constants: Iterable[float] = ()) -> Self:
        """This function with its columns or constants set, as a step for ``Library.program``."""
        return dataclasses.replace(
            self,
            columns=tuple(_checks.integer("a column", j, 0, 2**31 - 1) for j in columns),
            constants=tuple(_checks.real("a constant", c) for c in constants),
        )

    def __getstate__(self) -> dict[str, Any]:
        # Pickle finds code by its name, which the decorator has given to a Function.
        if inspect.isfunction(code := self._code):
            owner = getattr(sys.modules.get(code.__module__), code.__qualname__, None)
            if isinstance(owner, Function) and owner._code is code:
                code.__qualname__ += "._code"
        return self.__dict__

    def _to_record(self) -> dict[str, Any]:
        fields = (field.name for field in dataclasses.fields(self) if field.name != "_code")
        return {name.removeprefix("_"): getattr(self, name) for name in fields}

    @classmethod
    def _from_record(cls, record: dict[str, Any]) -> Self:
        parts = tuple(record["parts"])
        if not all(isinstance(part, Function) and not part._parts for part in parts):
            raise ValueError("a mined function has a bad part")
        name, sentence, takes, gives, op = (
            _text(key, record[key]) for key in ("name", "sentence", "takes", "gives", "op")
        )
        decides, tunable = (_checks.flag(key, record[key]) for key in ("decides", "tunable"))
        bare = cls(name, sentence, takes, gives, checked_cost(record["cost"]), decides, (), (), op)
        return dataclasses.replace(bare, _tunable=tunable, _parts=parts).bind(
            columns=record["columns"], constants=record["constants"]
        )


START = Function("x", "Start again from the columns.", "input", "input", 0.0, _op="input")


@overload
def function(
    *,
    takes: str = ...,
    gives: str | None = ...,
    cost: float = ...,
    sentence: str | None = ...,
    name: str | None = ...,
    decides: bool = ...,
) -> Callable[[Any], Function]: ...
@overload
def function(code: object, /, **options: Any) -> Function: ...
def function(  # type: ignore[misc]
    code: object = None,
    /,
    *,
    takes: str = "scalar",
    gives: str | None = None,
    cost: float = 1.0,
    sentence: str | None = None,
    name: str | None = None,
    decides: bool = False,
) -> Function | Callable[[Any], Function]:
    """A decorator that makes a library function from NumPy code or compiled code.

    NumPy code gets all rows at once: a scalar has shape (rows,), a vector (rows, columns), and a
    pair is two scalar arguments. Each row's result must depend on that row alone. Compiled code is
    an ``rlfast_function`` from ``rlfast.h``: a Cython capsule, Numba ``cfunc`` or ctypes function.

    Args:
        code: For use without brackets, or as a call: ``function(np.sinh)``.
        takes: "scalar", "vector", "pair" or "any", which applies scalar code to each element.
        gives: "scalar" or, from a vector, a "vector" of as many columns.
        cost: What it adds to a program's size; a basic function adds 1.
        sentence: What it does. The default is the first line of its docstring.
        name: The default is the code's own name.
        decides: Whether it ends its chain.
    """
    _checks.one_of("takes", takes, _SIGNATURES)
    result = _SIGNATURES[takes][0] if gives is None else gives
    _checks.one_of(f"with takes={takes!r}, gives", result, _SIGNATURES[takes])

    def decorate(code: Any) -> Function:
        from rlfast.simulators.capi import function_address

        if not callable(code) and function_address(code) is None:
            raise TypeError(f"a library function must be callable, not {type(code).__name__}")
        own_name = getattr(code, "__name__", None) if name is None else name
        if own_name is None or own_name == "<lambda>":
            raise ValueError("this function has no name of its own: give name=")
        docstring = inspect.getdoc(code) if inspect.isfunction(code) else None
        usual = docstring.splitlines()[0] if docstring else f"Apply {own_name}."
        return Function(
            _text("name", own_name),
            _text("sentence", usual if sentence is None else sentence),
            takes,
            result,
            checked_cost(cost),
            _checks.flag("decides", decides),
            _code=code,
        )

    return decorate if code is None else decorate(code)


def checked_cost(cost: object) -> float:
    return _checks.real("cost", cost, 0, MAX_COST)


def flattened(steps: Sequence[Function]) -> tuple[Function, ...]:
    """The steps, with each mined function replaced by its parts."""
    return tuple(part for step in steps for part in step._parts or (step,))


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be text, not {type(value).__name__}")
    return value
