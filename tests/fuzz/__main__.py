"""Usage: python tests/fuzz READER SECONDS [LIBFUZZER_OPTION...]. It needs atheris.

A reader is a module of this folder with two functions: ``seeds()`` gives some good inputs, and
``read(data)`` raises only if rlfast did something wrong. A clear refusal is not wrong.
"""

import importlib
import sys
import tempfile
from pathlib import Path

import atheris

name, seconds, *options = sys.argv[1:]
with atheris.instrument_imports(include=["rlfast"]):
    reader = importlib.import_module(name)
    seeds = reader.seeds()
    for seed in seeds:
        reader.read(seed)  # so that what is imported on first use is instrumented too

with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(seeds):
        Path(corpus, str(number)).write_bytes(seed)
    limits = [f"-max_total_time={seconds}", "-timeout=20"]
    atheris.Setup([sys.argv[0], corpus, *limits, *options], reader.read)
    atheris.Fuzz()
