"""The scalar expressions that the bodies of named ops compute, to build or to recognise.

Ops go by name, so that it does not matter whose classes they have.
"""

from __future__ import annotations

from itertools import count
from typing import TypeAlias

from pyir.ir import (
    Attribute,
    Block,
    ComplexType,
    FloatAttr,
    FloatType,
    IntegerType,
    Operation,
    Type,
    Value,
    i1,
    index,
)

_UNARY = {
    "abs": "math.absf",
    "negf": "arith.negf",
    **{name: f"math.{name}" for name in ("exp", "log", "ceil", "floor", "round")},
    **{name: f"math.{name}" for name in ("sqrt", "rsqrt", "tanh", "erf")},
}
# The op for floats, for integers, for truth values and for complex numbers.
_BINARY: dict[str, tuple[str | None, ...]] = {
    "add": ("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": ("arith.subf", "arith.subi", None, "complex.sub"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": ("arith.divf", "arith.divsi", None, "complex.div"),
    "div_unsigned": (None, "arith.divui", None, None),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi", None),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi", None),
    "max_unsigned": ("arith.maximumf", "arith.maxui", "arith.maxui", None),
    "min_unsigned": ("arith.minimumf", "arith.minui", "arith.minui", None),
    "powf": ("math.powf", None, None, None),
}


class Term:
    """An op that is not built yet. Terms are built in the order in which they were made."""

    _serials = count()

    def __init__(self, name: str, type: Type, *operands: Element, **properties: Attribute) -> None:
        self.name, self.type, self.operands, self.properties = name, type, operands, properties
        self.serial = next(self._serials)


Element: TypeAlias = Term | Value


def build(root: Element) -> Value:
    terms, pending = set[Term](), [root]
    while pending:
        if isinstance(term := pending.pop(), Term):
            terms.add(term)
            pending += term.operands
    built: dict[Element, Value] = {}

    def value_of(element: Element) -> Value:
        return built[element] if isinstance(element, Term) else element

    for term in sorted(terms, key=lambda term: term.serial):
        operands = list(map(value_of, term.operands))
        op = Operation.create(term.name, operands, [term.type], properties=term.properties)
        built[term] = op.result
    return value_of(root)


def yields_only(body: Block, root: Element) -> bool:
    """Whether a body does nothing but yield this. Its constants may have been moved out."""
    *others, end = body.operations
    unexplained, pending = set(others), [(root, end.operands[0])]
    while pending:
        term, value = pending.pop()
        if term is value:
            continue
        if not isinstance(term, Term) or (op := value.defining_op) is None or op.attributes:
            return False
        # Flags that are not set count as absent.
        said = {
            name: each for name, each in op.properties.items() if each or name in term.properties
        }
        found = op.name, value.type, len(op.operands), said
        if found != (term.name, term.type, len(term.operands), term.properties):
            return False
        unexplained.discard(op)
        pending += zip(term.operands, op.operands, strict=True)
    return not unexplained and not end.attributes


def constant(value: Attribute, type: Type) -> Term:
    return Term("arith.constant", type, value=value)


def apply(function: str, *values: Element) -> Term:
    """One of the functions that `ElementwiseKind` lists, by its name in lower case."""
    type, name = values[-1].type, None
    if function == "select":
        name = "arith.select"
    elif function in _BINARY:
        kinds = isinstance(type, FloatType), type is not i1 and _is_integer(type), type is i1
        choices = zip((*kinds, isinstance(type, ComplexType)), _BINARY[function], strict=True)
        name = next((choice for applies, choice in choices if applies), None)
    elif isinstance(type, FloatType):
        if function == "square":
            return apply("mul", *values, *values)
        if function == "reciprocal":
            return apply("div", constant(FloatAttr(1.0, type), type), *values)
        name = _UNARY[function]
    if name is None or values[-2:][0].type is not type:
        listed = " and ".join(f"'{value.type}'" for value in values)
        raise TypeError(f"'{function}' does not apply to {listed}")
    return Term(name, type, *values)


def _is_integer(type: Type) -> bool:
    return type is index or isinstance(type, IntegerType)


def _conversion(source: Type, target: Type, unsigned: bool) -> str | None:
    sign = "u" if unsigned else "s"
    if isinstance(target, IntegerType):
        if isinstance(source, IntegerType) and source.width != target.width:
            return f"ext{sign}i" if source.width < target.width else "trunci"
        return f"fpto{sign}i" if isinstance(source, FloatType) else "index_cast" * (source is index)
    if isinstance(target, FloatType):
        if isinstance(source, FloatType) and source.width != target.width:
            return "extf" if source.width < target.width else "truncf"
        return f"{sign}itofp" if isinstance(source, IntegerType) else None
    return None


def convert(value: Element, type: Type, unsigned: bool = False) -> Element:
    """The same number in another type."""
    source = value.type
    if source is type:
        return value
    if isinstance(type, ComplexType) and isinstance(part := type.element_type, FloatType):
        if isinstance(source, ComplexType):
            old = [Term(name, source.element_type, value) for name in ("complex.re", "complex.im")]
            parts = [convert(each, part, unsigned) for each in old]
        else:
            parts = [convert(value, part, unsigned), constant(FloatAttr(0.0, part), part)]
        return Term("complex.create", type, *parts)
    if not (name := _conversion(source, type, unsigned)):
        raise TypeError(f"'{source}' cannot be converted to '{type}'")
    return Term(f"arith.{name}", type, value)
