"""The ops of the func dialect."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Literal, Self

from pyir.dialects._earlier import InterpretedOp
from pyir.errors import IRError, VerificationError
from pyir.ir import (
    ArrayAttr,
    Attribute,
    Block,
    BlockArgument,
    CallLike,
    ConstantLike,
    DictionaryAttr,
    FunctionLike,
    FunctionType,
    HasParent,
    Inlining,
    InsertionPoint,
    Linkage,
    LinkageFrom,
    Op,
    Operation,
    Pure,
    Result,
    Results,
    ReturnLike,
    SymbolRefAttr,
    Trait,
    Type,
    UnitAttr,
    Value,
    Values,
    attribute,
    operand,
    region,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.interpreter import Interpreter
    from pyir.text import OpParser, OpPrinter, Regions


_VISIBILITIES = ("public", "private", "nested")


def _holds_dictionaries(array: ArrayAttr) -> bool:
    """An array of dictionaries."""
    return all(isinstance(element, DictionaryAttr) for element in array)


def _check_types(noun: str, values: Iterable[Value], types: tuple[Type, ...], source: str) -> None:
    actual = tuple([value.type for value in values])
    if actual != types:
        found, expected = (", ".join(map(str, listed)) for listed in (actual, types))
        raise VerificationError(f"has {noun} of types ({found}), but {source} ({expected})")


def _linkage(stated: Attribute | None) -> Linkage | None:
    is_replaceable = getattr(stated, "body", None) in ("weak", "linkonce", "extern_weak")
    return Linkage.REPLACEABLE if is_replaceable else None


class _Call(CallLike):
    verify = Trait.verify  # the ops check more, in MLIR's words


class _Function(FunctionLike):
    """Lowering hands LLVM's attributes on, so what they mean counts already."""

    implied_traits = (*FunctionLike.implied_traits, LinkageFrom("llvm.linkage", _linkage))
    verify = Trait.verify  # the ops check more, in MLIR's words

    def opaque_arguments(self, op: Operation) -> Collection[int]:
        listed = op.properties.get("arg_attrs")
        return [
            position
            for position, entries in enumerate(listed if isinstance(listed, ArrayAttr) else ())
            if isinstance(entries, DictionaryAttr) and "llvm.byval" in entries
        ]

    def inlining(self, op: Operation) -> Inlining:
        return Inlining.NEVER if self.opaque_arguments(op) else super().inlining(op)


class Func(Op, name="func.func", traits=[_Function("body", "function_type")]):
    """A function. It starts with an entry block that has an argument for each input."""

    sym_name: str
    function_type: FunctionType
    sym_visibility: str | None = None
    arg_attrs: ArrayAttr | None = attribute(default=None, check=_holds_dictionaries)
    res_attrs: ArrayAttr | None = attribute(default=None, check=_holds_dictionaries)
    no_inline: bool = attribute(UnitAttr, default=False)
    body = region()

    default_dialect = "func"

    def __init__(
        self,
        name: str,
        inputs: Iterable[Type] = (),
        results: Iterable[Type] = (),
        *,
        visibility: Literal["public", "private", "nested"] | None = None,
    ) -> None:
        if visibility is not None and visibility not in _VISIBILITIES:
            raise ValueError(
                f"a visibility is one of {', '.join(_VISIBILITIES)}, not {visibility!r}"
            )
        signature = FunctionType(inputs, results)
        super().__init__(sym_name=name, function_type=signature, sym_visibility=visibility)
        self.body.add_block(signature.inputs)

    @classmethod
    def declaration(
        cls, name: str, inputs: Iterable[Type] = (), results: Iterable[Type] = ()
    ) -> Self:
        """A private function with no body, which is defined elsewhere."""
        function = cls(name, inputs, results, visibility="private")
        function.entry_block.erase()
        return function

    @property
    def is_declaration(self) -> bool:
        """Whether the function has no body."""
        return not self.body.blocks

    @property
    def entry_block(self) -> Block:
        """The first block of the body."""
        return self.body.entry_block

    @property
    def arguments(self) -> Sequence[BlockArgument]:
        """The arguments of the entry block."""
        return self.body.entry_block.arguments

    def verify_op(self) -> None:
        """Check the entry block and the attributes against the signature."""
        signature = self.function_type
        if self.sym_visibility not in (None, *_VISIBILITIES):
            raise VerificationError(f"has the unknown visibility {self.sym_visibility!r}")
        if not self.is_declaration:
            _check_types("entry arguments", self.arguments, signature.inputs, "its signature has")
        elif self.sym_visibility in (None, "public"):
            raise VerificationError("symbol declaration cannot have public visibility")
        _check_signature_attributes("argument", self.arg_attrs, len(signature.inputs))
        _check_signature_attributes("result", self.res_attrs, len(signature.results))

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `private @name(%a: i32) -> i32 attributes {...} {...}`."""
        for visibility in _VISIBILITIES:
            if parser.accept(visibility):
                parser.set("sym_visibility", visibility)
                break
        parser.set("sym_name", parser.symbol_name())
        arguments, signature, argument_attributes, result_attributes = parser.signature()
        parser.set("function_type", signature)
        parser.set("arg_attrs", argument_attributes)
        parser.set("res_attrs", result_attributes)
        parser.attr_dict(keyword=True)
        if parser.peek("{"):
            yield parser.region("body", arguments, may_be_empty=False)

    def print_syntax(self, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        visibility = self.sym_visibility
        printer.write(" " if visibility is None else f" {visibility} ")
        printer.symbol_name(self.sym_name)
        printer.signature(self.function_type, self.body, self.arg_attrs, self.res_attrs)
        shown = ("sym_name", "function_type", "sym_visibility", "arg_attrs", "res_attrs")
        printer.attr_dict(*shown, keyword=True)
        if not self.is_declaration:
            printer.write(" ")
            yield printer.region(self.body, arguments=False)


def _check_signature_attributes(noun: str, attributes: ArrayAttr | None, count: int) -> None:
    if attributes is None:
        return
    if len(attributes) != count:
        raise VerificationError(f"has {count} {noun}s, but attributes for {len(attributes)}")
    for entries in attributes:
        if isinstance(entries, DictionaryAttr) and not all("." in name for name in entries):
            raise VerificationError(f"{noun}s may only have dialect attributes")


def _referenced_function(op: Operation, name: str) -> Func:
    function = op.lookup_symbol(name)
    if not isinstance(function, Func):
        raise VerificationError(f"'{name}' does not reference a valid function")
    return function


def _function_in_scope(function: Func | str, alternative: str) -> Func:
    """The function that a constructor was given, looked up from the insertion point by name."""
    if isinstance(function, Func):
        return function
    if not isinstance(function, str):
        raise TypeError(f"expected a function or its name, not {type(function).__name__}")
    point = InsertionPoint.current()
    owner = None if point is None else point.block.parent_op
    found = None if owner is None else owner.lookup_symbol(function)
    if not isinstance(found, Func):
        raise IRError(f"there is no function '{function}' here: define it first, or {alternative}")
    return found


def _check_new_call(call: Call | CallIndirect, signature: FunctionType, source: str) -> None:
    try:
        _check_types("arguments", call.arguments, signature.inputs, source)
    except VerificationError as error:
        call.erase()
        raise TypeError(f"{type(call).__name__}() {error}") from None


class Return(Op, name="func.return", traits=[Pure, ReturnLike, HasParent("func.func")]):
    """Leaves the function with these values."""

    values: Values = operand(default=())

    syntax = "attr-dict ($values^ `:` type($values))?"

    def verify_op(self) -> None:
        """Check the values against the function's results."""
        function = self.parent_op
        if isinstance(function, Func):
            expected = function.function_type.results
            _check_types("operands", self.operands, expected, f"@{function.sym_name} returns")


class Call(InterpretedOp, name="func.call", traits=[_Call("callee", "arguments")]):
    """Calls a function, given as an op or by name.

    The result types are the callee's. Pass them to call a function that does not exist yet.
    """

    callee: str = attribute(SymbolRefAttr)
    arguments: Values
    results: Results
    arg_attrs: ArrayAttr | None = attribute(default=None, check=_holds_dictionaries)
    res_attrs: ArrayAttr | None = attribute(default=None, check=_holds_dictionaries)
    no_inline: bool = attribute(UnitAttr, default=False)

    syntax = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, results)"

    def __init__(
        self,
        callee: Func | str,
        arguments: Iterable[Value | Operation] = (),
        results: Iterable[Type] | None = None,
    ) -> None:
        name = callee.sym_name if isinstance(callee, Func) else callee
        if results is not None:
            super().__init__(callee=name, arguments=arguments, results=results)
            return
        signature = _function_in_scope(callee, "pass the result types").function_type
        super().__init__(callee=name, arguments=arguments, results=signature.results)
        _check_new_call(self, signature, f"@{name} takes")

    @self_contained
    def verify_op(self) -> None:
        """Check the operands and results against the callee's signature."""
        name = self.callee
        signature = _referenced_function(self, name).function_type
        _check_types("operands", self.operands, signature.inputs, f"@{name} takes")
        _check_types("results", self.results, signature.results, f"@{name} returns")


class CallIndirect(InterpretedOp, name="func.call_indirect", traits=[_Call("callee", "arguments")]):
    """Calls a value of function type."""

    callee: Value = operand(FunctionType)
    arguments: Values
    results: Results
    arg_attrs: ArrayAttr | None = attribute(default=None, check=_holds_dictionaries)
    res_attrs: ArrayAttr | None = attribute(default=None, check=_holds_dictionaries)

    syntax = (
        "$callee `(` $arguments `)` attr-dict `:` "
        "custom<Signature>(type($callee), type($arguments), type($results))"
    )

    def __init__(
        self, callee: Value | Operation, arguments: Iterable[Value | Operation] = ()
    ) -> None:
        value = callee.result if isinstance(callee, Operation) else callee
        signature = value.type if isinstance(value, Value) else None
        results = signature.results if isinstance(signature, FunctionType) else ()
        super().__init__(callee=callee, arguments=arguments, results=results)
        if isinstance(signature, FunctionType):
            _check_new_call(self, signature, "the callee takes")

    @self_contained
    def verify_op(self) -> None:
        """Check the arguments and results against the callee's type."""
        signature = self.callee.type
        if isinstance(signature, FunctionType):
            _check_types("arguments", self.arguments, signature.inputs, "the callee takes")
            _check_types("results", self.results, signature.results, "the callee returns")

    @classmethod
    def parse_signature(cls, parser: OpParser) -> None:
        """Read the callee's type, from which the others follow."""
        signature = parser.type()
        if not isinstance(signature, FunctionType):
            raise parser.error(f"expected a function type, not '{signature}'")
        parser.set("callee", None, signature)
        parser.set("arguments", None, signature.inputs)
        parser.set("results", signature.results)

    @self_contained
    def print_signature(self, printer: OpPrinter) -> None:
        """Write the callee's type."""
        printer.write(self.callee.type)


class Constant(Op, name="func.constant", traits=[ConstantLike]):
    """A function as a value. Pass its type to refer to one that does not exist yet."""

    value: str = attribute(SymbolRefAttr)
    result: Result

    syntax = "attr-dict $value `:` type($result)"
    result_names = "f"

    def __init__(self, function: Func | str, type: FunctionType | None = None) -> None:
        if type is None:
            type = _function_in_scope(function, "pass its type").function_type
        name = function.sym_name if isinstance(function, Func) else function
        super().__init__(value=name, result=type)

    @self_contained
    def verify_op(self) -> None:
        """Check the type against the function's."""
        if _referenced_function(self, self.value).function_type is not self.result.type:
            raise VerificationError("reference to function with mismatched type")

    def interpret(self, interpreter: Interpreter) -> Func:
        """A function value is the function's op."""
        return _referenced_function(self, self.value)
