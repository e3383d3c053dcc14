# Which memory an op touches, and whether two such places can overlap.
#
# Whatever can raise may run an op's hooks, with the op's tree frozen. What is learnt about values
# is kept until `forget`, so call that after any edit that could free one.

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t, uint64_t

from pyir._core cimport OpNode, ValueNode
from pyir._storage._containers cimport PointerMap, Stack
from pyir.analysis._graph cimport Scope

cdef enum:
    MOST_TERMS = 4
    NOT_KNOWN = -1  # a size, a stride or a bound


cdef struct ClassNode:
    ClassNode* parent
    ClassNode* root
    uint32_t depth


# The path is read only when two places cannot be told apart otherwise.
cdef struct AliasClass:
    PyObject* unread_path
    ClassNode* node


# An `Extent`, compiled.
cdef struct Facts:
    Facts* next
    void** key
    size_t key_size
    bint is_plain     # false if the op does not play its role
    bint has_offset
    bint in_bytes
    bint is_constant  # of a global
    int64_t size
    int64_t offset
    int64_t alignment
    uint32_t rank
    int64_t* strides
    int64_t* bounds
    AliasClass* alias_class


cdef struct Term:
    ValueNode* index
    int64_t stride    # if negative, it stands for that of one dimension of `base`


# The memory from `base + offset + terms` on. If `base` is NULL, it is anywhere in `origin`.
cdef struct Spot:
    ValueNode* origin  # what is left of the address when all views are taken off
    ValueNode* base
    int64_t offset
    int64_t size
    AliasClass* alias_class
    bint in_bytes
    uint32_t term_count
    Term terms[MOST_TERMS]


cdef enum Overlap:
    APART
    MAYBE
    SAME


# What an op does to memory. `reads` and `writes` are NULL if it does not, or else places.
cdef struct Touch:
    OpNode* op
    Spot* reads
    Spot* writes
    uint32_t read_count
    uint32_t write_count
    bint reads_all   # whatever has escaped
    bint writes_all
    bint may_stop    # what follows it may not run


cdef bint integer_constant(ValueNode* value, int64_t* number) noexcept  # sign-extended
cdef bint is_same_start(Spot* first, Spot* second) noexcept  # but for the offsets
cdef void add_term(Spot* spot, ValueNode* index, int64_t stride) noexcept


# The answers of `extent` hooks, which hold for as long as the module's attributes do.
@cython.final
cdef class FactCache(Scope):
    cdef object context
    cdef list kept
    cdef dict classes, distinct
    cdef PointerMap buckets


@cython.final
cdef class Aliases:
    cdef Scope scope
    cdef OpNode* table  # of symbols, around the scope; only ever compared
    cdef FactCache facts_cache, globals_cache
    cdef PointerMap addresses, origins
    cdef dict summaries  # from a function to what its calls touch

    cdef int start(self) except -1  # on the scope that has just been opened
    cdef void forget(self) noexcept
    cdef Facts* facts(self, OpNode* op) except NULL
    cdef Spot* address(self, ValueNode* value) except NULL
    cdef bint access(self, OpNode* op, Spot* spot) except -1  # false unless a plain load or store
    cdef bint touch(self, OpNode* op, Touch* touch) except -1  # false if it touches nothing
    cdef int overlap(self, Spot* first, Spot* second) except -1
    cdef bint may_write(self, Touch* touch, Spot* spot) except -1
    cdef bint may_read(self, Touch* touch, Spot* spot) except -1
    cdef bint is_private(self, ValueNode* origin) except -1  # no other address reaches it
    cdef bint is_constant(self, ValueNode* origin) except -1
    cdef bint is_on_stack(self, ValueNode* origin) except -1
    cdef bint is_readable(self, OpNode* load, Spot* spot) except -1  # wherever it may run
    cdef int64_t slot_size(self, OpNode* op) except -2
    # Lists each op that uses a slot or a view of it, views too, or gives false if it escapes.
    cdef bint users(self, ValueNode* origin, Stack* ops) except -1
