"""The compiled facts about what an op does to memory."""

cimport cython

from pyir._core cimport OpNode
from pyir._storage._handles cimport Operation, live_op
from pyir._storage._opinfo cimport Span
from pyir.ir._facts cimport find_operands, operands_of_key


@cython.final
@cython.no_gc
cdef class MemoryTable:
    def __cinit__(self, Role role, interface, tuple keys not None, bint on_heap, bint forgets):
        self.role, self.interface, self.on_heap, self.forgets = role, interface, on_heap, forgets
        self.address, self.value = operands_of_key(keys[0]), operands_of_key(keys[1])
        self.indices, self.extra = operands_of_key(keys[2]), operands_of_key(keys[3])


def span_of(Operation op not None, int part):
    """Where the address (0), the value (1), the indices (2) or the size (3) is among operands."""
    cdef OpNode* node = live_op(op)
    cdef Span span
    if memory_table(node) == NULL or not 0 <= part < 4:
        return slice(0, 0)
    cdef MemoryTable table = <MemoryTable>memory_table(node)
    cdef Operands[4] parts = [table.address, table.value, table.indices, table.extra]
    if not find_operands(node, parts[part], &span):
        return slice(0, 0)
    return slice(span.start, span.start + span.count)
