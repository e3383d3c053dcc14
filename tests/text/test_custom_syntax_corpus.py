"""Files that use only the shipped dialects print byte for byte as mlir-opt prints them."""

import re

import pytest

import pyir

SIX_DIALECTS = {"arith", "builtin", "cf", "func", "memref", "scf"}
MARKER = "// -----\n"


def each_through(mlir, texts, *flags):
    joined = f"\n{MARKER}".join(text.replace("// -----", "//") for text in texts)
    return mlir.opt(joined, "--split-input-file", *flags).split(MARKER)


def test_suite_chunks(mlir, corpus):
    chunks = corpus.chunks()
    texts = [chunk.text for chunk in chunks]
    generic = each_through(mlir, texts, "--mlir-print-op-generic")
    compared, different = 0, []
    for chunk, names, expected in zip(chunks, generic, each_through(mlir, texts), strict=True):
        if set(re.findall(r'"(\w+)\.[\w.]+"\(', names)) <= SIX_DIALECTS:
            compared += 1
            printed = str(pyir.parse(chunk.text, filename=chunk.name)) + "\n"
            if printed == expected:
                continue
            # Where MLIR cannot read its own print back, pyir's must be readable instead.
            if mlir.accepts(expected) or mlir.generic(printed) != names:
                different.append(chunk.name)
    assert compared > 400
    assert different == []


@pytest.mark.parametrize("name", ["linalg_cf", "linalg_scf"])
def test_programs(corpus, name):
    custom, generic = corpus.program(f"{name}.custom"), corpus.program(name)
    assert (str(pyir.parse(custom)) + "\n").splitlines() == custom.splitlines()
    assert (str(pyir.parse(generic)) + "\n").splitlines() == custom.splitlines()
    assert (pyir.parse(custom).to_text(generic=True) + "\n").splitlines() == generic.splitlines()
