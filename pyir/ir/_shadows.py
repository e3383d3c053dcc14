"""Stand-ins for the definitions of ops that another version of their dialect has written.

Such an op has a property that its class does not know, and which may change what it means. So it
gets a definition of the same name with no class, which keeps only the facts about its structure.
"""

from __future__ import annotations

import sys

from pyir._storage._opinfo import EffectBit, OpInfo, TraitBit
from pyir.ir._calls import NotInlinable
from pyir.ir._dialect import Dialect
from pyir.ir._draft import Draft
from pyir.ir.traits import Convergent, FixedOperands

_STRUCTURE = (
    TraitBit.TERMINATOR
    | TraitBit.NO_TERMINATOR
    | TraitBit.ISOLATED
    | TraitBit.GRAPH_REGION
    | TraitBit.SYMBOL
    | TraitBit.SYMBOL_TABLE
    | TraitBit.TAKES_BLOCK_ADDRESS
    | TraitBit.FIRST_IN_BLOCK
    | TraitBit.ALLOCATION_SCOPE
)
_CAUTIONS = (Convergent, NotInlinable)

_shadows: dict[tuple[str, int], OpInfo] = {}


def shadow_of(info: OpInfo) -> OpInfo:
    """The stand-in, or `info` itself unless its class is one of an open dialect's own."""
    name = info.name.partition(".")[0]
    dialect, package = Dialect.find(name), f"pyir.dialects.{name}"
    is_replaced = package in sys.modules and not info.op_class.__module__.startswith(package)
    if dialect is None or dialect.closed or is_replaced:
        return info
    bits = info.traits & _STRUCTURE | TraitBit.FIXED_OPERANDS
    if (key := (info.name, bits)) not in _shadows:
        # Whatever might restrict an op of the class does restrict this one.
        cautions = [FixedOperands(), *[kind() for kind in _CAUTIONS if _has(info, kind)]]
        shadow, draft = OpInfo(info.name), Draft(info.name, None)
        for trait in cautions:
            trait._compile(draft)
            bits |= trait._bits
        facts = bits, EffectBit.UNKNOWN_EFFECTS, tuple(cautions), None, None
        shadow.define(*facts, tables=tuple(draft.tables), lists=False)
        _shadows.setdefault(key, shadow)
    return _shadows[key]


def _has(info: OpInfo, kind: type) -> bool:
    return any(isinstance(trait, kind) for trait in info.trait_objects)
