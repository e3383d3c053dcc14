"""Fuzz the parser, and all that follows it, with atheris. `make fuzz` runs it.

The first argument is a folder for the inputs; the rest go to libFuzzer.
"""

import random
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

with atheris.instrument_imports(include=["pyir"]):
    import pyir  # noqa: F401

from support.mutated_text import check_text, mutated, samples

SAMPLES = samples()


def mutate(text, longest, seed):
    generator = random.Random(seed)
    if generator.random() < 0.25:
        return atheris.Mutate(text, longest)
    return mutated(text, generator.choice(SAMPLES), generator)[:longest]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(SAMPLES):
        (folder / f"sample-{number}.mlir").write_bytes(sample)
    atheris.Setup(sys.argv, check_text, custom_mutator=mutate)
    atheris.Fuzz()
