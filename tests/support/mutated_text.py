"""What the fuzzer and the seeded mutation test share: samples, mutations, and what must hold."""

import ast
import gc
import pickle
import random
import re
import warnings
from collections import Counter
from contextlib import suppress

import pyir
from pyir._core import live_node_count
from pyir.passes import CSE, Canonicalize, SimplifyRegions
from pyir.rewrite import are_values_defined_above
from support.environment import ROOT

_LONGEST_SAMPLE = 3000
_TOKEN = re.compile(rb'"[^"\n]*"|[%^#!@]?[A-Za-z_][\w.$]*|[%^#]?\d+|->|\s+|.', re.DOTALL)
_PREDECESSORS = re.compile(r"(?m)(?<=preds: )\^.*$|(?<=pred: )\^.*$")
_EDGE_TOKENS = b"""
    0 1 -1 255 4294967295 4294967296 9223372036854775807 -9223372036854775808 18446744073709551616
    0x7FC00000 1.0e400 -0.0 ? * i0 i1 i65 i5000 si8 ui1 index f16 f80 f8E8M0FNU none
    tensor<*xf32> tensor<0xi1> vector<[4]xi8> memref<i8> memref<?x0xf32> memref<*xf32> complex<f32>
    !a.b #a.b unit [] {} () loc(unknown) @a::@b %0#1 ^bb0 "" "\\00" "\\FF"
""".split()


def _texts():
    for path in sorted([*ROOT.glob("tests/cases/*.mlir"), *ROOT.glob("examples/*.mlir")]):
        text = re.sub(r"(?m)^\s*//.*\n", "", path.read_text(encoding="utf-8"))
        yield from re.split(r"(?m)^(?=func\.func)", text)
    for path in sorted(ROOT.glob("tests/**/test_*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value
                if len(node.value) > _LONGEST_SAMPLE or not _module_in(node.value):
                    yield from re.split(r"(?m)^(?=func\.func)", node.value)
                    yield from node.value.splitlines()


def _module_in(text):
    may_be_op = any(mark in text for mark in "%{(")
    for whole in [text] * may_be_op + [f'"t.op"() {{a = {text}}} : () -> ()']:
        with suppress(pyir.ParseError):
            if len(list((module := pyir.parse(whole, verify=False)).walk())) > 1:
                return whole, module
    return None


def samples():
    """The MLIR in the project's own test files, as it is written and in generic form."""
    found = []
    for text in dict.fromkeys(_texts()):
        if len(text) <= _LONGEST_SAMPLE and (pair := _module_in(text)):
            found += pair[0], pair[1].to_text(generic=True)
    return [text.encode("utf-8", "surrogateescape") for text in dict.fromkeys(found)]


def _kind(token):
    return b"0" if token[:1].isdigit() else b"a" if token[:1].isalpha() else token[:1]


def mutated(text, other, generator):
    """`text` with a token or a stretch changed, mostly for a like one from itself or `other`."""
    tokens = _TOKEN.findall(text) or [b""]
    donors = generator.choice([tokens, _TOKEN.findall(other) or [b""]])
    at, roll = generator.randrange(len(tokens)), generator.random()
    if roll < 0.6:
        words = [n for n, token in enumerate(tokens) if token.isdigit() or token[1:].strip()]
        at = generator.choice(words or [at])
        pool = _EDGE_TOKENS if roll < 0.2 else donors
        old = tokens[at]
        new = generator.choice([token for token in pool if _kind(token) == _kind(old)] or pool)
        if generator.random() < 0.4:  # all of them, so that types and names still agree
            return b"".join(new if token == old else token for token in tokens)
        tokens[at] = new
    elif roll < 0.8:
        start = generator.randrange(len(donors))
        stretch = donors[start : start + generator.choice([0, 1, 3, 10])]
        tokens[at : at + generator.choice([0, 1, 3, 10])] = stretch
    else:
        tokens, donors = text.split(b"\n"), b"".join(donors).split(b"\n")
        at = generator.randrange(len(tokens))
        tokens[at : at + generator.randrange(2)] = generator.sample(donors, generator.randrange(2))
        return b"\n".join(tokens)
    return b"".join(tokens)


def _uses_are_in_scope(module):
    return all(
        are_values_defined_above(
            [value for value in op.operands if value.parent_region != op.parent_region],
            op.parent_region,
        )
        for op in module.walk()
        if op.operands
    )


def _is_same(reprinted, printed):
    """As in MLIR, an affine expression may be simplified further each time that it is read.

    A comment may name an entry block whose label the op's syntax has no place for.
    """
    reprinted, printed = (_PREDECESSORS.sub("", text) for text in (reprinted, printed))
    return reprinted == printed or "affine_" in printed


def _check_reads_back(module, keep_names, is_valid):
    generic = module.to_text(generic=True, locations=True)
    copy = pyir.parse(generic, verify=is_valid, keep_names=keep_names)
    assert _is_same(copy.to_text(generic=True, locations=True), generic)
    custom = str(module)
    if is_valid:
        assert _is_same(str(pyir.parse(custom, keep_names=keep_names)), custom)
    elif _uses_are_in_scope(module):  # custom form uses the same names in sibling regions
        pyir.parse(custom, verify=False)


def check_text(text):
    """Take any bytes through every stage, and return the last that they reached.

    Raises if pyir fails in any way but a `ParseError` or `VerificationError` for the input itself.
    """
    keep_names = len(text) % 4 == 0
    try:
        module = pyir.parse(text, verify=False, keep_names=keep_names)
    except pyir.ParseError as error:
        assert 1 <= error.line <= text.count(b"\n") + 1
        return "refused"
    try:
        module.verify()
    except pyir.VerificationError:
        _check_reads_back(module, keep_names, is_valid=False)
        return "invalid"
    _check_reads_back(module, keep_names, is_valid=True)
    assert _is_same(str(pickle.loads(pickle.dumps(module))), str(module))
    with warnings.catch_warnings(action="error"):  # such as rewrites that never converge
        for each in (CSE(), SimplifyRegions(), Canonicalize()):
            if each.run(module):
                module.verify()
    _check_reads_back(module, keep_names, is_valid=True)
    return "valid"


def check_mutations(runs, seed):
    """Check that many mutated samples, and that they leak no node. Counts the stages reached."""
    generator, pool, stages = random.Random(seed), samples(), Counter()
    gc.collect()
    nodes = live_node_count()
    for _ in range(runs):
        text = mutated(generator.choice(pool), generator.choice(pool), generator)
        try:
            stages[check_text(text)] += 1
        except Exception as error:
            error.add_note(text.decode(errors="replace"))
            raise
    gc.collect()
    assert live_node_count() == nodes
    return stages
