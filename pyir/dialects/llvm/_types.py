"""The types of the llvm dialect. Each is kept as text, and taken apart when first asked."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import index
from typing import TYPE_CHECKING, Self, cast

from pyir.dialects.llvm._text import STRING, around_strings, last_group, split_list
from pyir.errors import ParseError, VerificationError
from pyir.ir import FloatType, IntegerType, OpaqueType, StringAttr, Type, VectorType, i1
from pyir.text import parse_attribute, parse_type

_OWN_NAME = re.compile(
    r"(?:ptr|void|array|struct|func|label|metadata|token|target|ppc_fp128|x86_amx)\b"
)
_FOREIGN = re.compile(r"[:#=?\0]|!(?!llvm\.)|tuple|->")
# The builtin types that LLVM lacks, as they stand in the text of a type.
_ALIEN = re.compile(
    r"(?:\b|(?<=\d)x)(?:index|none|memref|tensor|complex|[su]i\d+)\b|->|vector<(?:\d+x\d|[a-z!])"
)
_IDENTIFIER = re.compile(rf"({STRING})\s*,?\s*")
_SPACING = [
    (re.compile(r"\s+|(?<=\bptr)\s*<\s*0\s*>"), ""),
    (re.compile(r"(?<=array<)(\d+)x"), r"\1 x "),
    (re.compile(r"(?<=[^<,])\("), " ("),
    (re.compile(r","), ", "),
    (re.compile(r"(?<=[<( ])!llvm\."), ""),
]
_FLOATS = frozenset(map(FloatType, ["bf16", "f16", "f32", "f64", "f80", "f128"]))
_NOT_VALUES = frozenset({"llvm.void", "llvm.func", "llvm.label", "llvm.metadata", "llvm.token"})


def _is_usual(text: str) -> bool:
    """A quick test, which most text that MLIR has printed passes."""
    count = text.count
    return (
        text.isprintable()
        and count(",") == count(", ")
        and count("array<") == count(" x ")
        and count("(") == count(" (") + count("<(")
        and count(" ") == count(", ") + 2 * count(" x ") + count(" (") - count(", (")
        and count("!") == 1
        and "ptr<0>" not in text
        and "< " not in text
    )


def _inner_text(type: Type) -> str:
    if not isinstance(type, Type):
        raise TypeError(f"expected a type, not {type!r}")
    return str(type).removeprefix("!llvm.")


@lru_cache(maxsize=1024)
def _inner_type(text: str) -> Type:
    return parse_type("!llvm." + text if _OWN_NAME.match(text) else text)


class _LLVMType(OpaqueType):
    __slots__ = ()

    @classmethod
    def respell(cls, text: str) -> str:
        """Space the text as MLIR does, and drop `!llvm.` from the types inside."""
        if _is_usual(text):
            return text
        pieces = around_strings(text)
        plain = '"'.join(pieces[::2])
        if _FOREIGN.search(plain):
            return text
        for pattern, replacement in _SPACING:
            plain = pattern.sub(replacement, plain)
        pieces[::2] = plain.split('"')
        return "".join(pieces)

    @classmethod
    def _of(cls, text: str) -> Self:
        return cast(Self, _inner_type(text))

    def _decode(self, body: str) -> tuple[object, ...]:
        """The values of the class's slots."""
        raise NotImplementedError

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Fill all the slots when one is first read."""
            if name not in self.__slots__:
                raise AttributeError(f"a {type(self).__name__} has no attribute {name!r}")
            try:
                parts = self._decode(self.body)
            except (ParseError, ValueError):
                raise VerificationError(f"'{self}' is not a well-formed type") from None
            for slot, part in zip(self.__slots__, parts, strict=True):
                getattr(type(self), slot).__set__(self, part)
            return getattr(self, name)

        def __setattr__(self, name, value):
            if name in self.__slots__:
                raise AttributeError(f"a {type(self).__name__} cannot be changed")
            super().__setattr__(name, value)


class PointerType(_LLVMType, name="llvm.ptr"):
    """`!llvm.ptr`: an address, which says nothing of what lies there."""

    __slots__ = {"address_space": "Which of the target's memories it points into, usually 0."}
    address_space: int

    def __new__(cls, address_space: int = 0) -> Self:
        return cls._of(f"ptr<{_natural(address_space, 'an address space')}>")

    def _decode(self, body: str) -> tuple[object, ...]:
        return (int(body or 0),)


class ArrayType(_LLVMType, name="llvm.array"):
    """`!llvm.array<4 x i32>`: a fixed number of elements of one type."""

    __slots__ = {"count": "The number of elements.", "element_type": "The type of each element."}
    count: int
    element_type: Type

    def __new__(cls, element_type: Type, count: int) -> Self:
        return cls._of(f"array<{_natural(count, 'a count')} x {_inner_text(element_type)}>")

    def _decode(self, body: str) -> tuple[object, ...]:
        count, _, element = body.partition("x")
        return _natural(int(count), "a count"), _inner_type(element.strip())


class StructType(_LLVMType, name="llvm.struct"):
    """`!llvm.struct<(i32, ptr)>`: fields of any types, with padding unless it is packed."""

    __slots__ = {
        "fields": "The types of the fields.",
        "identifier": "The name that tells it from structs with the same fields, if it has one.",
        "is_opaque": "Whether its fields are not given.",
        "is_packed": "Whether the fields follow each other with no padding.",
    }
    fields: tuple[Type, ...]
    identifier: str | None
    is_opaque: bool
    is_packed: bool

    def __new__(
        cls, fields: Iterable[Type], *, packed: bool = False, identifier: str | None = None
    ) -> Self:
        head = "" if identifier is None else f"{StringAttr(identifier)}, "
        listed = ", ".join(map(_inner_text, fields))
        return cls._of(f"struct<{head}{'packed ' if packed else ''}({listed})>")

    def _decode(self, body: str) -> tuple[object, ...]:
        identifier = None
        if named := _IDENTIFIER.match(body):
            quoted, body = named[1], body[named.end() :]
            identifier = parse_attribute(quoted).to_python() if "\\" in quoted else quoted[1:-1]
            if body in ("", "opaque"):
                return (), identifier, True, False
        listed = body.strip().removeprefix("packed").lstrip()
        if listed[:1] != "(" or listed[-1] != ")":
            raise ValueError(body)
        return (
            tuple(map(_inner_type, split_list(listed[1:-1]))),
            identifier,
            False,
            "packed" in body[:7],
        )


class FunctionType(_LLVMType, name="llvm.func"):
    """`!llvm.func<i32 (ptr, ...)>`. A function with no result returns `void`."""

    __slots__ = {
        "inputs": "The types of the arguments that every call has.",
        "is_variadic": "Whether a call may have more arguments.",
        "result": "The type of the result, or `void`.",
        "results": "The type of the result alone, or nothing for `void`.",
    }
    inputs: tuple[Type, ...]
    is_variadic: bool
    result: Type
    results: tuple[Type, ...]

    def __new__(
        cls, inputs: Iterable[Type] = (), result: Type | None = None, *, variadic: bool = False
    ) -> Self:
        listed = ", ".join([*map(_inner_text, inputs), *(["..."] if variadic else [])])
        return cls._of(f"func<{_inner_text(void if result is None else result)} ({listed})>")

    def _decode(self, body: str) -> tuple[object, ...]:
        start = last_group(body)
        if start < 0 or body[start] != "(":
            raise ValueError(body)
        listed = split_list(body[start + 1 : body.rindex(")")])
        is_variadic, result = listed[-1:] == ["..."], _inner_type(body[:start].strip())
        inputs = tuple(map(_inner_type, listed[: len(listed) - is_variadic]))
        return inputs, is_variadic, result, () if result is void else (result,)


def _natural(number: int, role: str) -> int:
    if not 0 <= index(number) < 1 << 64:
        raise ValueError(f"{role} must be between 0 and 2**64 - 1")
    return index(number)


ptr = PointerType()
void = parse_type("!llvm.void")
token = parse_type("!llvm.token")


def element_of(type: Type) -> Type:
    return type.element_type if isinstance(type, VectorType) else type


def is_integer_like(type: Type) -> bool:
    """A signless integer, or a vector of them."""
    element = element_of(type)
    return isinstance(element, IntegerType) and is_value_type(type)


def is_float_like(type: Type) -> bool:
    """A float that LLVM has, or a vector of them."""
    element = element_of(type)
    return is_value_type(type) and (
        element in _FLOATS or getattr(element, "name", None) == "llvm.ppc_fp128"
    )


def is_pointer_like(type: Type) -> bool:
    """A pointer, or a vector of them."""
    return isinstance(element_of(type), PointerType)


def is_bool_like(type: Type) -> bool:
    """An i1, or a vector of them."""
    return element_of(type) is i1 and is_value_type(type)


def is_integer(type: Type) -> bool:
    """A signless integer."""
    return isinstance(type, IntegerType) and type.is_signless


def is_vector(type: Type) -> bool:
    """A vector of one dimension, and of a type that LLVM has."""
    return isinstance(type, VectorType) and is_value_type(type)


def is_aggregate(type: Type) -> bool:
    """An array or a struct."""
    return isinstance(type, ArrayType | StructType)


@lru_cache(maxsize=256)
def is_value_type(type: Type) -> bool:
    """A type that LLVM can keep in memory."""
    if isinstance(type, VectorType):
        return len(type.shape) == 1 and is_value_type(type.element_type)
    if isinstance(type, OpaqueType):
        return type.name not in _NOT_VALUES and (type.dialect == "llvm" or type.name == "ptr.ptr")
    return is_integer(type) or type in _FLOATS


@lru_cache(maxsize=256)
def is_llvm_type(type: Type) -> bool:
    """A type that LLVM has."""
    return is_value_type(type) or getattr(type, "name", None) in _NOT_VALUES


@lru_cache(maxsize=256)
def has_only_llvm_types(type: Type) -> bool:
    """A type that LLVM has, whose members at any depth are such types too."""
    return is_llvm_type(type) and not _ALIEN.search('"'.join(around_strings(str(type))[::2]))


def bool_of_shape(type: Type) -> Type:
    return VectorType(type.shape, i1, type.scalable_dims) if isinstance(type, VectorType) else i1


def member_type(container: Type, position: Sequence[int]) -> Type:
    """The type of what `extractvalue` finds at `position`."""
    for step in position:
        if isinstance(container, ArrayType) and 0 <= step < container.count:
            container = container.element_type
        elif isinstance(container, StructType) and 0 <= step < len(container.fields):
            container = container.fields[step]
        elif is_aggregate(container):
            raise VerificationError(f"position out of bounds: {step}")
        else:
            raise VerificationError(f"expected an array or a struct, but got '{container}'")
    return container


def string_type(text: StringAttr) -> Type:
    return _inner_type(f"array<{len(text.value.encode('utf-8', 'surrogateescape'))} x i8>")
