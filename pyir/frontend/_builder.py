"""SSA construction from variables.

A read that its block cannot answer gets a stand-in value. When the builder finishes, the CFG is
complete, so each stand-in is traced back to the assignments that reach it; no block needs sealing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import Context
from typing import Literal, Self

from pyir._region_passes._reachability import unreachable_blocks
from pyir._storage._handles import extend_edges, redirect
from pyir.analysis._slices import as_value
from pyir.dialects import func
from pyir.errors import IRError
from pyir.frontend._joins import Joins
from pyir.frontend._merges import Merge, representatives
from pyir.ir import (
    Block,
    BlockArgument,
    Edge,
    InsertionPoint,
    Operation,
    Region,
    SymbolTable,
    Type,
    UnknownLocation,
    Value,
)
from pyir.ir._dialect import build_undefined
from pyir.rewrite import Rewriter


class Variable:
    """A mutable variable. Get one from `SSABuilder.variable`, and read or assign its `value`."""

    # A misspelt `value` must not swallow an assignment.
    __slots__ = ("_builder", "_label", "_latest", "_name", "_stand_ins", "_type")

    def __init__(self, builder: SSABuilder, type: Type, name: str | None) -> None:
        self._builder, self._type, self._name = builder, type, name
        self._label = f"'{name}'" if name else f"number {len(builder._variables)}"
        self._latest: dict[Block, Value] = {}
        self._stand_ins: dict[BlockArgument, Block] = {}

    def __repr__(self) -> str:
        return f"<variable {self._label}: {self._type}>"

    @property
    def name(self) -> str | None:
        """The name, which errors use, and which the variable's block arguments get."""
        return self._name

    @property
    def type(self) -> Type:
        """The type of every value that the variable holds."""
        return self._type

    @property
    def value(self) -> Value:
        """What the variable holds at the current insertion point. It can be assigned."""
        block = self._builder._current_block()[0]
        if block not in self._latest:
            if block.is_entry and not self._builder._allows_unset:
                raise IRError(f"variable {self._label} is read before it is assigned")
            self._latest[block] = stand_in = self._builder._new_stand_in(self)
            self._stand_ins[stand_in] = block
        return self._latest[block]

    @value.setter
    def value(self, value: Value | Operation) -> None:
        value = as_value(value)
        block, is_nested = self._builder._current_block()
        if is_nested:
            raise IRError(
                f"variable {self._label} cannot be assigned in a nested region: "
                "yield the value, and assign the op's result"
            )
        if value.type is not self._type:
            raise TypeError(f"variable {self._label} has type {self._type}, not {value.type}")
        self._latest[block] = value


class SSABuilder:
    """Builds a region's CFG from blocks and variables, inside `with SSABuilder(region):`.

    Leaving the `with` erases the blocks that nothing reaches, and adds the block arguments and
    branch operands that the variables need, after any that you gave. Values that were read from
    variables stay usable, as aliases of the values that they turned out to be.

    Reading a variable that is unset on some path is an error. With `allow_unset`, it has an
    undefined value on that path instead, such as `ub.poison`.
    """

    def __init__(self, region: Region, *, allow_unset: bool = False) -> None:
        if not isinstance(region, Region):
            raise TypeError(f"expected a region, not {type(region).__name__}")
        self._region, self._allows_unset = region, bool(allow_unset)
        self._undefined: dict[Type, Value] = {}
        self._variables: list[Variable] = []
        self._points: list[InsertionPoint] = []
        self._holder = Block()  # its arguments are the stand-ins

    @property
    def arguments(self) -> tuple[BlockArgument, ...]:
        """The arguments of the entry block."""
        return tuple(self._region.entry_block.arguments)

    @property
    def is_terminated(self) -> bool:
        """Whether the block that is being filled has a terminator already."""
        point = InsertionPoint.current()
        return point is not None and point.block.terminator is not None

    def block(self, argument_types: Iterable[Type] = (), *, name: str | None = None) -> Block:
        """A new block at the end of the region."""
        return self._region.add_block(argument_types, name=name)

    def variable(self, initial: Type | Value | Operation, name: str | None = None) -> Variable:
        """A new variable: of a type, and unset; or assigned a value here and now."""
        if not isinstance(name, str | None):
            raise TypeError(f"a variable's name, a str, comes second; {name!r} is none")
        type = initial if isinstance(initial, Type) else as_value(initial).type
        variable = Variable(self, type, name)
        if not isinstance(initial, Type):
            variable.value = initial
        self._variables.append(variable)
        return variable

    @contextmanager
    def at(self, block: Block) -> Iterator[Block]:
        """Inside `with builder.at(block):`, ops go to the end of `block`."""
        with InsertionPoint.at_end(block) as point:
            self._points.append(point)
            try:
                yield block
            finally:
                self._points.pop()

    def switch_to(self, block: Block) -> None:
        """Send ops to the end of `block`, until the innermost `with` of this builder ends."""
        if not self._points or InsertionPoint.current() is not self._points[-1]:
            raise IRError("switch_to works directly inside `with builder:` or `with builder.at()`")
        InsertionPoint.__init__(self._points[-1], block)

    def __enter__(self) -> Self:
        if self._points or self._holder.is_erased:
            raise IRError("a builder can be entered only once")
        entry = self._region.entry_block if self._region.blocks else self.block()
        self._points.append(InsertionPoint.at_end(entry).__enter__())
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        self._points.pop().__exit__()
        try:
            if error_type is None:
                self._finish()
        finally:
            for variable in self._variables:  # they refer back to the builder
                variable._latest.clear()
                variable._stand_ins.clear()
            self._variables.clear()
            self._undefined.clear()

    def _current_block(self) -> tuple[Block, bool]:
        """The region's block that holds the insertion point, and whether that is nested in it."""
        if not self._points:
            raise IRError("variables work only inside the `with` of their builder")
        point = InsertionPoint.current()
        innermost = block = point.block if point else None
        while block is not None and block.parent_region is not self._region:
            owner = block.parent_op
            block = owner.parent_block if owner is not None else None
        if block is None:
            raise IRError("the insertion point is outside the region that the variable belongs to")
        return block, block is not innermost

    def _new_stand_in(self, variable: Variable) -> BlockArgument:
        # In an empty context, no listener hears of what is not part of the IR.
        stand_in = Context().run(self._holder.add_argument, variable.type)
        stand_in.name = variable.name
        return stand_in

    def _undefined_value(self, type: Type) -> Value:
        if type not in self._undefined:
            with InsertionPoint.at_start(self._region.entry_block):
                self._undefined[type] = build_undefined(self._region.parent_op, type)
        return self._undefined[type]

    def _finish(self) -> None:
        Rewriter().erase_all(unreachable_blocks(self._region))
        if not any(variable._stand_ins for variable in self._variables):
            Context().run(self._holder.erase)
            return
        resolution = _Resolution(
            self._region, self._variables, self._undefined_value if self._allows_unset else None
        )
        replacements = resolution.add_arguments()
        for stand_in, value in replacements.items():
            stand_in.replace_all_uses_with(value)
        Context().run(self._holder.erase)
        for stand_in, value in replacements.items():
            redirect(stand_in, value)


class _Resolution:
    """Traces every stand-in back through the finished CFG. Errors come before any edit."""

    def __init__(
        self, region: Region, variables: list[Variable], undefined: Callable[[Type], Value] | None
    ) -> None:
        self._joins, self._undefined = Context().run(Joins, region), undefined
        self._edges: dict[Block, list[Edge]] = {}
        self._merges: dict[Merge, Variable] = {}
        self._meaning: dict[Merge | Value, Merge | Value] = {}
        for variable in variables:
            self._trace(variable)
        for merge in self._merges:
            merge.sources = [self._final(source) for source in merge.sources]
        equals = Context().run(representatives, list(self._merges))
        self._needed = [merge for merge in self._merges if equals.get(merge, merge) is merge]
        self._stand_ins = [key for key in self._meaning if isinstance(key, BlockArgument)]
        self._meaning.update(item for item in equals.items() if item[0] is not item[1])
        for merge in self._needed:
            for edge in self._edges[merge.block]:
                if not edge.is_editable:
                    raise IRError(
                        f"variable {self._merges[merge]._label} has to be passed along an edge of "
                        f"'{edge.terminator.name}', which is not declared as an Edge"
                    )

    def _trace(self, variable: Variable) -> None:
        places = self._joins.meeting_places(variable._latest)
        nearest = self._joins.nearest_among(places | variable._latest.keys())
        merges: dict[Block, Merge] = {}
        unfilled: list[Merge] = []

        def entering(block: Block, read: Value) -> Merge | Value:
            if block.is_entry:
                return self._unset(variable, read)
            # A ring that only a block's address leads into has no dominators.
            if block not in places and self._joins.is_reached(block):
                above = nearest.above(block)
                if above is None:
                    return self._unset(variable, read)
                if above in variable._latest:
                    return variable._latest[above]
                block = above
            if block not in merges:
                merges[block] = merge = Merge(block)
                self._merges[merge] = variable
                unfilled.append(merge)
            return merges[block]

        for stand_in, block in variable._stand_ins.items():
            if block.is_erased:
                continue
            self._meaning[stand_in] = entering(block, stand_in)
            while unfilled:
                merge = unfilled.pop()
                if merge.block not in self._edges:
                    self._edges[merge.block] = merge.block.incoming_edges
                for source in map(_source, self._edges[merge.block]):
                    latest = variable._latest.get(source)
                    merge.sources.append(entering(source, stand_in) if latest is None else latest)

    def _unset(self, variable: Variable, read: Value) -> Value:
        if self._undefined is None:
            raise IRError(f"variable {variable._label} may be unset{_where_used(read)}")
        return self._undefined(variable.type)

    def _final(self, node: Merge | Value) -> Merge | Value:
        path = []
        while node in self._meaning:
            path.append(node)
            node = self._meaning[node]
        self._meaning.update(dict.fromkeys(path, node))
        return node

    def add_arguments(self) -> dict[BlockArgument, Value]:
        """Make the needed merges real, and return what each stand-in stands for."""
        for merge in self._needed:
            variable = self._merges[merge]
            self._meaning[merge] = argument = merge.block.add_argument(variable.type)
            argument.name = variable.name
        extra: dict[Operation, list[list[Value]]] = {}
        for merge in self._needed:
            for edge, source in zip(self._edges[merge.block], merge.sources, strict=True):
                branch = edge.terminator
                if branch not in extra:
                    extra[branch] = [[] for _ in branch.successors]
                extra[branch][edge.index].append(self._value(source))
        for branch, operands in extra.items():
            extend_edges(branch, operands)
        return {stand_in: self._value(stand_in) for stand_in in self._stand_ins}

    def _value(self, node: Merge | Value) -> Value:
        value = self._final(node)
        assert isinstance(value, Value)
        return value


def _source(edge: Edge) -> Block:
    block = edge.terminator.parent_block
    if block is None:
        raise IRError(f"a '{edge.terminator.name}' that is in no block branches into the region")
    return block


def _where_used(value: Value) -> str:
    for user in value.users:
        place = "" if isinstance(user.location, UnknownLocation) else f" at {user.location}"
        return f" where '{user.name}' reads it{place}"
    return " where it is read"


class FunctionBuilder(SSABuilder):
    """An `SSABuilder` for the body of a new `func.func` at the end of a module.

    If the `with` ends in an exception, the unfinished function is erased.
    """

    def __init__(
        self,
        module: Operation,
        name: str,
        inputs: Iterable[Type] = (),
        results: Iterable[Type] = (),
        *,
        visibility: Literal["public", "private", "nested"] | None = None,
        allow_unset: bool = False,
    ) -> None:
        if not isinstance(module, Operation) or not module.has_trait(SymbolTable):
            raise TypeError(f"expected the module to put the function in, not {module!r}")
        if module.lookup_symbol(name) is not None:
            raise IRError(f"the module has a symbol '{name}' already")
        with InsertionPoint(module.regions[0].entry_block):
            self._function = func.Func(name, inputs, results, visibility=visibility)
        super().__init__(self._function.body, allow_unset=allow_unset)

    @property
    def function(self) -> func.Func:
        """The function that is being built."""
        return self._function

    def __exit__(self, error_type: object, *details: object) -> None:
        try:
            super().__exit__(error_type, *details)
        finally:
            if not self._holder.is_erased and not self._function.is_erased:
                self._function.erase()
