cimport cython
from libc.stdint cimport uint32_t

from pyir._storage._interned cimport DictionaryAttr

cpdef enum TraitBit:
    REGISTERED = 1 << 0
    TERMINATOR = 1 << 1
    NO_TERMINATOR = 1 << 2
    SINGLE_BLOCK = 1 << 3
    COMMUTATIVE = 1 << 4
    CONSTANT_LIKE = 1 << 5
    ISOLATED = 1 << 6
    GRAPH_REGION = 1 << 7
    SYMBOL = 1 << 8
    SYMBOL_TABLE = 1 << 9
    SPECULATABLE = 1 << 10
    RECURSIVELY_SPECULATABLE = 1 << 11
    TAKES_BLOCK_ADDRESS = 1 << 12
    FIRST_IN_BLOCK = 1 << 13
    FIXED_OPERANDS = 1 << 14         # some operands may not become block arguments
    FORWARDS_ONLY = 1 << 15          # its edges carry only some types
    EFFECTS_FROM_PROPERTIES = 1 << 16  # `effects_hook` looks at nothing else
    ALLOCATION_SCOPE = 1 << 17

cpdef enum EffectBit:
    READS = 1
    WRITES = 2
    ALLOCATES = 4       # its own results
    FREES = 8
    UNKNOWN_EFFECTS = 16
    RECURSIVE_EFFECTS = 32  # and whatever the ops in its regions do

# Where each family of facts keeps its compiled table among `OpInfo.tables`.
cpdef enum TableSlot:
    SCALAR_TABLE
    CONTROL_TABLE
    CALL_TABLE
    MEMORY_TABLE
    TABLE_COUNT

cpdef enum GroupKind:
    SINGLE = 0
    OPTIONAL = 1
    VARIADIC = 2


cdef struct Span:
    uint32_t start
    uint32_t count


# How an op's flat list of operands (or results, regions, successors) divides into its fields.
@cython.final
@cython.no_gc
cdef class Groups:
    cdef readonly bytes kinds        # a GroupKind for each group
    cdef readonly str sizes_name     # the property with the sizes; None if one group at most varies
    cdef readonly tuple inner_names  # for each group, the property that divides it further, or None
    cdef uint32_t count
    cdef int varying                 # the one group whose size varies, or -1

    cdef bint fits(self, DictionaryAttr properties, uint32_t total) noexcept
    cdef bint span(
        self, DictionaryAttr properties, uint32_t total, uint32_t group, Span* found
    ) noexcept


# A field of successors. With `group` -1 they take no operands that pyir knows of.
@cython.final
@cython.no_gc
cdef class EdgeLayout:
    cdef readonly int group
    cdef readonly uint32_t produced


# Everything known about the ops of one name. Defining the name again changes it in place, so do
# not keep what it holds across a call into Python.
@cython.final
@cython.no_gc
cdef class OpInfo:
    cdef readonly str name
    cdef readonly bytes encoded_name
    cdef readonly uint32_t traits    # TraitBits
    cdef readonly uint32_t effects   # EffectBits, unless there is a hook
    cdef readonly uint32_t serial    # never 0, and new with each definition
    cdef readonly object effects_hook      # (op) -> EffectBits, or None
    cdef readonly object speculation_hook  # (op) -> bool, or None
    cdef readonly tuple trait_objects
    cdef readonly object op_class    # None for an op with no class
    cdef readonly object schema      # the fields of the class: a pyir.ir._fields.Schema, or None
    cdef Groups operand_groups       # these three are None without a class
    cdef Groups successor_groups
    cdef tuple edge_layouts          # an EdgeLayout for each successor group
    cdef readonly tuple tables       # for each TableSlot, what the traits compiled to, or None
    # Each layer's own cache. Defining the name again resets them to None.
    cdef dict effects_cache
    cdef public object text_cache
    cdef public object verifier_cache
    cdef public object rewrite_cache
    cdef object __weakref__


cpdef OpInfo op_info(str name)
cdef const int* int32_array(DictionaryAttr properties, str name, size_t* count) noexcept
