"""The API reference is complete and current."""

import runpy
from pathlib import Path

builder = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "build_api.py"))


def test_every_public_name_has_a_docstring():
    entries, docstring = builder["entries"], builder["docstring"]
    assert [name for _, name, thing in entries() if not docstring(thing)] == []


def test_the_page_is_current():
    is_current = builder["PAGE"].read_text("utf-8") == builder["page"]()
    assert is_current, "run python docs/build_api.py"
