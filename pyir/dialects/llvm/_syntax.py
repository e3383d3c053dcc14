"""The parts of the dialect's custom syntax that a format cannot say, as bases of the op classes."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from pyir.dialects.llvm._attributes import (
    C_CONVENTION,
    NO_TAIL_CALL,
    CallingConvention,
    Linkage,
    TailCall,
    UnnamedAddress,
    Visibility,
)
from pyir.dialects.llvm._text import Record
from pyir.dialects.llvm._types import FunctionType, has_only_llvm_types, member_type, string_type
from pyir.errors import VerificationError
from pyir.ir import ArrayAttr, IntegerAttr, StringAttr, Type, UnitAttr, self_contained
from pyir.ir import FunctionType as Signature
from pyir.text import parse_attribute

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter, Regions, ValueName

_CONVENTIONS = {word: ("convention", word) for word in CallingConvention.words}
_CALL_WORDS = _CONVENTIONS | {word: ("tail_call", word) for word in TailCall.words}
_SYMBOL_WORDS: dict[str, tuple[str, object]] = {
    **{word: ("linkage", word) for word in Linkage.words},
    **{each.name.lower(): ("visibility", IntegerAttr(each.value)) for each in list(Visibility)[1:]},
    **{
        each.name.lower(): ("unnamed_addr", IntegerAttr(each.value))
        for each in list(UnnamedAddress)[1:]
    },
}
_FUNCTION_WORDS = _SYMBOL_WORDS | _CONVENTIONS
_ALIAS_WORDS = _SYMBOL_WORDS | {"thread_local": ("thread_local", UnitAttr())}
_GLOBAL_WORDS = _ALIAS_WORDS | {"constant": ("constant", UnitAttr())}
_NAMED_ADDRESS = IntegerAttr(UnnamedAddress.NONE.value)
_CHOICES: dict[str, Any] = {
    "convention": cache(CallingConvention),
    "tail_call": cache(TailCall),
    "linkage": cache(Linkage),
}


@lru_cache(maxsize=256)
def _head_text(*stated: Any) -> str:
    """The keywords before a symbol's name, from the properties that `_HEAD_PROPERTIES` lists."""
    linkage, visibility, thread_local, address, constant, convention = stated
    words = [
        "" if linkage is None else linkage.body,
        Visibility(visibility.value).name.lower() if visibility and visibility.value else "",
        "" if thread_local is None else "thread_local",
        UnnamedAddress(address.value).name.lower() if address and address.value else "",
        "" if constant is None else "constant",
        "" if convention in (None, C_CONVENTION) else convention.body,
    ]
    return " ".join(["", *filter(None, words), ""])


_HEAD_PROPERTIES = ("visibility_", "thread_local_", "unnamed_addr", "constant", "CConv")


@lru_cache(maxsize=512)
def _function_type(signature: Signature, is_variadic: bool) -> FunctionType:
    return FunctionType(signature.inputs, *signature.results, variadic=is_variadic)


@lru_cache(maxsize=512)
def _signature(inputs: tuple[Type, ...], results: tuple[Type, ...]) -> Signature:
    return Signature(inputs, results)


@lru_cache(maxsize=256)
def _are_known(*choices: Any) -> bool:
    return all(choice is None or choice.body in choice.words for choice in choices)


def _read_words(parser: OpParser, words: dict[str, Any]) -> None:
    """Read the keywords that come before a name. Each sets one field."""
    seen = set()
    while parser.at_keyword():
        start = parser.position
        field, value = words.get(word := parser.keyword(), (None, None))
        if field is None or field in seen:
            raise parser.error(f"'{word}' is unexpected here", start)
        seen.add(field)
        parser.set(field, _CHOICES[field](value) if field in _CHOICES else value)


def _set_attribute_lists(parser: OpParser, *lists: ArrayAttr | None) -> None:
    for field, listed in zip(("arg_attrs", "res_attrs"), lists, strict=True):
        if listed is not None:
            parser.set(field, listed)


class QuotedPredicate:
    __slots__ = ()

    @classmethod
    def parse_predicate(cls: Any, parser: OpParser) -> None:
        """Read `"slt"`."""
        start, word = parser.position, parser.string()
        try:
            parser.set("predicate", cls.predicate.codec.encode(word))
        except ValueError as error:
            raise parser.error(str(error), start) from None

    @self_contained
    def print_predicate(self: Any, printer: OpPrinter) -> None:
        """Write the predicate in quotes."""
        word = self.predicate.name.lower()
        printer.write(f'"_{word}"' if word in ("true", "false") else f'"{word}"')


class TypedMember:
    __slots__ = ()

    @classmethod
    def parse_member_type(cls, parser: OpParser, field: str) -> None:
        """Work the member's type out from the container's."""
        try:
            type = member_type(parser.get_types("container")[0], parser.get("position"))
        except VerificationError as error:
            raise parser.error(str(error)) from None
        if field == "result":
            parser.set(field, type)
        else:
            parser.set(field, None, type)

    @self_contained
    def print_member_type(self, printer: OpPrinter) -> None:
        """The member's type is not written."""


class BundleSyntax:
    __slots__ = ()

    @classmethod
    def parse_bundles(cls, parser: OpParser) -> None:
        """Read `["tag"(%a : i32), "other"()]`, if it is there."""
        tags, sizes, values, types = list[str](), [], list["ValueName"](), list[Any]()
        if not parser.accept("["):
            return
        while not parser.accept("]"):
            if tags:
                parser.expect(",")
            tags.append(parser.string())
            parser.expect("(")
            if listed := parser.values():
                parser.expect(":")
                types += parser.types()
            parser.expect(")")
            sizes.append(len(listed))
            values += listed
        parser.set("bundle_operands", values, types)
        parser.set("bundle_sizes", sizes)
        parser.set("bundle_tags", ArrayAttr(map(StringAttr, tags)) if tags else None)

    def print_bundles(self: Any, printer: OpPrinter) -> None:
        """Write what `parse_bundles` reads."""
        start, operands = 0, self.bundle_operands
        for position, size in enumerate(self.bundle_sizes):
            values, start = operands[start : start + size], start + size
            printer.write(", " if position else "[", self.bundle_tags[position], "(", values)
            printer.write(" : " if values else "", [value.type for value in values], ")")
        printer.write("]" if self.bundle_sizes else "")


class CallSyntax(BundleSyntax):
    __slots__ = ()

    @self_contained
    def fits_syntax(self: Any) -> bool:
        """Only the keywords that this version knows can be read back."""
        return _are_known(self.properties.get("CConv"), self.properties.get("TailCallKind"))

    @classmethod
    def _parse_callee(cls, parser: OpParser, has_tail: bool) -> tuple[list[ValueName], bool]:
        """Read `fastcc @f(%a)`. Returns the operands, and whether the first is the callee."""
        if parser.at_keyword():
            _read_words(parser, _CALL_WORDS if has_tail else _CONVENTIONS)
        if not parser.peek("@"):
            return [parser.value(), *parser.values("()")], True
        parser.set("callee", parser.symbol_name())
        return parser.values("()"), False

    def _print_callee(self: Any, printer: OpPrinter, tail: TailCall = NO_TAIL_CALL) -> None:
        printer.write(" " if self.convention is C_CONVENTION else f" {self.convention.body} ")
        if tail is not NO_TAIL_CALL:
            printer.write(tail.body, " ")
        if (name := self.callee) is None:
            printer.write(self.callee_operands[0])
        else:
            printer.symbol_name(name)
        printer.write("(", self.arguments, ")")

    @classmethod
    def _parse_rest(
        cls, parser: OpParser, field: str, operands: list[ValueName], is_indirect: bool = False
    ) -> None:
        """Read `vararg(type) [bundles] {attributes} : (i32 {attributes}) -> i32`."""
        if field == "callee_operands" and parser.accept("vararg"):
            parser.expect("(")
            parser.set("variadic_type", parser.type())
            parser.expect(")")
        if parser.peek("["):
            cls.parse_bundles(parser)
        parser.attr_dict()
        parser.expect(":")
        types = []
        if is_indirect:
            types.append(parser.type())
            parser.expect(",")
        _, signature, of_arguments, of_results = parser.signature()
        parser.set(field, operands, [*types, *signature.inputs])
        parser.set("results", signature.results)
        _set_attribute_lists(parser, of_arguments, of_results)

    def _print_rest(self: Any, printer: OpPrinter, *shown: str) -> None:
        if "callee" in shown:
            shown += ("variadic_type", "convention")
            if (type := self.variadic_type) is not None:
                printer.write(" vararg(", type, ")")
        if "op_bundle_tags" in self.properties and self.bundle_sizes:
            printer.write(" ")
            self.print_bundles(printer)
        printer.attr_dict(*shown, "bundle_sizes", "bundle_tags", "arg_attrs", "res_attrs")
        printer.write(" : ")
        if "callee" in shown and self.callee is None:
            printer.write(self.callee_operands[0].type, ", ")
        results = tuple([result.type for result in self.results])
        signature = _signature(tuple([value.type for value in self.arguments]), results)
        printer.signature(signature, None, self.arg_attrs, self.res_attrs)
        printer.write("" if results else " -> ()")


class SymbolSyntax:
    __slots__ = ()

    @self_contained
    def fits_syntax(self: Any) -> bool:
        """Only the keywords that this version knows can be read back."""
        return _are_known(self.properties.get("CConv"), self.properties.get("linkage"))

    @classmethod
    def _parse_head(cls, parser: OpParser, words: dict[str, Any]) -> None:
        """Read `internal hidden unnamed_addr @name`."""
        parser.set("unnamed_addr", _NAMED_ADDRESS)
        _read_words(parser, words)
        parser.set("sym_name", parser.symbol_name())

    def _print_head(self: Any, printer: OpPrinter, linkage: Linkage | None) -> None:
        printer.write(_head_text(linkage, *map(self.properties.get, _HEAD_PROPERTIES)))
        printer.symbol_name(self.sym_name)

    @classmethod
    def _parse_comdat(cls, parser: OpParser) -> None:
        if parser.accept("comdat"):
            parser.expect("(")
            parser.set("comdat", parser.attribute())
            parser.expect(")")

    def _print_comdat(self: Any, printer: OpPrinter) -> None:
        if (comdat := self.comdat) is not None:
            printer.write(" comdat(", comdat, ")")


_EXTERNAL = Linkage("external")
_HEAD = ("sym_name", "linkage", "visibility", "unnamed_addr")


class FuncSyntax(SymbolSyntax):
    __slots__ = ()

    def fits_syntax(self: Any) -> bool:
        """MLIR looks inside the types of a signature only when it reads this syntax."""
        return has_only_llvm_types(self.function_type) and SymbolSyntax.fits_syntax(self)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `internal @name(%a: i32, ...) -> i32 attributes {...} {...}`."""
        cls._parse_head(parser, _FUNCTION_WORDS)
        dots: list[bool] = []
        arguments, signature, of_arguments, of_results = parser.signature(dots)
        if len(signature.results) > 1:
            raise parser.error("a function of LLVM's has at most one result")
        parser.set("function_type", _function_type(signature, bool(dots)))
        _set_attribute_lists(parser, of_arguments, of_results)
        if parser.accept("vscale_range"):
            parser.expect("(")
            least = parser.integer()
            parser.expect(",")
            most = parser.integer()
            parser.expect(")")
            text = f"#llvm.vscale_range<minRange = {least} : i32, maxRange = {most} : i32>"
            parser.set("vscale_range", parse_attribute(text))
        cls._parse_comdat(parser)
        parser.attr_dict(keyword=True)
        if parser.peek("{"):
            yield parser.region("body", arguments, may_be_empty=False)

    def print_syntax(self: Any, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        linkage, type = self.linkage, self.function_type
        self._print_head(printer, None if linkage is _EXTERNAL else linkage)
        signature = _signature(type.inputs, type.results)
        printer.signature(signature, self.body, self.arg_attrs, self.res_attrs, type.is_variadic)
        if (scale := self.vscale_range) is not None:
            bounds = [text.partition(":")[0].strip() for text in Record(scale).entries.values()]
            printer.write(" vscale_range(", bounds, ")")
        self._print_comdat(printer)
        shown = ("function_type", "arg_attrs", "res_attrs", "convention", "comdat", "vscale_range")
        printer.attr_dict(*_HEAD, *shown, keyword=True)
        if self.body.blocks:
            printer.write(" ")
            yield printer.region(self.body, arguments=False)


_SHOWN_BY_GLOBAL = frozenset(
    {"sym_name", "linkage", "visibility_", "unnamed_addr", "thread_local_"}
    | {"constant", "value", "global_type", "comdat"}
)


class GlobalSyntax(SymbolSyntax):
    __slots__ = ()

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `internal constant @name(value) {...} : type`, and any initializer."""
        cls._parse_head(parser, _GLOBAL_WORDS)
        parser.expect("(")
        value = None if parser.peek(")") else parser.attribute()
        parser.expect(")")
        parser.set("value", value)
        cls._parse_comdat(parser)
        parser.attr_dict()
        if isinstance(value, StringAttr) and not parser.peek(":"):
            parser.set("global_type", string_type(value))
            return
        parser.expect(":")
        parser.set("global_type", parser.type())
        if parser.peek("{"):
            yield parser.region("initializer")

    def print_syntax(self: Any, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        self._print_head(printer, self.linkage)
        value = self.value
        printer.write("(", "" if value is None else value, ")")
        self._print_comdat(printer)
        # Unlike other defaults, the address space is written.
        rest = {
            name: each for name, each in self.properties.items() if name not in _SHOWN_BY_GLOBAL
        }
        printer.dictionary(dict(self.attributes.items()) | rest)
        if not isinstance(value, StringAttr):
            printer.write(" : ", self.global_type)
        if self.initializer.blocks:
            printer.write(" ")
            yield printer.region(self.initializer, arguments=False)


class AliasSyntax(SymbolSyntax):
    __slots__ = ()

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> Regions:
        """Read `external @name {...} : type {...}`."""
        cls._parse_head(parser, _ALIAS_WORDS)
        parser.attr_dict()
        parser.expect(":")
        parser.set("alias_type", parser.type())
        yield parser.region("initializer")

    def print_syntax(self: Any, printer: OpPrinter) -> Regions:
        """Write what `parse_syntax` reads."""
        self._print_head(printer, self.linkage)
        printer.attr_dict(*_HEAD, "thread_local", "alias_type")
        printer.write(" : ", self.alias_type, " ")
        yield printer.region(self.initializer, arguments=False)


class IFuncSyntax(SymbolSyntax):
    __slots__ = ()

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `external @name : type, !llvm.ptr @resolver {...}`."""
        cls._parse_head(parser, _SYMBOL_WORDS)
        parser.expect(":")
        parser.set("function_type", parser.type())
        parser.expect(",")
        parser.set("resolver_type", parser.type())
        parser.set("resolver", parser.symbol_name())
        parser.attr_dict()

    def print_syntax(self: Any, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        self._print_head(printer, self.linkage)
        printer.write(" : ", self.function_type, ", ", self.resolver_type, " ")
        printer.symbol_name(self.resolver)
        printer.attr_dict(*_HEAD, "function_type", "resolver_type", "resolver")
