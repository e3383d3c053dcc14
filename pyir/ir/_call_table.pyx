"""The compiled facts about functions, calls and linkage, and the queries that kernels make."""

cimport cython
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport uint32_t

from pyir._core cimport (
    OpNode, RegionNode, ValueNode, find_symbol, op_attributes, op_operands, op_regions, op_traits,
    parent_op, region_count,
)
from pyir._storage._handles cimport Operation, live_op, value_handle
from pyir._storage._interned cimport DictionaryAttr, Interned, intern
from pyir._storage._opinfo cimport REGISTERED, SYMBOL_TABLE, Span
from pyir.ir._facts cimport find_operand, find_operands, operands_of_key

from pyir.ir.attributes import StringAttr, SymbolRefAttr

cdef object STRING = StringAttr, REFERENCE = SymbolRefAttr, PRIVATE = StringAttr("private")
cdef size_t MOST_REMEMBERED = 4096
cdef long NO_ANSWER = 8


@cython.final
cdef class CallTable:
    def set_function(self, uint32_t body, str signature):
        self.body, self.signature, self.is_function = body, signature, True

    def set_call(self, str callee, tuple operand, tuple arguments not None):
        self.callee, self.arguments, self.is_call = callee, operands_of_key(arguments), True
        self.callee_operand = Operands(-1, 0, 0) if operand is None else operands_of_key(operand)

    def set_linkage(self, str name not None, decide, str group):
        self.linkage, self.decide_linkage, self.group, self.linkages = name, decide, group, {}

    def set_not_inlinable(self, when):
        self.forbids_inlining, self.forbidden, self.is_not_inlinable = when, {}, True

    def set_size(self, uint32_t size):
        self.size, self.has_size = size, True


cdef inline PyObject* find_entry(OpNode* op, str name) noexcept:
    """Older text has among the attributes of an op what newer text has among its properties."""
    cdef PyObject* found = (<DictionaryAttr>op.properties).find(name)
    return found if found != NULL else (<DictionaryAttr>op_attributes(op)).find(name)


cdef RegionNode* function_body(OpNode* op) noexcept:
    if not is_function(op) or (<CallTable>call_table(op)).body >= region_count(op):
        return NULL
    return &op_regions(op)[(<CallTable>call_table(op)).body]


cdef PyObject* callee_symbol(OpNode* op) noexcept:
    if not is_call(op) or (<CallTable>call_table(op)).callee is None:
        return NULL
    cdef PyObject* found = find_entry(op, (<CallTable>call_table(op)).callee)
    if found == NULL or not PyObject_TypeCheck(<object>found, <PyTypeObject*>REFERENCE):
        return NULL
    return found


cdef ValueNode* callee_value(OpNode* op) noexcept:
    cdef Span span
    if not is_call(op) or callee_symbol(op) != NULL:
        return NULL
    if (<CallTable>call_table(op)).callee is None:
        return find_operand(op, (<CallTable>call_table(op)).callee_operand)
    return op_operands(op)[span.start - 1].value if call_arguments(op, &span) else NULL


cdef bint call_arguments(OpNode* op, Span* span) noexcept:
    if not is_call(op) or not find_operands(op, (<CallTable>call_table(op)).arguments, span):
        return False
    if (<CallTable>call_table(op)).callee is None or callee_symbol(op) != NULL:
        return True
    if span.count == 0:
        return False
    span[0] = Span(span.start + 1, span.count - 1)
    return True


cdef bint might_be_table(OpNode* op) noexcept:
    return op_traits(op) & (REGISTERED | SYMBOL_TABLE) != REGISTERED and region_count(op) > 0


cdef OpNode* enclosing_table(OpNode* op) noexcept:
    op = parent_op(op)
    while op != NULL and not might_be_table(op):
        op = parent_op(op)
    return op if op != NULL and op_traits(op) & SYMBOL_TABLE else NULL


cdef OpNode* find_named(OpNode* table, str name) except? NULL:
    cdef Interned key = intern(<type>STRING, (name, None))
    if table == NULL or not region_count(table) or op_regions(table).first == NULL:
        return NULL
    return find_symbol(op_regions(table).first, <PyObject*>key)


cdef OpNode* resolve_in(OpNode* table, PyObject* reference) except? NULL:
    for name in (<Interned>reference)._parameters:
        table = find_named(table, <str>name)
    return table


cdef OpNode* resolve_callee(OpNode* op) except? NULL:
    cdef PyObject* reference = callee_symbol(op)
    return NULL if reference == NULL else resolve_in(enclosing_table(op), reference)


cdef PyObject* symbol_group(OpNode* op) noexcept:
    if call_table(op) == NULL or (<CallTable>call_table(op)).group is None:
        return NULL
    return find_entry(op, (<CallTable>call_table(op)).group)


cdef long remembered(dict answers, function, key) except -1:
    answer = answers.get(key)
    if answer is None:
        answer = function(key)
        answer = NO_ANSWER if answer is None else int(answer) & 7
        if <size_t>len(answers) >= MOST_REMEMBERED:
            answers.clear()
        answers[key] = answer
    return answer


cdef int symbol_linkage(OpNode* op) except -1:
    cdef CallTable table
    cdef PyObject* found
    if call_table(op) != NULL and (<CallTable>call_table(op)).linkage is not None:
        table = <CallTable>call_table(op)
        found = find_entry(op, table.linkage)
        linkage = remembered(
            table.linkages, table.decide_linkage, None if found == NULL else <object>found
        )
        if linkage != NO_ANSWER:
            return linkage
    return DISCARDABLE | UNSEEN if find_entry(op, "sym_visibility") == <PyObject*>PRIVATE else 0


cdef bint forbids_inlining(OpNode* op) except -1:
    if call_table(op) == NULL or not (<CallTable>call_table(op)).is_not_inlinable:
        return False
    cdef CallTable table = <CallTable>call_table(op)
    if table.forbids_inlining is None:
        return True
    return remembered(table.forbidden, table.forbids_inlining, <object>op.properties) & 7 != 0


# The same queries, for Python.

cdef CallTable function_table(Operation op):
    if not is_function(live_op(op)):
        raise TypeError(f"'{op.name}' is not a function")
    return <CallTable>call_table(op.node)


def body_position(Operation op not None):
    return function_table(op).body


def signature_name(Operation op not None):
    return function_table(op).signature


def callee_of(Operation op not None):
    cdef PyObject* symbol = callee_symbol(live_op(op))
    return value_handle(callee_value(op.node)) if symbol == NULL else <object>symbol


def argument_span(Operation op not None):
    cdef Span span
    if call_arguments(live_op(op), &span):
        return slice(span.start, span.start + span.count)
    return slice(0)


def group_of(Operation op not None):
    cdef PyObject* group = symbol_group(live_op(op))
    return None if group == NULL else <object>group


def linkage_of(Operation op not None):
    return symbol_linkage(live_op(op))
