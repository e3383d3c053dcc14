# Part of _dominance.pyx: building a tree, after Lengauer and Tarjan, "A Fast Algorithm for
# Finding Dominators in a Flowgraph" (1979), with path compression: O(edges * log blocks).

cdef enum:
    # The search for the far end of endless loops may look at each block and edge this often.
    LOOP_SEARCH_ROUNDS = 64


# The neighbours of vertex v are `targets[starts[v]:starts[v + 1]]`. Vertex i is the region's
# block i, and one more stands for all the exits.
cdef struct Graph:
    uint32_t size
    uint32_t* starts
    uint32_t* targets


# Indexed by depth-first number, from 1, and all fields but `vertex` hold such numbers or 0.
cdef struct Visit:
    uint32_t vertex
    uint32_t parent
    uint32_t cursor  # the next edge to search, and afterwards the size of the subtree
    uint32_t semidominator
    uint32_t dominator
    uint32_t ancestor
    uint32_t best
    uint32_t first_waiting
    uint32_t next_waiting


cdef inline void add_edge(Stack* edges, size_t source, size_t target) noexcept:
    push(edges, <void*>source)
    push(edges, <void*>target)


cdef Graph new_graph(uint32_t size, Stack* edges, bint backward) noexcept:
    cdef size_t count = edges.size // 2, index, source
    cdef size_t* ends = <size_t*>edges.items
    cdef uint32_t* starts = new_counters(size + 2 + count)
    cdef Graph graph = Graph(size, starts, starts + size + 2)
    for index in range(count):
        starts[ends[2 * index + backward] + 2] += 1
    for index in range(size):
        starts[index + 2] += starts[index + 1]
    for index in range(count):
        source = ends[2 * index + backward]
        graph.targets[starts[source + 1]] = ends[2 * index + 1 - backward]
        starts[source + 1] += 1
    return graph


cdef void list_blocks_and_edges(RegionNode* region, BlockNode** blocks, Stack* edges) noexcept:
    cdef BlockNode* block = region.first
    cdef BlockNode* target
    cdef uint32_t index, successor
    for index in range(region.block_count):
        blocks[index], block.tree_index = block, index
        prefetch_after(block)
        prefetch(block.last)
        prefetch(<void*>(<size_t>block.last + sizeof(OpNode)))
        block = block.next
    for index in range(region.block_count):
        for successor in range(successor_count(blocks[index])):
            target = successor_in_region(blocks[index], successor)
            if target != NULL:
                add_edge(edges, index, target.tree_index)


cdef uint32_t flood(
    Graph* graph, uint32_t start, uint32_t* marks, uint32_t mark, size_t* steps
) noexcept:
    """Mark what `start` reaches, depth first and later neighbours first. Returns the last one."""
    cdef Stack pending = new_stack()
    cdef uint32_t vertex, edge, last = start
    push(&pending, <void*><size_t>start)
    while pending.size:
        vertex = <size_t>pop(&pending)
        steps[0] += 1
        if marks[vertex] != mark:
            marks[vertex], last = mark, vertex
            for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
                push(&pending, <void*><size_t>graph.targets[edge])
    free_stack(&pending)
    return last


cdef void connect_exits(uint32_t exit, Stack* edges) noexcept:
    """Add an edge to `exit` from each block with no successor, and from each endless loop.

    A loop's edge leaves the block that a search into it finds last, as in MLIR. Such searches can
    overlap, so past a budget the block they would start from serves instead.
    """
    cdef Graph backward = new_graph(exit + 1, edges, True)
    cdef Stack by_target = new_stack(), candidates = new_stack()
    cdef uint32_t vertex, edge, candidate
    for vertex in range(exit):
        for edge in range(backward.starts[vertex], backward.starts[vertex + 1]):
            add_edge(&by_target, backward.targets[edge], vertex)
    cdef Graph forward = new_graph(exit + 1, &by_target, False)
    cdef uint32_t* leaves = new_counters(exit)
    cdef uint32_t* searched = new_counters(exit)
    cdef size_t steps = 0, budget = LOOP_SEARCH_ROUNDS * (exit + edges.size)
    for vertex in range(exit):
        if forward.starts[vertex] == forward.starts[vertex + 1]:
            add_edge(edges, vertex, exit)
            flood(&backward, vertex, leaves, 1, &steps)
    for vertex in range(exit):
        if not leaves[vertex]:
            candidate = vertex
            if steps < budget:
                candidate = flood(&forward, vertex, searched, vertex + 1, &steps)
            push(&candidates, <void*><size_t>candidate)
            flood(&backward, candidate, leaves, 1, &steps)
    # A candidate that reaches another, which can only be a later one, is not in a final loop.
    while candidates.size:
        candidate = <size_t>pop(&candidates)
        if leaves[candidate] != 2:
            add_edge(edges, candidate, exit)
            flood(&backward, candidate, leaves, 2, &steps)
    free_stack(&candidates)
    free_stack(&by_target)
    deallocate(leaves)
    deallocate(searched)
    deallocate(forward.starts)
    deallocate(backward.starts)


cdef uint32_t number_depth_first(
    Graph* graph, uint32_t root, Visit* visits, uint32_t* numbers
) noexcept:
    """Returns how many vertices the root reaches."""
    cdef uint32_t count = 1, current = 1, vertex
    cdef Visit* visit
    numbers[root] = 1
    visits[1] = Visit(root, 0, graph.starts[root], 1, 0, 0, 1, 0, 0)
    while current:
        visit = &visits[current]
        if visit.cursor == graph.starts[visit.vertex + 1]:
            visit.cursor, current = 1, visit.parent
            continue
        vertex = graph.targets[visit.cursor]
        visit.cursor += 1
        if not numbers[vertex]:
            count += 1
            visits[count] = Visit(vertex, current, graph.starts[vertex], count, 0, 0, count, 0, 0)
            numbers[vertex] = current = count
    return count


cdef inline uint32_t best_on_path(Visit* visits, uint32_t start, Stack* path) noexcept:
    """The vertex with the least semidominator on the linked path above `start`."""
    cdef Visit* visit = &visits[start]
    cdef Visit* above
    while visits[visit.ancestor].ancestor:
        push(path, visit)
        visit = &visits[visit.ancestor]
    while path.size:
        above, visit = visit, <Visit*>pop(path)
        if visits[above.best].semidominator < visits[visit.best].semidominator:
            visit.best = above.best
        visit.ancestor = above.ancestor
    return visit.best


cdef void find_dominators(
    Graph* predecessors, Visit* visits, uint32_t* numbers, uint32_t count
) noexcept:
    cdef Stack path = new_stack()
    cdef uint32_t number, edge, other, best
    cdef Visit* visit
    for number in range(count, 1, -1):
        visit = &visits[number]
        for edge in range(predecessors.starts[visit.vertex], predecessors.starts[visit.vertex + 1]):
            other = numbers[predecessors.targets[edge]]
            if other:
                best = best_on_path(visits, other, &path)
                visit.semidominator = min(visit.semidominator, visits[best].semidominator)
        visit.next_waiting = visits[visit.semidominator].first_waiting
        visits[visit.semidominator].first_waiting = number
        visit.ancestor = visit.parent
        other, visits[visit.parent].first_waiting = visits[visit.parent].first_waiting, 0
        while other:
            best = best_on_path(visits, other, &path)
            if visits[best].semidominator < visits[other].semidominator:
                visits[other].dominator = best
            else:
                visits[other].dominator = visit.parent
            other = visits[other].next_waiting
    for number in range(2, count + 1):
        visit = &visits[number]
        if visit.dominator != visit.semidominator:
            visit.dominator = visits[visit.dominator].dominator
    free_stack(&path)


cdef Tree* lay_out_tree(BlockNode** blocks, uint32_t size, Visit* visits, uint32_t count) noexcept:
    cdef Tree* tree = <Tree*>allocate_zeroed(
        1, sizeof(Tree) + (count + 1) * sizeof(TreeNode) + size * sizeof(uint32_t)
    )
    cdef TreeNode* nodes = <TreeNode*>(tree + 1)
    cdef uint32_t number, position, parent, far
    tree[0] = Tree(nodes, <uint32_t*>(nodes + count + 1), count + 1)
    for number in range(count, 1, -1):
        visits[visits[number].dominator].cursor += visits[number].cursor
    nodes[1] = TreeNode(blocks[visits[1].vertex], 0, 2, 1, 0)
    tree.positions[visits[1].vertex] = 1
    # Until all its children are placed, a node's `end` is where the next of them goes.
    for number in range(2, count + 1):
        parent = tree.positions[visits[visits[number].dominator].vertex]
        position = nodes[parent].end
        nodes[parent].end += visits[number].cursor
        tree.positions[visits[number].vertex] = position
        nodes[position] = TreeNode(
            blocks[visits[number].vertex], parent, position + 1, parent, nodes[parent].depth + 1
        )
        # Two jumps of one length make a longer one: Myers, "An Applicative Random-Access Stack".
        far = nodes[parent].jump
        if nodes[parent].depth + nodes[nodes[far].jump].depth == 2 * nodes[far].depth:
            nodes[position].jump = nodes[far].jump
    return tree


cdef Tree* build_tree(RegionNode* region, bint post) noexcept:
    cdef uint32_t exit = region.block_count, size = exit + 1
    cdef BlockNode** blocks = <BlockNode**>allocate_zeroed(size, sizeof(BlockNode*))
    cdef Stack edges = new_stack()
    list_blocks_and_edges(region, blocks, &edges)
    if post:
        connect_exits(exit, &edges)
    cdef Graph successors = new_graph(size, &edges, post)
    cdef Graph predecessors = new_graph(size, &edges, not post)
    cdef Visit* visits = <Visit*>allocate_zeroed(size + 1, sizeof(Visit))
    cdef uint32_t* numbers = new_counters(size)
    cdef uint32_t count = number_depth_first(&successors, exit if post else 0, visits, numbers)
    find_dominators(&predecessors, visits, numbers, count)
    cdef Tree* tree = lay_out_tree(blocks, size, visits, count)
    free_stack(&edges)
    deallocate(successors.starts)
    deallocate(predecessors.starts)
    deallocate(visits)
    deallocate(numbers)
    deallocate(blocks)
    return tree
