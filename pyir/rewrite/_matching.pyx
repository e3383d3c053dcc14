"""Rules, their guards, and the table of the rules for each kind of op. See `_matching.pxd`."""

cimport cython
from cpython.dict cimport PyDict_GetItem
from cpython.object cimport PyObject
from libc.stdint cimport UINT32_MAX, uint32_t
from libc.string cimport memset

from pyir._core cimport (
    DEAD, VISITED, BlockNode, EdgeNode, OpNode, Use, ValueNode, defining_op, edge_count, freeze,
    lay_out_edges, new_op, next_op_into, op_attributes, op_edges, op_operands, op_regions,
    op_results, op_traits, parent_op, pin_node, pin_value, region_count, set_forwarded,
    set_properties, set_target, set_type, tag_block, tagged_block, thaw, unpin_node, unpin_value,
    value_block,
)
from pyir._storage._containers cimport (
    Stack, free_map, free_stack, map_entry, map_get, new_counters, new_stack, push,
)
from pyir._storage._edits cimport (
    EDGE_RETARGETED, OP_MODIFIED, Sink, check_editable, finish, insert_op, replace_all_uses,
    replace_op, report,
)
from pyir._storage._handles cimport (
    Operation, Value, ValueList, as_value, live_op, live_value, op_handle,
    value_handle,
)
from pyir._storage._interned cimport EMPTY_DICTIONARY, Attribute, DictionaryAttr, Type
from pyir._storage._opinfo cimport CONSTANT_LIKE, TERMINATOR, OpInfo, Span
from pyir._storage._platform cimport deallocate
from pyir.ir._control_table cimport branch_condition, has_cases, loop_bounds
from pyir.ir._kind_test cimport derives_from, is_of_kind
from pyir.ir._schema cimport (
    ATTRIBUTE, EDGE, OPERAND, REGION, RESULT, SUCCESSOR, Field, FieldKind, Schema,
)
from pyir.rewrite._scope cimport has_one_edge, push_pinned, region_of, release_all, takes_address
from pyir._region_passes._edges cimport (
    can_join, can_skip, join_successor, only_forwards, push_skipping_values, skip_block,
)

from collections.abc import Sequence

from pyir.errors import IRError

include "_matching_guards.pxi"

cdef enum:
    REMEMBERED_NAMES = 4096


def constant_op(
    OpInfo info not None, Attribute value not None, Type type not None, bint checks=True
):
    """A detached op of a constant-like kind with this value, or None if its fields refuse it."""
    cdef Schema schema = info.schema
    cdef DictionaryAttr properties = EMPTY_DICTIONARY
    if schema is not None:
        if "value" not in schema.property_names:
            return None
        properties = schema.default_properties
    properties = properties.replace("value", value)
    cdef OpNode* node = new_op(info, 0, 1, 0, 0)
    set_type(op_results(node), type)
    set_properties(node, properties)
    op = op_handle(node)
    if not checks:
        return op
    freeze(node)
    try:
        return op if schema is None or schema.objection(node) is None else None
    finally:
        thaw(node)


@cython.final
cdef class Site:
    cdef int insert(self, OpNode* new, OpNode* before) except -1:
        pin_node(new)
        try:
            if before.block == NULL:
                raise IRError("cannot insert next to an op that is in no block")
            insert_op(self.sink, new, before.block, before)
        finally:
            unpin_node(new)
        return finish(self.sink)

    cdef int replace(self, OpNode* op, ValueNode* value) except -1:
        cdef Stack values = Stack(<void**>&value, 1, 1)
        pin_value(value)
        try:
            replace_op(self.sink, op, &values)
        finally:
            unpin_value(value)
        return finish(self.sink)

    cdef int accept(self, Operation op, object answer, bint is_folder) except -1:
        cdef tuple items
        if isinstance(answer, bool) and not is_folder:
            return 0
        if isinstance(answer, Value) or (
            isinstance(answer, Operation) and live_op(<Operation>answer).result_count == 1
        ):
            items = (answer,)
        elif isinstance(answer, Operation):
            items = tuple(answer.results)
        elif isinstance(answer, (int, Attribute, str, bytes)) or not isinstance(answer, Sequence):
            items = (answer,)
        else:
            items = tuple(answer)
        if len(items) != op.node.result_count:
            raise IRError(
                f"'{op.name}' has {op.node.result_count} results, "
                f"but {len(items)} values were returned to replace them"
            )
        cdef list values = []
        cdef bint is_whole = True
        cdef uint32_t index
        for index in range(len(items)):
            item = items[index]
            if item is not None and not isinstance(item, (Value, Operation)):
                item = self.materialize(op, item, <Type>result_at(op, index).type)
                if item is None:
                    return 0
            value = None if item is None else as_value(item)
            is_whole = is_whole and value is not None and defining_op(live_value(value)) != op.node
            if is_folder and value is not None:
                if live_value(value).type != result_at(op, index).type:
                    raise IRError(f"a result of type {op.results[index].type} folded to {value!r}")
            values.append(value)
        if is_whole:
            replacements = ValueList(values)
            replace_op(self.sink, live_op(op), (<ValueList>replacements).nodes())
            return finish(self.sink)
        for index in range(len(values)):
            if values[index] is not None:
                replace_all_uses(self.sink, result_at(op, index), live_value(values[index]))
                finish(self.sink)
        return 0


cdef inline ValueNode* result_at(Operation op, uint32_t index) except NULL:
    return &op_results(live_op(op))[index]


cdef class Rule:
    """A folder or a pattern, as the driver tries it."""

    def __init__(self, str description not None, guard=None):
        if self.description is None:
            self.description, self.test = description, compiled(guard)

    cdef bint matches(self, Tester tester, OpNode* op) except -1:
        return tester.passes(self.test, op)

    cdef int apply(self, Site site, OpNode* op) except -1:
        return 0


@cython.final
cdef class FunctionRule(Rule):
    """A rule that is written in Python."""

    cdef object function
    cdef bint takes_rewriter, is_folder

    def __init__(self, description, guard, function, bint takes_rewriter, bint is_folder):
        Rule.__init__(self, description, guard)
        self.function, self.takes_rewriter, self.is_folder = function, takes_rewriter, is_folder

    cdef int apply(self, Site site, OpNode* node) except -1:
        cdef Operation op = op_handle(node)
        answer = self.function(op, site.rewriter) if self.takes_rewriter else self.function(op)
        if answer is not None and answer is not op and not node.flags & DEAD:
            site.accept(op, answer, self.is_folder)
        return 0


@cython.final
cdef class RuleTable:
    """The rules for the ops of each name, asked of `find` when that name is first met."""

    def __cinit__(self, find, bint folds):
        self.find, self.folds, self.held = find, folds, []

    def __dealloc__(self):
        free_map(&self.by_serial)

    cdef PyObject* look_up(self, uint32_t serial) noexcept:
        cdef PyObject* rules = <PyObject*>map_get(&self.by_serial, <void*><size_t>serial)
        if rules != NULL:
            self.recent_serials[serial % RECENT_KINDS] = serial
            self.recent_rules[serial % RECENT_KINDS] = rules
        return rules

    cdef tuple rules_for(self, OpNode* op):
        cdef PyObject* known = known_rules(self, op)
        if known != NULL:
            return <tuple>known
        cdef size_t serial = (<OpInfo>op.info).serial
        cdef tuple rules = tuple([<Rule?>rule for rule in self.find(<OpInfo>op.info)])
        self.held.append(rules)
        map_entry(&self.by_serial, <void*>serial)[0] = <size_t><void*>rules
        return rules

    cdef void trim(self):
        cdef list fresh
        if len(self.held) > REMEMBERED_NAMES:
            fresh = []
            free_map(&self.by_serial)
            memset(self.recent_serials, 0, sizeof(self.recent_serials))
            self.held = fresh


include "_matching_jumps.pxi"
