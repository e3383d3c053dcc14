# cython: infer_types=True
"""Scopes, natural loops and iterated dominance frontiers. See `_graph.pxd`."""

from libc.stdint cimport UINT32_MAX, uint32_t
from libc.string cimport memcpy

from pyir._core cimport (
    BlockNode, EdgeNode, OpNode, RegionNode, edge_count, is_graph_region, op_edges, op_operands,
    op_regions, op_traits, post_order, prefetch_after, region_count, root_of, successor_count,
    successor_in_region, tag_block, value_block,
)
from pyir._storage._containers cimport (
    MapSlot, Stack, allocate_zeroed, free_map, free_stack, map_entry, map_get, map_probe, new_stack,
    pop, push,
)
from pyir._storage._handles cimport Block, Region, block_handle, live_block, live_region
from pyir._storage._opinfo cimport GRAPH_REGION, ISOLATED, RECURSIVE_EFFECTS, REGISTERED, OpInfo
from pyir._storage._platform cimport deallocate, prefetch
from pyir.analysis._dominance cimport Tree, TreeNode, dominator_tree
from pyir.ir._control_table cimport ControlTable, control_table
from pyir.ir._memory_table cimport SLOT, memory_role

cdef enum:
    CHUNK = 1 << 14


cdef bint runs_in_place(OpNode* op) noexcept:
    if op_traits(op) & (REGISTERED | ISOLATED | GRAPH_REGION) != REGISTERED:
        return False
    if (<OpInfo>op.info).effects & RECURSIVE_EFFECTS:
        return True
    return control_table(op) != NULL and (
        (<ControlTable>control_table(op)).has_flow or (<ControlTable>control_table(op)).is_loop
    )


cdef uint32_t common_dominator(Cfg* cfg, uint32_t first, uint32_t second) noexcept:
    cdef uint32_t jump
    while not covers(cfg, first, second):
        jump = cfg.nodes[first].jump
        first = jump if jump and not covers(cfg, jump, second) else cfg.nodes[first].parent
    return first


cdef class Scope:
    def __dealloc__(self):
        Scope.close(self)

    cdef bint open(self, RegionNode* top) noexcept:
        cdef size_t at = 0
        cdef bint is_ordered = not is_graph_region(top), is_sound = top.first != NULL
        self.top = top
        self.add_region(top)
        while at < self.regions.size:
            is_sound &= survey(self, <RegionNode*>self.regions.items[at], is_ordered)
            at += 1
        return is_sound and is_ordered

    cdef void close(self) noexcept:
        while self.chunks.size:
            deallocate(pop(&self.chunks))
        free_stack(&self.chunks)
        free_stack(&self.regions)
        free_stack(&self.inner)
        free_stack(&self.slots)
        free_map(&self.numbers)
        free_map(&self.cfgs)
        self.top, self.room_left, self.op_count = NULL, 0, 0

    cdef void add_region(self, RegionNode* region) noexcept:
        push(&self.regions, region)
        map_entry(&self.numbers, region)[0] = self.regions.size

    cdef bint holds(self, BlockNode* block) noexcept:
        if block == NULL or block.region == NULL:
            return False
        return block.region == self.top or map_get(&self.numbers, block.region) != 0

    cdef void* allocate(self, size_t size) noexcept:
        cdef void* memory
        size = (size + 8) & ~<size_t>7
        if size > CHUNK // 4:
            memory = allocate_zeroed(1, size)
            push(&self.chunks, memory)
            return memory
        if size > self.room_left:
            self.room, self.room_left = <char*>allocate_zeroed(1, CHUNK), CHUNK
            push(&self.chunks, self.room)
        self.room += size
        self.room_left -= size
        return self.room - size

    cdef Cfg* cfg(self, RegionNode* region) noexcept:
        cdef Cfg** known = <Cfg**>map_entry(&self.cfgs, region)
        if known[0] != NULL:
            return known[0]
        cdef Tree* tree = dominator_tree(region, False) if region.block_count > 1 else NULL
        cdef Cfg* cfg = <Cfg*>self.allocate(sizeof(Cfg))
        cdef uint32_t position
        known[0] = cfg
        cfg.region, cfg.end = region, 2 if tree == NULL else tree.end
        cfg.nodes = <TreeNode*>self.allocate(cfg.end * sizeof(TreeNode))
        if tree == NULL:
            cfg.nodes[1].block, cfg.nodes[1].end = region.first, 2
        else:
            memcpy(cfg.nodes, tree.nodes, cfg.end * sizeof(TreeNode))
        cfg.positions.capacity = 4
        while cfg.positions.capacity < 2 * cfg.end:
            cfg.positions.capacity *= 2
        cfg.positions.slots = <MapSlot*>self.allocate(cfg.positions.capacity * sizeof(MapSlot))
        for position in range(1, cfg.end):
            block = cfg.nodes[position].block
            map_probe(&cfg.positions, block)[0] = MapSlot(block, position)
        return cfg

    cdef void forget_cfgs(self) noexcept:
        free_map(&self.cfgs)

    cdef void find_loops(self, Cfg* cfg) noexcept:
        if cfg.loops != NULL:
            return
        cdef Stack found = new_stack(), pending = new_stack()
        cdef uint32_t* leaders = new_table(self, cfg.end)
        cdef uint32_t header, count = 0
        cdef LoopNode* loop
        cfg.loops = <LoopNode**>self.allocate(cfg.end * sizeof(LoopNode*))
        if cfg.end == 2:  # nothing branches to an entry
            return
        for header in range(cfg.end - 1, 0, -1):
            push_sources(cfg, header, header, &pending)
            if pending.size:
                loop = <LoopNode*>self.allocate(sizeof(LoopNode))
                loop.header, loop.end, cfg.loops[header] = header, 1, loop
                push(&found, loop)
                gather_loop(cfg, loop, leaders, &pending)
        while found.size:  # outer loops first; so far `end` is a count
            loop = <LoopNode*>pop(&found)
            if loop.parent == NULL:
                loop.first = count
                count += loop.end
            else:
                loop.first = loop.parent.first + 1 + loop.parent.handed_out
                loop.parent.handed_out += loop.end
            loop.end += loop.first
        cfg.is_irreducible = has_other_cycles(cfg, new_table(self, cfg.end), &pending)
        free_stack(&found)
        free_stack(&pending)

    cdef void find_merges(self, Cfg* cfg, Stack* sources, uint32_t within, Stack* merges) noexcept:
        find_frontier(self, cfg, sources, within, merges, True)


cdef inline uint32_t* new_table(Scope scope, size_t count) noexcept:
    return <uint32_t*>scope.allocate(count * sizeof(uint32_t))


cdef bint survey(Scope scope, RegionNode* region, bint descends) noexcept:
    cdef BlockNode* block = region.first
    cdef OpNode* op
    cdef uint32_t index
    cdef bint is_sound = True
    while block != NULL:
        op = block.first
        if block.next != NULL:  # after inlining, neighbours in the IR are seldom so in memory
            prefetch(block.next.next)
            prefetch(block.next.first)
            prefetch(block.next.last)
        is_sound &= op != NULL or region.block_count == 1
        while op != NULL:
            prefetch_after(op)
            prefetch(op.next)
            prefetch(<void*>(<size_t>op.next + sizeof(OpNode)))
            scope.op_count += 1
            is_sound = is_sound and is_connected(scope, op)
            if memory_role(op) == SLOT and op.result_count == 1:
                push(&scope.slots, op)
            for index in range(region_count(op)):
                if op_regions(op)[index].first == NULL:
                    continue
                if descends and runs_in_place(op):
                    scope.add_region(&op_regions(op)[index])
                else:
                    push(&scope.inner, &op_regions(op)[index])
            op = op.next
        block = block.next
    return is_sound


cdef inline bint is_connected(Scope scope, OpNode* op) noexcept:
    cdef RegionNode* region = op.block.region
    cdef BlockNode* block
    cdef uint32_t index
    for index in range(op.operand_count):
        value = op_operands(op)[index].value
        block = value_block(value) if value != NULL else NULL
        if block == NULL:
            return False
        if block.region != region and not scope.holds(block):
            if root_of(tag_block(block)) != root_of(scope.top.owner):
                return False
    for index in range(edge_count(op)):
        block = op_edges(op)[index].target
        if block == NULL or block.region != region or block == region.first or op.next != NULL:
            return False
    return True


# Loops

cdef void push_sources(Cfg* cfg, uint32_t target, uint32_t header, Stack* sources) noexcept:
    """Those of the edges into `target` that `header` dominates."""
    cdef EdgeNode* edge = cfg.nodes[target].block.first_edge
    cdef uint32_t source
    while edge != NULL:
        source = position_of(cfg, edge_source(edge))
        if covers(cfg, header, source):
            push(sources, <void*><size_t>source)
        edge = edge.next


cdef void gather_loop(Cfg* cfg, LoopNode* loop, uint32_t* leaders, Stack* pending) noexcept:
    """Go back from the latches, and over each inner loop in one step."""
    cdef uint32_t position, leader, following
    while pending.size:
        position = leader = <size_t>pop(pending)
        while leaders[leader]:
            leader = leaders[leader]
        while position != leader:
            following, leaders[position] = leaders[position], leader
            position = following
        if leader == loop.header:
            continue
        leaders[leader] = loop.header
        if cfg.loops[leader] == NULL:
            cfg.loops[leader] = loop
        else:
            cfg.loops[leader].parent = loop
            loop.end += cfg.loops[leader].end
        push_sources(cfg, leader, loop.header, pending)


cdef bint has_other_cycles(Cfg* cfg, uint32_t* is_finished, Stack* order) noexcept:
    cdef size_t at
    cdef uint32_t source, target, index
    post_order(cfg.region, order)
    for at in range(order.size):
        block = <BlockNode*>order.items[at]
        source = position_of(cfg, block)
        for index in range(successor_count(block)):
            target = position_of(cfg, successor_in_region(block, index))
            if target and not is_finished[target] and not covers(cfg, target, source):
                return True
        is_finished[source] = True
    return False


# Frontiers

cdef struct Search:
    Cfg* cfg
    Stack* sources
    Stack* merges
    Stack* undo
    uint32_t within, start, stop, depth
    bint iterated


cdef void find_frontier(
    Scope scope, Cfg* cfg, Stack* sources, uint32_t within, Stack* merges, bint iterated
) noexcept:
    """A frontier is a range of edges with shallow targets. Each edge is found only once."""
    cdef Stack undo = new_stack()
    cdef Search search = Search(cfg, sources, merges, &undo, within, 0, 0, 0, iterated)
    cdef uint32_t source
    cdef size_t node
    if cfg.first_join == NULL:
        index_joins(scope, cfg)
    cfg.stamp += 1
    while sources.size:
        source = <size_t>pop(sources)
        if source != within:
            search.start = cfg.first_join[source]
            search.stop = cfg.first_join[cfg.nodes[source].end]
            search.depth = cfg.nodes[source].depth
            take_joins(&search, 1, 0, cfg.leaves)
    while undo.size:
        node = <size_t>pop(&undo)
        cfg.shallowest[node] = <size_t>pop(&undo)
    free_stack(&undo)


cdef void index_joins(Scope scope, Cfg* cfg) noexcept:
    cdef Stack targets = new_stack()
    cdef uint32_t source, target, index
    cfg.first_join, cfg.stamps = new_table(scope, cfg.end + 1), new_table(scope, cfg.end)
    for source in range(1, cfg.end):
        block = cfg.nodes[source].block
        for index in range(successor_count(block)):
            target = position_of(cfg, successor_in_region(block, index))
            if target and cfg.nodes[target].parent != source:
                push(&targets, <void*><size_t>target)
        cfg.first_join[source + 1] = targets.size
    cfg.leaves = 1
    while cfg.leaves < targets.size:
        cfg.leaves *= 2
    cfg.join_targets = new_table(scope, cfg.leaves)
    cfg.shallowest, cfg.deepest = new_table(scope, 2 * cfg.leaves), new_table(scope, 2 * cfg.leaves)
    for index in range(cfg.leaves):
        cfg.shallowest[cfg.leaves + index] = UINT32_MAX
        if index < targets.size:
            target = cfg.join_targets[index] = <size_t>targets.items[index]
            cfg.shallowest[cfg.leaves + index] = cfg.nodes[target].depth
            cfg.deepest[cfg.leaves + index] = cfg.nodes[target].depth
    for index in range(cfg.leaves - 1, 0, -1):
        cfg.shallowest[index] = min(cfg.shallowest[2 * index], cfg.shallowest[2 * index + 1])
        cfg.deepest[index] = max(cfg.deepest[2 * index], cfg.deepest[2 * index + 1])
    free_stack(&targets)


cdef void take_joins(Search* search, size_t node, uint32_t low, uint32_t high) noexcept:
    """It recurses only as deep as the heap is."""
    cdef Cfg* cfg = search.cfg
    cdef uint32_t target, left = UINT32_MAX, middle = (low + high) // 2
    if high <= search.start or search.stop <= low or cfg.shallowest[node] > search.depth:
        return
    if cfg.deepest[node] <= cfg.nodes[search.within].depth:
        return
    if high - low > 1:
        take_joins(search, 2 * node, low, middle)
        take_joins(search, 2 * node + 1, middle, high)
        left = min(cfg.shallowest[2 * node], cfg.shallowest[2 * node + 1])
    elif cfg.stamps[cfg.join_targets[low]] != cfg.stamp:
        target = cfg.join_targets[low]
        cfg.stamps[target] = cfg.stamp
        push(search.merges, <void*><size_t>target)
        if search.iterated:
            push(search.sources, <void*><size_t>target)
    if left != cfg.shallowest[node]:
        push(search.undo, <void*><size_t>cfg.shallowest[node])
        push(search.undo, <void*>node)
        cfg.shallowest[node] = left


def natural_loops(Region region not None):
    """The reachable blocks, dominators first; for each, the index of its loop's header, or -1;
    for each header, that of the loop around it; and whether there are other cycles."""
    cdef list blocks = [], headers = [], parents = []
    cdef Scope scope = Scope()
    cdef RegionNode* node = live_region(region)
    cdef uint32_t position
    cdef LoopNode* loop
    if node.first == NULL:
        return blocks, headers, parents, False
    cdef Cfg* cfg = scope.cfg(node)
    scope.find_loops(cfg)
    for position in range(1, cfg.end):
        loop = cfg.loops[position]
        blocks.append(block_handle(cfg.nodes[position].block))
        headers.append(-1 if loop == NULL else <int>loop.header - 1)
        parents.append(-1 if loop == NULL or loop.parent == NULL else <int>loop.parent.header - 1)
    return blocks, headers, parents, cfg.is_irreducible


def merge_points(Region region not None, list blocks not None, bint iterated):
    """The dominance frontier of some blocks, in the order of the dominator tree."""
    cdef list positions = [], found = []
    cdef Scope scope = Scope()
    cdef Stack sources = new_stack(), merges = new_stack()
    cdef RegionNode* node = live_region(region)
    cdef uint32_t position
    for block in blocks:
        if live_block(<Block?>block).region != node:
            raise ValueError("the block is not in the region")
    if not blocks:
        return found
    cdef Cfg* cfg = scope.cfg(node)
    for block in blocks:
        if position_of(cfg, (<Block>block).node):
            push(&sources, <void*><size_t>position_of(cfg, (<Block>block).node))
    find_frontier(scope, cfg, &sources, 1, &merges, iterated)
    while merges.size:
        positions.append(<size_t>pop(&merges))
    free_stack(&sources)
    free_stack(&merges)
    positions.sort()
    for position in positions:
        found.append(block_handle(cfg.nodes[position].block))
    return found
