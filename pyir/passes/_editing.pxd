# What the memory, loop and branch kernels edit with: checked edits, ops that dialects build, and
# SSA construction.
#
# Whatever can raise may run Python, but only with the tree frozen. What is erased stays in memory,
# marked DEAD, until the scope is closed, so that side tables never meet a reused address.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from pyir._core cimport BlockNode, EdgeNode, OpNode, RegionNode, Use, ValueNode
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._containers cimport PointerMap, Stack
from pyir._storage._edits cimport Sink
from pyir.analysis._aliases cimport Aliases
from pyir.analysis._graph cimport Cfg, Scope

cdef enum:
    TALLIES = 8


cdef class Editor(Scope):
    cdef Rewriter rewriter
    cdef Sink sink
    cdef Aliases aliases
    cdef object templates
    cdef dict passable
    cdef Stack held_nodes, held_values
    cdef size_t tally[TALLIES]  # what each stands for is the pass's to say
    cdef size_t steps, round
    cdef bint is_running

    cdef bint transform(self) except -1  # to override; true to be run on the scope once more
    cdef int pause(self, size_t steps=*) except -1  # call it often, when the IR is whole
    cdef Cfg* cfg_with_loops(self, RegionNode* region) except NULL  # pauses
    cdef void hold(self, void* node) noexcept  # an op or a tagged block
    cdef void hold_value(self, ValueNode* value) noexcept
    cdef int erase(self, OpNode* op) except -1
    cdef int replace(self, OpNode* op, ValueNode* value) except -1
    cdef ValueNode* append_argument(
        self, BlockNode* block, PyObject* type, OpNode* near
    ) except NULL
    cdef BlockNode* add_block(self, RegionNode* region, BlockNode* before) except NULL
    cdef OpNode* copy(
        self, OpNode* op, PointerMap* copies, BlockNode* block, OpNode* before
    ) except NULL
    cdef bint can_pass(self, EdgeNode* edge, PyObject* type) except -1

    # The method `kind` of `Templates`. None if the dialect cannot build it.
    cdef tuple template(self, str kind, OpNode* near, object first, object second)
    # A copy of the template's ops, with the location of `near`. It gives their value, or NULL.
    cdef ValueNode* stamp(
        self, tuple template, ValueNode** operands, BlockNode* block, OpNode* before, OpNode* near
    ) except? NULL
    cdef ValueNode* at_entry(self, tuple template, OpNode* near) except NULL  # made only once
    cdef PointerMap at_entries
    cdef int add_jump(self, BlockNode* block, BlockNode* to, Stack* values, OpNode* near) except -1
    # A new block, through which these redirectable edges now go on to their one target.
    cdef BlockNode* split_edges(self, Stack* edges) except NULL


# Whether the op, or one in it, has the trait `Convergent`, and so is neither moved nor copied.
cdef bint may_converge(OpNode* op) noexcept


cdef struct Variable
cdef struct Version


# Rewrites the reads of variables as SSA values. For each: `begin`, its reads and writes in any
# order, then `plan`. Nothing is edited until `commit`, and no CFG may change before that.
@cython.final
cdef class Renamer:
    cdef Editor editor
    cdef Variable* variable
    cdef Stack events, demands, created, appendices, reads
    cdef PointerMap nests, replaced

    cdef void clear(self) noexcept
    cdef void begin(self, RegionNode* home, PyObject* type, OpNode* near) noexcept
    cdef void write_at(self, OpNode* op, ValueNode* value) noexcept  # NULL for nothing defined
    cdef void write_at_end(self, BlockNode* block, ValueNode* value) noexcept
    cdef void read_at(self, OpNode* load) noexcept  # it is replaced and erased
    cdef void read_at_start(self, BlockNode* block, OpNode* load, Use* use) noexcept  # either one
    cdef bint plan(self) except -1  # false, and forgotten, if some value cannot be passed along
    cdef void substitute(self, OpNode* load, ValueNode* value) noexcept  # with no variable
    cdef int commit(self) except -1
