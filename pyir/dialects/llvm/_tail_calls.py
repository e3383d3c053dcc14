"""Mark the calls that can reuse their caller's frame, which the code generator turns into jumps.

Algorithm:  go back from each return, through blocks that do nothing else, to a call.
Invariant:  a call is marked only if its caller has no stack memory that the callee could reach, and
            calls nothing that returns twice.
Complexity: O(ops + edges).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyir.dialects.llvm._attributes import NO_TAIL_CALL, TailCall
from pyir.dialects.llvm._branches import Branch, Return
from pyir.dialects.llvm._calls import Call
from pyir.dialects.llvm._symbols import Func, arguments_with
from pyir.ir import FunctionLike, Marks, Operation, Region
from pyir.passes import Pass, whole_rewrites
from pyir.rewrite import Rewriter

_TAIL = TailCall("tail")


def _last_calls(function: Func) -> Iterator[Call]:
    ends = (block.terminator for block in function.body.blocks)
    pending: list[Operation] = [each for each in ends if isinstance(each, Return)]
    while pending:
        last = pending.pop()
        before = last.previous_op
        while before is not None and Marks.of(before) is not None:
            before = before.previous_op
        if isinstance(before, Call):
            yield before
        elif before is None and (block := last.parent_block) is not None:
            sources = (edge.terminator for edge in block.incoming_edges)
            pending += [each for each in sources if isinstance(each, Branch)]


def _has_stack_memory(function: Func) -> bool:
    copied = arguments_with(function, "llvm.byval", "llvm.inalloca", "llvm.preallocated")
    return bool(copied) or function.function_type.is_variadic or any(function.walk("llvm.alloca"))


class MarkTailCalls(Pass):
    """Mark as `tail` the calls after which their function only returns."""

    name = "llvm-mark-tail-calls"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Look at the functions that stand directly in `regions`."""
        marked = 0
        for region in regions:
            functions = [
                op for block in region.blocks for op in block.operations if isinstance(op, Func)
            ]
            twice = {
                each.sym_name
                for each in functions
                if (facts := FunctionLike.of(each)) and facts.returns_twice(each)
            }
            for function in functions:
                calls = [each for each in _last_calls(function) if each.tail_call is NO_TAIL_CALL]
                if not calls or _has_stack_memory(function):
                    continue
                if twice and any(each.callee in twice for each in function.walk(Call)):
                    continue
                for call in (each for each in calls if not each.bundle_sizes):
                    call.tail_call, marked = _TAIL, marked + 1
                rewriter.checkpoint()
        self.counters["tail calls marked"] += marked
        return marked > 0
