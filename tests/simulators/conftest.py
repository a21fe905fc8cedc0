import importlib
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

import pytest

import rlfast as rl

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "docs" / "examples"
FAULTS = "none fails bad_status bad_key bad_reward no_action bad_feature hidden spill mask"


def compile_c(source, library):
    includes = f"-I{rl.get_include()}", f"-I{sysconfig.get_path('include')}"
    linking = ["-undefined", "dynamic_lookup"] * (sys.platform == "darwin")
    subprocess.run(
        ["cc", "-shared", "-fPIC", *linking, *includes, source, "-o", library], check=True
    )
    return library


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return tmp_path_factory.mktemp("compiled")


@pytest.fixture(scope="session")
def gambler(build):
    library = compile_c(EXAMPLES / "gambler.c", build / "gambler.so")
    return rl.CompiledEnv.from_library(library, "gambler", parameters=0.4, state_dtype=int)


@pytest.fixture(scope="session")
def faulty(build):
    library = compile_c(HERE / "faulty.c", build / "faulty.so")

    def make(fault="none", symbol="keyed"):
        return rl.CompiledEnv.from_library(library, symbol, parameters=FAULTS.split().index(fault))

    return make


@pytest.fixture(scope="session")
def field(build):
    """Makes the Cython example, built against whichever rlfast is imported."""
    package_parent = Path(rl.get_include()).parents[1]
    cython = [sys.executable, "-m", "cython", "-3", "-I", package_parent]
    subprocess.run([*cython, EXAMPLES / "field.pyx", "-o", build / "field.c"], check=True)
    compile_c(build / "field.c", build / "field.so")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(build)
        module = importlib.import_module("field")

    def make(side, goal, slip=0.0, *, is_hashed=False, time_limit=200):
        definition = partial(module.definition, 0 if is_hashed else side * side)
        return rl.CompiledEnv(
            definition, parameters=[side, goal, float(slip)], state_dtype=int, time_limit=time_limit
        )

    return make
