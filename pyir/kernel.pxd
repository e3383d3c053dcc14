# Read pyir's IR from your own Cython code. See docs/guides/cython-kernel.md.
#
# The types are opaque, and these functions are promised for good. A pointer is good until the next
# call into Python, or for as long as `pyir.kernel.frozen` holds its tree. A function that is
# `noexcept` runs no Python; given NULL, or a position out of range, it returns NULL or 0. In IR
# that does not verify, an operand or a successor may be NULL too.

cdef extern from *:
    """
    typedef struct pyir_Op pyir_Op;
    typedef struct pyir_Block pyir_Block;
    typedef struct pyir_Region pyir_Region;
    typedef struct pyir_Value pyir_Value;
    typedef struct pyir_Use pyir_Use;
    """
    ctypedef struct Op "pyir_Op"
    ctypedef struct Block "pyir_Block"
    ctypedef struct Region "pyir_Region"
    ctypedef struct Value "pyir_Value"
    ctypedef struct Use "pyir_Use"

# From Python objects to pointers. They raise TypeError and ErasedError.
cdef Op* op_of(object op) except NULL
cdef Block* block_of(object block) except NULL
cdef Region* region_of(object region) except NULL
cdef Value* value_of(object value) except NULL

# And back. NULL gives None. These run no Python either.
cdef object op_object(Op* op)
cdef object block_object(Block* block)
cdef object region_object(Region* region)
cdef object value_object(Value* value)

# Ops
cdef object op_name(Op* op)        # a str
cdef object op_properties(Op* op)  # a DictionaryAttr
cdef object op_attributes(Op* op)  # a DictionaryAttr
cdef size_t operand_count(Op* op) noexcept
cdef Value* operand(Op* op, size_t position) noexcept
cdef size_t result_count(Op* op) noexcept
cdef Value* result(Op* op, size_t position) noexcept
cdef size_t successor_count(Op* op) noexcept
cdef Block* successor(Op* op, size_t position) noexcept
cdef size_t region_count(Op* op) noexcept
cdef Region* region(Op* op, size_t position) noexcept
cdef Block* op_block(Op* op) noexcept
cdef Op* next_op(Op* op) noexcept
cdef Op* previous_op(Op* op) noexcept
cdef Op* next_in_walk(Op* op, Op* root) noexcept  # pre-order, within `root`

# Blocks and regions
cdef Op* first_op(Block* block) noexcept
cdef Op* last_op(Block* block) noexcept
cdef size_t argument_count(Block* block) noexcept
cdef Value* argument(Block* block, size_t position) noexcept
cdef Region* block_region(Block* block) noexcept
cdef Block* next_block(Block* block) noexcept
cdef Block* first_block(Region* region) noexcept
cdef Op* region_op(Region* region) noexcept

# Values and their uses, the latest first
cdef object value_type(Value* value)
cdef Op* defining_op(Value* value) noexcept  # NULL for a block argument
cdef Block* value_block(Value* value) noexcept
cdef Use* first_use(Value* value) noexcept
cdef Use* next_use(Use* use) noexcept
cdef Op* use_owner(Use* use) noexcept
cdef size_t use_position(Use* use) noexcept
cdef bint properly_dominates(Value* value, Op* op) noexcept

# These may call Python: an op's hook, or a signal handler. Use them inside `frozen`.
cdef bint is_pure(Op* op) except -1
cdef bint is_trivially_dead(Op* op) except -1
cdef int checkpoint() except -1  # as `Rewriter.checkpoint`
