"""The named ops that differ only in their subscripts and their bodies, as a table.

A row gives the loops, outermost first, and the subscripts of each operand as `einsum` would. An
empty subscript is a scalar. A loop in capitals runs over a window: where the first input has `h`
and there is a loop `H`, its subscript is `h * stride + H * dilation`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, ClassVar, NamedTuple

from pyir.dialects._shapes import require
from pyir.dialects._structure import Operands
from pyir.dialects.linalg._attributes import TypeFn, TypeFnAttr
from pyir.dialects.linalg._named import REMEMBERED_MAPS, NamedOp, multiply_add
from pyir.dialects.linalg._scalars import Element, Term, apply, constant, convert
from pyir.dialects.linalg._structured import Index, array_shape
from pyir.ir import (
    AffineExpr,
    AffineMapAttr,
    ArrayAttr,
    DenseElementsAttr,
    FloatAttr,
    IntegerAttr,
    RankedTensorType,
    Type,
    Value,
    attribute,
    f64,
    i32,
    i64,
    index,
    self_contained,
)

_Body = Callable[..., Element]


def _quantized(left: Value, right: Value, *rest: Value) -> Element:
    *zeros, total = rest
    factors = [
        apply("sub", convert(each, total.type), convert(zero, total.type))
        for each, zero in zip((left, right), zeros, strict=True)
    ]
    return apply("add", total, apply("mul", *factors))


def _pooled(function: str, element: Value, window: Value, total: Value) -> Element:
    return apply(function, total, convert(element, total.type, function.endswith("unsigned")))


def _mapped(function: str, *elements: Value) -> Element:
    return apply(function, *elements[:-1])


def _random(low: Value, high: Value, seed: Value, old: Value) -> Element:
    """A step of a linear congruential generator for each counter, scaled to [low, high]."""

    def number(value: int, type: Type) -> Element:
        return convert(constant(IntegerAttr(value, i64), i64), type)

    def counter(loop: int) -> Element:
        return convert(Term(Index.op_name, index, dim=IntegerAttr(loop, i64)), i32)

    def step(position: Element, state: Element) -> Element:
        product = apply("mul", apply("add", position, state), number(1103515245, i32))
        return apply("add", product, number(12345, i32))

    middle, column = number(2**31 - 1, f64), counter(1)
    drawn = apply("add", middle, convert(step(column, step(counter(0), seed)), f64))
    scale = apply("mul", apply("sub", high, low), constant(FloatAttr(2.3283064e-10, f64), f64))
    return convert(apply("add", apply("mul", drawn, scale), low), old.type)


class _Row(NamedTuple):
    loops: str
    subscripts: str
    body: _Body = multiply_add


_ROWS = {
    "dot": _Row("k", "k,k->"),
    "matvec": _Row("mk", "mk,k->m"),
    "vecmat": _Row("nk", "k,kn->n"),
    "batch_matvec": _Row("bmk", "bmk,bk->bm"),
    "batch_vecmat": _Row("bnk", "bk,bkn->bn"),
    "mmt4d": _Row("mnkijl", "mkil,nkjl->mnij"),
    "batch_mmt4d": _Row("bmnkijl", "bmkil,bnkjl->bmnij"),
    "quantized_matmul": _Row("mnk", "mk,kn,,->mn", _quantized),
    "quantized_batch_matmul": _Row("bmnk", "bmk,bkn,,->bmn", _quantized),
    "fill_rng_2d": _Row("mn", ",,->mn", _random),
    "conv_1d": _Row("wW", "w,W->w"),
    "conv_2d": _Row("hwHW", "hw,HW->hw"),
    "conv_3d": _Row("dhwDHW", "dhw,DHW->dhw"),
    "conv_1d_ncw_fcw": _Row("nfwcW", "ncw,fcW->nfw"),
    "conv_1d_nwc_wcf": _Row("nwfWc", "nwc,Wcf->nwf"),
    "conv_2d_nchw_fchw": _Row("nfhwcHW", "nchw,fcHW->nfhw"),
    "conv_2d_ngchw_fgchw": _Row("ngfhwcHW", "ngchw,fgcHW->ngfhw"),
    "conv_2d_ngchw_gfchw": _Row("ngfhwcHW", "ngchw,gfcHW->ngfhw"),
    "conv_2d_nhwc_fhwc": _Row("nhwfHWc", "nhwc,fHWc->nhwf"),
    "conv_2d_nhwc_hwcf": _Row("nhwfHWc", "nhwc,HWcf->nhwf"),
    "conv_2d_nhwgc_gfhwc": _Row("nhwgfHWc", "nhwgc,gfHWc->nhwgf"),
    "conv_3d_ncdhw_fcdhw": _Row("nfdhwcDHW", "ncdhw,fcDHW->nfdhw"),
    "conv_3d_ndhwc_dhwcf": _Row("ndhwfDHWc", "ndhwc,DHWcf->ndhwf"),
    "depthwise_conv_1d_ncw_cw": _Row("nwcW", "ncw,cW->ncw"),
    "depthwise_conv_1d_nwc_wc": _Row("nwcW", "nwc,Wc->nwc"),
    "depthwise_conv_1d_nwc_wcm": _Row("nwcmW", "nwc,Wcm->nwcm"),
    "depthwise_conv_2d_nchw_chw": _Row("nhwcHW", "nchw,cHW->nchw"),
    "depthwise_conv_2d_nhwc_hwc": _Row("nhwcHW", "nhwc,HWc->nhwc"),
    "depthwise_conv_2d_nhwc_hwcm": _Row("nhwcmHW", "nhwc,HWcm->nhwcm"),
    "depthwise_conv_3d_ncdhw_cdhw": _Row("ndhwDHWc", "ncdhw,cDHW->ncdhw"),
    "depthwise_conv_3d_ndhwc_dhwc": _Row("ndhwDHWc", "ndhwc,DHWc->ndhwc"),
    "depthwise_conv_3d_ndhwc_dhwcm": _Row("ndhwmDHWc", "ndhwc,DHWcm->ndhwcm"),
}

# These have a twin that ends in `_q`, and takes the zero point of each input as well.
for _name in (
    "conv_2d_nchw_fchw",
    "conv_2d_ngchw_gfchw",
    "conv_2d_nhwc_fhwc",
    "conv_2d_nhwc_hwcf",
    "conv_2d_nhwgc_gfhwc",
    "conv_3d_ndhwc_dhwcf",
    "depthwise_conv_2d_nhwc_hwc",
    "depthwise_conv_2d_nhwc_hwcm",
):
    _loops, _subscripts, _ = _ROWS[_name]
    _ROWS[f"{_name}_q"] = _Row(_loops, _subscripts.replace("->", ",,->"), _quantized)

_FUNCTIONS = {"sum": "add", "max": "max_signed", "min": "min_signed"}

# Of the second input of a pooling, only the shape matters.
for _layout, _window, _kinds in (
    ("ncw", "W", "sum max"),
    ("nwc", "W", "sum max min max_unsigned min_unsigned"),
    ("nchw", "HW", "sum max"),
    ("nhwc", "HW", "sum max min max_unsigned min_unsigned"),
    ("ndhwc", "DHW", "sum max min"),
):
    for _name in _kinds.split():
        _ROWS[f"pooling_{_layout}_{_name}"] = _Row(
            _layout + _window,
            f"{_layout},{_window}->{_layout}",
            partial(_pooled, _FUNCTIONS.get(_name, _name)),
        )

# An op with no loops listed works at any rank, on the same element of each operand.
_ROWS["fill"] = _Row("", "->", lambda value, _: value)
_ROWS["copy"] = _Row("", "->")
for _subscripts, _kinds in (
    ("->", "abs ceil erf exp floor log negf reciprocal round rsqrt sqrt square tanh"),
    (",->", "add div div_unsigned max min mul powf sub"),
    (",,->", "select"),
):
    for _name in _kinds.split():
        _ROWS[_name] = _Row("", _subscripts, partial(_mapped, _FUNCTIONS.get(_name, _name)))


@lru_cache(maxsize=256)
def _maps_of(row: _Row, strides: Sequence[int], dilations: Sequence[int]) -> list[AffineMapAttr]:
    dims = {letter: AffineExpr.dim(position) for position, letter in enumerate(row.loops)}
    moved = dict(dims)
    windows = filter(str.isupper, row.loops)
    for letter, stride, dilation in zip(windows, strides, dilations, strict=False):
        moved[letter.lower()] = dims[letter.lower()] * stride + dims[letter] * dilation
    return [
        AffineMapAttr(len(dims), 0, [(dims if position else moved)[each] for each in letters])
        for position, letters in enumerate(re.split(",|->", row.subscripts))
    ]


class TabledOp(NamedOp):
    """A named op that a row of the table defines."""

    _row: ClassVar[_Row]

    def __init__(self, inputs: Operands, outputs: Operands, **attributes: Any) -> None:
        NamedOp.__init__(self, inputs, outputs, **attributes)

    def _steps(self, name: str) -> Sequence[int]:
        return (1, 1, 1)

    @property
    def maps(self) -> Sequence[AffineMapAttr]:
        """For each operand, the subscripts as a function of the loop counters."""
        if self._row.loops:
            return tuple(_maps_of(self._row, self._steps("strides"), self._steps("dilations")))
        rank = len(array_shape(self.operands[-1]))
        same, scalar = AffineMapAttr.identity(rank), AffineMapAttr(rank, 0, ())
        return [same if array_shape(value) else scalar for value in self.operands]

    def _input_count(self) -> int:
        return self._row.subscripts.count(",") + 1

    def _compute(self, *elements: Value) -> Element:
        return self._row.body(*elements)

    def finish_parsing(self) -> None:
        """Build the body."""
        super().finish_parsing()
        if self._row.loops:
            self.attributes[REMEMBERED_MAPS] = list(self.maps)

    @self_contained
    def verify_op(self) -> None:
        """Check also the maps that are kept for MLIR, which would trust them."""
        super().verify_op()
        if (kept := self.attributes.get(REMEMBERED_MAPS)) is not None and self._row.loops:
            require(kept is ArrayAttr(self.maps), f"has '{REMEMBERED_MAPS}' that are not its own")


class _Copying(TabledOp):
    cast: TypeFn | None = attribute(TypeFnAttr, default=None)

    def _compute(self, *elements: Value) -> Element:
        return convert(elements[0], elements[1].type, self.cast is TypeFn.CAST_UNSIGNED)


class _Filling(TabledOp):
    @self_contained
    def verify_op(self) -> None:
        """Check that the input is one element."""
        super().verify_op()
        require(self.inputs[0].type is self.body.arguments[1].type, "expects a scalar input")


def _holds_steps(steps: DenseElementsAttr) -> bool:
    """Up to three elements of type i64."""
    return steps.type.element_type is i64 and steps.type.shape in ((1,), (2,), (3,))


class _Windowed(TabledOp):
    strides: DenseElementsAttr | None = attribute(default=None, check=_holds_steps)
    dilations: DenseElementsAttr | None = attribute(default=None, check=_holds_steps)

    def __init__(self, inputs: Operands, outputs: Operands, **steps: Sequence[int]) -> None:
        dense = {
            name: DenseElementsAttr(RankedTensorType([len(numbers)], i64), numbers)
            for name, numbers in steps.items()
        }
        NamedOp.__init__(self, inputs, outputs, **dense)

    def _steps(self, name: str) -> Sequence[int]:
        steps = getattr(self, name)
        return super()._steps(name) if steps is None else steps.values

    @self_contained
    def verify_op(self) -> None:
        """Check that there is a stride and a dilation for each dimension of the window."""
        rank = sum(map(str.isupper, self._row.loops))
        for steps in self.strides, self.dilations:
            require(steps is None or steps.type.shape == (rank,), f"expects {rank} of each step")
        super().verify_op()


def _class_name(name: str) -> str:
    words = "".join(word.capitalize() for word in name.split("_"))
    return re.sub(r"(?<=\d)d|(?<=Neg|Pow)f", lambda letter: letter[0].upper(), words)


OP_NAMES = {_class_name(name): f"linalg.{name}" for name in _ROWS}

_classes: dict[str, Any] = {}


def class_for(op_name: str) -> type[TabledOp]:
    """The class of one of the table's ops, which is made at the first call."""
    if op_name not in _classes:
        _classes[op_name] = None  # defining the class mentions its name, and so comes here again
        try:
            _classes[op_name] = _make_class(op_name)
        except BaseException:
            del _classes[op_name]
            raise
    return _classes[op_name]  # type: ignore[no-any-return]


def _make_class(op_name: str) -> object:
    name = op_name.partition(".")[2]
    row = _ROWS[name]
    base = {"copy": _Copying, "fill": _Filling}.get(name, TabledOp)
    if "W" in row.loops and "n" in row.loops:
        base = _Windowed
    meaning = f"over `{row.subscripts}`" if row.loops else "element by element"
    namespace = {
        "__module__": __package__,
        "__doc__": f"`{op_name}`, {meaning}. It takes a list of inputs and a list of outputs.",
        "_row": row,
    }
    return type(base)(_class_name(name), (base,), namespace, name=op_name)
