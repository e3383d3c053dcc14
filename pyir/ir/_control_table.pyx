"""The compiled facts about control flow, and the queries that kernels make of them."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport uint32_t, uint64_t

from pyir._core cimport (
    BlockNode, OpNode, ValueNode, edge_count, op_regions, region_count,
)
from pyir._storage._containers cimport Stack, free_stack, new_stack, push
from pyir._storage._handles cimport Operation, live_op, value_handle
from pyir._storage._interned cimport DictionaryAttr, Interned
from pyir._storage._opinfo cimport Span
from pyir.ir._facts cimport find_operand, find_operands, operands_of_key

from pyir.ir.dense import DenseArrayAttr, DenseElementsAttr
from pyir.ir.types import IndexType, IntegerType

cdef object ARRAY = DenseArrayAttr, ELEMENTS = DenseElementsAttr
cdef object INTEGER = IntegerType, INDEX = IndexType
cdef tuple TO_RESULTS = (OUTSIDE,)

cdef enum:
    MOST_CASES_SEARCHED = 32


@cython.final
@cython.no_gc
cdef class ControlTable:
    def __cinit__(self, int varying, uint32_t region_fields):
        self.varying, self.region_fields = varying, region_fields

    def set_choice(self, tuple condition, str cases):
        self.condition, self.cases, self.chooses = operands_of_key(condition), cases, True

    def set_returned(self, tuple returned):
        self.returned, self.returns = operands_of_key(returned), True

    def set_flow(self, tuple entry not None, tuple exits not None, tuple passed):
        self.passed, self.entry, self.exits = operands_of_key(passed), entry, exits
        self.has_flow = True

    def set_loop(self, tuple repeated not None, tuple bounds, str unsigned_flag):
        self.repeated, self.unsigned_flag, self.is_loop = repeated, unsigned_flag, True
        self.is_counted = bounds is not None
        if bounds is not None:
            self.lower, self.upper = operands_of_key(bounds[0]), operands_of_key(bounds[1])
            self.step = operands_of_key(bounds[2])


cdef ValueNode* branch_condition(OpNode* op) noexcept:
    cdef PyObject* table = control_table(op)
    if table == NULL or not (<ControlTable>table).chooses:
        return NULL
    return find_operand(op, (<ControlTable>table).condition)


cdef bint has_cases(OpNode* op) noexcept:
    return control_table(op) != NULL and (<ControlTable>control_table(op)).cases is not None


cdef struct Cases:
    const unsigned char* data
    size_t count
    size_t size
    uint64_t mask


cdef size_t integer_width(object type) noexcept:
    if PyObject_TypeCheck(type, <PyTypeObject*>INDEX):
        return 64
    if PyObject_TypeCheck(type, <PyTypeObject*>INTEGER):
        return <size_t>(<Interned>type)._parameters[0]
    return 0


cdef bint read_cases(OpNode* op, Cases* cases) noexcept:
    cdef ValueNode* condition = branch_condition(op)
    if condition == NULL or not has_cases(op):
        return False
    cdef size_t width = integer_width(<object>condition.type), stored
    cdef PyObject* found = (<DictionaryAttr>op.properties).find(
        (<ControlTable>control_table(op)).cases
    )
    if not 0 < width <= 64:
        return False
    cases[0] = Cases(NULL, 0, 1, ~<uint64_t>0 >> (64 - width))
    if found == NULL:
        return True
    cdef tuple parameters = (<Interned>found)._parameters
    if PyObject_TypeCheck(<object>found, <PyTypeObject*>ARRAY):
        stored = integer_width(parameters[0])
    elif PyObject_TypeCheck(<object>found, <PyTypeObject*>ELEMENTS):
        stored = 0
        for part in (<Interned>parameters[0])._parameters:
            stored = stored or integer_width(part)
    else:
        return False
    if not width <= stored <= 64:
        return False
    cases.data = <const unsigned char*>PyBytes_AS_STRING(parameters[1])
    cases.size = (stored + 7) // 8
    cases.count = len(<bytes>parameters[1]) // cases.size  # of equal values, only the first
    return True


cdef inline uint64_t case_at(Cases* cases, size_t case) noexcept:
    cdef uint64_t bits = 0
    cdef size_t byte
    for byte in range(cases.size):
        bits |= <uint64_t>cases.data[case * cases.size + byte] << 8 * byte
    return bits & cases.mask


cdef bint case_bits(OpNode* op, uint32_t case, uint64_t* bits) noexcept:
    cdef Cases cases
    if not read_cases(op, &cases) or case >= cases.count:
        return False
    bits[0] = case_at(&cases, case)
    return True


cdef int choice_for(OpNode* op, uint64_t bits) noexcept:
    cdef Cases cases
    cdef size_t case
    cdef int choice = 0
    if branch_condition(op) == NULL:
        return -1
    if not has_cases(op):
        choice = not bits
    elif not read_cases(op, &cases):
        return -1
    else:
        for case in range(cases.count):
            if case_at(&cases, case) == bits:
                choice = case + 1
                break
    return -1 if edge_count(op) and <uint32_t>choice >= edge_count(op) else choice


cdef dict choice_table(OpNode* op):
    cdef Cases cases
    cdef size_t case
    if not read_cases(op, &cases) or cases.count <= MOST_CASES_SEARCHED:
        return None
    if 0 < edge_count(op) <= cases.count:  # broken, and `choice_for` says so
        return None
    holder = <object>op.properties  # of `cases`, whatever a finalizer does to the op
    cdef dict choices = {}
    for case in range(cases.count):
        choices.setdefault(case_at(&cases, case), case + 1)
    del holder
    return choices


cdef bint returned_operands(OpNode* op, Span* span) noexcept:
    cdef PyObject* table = control_table(op)
    if table == NULL or not (<ControlTable>table).returns:
        return False
    return find_operands(op, (<ControlTable>table).returned, span)


cdef bint passed_operands(OpNode* op, Span* span) noexcept:
    cdef PyObject* table = control_table(op)
    if table == NULL or not (<ControlTable>table).has_flow:
        return False
    return find_operands(op, (<ControlTable>table).passed, span)


cdef int field_of_region(OpNode* op, ControlTable table, int region) noexcept:
    cdef int extra = <int>region_count(op) - <int>table.region_fields
    if table.varying < 0 or region < table.varying:
        return region
    return max(table.varying, region - extra)


cdef void flow_targets(OpNode* op, int source, Stack* targets) noexcept:
    cdef ControlTable table = <ControlTable>control_table(op)
    cdef tuple fields = table.entry
    cdef int field, region, first, last, count = region_count(op)
    cdef int extra = count - <int>table.region_fields
    if source != OUTSIDE:
        field = field_of_region(op, table, source)
        fields = <tuple>table.exits[field] if field < len(table.exits) else TO_RESULTS
    for field in fields:
        first = last = field
        if 0 <= table.varying <= field:
            first, last = field if field == table.varying else field + extra, field + extra
        for region in range(first, last + 1):
            if not 0 <= region < count or op_regions(op)[region].first == NULL:
                push(targets, <void*><Py_ssize_t>OUTSIDE)
            else:
                push(targets, <void*><Py_ssize_t>region)


cdef bint targets_take(OpNode* op, Stack* targets, uint32_t count) noexcept:
    cdef size_t at
    cdef Py_ssize_t target
    for at in range(targets.size):
        target = <Py_ssize_t>targets.items[at]
        if target == OUTSIDE and count != op.result_count:
            return False
        if target != OUTSIDE and count > op_regions(op)[target].first.argument_count:
            return False
    return True


cdef bint has_known_flow(OpNode* op) noexcept:
    cdef Span span
    cdef Stack targets = new_stack()
    cdef BlockNode* block
    cdef uint32_t region
    if not passed_operands(op, &span):
        return False
    flow_targets(op, OUTSIDE, &targets)
    cdef bint known = targets_take(op, &targets, span.count)
    for region in range(region_count(op)):
        targets.size = 0
        flow_targets(op, region, &targets)
        block = op_regions(op)[region].first
        while known and block != NULL:
            if block.last == NULL:
                known = False
            elif not edge_count(block.last):
                known = (
                    returned_operands(block.last, &span) and targets_take(op, &targets, span.count)
                )
            block = block.next
    free_stack(&targets)
    return known


cdef bint is_repeated(OpNode* op, uint32_t region) noexcept:
    cdef int field
    if is_loop_op(op):
        for field in (<ControlTable>control_table(op)).repeated:
            if field == field_of_region(op, <ControlTable>control_table(op), region):
                return True
    return False


cdef bint loop_bounds(
    OpNode* op, ValueNode** lower, ValueNode** upper, ValueNode** step, bint* is_unsigned
) noexcept:
    if not is_loop_op(op) or not (<ControlTable>control_table(op)).is_counted:
        return False
    cdef ControlTable table = <ControlTable>control_table(op)
    lower[0], upper[0] = find_operand(op, table.lower), find_operand(op, table.upper)
    step[0] = find_operand(op, table.step)
    is_unsigned[0] = (
        table.unsigned_flag is not None
        and (<DictionaryAttr>op.properties).find(table.unsigned_flag) != NULL
    )
    return lower[0] != NULL and upper[0] != NULL and step[0] != NULL


# The same queries, for Python.

def condition_of(Operation op not None):
    return value_handle(branch_condition(live_op(op)))


def choice_of(Operation op not None, uint64_t bits):
    return choice_for(live_op(op), bits)


def given_span(Operation op not None, bint returned):
    cdef Span span
    cdef OpNode* node = live_op(op)
    if returned_operands(node, &span) if returned else passed_operands(node, &span):
        return slice(span.start, span.start + span.count)
    return slice(0)


def targets_of(Operation op not None, int source):
    cdef Stack targets = new_stack()
    cdef Span span
    cdef size_t at
    if passed_operands(live_op(op), &span) and source >= OUTSIDE:
        flow_targets(op.node, source, &targets)
    try:
        return [<Py_ssize_t>targets.items[at] for at in range(targets.size)]
    finally:
        free_stack(&targets)


def repeats(Operation op not None, uint32_t region):
    return is_repeated(live_op(op), region)


def bounds_of(Operation op not None):
    cdef ValueNode* lower
    cdef ValueNode* upper
    cdef ValueNode* step
    cdef bint is_unsigned
    if loop_bounds(live_op(op), &lower, &upper, &step, &is_unsigned):
        return value_handle(lower), value_handle(upper), value_handle(step), is_unsigned
