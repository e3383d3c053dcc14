"""An op's traits: its effects, the shape of its regions, and the ties between its types.

A trait that is not understood is left out. That is safe, as pyir assumes the worst of an op: that
it has any effect, and that anything may happen in its regions.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pyir.tablegen._constraints import helper, simplified
from pyir.tablegen._fields import Field, Fields
from pyir.tablegen._module import Module
from pyir.tablegen._records import Record, unqualified
from pyir.tablegen._source import quoted

_RENAMED = {
    "AlwaysSpeculatableImplTrait": "Speculatable",
    "RecursivelySpeculatableImplTrait": "RecursivelySpeculatable",
    "HasRecursiveMemoryEffects": "RecursiveEffects",
    "AutomaticAllocationScope": "AllocationScope",
    "IsIsolatedFromAbove": "IsolatedFromAbove",
    "IsTerminator": "Terminator",
    "SymbolOpInterface": "Symbol",
    # Only C++ can say which regions are graphs, so all may be.
    "RegionKindInterface": "GraphRegion",
    "HasOnlyGraphRegion": "GraphRegion",
    **{name: name for name in ("SymbolTable", "SingleBlock", "NoTerminator", "ReturnLike")},
    **{f"SameVariadic{kind}Size": f"SameVariadic{kind}Size" for kind in ("Operand", "Result")},
    **{f"AttrSized{kind}Segments": f"AttrSized{kind}Segments" for kind in ("Operand", "Result")},
}
_EFFECTS = {"Read": "Reads", "Write": "Writes", "Free": "Frees", "Allocate": "Allocates"}
_TRANSFORMS = {
    r"@|cast<Type>\(@\)": None,
    r"getElementTypeOrSelf\(@\)": "_element",
    r"cast<(Shaped|Vector|(Ranked)?Tensor|(Base)?MemRef|Complex)Type>\(@\)\.getElementType\(\)": (
        "_element"
    ),
    r"(\w*::)*getI1SameShape\(@\)": "_booleans",
}


def _flattened(traits: Sequence[Record]) -> Iterator[Record]:
    pending = list(reversed(traits))
    while pending:
        if (trait := pending.pop()).is_a("TraitList"):
            pending += reversed(trait["traits"])
        else:
            yield trait


def _tie(field: Field, source: Field, transform: str | None = None) -> bool:
    """Give a field the type of another, unless that would take a second source or close a ring."""
    root: Field | None = source
    while root is not None and root is not field:
        root = root.like
    if root is field or field.like is not None:
        return transform is None and (field is source or field.like is source)
    is_value = field.kind in ("operand", "result")
    if not is_value or source.is_optional or (source.is_variadic and not field.is_variadic):
        return False
    field.like, field.transform = source, transform
    return True


def _tie_all(fields: Sequence[Field]) -> bool:
    """A source that the constructor is given comes before one that it would have to be told."""
    ranked = sorted(
        fields,
        key=lambda each: (
            each.kind != "attribute",
            each.like is None,
            not each.is_single,
            each.kind == "result",
        ),
    )
    return all([_tie(each, ranked[0]) for each in ranked[1:]])


class Traits:
    def __init__(self, module: Module, op: Record, fields: Fields, omissions: list[str]) -> None:
        self._module, self._fields = module, fields
        self._found: list[str] = []
        self._effects = list(fields.decorators)
        self._states_effects = bool(self._effects)
        self.terminator: str | None = None
        traits = list(_flattened(op["traits"]))
        left = [trait for trait in traits if not self._take(trait)]
        if any(self._name(trait) == "MemoryEffectOpInterface" for trait in left):
            self._states_effects = False
        if names := list(dict.fromkeys(map(self._name, left))):
            omissions.append(f"the traits {', '.join(names)}")

    @staticmethod
    def _name(trait: Record) -> str:
        native = re.sub(r"::(Trait|Impl)$", "", trait["trait"] or "")
        return unqualified(native.partition("<")[0]) or trait.title

    def _op_names(self, trait: Record) -> list[str] | None:
        """The ops whose C++ classes are the trait's arguments."""
        listed = trait["trait"].partition("<")[2].rpartition(">")[0].split(",")
        ops = [self._module.records.by_cpp_name(each, self._module.dialect) for each in listed]
        names = [f"{op['opDialect']['name']}.{op['opName']}" for op in ops if op and op["opName"]]
        return names if len(names) == len(ops) else None

    def _take(self, trait: Record) -> bool:
        name, operands = self._name(trait), self._fields.of_kind("operand")
        if name in _RENAMED:
            self._found.append(f"ir.{_RENAMED[name]}")
        elif trait.is_a("SideEffectsTraitBase") and name == "MemoryEffectOpInterface":
            self._effects += [(effect, False) for effect in trait["effects"]]
            self._states_effects = True
        elif name == "IsCommutative" and [each.is_single for each in operands] == [True, True]:
            self._found.append("ir.Commutative")
        elif name == "ConstantLike" and "value" in self._fields.by_name and not operands:
            self._found.append("ir.ConstantLike")
        elif name == "HasParent" and (parents := self._op_names(trait)):
            self._found.append(f"ir.HasParent({', '.join(map(quoted, parents))})")
        elif name == "SingleBlockImplicitTerminator" and (names := self._op_names(trait)):
            self.terminator = names[0]
        else:
            return name == "ConditionallySpeculatable" or self._take_tie(trait, name)
        return True

    def _take_tie(self, trait: Record, name: str) -> bool:
        fields = self._fields.by_name
        if name in ("SameOperandsAndResultType", "SameTypeOperands"):
            kinds = ("operand",) if name == "SameTypeOperands" else ("operand", "result")
            tied = [each for each in fields.values() if each.kind in kinds]
            for each in tied:
                each.is_compatible = "result" in kinds
            return _tie_all(tied)
        if trait.is_a("AllTypesMatch") and all(each in fields for each in trait["values"]):
            return _tie_all([fields[each] for each in trait["values"]])
        if trait.is_a("TypesMatchWith") and trait["lhs"] in fields and trait["rhs"] in fields:
            source, target = fields[trait["lhs"]], fields[trait["rhs"]]
            for pattern, function in _TRANSFORMS.items():
                if re.fullmatch(pattern, simplified(trait["transformer"])):
                    return _tie(target, source, function and helper(self._module, function))
        return False

    def listed(self) -> list[str]:
        """The expressions for the class statement."""
        found = list(dict.fromkeys(self._found))
        if not self._states_effects:
            return found
        for effect, is_on_result in self._effects:
            name = _EFFECTS.get(unqualified(effect["effect"] or ""), "Writes")
            # In pyir an op allocates only its own results, and is dead if they are unused.
            found.append("ir.Writes" if name == "Allocates" and not is_on_result else f"ir.{name}")
        if not self._effects and "ir.RecursiveEffects" not in found:
            found.append("ir.NoEffects")
        if {"ir.NoEffects", "ir.Speculatable"} <= set(found):
            found = [
                "ir.Pure",
                *(each for each in found if each not in ("ir.NoEffects", "ir.Speculatable")),
            ]
        return list(dict.fromkeys(found))
