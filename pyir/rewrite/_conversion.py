"""Dialect conversion: rewrite each op that a target does not allow, and change types on the way.

Algorithm:  visit ops before their contents, in order. The first pattern that applies replaces an
            op at once, and what it built is visited next. Where a value of the old type meets one
            of the new, a cast stands between them, and patterns are given what is behind it.
Invariant:  nothing is undone. Whenever a pattern runs, each op still has its operands' old types.
Complexity: linear in the ops that are visited and built.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from types import ModuleType
from typing import Any, TypeAlias

from pyir._rewriter._listener import Listener
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Block, InsertionPoint, Operation, Region, Value, at_location
from pyir._storage._interned import Type
from pyir.analysis._diagnostics import first_position
from pyir.errors import DefinitionError, IRError
from pyir.ir._dialect import build_branch
from pyir.rewrite._casts import reconcile
from pyir.rewrite._conversion_rules import (
    CannotConvert,
    ConversionPattern,
    ConversionTarget,
    Operands,
    TypeConverter,
    _closeness,
)
from pyir.rewrite._converter import Converter, Plan
from pyir.rewrite._patterns import RewritePattern

_Pattern: TypeAlias = ConversionPattern | RewritePattern
_Patterns: TypeAlias = Iterable[_Pattern | ModuleType]


class ConversionError(IRError):
    """Ops are left that the target does not allow. `failures` has each with the reason."""

    def __init__(self, message: str, failures: Sequence[tuple[Operation, str]] = ()) -> None:
        super().__init__(message)
        self.failures = list(failures)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args


def _error(failures: Sequence[tuple[Operation, str]]) -> ConversionError:
    lines = [
        f"{first_position(op.location) or op.location}: error: '{op.name}' op is left: {reason}"
        for op, reason in failures
    ]
    return ConversionError("\n".join(lines), failures)


class _KeepsTypes:
    """What a rewriter goes by until a conversion takes it over."""

    def convert_type(self, type: Type) -> tuple[Type]:
        return (type,)


class ConversionRewriter(Rewriter):
    """The rewriter that patterns get in a conversion. Its replacements may change types."""

    types: TypeConverter
    """The conversion's type converter."""

    def __init__(self, listener: Listener | None = None) -> None:
        super().__init__(listener)
        self.types = TypeConverter()
        self._converter = Converter(_KeepsTypes(), self)

    def replace_op(self, op: Operation, replacement: Any) -> None:
        """Replace an op with another, or with a value or a tuple of values for each result.

        One flat list will do if it has as many values as the results' converted types.
        """
        self._converter.replace(op, self._grouped(op, replacement))

    def convert_value(self, value: Value) -> tuple[Value, ...]:
        """What stands for any value, at an insertion point that is just before an op."""
        point = InsertionPoint.current()
        if point is None or point.next_op is None:
            raise IRError("convert_value needs an insertion point that is before an op")
        self.types.convert(value.type)
        return self._converter.convert_value(value, point.next_op) or ()

    def convert_block(self, block: Block) -> None:
        """Convert the types of a block's arguments. The branches to it are made to fit."""
        self.types.convert_all(argument.type for argument in block.arguments)
        self._converter.convert_block(block)

    def convert_region(self, region: Region) -> None:
        """Convert all the blocks of a region, or, raising `CannotConvert`, none of them."""
        blocks = [block for block in region.blocks if block.arguments]
        self.types.convert_all({value.type: 0 for block in blocks for value in block.arguments})
        for block in blocks:
            self._converter.convert_block(block)

    def _grouped(self, op: Operation, replacement: object) -> list[list[Value]]:
        count = len(op.results)
        if isinstance(replacement, Operation):
            if not count:
                return []
            replacement = replacement.results
        if type(replacement) is tuple and not (count or replacement):
            return []
        items = list(replacement) if isinstance(replacement, Iterable) else [replacement]
        groups = [_values(item) for item in items]
        if count == 1:
            return [[value for group in groups for value in group]]
        if not any(isinstance(item, list | tuple) for item in items):
            types = [result.type for result in op.results]
            if [group[0].type for group in groups] == types:
                return groups
            sizes = [len(self.types.convert(type)) for type in types]
            if sum(sizes) == len(groups):
                flat = (group[0] for group in groups)
                return [list(islice(flat, size)) for size in sizes]
        if len(groups) != count:
            raise IRError(f"'{op.name}' has {count} results, but {len(groups)} were given for them")
        return groups


def _values(item: object) -> list[Value]:
    if isinstance(item, Value):
        return [item]
    parts = item if isinstance(item, list | tuple) else (item,)
    if not all(isinstance(part, Value | Operation) for part in parts):
        raise TypeError(f"an op is replaced with an op or with values, not with {item!r}")
    return [part.result if isinstance(part, Operation) else part for part in parts]


def _listed(patterns: _Patterns) -> list[tuple[_Pattern, tuple[Any, ...]]]:
    found: list[_Pattern] = []
    for source in patterns:
        if isinstance(source, ModuleType):
            found += [each for each in vars(source).values() if isinstance(each, _Pattern)]
        elif isinstance(source, _Pattern):
            found.append(source)
        else:
            raise DefinitionError(f"expected a pattern or a module, not {source!r}")
    ranked = [(each, each._roots()) for each in dict.fromkeys(found)]
    return sorted(ranked, key=lambda entry: -entry[0].benefit)


class Conversion:
    """One run. The compiled `Converter` calls it for whatever needs a decision."""

    def __init__(
        self,
        target: ConversionTarget,
        patterns: _Patterns,
        rewriter: ConversionRewriter,
        types: TypeConverter | None = None,
    ) -> None:
        if not isinstance(target, ConversionTarget):
            raise TypeError(f"expected a ConversionTarget, not {type(target).__name__}")
        if not isinstance(types, TypeConverter | None):
            raise TypeError(f"expected a TypeConverter, not {type(types).__name__}")
        self._target, self._patterns, self._rewriter = target, _listed(patterns), rewriter
        self._types = rewriter.types = types or target.types or TypeConverter()
        self._converter = rewriter._converter = Converter(self, rewriter)
        self.reasons: dict[Operation, str] = {}
        """Why each op that patterns were tried on is still there."""

    def run(self, regions: Iterable[Region], *, last_first: bool = False) -> int:
        """Convert what can be converted, and return how many ops that was.

        Patterns that split blocks need `last_first`, so that no op is moved twice. They change no
        types, so the IR is valid after each, and may be interrupted there.
        """
        ops = [op for region in regions for op in region.walk(post_order=last_first)]
        self._is_always_valid = last_first
        with self._rewriter.modify():
            try:
                self._converter.run(ops if last_first else ops[::-1])
            finally:
                self._fit_edges()
                casts = reconcile(self._rewriter, self._converter.erase_unused_casts())
            self._casts = [cast for cast in casts if not self._materialize(cast)]
        return self._converter.converted_count

    def check(self, full: bool) -> None:
        """Raise if an op is left that is illegal or, with `full`, not known to be legal."""
        verdict = self._converter.verdict
        left = [
            (op, self.reasons.get(op, "there is no pattern for it"))
            for op in dict.fromkeys(self._converter.left)
            if not op.is_erased and (verdict(op) is not True if full else verdict(op) is False)
        ]
        for cast in [] if left else self._casts:
            if verdict(cast) is not True if full else verdict(cast) is False:
                old, new = ([str(v.type) for v in each] for each in (cast.operands, cast.results))
                left.append((cast, f"nothing turns ({', '.join(old)}) into ({', '.join(new)})"))
        if left:
            raise _error(left)

    def plan(self, op: Operation) -> Plan:
        verdict = self._target._verdict_on_kind(op)
        patterns = tuple(
            pattern
            for pattern, roots in (() if verdict is True else self._patterns)
            if any(_closeness(root, op) for root in roots)
        )
        converts = [isinstance(each, ConversionPattern) for each in patterns]
        is_uniform = bool(patterns) and getattr(patterns[0], "uniform", False)
        return Plan(verdict, patterns, any(converts), is_uniform)

    def convert_type(self, type: Type) -> tuple[Type, ...] | None:
        try:
            return self._types.convert(type)
        except CannotConvert:
            return None

    def endless(self, op: Operation) -> ConversionError:
        return _error([(op, "the patterns keep making ops that are not legal")])

    def attempt(
        self,
        op: Operation,
        patterns: Sequence[_Pattern],
        groups: list[tuple[Value, ...]] | None,
        key: Hashable,
    ) -> bool:
        if self._is_always_valid:
            self._rewriter.checkpoint()
        reasons = []
        for pattern in patterns:
            if key is not None and not getattr(pattern, "uniform", False):
                key = None
            self._converter.watch(op)
            try:
                if self._apply(pattern, op, groups, key):
                    return True
            except CannotConvert as refusal:
                if op.is_erased:
                    raise IRError(f"'{pattern.name}' gave up after it erased its op") from refusal
                reasons += [f"{refusal} ({pattern.name})"] if str(refusal) else []
            except Exception as error:
                error.add_note(f"while '{pattern.name}' was converting {op!r}")
                raise
            self._erase_leftovers()
        tried = ", ".join(pattern.name for pattern in patterns)
        self.reasons[op] = "; ".join(reasons) or f"no pattern matches it (tried {tried})"
        return False

    def _apply(
        self,
        pattern: _Pattern,
        op: Operation,
        groups: list[tuple[Value, ...]] | None,
        key: Hashable,
    ) -> bool:
        rewriter, converter = self._rewriter, self._converter
        with at_location(op.location), InsertionPoint(op):
            if isinstance(pattern, RewritePattern):
                made = pattern.match_and_rewrite(op, rewriter)
            elif groups is None:
                self._types.convert_all(value.type for value in op.operands)
                return False
            else:
                made = pattern.convert(op, Operands(op, groups), rewriter)
        if op.is_erased:
            return True
        if made is None or made is op or isinstance(made, bool):
            return converter.is_modified or bool(made)
        replacements = rewriter._grouped(op, made)
        if key is not None and groups is not None:
            converter.record(key, op, groups, replacements)
        converter.replace(op, replacements)
        return True

    def _erase_leftovers(self) -> None:
        """Erase what a pattern built just before its op, and then did not use."""
        for op in reversed(self._converter.inserted):
            is_plain = not op.is_erased and not op.regions and op.parent_block is not None
            if is_plain and not any(result.has_uses for result in op.results):
                self._rewriter.erase_op(op)

    def _fit_edges(self) -> None:
        """Make the branches that were not replaced fit the blocks that were converted."""
        converter = self._converter
        for terminator, position, types in converter.fixed_edges:
            if not terminator.is_erased and (region := terminator.parent_region) is not None:
                target = terminator.successors[position]
                adapter = region.add_block(types, before=target)
                terminator.successors[position] = adapter
                with InsertionPoint(adapter, location=terminator.location):
                    build_branch(region.parent_op, target(*adapter.arguments))
        stale = converter.stale_edges()
        for terminator, position in zip(stale[::2], stale[1::2], strict=True):
            edge = terminator.edges[position]
            groups = [converter.convert_value(value, terminator) for value in edge.operands]
            edge.set(edge.target, [value for group in groups for value in group or ()])

    def _materialize(self, cast: Operation) -> bool:
        types = [result.type for result in cast.results]
        for build in reversed(self._types._materializers):
            with InsertionPoint(cast, location=cast.location):
                made = build(tuple(cast.operands), types)
            if made is not None:
                values = _values(tuple(made.results) if isinstance(made, Operation) else made)
                if [value.type for value in values] != types:
                    raise IRError("a materializer must return values of the types that it is given")
                Rewriter.replace_op(self._rewriter, cast, values)
                return True
        return False


def _convert(
    op: Operation,
    target: ConversionTarget,
    patterns: _Patterns,
    types: TypeConverter | None,
    listener: Listener | None,
    full: bool,
) -> bool:
    if not isinstance(op, Operation):
        raise TypeError(f"a conversion runs on an op, such as a module, not {type(op).__name__}")
    conversion = Conversion(target, patterns, ConversionRewriter(listener), types)
    count = conversion.run(op.regions)
    conversion.check(full)
    return count > 0


def apply_partial_conversion(
    op: Operation,
    target: ConversionTarget,
    patterns: _Patterns,
    types: TypeConverter | None = None,
    *,
    listener: Listener | None = None,
) -> bool:
    """Convert the ops in `op` that are not legal, and return whether there was one to convert.

    Patterns are `ConversionPattern`s, ordinary ones, or modules that hold them. `types` is by
    default the target's. Raises `ConversionError` if an op is left that the target forbids.
    """
    return _convert(op, target, patterns, types, listener, False)


def apply_full_conversion(
    op: Operation,
    target: ConversionTarget,
    patterns: _Patterns,
    types: TypeConverter | None = None,
    *,
    listener: Listener | None = None,
) -> bool:
    """Like `apply_partial_conversion`, but every op that is left must be known to be legal."""
    return _convert(op, target, patterns, types, listener, True)
