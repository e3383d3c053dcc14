"""Find the global variables that are never written, and those that are never read.

Algorithm:  follow the uses of each private global's address through `getelementptr`. If they only
            read, it is a constant. If they only write, the stores go.
Invariant:  any other use, such as a call or a reference from another symbol, leaves it as it is.
Complexity: O(ops + uses).
"""

from __future__ import annotations

from collections.abc import Sequence

from pyir.analysis import SymbolUses
from pyir.dialects.llvm._memory import GetElementPtr, Load, Store, is_plain_access
from pyir.dialects.llvm._symbols import Global
from pyir.ir import Linkage, Operation, Region
from pyir.passes import Pass, whole_rewrites
from pyir.rewrite import Rewriter


def _is_candidate(op: Operation) -> bool:
    if not isinstance(op, Global) or op.constant or Linkage.of(op) is not Linkage.PRIVATE:
        return False
    is_defined = op.value is not None or bool(op.initializer.blocks)
    return is_defined and not (
        op.externally_initialized or op.thread_local or op.section or op.comdat
    )


def _accesses(references: list[Operation]) -> tuple[bool, list[Operation]] | None:
    """Whether the variable is read, and the stores to it. None if its address gets away."""
    if any(each.name != "llvm.mlir.addressof" for each in references):
        return None
    pending, stores, is_read = [each.result for each in references], list[Operation](), False
    while pending:
        for use in pending.pop().uses:
            user = use.owner
            if isinstance(user, GetElementPtr):
                pending.append(user.result)
            elif isinstance(user, Load) and is_plain_access(user):
                is_read = True
            elif isinstance(user, Store) and use.index == 1 and is_plain_access(user):
                stores.append(user)
            elif user.name in ("llvm.intr.memcpy", "llvm.intr.memmove") and use.index == 1:
                is_read = True
            elif user.name != "llvm.icmp":
                return None
    return is_read, stores


class SimplifyGlobals(Pass):
    """Make constants of the private globals that nothing writes, and drop unread stores to them."""

    name = "llvm-simplify-globals"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Look at the globals that stand directly in `regions`."""
        changed = False
        for region in regions:
            found = [op for block in region.blocks for op in block.operations if _is_candidate(op)]
            uses = SymbolUses(region.parent_op) if found else None
            for variable in found:
                assert uses is not None and isinstance(variable, Global)
                accesses = _accesses(uses.users(variable))
                if accesses is None or all(accesses):
                    continue
                for store in accesses[1]:
                    rewriter.erase_op(store)
                variable.constant = changed = True
                self.counters["globals made constant"] += 1
                rewriter.checkpoint()
        return changed
