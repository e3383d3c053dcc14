"""How the annotation of an attribute field maps Python values to attributes and back."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from operator import attrgetter
from typing import Any

from pyir._storage._interned import Attribute, Type
from pyir.ir._enums import as_member, member_with_value, members_by_keyword
from pyir.ir.attributes import (
    BoolAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    UnitAttr,
    integer_layout,
    to_attribute,
)
from pyir.ir.dense import DenseArrayAttr
from pyir.ir.types import f64, i64


class Codec:
    """One way to store a field. Custom syntax reads `classes`, `storage_type` and `enum`."""

    def __init__(
        self,
        expectation: str,
        classes: tuple[type[Attribute], ...],
        encode: Callable[[Any], Attribute | None],
        decode: Callable[[Any], object] | None = None,
        *,
        storage_type: Type | None = None,
        enum: type[Enum] | None = None,
        refine: Callable[[Any], bool] | None = None,
        absent: object = None,
    ) -> None:
        self.expectation, self.classes = expectation, classes
        self.encode, self.decode = encode, decode
        self.storage_type, self.enum = storage_type, enum
        self.absent = absent
        self.accepts: Callable[[Attribute], bool]
        if refine is not None:
            self.accepts = lambda attribute: isinstance(attribute, classes) and refine(attribute)
        elif len(classes) == 1:  # this calls no Python
            self.accepts = type(classes[0]).__instancecheck__.__get__(classes[0])
        else:
            self.accepts = lambda attribute: isinstance(attribute, classes)


def with_article(noun: str) -> str:
    return f"{'an' if noun.startswith(tuple('AEIOU')) else 'a'} {noun}"


_value = attrgetter("value")


def _only(kind: type, encode: Callable[[Any], Attribute | None]) -> Callable[[Any], Any]:
    def checked_encode(value: object) -> Attribute | None:
        if not isinstance(value, kind):
            raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}")
        return encode(value)

    return checked_encode


def _number(kind: type[IntegerAttr] | type[FloatAttr], storage: Type) -> Codec:
    kind(0, storage)
    return Codec(
        f"a number of type {storage}",
        (kind,),
        lambda value: kind(value, storage),
        _value,
        storage_type=storage,
        refine=lambda attribute: attribute.type is storage,
    )


def _enumeration(enum: type[Enum], storage: Any) -> Codec:
    expectation = f"one of {', '.join(members_by_keyword(enum))}"
    if isinstance(storage, type):
        if _enum_inside(storage) is not enum:
            raise TypeError(f"{storage.__name__} must have one parameter, a {enum.__name__}")
        return Codec(expectation, (storage,), storage, lambda each: enum(each._parameters[0]))

    @lru_cache(256)
    def decode(attribute: Any) -> object:
        member = member_with_value(enum, attribute.value)
        if member is None and attribute.value < 0:  # a signless type reads its top bit as a sign
            return member_with_value(enum, attribute.value + (1 << integer_layout(storage)[0]))
        return member

    IntegerAttr(0, storage)
    return Codec(
        expectation,
        (IntegerAttr,),
        lambda value: IntegerAttr(as_member(enum, value).value, storage),
        decode,
        storage_type=storage,
        enum=enum,
        refine=lambda attribute: attribute.type is storage and decode(attribute) is not None,
    )


def _enum_inside(cls: type) -> type[Enum] | None:
    """The enum that is the only parameter of a class of attributes."""
    kinds = list(getattr(cls, "_kinds", {}).values())
    return kinds[0].cls if len(kinds) == 1 and kinds[0].is_enum else None


def array_codec(storage: Any) -> Codec:
    """For `Sequence[int]`: a dense array."""
    element = i64 if storage is None else storage
    DenseArrayAttr(element)
    return Codec(
        f"an array<{element}>",
        (DenseArrayAttr,),
        lambda values: DenseArrayAttr(element, values),
        lambda attribute: attribute.values,
        storage_type=element,
        refine=lambda attribute: attribute.element_type is element,
    )


def _text(storage: object) -> Codec:
    if storage is not SymbolRefAttr:
        return Codec("a string", (StringAttr,), _only(str, StringAttr), _value)
    return Codec(
        "a flat symbol reference",
        (SymbolRefAttr,),
        _only(str, SymbolRefAttr),
        lambda attribute: attribute.root,
        refine=lambda attribute: not attribute.nested,
    )


def _truth(storage: object) -> Codec:
    if storage is not UnitAttr:
        return Codec("true or false", (BoolAttr,), _only(bool, BoolAttr), _value)
    present = _only(bool, lambda flag: UnitAttr() if flag else None)
    return Codec("a unit attribute", (UnitAttr,), present, lambda _: True, absent=False)


def _verbatim(classes: tuple[type[Attribute], ...], storage: Any) -> Codec:
    names = " or ".join(kind.__name__ for kind in classes)
    if not isinstance(storage, Type):
        converts = classes == (SymbolRefAttr,) or (len(classes) == 1 and _enum_inside(classes[0]))
        encode = classes[0] if converts else to_attribute
        return Codec(
            with_article(names) if classes != (Attribute,) else "an attribute", classes, encode
        )
    codec = _number(FloatAttr if classes == (FloatAttr,) else IntegerAttr, storage)
    codec.decode = None
    return codec


def codec_for(kinds: tuple[Any, ...], storage: Any) -> Codec | None:
    """The codec for an annotation that is a union of `kinds`, or None if there is none."""
    if not all(isinstance(kind, type) for kind in kinds):
        return None
    return _codec_for_classes(kinds, storage)


@lru_cache(128)
def _codec_for_classes(kinds: tuple[Any, ...], storage: Any) -> Codec | None:
    if all(issubclass(kind, Attribute) for kind in kinds):
        return _verbatim(kinds, storage)
    if all(issubclass(kind, Type) for kind in kinds):
        return Codec(
            with_article(" or ".join(kind.__name__ for kind in kinds)),
            (TypeAttr,),
            TypeAttr,
            _value,
            refine=lambda attribute: isinstance(attribute.value, kinds),
        )
    if len(kinds) > 1:
        return None
    if issubclass(kinds[0], Enum):
        return _enumeration(kinds[0], i64 if storage is None else storage)
    if kinds[0] is int:
        return _number(IntegerAttr, i64 if storage is None else storage)
    if kinds[0] is float:
        return _number(FloatAttr, f64 if storage is None else storage)
    if kinds[0] is bool:
        return _truth(storage)
    return _text(storage) if kinds[0] is str else None
