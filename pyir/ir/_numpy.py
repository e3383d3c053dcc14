"""Element types as NumPy's dtypes, and back. NumPy is imported only when an array is at hand."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from pyir._storage._interned import Type, copied_bytes
from pyir.ir.types import ComplexType, FloatType, IntegerType, f32, f64, i1, index

_NUMPY_TYPES: dict[str, Type] = {
    "bool": i1,
    **{f"int{width}": IntegerType(width) for width in (8, 16, 32, 64)},
    **{f"uint{width}": IntegerType(width, signed=False) for width in (8, 16, 32, 64)},
    **{f"float{width}": FloatType(f"f{width}") for width in (16, 32, 64)},
    "complex64": ComplexType(f32),
    "complex128": ComplexType(f64),
}
_SMALL_FLOATS = """f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3FN f8E4M3FNUZ f8E4M3B11FNUZ f8E5M2
    f8E5M2FNUZ f8E8M0FNU"""
_ML_TYPES: dict[str, Type] = {
    "bfloat16": FloatType("bf16"),
    **{f"float{name[1]}_{name[2:].lower()}": FloatType(name) for name in _SMALL_FLOATS.split()},
    **{f"int{width}": IntegerType(width) for width in (2, 4)},
    **{f"uint{width}": IntegerType(width, signed=False) for width in (2, 4)},
}
_TYPES = _NUMPY_TYPES | _ML_TYPES
_NAMES = {type: name for name, type in _TYPES.items()} | {index: "int64"}


def _dtype_of(type: Type) -> Any:
    is_signed = isinstance(type, IntegerType) and type.signed
    name = _NAMES.get(IntegerType(type.width) if is_signed else type)  # type: ignore[attr-defined]
    if name is None:
        raise TypeError(f"NumPy has no dtype for {type}")
    if name in _NUMPY_TYPES:
        return import_module("numpy").dtype(name)
    try:
        return import_module("numpy").dtype(getattr(import_module("ml_dtypes"), name))
    except ImportError:
        raise ImportError(f"an array of {type} needs ml_dtypes: pip install ml_dtypes") from None


def array_over(data: bytes, element: Type, shape: Any, order: str, dtype: Any, copy: Any) -> Any:
    """What `__array__` returns: a read-only view of `data`, which may hold one element for all."""
    numpy, stored = import_module("numpy"), _dtype_of(element)
    flat = numpy.frombuffer(data, stored if stored.itemsize == 1 else stored.newbyteorder(order))
    view = numpy.broadcast_to(flat[0, ...], shape) if flat.size == 1 else flat.reshape(shape)
    return numpy.asarray(view, dtype) if copy is None else numpy.array(view, dtype, copy=copy)


def packed(source: Any) -> tuple[tuple[int, ...], Type, bytes]:
    """The shape, element type and row-major, little-endian data of an array of any layout."""
    array = import_module("numpy").asarray(source)
    if (element := _TYPES.get(array.dtype.name)) is None:
        raise TypeError(f"cannot convert an array of {array.dtype} to an attribute")
    shape = array.shape
    if array.size and not any(array.strides):  # one element, broadcast: it may be vast
        array = array[(0,) * array.ndim + (...,)]
    if element is i1:
        array = array.view("uint8") != 0
    elif array.dtype.itemsize > 1 and array.dtype != (little := array.dtype.newbyteorder("<")):
        array = array.byteswap().view(little)
    return shape, element, copied_bytes(array.ravel().view("uint8"))
