# The nodes of the IR, and the unchecked edits that keep their links and use lists right.
#
# Rules for every kernel:
#
# - Nothing here runs Python, except `settle`. A raw pointer is good until the next call into
#   Python (a hook, a listener, a signal check, and on 3.11 making a list, tuple or dict).
# - To keep a node across such a call, pin it. A pin keeps the node's memory, and keeps its
#   ancestors from being freed. The node may still be moved or erased: check DEAD afterwards.
# - Or freeze its tree: until the thaw, every checked edit of that tree is refused. Use lists and
#   operands that reach into other trees can still change.
# - An attached node belongs to its parent. A detached one is freed when its last pin goes, so
#   pin a new node before Python can see it.
# - An operand or a successor may be NULL, or lie in any other region or tree. IR that does not
#   verify must not crash a kernel.
# - `scratch` is any kernel's to write, and means nothing after a call into Python. It is never
#   cleared: trust it only if `table[node.scratch] == node`, or if you have just written it.
# - Edits put off dropping references and freeing trees. Call `settle` when done.

from cpython.object cimport PyObject
from libc.stdint cimport uint16_t, uint32_t

from pyir._storage._containers cimport Stack
from pyir._storage._interned cimport DictionaryAttr, Type
from pyir._storage._opinfo cimport GRAPH_REGION, ISOLATED, REGISTERED, TERMINATOR, OpInfo
from pyir._storage._platform cimport prefetch

cdef enum NodeFlag:
    DEAD = 1             # erased; only a pin keeps the memory
    NAMED = 2            # values and blocks
    IS_ARGUMENT = 4      # values
    HAS_CONTROL = 8      # ops with successors or regions
    INDEXED = 8          # blocks whose symbols have been looked up
    OWNS_OPERANDS = 16   # ops whose operands outgrew the room they were made with
    COUNTED = 16         # blocks and values whose long lists have been counted
    ORDERED = 32         # blocks whose ops have valid `order`
    REPEATS_SYMBOL = 64  # blocks
    HAS_ATTRIBUTES = 64  # ops
    VISITED = 128        # these two are clear whenever Python runs
    DOOMED = 256
    QUEUED = 512         # the greedy driver's; an op keeps its size in the bits above


cdef struct Use:
    ValueNode* value
    Use* next
    Use** back  # the `next` of the use before it; for the first use, that of the last
    OpNode* owner


cdef struct ValueNode:
    Use* first_use
    PyObject* type
    uint32_t handle
    uint32_t index
    uint32_t scratch
    uint32_t flags


# A location. `base` is NULL (unknown), a file name (a str) that goes with `line` and `column`,
# or a Location. A fused location around one file position leaves that position, as 0:0, to `line`
# and `column`, so that the ops of a debug scope share it. Borrowed when passed around, owned inside
# a node.
cdef struct Place:
    PyObject* base
    uint32_t line
    uint32_t column  # over 16 bits only in a block argument: one line may declare very many


cdef struct ArgumentNode:
    ValueNode value
    BlockNode* block
    Place place
    uint32_t pins


cdef struct EdgeNode:
    BlockNode* target
    EdgeNode* next       # the next edge into `target`
    EdgeNode** back      # as for a use
    OpNode* owner
    # The rest is valid only after `lay_out_edges(owner)` has returned true.
    uint32_t first_operand
    uint32_t operand_count
    uint32_t produced
    bint editable


cdef struct RegionNode:
    OpNode* owner
    BlockNode* first
    BlockNode* last
    void* trees[2]       # for dominance: each one allocation, freed when the CFG changes
    uint32_t block_count
    uint32_t handle


cdef struct BlockNode:
    BlockNode* previous
    BlockNode* next
    RegionNode* region
    OpNode* first
    OpNode* last
    EdgeNode* first_edge
    ArgumentNode** arguments
    uint32_t argument_count
    uint32_t pins
    uint32_t handle
    uint32_t scratch
    uint32_t tree_index  # for dominance: valid while the region has a tree
    uint32_t flags


cdef struct Control:
    uint32_t edge_count
    uint32_t region_count
    uint32_t layout_serial
    bint layout_known


# One allocation: this, the results, then if HAS_CONTROL a Control, the edges and the regions,
# and last the operands. What few ops have is kept in side tables, to hold this to 80 bytes:
# discardable attributes, and operands that outgrew their room.
cdef struct OpNode:
    OpNode* next
    PyObject* info        # OpInfo
    uint32_t operand_count
    uint32_t result_count
    uint32_t scratch
    uint16_t flags
    uint16_t column
    BlockNode* block
    PyObject* properties  # DictionaryAttr
    OpNode* previous
    PyObject* place_base
    uint32_t line
    uint32_t order
    uint32_t pins
    uint32_t handle


cdef extern from *:
    # Call it on each op of a first sweep: the next ops usually follow in memory, but at strides
    # too uneven for the processor to guess.
    void prefetch_after "pyir_prefetch_after"(const void* node)


cdef inline ValueNode* op_results(OpNode* op) noexcept:
    return <ValueNode*>(op + 1)

cdef inline Control* op_control(OpNode* op) noexcept:
    return <Control*>(op_results(op) + op.result_count)

cdef inline uint32_t edge_count(OpNode* op) noexcept:
    return op_control(op).edge_count if op.flags & HAS_CONTROL else 0

cdef inline uint32_t region_count(OpNode* op) noexcept:
    return op_control(op).region_count if op.flags & HAS_CONTROL else 0

cdef inline EdgeNode* op_edges(OpNode* op) noexcept:
    return <EdgeNode*>(op_control(op) + 1)

cdef inline RegionNode* op_regions(OpNode* op) noexcept:
    return <RegionNode*>(op_edges(op) + edge_count(op))

cdef Use* outgrown_operands(OpNode* op) noexcept
cdef PyObject* op_attributes(OpNode* op) noexcept  # a borrowed DictionaryAttr

cdef inline Use* op_operands(OpNode* op) noexcept:
    if not op.flags & (HAS_CONTROL | OWNS_OPERANDS):
        return <Use*>op_control(op)
    if op.flags & OWNS_OPERANDS:
        return outgrown_operands(op)
    return <Use*>(op_regions(op) + op_control(op).region_count)

cdef inline Place op_place(OpNode* op) noexcept:
    return Place(op.place_base, op.line, op.column)

cdef inline uint32_t op_traits(OpNode* op) noexcept:
    return (<OpInfo>op.info).traits

cdef inline bint might_be_terminator(OpNode* op) noexcept:
    return op_traits(op) & (REGISTERED | TERMINATOR) != REGISTERED

cdef inline bint might_be_isolated(OpNode* op) noexcept:
    return op_traits(op) & (REGISTERED | ISOLATED) != REGISTERED

cdef inline bint is_graph_region(RegionNode* region) noexcept:
    return (
        region.block_count <= 1
        and op_traits(region.owner) & (REGISTERED | GRAPH_REGION) != REGISTERED
    )

cdef inline OpNode* block_parent(BlockNode* block) noexcept:
    return block.region.owner if block.region != NULL else NULL

cdef inline OpNode* parent_op(OpNode* op) noexcept:
    return block_parent(op.block) if op.block != NULL else NULL

cdef inline OpNode* defining_op(ValueNode* value) noexcept:
    """NULL for a block argument."""
    return NULL if value.flags & IS_ARGUMENT else <OpNode*>(value - value.index) - 1

cdef inline BlockNode* value_block(ValueNode* value) noexcept:
    if value.flags & IS_ARGUMENT:
        return (<ArgumentNode*>value).block
    return defining_op(value).block

cdef inline uint32_t successor_count(BlockNode* block) noexcept:
    return edge_count(block.last) if block.last != NULL else 0

cdef inline BlockNode* successor_in_region(BlockNode* block, uint32_t index) noexcept:
    """NULL if the edge has no target, or leaves the region."""
    cdef BlockNode* target = op_edges(block.last)[index].target
    return target if target != NULL and target.region == block.region else NULL

# Lists that mix ops and blocks tag the blocks.
cdef inline void* tag_block(BlockNode* block) noexcept:
    return <void*>(<size_t>block | 1)

cdef inline BlockNode* tagged_block(void* node) noexcept:
    """NULL if the node is an op."""
    return <BlockNode*>(<size_t>node ^ 1) if <size_t>node & 1 else NULL


# Lifetime. The unpin functions say whether `settle` has work to do.
cdef void pin_op(OpNode* op) noexcept
cdef void pin_block(BlockNode* block) noexcept
cdef void pin_value(ValueNode* value) noexcept
cdef bint unpin_op(OpNode* op) noexcept
cdef bint unpin_block(BlockNode* block) noexcept
cdef bint unpin_value(ValueNode* value) noexcept
cdef void pin_node(void* node) noexcept
cdef bint unpin_node(void* node) noexcept
cdef void settle() noexcept
cdef void freeze(void* node) noexcept  # an op or a tagged block; also pins it
cdef void thaw(void* node) noexcept
cdef bint is_frozen(void* node) noexcept
cdef void* root_of(void* node) noexcept

# Making and destroying. A new op has NULL operands, successors and result types; give it its
# result types before anything else sees it. Destroying sets any remaining use to NULL.
cdef OpNode* new_op(
    OpInfo info, uint32_t operands, uint32_t results, uint32_t successors, uint32_t regions
) noexcept
cdef BlockNode* new_block() noexcept
cdef ValueNode* insert_argument(BlockNode* block, uint32_t index, Type type, Place place) noexcept
cdef void destroy_op(OpNode* op) noexcept
cdef void destroy_block(BlockNode* block) noexcept
cdef void destroy_doomed_arguments(BlockNode* block) noexcept

# What nodes hold.
cdef void set_type(ValueNode* value, Type type) noexcept
cdef void set_properties(OpNode* op, DictionaryAttr properties) noexcept
cdef void set_attributes(OpNode* op, DictionaryAttr attributes) noexcept
cdef void set_op_place(OpNode* op, Place place) noexcept
cdef void set_argument_place(ArgumentNode* argument, Place place) noexcept
cdef void keep_place(Place* owner, Place place) noexcept
cdef void set_name(void* value_or_block, uint32_t* flags, str name) noexcept
cdef PyObject* get_name(void* value_or_block) noexcept  # a borrowed str, or NULL
cdef PyObject* symbol_name(OpNode* op) noexcept         # a borrowed attribute, or NULL
cdef OpNode* find_symbol(BlockNode* block, PyObject* name) noexcept

# Use lists. A watcher is called once, before the next edit, new op or freeing. It runs no Python.
ctypedef void (*Watcher)() noexcept
cdef void watch_next_change(Watcher watcher) noexcept
cdef void announce_change() noexcept
cdef Use* last_use(ValueNode* value) noexcept  # the oldest, or NULL
cdef EdgeNode* last_edge(BlockNode* block) noexcept
cdef void set_use(Use* use, ValueNode* value) noexcept
cdef void set_target(EdgeNode* edge, BlockNode* target) noexcept
cdef void replace_uses(ValueNode* old, ValueNode* new) noexcept
cdef void set_operands(OpNode* op, ValueNode** values, uint32_t count) noexcept

# Links. A node that already has a parent moves. `before` NULL means the end.
cdef void link_op(OpNode* op, BlockNode* block, OpNode* before) noexcept
cdef void unlink_op(OpNode* op) noexcept
cdef void link_block(BlockNode* block, RegionNode* region, BlockNode* before) noexcept
cdef void unlink_block(BlockNode* block) noexcept
cdef bint is_before(OpNode* first, OpNode* second) noexcept  # both in one block
cdef bint is_inside(void* node, void* ancestor) noexcept     # or is it; ops or tagged blocks

# Lengths and positions. Each takes constant time when asked again, or for a neighbour.
cdef enum:
    SHORT_LIST = 16

cdef size_t count_uses(ValueNode* value) noexcept
cdef size_t count_incoming(BlockNode* block, bint only_attached) noexcept
cdef size_t count_ops_in(BlockNode* block) noexcept
cdef OpNode* op_at(BlockNode* block, size_t position) noexcept  # which must be in range
cdef BlockNode* block_at(RegionNode* region, size_t position) noexcept
cdef size_t position_of_op(OpNode* op) noexcept  # which must have a parent
cdef size_t position_of_block(BlockNode* block) noexcept

# Walks. They need no stack as deep as the IR.
cdef OpNode* next_op_over(OpNode* op, OpNode* root) noexcept
cdef OpNode* next_op_into(OpNode* op, OpNode* root) noexcept
cdef void visit_in_post_order(BlockNode* start, Stack* order) noexcept
cdef void clear_visited(Stack* blocks) noexcept
cdef void post_order(RegionNode* region, Stack* order) noexcept

# Successor operands.
cdef bint lay_out_edges(OpNode* op) noexcept
cdef bint is_editable(EdgeNode* edge) noexcept
cdef ArgumentNode* forwarded_to(Use* use) noexcept
cdef void set_forwarded(OpNode* op, ValueNode** values, uint32_t* counts) noexcept
cdef bint prune_forwarded(OpNode* op) noexcept
