"""Passes made of other passes: nesting on an op kind, and repetition."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from pyir._rewriter._analyses import analyses
from pyir._rewriter._pass import Pass, _check_target, _checked_regions
from pyir._storage._handles import Operation, Region
from pyir.errors import IRError
from pyir.ir._kinds import warn_if_misspelt
from pyir.ir.traits import IsolatedFromAbove
from pyir.rewrite import Listener, Rewriter
from pyir.text._unknown_ops import name_objection

# Runs one plain pass on one op. A pass manager supplies its own, with checks around it.
_Step = Callable[[Pass, Operation], bool]


def _checked_passes(passes: Iterable[Pass]) -> tuple[Pass, ...]:
    if isinstance(passes, str):
        raise TypeError("expected a list of passes; PassManager.parse takes a pipeline as text")
    if isinstance(passes, Pass):
        raise TypeError(f"expected a list of passes: write [{passes!r}]")
    entries: tuple[object, ...] = tuple(passes)
    for entry in entries:
        if isinstance(entry, type) and issubclass(entry, Pass):
            raise TypeError(f"expected a pass, got its class: write {entry.__name__}()")
        if not isinstance(entry, Pass):
            raise TypeError(f"expected a pass, got {entry!r}")
    return entries  # type: ignore[return-value]


def _display_name(described: Pass) -> str:
    return described.name or type(described).__name__


def _run_in_order(passes: Iterable[Pass], op: Operation, step: _Step) -> bool:
    changed = False
    for inner in passes:
        changed |= inner._schedule(op, step) if isinstance(inner, _Composite) else step(inner, op)
    return changed


class _PassList(Pass):
    """A pass that runs other passes, each of which takes a whole op."""

    passes: tuple[Pass, ...]

    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Run on the ops that own `regions`, which must be all the regions of those ops."""
        listed = _checked_regions(rewriter, regions)
        owners = dict.fromkeys(region.parent_op for region in listed)
        if len(listed) != sum(len(owner.regions) for owner in owners):
            raise ValueError(f"{type(self).__name__} runs on all the regions of an op, or on none")
        with rewriter.modify():
            return any([self.run(owner) for owner in owners if not owner.is_erased])


class _Bundle(_PassList):
    """A list that counts as one pass, verified once, unless a manager is asked to look inside."""

    def run(self, op: Operation, listener: Listener | None = None) -> bool:
        """Run the passes, and return whether any changed the IR."""
        _check_target(op)
        with analyses.kept():
            return _run_in_order(self.passes, op, lambda inner, at: bool(inner.run(at, listener)))


class _Composite(_PassList):
    """A pass that only decides which of its passes runs next, and on which op."""

    def run(self, op: Operation, listener: Listener | None = None) -> bool:
        """Run the passes, and return whether any changed the IR."""
        _check_target(op)
        return self._schedule(op, lambda inner, target: bool(inner.run(target, listener)))

    def _schedule(self, op: Operation, step: _Step) -> bool:
        raise NotImplementedError


class Nested(_Composite):
    """Runs passes on each op of one kind that sits directly inside the op it is given.

    `kind` is an op class or a name, such as "func.func". "any" stands for every op that is
    isolated from above. All the passes run on one op before the next op is taken.
    """

    def __init__(self, kind: str | type[Operation], passes: Iterable[Pass]) -> None:
        if not (isinstance(kind, str) or (isinstance(kind, type) and issubclass(kind, Operation))):
            raise TypeError(f"expected an op class or an op's name, got {kind!r}")
        if isinstance(kind, str) and kind != "any" and (objection := name_objection(kind)):
            raise ValueError(objection)
        self.kind = kind
        self.passes = _checked_passes(passes)

    def _schedule(self, op: Operation, step: _Step) -> bool:
        blocks = [block for region in op.regions for block in region.blocks]
        targets = [inner for block in blocks for inner in block.operations if self._takes(inner)]
        if not targets and isinstance(self.kind, str) and self.kind != "any":
            warn_if_misspelt(self.kind, "the pipeline")
        changed = False
        for target in targets:
            if not target.is_erased:
                changed |= _run_in_order(self.passes, target, step)
        return changed

    def _takes(self, op: Operation) -> bool:
        if self.kind == "any":
            return op.has_trait(IsolatedFromAbove)
        return op.name == self.kind if isinstance(self.kind, str) else isinstance(op, self.kind)


class UntilStable(_Composite):
    """Repeats passes until a whole round changes nothing.

    Raises IRError, naming the passes that still change the IR, after `max_rounds` rounds.
    """

    def __init__(self, passes: Iterable[Pass], max_rounds: int = 100) -> None:
        self.passes = _checked_passes(passes)
        if not isinstance(max_rounds, int) or max_rounds < 1:
            raise ValueError(f"max_rounds must be a positive integer, not {max_rounds!r}")
        self.max_rounds = max_rounds

    def _schedule(self, op: Operation, step: _Step) -> bool:
        restless: dict[str, None] = {}

        def noting_step(inner: Pass, target: Operation) -> bool:
            changed = step(inner, target)
            if changed:
                restless[_display_name(inner)] = None
            return changed

        for finished_rounds in range(self.max_rounds):
            restless.clear()
            if not _run_in_order(self.passes, op, noting_step):
                return finished_rounds > 0
        raise IRError(
            f"the IR is not stable after {self.max_rounds} rounds: "
            f"it is still changed by {', '.join(restless)}"
        )
