"""Fields that many ops of the dialect declare alike."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pyir.dialects.llvm._attributes import FastMath
from pyir.errors import VerificationError
from pyir.ir import Attribute, Op, Operation, Trait, Type, Value, attribute

NO_FAST_MATH = FastMath()
ALIAS_METADATA = "access_groups alias_scopes noalias_scopes tbaa"


def optional() -> Any:
    return attribute(default=None, kw_only=True)


def op_class(
    title: str,
    fields: Mapping[str, tuple[object, object]],
    name: str | None = None,
    traits: Iterable[Trait] = (),
    bases: tuple[type, ...] = (),
    **members: object,
) -> Any:
    """The class whose body would hold these (annotation, declaration) pairs."""
    namespace = {field: declared for field, (_, declared) in fields.items()}
    namespace["__annotations__"] = {field: kind for field, (kind, _) in fields.items() if kind}
    namespace |= {"__module__": "pyir.dialects.llvm", **members}
    metaclass: Any = type(Op)
    return metaclass(title, (*bases, Op), namespace, name=name, traits=traits)


def carrying(names: str) -> Any:
    """A base class with optional attributes that mean nothing to pyir, and are only kept."""
    return op_class("_Carrying", {name: (Attribute | None, optional()) for name in names.split()})


def as_value(value: Value | Operation) -> Value:
    if isinstance(value, Operation):
        return value.result
    if not isinstance(value, Value):
        raise TypeError(f"expected a value, not {type(value).__name__}")
    return value


def check_types(noun: str, values: Iterable[Value], types: tuple[Type, ...], source: str) -> None:
    actual = tuple([value.type for value in values])
    if actual != types:
        found, expected = (", ".join(map(str, listed)) for listed in (actual, types))
        raise VerificationError(f"has {noun} of types ({found}), but {source} ({expected})")
