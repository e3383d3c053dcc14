# How kernels read the facts that traits were compiled to. None of this runs Python.

from libc.stdint cimport uint32_t

from pyir._core cimport OpNode, ValueNode, op_operands
from pyir._storage._interned cimport DictionaryAttr
from pyir._storage._opinfo cimport OpInfo, Span


# Some of an op's operands, as `Draft.operands` gives them.
cdef struct Operands:
    int group        # of the op's class, or -1 for the positions that follow
    uint32_t start
    uint32_t count   # may reach past the last operand


cdef inline Operands operands_of_key(tuple key) except *:
    return Operands(key[0], key[1], key[2])


cdef inline bint find_operands(OpNode* op, Operands which, Span* span) noexcept:
    """False if the op does not have the shape of its class. The span is never out of bounds."""
    if which.group >= 0:
        return (<OpInfo>op.info).operand_groups.span(
            <DictionaryAttr>op.properties, op.operand_count, which.group, span
        )
    if which.start > op.operand_count:
        return False
    span[0] = Span(which.start, min(which.count, op.operand_count - which.start))
    return True


cdef inline ValueNode* find_operand(OpNode* op, Operands which) noexcept:
    """NULL unless there is exactly one."""
    cdef Span span
    if not find_operands(op, which, &span) or span.count != 1:
        return NULL
    return op_operands(op)[span.start].value
