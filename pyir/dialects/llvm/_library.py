"""What is known of the C library's functions, and the pass that tells it to their calls.

Algorithm:  for each declared function that only reads memory, by its attributes or by its name,
            copy that to its calls, which thereby become reads. Work out calls on constant strings.
Invariant:  a name counts only for a declaration with the library's signature, and not for a caller
            that was compiled without built-in functions.
Complexity: O(ops).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir.dialects.llvm import _building
from pyir.dialects.llvm._calls import Call, touched_memory
from pyir.dialects.llvm._symbols import Func, Global, passed_through
from pyir.dialects.llvm._types import ptr
from pyir.ir import Effect, IntegerType, Linkage, Operation, Region, StringAttr, UnitAttr, Value
from pyir.passes import Pass, whole_rewrites
from pyir.rewrite import Rewriter
from pyir.text import parse_attribute

# The functions that only read through their arguments. In a signature, result first, `p` is a
# pointer and `i` an integer.
_READERS = {
    name: signature
    for signature, names in {
        "ip": "strlen",
        "ipi": "strnlen",
        "ipp": "strcmp strspn strcspn",
        "ippi": "strncmp memcmp bcmp",
        "ppi": "strchr strrchr",
        "ppii": "memchr memrchr",
        "ppp": "strstr strpbrk",
    }.items()
    for name in names.split()
}
_READS_ARGUMENTS = parse_attribute(
    "#llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none, "
    "targetMem0 = none, targetMem1 = none>"
)


def _is_known_reader(function: Func) -> bool:
    type = function.function_type
    letters = (
        "p" if each is ptr else "i" if isinstance(each, IntegerType) else "?"
        for each in (type.result, *type.inputs)
    )
    is_library = not type.is_variadic and "nobuiltin" not in passed_through(function)
    return is_library and _READERS.get(function.sym_name) == "".join(letters)


def _allows_builtins(caller: Operation) -> bool:
    return not any(name.startswith("no-builtin") for name in passed_through(caller))


def _constant_string(pointer: Value) -> bytes | None:
    source: Any = pointer.defining_op
    if source is None or source.name != "llvm.mlir.addressof":
        return None
    variable = source.lookup_symbol(source.properties["global_name"])
    if not isinstance(variable, Global) or not isinstance(variable.value, StringAttr):
        return None
    if not variable.constant or Linkage.of(variable) & Linkage.REPLACEABLE:
        return None
    text, end, _ = variable.value.value.encode("utf-8", "surrogateescape").partition(b"\0")
    return text if end and not variable.externally_initialized else None


def _known_result(call: Call) -> int | None:
    if call.callee not in ("strlen", "strcmp"):
        return None
    first, *others = map(_constant_string, call.arguments)
    if first is None or not others:
        return None if first is None else len(first)
    return None if others[0] is None else (first > others[0]) - (first < others[0])


class LibraryCalls(Pass):
    """Let calls of declared functions that only read memory be treated as loads are."""

    name = "llvm-library-calls"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Look at the functions that stand directly in `regions`."""
        changed = False
        for region in regions:
            functions = [
                op for block in region.blocks for op in block.operations if isinstance(op, Func)
            ]
            readers = {}
            for function in (each for each in functions if each.is_declaration):
                if _is_known_reader(function):
                    readers[function.sym_name] = _READS_ARGUMENTS, True
                elif touched_memory(function) is not Effect.UNKNOWN and function.memory_effects:
                    readers[function.sym_name] = function.memory_effects, False
            for caller in functions if readers else ():
                for call in caller.walk(Call):
                    effects, is_by_name = readers.get(call.callee or "", (None, False))
                    if effects is not None and (not is_by_name or _allows_builtins(caller)):
                        changed |= self._tell(rewriter, call, effects, is_by_name)
                rewriter.checkpoint()
        return changed

    def _tell(self, rewriter: Rewriter, call: Call, effects: object, is_by_name: bool) -> bool:
        if is_by_name and (number := _known_result(call)) is not None:
            with rewriter.at(call):
                rewriter.replace_op(call, _building.integer(number, call.result.type))
            self.counters["library calls worked out"] += 1
            return True
        if touched_memory(call) is not Effect.UNKNOWN or call.convergent or call.bundle_sizes:
            return False
        call.properties.update(memory_effects=effects, no_unwind=UnitAttr(), will_return=UnitAttr())
        self.counters["calls known only to read"] += 1
        return True
