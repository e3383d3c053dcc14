# Part of _flow.pyx: building the graph.

cdef enum:
    MOST_RESERVED = 1 << 22

cdef enum FunctionFlag:
    FOLLOWED = 1   # its body is the one that runs, so calls get what it returns
    ENCLOSED = 2   # all its calls are in sight, so it gets only what they pass
    NARROWS = 4    # its signature may change


@cython.final
cdef class FlowGraph:
    def __dealloc__(self):
        deallocate(self.cells)
        deallocate(self.copies)
        deallocate(self.links)
        deallocate(self.steps)
        deallocate(self.areas)
        free_map(&self.positions)
        free_map(&self.functions)
        free_map(&self.callees)
        free_map(&self.flows)
        free_map(&self.bounds)
        free_stack(&self.targets)

    cdef uint32_t look_up(self, void* node) noexcept:
        cdef uint32_t index
        if node == NULL or not self.is_built:
            return 0
        if not self.positions.size:
            for index in range(1, self.cell_count):
                if self.cells[index].value != NULL:
                    map_entry(&self.positions, self.cells[index].value)[0] = index
            for index in range(1, self.step_count):
                map_entry(&self.positions, self.steps[index].op)[0] = index
            for index in range(1, self.area_count):
                map_entry(&self.positions, self.areas[index].block)[0] = index
        return map_get(&self.positions, node)


cdef inline void* grown(void* items, uint32_t count, uint32_t* room, size_t size) noexcept:
    if count < room[0]:
        return items
    room[0] = 2 * count + 64
    return reallocate(items, room[0] * size)


cdef inline void add_cell(FlowGraph graph, ValueNode* value) noexcept:
    graph.cells = <Cell*>grown(graph.cells, graph.cell_count, &graph.cell_room, sizeof(Cell))
    graph.cells[graph.cell_count] = Cell(value, 0, 0, 0)
    if value != NULL:
        value.scratch = graph.cell_count
    graph.cell_count += 1


cdef inline void add_step(FlowGraph graph, OpNode* op, uint32_t results, uint32_t flags) noexcept:
    graph.steps = <Step*>grown(graph.steps, graph.step_count, &graph.step_room, sizeof(Step))
    graph.steps[graph.step_count] = Step(op, graph.cell_count, results, 0, 0, flags, 0)
    graph.step_count += 1


cdef void add_area(FlowGraph graph, BlockNode* block) noexcept:
    graph.areas = <Area*>grown(graph.areas, graph.area_count, &graph.area_room, sizeof(Area))
    graph.areas[graph.area_count] = Area(block, 0, 0, 0, 0, 0, 0)
    graph.area_count += 1


cdef void add_copy(FlowGraph graph, uint32_t source, uint32_t target, uint32_t link) noexcept:
    cdef Cell* giver = &graph.cells[source]
    cdef Cell* taker = &graph.cells[target]
    graph.copies = <Copy*>grown(graph.copies, graph.copy_count, &graph.copy_room, sizeof(Copy))
    graph.copies[graph.copy_count] = Copy(source, target, link, giver.first_out, taker.first_in)
    giver.first_out = taker.first_in = graph.copy_count
    graph.copy_count += 1
    if link and giver.value != NULL and taker.value != NULL:
        if giver.value.type != taker.value.type:
            giver.flags |= EXPOSED
            taker.flags |= OPAQUE


cdef void add_link(
    FlowGraph graph, uint32_t step, uint32_t area, int choice, Span passed, uint32_t target
) noexcept:
    """The operands `passed` go to the cells from `target` on."""
    cdef uint32_t index, link = graph.link_count, first = graph.copy_count
    for index in range(passed.count):
        value = op_operands(graph.steps[step].op)[passed.start + index].value
        add_copy(graph, cell_of(graph, value), target + index, link)
    graph.links = <Link*>grown(graph.links, link, &graph.link_room, sizeof(Link))
    graph.links[link] = Link(step, area, choice, first, graph.copy_count, passed)
    graph.link_count += 1


cdef void flag_cells(FlowGraph graph, uint32_t first, uint32_t count, uint32_t flags) noexcept:
    cdef uint32_t cell
    for cell in range(first, first + count):
        graph.cells[cell].flags |= flags


cdef FlowGraph flow_graph(Operation root, bint for_removal):
    cdef FlowGraph graph = FlowGraph.__new__(FlowGraph)
    cdef dict copied = {}
    cdef size_t index
    cdef Operation function
    graph.root, graph.for_removal, graph.kept = root, for_removal, []
    if op_traits(live_op(root)) & SYMBOL_TABLE:
        survey_functions(graph, copied)
        checkpoint()
        # Growing would leave old copies behind, while room that is not used takes no memory.
        graph.cell_room = graph.step_room = min(live_node_count() + 64, MOST_RESERVED)
        graph.cells = <Cell*>reallocate(NULL, graph.cell_room * sizeof(Cell))
        graph.steps = <Step*>reallocate(NULL, graph.step_room * sizeof(Step))
    add_cell(graph, NULL)
    add_step(graph, NULL, 0, 0)
    add_area(graph, NULL)
    add_copy(graph, 0, 0, 0)
    add_link(graph, 0, 0, -1, Span(0, 0), 0)
    graph.cells[0].flags = OPAQUE
    add_nodes(graph, root.node)
    graph.is_built = True
    for function, positions in copied.items():
        entry = function_body(function.node).first
        for index in positions:
            if index < entry.argument_count:
                graph.cells[cell_of(graph, &entry.arguments[index].value)].flags |= OPAQUE
    checkpoint()
    return graph


cdef int survey_functions(FlowGraph graph, dict copied) except -1:
    """Ask all that needs Python. `copied` gets each function's opaque arguments."""
    cdef SymbolScan scan = SymbolScan(graph.root)
    cdef set rigid = set(), hidden = set()
    cdef Operation function, call
    cdef size_t flags
    cdef int linkage
    for owner, calls in scan.calls_in.items():
        for call in <list>calls:
            if region_count(call.node):  # it would be linked before its callee has numbers
                hidden.add(scan.callees.get(call))
            if forbids_inlining(call.node):
                rigid.add(owner)
                hidden.add(scan.callees.get(call))
    for function in scan.symbols:
        body = function_body(function.node)
        if body == NULL or body.first == NULL or function in hidden:
            continue
        linkage = symbol_linkage(function.node)
        if linkage not in (0, DISCARDABLE | UNSEEN):
            continue
        flags = FOLLOWED
        if linkage and function not in scan.escaping:
            flags |= ENCLOSED
            interface = FunctionLike.of(function)
            if positions := list(interface.opaque_arguments(function)):
                copied[function] = positions
            if graph.for_removal and function not in rigid and interface.can_narrow(function):
                flags |= NARROWS
        map_entry(&graph.functions, body.first)[0] = flags
    for call, function in scan.callees.items():
        entry = function_body(function.node).first
        if entry != NULL and map_get(&graph.functions, entry):
            if len((<Interned>callee_symbol(call.node))._parameters) == 1:
                map_entry(&graph.callees, call.node)[0] = <size_t>entry
    return 0


cdef void add_areas(FlowGraph graph, OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(region_count(op)):
        block = op_regions(op)[index].first
        while block != NULL:
            block.scratch = graph.area_count
            add_area(graph, block)
            block = block.next


cdef void add_nodes(FlowGraph graph, OpNode* root) noexcept:
    """The root is step 1. Each function is numbered and linked in turn, while it is in the cache."""
    cdef Stack scopes = new_stack(), control = new_stack(), calls = new_stack()
    cdef uint32_t area = 1, step
    cdef size_t scope = 0, index
    add_step(graph, root, 0, FORWARDS)
    root.scratch = 1
    push(&scopes, <void*>1)
    while scope < scopes.size:
        control.size = 0
        push(&control, scopes.items[scope])
        add_areas(graph, graph.steps[<size_t>scopes.items[scope]].op)
        while area < graph.area_count:
            number_area(graph, area, &control, &scopes)
            area += 1
        for index in range(control.size):
            step = <size_t>control.items[index]
            if is_call(graph.steps[step].op) and not region_count(graph.steps[step].op):
                push(&calls, control.items[index])  # its callee may have no numbers yet
            else:
                add_links(graph, step)
        scope += 1
    for index in range(calls.size):
        add_links(graph, <size_t>calls.items[index])
    free_stack(&scopes)
    free_stack(&control)
    free_stack(&calls)


cdef void number_area(FlowGraph graph, uint32_t area, Stack* control, Stack* scopes) noexcept:
    """`control` gets the steps that may have links, and `scopes` those that are taken up later."""
    cdef BlockNode* block = graph.areas[area].block
    cdef OpNode* op = block.first
    cdef uint32_t index, flags, in_graph = IN_GRAPH if is_graph_region(block.region) else 0
    graph.areas[area].first_cell = graph.cell_count
    graph.areas[area].first_step = graph.step_count
    for index in range(block.argument_count):
        add_cell(graph, &block.arguments[index].value)
    if block.previous == NULL and map_get(&graph.functions, block):
        add_function_results(graph, &graph.areas[area])
    while op != NULL:
        prefetch_after(op)
        flags = in_graph | (scalar_of(op) + 1) << SCALAR_SHIFT
        if flags >> SCALAR_SHIFT or op_traits(op) & CONSTANT_LIKE:
            flags |= COMPUTES
        elif op.result_count == 1 and stated_bounds(graph, op) is not None:
            flags |= COMPUTES
        op.scratch = graph.step_count
        add_step(graph, op, op.result_count, flags | (HAS_REGIONS if region_count(op) else 0))
        for index in range(op.result_count):
            add_cell(graph, &op_results(op)[index])
        if region_count(op) and op_traits(op) & ISOLATED and not op.operand_count:
            push(scopes, <void*><size_t>op.scratch)
        elif op.flags & HAS_CONTROL or op.next == NULL or is_call(op):
            push(control, <void*><size_t>op.scratch)
            add_areas(graph, op)
        op = op.next
    graph.areas[area].end_step = graph.step_count


cdef object stated_bounds(FlowGraph graph, OpNode* op):
    """Runs no Python."""
    cdef size_t* entry = map_entry(&graph.bounds, op.info)
    if not entry[0]:
        bounds = None
        for trait in (<OpInfo>op.info).trait_objects:
            if type(trait) is ResultRange:
                bounds = trait._bounds
        graph.kept.append(bounds)
        entry[0] = <size_t><void*>bounds
    return <object><void*>entry[0]


cdef void add_function_results(FlowGraph graph, Area* entry) noexcept:
    cdef BlockNode* block = entry.block
    cdef uint32_t flags = 0
    cdef bint has_return = False
    cdef Span span
    entry.function_flags = map_get(&graph.functions, block)
    while block != NULL:
        if block.last == NULL:
            flags = OPAQUE
        elif returned_operands(block.last, &span):
            if has_return and span.count != entry.result_count:
                flags = OPAQUE
            has_return, entry.result_count = True, span.count
        elif not edge_count(block.last):
            if block.last.operand_count or is_call(block.last):
                flags = OPAQUE
            elif not op_traits(block.last) & REGISTERED:
                flags = OPAQUE
        block = block.next
    if not entry.function_flags & ENCLOSED:
        flags |= EXPOSED
        flag_cells(graph, entry.first_cell, entry.block.argument_count, OPAQUE)
    elif not entry.function_flags & NARROWS:
        flags |= PINNED
        flag_cells(graph, entry.first_cell, entry.block.argument_count, PINNED)
    entry.first_result = graph.cell_count
    for _ in range(entry.result_count):
        add_cell(graph, NULL)
    flag_cells(graph, entry.first_result, entry.result_count, flags)


cdef void add_links(FlowGraph graph, uint32_t step) noexcept:
    graph.steps[step].first_link = graph.link_count
    if step == 1:
        link_regions_blindly(graph, step)
    else:
        link_op_by_its_facts(graph, step)
    graph.steps[step].end_link = graph.link_count


cdef void link_op_by_its_facts(FlowGraph graph, uint32_t step) noexcept:
    cdef OpNode* op = graph.steps[step].op
    cdef Span span
    graph.steps[step].condition = cell_of(graph, branch_condition(op))
    if op_traits(op) & TERMINATOR and not op.result_count:
        graph.steps[step].flags |= FORWARDS
    if edge_count(op):
        link_edges(graph, step)
    elif op.next == NULL and returned_operands(op, &span):
        link_return(graph, step, span)
    if region_count(op) and has_known_flow(op):
        link_flow(graph, step)
    elif region_count(op):
        link_regions_blindly(graph, step)
    if is_call(op) and map_get(&graph.callees, op):
        link_call(graph, step, area_of(graph, <BlockNode*>map_get(&graph.callees, op)))


cdef void link_edges(FlowGraph graph, uint32_t step) noexcept:
    cdef OpNode* op = graph.steps[step].op
    cdef uint32_t index, area, first, unknown
    cdef Span passed
    for index in range(edge_count(op)):
        edge = &op_edges(op)[index]
        area = area_of(graph, edge.target)
        passed, first = Span(0, 0), graph.areas[area].first_cell
        unknown = edge.target.argument_count if area else 0
        if unknown and is_editable(edge):
            passed, unknown = Span(edge.first_operand, edge.operand_count), edge.produced
        flag_cells(graph, first, unknown, OPAQUE)
        add_link(graph, step, area, index, passed, first + unknown)


cdef void link_regions_blindly(FlowGraph graph, uint32_t step) noexcept:
    """Any region may run, with any arguments, unless it is that of an enclosed function."""
    cdef OpNode* op = graph.steps[step].op
    cdef uint32_t index, area
    for index in range(region_count(op)):
        entry = op_regions(op)[index].first
        area = area_of(graph, entry)
        if area and not graph.areas[area].function_flags & ENCLOSED:
            flag_cells(graph, graph.areas[area].first_cell, entry.argument_count, OPAQUE)
            add_link(graph, step, area, -1, Span(0, 0), 0)


cdef void link_flow(FlowGraph graph, uint32_t step) noexcept:
    cdef OpNode* op = graph.steps[step].op
    cdef Span passed
    cdef uint32_t index
    graph.steps[step].flags |= FORWARDS
    if counter_of(graph, step):
        graph.steps[step].flags |= COUNTS
        graph.cells[counter_of(graph, step)].flags |= PINNED
    passed_operands(op, &passed)
    link_targets(graph, step, step, OUTSIDE, passed)
    if graph.for_removal and not has_result_list(op):
        flag_cells(graph, graph.steps[step].first_cell, op.result_count, PINNED)
    for index in range(region_count(op)):
        map_entry(&graph.flows, &op_regions(op)[index])[0] = True


cdef void link_targets(
    FlowGraph graph, uint32_t step, uint32_t owner_step, int source, Span passed
) noexcept:
    """Link an op to where its own flow, or that of the op around it, goes from `source`."""
    cdef OpNode* op = graph.steps[step].op
    cdef OpNode* owner = graph.steps[owner_step].op
    cdef uint32_t area, first, offset, earlier = 0
    cdef uint32_t counter = counter_of(graph, owner_step)
    cdef size_t index
    graph.targets.size = 0
    flow_targets(owner, source, &graph.targets)
    for index in range(graph.targets.size):
        target = <Py_ssize_t>graph.targets.items[index]
        area, first = 0, graph.steps[owner_step].first_cell
        if target != OUTSIDE:
            entry = op_regions(owner)[target].first
            area = area_of(graph, entry)
            first = graph.areas[area].first_cell + entry.argument_count - passed.count
            for offset in range(graph.areas[area].first_cell, first):
                graph.cells[offset].flags |= OPAQUE if offset != counter else 0
        add_link(graph, step, area, -1 if edge_count(op) else <int>index, passed, first)
        if graph.for_removal and not is_operand_list(op, passed):
            flag_cells(graph, first, passed.count, PINNED)
        for offset in range(passed.count if graph.for_removal and earlier else 0):
            add_copy(graph, earlier + offset, first + offset, 0)
            add_copy(graph, first + offset, earlier + offset, 0)
        earlier = first


cdef void link_return(FlowGraph graph, uint32_t step, Span passed) noexcept:
    cdef OpNode* op = graph.steps[step].op
    cdef RegionNode* region = op.block.region
    cdef Area* entry = &graph.areas[area_of(graph, region.first)]
    if entry.function_flags and passed.count == entry.result_count:
        add_link(graph, step, 0, -1, passed, entry.first_result)
        if graph.for_removal and not is_operand_list(op, passed):
            flag_cells(graph, entry.first_result, passed.count, PINNED)
    elif map_get(&graph.flows, region):
        link_targets(
            graph, step, step_of(graph, region.owner), region - op_regions(region.owner), passed
        )


cdef void link_call(FlowGraph graph, uint32_t step, uint32_t area) noexcept:
    cdef OpNode* op = graph.steps[step].op
    cdef Area* entry = &graph.areas[area]
    cdef uint32_t index, first = graph.steps[step].first_cell
    cdef Span passed
    graph.steps[step].flags |= FORWARDS
    if entry.function_flags & ENCLOSED and call_arguments(op, &passed):
        add_link(graph, step, area, -1, passed, entry.first_cell)
        if graph.for_removal and not is_operand_list(op, passed):
            flag_cells(graph, entry.first_cell, passed.count, PINNED)
    if op.result_count != entry.result_count:
        flag_cells(graph, first, op.result_count, OPAQUE)
        flag_cells(graph, entry.first_result, entry.result_count, EXPOSED)
        return
    if graph.for_removal and not has_result_list(op):
        flag_cells(graph, entry.first_result, entry.result_count, PINNED)
    add_link(graph, step, 0, -1, Span(0, 0), 0)
    for index in range(op.result_count):
        add_copy(graph, entry.first_result + index, first + index, graph.link_count - 1)
    graph.links[graph.link_count - 1].end_copy = graph.copy_count


cdef uint32_t counter_of(FlowGraph graph, uint32_t step) noexcept:
    cdef OpNode* op = graph.steps[step].op
    cdef ValueNode* bound
    cdef bint is_unsigned
    cdef uint32_t index
    if loop_bounds(op, &bound, &bound, &bound, &is_unsigned):
        for index in range(region_count(op)):
            entry = op_regions(op)[index].first
            if is_repeated(op, index):
                if entry == NULL or not entry.argument_count:
                    return 0
                return cell_of(graph, &entry.arguments[0].value)
    return 0


cdef bint is_operand_list(OpNode* op, Span passed) noexcept:
    """Whether an op's class lets it lose any of these operands."""
    cdef Groups groups = (<OpInfo>op.info).operand_groups
    cdef uint32_t group
    cdef Span span
    if groups is None:
        return True
    for group in range(groups.count):
        if groups.span(<DictionaryAttr>op.properties, op.operand_count, group, &span):
            if span.start <= passed.start and passed.start + passed.count <= span.start + span.count:
                return groups.kinds[group] != SINGLE and groups.inner_names[group] is None
    return False


cdef bint has_result_list(OpNode* op) noexcept:
    if (<OpInfo>op.info).schema is None:
        return True
    cdef Groups groups = (<Schema>(<OpInfo>op.info).schema).result_groups
    return groups.count == 1 and groups.kinds[0] != SINGLE
