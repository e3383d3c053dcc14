"""An op's arguments, results, regions and successors, as the fields of its class."""

from __future__ import annotations

from dataclasses import dataclass, field

from pyir import ir
from pyir.tablegen._constraints import attribute_check, exact_type, type_constraint
from pyir.tablegen._module import Module
from pyir.tablegen._records import Record, unqualified
from pyir.tablegen._source import INDENT, call, quoted, snake_case, unused_name
from pyir.tablegen._values import (
    BODY_NAMES,
    add_definition,
    add_enum,
    default_value,
    holds_one_number,
)

_RESERVED = (
    frozenset(dir(ir.Op))
    | BODY_NAMES
    | {
        *("op_name", "fold", "interpret", "traits", "assembly_format", "default_dialect"),
        *("result_names", "argument_names", "implicit_terminator"),
        *("parse_syntax", "print_syntax", "finish_parsing", "fits_syntax"),
    }
)
# For each class of C++ storage, the annotation and any first argument of `attribute`.
_STORED: dict[str, tuple[str, ...]] = {
    "BoolAttr": ("bool",),
    "UnitAttr": ("bool", "ir.UnitAttr"),
    "StringAttr": ("str",),
    "TypeAttr": ("ir.Type",),
    "FlatSymbolRefAttr": ("str", "ir.SymbolRefAttr"),
    "DenseI64ArrayAttr": ("Sequence[int]",),
    **{f"DenseI{width}ArrayAttr": ("Sequence[int]", f"ir.i{width}") for width in (8, 16, 32)},
    **{f"Dense{kind}ElementsAttr": ("ir.DenseElementsAttr",) for kind in ("", "Int", "FP")},
    **dict.fromkeys(("Attribute", "ElementsAttr", "TypedAttr"), ("ir.Attribute",)),
    **{
        f"{name}Attr": (f"ir.{name}Attr",)
        for name in [
            "AffineMap",
            "Array",
            "Dictionary",
            "Float",
            "Integer",
            "IntegerSet",
            "SymbolRef",
        ]
    },
}

# The properties that are not attributes in C++, but are one plain attribute in the generic form.
_PROPERTIES: dict[str, tuple[str, ...]] = {
    "BoolProp": ("bool",),
    "StringProp": ("str",),
    "I32Prop": ("int", "ir.i32"),
    "I64Prop": ("int",),
}


@dataclass
class Field:
    given: str
    """Its name in TableGen."""
    name: str
    kind: str
    """The function that declares it: operand, result, attribute, region, or else `successor`."""
    annotation: str = ""
    arguments: list[str] = field(default_factory=list)
    is_optional: bool = False
    is_variadic: bool = False
    is_exact: bool = False
    """Whether it can have just one type."""
    like: Field | None = None
    transform: str | None = None
    is_compatible: bool = False
    """Whether a tensor may differ from the type of `like` in which sizes are known."""
    is_symbol_name: bool = False
    is_stripped: bool = False
    """Whether MLIR writes its type without the dialect's name."""
    numbered_type: str | None = None
    """The name of such a type, if it has no class and its one parameter is a number."""
    is_spelt_alike: bool = True
    """Whether a format writes it in pyir as it does in MLIR."""

    @property
    def is_single(self) -> bool:
        return not self.is_optional and not self.is_variadic

    @property
    def is_inferred(self) -> bool:
        """Whether it is a result whose type the constructor works out."""
        if self.kind != "result" or self.is_optional:
            return False
        if self.like is not None:
            return self.like.is_variadic == self.is_variadic
        return self.is_exact and self.is_single

    def lines(self) -> list[str]:
        arguments = self.arguments.copy()
        if self.like is not None:
            arguments.append(f"like={quoted(self.like.name)}")
            arguments += [f"transform={self.transform}"] * bool(self.transform)
            arguments += ["compatible=True"] * self.is_compatible
        is_plural = self.is_variadic and self.kind in ("result", "region")
        if not arguments and self.kind not in ("result", "region"):
            return [f"{INDENT}{self.name}: {self.annotation}"]
        is_bare = self.is_inferred or self.kind == "region"
        target = self.name if is_bare else f"{self.name}: {self.annotation}"
        return call(f"{target} = ir.{self.kind}{'s' * is_plural}(", arguments)


class Fields:
    """Those of one op, by their names in TableGen."""

    def __init__(self, module: Module, op: Record, omissions: list[str]) -> None:
        self._module, self._omissions = module, omissions
        self.by_name: dict[str, Field] = {}
        self.decorators: list[tuple[Record, bool]] = []
        """Each effect on an argument or a result, and whether it is on a result."""
        self._loose: list[str] = []
        for kind, listed in ("operand", op["arguments"]), ("result", op["results"]):
            for position, (record, given) in enumerate(listed):
                if record.is_a("OpVariable"):
                    self.decorators += [(each, kind == "result") for each in record["decorators"]]
                    record = record["constraint"]
                given = given or (kind if len(listed) == 1 else f"{kind}{position}")
                if record.is_a("TypeConstraint"):
                    self._add_values(record, given, kind)
                else:
                    self._add_attribute(record, given)
        for record, given in op["regions"]:
            self._add(given or "body", "region", is_variadic=record.is_a("VariadicRegion"))
        for record, given in op["successors"]:
            made = self._add(given or "target", "successor", record.is_a("VariadicSuccessor"))
            made.annotation = "Sequence[ir.Block]" if made.is_variadic else "ir.Block"
        if self._loose:
            omissions.append(f"parts of the constraints on {', '.join(self._loose)}")

    def of_kind(self, kind: str) -> list[Field]:
        return [each for each in self.by_name.values() if each.kind == kind]

    def _add(self, given: str, kind: str, is_variadic: bool = False, own: str = "") -> Field:
        given = unused_name(given, self.by_name) if given in self.by_name else given
        taken = [each.name for each in self.by_name.values()]
        name = unused_name(snake_case(given), _RESERVED - {own}, taken)
        self.by_name[given] = Field(given, name, kind, is_variadic=is_variadic)
        return self.by_name[given]

    def _add_values(self, record: Record, given: str, kind: str) -> None:
        is_optional, is_variadic = record.is_a("Optional"), record.is_a("Variadic")
        own = "" if kind != "result" or is_optional else kind + "s" * is_variadic
        made = self._add(given, kind, is_variadic, own)
        made.is_optional = is_optional
        made.annotation = f"ir.{'Value' if kind == 'operand' else 'Result'}{'s' * is_variadic}"
        made.annotation += " | None" * is_optional
        base = record if made.is_single else record["baseType"]
        constraint, is_whole = type_constraint(self._module, base)
        made.is_exact = exact_type(self._module, base) is not None
        definition = self._module.records.by_cpp_name(base["cppType"] or "", self._module.dialect)
        if made.is_single and definition and definition["dialect"]:
            is_builtin = definition["dialect"]["name"] == "builtin"
            made.is_stripped = bool(definition["parameters"]) and not is_builtin
        # To be read without its name, a type must be known by its class.
        cls = definition and made.is_stripped and add_definition(self._module, definition)
        if cls and constraint != cls and not made.is_exact:
            constraint, is_whole = cls, False
        if definition and made.is_stripped and not cls and holds_one_number(definition):
            made.numbered_type = f"{definition['dialect']['name']}.{definition['mnemonic']}"
        elif made.is_stripped and not cls:
            made.is_stripped = False
            self._omissions.append(f"the short way of writing the type of '{given}'")
        made.arguments += [constraint] if constraint else []
        self._loose += [given] * (not is_whole)
        if record.is_a("VariadicOfVariadic"):
            made.arguments.append(f"segments={quoted(record['segmentAttrName'])}")

    def _add_attribute(self, record: Record, given: str) -> None:
        made = self._add(given, "attribute")
        layers = [record]
        while layers[-1]["baseAttr"] is not None and not layers[-1].is_a("EnumInfo", "AttrDef"):
            layers.append(layers[-1]["baseAttr"])
        stored = self._stored(layers[-1]) if record.is_a("Attr") else _PROPERTIES.get(record.name)
        made.is_symbol_name = layers[-1].name == "SymbolNameAttr"
        if stored is None:
            made.is_spelt_alike = False
            self._omissions.append(f"the kind of '{given}', which may be any attribute")
        made.annotation, *made.arguments = stored or ("ir.Attribute",)
        made.arguments += [f"name={quoted(given)}"] * (made.name != given)
        for layer in layers:
            if layer.is_a("ConfinedAttr"):
                check, is_whole = attribute_check(self._module, layer)
                made.arguments += [f"check={check}"] * bool(check)
                self._loose += [given] * (not is_whole)
                break
        self._add_default(made, record)

    def _add_default(self, made: Field, record: Record) -> None:
        cpp, default = record["defaultValue"], None
        if "ir.UnitAttr" in made.arguments:
            default = "False"
        elif cpp and (default := default_value(self._module, made.annotation, cpp)):
            made.arguments += ["omit_default=True"] * bool(record["isOptional"])
        elif cpp or record["isOptional"] or not (record.is_a("Attr") or made.is_spelt_alike):
            self._omissions += [f"the default of '{made.given}'"] * bool(cpp)
            made.annotation, default = f"{made.annotation} | None", "None"
        if default is not None:
            made.is_optional = True
            made.arguments += f"default={default}", "kw_only=True"

    def _stored(self, record: Record) -> tuple[str, ...] | None:
        module, cpp = self._module, record["storageType"] or ""
        if record.is_a("EnumInfo"):
            enum = add_enum(module, record)
            return (enum, f"ir.i{int(record['bitwidth'])}") if enum else None
        if unqualified(cpp) not in _STORED or not cpp.strip().startswith("::mlir::"):
            definition = record if record.is_a("AttrDef") else None
            definition = definition or module.records.by_cpp_name(cpp, module.dialect)
            if definition is None or not (cls := add_definition(module, definition)):
                return None
            is_own_enum = definition.is_a("EnumAttr") and "." not in cls
            return (str(add_enum(module, definition["enum"])), cls) if is_own_enum else (cls,)
        number = {"IntegerAttr": "int", "FloatAttr": "float"}.get(unqualified(cpp))
        if number and record["valueType"] and (type := exact_type(module, record["valueType"])):
            return ("bool",) if type == "ir.i1" else (number, type)
        return _STORED[unqualified(cpp)]

    def lines(self) -> list[str]:
        """The constructor takes the operands, the required attributes, and then result types."""
        operands, attributes = self.of_kind("operand"), self.of_kind("attribute")
        required = [each for each in attributes if not each.is_optional]
        required += self.of_kind("successor")
        for each in () if required else reversed(operands):
            if each.is_single:
                break
            default = "default=None" if each.is_optional else "default=()"
            each.arguments += [default] * (default not in each.arguments)
        optional = [each for each in attributes if each.is_optional]
        ordered = operands + required + optional + self.of_kind("result") + self.of_kind("region")
        return [line for each in ordered for line in each.lines()]
