# Rules: folders and patterns in the form in which the driver tries them, and their guards.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from pyir._core cimport BlockNode, OpNode, ValueNode
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._containers cimport PointerMap
from pyir._storage._edits cimport Sink
from pyir._storage._handles cimport Operation
from pyir._storage._opinfo cimport OpInfo

cdef enum:
    RECENT_KINDS = 256


@cython.final
cdef class FieldKey:
    cdef object key
    cdef uint32_t serial
    cdef PyObject* field  # alive for as long as the definition with that serial is


@cython.final
cdef class Test:
    cdef int kind
    cdef FieldKey first_field, second_field
    cdef tuple choices
    cdef Test first, second


@cython.final
cdef class Tester:
    cdef PointerMap readings  # attribute -> tuple of ints and strs, both held by `held`
    cdef list held, unread
    cdef object read
    cdef bint meets_addresses  # whether any block in scope may have its address taken

    cdef bint passes(self, Test test, OpNode* op) except -1
    cdef bint is_sealed(self, BlockNode* block) noexcept  # whether edges are the only way in
    cdef bint is_one_of(self, PyObject* attribute, tuple choices) noexcept
    cdef bint holds(self, Test test, OpNode* op) noexcept
    cdef bint holds_for_value(self, Test test, OpNode* op, ValueNode* value) noexcept
    cdef bint holds_for_block(self, Test test, BlockNode* block) noexcept
    cdef bint matches(self, Test test, OpNode* op) noexcept


# What a rule edits through. The driver hears of the edits, and so knows whether the rule applied.
@cython.final
cdef class Site:
    cdef Sink sink
    cdef Rewriter rewriter
    cdef object materialize  # (op, attribute or number, type) -> the constant built, or None

    # Both take care of pins, and call `finish`. A new op with no location gets the root's.
    cdef int insert(self, OpNode* new, OpNode* before) except -1
    cdef int replace(self, OpNode* op, ValueNode* value) except -1  # of an op with one result
    # Acts on what a folder or a pattern in Python would return.
    cdef int accept(self, Operation op, object answer, bint is_folder) except -1


# `Rule(description, guard)`. A compiled rule is a subclass. The op is pinned in both methods.
cdef class Rule:
    cdef readonly str description
    cdef Test test

    # It edits nothing, and by default tests the guard. It is asked very often.
    cdef bint matches(self, Tester tester, OpNode* op) except -1
    # Called after a match, though Python may have run in between. It may still do nothing.
    # Interrupts wait until it returns, and constructors put their ops before `op`. If it changes
    # nothing else, the ops that it built and left unused are erased.
    cdef int apply(self, Site site, OpNode* op) except -1


@cython.final
cdef class RuleTable:
    cdef PointerMap by_serial  # of an OpInfo -> a tuple of rules, held by `held`
    cdef uint32_t recent_serials[RECENT_KINDS]
    cdef PyObject* recent_rules[RECENT_KINDS]
    cdef list held
    cdef object find
    cdef bint folds

    cdef PyObject* look_up(self, uint32_t serial) noexcept
    cdef tuple rules_for(self, OpNode* op)
    cdef void trim(self)


cdef inline PyObject* known_rules(RuleTable table, OpNode* op) noexcept:
    """The borrowed tuple of rules, or NULL if it has yet to be asked for."""
    cdef uint32_t serial = (<OpInfo>op.info).serial
    if table.recent_serials[serial % RECENT_KINDS] == serial:
        return table.recent_rules[serial % RECENT_KINDS]
    return table.look_up(serial)
