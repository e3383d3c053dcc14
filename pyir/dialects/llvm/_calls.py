"""Calls of functions, of intrinsics by name, and of assembly code."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any

from pyir import ir
from pyir.dialects.llvm._attributes import (
    C_CONVENTION,
    NO_TAIL_CALL,
    CallingConvention,
    FastMath,
    TailCall,
)
from pyir.dialects.llvm._branches import Branching
from pyir.dialects.llvm._fields import (
    NO_FAST_MATH,
    as_value,
)
from pyir.dialects.llvm._memory import Tagged
from pyir.dialects.llvm._symbols import Alias, Func, IFunc, holds_dictionaries
from pyir.dialects.llvm._syntax import CallSyntax
from pyir.dialects.llvm._text import Record
from pyir.dialects.llvm._types import FunctionType, PointerType, is_llvm_type
from pyir.errors import IRError, VerificationError
from pyir.ir import (
    ArrayAttr,
    Convergent,
    Edge,
    Effect,
    EffectsFrom,
    FixedOperands,
    InsertionPoint,
    Op,
    OpaqueAttr,
    Operation,
    Results,
    SymbolRefAttr,
    Type,
    UnitAttr,
    Value,
    Values,
    attribute,
    i32,
    operand,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter


def touched_memory(op: Operation) -> Effect:
    """What the attributes of a call or a function let it do: nothing, read, or anything."""
    stated = op.properties
    if "will_return" not in stated or "no_unwind" not in stated or "convergent" in stated:
        return Effect.UNKNOWN
    kinds = set(Record(stated.get("memory_effects")).entries.values())
    if not kinds or not kinds <= {"none", "read"} or "op_bundle_tags" in stated:
        return Effect.UNKNOWN
    return Effect.READ if "read" in kinds else Effect.NONE


def _needs_its_operands(call: _FunctionCall) -> bool:
    """An intrinsic or a bundle may take only a constant, or only an alloca."""
    return bool(call.bundle_sizes) or (call.callee or "").startswith("llvm.")


def _is_convergent(call: _FunctionCall) -> bool:
    # An invoke has no attribute for it, but only a convergent function may hold such a call.
    source = call.parent_op if call.callee is None else call.lookup_symbol(call.callee)
    return any(each is not None and "convergent" in each.properties for each in (call, source))


class Bundled(Op):
    bundle_sizes: Sequence[int] = attribute(i32, name="op_bundle_sizes", default=(), kw_only=True)
    bundle_tags: ArrayAttr | None = attribute(name="op_bundle_tags", default=None, kw_only=True)

    def _check_bundles(self, operands: Sequence[Value]) -> None:
        sizes = self.bundle_sizes
        if len(self.bundle_tags or ()) != len(sizes) or sum(sizes) != len(operands):
            raise VerificationError("must have a tag and a size for each bundle of operands")


class _Calling(CallSyntax, Bundled):
    arg_attrs: ArrayAttr | None = attribute(default=None, check=holds_dictionaries, kw_only=True)
    res_attrs: ArrayAttr | None = attribute(default=None, check=holds_dictionaries, kw_only=True)
    results: Results


class _FunctionCall(
    _Calling, traits=[FixedOperands(when=_needs_its_operands), Convergent(_is_convergent)]
):
    callee: str | None = attribute(SymbolRefAttr, default=None, kw_only=True)
    variadic_type: FunctionType | None = attribute(
        name="var_callee_type", default=None, kw_only=True
    )
    convention: CallingConvention = attribute(name="CConv", default=C_CONVENTION, kw_only=True)
    callee_operands: Values = operand(is_llvm_type)

    if TYPE_CHECKING:
        bundle_operands: Values

    @property
    def arguments(self) -> tuple[Value, ...]:
        """The values that the callee gets."""
        return self.callee_operands[self.callee is None :]

    @self_contained
    def verify_op(self) -> None:
        """Check the operands and the result against the callee's type."""
        stated, operands = self.properties, [each.type for each in self.callee_operands]
        if "op_bundle_tags" in stated or self.bundle_operands:
            self._check_bundles(self.bundle_operands)
        results, name = tuple([each.type for each in self.results]), stated.get("callee")
        if len(results) > 1:
            raise VerificationError("has at most one result")
        if name is None and not (operands and isinstance(operands.pop(0), PointerType)):
            raise VerificationError("needs a callee, or a pointer as its first operand")
        if (variadic := self.variadic_type) is not None:
            if not variadic.is_variadic:
                raise VerificationError(f"has a vararg type that is not variadic: '{variadic}'")
            _check_call(operands, results, variadic, "its vararg type")
        if isinstance(name, SymbolRefAttr):
            if (type := _type_of(self.lookup_symbol(name))) is None:
                raise VerificationError(f"{name} does not reference a valid LLVM function")
            if type.is_variadic and variadic is None:
                raise VerificationError(f"calls the variadic {name}, so it needs a vararg type")
            _check_call(operands, results, type, name)


def _check_call(
    arguments: list[Type], results: tuple[Type, ...], type: FunctionType, source: object
) -> None:
    fixed = arguments[: len(type.inputs)] if type.is_variadic else arguments
    if tuple(fixed) != type.inputs or results != type.results:
        found = ir.FunctionType(arguments, results)
        raise VerificationError(f"has the type '{found}', but {source} is '{type}'")


_TYPE_NAMES = {
    "llvm.func": "function_type",
    "llvm.mlir.ifunc": "i_func_type",
    "llvm.mlir.alias": "alias_type",
}


def _type_of(symbol: Operation | None) -> FunctionType | None:
    if symbol is None or symbol.name not in _TYPE_NAMES:
        return None
    type = getattr(symbol.properties.get(_TYPE_NAMES[symbol.name]), "value", None)
    return type if isinstance(type, FunctionType) else None


def _call_fields(
    callee: Operation | Value | str,
    arguments: Iterable[Value | Operation],
    type: FunctionType | None,
) -> dict[str, Any]:
    name = callee.sym_name if isinstance(callee, Func | IFunc | Alias) else callee
    symbol = callee if isinstance(callee, Operation) else None
    if isinstance(callee, str) and (point := InsertionPoint.current()) is not None:
        symbol = (owner := point.block.parent_op) and owner.lookup_symbol(callee)
    if (type := type or _type_of(symbol)) is None:
        raise IRError("the callee is no function that is defined here, so pass its `type`")
    operands = list(arguments) if isinstance(name, str) else [as_value(name), *arguments]
    return {
        "callee": name if isinstance(name, str) else None,
        "callee_operands": operands,
        "results": type.results,
        "variadic_type": type if type.is_variadic else None,
        "convention": symbol.convention if isinstance(symbol, Func) else C_CONVENTION,
    }


class Call(
    _FunctionCall,
    Tagged,
    name="llvm.call",
    traits=[EffectsFrom(touched_memory, properties_only=True)],
):
    """Calls a function, given as an op, by name or as a pointer: `Call(function, [x, y])`.

    `type` is needed for a pointer, and for the name of a function that does not exist yet.
    """

    bundle_operands: Values = operand(is_llvm_type, default=(), kw_only=True)
    tail_call: TailCall = attribute(name="TailCallKind", default=NO_TAIL_CALL, kw_only=True)
    fastmath: FastMath = attribute(name="fastmathFlags", default=NO_FAST_MATH, kw_only=True)
    memory_effects: OpaqueAttr | None = attribute(default=None, kw_only=True)
    convergent: bool = attribute(UnitAttr, default=False, kw_only=True)
    no_unwind: bool = attribute(UnitAttr, default=False, kw_only=True)
    will_return: bool = attribute(UnitAttr, default=False, kw_only=True)
    no_inline: bool = attribute(UnitAttr, default=False, kw_only=True)
    always_inline: bool = attribute(UnitAttr, default=False, kw_only=True)
    inline_hint: bool = attribute(UnitAttr, default=False, kw_only=True)

    def __init__(
        self,
        callee: Operation | Value | str,
        arguments: Iterable[Value | Operation] = (),
        type: FunctionType | None = None,
        **fields: Any,
    ) -> None:
        super().__init__(**_call_fields(callee, arguments, type) | fields)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `tail @f(%a) {...} : (i32) -> i32`."""
        cls._parse_rest(parser, "callee_operands", *cls._parse_callee(parser, has_tail=True))

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        self._print_callee(printer, self.tail_call)
        self._print_rest(printer, "callee", "tail_call")


class Invoke(_FunctionCall, Branching, name="llvm.invoke"):
    """A call that ends its block. It takes `normal_dest`, or `unwind_dest` on an exception."""

    normal_dest: Edge
    unwind_dest: Edge
    bundle_operands: Values = operand(is_llvm_type, default=(), kw_only=True)
    branch_weights: Sequence[int] | None = attribute(i32, default=None, kw_only=True)

    def __init__(
        self,
        callee: Operation | Value | str,
        arguments: Iterable[Value | Operation],
        normal_dest: Edge,
        unwind_dest: Edge,
        type: FunctionType | None = None,
        **fields: Any,
    ) -> None:
        fields |= {"normal_dest": normal_dest, "unwind_dest": unwind_dest}
        super().__init__(**_call_fields(callee, arguments, type) | fields)

    def verify_op(self) -> None:
        """Check the call, and that it unwinds to a landing pad."""
        super().verify_op()
        first = next(iter(self.unwind_dest.target.operations), None)
        if first is None or first.name != "llvm.landingpad":
            raise VerificationError("must unwind to a block that starts with a landing pad")

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `@f(%a) to ^normal unwind ^pad : (i32) -> i32`."""
        operands, is_indirect = cls._parse_callee(parser, has_tail=False)
        for word, field in (("to", "normal_dest"), ("unwind", "unwind_dest")):
            parser.expect(word)
            parser.set(field, parser.edge())
        cls._parse_rest(parser, "callee_operands", operands, is_indirect)

    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        self._print_callee(printer)
        printer.write(" to ", self.normal_dest, " unwind ", self.unwind_dest)
        self._print_rest(printer, "callee")


class CallIntrinsic(_Calling, name="llvm.call_intrinsic", traits=[FixedOperands(), Convergent()]):
    """Calls an intrinsic by LLVM's name for it: `CallIntrinsic([f64], "llvm.modf.f64", [x])`."""

    intrinsic: str = attribute(name="intrin")
    arguments: Values = operand(is_llvm_type, default=())
    bundle_operands: Values = operand(is_llvm_type, default=(), kw_only=True)
    fastmath: FastMath = attribute(name="fastmathFlags", default=NO_FAST_MATH, kw_only=True)

    @self_contained
    def verify_op(self) -> None:
        """Check the name and the bundles."""
        self._check_bundles(self.bundle_operands)
        if not self.intrinsic.startswith("llvm.") or len(self.results) > 1:
            raise VerificationError("needs a name that starts with 'llvm.', and at most one result")
        if self.results and not is_llvm_type(type := self.results[0].type):
            raise VerificationError(f"cannot give a '{type}'")

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `"llvm.name"(%a) : (f64) -> f64`."""
        parser.set("intrinsic", parser.string())
        cls._parse_rest(parser, "arguments", parser.values("()"))

    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        printer.write(" ", self.properties["intrin"], "(", self.arguments, ")")
        self._print_rest(printer, "intrinsic")


class AsmDialect(Enum):
    ATT, INTEL = range(2)


class InlineAsm(Op, name="llvm.inline_asm", traits=[FixedOperands()]):
    """Runs assembly code. It is always kept."""

    results: Results
    asm_string: str
    constraints: str
    arguments: Values = operand(is_llvm_type, default=())
    has_side_effects: bool = attribute(UnitAttr, default=False, kw_only=True)
    is_align_stack: bool = attribute(UnitAttr, default=False, kw_only=True)
    tail_call: TailCall = attribute(name="tail_call_kind", default=NO_TAIL_CALL, kw_only=True)
    asm_dialect: AsmDialect | None = attribute(default=None, kw_only=True)
    operand_attrs: ArrayAttr | None = attribute(default=None, kw_only=True)

    syntax = """(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)?
        (`tail_call_kind` `=` custom<TailCall>($tail_call)^)? (`asm_dialect` `=` $asm_dialect^)?
        (`operand_attrs` `=` $operand_attrs^)? attr-dict $asm_string `,` $constraints $arguments
        `:` functional-type(operands, results)"""

    @classmethod
    def parse_tail_call(cls, parser: OpParser) -> None:
        """Read `<tail>`, or the whole attribute."""
        if not parser.accept("<"):
            parser.set("tail_call", parser.attribute())
            return
        start, word = parser.position, parser.keyword()
        if word not in TailCall.words:
            raise parser.error(f"expected one of {', '.join(TailCall.words)}", start)
        parser.set("tail_call", TailCall(word))
        parser.expect(">")

    def print_tail_call(self, printer: OpPrinter) -> None:
        """Write what `parse_tail_call` reads."""
        printer.write(f"<{self.tail_call.body}>")
