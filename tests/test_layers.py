"""Imports and includes run one way, downwards, and the reference stays clear of the extension."""

import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "rlfast"
LAYERS = [
    ["schedules", "exploration", "learners", "mdp", "envs", "games", "simulators"],
    ["learning", "planning", "search", "gradient"],
    ["compose", "go", "neural", "reference"],
    ["cli", "plotting", "files"],
]
HEIGHT = {part: height for height, parts in enumerate(LAYERS) for part in parts}
KERNELS = PACKAGE.parent / "csrc"
KERNEL_LAYERS = [
    ["core"],
    ["envs", "files"],
    ["learn", "plan", "search"],
    ["compose"],
    ["bindings"],
]


def imported_parts(statements):
    """The top-level parts of the package that some statements import."""
    for node in statements:
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        yield from (name.split(".")[1] for name in names if name.startswith("rlfast."))


def trees_of(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    assert files
    return [ast.parse(file.read_text("utf-8")) for file in files]


def test_every_public_part_has_a_layer():
    modules = [*PACKAGE.glob("[a-z]*.py"), *(p.parent for p in PACKAGE.glob("[a-z]*/__init__.py"))]
    assert {module.stem for module in modules} == set(HEIGHT)


@pytest.mark.parametrize("part", HEIGHT)
def test_a_module_loads_nothing_from_above(part):
    loaded = {other for tree in trees_of(part) for other in imported_parts(tree.body)}
    assert {other for other in loaded if HEIGHT.get(other, 0) > HEIGHT[part]} == set()


@pytest.mark.skipif(not KERNELS.is_dir(), reason="needs the C++ sources")
def test_a_folder_of_kernels_includes_only_itself_and_lower_ones():
    height = {part: height for height, parts in enumerate(KERNEL_LAYERS) for part in parts}
    for file in KERNELS.glob("*/**/*.[ch]pp"):
        own = file.relative_to(KERNELS).parts[0]
        used = set(re.findall(r'#include "(\w+)/', file.read_text("utf-8"))) - {own}
        assert {other for other in used if height[other] >= height[own]} == set(), file


def test_the_reference_never_imports_the_extension():
    used = {other for tree in trees_of("reference") for other in imported_parts(ast.walk(tree))}
    assert used.isdisjoint({"_core", "_extension", "_models", "learning", "planning", "simulators"})
