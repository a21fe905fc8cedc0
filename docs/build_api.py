"""Writes api.md from the public docstrings: python docs/build_api.py"""

import inspect
import re
from collections.abc import Container, Iterator
from functools import cached_property
from importlib import import_module
from itertools import chain, takewhile
from pathlib import Path
from types import FunctionType
from typing import Any

PAGE = Path(__file__).with_name("api.md")
# Each module, and the public names that it keeps out of `__all__`.
MODULES = {
    "rlfast": [],
    "rlfast.envs": [],
    "rlfast.learners": ["Learner"],
    "rlfast.mdp": [],
    "rlfast.planning": [],
    "rlfast.simulators": [],
    "rlfast.games": [],
    "rlfast.compose": ["CompositionClassifier", "CompositionRegressor"],
    "rlfast.go": ["assemble", "fit_value", "imitate", "reinforce", "train"],
    "rlfast.neural": [],
    "rlfast.plotting": [],
    "rlfast.reference": [],
}
_MEMBER = FunctionType | classmethod | staticmethod | property | cached_property
_SECTION = re.compile(r"^(Args|Attributes|Raises|Returns|Example):\n((?:    .*\n?)+)", re.MULTILINE)


def entries() -> Iterator[tuple[int, str, Any]]:
    """The depth, name and object of each heading. An object stands under its first name."""
    places: dict[Any, tuple[str, str]] = {}
    for module_name, unlisted in MODULES.items():
        module = import_module(module_name)
        for name in sorted([*getattr(module, "__all__", []), *unlisted], key=str.lower):
            if callable(thing := getattr(module, name)):
                places.setdefault(thing, (module_name, name))
    for module_name in MODULES:
        yield 2, module_name, import_module(module_name)
        for thing, (home, name) in places.items():
            if home == module_name:
                yield 3, f"{home}.{name}", thing
                for member in _members(thing, places) if isinstance(thing, type) else []:
                    yield 4, f"{name}.{member}", getattr(thing, member)


def docstring(thing: Any) -> str:
    """The docstring that somebody wrote, and not the one that a dataclass makes up."""
    text = thing.__doc__ if isinstance(thing, type | cached_property) else inspect.getdoc(thing)
    is_made_up = isinstance(thing, type) and (text or "").startswith(f"{thing.__name__}(")
    return "" if is_made_up else inspect.cleandoc(text or "")


def page() -> str:
    """The text of api.md."""
    contents = " · ".join(f"[{name}](#{name.replace('.', '')})" for name in MODULES)
    blocks = [
        "# API reference",
        "`python docs/build_api.py` writes this page from the docstrings.",
        contents,
    ]
    for depth, name, thing in entries():
        signature = _signature(thing, is_member=depth == 4)
        if depth == 4:
            blocks.append(f"**`{name}{signature}`**")
        else:
            blocks.append(f"{'#' * depth} {name}")
            if signature:
                blocks.append(f"`{name.rpartition('.')[2]}{signature}`")
        blocks.append(_markdown(docstring(thing)).rstrip())
    return "\n\n".join(filter(None, blocks)) + "\n"


def _members(kind: type, public: Container[Any]) -> list[str]:
    """The methods and properties of a class, except those that a public base documents."""
    bases = takewhile(lambda base: base is kind or base not in public, kind.__mro__)
    own = (vars(base).items() for base in bases if base.__module__.startswith("rlfast."))
    return sorted(
        {name for name, member in chain(*own) if name[0] != "_" and isinstance(member, _MEMBER)}
    )


def _signature(thing: Any, *, is_member: bool) -> str:
    """The parameters and their defaults. The types are for editors, and would only crowd it."""
    is_error = isinstance(thing, type) and issubclass(thing, BaseException)
    if not callable(thing) or is_error or getattr(thing, "_is_protocol", False):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if not (is_member and parameter.name == "self")
    ]
    if any(parameter.name.startswith("_") for parameter in parameters):
        return ""  # only the package makes these
    return str(inspect.Signature(parameters))


def _markdown(text: str) -> str:
    """Sections become lists, and only code keeps its asterisks and angles unescaped."""

    def listed(section: re.Match[str]) -> str:
        if section[1] in ("Returns", "Example"):
            return f"{section[1]}: {' '.join(section[2].split())}\n"
        items = re.sub(r"\n {8,}", " ", section[2])
        return f"{section[1]}:\n\n" + re.sub(r"^    ([^:\n]+):", r"- `\1`:", items, flags=re.M)

    text = _SECTION.sub(listed, text.replace("``", "`").replace("::\n", ":\n"))
    return re.sub(r"(`.*?`|^    .*)|([*<])", lambda m: m[1] or f"\\{m[2]}", text, flags=re.M)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
