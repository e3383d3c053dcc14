"""LLVM IR that moves a function's arguments and results to and from an array of words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pyir.dialects import llvm
from pyir.ir import FloatType, IntegerType, Type, VectorType
from pyir.native._call_attributes import convention, value_attributes
from pyir.native._spelling import Types, identifier, member_types


class _Mover:
    """Writes the loads or the stores for a list of values, from the first word on."""

    def __init__(self, types: Types, lines: list[str]) -> None:
        self._types, self._lines, self._word = types, lines, 0

    def compute(self, text: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"  {name} = {text}")
        return name

    def _next(self, type: Type) -> tuple[str, str]:
        """The address of the next words, and the type that they hold."""
        count = _word_count(type)
        address = self.compute(f"getelementptr i64, ptr %words, i64 {self._word}")
        self._word += count
        if isinstance(type, IntegerType):
            return address, f"i{64 * count}"
        return address, "double" if isinstance(type, FloatType) else self._types[type]

    def load(self, type: Type) -> str:
        text = self._types[type]
        if _is_leaf(type):
            address, stored = self._next(type)
            value = self.compute(f"load {stored}, ptr {address}, align 8")
            return self._resized(value, stored, text, type, is_load=True)
        whole = "poison"
        for at, each in enumerate(member_types(type)):
            member = f"{text} {whole}, {self._types[each]} {self.load(each)}"
            is_vector = isinstance(type, VectorType)
            whole = self.compute(
                f"insertelement {member}, i32 {at}" if is_vector else f"insertvalue {member}, {at}"
            )
        return whole

    def store(self, type: Type, value: str) -> None:
        text = self._types[type]
        if _is_leaf(type):
            address, stored = self._next(type)
            value = self._resized(value, text, stored, type, is_load=False)
            self._lines.append(f"  store {stored} {value}, ptr {address}, align 8")
            return
        for at, each in enumerate(member_types(type)):
            is_vector = isinstance(type, VectorType)
            step = (
                f"extractelement {text} {value}, i32 {at}"
                if is_vector
                else f"extractvalue {text} {value}, {at}"
            )
            self.store(each, self.compute(step))

    def _resized(self, value: str, old: str, new: str, type: Any, is_load: bool) -> str:
        if old == new:
            return value
        if isinstance(type, IntegerType):
            return self.compute(f"{'trunc' if is_load else 'zext'} {old} {value} to {new}")
        return self.compute(
            f"{'fptrunc' if is_load == (type.width < 64) else 'fpext'} {old} {value} to {new}"
        )


def _is_leaf(type: Type) -> bool:
    return not isinstance(type, VectorType | llvm.StructType | llvm.ArrayType)


def _word_count(type: Type) -> int:
    if not _is_leaf(type):
        return sum(map(_word_count, member_types(type)))
    return -(-type.width // 64) if isinstance(type, IntegerType) else 1


def _typed(properties: Any, types: Types, values: Sequence[str]) -> Iterator[str]:
    listed, inputs = properties.get("arg_attrs"), properties["function_type"].value.inputs
    for at, (type, value) in enumerate(zip(inputs, values, strict=True)):
        yield f"{types[type]} {value_attributes(listed, at, types)}{value}"


def entry(properties: Any, types: Types) -> str:
    """What follows the name of a function that calls any with these properties of `llvm.func`."""
    signature, lines = (
        properties["function_type"].value,
        ["(ptr %function, ptr %words) noinline optnone {"],
    )
    loader = _Mover(types, lines)
    arguments = ", ".join(_typed(properties, types, [*map(loader.load, signature.inputs)]))
    call = f"call {convention(properties)}{types[signature]} %function({arguments})"
    if signature.results:
        _Mover(types, lines).store(signature.result, loader.compute(call))
    else:
        lines.append("  " + call)
    return "\n".join([*lines, "  ret void", "}"])


def stub(name: str, properties: Any, types: Types, dispatcher: int, callback: int) -> str:
    """The definition of a function that has a `Callback` do its work."""
    signature = properties["function_type"].value
    names = [f"%a{at}" for at in range(len(signature.inputs))]
    arguments = [*_typed(properties, types, names), *["..."] * signature.is_variadic]
    head = f"{convention(properties)}{value_attributes(properties.get('res_attrs'), 0, types)}"
    count = sum(map(_word_count, (*signature.inputs, *signature.results)))
    lines = [
        f"define internal {head}{types[signature.result]} {identifier('@', name)}"
        f"({', '.join(arguments)}) noinline {{",
        f"  %words = alloca i64, i64 {count + 1}, align 8",
    ]
    storer = _Mover(types, lines)
    for type, value in zip(signature.inputs, names, strict=True):
        storer.store(type, value)
    lines.append(f"  call void inttoptr (i64 {dispatcher} to ptr)(i64 {callback}, ptr %words)")
    values = [f"{types[each]} {_Mover(types, lines).load(each)}" for each in signature.results]
    return "\n".join([*lines, f"  ret {values[0] if values else 'void'}", "}"])


# LLVM calls these to round to bf16, and few systems have them. A double is first rounded to an odd
# float, so that rounding twice does no harm.
BF16_ROUNDING = """
define weak bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, 32767
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %nan = fcmp uno float %x, %x
  %chosen = select i1 %nan, i32 %quiet, i32 %rounded
  %short = trunc i32 %chosen to i16
  %result = bitcast i16 %short to bfloat
  ret bfloat %result
}
define weak bfloat @__truncdfbf2(double %x) {
  %near = fptrunc double %x to float
  %back = fpext float %near to double
  %size = call double @llvm.fabs(double %x)
  %kept = call double @llvm.fabs(double %back)
  %over = fcmp ogt double %kept, %size
  %inexact = fcmp one double %kept, %size
  %step = zext i1 %over to i32
  %sticky = zext i1 %inexact to i32
  %bits = bitcast float %near to i32
  %inner = sub i32 %bits, %step
  %odd = or i32 %inner, %sticky
  %single = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}
"""
