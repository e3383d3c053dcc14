"""MLIR's own descriptions of its dialects' ops, read from the .td files by llvm-tblgen."""

import json
from functools import cache
from typing import NamedTuple

from pyir.ir import Effect
from pyir.tablegen._records import Records, unqualified
from pyir.tablegen._traits import Traits, _flattened
from support.environment import unavailable
from support.mlir import LLVM_PREFIX, run_tool

FILES = {
    "affine": ["Affine/IR/AffineOps"],
    "arith": ["Arith/IR/ArithOps"],
    "bufferization": ["Bufferization/IR/BufferizationOps"],
    "builtin": ["../IR/BuiltinOps"],
    "cf": ["ControlFlow/IR/ControlFlowOps"],
    "complex": ["Complex/IR/ComplexOps"],
    "func": ["Func/IR/FuncOps"],
    "index": ["Index/IR/IndexOps"],
    "linalg": [f"Linalg/IR/Linalg{part}Ops" for part in ("", "Structured", "Relayout")],
    "llvm": ["LLVMIR/LLVMOps", "LLVMIR/LLVMIntrinsicOps"],
    "math": ["Math/IR/MathOps"],
    "memref": ["MemRef/IR/MemRefOps"],
    "scf": ["SCF/IR/SCFOps"],
    "tensor": ["Tensor/IR/TensorOps"],
    "ub": ["UB/IR/UBOps"],
    "vector": ["Vector/IR/VectorOps"],
}


class Definition(NamedTuple):
    """`effects` is an Effect or "recursive", and `speculatable` a bool or "recursive".

    Either is None where the file leaves it to C++.
    """

    attributes: frozenset
    effects: object
    speculatable: object


def _effects(op, traits):
    if "HasRecursiveMemoryEffects" in traits:
        return "recursive"
    fields = [kind for kind, _ in op["arguments"] + op["results"] if kind.is_a("OpVariable")]
    stated = [each for field in fields for each in field["decorators"] if each.is_a("SideEffect")]
    interfaces = traits.get("MemoryEffectOpInterface", [])
    if not all(each.is_a("SideEffectsTraitBase") for each in interfaces):
        return None
    effects = Effect.NONE if stated or interfaces else Effect.UNKNOWN
    for each in stated + [effect for trait in interfaces for effect in trait["effects"]]:
        effects |= Effect[unqualified(each["effect"]).upper()]
    return effects


def _speculatable(traits):
    if "RecursivelySpeculatableImplTrait" in traits:
        return "recursive"
    if "AlwaysSpeculatableImplTrait" in traits:
        return True
    return None if "ConditionallySpeculatable" in traits else False


def _definition(op):
    traits = {}
    for trait in _flattened(op["traits"]):
        traits.setdefault(Traits._name(trait), []).append(trait)
    attributes = {name for kind, name in op["arguments"] if kind.is_a("Attr", "Property")}
    return Definition(frozenset(attributes), _effects(op, traits), _speculatable(traits))


@cache
def definitions(dialect):
    """A Definition for each op of the dialect, by its name."""
    include, tblgen = LLVM_PREFIX / "include", LLVM_PREFIX / "bin" / "llvm-tblgen"
    if not tblgen.exists() or not (include / "mlir").exists():
        unavailable(f"needs llvm-tblgen and MLIR's .td files in {LLVM_PREFIX} (set PYIR_LLVM)")
    found = {}
    for name in FILES[dialect]:
        source = include / "mlir" / "Dialect" / f"{name}.td"
        records = Records(json.loads(run_tool(tblgen, "--dump-json", f"-I{include}", source)))
        found |= {f"{dialect}.{op['opName']}": _definition(op) for op in records.instances("Op")}
    return found
