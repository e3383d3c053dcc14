"""Functions, globals and the other ops that stand directly in a module."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

from pyir.dialects.llvm._attributes import (
    C_CONVENTION,
    CallingConvention,
    ComdatKind,
    Linkage,
    UnnamedAddress,
    Visibility,
)
from pyir.dialects.llvm._fields import carrying, check_types
from pyir.dialects.llvm._syntax import AliasSyntax, FuncSyntax, GlobalSyntax, IFuncSyntax
from pyir.dialects.llvm._types import (
    ArrayType,
    FunctionType,
    PointerType,
    is_llvm_type,
    is_value_type,
    string_type,
)
from pyir.errors import VerificationError
from pyir.ir import (
    AllocationScope,
    ArrayAttr,
    Attribute,
    Block,
    BlockArgument,
    DictionaryAttr,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    IsolatedFromAbove,
    NoTerminator,
    Op,
    OpaqueAttr,
    Operation,
    SingleBlock,
    StringAttr,
    Symbol,
    SymbolRefAttr,
    SymbolTable,
    Type,
    UnitAttr,
    attribute,
    i32,
    region,
)

if TYPE_CHECKING:
    _Tuned = Op
else:
    _Tuned = carrying(
        """garbageCollector function_entry_count arm_streaming arm_locally_streaming
        arm_streaming_compatible arm_new_za arm_in_za arm_out_za arm_inout_za arm_preserves_za
        vscale_range frame_pointer target_cpu tune_cpu reciprocal_estimates prefer_vector_width
        target_features no_infs_fp_math no_nans_fp_math no_signed_zeros_fp_math denormal_fp_math
        denormal_fp_math_f32 fp_contract instrument_function_entry instrument_function_exit
        vec_type_hint work_group_size_hint reqd_work_group_size intel_reqd_sub_group_size
        uwtable_kind"""
    )

EXTERNAL = Linkage("external")


@lru_cache(maxsize=512)
def holds_dictionaries(array: ArrayAttr) -> bool:
    """An array of dictionaries."""
    return all(isinstance(element, DictionaryAttr) for element in array)


class _Linked(Op, traits=[Symbol, IsolatedFromAbove]):
    sym_name: str
    linkage: Linkage = attribute(default=EXTERNAL, kw_only=True)
    visibility: Visibility = attribute(name="visibility_", default=Visibility.DEFAULT, kw_only=True)
    unnamed_addr: UnnamedAddress | None = attribute(default=None, kw_only=True)
    dso_local: bool = attribute(UnitAttr, default=False, kw_only=True)


class _Placed(_Linked):
    alignment: int | None = attribute(default=None, kw_only=True)
    section: str | None = attribute(default=None, kw_only=True)
    comdat: SymbolRefAttr | None = attribute(default=None, kw_only=True)

    def _check_comdat(self) -> None:
        if (comdat := self.comdat) is not None:
            selector = self.lookup_symbol(comdat)
            if selector is None or selector.name != "llvm.comdat_selector":
                raise VerificationError(f"{comdat} is no comdat selector")


class Func(FuncSyntax, _Placed, _Tuned, name="llvm.func", traits=[AllocationScope]):
    """A function. It starts with an entry block that has an argument for each input."""

    function_type: FunctionType
    sym_visibility: str | None = attribute(default=None, kw_only=True)
    convention: CallingConvention = attribute(name="CConv", default=C_CONVENTION, kw_only=True)
    arg_attrs: ArrayAttr | None = attribute(default=None, check=holds_dictionaries, kw_only=True)
    res_attrs: ArrayAttr | None = attribute(default=None, check=holds_dictionaries, kw_only=True)
    personality: str | None = attribute(SymbolRefAttr, default=None, kw_only=True)
    passthrough: ArrayAttr | None = attribute(default=None, kw_only=True)
    memory_effects: OpaqueAttr | None = attribute(default=None, kw_only=True)
    convergent: bool = attribute(UnitAttr, default=False, kw_only=True)
    no_inline: bool = attribute(UnitAttr, default=False, kw_only=True)
    always_inline: bool = attribute(UnitAttr, default=False, kw_only=True)
    inline_hint: bool = attribute(UnitAttr, default=False, kw_only=True)
    no_unwind: bool = attribute(UnitAttr, default=False, kw_only=True)
    will_return: bool = attribute(UnitAttr, default=False, kw_only=True)
    optimize_none: bool = attribute(UnitAttr, default=False, kw_only=True)
    body = region()

    def __init__(
        self, name: str, type: FunctionType, *, linkage: Linkage | str = EXTERNAL, **fields: Any
    ) -> None:
        fields |= {"sym_name": name, "function_type": type}
        super().__init__(linkage=Linkage(linkage), **fields)
        self.body.add_block(type.inputs)

    @classmethod
    def declaration(cls, name: str, type: FunctionType, **fields: Any) -> Self:
        """A function with no body, which is defined elsewhere."""
        function = cls(name, type, **fields)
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
        """Check the entry block, the linkage and the attributes against each other."""
        type, linkage, stated = self.function_type, self.linkage, self.properties
        if blocks := self.body.blocks:
            check_types("entry arguments", blocks[0].arguments, type.inputs, "its signature has")
            if linkage is _COMMON:
                raise VerificationError("cannot have 'common' linkage")
            if "no_inline" in stated and "always_inline" in stated:
                raise VerificationError("cannot have both no_inline and always_inline")
            if "optimize_none" in stated and "no_inline" not in stated:
                raise VerificationError("with optimize_none must also be no_inline")
        elif linkage is not EXTERNAL and linkage is not _EXTERN_WEAK:
            raise VerificationError("has no body, so it must be 'external' or 'extern_weak'")
        _check_signature(type, stated.get("arg_attrs"), stated.get("res_attrs"))
        self._check_comdat()


_OF_POINTERS = frozenset(
    f"llvm.{name}"
    for name in """align byref byval dereferenceable dereferenceable_or_null elementtype inalloca
    nest noalias nocapture nofree nonnull preallocated readnone readonly sret writeonly""".split()  # noqa: SIM905
)


@lru_cache(maxsize=512)
def _check_signature(type: FunctionType, *lists: Any) -> None:
    if not all(map(is_llvm_type, (*type.inputs, type.result))):
        raise VerificationError(f"has types that LLVM lacks in '{type}'")
    for listed, types in zip(lists, (type.inputs, type.results), strict=True):
        if listed is not None and len(listed) != len(types):
            raise VerificationError(f"has {len(listed)} attribute lists for {len(types)} types")
        for entries, each in zip(listed or (), types, strict=False):
            if not isinstance(each, PointerType) and (wrong := _OF_POINTERS & {*entries}):
                raise VerificationError(f"has '{min(wrong)}' on a '{each}', which is no pointer")


_COMMON, _EXTERN_WEAK = Linkage("common"), Linkage("extern_weak")


def _check_initializer(op: Global | Alias, type: Type | None) -> None:
    block = op.initializer.entry_block
    last = block.terminator
    if last is None or last.name != "llvm.return" or len(last.operands) != 1 or block.arguments:
        raise VerificationError("must have an initializer that returns one value")
    if type is not None and last.operands[0].type is not type:
        raise VerificationError(f"has an initializer that does not return a '{type}'")


class Global(GlobalSyntax, _Placed, name="llvm.mlir.global", traits=[SingleBlock]):
    """A variable that lasts as long as the program: `Global("count", i32, 0)`.

    Its first value is `value`, or what `initializer` returns. With neither it is defined elsewhere.
    """

    global_type: Type
    value: Attribute | None = attribute(default=None, kw_only=True)
    constant: bool = attribute(UnitAttr, default=False, kw_only=True)
    thread_local: bool = attribute(UnitAttr, name="thread_local_", default=False, kw_only=True)
    externally_initialized: bool = attribute(UnitAttr, default=False, kw_only=True)
    address_space: int = attribute(i32, name="addr_space", default=0, kw_only=True)
    dbg_exprs: ArrayAttr | None = attribute(default=None, kw_only=True)
    target_specific_attrs: ArrayAttr | None = attribute(default=None, kw_only=True)
    initializer = region()

    def __init__(
        self,
        name: str,
        type: Type,
        value: Attribute | float | str | bytes | None = None,
        *,
        linkage: Linkage | str = EXTERNAL,
        **fields: Any,
    ) -> None:
        if isinstance(value, bytes):
            value = value.decode("utf-8", "surrogateescape")
        elif isinstance(value, int | float) and isinstance(type, FloatType):
            value = FloatAttr(value, type)
        elif isinstance(value, int) and isinstance(type, IntegerType):
            value = IntegerAttr(value, type)
        fields |= {"sym_name": name, "global_type": type, "value": value}
        super().__init__(linkage=Linkage(linkage), **fields)

    def verify_op(self) -> None:
        """Check the first value against the type."""
        type, value = self.global_type, self.value
        if not is_value_type(type):
            raise VerificationError(f"cannot hold a '{type}'")
        if self.address_space < 0:
            raise VerificationError("cannot have a negative address space")
        if isinstance(value, StringAttr) and type is not string_type(value):
            raise VerificationError("must be an array of as many i8 as its string has bytes")
        if self.linkage is _APPENDING and not isinstance(type, ArrayType):
            raise VerificationError("must be an array to have 'appending' linkage")
        if (alignment := self.alignment) is not None and alignment.bit_count() != 1:
            raise VerificationError("must have an alignment that is a power of 2")
        if self.initializer.blocks:
            if value is not None:
                raise VerificationError("cannot have both a value and an initializer")
            _check_initializer(self, type)
        self._check_comdat()


_APPENDING = Linkage("appending")


def _check_indirect_linkage(op: Alias | IFunc) -> None:
    if op.linkage.body in ("appending", "common", "extern_weak"):
        raise VerificationError(f"cannot have '{op.linkage.body}' linkage")


class Alias(AliasSyntax, _Linked, name="llvm.mlir.alias", traits=[SingleBlock]):
    """Another name for the address that `initializer` returns."""

    alias_type: Type
    thread_local: bool = attribute(UnitAttr, name="thread_local_", default=False, kw_only=True)
    initializer = region()

    def verify_op(self) -> None:
        """Check the linkage, and that there is an address."""
        _check_indirect_linkage(self)
        if not self.initializer.blocks:
            raise VerificationError("needs an initializer")
        _check_initializer(self, None)


class IFunc(IFuncSyntax, _Linked, name="llvm.mlir.ifunc"):
    """A function whose address `resolver` chooses when the program is loaded."""

    function_type: Type = attribute(name="i_func_type")
    resolver: str = attribute(SymbolRefAttr)
    resolver_type: Type
    address_space: int = attribute(i32, default=0, kw_only=True)
    unnamed_addr: UnnamedAddress = attribute(default=UnnamedAddress.NONE, kw_only=True)

    def verify_op(self) -> None:
        """Check the linkage and the resolver."""
        _check_indirect_linkage(self)
        resolver = self.lookup_symbol(self.resolver)
        if (
            resolver is None
            or resolver.name not in ("llvm.func", "llvm.mlir.alias")
            or getattr(resolver, "is_declaration", False)
        ):
            raise VerificationError("needs a resolver that is a defined function")
        if getattr(self.resolver_type, "address_space", None) != self.address_space:
            raise VerificationError("needs a resolver whose type is a pointer in its address space")


class Comdat(Op, name="llvm.comdat", traits=[Symbol, SymbolTable, SingleBlock, NoTerminator]):
    """Holds the module's `ComdatSelector` ops."""

    sym_name: str
    body = region([])

    syntax = "$sym_name $body attr-dict"

    def verify_op(self) -> None:
        """Check that it holds nothing else."""
        if any(op.name != "llvm.comdat_selector" for op in self.body.entry_block.operations):
            raise VerificationError("can hold only comdat selectors")


class ComdatSelector(Op, name="llvm.comdat_selector", traits=[Symbol]):
    """Names a group of symbols of which the linker keeps one module's copies."""

    sym_name: str
    kind: ComdatKind = attribute(name="comdat")

    syntax = "$sym_name $kind attr-dict"


def _check_runners(op: Operation, functions: ArrayAttr, *others: ArrayAttr) -> None:
    if any(len(other) != len(functions) for other in others):
        raise VerificationError("needs a priority and data for each function")
    for function in functions:
        if not isinstance(function, SymbolRefAttr) or op.lookup_symbol(function) is None:
            raise VerificationError(f"{function} is no function")


class GlobalConstructors(Op, name="llvm.mlir.global_ctors"):
    """The functions that run before `main`."""

    ctors: ArrayAttr
    priorities: ArrayAttr
    data: ArrayAttr

    syntax = "`ctors` `=` $ctors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"

    def verify_op(self) -> None:
        """Check that the lists go together."""
        _check_runners(self, self.ctors, self.priorities, self.data)


class GlobalDestructors(Op, name="llvm.mlir.global_dtors"):
    """The functions that run when the program exits."""

    dtors: ArrayAttr
    priorities: ArrayAttr
    data: ArrayAttr

    syntax = "`dtors` `=` $dtors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"

    def verify_op(self) -> None:
        """Check that the lists go together."""
        _check_runners(self, self.dtors, self.priorities, self.data)


class _OfModule(Op):
    def verify_op(self) -> None:
        """Check that it stands directly in a module."""
        parent = self.parent_op
        if parent is not None and parent.is_registered and not parent.has_trait(SymbolTable):
            raise VerificationError("must stand directly in a module")


class LinkerOptions(_OfModule, name="llvm.linker_options"):
    """Options for the linker, as strings."""

    options: ArrayAttr

    syntax = "$options attr-dict"


class ModuleFlags(_OfModule, name="llvm.module_flags"):
    """Settings that hold for the whole module."""

    flags: ArrayAttr

    syntax = "$flags attr-dict"


def arguments_with(op: Operation, *names: str) -> tuple[int, ...]:
    """The positions at which a function's or a call's `arg_attrs` have one of these names."""
    return _positions_with(op.properties.get("arg_attrs"), names)


@lru_cache(maxsize=512)
def _positions_with(listed: Attribute | None, names: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(
        position
        for position, entries in enumerate(listed if isinstance(listed, ArrayAttr) else ())
        if isinstance(entries, DictionaryAttr) and any(name in entries for name in names)
    )


def passed_through(function: Operation) -> frozenset[str]:
    """The names of those of a function's attributes that MLIR has no field for."""
    return _names_in(function.properties.get("passthrough"))


@lru_cache(maxsize=256)
def _names_in(listed: Attribute | None) -> frozenset[str]:
    entries = listed.to_python() if isinstance(listed, ArrayAttr) else ()
    return frozenset(str(each[0] if isinstance(each, list) and each else each) for each in entries)
