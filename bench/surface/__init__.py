"""A catalogue of every public call, which the benchmark times and tests/hard_use strains."""

from importlib import import_module

from bench.surface.case import Case

TOPICS = (
    "models",
    "planning",
    "learning",
    "simulators",
    "search",
    "compose",
    "go",
    "neural",
    "plots",
    "files",
    "commands",
)


def cases_of(topic: str) -> list[Case]:
    return import_module(f"bench.surface.{topic}").CASES
