"""How LLVM IR spells names, strings, types and constants."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from itertools import islice, repeat

from pyir.dialects import llvm
from pyir.errors import IRError
from pyir.ir import (
    ArrayAttr,
    Attribute,
    ComplexType,
    DenseElementsAttr,
    DenseResourceElementsAttr,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    OpaqueAttr,
    OpaqueType,
    SparseElementsAttr,
    StringAttr,
    SymbolRefAttr,
    Type,
    VectorType,
)
from pyir.ir.dense import element_size, unpack_bits

MOST_ELEMENTS = 1 << 26

_BYTES = [chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in range(256)]
_PLAIN_NAME = re.compile(r"[A-Za-z_.$][\w.$]*", re.ASCII)
_FLOATS = {
    "f16": "half",
    "bf16": "bfloat",
    "f32": "float",
    "f64": "double",
    "f80": "x86_fp80",
    "f128": "fp128",
}
_KEYWORD_TYPES = {f"llvm.{w}": w for w in ("void", "token", "metadata", "ppc_fp128", "x86_amx")}
_FILLERS = {"llvm.zero": "zeroinitializer", "llvm.undef": "undef", "llvm.poison": "poison"}


class Inexpressible(IRError):
    """LLVM IR has no way to say this. The emitter puts the op's name and place before it."""


def quoted(text: str | bytes) -> str:
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    return f'"{"".join(map(_BYTES.__getitem__, data))}"'


def identifier(sigil: str, name: str) -> str:
    if _PLAIN_NAME.fullmatch(name):
        return sigil + name
    if not name or "\0" in name:
        raise Inexpressible("a name in LLVM cannot be empty or hold a zero byte")
    return sigil + quoted(name)


def keyword(attribute: OpaqueAttr) -> str:
    """The one word in an attribute such as `#llvm.linkage<weak>`."""
    word = attribute.body.strip('"')
    if not re.fullmatch(r"[\w-]+", word, re.ASCII):
        raise Inexpressible(f"{attribute} is not known")
    return word


class Types(dict[Type, str]):
    """The text of each type. Named structs get their `definitions` as they are first met."""

    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}

    def __missing__(self, type: Type) -> str:
        text = self[type] = self._spell(type)
        return text

    def _spell(self, type: Type) -> str:
        if isinstance(type, IntegerType) and type.is_signless and 0 < type.width <= 1 << 23:
            return f"i{type.width}"
        if isinstance(type, FloatType) and type.name in _FLOATS:
            return _FLOATS[type.name]
        if isinstance(type, llvm.PointerType):
            return f"ptr addrspace({type.address_space})" if type.address_space else "ptr"
        if isinstance(type, VectorType) and type.rank == 1:
            scale = "vscale x " if type.scalable_dims[0] else ""
            return f"<{scale}{type.shape[0]} x {self[type.element_type]}>"
        if isinstance(type, llvm.ArrayType):
            return f"[{type.count} x {self[type.element_type]}]"
        if isinstance(type, llvm.StructType):
            return self._spell_struct(type)
        if isinstance(type, llvm.FunctionType):
            inputs = [*map(self.__getitem__, type.inputs), *["..."] * type.is_variadic]
            return f"{self[type.result]} ({', '.join(inputs)})"
        if isinstance(type, OpaqueType) and type.name in _KEYWORD_TYPES:
            return _KEYWORD_TYPES[type.name]
        raise Inexpressible(f"LLVM has no type like {type}")

    def _spell_struct(self, type: llvm.StructType) -> str:
        body = "opaque" if type.is_opaque else braced(type, [self[each] for each in type.fields])
        if type.identifier is None:
            return body
        stem = type.identifier.replace("\0", "") or "struct"
        name = identifier("%", stem if "." in stem else f"struct.{stem}")
        while name in self.definitions:
            name = identifier("%", stem := f"{stem}.{len(self.definitions)}")
        self.definitions[name] = body
        return name

    def aggregate(self, type: Type, members: list[str]) -> str:
        """The constant with these members, which are given without their types."""
        pairs = zip(member_types(type), members, strict=True)
        return braced(type, [f"{self[each]} {text}" for each, text in pairs])

    def constant(self, value: Attribute, type: Type) -> str:
        """The text of a constant, which has `type` whatever its attribute says."""
        if isinstance(value, IntegerAttr) and isinstance(type, IntegerType):
            return _number(value.value if type.width > 1 else value.value & 1, type)
        if isinstance(value, FloatAttr) and isinstance(type, FloatType | IntegerType):
            fits = value.type is type or isinstance(type, IntegerType)
            return _number(value.bits if fits else FloatAttr(value.value, type).bits, type)
        if isinstance(value, StringAttr):
            return "c" + quoted(bytes(value))
        if isinstance(value, DenseElementsAttr):
            return self._dense(value, type)
        if isinstance(value, DenseResourceElementsAttr | SparseElementsAttr):
            return self._dense(_densified(value), type)
        if isinstance(value, ArrayAttr):
            pairs = zip(value, member_types(type), strict=True)
            return self.aggregate(type, [self.constant(*pair) for pair in pairs])
        if isinstance(value, SymbolRefAttr):
            return identifier("@", value.root)
        if isinstance(value, OpaqueAttr) and value.name in _FILLERS:
            return _FILLERS[value.name]
        if isinstance(value, IntegerAttr | FloatAttr) and isinstance(type, VectorType):
            return self._splat(self.constant(value, type.element_type), type)
        raise Inexpressible(f"a {value.__class__.__name__} cannot be written as a {type}")

    def _splat(self, element: str, type: VectorType) -> str:
        return f"splat ({self[type.element_type]} {element})"

    def _dense(self, value: DenseElementsAttr, type: Type) -> str:
        element, data = value.type.element_type, value._parameters[1]
        if not isinstance(data, bytes):
            raise Inexpressible("elements that are strings cannot be written")
        if not any(data):
            return "zeroinitializer"
        scalar = element.element_type if isinstance(element, ComplexType) else element
        words = unpack_bits(data, scalar)
        if value.is_splat and isinstance(type, VectorType):
            return self._splat(_number(words[0], type.element_type), type)
        if value.is_splat:
            if value.type.num_elements > MOST_ELEMENTS:
                raise Inexpressible(f"a constant can list {MOST_ELEMENTS} elements at most")
            words *= value.type.num_elements
        return self._listed(iter(words), type)

    def _listed(self, words: Iterator[int], type: Type) -> str:
        if isinstance(type, IntegerType | FloatType):
            if (word := next(words, None)) is None:
                raise Inexpressible("the constant has too few elements for its type")
            return _number(word, type)
        if isinstance(type, llvm.ArrayType) and type.element_type is IntegerType(8):
            return "c" + quoted(bytes(islice(words, type.count)))
        return self.aggregate(type, [self._listed(words, each) for each in member_types(type)])


def _densified(value: DenseResourceElementsAttr | SparseElementsAttr) -> DenseElementsAttr:
    size, count = element_size(value.type.element_type), value.type.num_elements
    if isinstance(value, DenseResourceElementsAttr):
        if value.data is None or len(value.data) != size * count:
            raise Inexpressible(f"the resource {value.name!r} does not hold its elements")
        return DenseElementsAttr._of(value.type, value.data)
    if count > MOST_ELEMENTS:
        raise Inexpressible(f"a constant can list {MOST_ELEMENTS} elements at most")
    data, stored = bytearray(size * count), value.values._parameters[1]
    coordinates = iter(value.indices.values)
    for number in range(value.values.type.num_elements):
        at, start = 0, 0 if value.values.is_splat else number * size
        for length in value.type.shape or ():
            at = at * (length or 0) + next(coordinates)
        data[at * size : (at + 1) * size] = stored[start : start + size]
    return DenseElementsAttr._of(value.type, bytes(data))


def member_types(type: Type) -> list[Type]:
    if isinstance(type, llvm.StructType):
        return list(type.fields)
    if not isinstance(type, llvm.ArrayType | VectorType):
        raise Inexpressible(f"{type} has no members")
    count = type.count if isinstance(type, llvm.ArrayType) else type.num_elements
    if count > MOST_ELEMENTS:
        raise Inexpressible(f"a constant can list {MOST_ELEMENTS} elements at most")
    return list(repeat(type.element_type, count))


def braced(type: Type, members: list[str]) -> str:
    listed = ", ".join(members)
    if isinstance(type, llvm.StructType):
        return f"<{{ {listed} }}>" if type.is_packed else f"{{ {listed} }}"
    return f"<{listed}>" if isinstance(type, VectorType) else f"[{listed}]"


def _number(bits: int, type: Type) -> str:
    if isinstance(type, IntegerType):
        if type.width == 1:
            return "true" if bits & 1 else "false"
        half = 1 << type.width - 1
        number = (bits + half) % (2 * half) - half
        return str(number) if type.width <= 128 else f"u0x{number % (2 * half):X}"
    match getattr(type, "name", None):
        case "f64":
            return f"0x{bits:016X}"
        case "f32":
            return f"0x{_widened(bits):016X}"
        case "f16":
            return f"0xH{bits:04X}"
        case "bf16":
            return f"0xR{bits:04X}"
        case "f80":
            return f"0xK{bits:020X}"
        case "f128":
            return f"0xL{bits & (1 << 64) - 1:016X}{bits >> 64:016X}"
    raise Inexpressible(f"a number cannot be written as a {type}")


def _widened(bits: int) -> int:
    """LLVM writes a float as the double that equals it. A NaN keeps its bits."""
    if bits >> 23 & 0xFF == 0xFF:
        return bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    (number,) = struct.unpack("<f", bits.to_bytes(4, "little"))
    return int.from_bytes(struct.pack("<d", number), "little")
