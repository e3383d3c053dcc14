"""The verifier.

One sweep checks the structure, each op before its contents. Only then do the checks that ops and
traits define in Python run, inner ops first, so they can rely on the structure of the whole tree.
It takes O(ops + uses + edges) time at any depth: a use finds its definition's region in a table.
Fields, and checks that are `self_contained`, are checked on the first op of each shape only.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, map_remove, mix, new_map,
    new_stack, pop, push, reallocate,
)
from pyir._core cimport (
    DEAD, ORDERED, BlockNode, EdgeNode, OpNode, RegionNode, Use, ValueNode, defining_op, edge_count,
    freeze, is_before, is_frozen, is_graph_region, lay_out_edges, might_be_terminator,
    op_attributes, op_edges, op_operands, op_regions, op_results, op_traits, parent_op,
    region_count, root_of, settle, symbol_name, tag_block, thaw, value_block,
)
from pyir._storage._edits cimport edit_count
from pyir._storage._handles cimport Operation, live_op, op_handle
from pyir._storage._interned cimport DictionaryAttr, hooks
from pyir._storage._opinfo cimport (
    CONSTANT_LIKE, ISOLATED, NO_TERMINATOR, REGISTERED, SINGLE_BLOCK, SYMBOL, SYMBOL_TABLE,
    TERMINATOR, OpInfo,
)
from pyir._storage._platform cimport deallocate
from pyir.analysis._dominance cimport (
    dominator_tree, is_reachable_node, prefetch_after, tree_dominates,
)
from pyir.ir._schema cimport Schema
from pyir.ir._shape_table cimport ShapeTable, find_shape, free_shapes, shape_value

from pyir.analysis._diagnostics import failure, raise_for_check
from pyir.ir import HasParent, Op, StringAttr, Trait
from pyir.ir._shapes import is_self_contained

cdef enum:
    OPS_BETWEEN_SIGNAL_CHECKS = 4096

cdef tuple VISIBILITIES = (StringAttr("public"), StringAttr("private"), StringAttr("nested"))

include "_verifier_rules.pxi"


# What Python has to be asked about the ops of one name.
@cython.final
@cython.internal
cdef class Plan:
    cdef Schema schema
    cdef tuple checks
    cdef tuple checks_of_each  # those that the first op of a shape does not answer for the others
    cdef bint asks_parent


# Shared, so that many unknown op names make no objects for the cycle collector to sweep.
cdef Plan NOTHING_TO_ASK = Plan.__new__(Plan)
NOTHING_TO_ASK.checks = NOTHING_TO_ASK.checks_of_each = ()


cdef Plan make_plan(OpInfo info):
    cdef Plan plan = Plan.__new__(Plan)
    cdef uint32_t serial = info.serial
    op_class, plan.schema = info.op_class, info.schema
    traits = info.trait_objects
    checks = [trait.verify for trait in traits if type(trait).verify is not Trait.verify]
    if op_class is not None and op_class.verify_op is not Op.verify_op:
        checks.append(op_class.verify_op)
    plan.checks = tuple(checks)
    of_parent = [trait.verify for trait in traits if type(trait) is HasParent]
    plan.asks_parent = bool(of_parent)
    plan.checks_of_each = tuple(
        [check for check in checks if not is_self_contained(check) and check not in of_parent]
    )
    if not checks and plan.schema is None:
        plan = NOTHING_TO_ASK
    if info.serial == serial:
        info.verifier_cache = plan
    return plan


cdef inline Plan plan_for(OpNode* op):
    if type((<OpInfo>op.info).verifier_cache) is Plan:
        return <Plan>(<OpInfo>op.info).verifier_cache
    return make_plan(<OpInfo>op.info)


# Where the sweep is within one of the blocks that enclose it.
cdef struct Frame:
    BlockNode* block
    OpNode* op
    size_t isolation  # the outermost level whose values may be used here
    OpNode* symbols   # the nearest op around it that might be a symbol table
    bint reachable
    bint is_graph


@cython.final
@cython.internal
cdef class Verifier:
    cdef Frame* frames
    cdef size_t depth, capacity
    cdef PointerMap levels  # from the region of each frame to 1 + its level
    cdef ShapeTable shapes
    cdef Stack open_ops     # for each op around the sweep, whether it is the first of its shape
    cdef Stack with_checks  # ops that have Python checks, inner before outer; odd if the first
    cdef uint32_t steps
    cdef Operation anchor   # keeps the enclosing ops pinned, so that a handle here costs O(1)

    def __dealloc__(self):
        deallocate(self.frames)
        free_map(&self.levels)
        free_shapes(&self.shapes)
        free_stack(&self.open_ops)
        free_stack(&self.with_checks)

    cdef inline int count_step(self) except -1:
        self.steps += 1
        return PyErr_CheckSignals() if self.steps % OPS_BETWEEN_SIGNAL_CHECKS == 0 else 0

    cdef void enter(self, BlockNode* block, OpNode* op) noexcept:
        cdef size_t isolation = self.frames[self.depth - 1].isolation if self.depth else 0
        cdef OpNode* symbols = self.frames[self.depth - 1].symbols if self.depth else NULL
        cdef RegionNode* region = block.region
        if region != NULL and op_traits(region.owner) & (REGISTERED | SYMBOL_TABLE) != REGISTERED:
            symbols = region.owner
        if self.depth == self.capacity:
            self.capacity = 2 * self.capacity + 8
            self.frames = <Frame*>reallocate(self.frames, self.capacity * sizeof(Frame))
        if region != NULL and op_traits(region.owner) & ISOLATED:
            isolation = self.depth
        map_entry(&self.levels, scope_of(block))[0] = self.depth + 1
        self.frames[self.depth] = Frame(
            block, op, isolation, symbols, is_reachable_node(block),
            region != NULL and is_graph_region(region),
        )
        self.depth += 1

    cdef void enter_ancestors(self, OpNode* op) noexcept:
        cdef Stack ancestors = new_stack()
        while op != NULL and op.block != NULL:
            push(&ancestors, op)
            op = parent_op(op)
        while ancestors.size:
            op = <OpNode*>pop(&ancestors)
            self.enter(op.block, op)
        free_stack(&ancestors)

    cdef inline bint is_first_of_shape(self, OpNode* op, Plan plan) noexcept:
        if plan is NOTHING_TO_ASK or self.depth == 0 or op_traits(op) & SYMBOL_TABLE:
            return True
        cdef size_t context = 0
        if len(plan.checks) != len(plan.checks_of_each):
            context = <size_t>self.frames[self.depth - 1].symbols
        if plan.asks_parent and parent_op(op) != NULL:
            context = mix(context, (<OpInfo>parent_op(op).info).serial)
        cdef size_t* seen = shape_value(&self.shapes, find_shape(&self.shapes, op, <void*>context))
        seen[0] += 1
        return seen[0] == 1

    cdef int check_tree(self, OpNode* root) except -1:
        cdef OpNode* op = root
        cdef BlockNode* block
        cdef bint is_first
        self.enter_ancestors(root)
        while True:
            self.count_step()
            prefetch_after(op)
            check_links(op)
            if op != root:
                self.check_operands(op)
            plan = plan_for(op)
            is_first = self.is_first_of_shape(op, plan)
            check_op(op, plan.schema, is_first)
            block = NULL
            if region_count(op):
                self.anchor = op_handle(op)
                block = filled_block(op, op_regions(op), NULL)
            # Finish ops until one has another after it.
            while block == NULL:
                if plan.checks if is_first else plan.checks_of_each:
                    push(&self.with_checks, <void*>(<size_t>op | is_first))
                if op == root:
                    return 0
                if op.next != NULL:
                    break
                self.depth -= 1
                block = filled_block(parent_op(op), op.block.region, op.block)
                if block == NULL or block.region != op.block.region:
                    map_remove(&self.levels, op.block.region)
                op, is_first = parent_op(op), pop(&self.open_ops) != NULL
                plan = plan_for(op)
            if block != NULL:
                push(&self.open_ops, <void*><size_t>is_first)
                op = block.first
                self.enter(block, op)
            else:
                op = self.frames[self.depth - 1].op = op.next

    cdef int check_operands(self, OpNode* op) except -1:
        cdef Frame* here = &self.frames[self.depth - 1]
        cdef uint32_t index
        cdef ValueNode* value
        cdef BlockNode* block
        cdef size_t level
        for index in range(op.operand_count):
            value = op_operands(op)[index].value
            block = value_block(value)
            if block == NULL:
                return refuse(op, f"operand #{index} is the result of an op that is in no block")
            if block == here.block or (block.region != NULL and block.region == here.block.region):
                level = self.depth
            else:
                level = map_get(&self.levels, scope_of(block))
            if level > here.isolation:
                if not here.reachable or is_defined_before(value, block, &self.frames[level - 1]):
                    continue
            elif level or not self.is_within_reach(block, here):
                return refuse(
                    op,
                    f"operand #{index} is defined outside the region"
                    + (", which is isolated from above" if level else ""),
                    defining_op(value),
                    "operand defined here",
                )
            elif not here.reachable:
                continue
            return refuse(
                op, f"operand #{index} does not dominate this use",
                defining_op(value), "operand defined here",
            )
        return 0

    cdef bint is_within_reach(self, BlockNode* block, Frame* here) noexcept:
        """Whether a block that does not enclose the sweep is on this side of any isolation."""
        cdef RegionNode* limit = self.frames[here.isolation].block.region
        if limit == NULL or not op_traits(limit.owner) & ISOLATED:
            return root_of(tag_block(block)) == root_of(tag_block(here.block))
        while block != NULL and block.region != limit:
            block = block.region.owner.block if block.region != NULL else NULL
        return block != NULL

    cdef int run_checks(self) except -1:
        cdef size_t index, is_first
        cdef OpNode* op
        for index in range(self.with_checks.size):
            self.count_step()
            is_first = <size_t>self.with_checks.items[index] & 1
            op = <OpNode*>(<size_t>self.with_checks.items[index] ^ is_first)
            handle, plan = op_handle(op), plan_for(op)
            try:
                for check in plan.checks if is_first else plan.checks_of_each:
                    if check(handle) is False:
                        raise TypeError("a check must raise VerificationError, not return False")
            except Exception as error:
                raise_for_check(handle, error)
        return 0


cdef inline void* scope_of(BlockNode* block) noexcept:
    return <void*>block.region if block.region != NULL else <void*>block


cdef inline BlockNode* filled_block(OpNode* op, RegionNode* region, BlockNode* after) noexcept:
    """The next block of `op` that holds ops: after a block of `region`, or from its start."""
    cdef BlockNode* block = region.first if after == NULL else after.next
    while block == NULL or block.first == NULL:
        if block != NULL:
            block = block.next
            continue
        region += 1
        if region == op_regions(op) + region_count(op):
            return NULL
        block = region.first
    return block


cdef inline bint is_defined_before(ValueNode* value, BlockNode* block, Frame* frame) noexcept:
    """Whether a value of the frame's region dominates the frame's op."""
    if block != frame.block:
        return tree_dominates(dominator_tree(block.region, False), block, frame.block)
    cdef OpNode* definition = defining_op(value)
    if definition == NULL or frame.is_graph:
        return True
    if block.flags & ORDERED:
        return definition.order < frame.op.order
    return is_before(definition, frame.op)


# The tree that was last found valid. Its address stands for it only until the next edit of any IR.
cdef void* valid_tree = NULL
cdef unsigned long long valid_at = 0


def is_known_valid(Operation op not None):
    """Whether the whole tree of `op` has been verified, with no edit since."""
    cdef OpNode* root = <OpNode*>valid_tree
    if valid_at != edit_count() or root_of(live_op(op)) != valid_tree:
        return False
    return region_count(root) != 0 and op_regions(root).first != NULL  # a lone op takes no edit


def verify(Operation op not None):
    """Raise a `VerificationError` if `op`, or an op nested in it, breaks a rule."""
    global valid_tree, valid_at
    cdef Verifier verifier = Verifier.__new__(Verifier)
    cdef OpNode* root = live_op(op)
    cdef bint is_mid_edit = is_frozen(root)
    valid_tree = NULL
    freeze(root)
    try:
        verifier.check_tree(root)
        verifier.run_checks()
        if root.block == NULL and not root.operand_count and not is_mid_edit:
            valid_tree, valid_at = root, edit_count()
    finally:
        thaw(root)
        settle()


hooks.verify = verify
