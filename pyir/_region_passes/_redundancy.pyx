# cython: boundscheck=False, wraparound=False
"""The kernel that finds block arguments which can only ever hold one value.

Values flow along a graph: from a root to each value that is no such argument, and from each
forwarded operand to its argument. An argument that a node below the root dominates there holds the
value of the outermost such node. Semidominators (Lengauer and Tarjan, 1979) are enough to find it.
"""

cimport cython
from libc.stdint cimport uint32_t

from pyir._core cimport (
    VISITED, ArgumentNode, BlockNode, EdgeNode, RegionNode, ValueNode, clear_visited, defining_op,
    is_editable, op_operands, visit_in_post_order,
)
from pyir._storage._containers cimport (
    Stack, allocate_zeroed, free_stack, new_counters, new_stack, pop, push,
)
from pyir._storage._handles cimport Region, live_region, value_handle
from pyir._storage._platform cimport deallocate


cdef struct Node:
    uint32_t first_in, first_out  # places in `sources` and `targets`; the next node's end them
    uint32_t cursor
    uint32_t number               # in depth-first order; 0 until it is met
    uint32_t parent, ancestor, lowest, top


def redundant_arguments(Region region not None):
    """A dict from each redundant argument of the region's reachable blocks to its one value."""
    cdef dict found = {}
    cdef list flat = []
    cdef FlowGraph graph = FlowGraph.__new__(FlowGraph)
    cdef RegionNode* node = live_region(region)
    cdef Stack reached = new_stack()
    cdef size_t index
    if not graph.solve(node, False):
        return found
    # In an unreachable block, the one value might be defined after the argument's uses.
    visit_in_post_order(node.first, &reached)
    if reached.size < node.block_count:
        graph.solve(node, True)
    clear_visited(&reached)
    free_stack(&reached)
    for index in range(1, graph.argument_end):
        if graph.is_redundant(index):
            flat.append(value_handle(<ValueNode*>graph.values.items[index]))
            flat.append(value_handle(<ValueNode*>graph.values.items[graph.nodes[index].top]))
    for index in range(0, len(flat), 2):
        found[flat[index]] = flat[index + 1]
    return found


cdef uint32_t first_forwarded_argument(BlockNode* block) noexcept:
    """The index from which every edge forwards an operand: the count if there is none."""
    cdef EdgeNode* edge = block.first_edge
    cdef uint32_t produced = 0
    while edge != NULL:
        if not is_editable(edge):
            return block.argument_count
        produced, edge = max(produced, edge.produced), edge.next
    return produced


cdef inline ValueNode* passed_along(EdgeNode* edge, ValueNode* argument) noexcept:
    return op_operands(edge.owner)[edge.first_operand + argument.index - edge.produced].value


cdef bint has_two_sources(ValueNode* argument) noexcept:
    """Whether two distinct results come in, or nothing usable. Most arguments are settled so."""
    cdef EdgeNode* edge = (<ArgumentNode*>argument).block.first_edge
    cdef ValueNode* seen = NULL
    cdef ValueNode* value
    while edge != NULL:
        value = passed_along(edge, argument)
        if value == NULL:
            return True
        if defining_op(value) != NULL:
            if seen != NULL and seen != value:
                return True
            seen = value
        edge = edge.next
    return False


@cython.final
@cython.internal
@cython.no_gc
cdef class FlowGraph:
    cdef Stack values   # the root, the arguments in question, and then what else flows into them
    cdef Stack sources  # node after node
    cdef uint32_t* targets
    cdef Node* nodes
    cdef size_t argument_end

    def __dealloc__(self):
        self.clear()

    cdef void clear(self) noexcept:
        free_stack(&self.values)
        free_stack(&self.sources)
        deallocate(self.targets)
        deallocate(self.nodes)
        self.targets, self.nodes = NULL, NULL

    cdef inline bint is_redundant(self, size_t index) noexcept:
        return self.nodes[index].number and self.nodes[index].top != index

    cdef bint solve(self, RegionNode* region, bint only_visited) noexcept:
        """Whether any argument is redundant."""
        cdef BlockNode* block = region.first.next if region.first != NULL else NULL
        cdef size_t index
        self.clear()
        push(&self.values, NULL)
        while block != NULL:
            if block.argument_count and (block.flags & VISITED or not only_visited):
                for index in range(first_forwarded_argument(block), block.argument_count):
                    if not has_two_sources(&block.arguments[index].value):
                        self.add(&block.arguments[index].value)
            block = block.next
        self.argument_end = self.values.size
        if self.argument_end == 1:
            return False
        self.connect()
        self.find_tops()
        for index in range(1, self.argument_end):
            if self.is_redundant(index):
                return True
        return False

    cdef inline size_t add(self, ValueNode* value) noexcept:
        value.scratch = self.values.size
        push(&self.values, value)
        return value.scratch

    cdef void connect(self) noexcept:
        cdef Stack starts = new_stack()
        cdef size_t index = 1, place, source
        cdef ValueNode* value
        cdef EdgeNode* edge
        push(&starts, NULL)
        while index < self.values.size:
            push(&starts, <void*>self.sources.size)
            if index >= self.argument_end:
                push(&self.sources, NULL)
            else:
                edge = (<ArgumentNode*>self.values.items[index]).block.first_edge
                while edge != NULL:
                    value = passed_along(edge, <ValueNode*>self.values.items[index])
                    source = value.scratch
                    if source >= self.values.size or self.values.items[source] != value:
                        source = self.add(value)
                    push(&self.sources, <void*>source)
                    edge = edge.next
            index += 1
        push(&starts, <void*>self.sources.size)
        self.nodes = <Node*>allocate_zeroed(starts.size, sizeof(Node))
        self.targets = new_counters(self.sources.size)
        for place in range(self.sources.size):
            self.nodes[<size_t>self.sources.items[place]].first_out += 1
        for index in range(1, starts.size):
            self.nodes[index].first_in = <size_t>starts.items[index]
            self.nodes[index].first_out += self.nodes[index - 1].first_out
        free_stack(&starts)
        for index in range(1, self.values.size):
            for place in range(self.nodes[index].first_in, self.nodes[index + 1].first_in):
                source = <size_t>self.sources.items[place]
                self.nodes[source].first_out -= 1
                self.targets[self.nodes[source].first_out] = index

    cdef void number_nodes(self, Stack* order) noexcept:
        cdef Node* node = self.nodes
        cdef uint32_t target
        node.number = 1
        push(order, node)
        while True:
            if node.first_out + node.cursor < node[1].first_out:
                target = self.targets[node.first_out + node.cursor]
                node.cursor += 1
                if not self.nodes[target].number:
                    self.nodes[target].parent = self.nodes[target].ancestor = node - self.nodes
                    node = &self.nodes[target]
                    push(order, node)
                    node.number = node.lowest = order.size
            elif node == self.nodes:
                return
            else:
                node = &self.nodes[node.parent]

    cdef void find_tops(self) noexcept:
        cdef Stack order = new_stack(), path = new_stack()
        cdef Node* node
        cdef size_t position, place
        cdef uint32_t semidominator, above
        self.number_nodes(&order)
        for position in range(order.size - 1, 0, -1):
            node = <Node*>order.items[position]
            semidominator = node.number
            for place in range(node.first_in, node[1].first_in):
                above = self.lowest_above(<size_t>self.sources.items[place], node.number, &path)
                semidominator = min(semidominator, above or semidominator)
            node.lowest = node.cursor = semidominator
        for position in range(1, order.size):
            node = <Node*>order.items[position]
            above = self.nodes[node.parent].top
            is_dominated = above and node.cursor >= self.nodes[above].number
            node.top = above if is_dominated else node - self.nodes
        free_stack(&order)
        free_stack(&path)

    cdef uint32_t lowest_above(self, size_t index, uint32_t limit, Stack* path) noexcept:
        """The least semidominator among a node and its ancestors that are numbered over `limit`."""
        cdef Node* node = &self.nodes[index]
        cdef Node* below
        if node.number <= limit:
            return node.number
        while self.nodes[node.ancestor].number > limit:
            push(path, node)
            node = &self.nodes[node.ancestor]
        while path.size:
            below = <Node*>pop(path)
            below.lowest, below.ancestor = min(below.lowest, node.lowest), node.ancestor
            node = below
        return node.lowest
