"""The built-in libraries.

A sentence may name ``{constants}``, ``{columns}`` and ``{weighted}`` (their weighted sum); a
reduction's names its input as ``{them}``, and a join's its arguments as ``{left}`` and ``{right}``.
"""

import functools
import math
from typing import Any

from rlfast.compose.functions import Function
from rlfast.compose.library import Library


def _builder(takes: str, gives: str, usual_cost: float = 1.0) -> Any:
    def build(name: str, sentence: str, op: str = "", cost: float = usual_cost, **more: Any) -> Any:
        return Function(name, sentence, takes, gives, cost, _op=op or name, **more)

    return build


_choice = _builder("input", "scalar")
_reduction = _builder("vector", "scalar")
_elementwise = _builder("any", "any", 2.0)
_tuned = functools.partial(_elementwise, cost=1.0, _tunable=True)

SCALE = _tuned("scale", "Multiply by {constants}.")
SHIFT = _tuned("shift", "Add {constants}.")
CONSTANT = _choice("constant", "Ignore the columns, and give {constants}.", _tunable=True)
PROJECT = _choice("project", "Take the weighted sum {weighted}.", _tunable=True)


@functools.cache
def basic_library() -> Library:
    """Sixteen functions of points in the plane, each of cost 1 and with fixed constants.

    With a = (1, 1)/√2 and b = (−1, 1)/√2:

    - f1 rotates by 90°; f2 is a aᵀx; f3 is b bᵀx.
    - g1 is Σxᵢ; g2 Πxᵢ; g3 ‖x‖²; g4 aᵀx; g5 bᵀx.
    - h1 is 2x; h2 −x; h3 x − 1; h4 x + 1; h5 |x|; h6 exp(−x²/2).
    - The decisions, which end a chain, are h7, tanh x, and h8, sign x.
    """
    root = math.sqrt(0.5)
    f = functools.partial(_builder("vector", "vector"), op="matrix")
    g = _reduction
    along = functools.partial(g, op="project", columns=(0, 1))
    h = _builder("scalar", "scalar")
    return Library(
        [
            f("f1", "Rotate the point a quarter turn anticlockwise.", constants=(0, -1, 1, 0)),
            f("f2", "Project the point onto the rising diagonal.", constants=(0.5, 0.5, 0.5, 0.5)),
            f(
                "f3",
                "Project the point onto the falling diagonal.",
                constants=(0.5, -0.5, -0.5, 0.5),
            ),
            g("g1", "Add the coordinates.", "sum"),
            g("g2", "Multiply the coordinates.", "product"),
            g("g3", "Take the squared distance from the origin.", "squared_norm"),
            along("g4", "Measure the position along the rising diagonal.", constants=(root, root)),
            along(
                "g5", "Measure the position along the falling diagonal.", constants=(-root, root)
            ),
            h("h1", "Double it.", "scale", constants=(2,)),
            h("h2", "Flip its sign.", "scale", constants=(-1,)),
            h("h3", "Subtract 1.", "shift", constants=(-1,)),
            h("h4", "Add 1.", "shift", constants=(1,)),
            h("h5", "Take the absolute value.", "abs"),
            h("h6", "Apply the bell curve exp(-z²/2), which is 1 at zero.", "gaussian"),
            h("h7", "Decide softly, between -1 and 1, with tanh.", "tanh", decides=True),
            h("h8", "Decide by the sign: -1 or 1.", "sign", decides=True),
        ]
    )


@functools.cache
def joins() -> Library:
    """The functions that join two chains: add, subtract, multiply and divide."""
    join = _builder("pair", "scalar")
    return Library(
        [
            join("add", "Add the results of steps {left} and {right}.", "sum"),
            join(
                "subtract",
                "Subtract the result of step {right} from that of step {left}.",
                "difference",
            ),
            join("multiply", "Multiply the results of steps {left} and {right}.", "product"),
            join("divide", "Divide the result of step {left} by that of step {right}.", "ratio"),
        ]
    )


@functools.cache
def default_library() -> Library:
    """A general library for any number of columns, whose constants are tuned.

    - Choice: column, select (some columns), project (a sparse weighted sum).
    - Reductions: sum, product, squared_norm, norm, max, min.
    - On each element: scale, shift, square, cube, sqrt, reciprocal, power, exp, log, sin, cos,
      gaussian, tanh, abs, positive.
    - The joins.

    Functions that bend cost more than those that do not, so a straight line wins a near tie.
    """
    return Library(
        [
            _choice("column", "Take {columns}."),
            _builder("input", "vector", 0.5)("select", "Keep only {columns}."),
            PROJECT,
            _reduction("sum", "Add up {them}."),
            _reduction("product", "Multiply {them} together.", cost=1.5),
            _reduction("squared_norm", "Add up the squares of {them}.", cost=1.5),
            _reduction("norm", "Take the root of the summed squares of {them}.", cost=2.0),
            _reduction("max", "Take the largest of {them}.", cost=2.0),
            _reduction("min", "Take the smallest of {them}.", cost=2.0),
            SCALE,
            SHIFT,
            _elementwise("square", "Take the square.", cost=1.5),
            _elementwise("cube", "Take the cube."),
            _elementwise("sqrt", "Take the square root."),
            _elementwise("reciprocal", "Take the reciprocal."),
            _tuned("power", "Raise to the power {constants}.", cost=3.0),
            _elementwise("exp", "Take the exponential."),
            _elementwise("log", "Take the natural logarithm."),
            _elementwise("sin", "Take the sine."),
            _elementwise("cos", "Take the cosine."),
            _elementwise("gaussian", "Apply the bell curve exp(-z²/2), which is 1 at zero."),
            _elementwise("tanh", "Squash to between -1 and 1, with tanh."),
            _elementwise("abs", "Take the absolute value."),
            _elementwise("positive", "Keep what is positive, and make the rest 0."),
            *joins(),
        ]
    )
