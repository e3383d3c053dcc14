"""MLIR's builtin types. Each exists once, so `is` and `==` agree."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Self

from pyir._storage._interned import Attribute, Type, installed_hooks
from pyir.ir import _parameters
from pyir.ir._floats import FORMATS, FloatFormat
from pyir.ir._parameters import INT64_MAX, all_checked, bounded, checked, parameter

__all__ = [
    "ComplexType",
    "DialectType",
    "FloatType",
    "FunctionType",
    "IndexType",
    "IntegerType",
    "MemRefType",
    "NoneType",
    "RankedTensorType",
    "ShapedType",
    "TupleType",
    "UnrankedMemRefType",
    "UnrankedTensorType",
    "VectorType",
    "bf16",
    "f16",
    "f32",
    "f64",
    "i1",
    "i8",
    "i16",
    "i32",
    "i64",
    "index",
]

MAX_INTEGER_WIDTH = (1 << 24) - 1


class IntegerType(Type):
    """`i32`; with `signed=True`, `si32`; with `signed=False`, `ui32`."""

    __slots__ = ()
    __match_args__ = ("width", "signed")
    width: int = parameter(0, "The number of bits.")
    signed: bool | None = parameter(1, "True if signed, False if unsigned, None if signless.")

    def __new__(cls, width: int, signed: bool | None = None) -> IntegerType:
        width = bounded(width, 0, MAX_INTEGER_WIDTH, "an integer type's width")
        return IntegerType._intern(width, None if signed is None else bool(signed))

    @property
    def is_signless(self) -> bool:
        """Whether the ops, not the type, say what the top bit means."""
        return self.signed is None


class IndexType(Type):
    """`index`: an integer as wide as a pointer. Its constants have 64 bits."""

    __slots__ = ()

    def __new__(cls) -> IndexType:
        return IndexType._intern()


class FloatType(Type):
    """A float type, by its name in MLIR: `FloatType("f8E4M3FN")`."""

    __slots__ = ()
    __match_args__ = ("name",)
    name: str = parameter(0, "The type's spelling, such as `bf16`.")

    def __new__(cls, name: str) -> FloatType:
        if name not in FORMATS:
            raise ValueError(f"{name!r} is not a float type: choose from {', '.join(FORMATS)}")
        return FloatType._intern(str(name))

    @property
    def width(self) -> int:
        """The number of bits."""
        return self._format.width

    @property
    def _format(self) -> FloatFormat:
        return FORMATS[self._parameters[0]]


class NoneType(Type):
    """`none`: the unit type."""

    __slots__ = ()

    def __new__(cls) -> NoneType:
        return NoneType._intern()


class ComplexType(Type):
    """`complex<f32>`."""

    __slots__ = ()
    __match_args__ = ("element_type",)
    element_type: IntegerType | FloatType = parameter(0, "The type of each of the two parts.")

    def __new__(cls, element_type: Type) -> ComplexType:
        return ComplexType._intern(
            _element(element_type, (IntegerType, FloatType), "complex", False)
        )


class TupleType(Type):
    """`tuple<i32, f32>`."""

    __slots__ = ()
    __match_args__ = ("types",)
    types: tuple[Type, ...] = parameter(slice(None), "The types of the elements.")

    def __new__(cls, types: Iterable[Type] = ()) -> TupleType:
        return TupleType._intern(*all_checked(types, Type, "a tuple's elements"))


class FunctionType(Type):
    """`(i32, i32) -> i32`."""

    __slots__ = ()
    __match_args__ = ("inputs", "results")
    inputs: tuple[Type, ...] = parameter(0, "The types of the arguments.")
    results: tuple[Type, ...] = parameter(1, "The types of the results.")

    def __new__(cls, inputs: Iterable[Type] = (), results: Iterable[Type] = ()) -> FunctionType:
        return FunctionType._intern(
            all_checked(inputs, Type, "a function's inputs"),
            all_checked(results, Type, "a function's results"),
        )


class DialectType(Type):
    """A type that is not builtin: an `OpaqueType` or a `ParametrizedType`."""

    __slots__ = ()
    _is_open = True


class ShapedType(Type):
    """The base of vector, tensor and memref types."""

    __slots__ = ()
    shape: tuple[int | None, ...] | None = parameter(
        0, "The size of each dimension, None where it is dynamic; None if there is no rank."
    )
    element_type: Type = parameter(1, "The type of each element.")

    @property
    def rank(self) -> int | None:
        """The number of dimensions, or None if that is unknown."""
        return None if self.shape is None else len(self.shape)

    @property
    def has_static_shape(self) -> bool:
        """Whether the rank and every size are known."""
        return self.shape is not None and None not in self.shape

    @property
    def num_elements(self) -> int:
        """The product of the sizes. Raises ValueError unless it is static and fits in 63 bits."""
        if not self.has_static_shape:
            raise ValueError(f"{self} does not have a static shape")
        sizes = self._parameters[0]
        if 0 in sizes:
            return 0
        if sum(size > 1 for size in sizes) > 63 or (count := math.prod(sizes)) > INT64_MAX:
            raise ValueError("the shape has too many elements")
        return int(count)

    def with_element_type(self, element_type: Type) -> Self:
        """The same type with other elements."""
        shape, _, *rest = self._parameters
        arguments = (element_type, *rest) if shape is None else (shape, element_type, *rest)
        return type(self)(*arguments)


class VectorType(ShapedType):
    """`vector<4x[8]xf32>`. `scalable_dims` has a flag for each dimension, or is left out."""

    __slots__ = ()
    __match_args__ = ("shape", "element_type", "scalable_dims")
    shape: tuple[int, ...]
    scalable_dims: tuple[bool, ...] = parameter(2, "Whether each dimension is scalable.")

    def __new__(
        cls, shape: Iterable[int], element_type: Type, scalable_dims: Iterable[bool] | None = None
    ) -> VectorType:
        sizes = tuple(bounded(size, 1, INT64_MAX, "a vector's size") for size in shape)
        flags = (False,) * len(sizes) if scalable_dims is None else tuple(map(bool, scalable_dims))
        if len(flags) != len(sizes):
            raise ValueError("scalable_dims needs one flag for each dimension")
        return VectorType._intern(sizes, _element(element_type, _SCALARS, "vector"), flags)


class RankedTensorType(ShapedType):
    """`tensor<?x4xf32>`. A dynamic size is None."""

    __slots__ = ()
    __match_args__ = ("shape", "element_type", "encoding")
    shape: tuple[int | None, ...]
    encoding: Attribute | None = parameter(2, "How the elements are stored, or None.")
    rank: int

    def __new__(
        cls, shape: Iterable[int | None], element_type: Type, encoding: Attribute | None = None
    ) -> RankedTensorType:
        if encoding is not None:
            checked(encoding, Attribute, "an encoding")
        return RankedTensorType._intern(
            _shape(shape), _element(element_type, _IN_TENSOR, "tensor"), encoding
        )


class UnrankedTensorType(ShapedType):
    """`tensor<*xf32>`."""

    __slots__ = ()
    __match_args__ = ("element_type",)

    def __new__(cls, element_type: Type) -> UnrankedTensorType:
        return UnrankedTensorType._intern(None, _element(element_type, _IN_TENSOR, "tensor"))


class MemRefLayout(Attribute):
    """The base of the builtin layouts: `StridedLayoutAttr` and `AffineMapAttr`."""

    __slots__ = ()

    def _for_rank(self, rank: int) -> MemRefLayout | None:
        """This layout, or None if it is the default. Raises ValueError if the rank is wrong."""
        raise NotImplementedError


class MemRefType(ShapedType):
    """`memref<?x4xf32, strided<[4, 1]>, 1>`. A dynamic size is None."""

    __slots__ = ()
    __match_args__ = ("shape", "element_type", "layout", "memory_space")
    shape: tuple[int | None, ...]
    layout: Attribute | None = parameter(2, "The layout, or None for the identity.")
    memory_space: Attribute | None = parameter(3, "The memory space, or None for the default.")
    rank: int

    def __new__(
        cls,
        shape: Iterable[int | None],
        element_type: Type,
        layout: Attribute | None = None,
        memory_space: Attribute | int | None = None,
    ) -> MemRefType:
        sizes = _shape(shape)
        if isinstance(layout, MemRefLayout):
            layout = layout._for_rank(len(sizes))
        elif layout is not None and not getattr(layout, "_is_of_dialect", False):
            raise TypeError(f"{layout!r} is not a memref layout")
        element_type = _element(element_type, _IN_MEMREF, "memref")
        return MemRefType._intern(sizes, element_type, layout, _memory_space(memory_space))


class UnrankedMemRefType(ShapedType):
    """`memref<*xf32>`."""

    __slots__ = ()
    __match_args__ = ("element_type", "memory_space")
    memory_space: Attribute | None = parameter(2, "The memory space, or None for the default.")

    def __new__(
        cls, element_type: Type, memory_space: Attribute | int | None = None
    ) -> UnrankedMemRefType:
        element_type = _element(element_type, _IN_MEMREF, "memref")
        return UnrankedMemRefType._intern(None, element_type, _memory_space(memory_space))


_SCALARS = (IntegerType, IndexType, FloatType)
_IN_TENSOR = (*_SCALARS, ComplexType, VectorType)
_IN_MEMREF = (*_IN_TENSOR, MemRefType, UnrankedMemRefType)


def _element(
    element_type: Type, builtins: tuple[type, ...], container: str, of_dialects: bool = True
) -> Type:
    checked(element_type, Type, "an element type")
    if isinstance(element_type, builtins) or (
        of_dialects and isinstance(element_type, DialectType)
    ):
        return element_type
    raise ValueError(f"invalid {container} element type: {type(element_type).__name__}")


def _shape(shape: Iterable[int | None]) -> tuple[int | None, ...]:
    return _parameters.sizes(shape, 0, "a size that is not None (dynamic)")


def _memory_space(space: Attribute | int | None) -> Attribute | None:
    if space is None:
        return None
    attribute: Attribute = installed_hooks().to_attribute(space)
    if isinstance(attribute, MemRefLayout):
        raise ValueError("a layout is not a memory space")
    is_integer = isinstance(getattr(attribute, "type", None), IntegerType | IndexType)
    return None if is_integer and getattr(attribute, "value", None) == 0 else attribute


i1 = IntegerType(1)
i8 = IntegerType(8)
i16 = IntegerType(16)
i32 = IntegerType(32)
i64 = IntegerType(64)
index = IndexType()
f16 = FloatType("f16")
bf16 = FloatType("bf16")
f32 = FloatType("f32")
f64 = FloatType("f64")

installed_hooks().i32 = i32


def are_compatible_tensors(first: Type, second: Type) -> bool:
    """Whether one tensor might have both types: they differ only where a size is not known."""
    tensors = (RankedTensorType, UnrankedTensorType)
    if not isinstance(first, tensors) or not isinstance(second, tensors):
        return False
    if first.element_type is not second.element_type:
        return False
    if not isinstance(first, RankedTensorType) or not isinstance(second, RankedTensorType):
        return True
    sizes = zip(first.shape, second.shape, strict=False)
    return (first.rank, first.encoding) == (second.rank, second.encoding) and all(
        None in pair or pair[0] == pair[1] for pair in sizes
    )
