"""A program as mathematics: plain text, SymPy and LaTeX, from one reading of its steps."""

import functools
import keyword
import operator
from collections.abc import Callable, Sequence
from typing import Any, Self

from rlfast._extras import import_extra
from rlfast.compose.functions import Function, flattened

_SUM, _PRODUCT, _POWER, _ATOM = range(4)  # how tightly an expression binds
_CALLED = {"abs", "cos", "exp", "log", "max", "min", "sign", "sin", "sqrt", "tanh"}
_LATEX_ESCAPES = str.maketrans(
    {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"} | {c: f"\\{c}" for c in "#$%&_{}"}
)


def as_text(steps: Sequence[Function], columns: Sequence[str]) -> str:
    """In Python's syntax, with backticks around a name that Python would not take as a column."""

    def call(name: str, *arguments: _Text, is_users: bool = False) -> _Text:
        text = _Text(f"{_quoted(name)}({', '.join(map(str, arguments))})")
        text.squared = arguments[0] if name == "sqrt" and not is_users else None
        return text

    inputs = [_Text(f"`{name}`" if name in _CALLED else _quoted(name)) for name in columns]
    return str(_evaluate(steps, inputs, _Text.number, call))


def as_sympy(steps: Sequence[Function], columns: Sequence[str]) -> Any:
    sympy = import_extra("sympy", "sympy")

    def number(value: float) -> Any:
        is_whole = value == round(value) and abs(value) < 1e15
        return sympy.Integer(round(value)) if is_whole else sympy.Float(value)

    def call(name: str, *arguments: Any, is_users: bool = False) -> Any:
        if is_users:
            return sympy.Function(name)(*arguments)
        return getattr(sympy, name.title() if name in ("abs", "max", "min") else name)(*arguments)

    return _evaluate(steps, [sympy.Symbol(name) for name in columns], number, call)


def as_latex(steps: Sequence[Function], columns: Sequence[str]) -> str:
    sympy = import_extra("sympy", "sympy")
    names = {
        sympy.Symbol(name): rf"\text{{{name.translate(_LATEX_ESCAPES)}}}"
        for name in columns
        if not (name.isascii() and name[:1].isalpha() and (len(name) == 1 or name[1:].isdigit()))
    }

    class Printer(import_extra("sympy.printing.latex", "sympy").LatexPrinter):  # type: ignore[misc]
        def _print_Function(self, call: Any, exp: str | None = None) -> Any:
            if not isinstance(call, sympy.core.function.AppliedUndef):
                return super()._print_Function(call, exp)
            arguments = ", ".join(map(self._print, call.args))
            name = call.name.translate(_LATEX_ESCAPES)
            text = rf"\operatorname{{{name}}}\left({arguments}\right)"
            return text if exp is None else f"{{{text}}}^{{{exp}}}"

    return str(Printer({"symbol_names": names}).doprint(as_sympy(steps, columns)))


def number_text(value: float) -> str:
    return f"{value + 0.0:.15g}"


def _evaluate(
    steps: Sequence[Function],
    inputs: list[Any],
    number: Callable[[float], Any],
    call: Callable[..., Any],
) -> Any:
    """Runs the steps on symbols. Each chain's value is a list, of one if it is a scalar."""
    chains = [inputs]
    for step in flattened(steps):
        if step._op == "input":
            chains.append(inputs)
            continue
        if step.takes == "pair":
            right = chains.pop()
            chains[-1] = chains[-1] + right
        values = [chains[-1][j] for j in step.columns] or chains[-1]
        chains[-1] = _apply(step, values, list(map(number, step.constants)), number, call)
    return chains[0][0]


def _apply(
    step: Function,
    values: list[Any],
    constants: list[Any],
    number: Callable[[float], Any],
    call: Callable[..., Any],
) -> list[Any]:
    def total(terms: Any) -> Any:
        return functools.reduce(operator.add, terms)

    def weighted(first: int) -> Any:
        terms = [(k, x) for k, x in enumerate(values, first) if step.constants[k] != 0]
        return total([constants[k] * x for k, x in terms] or [number(0)])

    each = constants * len(values) if len(constants) == 1 else constants
    two = number(2)
    match step._op:
        case "constant":
            return constants
        case "column" | "select":
            return values
        case "project":
            return [weighted(0)]
        case "matrix":
            return [weighted(row * len(values)) for row in range(len(values))]
        case "sum" | "difference" | "product" | "ratio":
            names = {"sum": "add", "difference": "sub", "product": "mul", "ratio": "truediv"}
            return [functools.reduce(getattr(operator, names[step._op]), values)]
        case "squared_norm" | "norm":
            squares = total(x**two for x in values)
            return [call("sqrt", squares) if step._op == "norm" else squares]
        case "max" | "min":
            return [call(step._op, *values)] if len(values) > 1 else values
        case "scale":
            return [c * x for c, x in zip(each, values, strict=True)]
        case "shift":
            return [x + c for c, x in zip(each, values, strict=True)]
        case "square" | "cube" | "power":
            exponent = {"square": two, "cube": number(3)}.get(step._op) or constants[0]
            return [x**exponent for x in values]
        case "reciprocal":
            return [number(1) / x for x in values]
        case "positive":
            return [call("max", x, number(0)) for x in values]
        case "gaussian":
            return [call("exp", number(-1) * x**two / two) for x in values]
        case "foreign":
            own = functools.partial(call, is_users=True)
            if step.takes == "any":
                return [own(step.name, x) for x in values]
            if step.gives == "scalar":
                return [own(step.name, *values)]
            return [own(f"{step.name}_{j}", *values) for j in range(len(values))]
    return [call(step._op, x) for x in values]


def _quoted(name: str) -> str:
    is_plain = name.isidentifier() and not keyword.iskeyword(name)
    return name if is_plain else f"`{' '.join(name.split()).replace('`', '``')}`"


class _Text:
    """An expression that writes itself with no needless brackets, ones or plus-minus pairs."""

    def __init__(self, text: str, binding: int = _ATOM, *, is_negated: bool = False) -> None:
        self.text, self.binding, self.is_negated = text, binding, is_negated
        self.squared: _Text | None = None  # of a square root

    @classmethod
    def number(cls, value: float) -> Self:
        return cls(number_text(abs(value)), is_negated=value < 0)

    def __str__(self) -> str:
        return f"-{self._bound(_PRODUCT)}" if self.is_negated else self.text

    def _bound(self, binding: int) -> str:
        """Its magnitude, bracketed unless it binds this tightly."""
        return self.text if self.binding >= binding else f"({self.text})"

    def _signed(self) -> str:
        return f"({self})" if self.is_negated else self._bound(_ATOM)

    def __add__(self, other: _Text) -> _Text:
        if other.text == "0":
            return self
        if other.is_negated:
            return _Text(f"{self} - {other._bound(_PRODUCT)}", _SUM)
        if self.is_negated:
            return other + self
        is_minus = other.text.startswith("-")  # a sum whose first term is negative
        return _Text(f"{self} - {other.text[1:]}" if is_minus else f"{self} + {other}", _SUM)

    def __sub__(self, other: _Text) -> _Text:
        return self + _Text(other.text, other.binding, is_negated=not other.is_negated)

    def __mul__(self, other: _Text) -> _Text:
        is_negated = self.is_negated != other.is_negated
        if self.text == "1":
            return _Text(other.text, other.binding, is_negated=is_negated)
        right = other._bound(_PRODUCT)
        product = right[1:] if right.startswith("1/") else f"*{right}"
        return _Text(self._bound(_PRODUCT) + product, _PRODUCT, is_negated=is_negated)

    def __truediv__(self, other: _Text) -> _Text:
        text = f"{self._bound(_PRODUCT)}/{other._bound(_POWER)}"
        return _Text(text, _PRODUCT, is_negated=self.is_negated != other.is_negated)

    def __pow__(self, exponent: _Text) -> _Text:
        if self.squared and str(exponent) == "2":
            return self.squared
        return _Text(f"{self._signed()}**{exponent._signed()}", _POWER)
