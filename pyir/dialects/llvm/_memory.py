"""The ops that make, compute and use addresses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pyir.dialects.llvm._attributes import AtomicKind, Dereferenceable, NoWrap, Ordering
from pyir.dialects.llvm._fields import (
    ALIAS_METADATA,
    as_value,
    carrying,
)
from pyir.dialects.llvm._types import (
    ArrayType,
    PointerType,
    StructType,
    is_float_like,
    is_integer,
    is_integer_like,
    is_llvm_type,
    is_pointer_like,
    is_value_type,
    ptr,
)
from pyir.errors import VerificationError
from pyir.ir import (
    Allocates,
    CodeSize,
    Effect,
    EffectsFrom,
    FloatType,
    IntegerAttr,
    Op,
    Operation,
    Pure,
    Result,
    Trait,
    Type,
    UnitAttr,
    Value,
    Values,
    VectorType,
    attribute,
    i1,
    i32,
    operand,
    result,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter

    Tagged = Op
else:
    Tagged = carrying(ALIAS_METADATA)

DYNAMIC_INDEX = -(1 << 31)
# MLIR keeps a constant index in 29 bits.
LARGEST_INDEX = (1 << 28) - 1
_INBOUNDS_FLAG_ALONE = (NoWrap.INBOUNDS_FLAG, NoWrap.INBOUNDS_FLAG | NoWrap.NUW)


class Alloca(Op, name="llvm.alloca", traits=[Allocates, CodeSize(0)]):
    """Memory for `count` elements, which lasts until the function returns."""

    count: Value = operand(is_integer)
    element_type: Type = attribute(name="elem_type")
    alignment: int | None = attribute(default=None, kw_only=True)
    inalloca: bool = attribute(UnitAttr, default=False, kw_only=True)
    result: Result = result(PointerType)

    syntax = """(`inalloca` $inalloca^)? $count `x` $element_type attr-dict
        `:` functional-type(operands, results)"""

    def __init__(
        self,
        count: Value | Operation,
        element_type: Type,
        *,
        alignment: int | None = None,
        address_space: int = 0,
    ) -> None:
        type = PointerType(address_space) if address_space else ptr
        super().__init__(count=count, element_type=element_type, alignment=alignment, result=type)


def is_plain_access(op: Operation) -> bool:
    """Whether a load or a store is neither volatile nor atomic."""
    entries = op.properties
    ordering = entries.get("ordering")
    return "volatile_" not in entries and not (isinstance(ordering, IntegerAttr) and ordering.value)


def _if_plain(effect: Effect) -> Trait:
    return EffectsFrom(
        lambda op: effect if is_plain_access(op) else Effect.UNKNOWN, properties_only=True
    )


def _is_atomic_type(type: Type) -> bool:
    width = getattr(type, "width", 0)
    is_number = is_integer(type) or isinstance(type, FloatType)
    return isinstance(type, PointerType) or (is_number and width >= 8 and width.bit_count() == 1)


class _Access(Tagged):
    alignment: int | None = attribute(default=None, kw_only=True)
    volatile: bool = attribute(UnitAttr, name="volatile_", default=False, kw_only=True)
    syncscope: str | None = attribute(default=None, kw_only=True)


class _LoadOrStore(_Access):
    ordering: Ordering = attribute(default=Ordering.NOT_ATOMIC, kw_only=True)
    nontemporal: bool = attribute(UnitAttr, default=False, kw_only=True)
    invariant_group: bool = attribute(UnitAttr, name="invariantGroup", default=False, kw_only=True)

    def _check_ordering(self, type: Type, *refused: Ordering) -> None:
        if self.ordering is Ordering.NOT_ATOMIC:
            if self.syncscope is not None:
                raise VerificationError("has a syncscope, but is not atomic")
        elif not _is_atomic_type(type):
            raise VerificationError(f"cannot access a '{type}' atomically")
        elif self.ordering in refused:
            raise VerificationError(f"cannot have the ordering {self.ordering.name.lower()}")
        elif self.alignment is None:
            raise VerificationError("is atomic, so it needs an alignment")


_ATOMIC = "(`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?"


class Load(_LoadOrStore, name="llvm.load", traits=[_if_plain(Effect.READ)]):
    """Reads a value from memory: `Load(address, i32)`."""

    address: Value = operand(PointerType)
    result: Result = result(is_value_type)
    invariant: bool = attribute(UnitAttr, default=False, kw_only=True)
    dereferenceable: Dereferenceable | None = attribute(default=None, kw_only=True)

    syntax = f"""(`volatile` $volatile^)? $address {_ATOMIC} (`invariant` $invariant^)?
        (`invariant_group` $invariant_group^)? (`dereferenceable` `` $dereferenceable^)?
        attr-dict `:` type($address) `->` type($result)"""

    @self_contained
    def verify_op(self) -> None:
        """Check an atomic load's type, ordering and alignment."""
        self._check_ordering(self.result.type, Ordering.RELEASE, Ordering.ACQ_REL)


class Store(_LoadOrStore, name="llvm.store", traits=[_if_plain(Effect.WRITE)]):
    """Writes a value to memory: `Store(value, address)`."""

    value: Value = operand(is_value_type)
    address: Value = operand(PointerType)

    syntax = f"""(`volatile` $volatile^)? $value `,` $address {_ATOMIC}
        (`invariant_group` $invariant_group^)? attr-dict `:` type($value) `,` type($address)"""

    @self_contained
    def verify_op(self) -> None:
        """Check an atomic store's type, ordering and alignment."""
        self._check_ordering(self.value.type, Ordering.ACQUIRE, Ordering.ACQ_REL)


class GetElementPtr(Op, name="llvm.getelementptr", traits=[Pure]):
    """The address of a member of an element: `GetElementPtr(base, pair_type, [i, 1])`.

    The first index counts whole elements from `base`, and each later one goes into a struct or an
    array. An index is a value or an int; one into a struct must be an int.
    """

    base: Value = operand(is_pointer_like)
    dynamic_indices: Values = operand(is_integer_like)
    constant_indices: Sequence[int] = attribute(i32, name="rawConstantIndices")
    element_type: Type = attribute(name="elem_type")
    no_wrap: NoWrap = attribute(i32, name="noWrapFlags", default=NoWrap.NONE)
    result: Result = result(is_pointer_like)

    syntax = """($no_wrap^)? $base `[` custom<Indices>($dynamic_indices, $constant_indices) `]`
        attr-dict `:` functional-type(operands, results) `,` $element_type"""

    def __init__(
        self,
        base: Value | Operation,
        element_type: Type,
        indices: Iterable[Value | Operation | int],
        *,
        no_wrap: NoWrap = NoWrap.NONE,
    ) -> None:
        listed = list(indices)
        values = [as_value(each) for each in listed if not isinstance(each, int)]
        if any(isinstance(each, int) and abs(each) > LARGEST_INDEX for each in listed):
            raise ValueError(f"an index beyond {LARGEST_INDEX} must be given as a value")
        type = as_value(base).type
        for value in values:
            if isinstance(value.type, VectorType) and not isinstance(type, VectorType):
                type = VectorType(value.type.shape, type, value.type.scalable_dims)
        super().__init__(
            base=base,
            dynamic_indices=values,
            constant_indices=[each if isinstance(each, int) else DYNAMIC_INDEX for each in listed],
            element_type=element_type,
            no_wrap=no_wrap,
            result=type,
        )

    @property
    def indices(self) -> list[Value | int]:
        """All the indices, in order."""
        values = list(self.dynamic_indices)[::-1]
        return [values.pop() if each == DYNAMIC_INDEX else each for each in self.constant_indices]

    @self_contained
    def verify_op(self) -> None:
        """Check that the indices lead through the element type."""
        numbers, type = self.constant_indices, self.element_type
        if numbers.count(DYNAMIC_INDEX) != len(self.dynamic_indices):
            raise VerificationError("must have an operand for each index that is not constant")
        if self.no_wrap in _INBOUNDS_FLAG_ALONE:
            raise VerificationError("cannot have 'inbounds_flag' alone: write 'inbounds'")
        for position, number in enumerate(numbers[1:], 1):
            if isinstance(type, ArrayType | VectorType):
                type = type.element_type
            elif not isinstance(type, StructType):
                raise VerificationError(f"type '{type}' cannot be indexed (index #{position})")
            elif 0 <= number < len(type.fields):
                type = type.fields[number]
            else:
                raise VerificationError(f"index #{position} must be the number of a struct's field")

    @classmethod
    def parse_indices(cls, parser: OpParser) -> None:
        """Read `%i, 1`."""
        values, numbers = [], list[int]()
        while not parser.peek("]") and (not numbers or parser.accept(",")):
            if parser.peek("%"):
                values.append(parser.value())
                numbers.append(DYNAMIC_INDEX)
                continue
            start, number = parser.position, parser.integer()
            if not DYNAMIC_INDEX < number < -DYNAMIC_INDEX:
                raise parser.error("this index must be given as a value", start)
            numbers.append(number)
        parser.set("dynamic_indices", values)
        parser.set("constant_indices", numbers)

    @self_contained
    def print_indices(self, printer: OpPrinter) -> None:
        """Write what `parse_indices` reads."""
        printer.write(self.indices)


class AtomicRMW(_Access, name="llvm.atomicrmw"):
    """Changes a value in memory in one step, and gives the old one."""

    kind: AtomicKind = attribute(name="bin_op")
    address: Value = operand(PointerType)
    value: Value = operand(is_value_type)
    ordering: Ordering
    result = result(like="value")

    syntax = """(`volatile` $volatile^)? $kind $address `,` $value
        (`syncscope` `(` $syncscope^ `)`)? $ordering attr-dict
        `:` type($address) `,` type($value)"""

    @self_contained
    def verify_op(self) -> None:
        """Check the type against the kind of change, and the ordering."""
        type = self.value.type
        if self.kind.name.startswith("F"):
            fits = is_float_like(type)
        else:
            fits = _is_atomic_type(type) and (self.kind is AtomicKind.XCHG or is_integer(type))
        if not fits:
            raise VerificationError(f"cannot {self.kind.name.lower()} a '{type}'")
        _check_at_least_monotonic(self.ordering)


def _check_at_least_monotonic(*orderings: Ordering) -> None:
    if Ordering.NOT_ATOMIC in orderings or Ordering.UNORDERED in orderings:
        raise VerificationError("needs at least 'monotonic' ordering")


def _with_success(type: Type) -> Type:
    return StructType([type, i1])


class CompareExchange(_Access, name="llvm.cmpxchg"):
    """Stores `value` if memory holds `expected`. Gives what it held, and whether that was so."""

    address: Value = operand(PointerType)
    expected: Value = operand(like="value")
    value: Value = operand(is_value_type)
    success_ordering: Ordering
    failure_ordering: Ordering
    weak: bool = attribute(UnitAttr, default=False, kw_only=True)
    result = result(like="value", transform=_with_success)

    syntax = """(`weak` $weak^)? (`volatile` $volatile^)? $address `,` $expected `,` $value
        (`syncscope` `(` $syncscope^ `)`)? $success_ordering $failure_ordering attr-dict
        `:` type($address) `,` type($value)"""

    @self_contained
    def verify_op(self) -> None:
        """Check the type and the orderings."""
        if not _is_atomic_type(type := self.value.type) or isinstance(type, FloatType):
            raise VerificationError(f"cannot exchange a '{type}'")
        _check_at_least_monotonic(self.success_ordering, self.failure_ordering)
        if self.failure_ordering in (Ordering.RELEASE, Ordering.ACQ_REL):
            raise VerificationError("cannot release when it fails")


class Fence(Op, name="llvm.fence"):
    """Orders the accesses before it with those after it."""

    ordering: Ordering
    syncscope: str | None = attribute(default=None, kw_only=True)

    syntax = "(`syncscope` `(` $syncscope^ `)`)? $ordering attr-dict"

    @self_contained
    def verify_op(self) -> None:
        """Check that the ordering orders something."""
        if self.ordering.value < Ordering.ACQUIRE.value:
            raise VerificationError("can only be acquire, release, acq_rel or seq_cst")


class VaArg(Op, name="llvm.va_arg"):
    """The next of a function's variable arguments."""

    arguments: Value = operand(PointerType)
    result: Result = result(is_llvm_type)

    syntax = "$arguments attr-dict `:` functional-type($arguments, $result)"
