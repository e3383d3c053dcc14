"""Matching and applying rules, folding ops on constants, and searching for counterexamples.

Algorithm:  a rule's pattern is matched in pre-order, and the operands of commutative ops are
            swapped like the wheels of an odometer. Constant terms are computed on demand. Then
            all that the replacement needs is looked up, and only then is anything built.
Invariant:  nothing is edited unless the whole replacement can be built.
Complexity: bounded by the size of the rule, apart from the uses that are rewired.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport int8_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from pyir._core cimport (
    DEAD, HAS_ATTRIBUTES, HAS_CONTROL, ArgumentNode, EdgeNode, OpNode, ValueNode, defining_op,
    is_before, is_graph_region, lay_out_edges, new_op, op_attributes, op_operands, op_results,
    op_traits, set_attributes, set_properties, set_type, set_use,
)
from pyir._storage._containers cimport allocate_zeroed
from pyir._storage._handles cimport (
    Operation, Value, as_value, live_op, live_value, op_handle, value_handle,
)
from pyir._storage._interned cimport DictionaryAttr, Interned, Type
from pyir._storage._opinfo cimport CONSTANT_LIKE, OpInfo
from pyir._storage._platform cimport deallocate, leading_zeros, trailing_zeros
from pyir.rewrite._matching cimport Rule, Site, Tester
from pyir.scalars cimport _compute as s
from pyir.scalars._compute cimport Computation, Outcome, ScalarType, as_signed, low_bits

from pyir.ir import FloatAttr, IntegerAttr
from pyir.rewrite._constants import NoConstantError
from pyir.rewrite.rules import _program
from pyir.rewrite.rules._terms import mirrored
from pyir.scalars import FloatPredicate, Predicate, boolean_like
from pyir.scalars._folding import fold_constants

cdef enum:
    MOST_NODES = 64
    MOST_CLAUSES = 4
    NONE = -1
    ALL_MATCHED = -2
    UNCOMPILED = -3
    CONSTANT_BIT = 63  # in a signature; scalars from OTHER_BIT on share that bit
    OTHER_BIT = 62
    MOST_COMPARED = 4

cdef enum NodeKind:
    VARIABLE, CONSTANT, SAME, ATTRIBUTE, OPERATION, USER_OP, INTEGER, FLOAT, WIDTH
    KNOWN_ZEROS, KNOWN_ONES, SIGN_BITS, ONE_USE, IS_CONSTANT, HAS_FLAGS, IS_DEFINED

cdef enum Sort:
    ANYTHING, INTEGERS, BOOLEANS, FLOATS


cdef struct Clause:
    int flags
    int condition  # a node, or NONE
    int source     # the node whose flags are kept, ALL_MATCHED, or NONE to set them outright


cdef struct Node:
    int8_t kind, scalar, slot
    int8_t parent, position  # in the pattern: whose operand it is
    int8_t mode_source       # the node that matched its predicate, or NONE
    bint commutes
    bint is_fixed            # a constant term
    bint binds               # the first in the pattern with its slot
    uint16_t flags           # those needed
    uint16_t possible
    int8_t modes[16]         # by the predicate matched: its own, or NONE if that is not allowed
    uint8_t clause_count, operand_count, keyword_count
    Clause clauses[MOST_CLAUSES]
    # For a CONSTANT, the term that it must equal, if any. Computed attributes follow operands.
    int8_t* operands
    int64_t integer
    double number
    PyObject* extra          # a USER_OP's class; an ATTRIBUTE's value
    PyObject* field          # the property that it is matched with, or None


cdef struct Slot:
    int sort, shape
    bint is_bound
    PyObject* fallback


# One attempt. A mask has a bit for each node.
cdef struct Match:
    Node* nodes
    int matched
    bint is_wide       # some type is beyond `evaluate`
    bint is_searching  # there is no IR: `dials` stand in for it
    bint is_portable, is_undefined
    uint64_t swapped, done, poisoned
    ValueNode* values[MOST_NODES]
    PyObject* attributes[MOST_NODES]
    int settings[MOST_NODES]  # flags, and a predicate above them
    uint64_t bits[MOST_NODES]
    uint64_t dials[MOST_NODES]
    PyObject* types[MOST_NODES]  # by slot
    ScalarType described[MOST_NODES]


cdef object NUMBER_ATTRIBUTE = IntegerAttr, FLOAT_ATTRIBUTE = FloatAttr
cdef int8_t MIRRORED[2][16]


cdef int fill_mirrored() except -1:
    for each in (*Predicate, *FloatPredicate):
        MIRRORED[<int>isinstance(each, FloatPredicate)][<int>each.value] = mirrored(each).value
    return 0


fill_mirrored()


@cython.final
cdef class Program:
    """One rule, as `_compiler.py` laid it out."""

    cdef object rule, rows
    cdef Node nodes[MOST_NODES]
    cdef Slot slots[MOST_NODES]
    cdef int8_t links[256]
    cdef int count, slot_count, matched, condition, result, op_count

    def __cinit__(self, rule):
        cdef int used = 0, index
        self.rule, self.rows = rule, (_program.node_rows(rule), _program.slot_rows(rule))
        self.matched, self.condition, self.result = rule.matched, rule.condition, rule.result
        for sort, fallback, shape in self.rows[1]:
            self.slots[self.slot_count] = Slot(sort, shape, False, <PyObject*>fallback)
            self.slot_count += 1
        for numbers, extra, field in self.rows[0]:
            used += self.read_node(&self.nodes[self.count], numbers, extra, field, used)
            self.count += 1
        for index in range(self.matched):
            self.op_count += self.nodes[index].kind >= OPERATION
            self.slots[self.nodes[index].slot].is_bound |= self.nodes[index].binds

    cdef int read_node(self, Node* node, list numbers, extra, field, int used) except -1:
        cdef int row[128]
        cdef int index
        if len(numbers) > 128 or used + len(numbers) > sizeof(self.links):
            raise ValueError("the rule has too many operands")
        for index in range(len(numbers)):
            row[index] = numbers[index]
        node.kind, node.scalar, node.slot, node.parent = row[0], row[1], row[2], row[3]
        node.position, node.mode_source, node.flags, node.possible = row[4], row[5], row[6], row[7]
        node.commutes, node.is_fixed, node.binds = row[8], row[9], row[10]
        node.clause_count = row[27]
        for index in range(16):
            node.modes[index] = row[11 + index]
        memcpy(node.clauses, &row[28], node.clause_count * sizeof(Clause))
        cdef int* rest = &row[28 + 3 * node.clause_count]
        node.operand_count, node.keyword_count, node.operands = rest[0], rest[1], &self.links[used]
        for index in range(rest[0] + rest[1]):
            node.operands[index] = rest[2 + index]
        node.extra, node.field = <PyObject*>extra, <PyObject*>field
        if node.kind == INTEGER or node.kind == FLOAT:
            node.integer, node.number = extra if node.kind == INTEGER else 0, extra
        return rest[0] + rest[1]

    def search(self, list types not None, uint64_t limit):
        """Try every case at these types. See `_engine_search.pxi`."""
        return search(self, types, limit)


cdef inline uint64_t bit(int position) noexcept:
    return <uint64_t>1 << position


include "_engine_bits.pxi"
include "_engine_terms.pxi"
include "_engine_match.pxi"
include "_engine_build.pxi"
include "_engine_search.pxi"


cdef uint64_t signature_of(OpNode* op, int depth) noexcept:
    """A bit for each kind of thing among the operands, or at depth 2 among their operands."""
    cdef uint64_t signature = 0
    cdef uint32_t index, at
    cdef ValueNode* value
    cdef OpNode* inner
    for index in range(op.operand_count):
        value = op_operands(op)[index].value
        if depth == 1:
            signature |= signature_of_value(value) | signature_of_repeat(op, index, value)
        elif signature_of_value(value):
            inner = defining_op(value)
            for at in range(inner.operand_count):
                value = op_operands(inner)[at].value
                signature |= signature_of_value(value)
                signature |= signature_of_repeat(op, op.operand_count, value)
    return signature


cdef inline uint64_t signature_of_repeat(OpNode* op, uint32_t count, ValueNode* value) noexcept:
    """A bit if the value may be among the first `count` operands."""
    cdef uint32_t index
    for index in range(count):
        if index == MOST_COMPARED or op_operands(op)[index].value == value:
            return bit(REPEAT_BIT)
    return 0


cdef struct Entry:
    uint64_t near, far  # the signatures that its pattern needs
    int scalar          # of its root
    PyObject* program   # NULL until an op has had both


@cython.final
cdef class RuleGroup(Rule):
    """Rules that are tried in order. Each is compiled when it first might match.

    With `waits`, a rule is put off while the group applies to a matched op that has other uses.
    Otherwise each op of a chain that is visited from its end would walk down the whole chain.
    """

    cdef tuple rules
    cdef list programs
    cdef Entry* entries
    cdef int count, wanted
    cdef bint waits

    def __cinit__(self, description, tuple rules not None, bint waits):
        self.rules, self.programs, self.waits = rules, [], waits
        self.entries = <Entry*>allocate_zeroed(len(rules) + 1, sizeof(Entry))
        for rule in rules:
            scalar, near, far = rule._signatures
            self.entries[self.count] = Entry(near, far, scalar, NULL)
            self.count += 1

    def __init__(self, description, rules, waits):
        Rule.__init__(self, description)

    def __dealloc__(self):
        deallocate(self.entries)

    cdef int try_from(self, OpNode* op, int start, Match* m, bint waits) noexcept:
        """The first rule that matches, NONE, or UNCOMPILED if `wanted` has to be compiled first."""
        cdef uint64_t signature = signature_of(op, 1), far = 0
        cdef bint knows_far = False
        cdef int index, blocker, scalar = s.scalar_of(op)
        cdef Entry* entry
        for index in range(start, self.count):
            entry = &self.entries[index]
            if entry.near & ~signature or (self.waits and entry.scalar != scalar):
                continue
            if entry.far and not knows_far:
                far, knows_far = signature_of(op, 2), True
            if entry.far & ~far:
                continue
            if entry.program == NULL:
                self.wanted = index
                return UNCOMPILED
            if find(<Program>entry.program, op, m, 0):
                blocker = self.blocker_of(m) if waits else NONE
                if blocker < 0:
                    return index if blocker == NONE else UNCOMPILED
        return NONE

    cdef int blocker_of(self, Match* m) noexcept:
        cdef Match inner
        cdef int index, found
        for index in range(1, m.matched):
            if m.nodes[index].kind == OPERATION and not has_one_use(m.values[index]):
                found = self.try_from(defining_op(m.values[index]), 0, &inner, False)
                if found == UNCOMPILED or (found != NONE and not inner.is_wide):
                    return found
        return NONE

    cdef int first_match(self, OpNode* op, int start, Match* m) except -9:
        cdef int found, wanted
        while not op.flags & DEAD:
            found = self.try_from(op, start, m, self.waits)
            wanted = self.wanted
            if found != UNCOMPILED:
                return found
            program = <Program?>self.rules[wanted]._compiled[1]
            self.programs.append(program)
            self.entries[wanted].program = <PyObject*>program
        return NONE

    cdef bint matches(self, Tester tester, OpNode* op) except -1:
        cdef Match m
        return self.first_match(op, 0, &m) != NONE

    cdef int apply(self, Site site, OpNode* op) except -1:
        return self.offer_matches(Builder(site, op_handle(op)), op)

    def answer(self, Operation op not None):
        """The first replacement that is a matched value or an attribute, or None. Edits nothing."""
        cdef Builder builder = Builder(None, op)
        self.offer_matches(builder, live_op(op))
        return builder.answer

    cdef int offer_matches(self, Builder builder, OpNode* op) except -1:
        cdef Match m
        cdef int index = self.first_match(op, 0, &m), skipped = 0
        while index != NONE:
            program = <Program>self.entries[index].program
            if builder.replace(program, &m):
                break
            skipped += 1
            if op.flags & DEAD or not find(program, op, &m, skipped):
                index, skipped = self.first_match(op, index + 1, &m), 0
        return 0


@cython.final
cdef class ConstantFolder(Rule):
    """Replaces an op that states what it computes, and whose operands are all constants."""

    cdef bint matches(self, Tester tester, OpNode* op) except -1:
        cdef uint32_t index
        for index in range(op.operand_count):
            if s.constant_attribute(op_operands(op)[index].value) == NULL:
                return False
        return True

    cdef int apply(self, Site site, OpNode* node) except -1:
        cdef Computation c
        cdef uint64_t[3] operands = [0, 0, 0]
        cdef uint64_t[2] results = [0, 0]
        cdef int index
        cdef Operation op = op_handle(node)
        if not s.computation_of(node, &c):
            return 0
        if not c.in_bits:
            answer = fold_constants(op)
        else:
            for index in range(c.operand_count):
                if not s.constant_bits(op_operands(node)[index].value, &operands[index]):
                    return 0
            if not s.fold_bits(&c, operands, results):
                return 0
            answer = [
                s.attribute_of_bits(results[index], <Type>op_results(live_op(op))[index].type)
                for index in range(c.result_count)
            ]
        try:
            return 0 if answer is None else site.accept(op, answer, True)
        except NoConstantError:
            return 0


def known_bits(Value value not None):
    """The bits that are always 0 and always 1, and how many high bits are always equal."""
    cdef Known known = known_of(live_value(value), DEPTH)
    return known.zeros, known.ones, sign_bits_of(value.node, DEPTH)
