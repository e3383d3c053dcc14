"""Turn structured control flow into blocks and branches.

Algorithm:  split the block at the op, move the op's blocks between the two halves, and replace
            the ops that left its regions with branches. Parallel loops first become `scf.for`.
Invariant:  a block is split only if its region may hold several. A loop keeps its signedness, and
            a switch the width of its flag.
Complexity: linear. The last op of a block goes first, so no op is moved twice.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir._rewriter._pass import Pass
from pyir.dialects import arith, cf, scf
from pyir.ir import (
    Block,
    InsertionPoint,
    NoTerminator,
    Operation,
    Region,
    SingleBlock,
    Value,
    i64,
    index,
)
from pyir.rewrite import (
    CannotConvert,
    ConversionRewriter,
    ConversionTarget,
    Rewriter,
    pattern,
)
from pyir.rewrite._conversion import Conversion


def check_splittable(op: Operation) -> None:
    """Refuse unless the region around `op` can take more blocks."""
    parent, region = op.parent_op, op.parent_region
    if parent is None or region is None or parent.has_trait(SingleBlock):
        raise CannotConvert("the region around it holds only one block")
    if region.is_graph or (parent.has_trait(NoTerminator) and len(region.blocks) == 1):
        raise CannotConvert("the region around it may not be able to hold branches")


def split_at(op: Operation, rewriter: Rewriter) -> tuple[Block, Block]:
    """The block that now ends where `op` was, and the new one that starts with `op`."""
    check_splittable(op)
    head = op.parent_block
    assert head is not None
    return head, rewriter.split_block(head, op)


def _add_results(op: Operation, tail: Block) -> list[Value]:
    return [tail.add_argument(result.type) for result in op.results]


def _move_before(region: Region, tail: Block, rewriter: Rewriter) -> list[Block]:
    blocks, destination = list(region.blocks), tail.parent_region
    assert destination is not None
    rewriter.inline_region(region, destination, before=tail)
    return blocks


def _take_terminator(block: Block) -> tuple[Value, ...]:
    """Erase the op that ends a block, and return its operands."""
    terminator = block.operations[-1]
    values = tuple(terminator.operands)
    terminator.erase()
    return values


def inline_arm(region: Region, tail: Block, rewriter: Rewriter, exit: str = "scf.yield") -> Block:
    """Move a region before `tail`, to which its `exit` ops now branch. Return its first block."""
    blocks = _move_before(region, tail, rewriter)
    for block in blocks:
        if block.operations[-1].name == exit:
            values = _take_terminator(block)
            with InsertionPoint(block):
                cf.Branch(tail(*values))
    return blocks[0] if blocks else tail


@pattern
def lower_for(op: scf.For, rewriter: Rewriter) -> Sequence[Value]:
    head, tail = split_at(op, rewriter)
    (test,) = _move_before(op.region, tail, rewriter)
    body = rewriter.split_block(test, test.operations[0])
    counter, *carried = test.arguments
    with InsertionPoint(head):
        cf.Branch(test(op.lower_bound, *op.init_args))
    with InsertionPoint(test):
        less = arith.CmpIPredicate.ULT if op.unsigned else arith.CmpIPredicate.SLT
        cf.CondBranch(arith.CmpI(less, counter, op.upper_bound), body(), tail())
    yielded = _take_terminator(body)
    with InsertionPoint(body):
        following = arith.AddI(counter, op.step)
        if _may_wrap(op):
            more = arith.CmpI(less, counter, following)
            following = arith.Select(more, following, op.upper_bound)  # type: ignore[assignment]
        back = cf.Branch(test(following, *yielded))
    for name, value in op.attributes.items():
        if name.startswith("llvm."):
            back.attributes[name] = value
    return carried


def _may_wrap(op: scf.For) -> bool:
    """Whether the counter may pass the largest number of its type on its last step."""
    width, step = getattr(op.step.type, "width", 64), op.step.constant
    if step == 1:
        return False
    if step is None or (upper := op.upper_bound.constant) is None:
        return op.step.type is not index  # an index counts memory, so it stays far below
    if op.unsigned:
        return bool(upper % (1 << width) + step % (1 << width) > 1 << width)
    return bool(upper + step > 1 << width - 1)


@pattern
def lower_if(op: scf.If, rewriter: Rewriter) -> Sequence[Value]:
    head, tail = split_at(op, rewriter)
    results = _add_results(op, tail)
    if_true, if_false = (inline_arm(region, tail, rewriter) for region in op.regions)
    with InsertionPoint(head):
        cf.CondBranch(op.condition, if_true(), if_false())
    return results


@pattern
def lower_index_switch(op: scf.IndexSwitch, rewriter: Rewriter) -> Sequence[Value]:
    head, tail = split_at(op, rewriter)
    results = _add_results(op, tail)
    cases = [inline_arm(region, tail, rewriter)() for region in op.case_regions]
    default = inline_arm(op.default_region, tail, rewriter)
    with InsertionPoint(head):
        cf.Switch(arith.IndexCast(op.selector, i64), default(), zip(op.cases, cases, strict=True))
    return results


@pattern
def lower_execute_region(op: scf.ExecuteRegion, rewriter: Rewriter) -> Sequence[Value]:
    head, tail = split_at(op, rewriter)
    results = _add_results(op, tail)
    entry = inline_arm(op.region, tail, rewriter)
    with InsertionPoint(head):
        cf.Branch(entry())
    return results


@pattern
def lower_while(op: scf.While, rewriter: Rewriter) -> Sequence[Value]:
    head, tail = split_at(op, rewriter)
    results = _add_results(op, tail)
    (before,) = _move_before(op.before_region, tail, rewriter)
    (after,) = _move_before(op.after_region, tail, rewriter)
    with InsertionPoint(head):
        cf.Branch(before(*op.init_args))
    condition, *values = _take_terminator(before)
    with InsertionPoint(before):
        cf.CondBranch(condition, after(*values), tail(*values))
    yielded = _take_terminator(after)
    with InsertionPoint(after):
        cf.Branch(before(*yielded))
    return results


def build_nest(
    bounds: Sequence[tuple[int | Value, ...]], carried: Sequence[Value] = ()
) -> list[scf.For]:
    """Build one loop in another for each (lower, upper, step). The innermost lacks its yield."""
    numbers = [
        [arith.Constant(n, index).result if isinstance(n, int) else n for n in each]
        for each in bounds
    ]
    lower, upper, step = numbers[0]
    loops = [scf.For(lower, upper, step, carried)]
    for lower, upper, step in numbers[1:]:
        with InsertionPoint(loops[-1].body):
            loops.append(scf.For(lower, upper, step, loops[-1].iter_args))
            scf.Yield(loops[-1].results)
    return loops


@pattern
def lower_parallel(op: scf.Parallel, rewriter: Rewriter) -> Operation:
    check_splittable(op)
    bounds = list(zip(op.lower_bounds, op.upper_bounds, op.steps, strict=True))
    loops = build_nest(bounds, op.init_args)
    body, reduce = loops[-1].body, op.body.operations[-1]
    rewriter.inline_block(op.body, body, [loop.induction_variable for loop in loops])
    totals: list[Value] = []
    for position, (region, total) in enumerate(
        zip(reduce.regions, loops[-1].iter_args, strict=True)
    ):
        block = region.entry_block
        giving = block.operations[-1]
        rewriter.inline_block(block, reduce, [total, reduce.operands[position]])
        totals += giving.operands
        giving.erase()
    reduce.erase()
    with InsertionPoint(body):
        scf.Yield(totals)
    return loops[0]


@pattern
def lower_forall(op: scf.Forall, rewriter: Rewriter) -> Sequence[Value]:
    check_splittable(op)
    if op.outputs:
        raise CannotConvert("it has tensor outputs, which must be bufferized first")
    _take_terminator(op.body)
    bounds = list(zip(op.lower_bounds, op.upper_bounds, op.steps, strict=True))
    if not bounds:
        rewriter.inline_block(op.body, op)
        return ()
    loops = build_nest(bounds)
    rewriter.inline_block(op.body, loops[-1].body, [loop.induction_variable for loop in loops])
    with InsertionPoint(loops[-1].body):
        scf.Yield()
    return ()


PATTERNS = (
    lower_for,
    lower_if,
    lower_index_switch,
    lower_execute_region,
    lower_while,
    lower_parallel,
    lower_forall,
)


class ConvertSCFToCF(Pass):
    """Lower the scf dialect to branches. An op in a region that holds only one block stays."""

    name = "convert-scf-to-cf"

    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Lower the ops of the scf dialect in `regions`."""
        target = ConversionTarget(legal=Operation, illegal="scf")
        conversion = Conversion(target, PATTERNS, ConversionRewriter(rewriter.listener))
        count = conversion.run(regions, last_first=True)
        self.counters["ops lowered"] += count
        return count > 0
