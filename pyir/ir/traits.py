"""Traits: what an op's definition tells the passes and the verifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import IntFlag
from typing import Any, NoReturn

from pyir._handles import Operation
from pyir._interned import Type
from pyir._opinfo import EffectBit, OpInfo, TraitBit, op_info
from pyir.errors import DefinitionError, VerificationError

__all__ = [
    "Allocates",
    "Commutative",
    "ConstantLike",
    "Effect",
    "EffectsFrom",
    "FirstInBlock",
    "FixedOperands",
    "ForwardsOnly",
    "Frees",
    "GraphRegion",
    "HasParent",
    "IsolatedFromAbove",
    "KeepsConstantOperands",
    "NoEffects",
    "NoTerminator",
    "Pure",
    "Reads",
    "RecursiveEffects",
    "RecursivelySpeculatable",
    "SingleBlock",
    "Speculatable",
    "SpeculatableIf",
    "Symbol",
    "SymbolTable",
    "TakesBlockAddress",
    "Terminator",
    "Trait",
    "Writes",
    "declare_ops",
    "declare_token_type",
]


class Effect(IntFlag):
    """What an op may do to memory. `ALLOCATE` means that it allocates its own results."""

    NONE = 0
    READ = int(EffectBit.READS)
    WRITE = int(EffectBit.WRITES)
    ALLOCATE = int(EffectBit.ALLOCATES)
    FREE = int(EffectBit.FREES)
    UNKNOWN = int(EffectBit.UNKNOWN_EFFECTS)


class Trait:
    """A fact about every op of a name. Derive from it, with `verify`, to add your own."""

    _bits = 0
    _effects: int | None = None

    def verify(self, op: Operation) -> None:
        """Raise a `VerificationError` if `op` does not live up to the trait."""

    def _holds_for(self, info: OpInfo) -> bool:
        return self in info.trait_objects


class _Fact(Trait):
    def __init__(self, name: str, doc: str, bits: int = 0, effects: int | None = None) -> None:
        self._name, self.__doc__, self._bits = name, doc, int(bits)
        self._effects = None if effects is None else int(effects)

    def __repr__(self) -> str:
        return self._name

    def __call__(self, *_: object) -> NoReturn:
        raise DefinitionError(f"{self._name} is a trait as it is: leave out the parentheses")

    def _holds_for(self, info: OpInfo) -> bool:
        if info.traits & self._bits != self._bits:
            return False
        if self._effects is None:
            return True
        return bool(info.effects & self._effects) if self._effects else not info.effects


Pure: Trait = _Fact("Pure", "No effects, and safe to run anywhere.", TraitBit.SPECULATABLE, 0)
NoEffects: Trait = _Fact("NoEffects", "No effects, but it may trap, as a division can.", effects=0)
Reads: Trait = _Fact("Reads", "It reads memory.", effects=Effect.READ)
Writes: Trait = _Fact("Writes", "It writes memory, or does output.", effects=Effect.WRITE)
Allocates: Trait = _Fact("Allocates", "It allocates its results.", effects=Effect.ALLOCATE)
Frees: Trait = _Fact("Frees", "It frees memory.", effects=Effect.FREE)
RecursiveEffects: Trait = _Fact(
    "RecursiveEffects",
    "It has the effects of the ops in its regions.",
    effects=EffectBit.RECURSIVE_EFFECTS,
)
Speculatable: Trait = _Fact("Speculatable", "It never traps or hangs.", TraitBit.SPECULATABLE)
RecursivelySpeculatable: Trait = _Fact(
    "RecursivelySpeculatable",
    "It is speculatable if the ops in its regions are.",
    TraitBit.RECURSIVELY_SPECULATABLE,
)
Terminator: Trait = _Fact("Terminator", "It ends its block.", TraitBit.TERMINATOR)
SingleBlock: Trait = _Fact(
    "SingleBlock", "Its regions have one block at most.", TraitBit.SINGLE_BLOCK
)
NoTerminator: Trait = _Fact(
    "NoTerminator", "Its regions of one block need no terminator.", TraitBit.NO_TERMINATOR
)
Commutative: Trait = _Fact("Commutative", "Its operands may be reordered.", TraitBit.COMMUTATIVE)
ConstantLike: Trait = _Fact(
    "ConstantLike",
    "It is pure, has no operands, and its one result is the constant in its `value` attribute.",
    TraitBit.CONSTANT_LIKE | TraitBit.SPECULATABLE,
    0,
)
IsolatedFromAbove: Trait = _Fact(
    "IsolatedFromAbove", "Its regions use no value from outside.", TraitBit.ISOLATED
)
GraphRegion: Trait = _Fact(
    "GraphRegion",
    "In its regions of one block, uses may precede definitions.",
    TraitBit.GRAPH_REGION,
)
Symbol: Trait = _Fact(
    "Symbol", "Others refer to it by its `sym_name`, so it is never dead.", TraitBit.SYMBOL
)
SymbolTable: Trait = _Fact(
    "SymbolTable", "The symbols in its one block have distinct names.", TraitBit.SYMBOL_TABLE
)
TakesBlockAddress: Trait = _Fact(
    "TakesBlockAddress",
    "Its block can be entered by address, so it is neither erased nor merged.",
    TraitBit.TAKES_BLOCK_ADDRESS,
)
FirstInBlock: Trait = _Fact(
    "FirstInBlock", "Nothing may be put before it, as with a landing pad.", TraitBit.FIRST_IN_BLOCK
)
KeepsConstantOperands: Trait = _Fact(
    "KeepsConstantOperands",
    "An operand that is a constant must not become a block argument.",
    TraitBit.FIXED_OPERANDS,
)


def _callable(function: Any, trait: str) -> Any:
    if not callable(function):
        raise DefinitionError(f"{trait} needs a function, not {function!r}")
    return function


class EffectsFrom(Trait):
    """The effects are decided for each op, by a function that returns an `Effect`.

    With `properties_only`, it is asked once for all ops that have the same properties.
    """

    def __init__(self, function: Callable[[Any], Effect], *, properties_only: bool = False) -> None:
        self._function = _callable(function, "EffectsFrom")
        self._bits = int(TraitBit.EFFECTS_FROM_PROPERTIES) if properties_only else 0


class SpeculatableIf(Trait):
    """The op is speculatable when a function of it says so."""

    def __init__(self, function: Callable[[Any], bool]) -> None:
        self._function = _callable(function, "SpeculatableIf")


class FixedOperands(Trait):
    """These operands, by position or field name, must not become block arguments.

    With no arguments, that holds for all of them.
    """

    _bits = int(TraitBit.FIXED_OPERANDS)

    def __init__(self, *operands: int | str) -> None:
        if not all(isinstance(operand, int | str) for operand in operands):
            raise DefinitionError(f"FixedOperands takes positions or names, not {operands!r}")
        self._operands = operands


class ForwardsOnly(Trait):
    """The op's edges can carry only the types that a function accepts."""

    _bits = int(TraitBit.FORWARDS_ONLY)

    def __init__(self, accepts: Callable[[Type], bool]) -> None:
        self._accepts = _callable(accepts, "ForwardsOnly")


class HasParent(Trait):
    """The op must be directly inside an op of one of these classes or names."""

    def __init__(self, *parents: type[Operation] | str) -> None:
        if not parents:
            raise DefinitionError("HasParent needs at least one op class or name")
        self._names = [_checked_name(getattr(parent, "op_name", parent)) for parent in parents]

    def verify(self, op: Operation) -> None:
        """Check the parent's name."""
        parent = op.parent_op
        if parent is None or parent.name not in self._names:
            listed = ", ".join(self._names)
            choice = "to be one of " if len(self._names) > 1 else ""
            raise VerificationError(f"expects parent op {choice}'{listed}'")


_token_types: set[Type] = set()


def declare_token_type(type: Type) -> None:
    """Say that a value of `type` must never become a block argument."""
    if not isinstance(type, Type):
        raise TypeError(f"expected a type, not {type!r}")
    _token_types.add(type)


def declare_ops(names: str | Iterable[str], traits: Iterable[Trait] = ()) -> None:
    """Give traits to ops by name, with no class. A str may hold several names, between spaces.

    The traits are then all there is to the ops: one with no `Terminator` is known not to be a
    terminator. Its effects stay unknown unless a trait gives them.
    """
    listed = [_checked_name(name) for name in (names.split() if isinstance(names, str) else names)]
    facts = _summarize(traits)
    for name in listed:
        if (op_class := op_info(name).op_class) is not None:
            raise DefinitionError(f"'{name}' has a class, {op_class.__name__}: list traits there")
    for name in listed:
        op_info(name).define(*facts)


def _checked_name(name: object) -> str:
    is_word = isinstance(name, str) and name.isprintable() and " " not in name and "," not in name
    if not is_word or "." not in str(name).strip("."):
        raise DefinitionError(f"an op's name has the form 'dialect.op', unlike {name!r}")
    return str(name)


def _summarize(traits: Iterable[Trait]) -> tuple[int, int, tuple[Trait, ...], Any, Any]:
    """The leading arguments of `OpInfo.define`."""
    if not isinstance(traits, Iterable):
        raise DefinitionError(f"traits come in a list: write traits=[{traits or ''}]")
    listed = tuple(traits)
    bits, effects = 0, None
    effects_hook = speculation_hook = None
    for trait in listed:
        if not isinstance(trait, Trait):
            hint = ": call it" if isinstance(trait, type) and issubclass(trait, Trait) else ""
            raise DefinitionError(f"{trait!r} is not a trait{hint}")
        bits |= trait._bits
        if trait._effects is not None:
            if effects is not None and bool(effects) != bool(trait._effects):
                raise DefinitionError(f"{trait!r} contradicts an earlier trait about effects")
            effects = (effects or 0) | trait._effects
        if isinstance(trait, EffectsFrom):
            effects_hook = trait._function
        elif isinstance(trait, SpeculatableIf):
            speculation_hook = trait._function
    if effects_hook is not None and effects not in (None, EffectBit.RECURSIVE_EFFECTS):
        raise DefinitionError("EffectsFrom can be combined with no effect but RecursiveEffects")
    if effects is None or effects_hook is not None:
        effects = (effects or 0) | Effect.UNKNOWN.value
    return bits, effects, listed, effects_hook, speculation_hook
