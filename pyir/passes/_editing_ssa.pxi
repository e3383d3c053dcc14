# Part of _editing.pyx: planning SSA form for one variable.
#
# Its writes' iterated dominance frontier gives the blocks that might need an argument (Cytron et
# al., 1991). A sweep in dominator order tells each read its version. Only the versions that some
# read depends on are then made, so the result is pruned with no liveness analysis. An op whose
# regions write the variable reads and writes it itself, and carries it if need be.

cdef enum VersionKind:
    KNOWN
    UNDEFINED
    MERGED     # an argument of `block`
    CARRIED    # an argument of a region of `nest`, or a result of it


cdef struct Variable:
    RegionNode* home
    PyObject* type
    OpNode* near
    Version* undefined
    bint is_lost


cdef struct Version:
    VersionKind kind
    bint is_needed, is_busy
    ValueNode* value
    Variable* variable
    BlockNode* block
    Track* track
    Event* nest


# The versions in one region: from position `starts[i]` on, blocks end with `versions[i]`.
cdef struct Track:
    Cfg* cfg
    uint32_t count
    uint32_t* starts
    Version** versions


cdef enum EventKind:
    READ
    WRITE
    NEST


cdef struct Event:
    EventKind kind
    uint32_t region, position
    uint64_t order
    BlockNode* block
    OpNode* op
    Use* use
    Version* before
    Version* after     # NULL if it does not write
    Version** entries  # of a nest that writes, for each region
    Track** tracks
    bint is_carried


# A value to be added to an edge, or, if that is NULL, to what an op passes or returns.
cdef struct Appendix:
    OpNode* op
    EdgeNode* edge
    Version* version
    Appendix* next


cdef uint64_t AT_MERGE = 0, AT_START = 1, AT_OP = 2, AT_END = <uint64_t>1 << 33


@cython.final
cdef class Renamer:
    def __cinit__(self, Editor editor not None):
        self.editor = editor

    def __dealloc__(self):
        self.clear()

    cdef void clear(self) noexcept:
        free_stack(&self.events)
        free_stack(&self.demands)
        free_stack(&self.created)
        free_stack(&self.appendices)
        free_stack(&self.reads)
        free_map(&self.nests)
        free_map(&self.replaced)

    cdef void begin(self, RegionNode* home, PyObject* type, OpNode* near) noexcept:
        self.variable = <Variable*>self.editor.allocate(sizeof(Variable))
        self.variable.home, self.variable.type, self.variable.near = home, type, near
        self.variable.undefined = new_version(self, UNDEFINED, NULL)
        self.events.size = 0
        free_map(&self.nests)

    cdef void write_at(self, OpNode* op, ValueNode* value) noexcept:
        event = add_event(self, WRITE, op.block, order_of(op), op)
        event.after = self.variable.undefined if value == NULL else new_version(self, KNOWN, value)
        add_nests(self, op.block, True)

    cdef void write_at_end(self, BlockNode* block, ValueNode* value) noexcept:
        add_event(self, WRITE, block, AT_END, NULL).after = new_version(self, KNOWN, value)

    cdef void read_at(self, OpNode* load) noexcept:
        add_event(self, READ, load.block, order_of(load), load)
        add_nests(self, load.block, False)

    cdef void read_at_start(self, BlockNode* block, OpNode* load, Use* use) noexcept:
        add_event(self, READ, block, AT_START, load).use = use

    cdef bint plan(self) except -1:
        cdef size_t created = self.created.size, appendices = self.appendices.size
        cdef size_t start = 0, stop, count = self.events.size
        cdef bint is_possible = not self.variable.is_lost
        cdef Event* event
        sort_events(&self.events)
        while is_possible and start < count:
            stop, event = start, <Event*>self.events.items[start]
            while stop < count and (<Event*>self.events.items[stop]).region == event.region:
                stop += 1
            is_possible = follow_region(self, <Event**>self.events.items + start, stop - start)
            start = stop
        while is_possible and self.demands.size:
            version = <Version*>pop(&self.demands)
            if version.kind == MERGED:
                is_possible = merge(self, version)
            else:
                is_possible = carry(self, version.nest)
        if not is_possible:
            self.demands.size, self.created.size, self.appendices.size = 0, created, appendices
            return False
        for start in range(count):
            event = <Event*>self.events.items[start]
            if event.kind == READ:
                add_read(self, event)
        return True

    cdef void substitute(self, OpNode* load, ValueNode* value) noexcept:
        self.begin(load.block.region, value.type, load)
        cdef Event* event = <Event*>self.editor.allocate(sizeof(Event))
        event.op, event.before = load, new_version(self, KNOWN, value)
        add_read(self, event)

    cdef int commit(self) except -1:
        try:
            return commit_plans(self)
        finally:
            self.clear()


cdef inline uint64_t order_of(OpNode* op) noexcept:
    is_before(op, op)  # which numbers the block's ops
    return AT_OP + op.order


cdef inline void add_read(Renamer renamer, Event* event) noexcept:
    push(&renamer.reads, event)
    if event.op != NULL:
        map_entry(&renamer.replaced, op_results(event.op))[0] = <size_t>event.before


cdef Version* new_version(Renamer renamer, VersionKind kind, ValueNode* value) noexcept:
    cdef Version* version = <Version*>renamer.editor.allocate(sizeof(Version))
    version.kind, version.value, version.variable = kind, value, renamer.variable
    return version


cdef Event* add_event(
    Renamer renamer, EventKind kind, BlockNode* block, uint64_t order, OpNode* op
) noexcept:
    cdef Event* event = <Event*>renamer.editor.allocate(sizeof(Event))
    event.kind, event.block, event.order, event.op = kind, block, order, op
    event.position = 1
    if block.region != renamer.variable.home:
        event.region = map_get(&renamer.editor.numbers, block.region)
    if block.region.first != block:
        event.position = position_of(renamer.editor.cfg(block.region), block)
    push(&renamer.events, event)
    return event


cdef void add_nests(Renamer renamer, BlockNode* block, bint writes) noexcept:
    """Have each op between the block and the variable's own region stand for what it holds."""
    cdef Event* nest
    while block.region != renamer.variable.home:
        if block.region == renamer.editor.top:
            renamer.variable.is_lost = True
            return
        op = block.region.owner
        nest = <Event*>map_get(&renamer.nests, op)
        if nest != NULL and (nest.after != NULL or not writes):
            return
        if nest == NULL:
            nest = add_event(renamer, NEST, op.block, order_of(op), op)
            nest.tracks = <Track**>renamer.editor.allocate(region_count(op) * sizeof(Track*))
            map_entry(&renamer.nests, op)[0] = <size_t>nest
        if writes:
            nest.after = new_version(renamer, CARRIED, NULL)
            nest.after.nest = nest
        block = op.block


cdef int compare_events(const void* first, const void* second) noexcept nogil:
    cdef Event* one = (<Event**>first)[0]
    cdef Event* other = (<Event**>second)[0]
    if one.region != other.region:
        return -1 if one.region < other.region else 1
    if one.position != other.position:
        return -1 if one.position < other.position else 1
    return -1 if one.order < other.order else one.order > other.order


cdef void sort_events(Stack* events) noexcept:
    cdef size_t at
    for at in range(1, events.size):
        if compare_events(&events.items[at - 1], &events.items[at]) > 0:
            qsort(events.items, events.size, sizeof(void*), compare_events)
            return


cdef uint32_t innermost_start(Cfg* cfg, Stack* listed) noexcept:
    """The deepest block with a write that hides all earlier ones from every read, or the entry."""
    cdef Event** events = <Event**>listed.items
    cdef uint32_t within = 1, last = events[listed.size - 1].position
    cdef size_t at
    for at in range(listed.size):
        if events[at].kind != WRITE:
            break
        if events[at].position and covers(cfg, events[at].position, last):
            within = events[at].position
    return within


cdef void add_merges(Renamer renamer, Track* track, Stack* events, bint is_home) noexcept:
    cdef Stack sources = new_stack(), merges = new_stack()
    cdef Cfg* cfg = track.cfg
    cdef uint32_t within = innermost_start(cfg, events) if is_home else 1
    cdef size_t at
    cdef Event* event
    for at in range(events.size):
        event = <Event*>events.items[at]
        if event.after != NULL and event.position > within:
            push(&sources, <void*><size_t>event.position)
    if sources.size:
        renamer.editor.find_merges(cfg, &sources, within, &merges)
    for at in range(merges.size):
        event = <Event*>renamer.editor.allocate(sizeof(Event))
        event.kind, event.position, event.order = WRITE, <size_t>merges.items[at], AT_MERGE
        event.region = (<Event*>events.items[0]).region
        event.after = new_version(renamer, MERGED, NULL)
        event.after.block, event.after.track = cfg.nodes[event.position].block, track
        push(events, event)
    if merges.size:
        sort_events(events)
    free_stack(&sources)
    free_stack(&merges)


cdef bint follow_region(Renamer renamer, Event** own, size_t count) noexcept:
    """Tell each event of one region which version reaches it."""
    cdef RegionNode* region = own[0].block.region
    cdef Stack events = new_stack(), scopes = new_stack()  # (where it ends, the outer version)
    cdef Track* track = <Track*>renamer.editor.allocate(sizeof(Track))
    cdef Version* current = renamer.variable.undefined
    cdef bint is_possible = True
    cdef size_t at
    for at in range(count):
        push(&events, own[at])
    track.cfg = renamer.editor.cfg(region)
    if region != renamer.variable.home:
        nest = <Event*>map_get(&renamer.nests, region.owner)
        at = region - op_regions(region.owner)
        nest.tracks[at], current = track, entry_version(nest, at)
    if region.block_count > 1:
        add_merges(renamer, track, &events, region == renamer.variable.home)
    track.starts = <uint32_t*>renamer.editor.allocate((2 * events.size + 1) * sizeof(uint32_t))
    track.versions = <Version**>renamer.editor.allocate((2 * events.size + 1) * sizeof(Version*))
    add_step(track, 1, current)
    for at in range(events.size):
        event = <Event*>events.items[at]
        current = leave_scopes(track, &scopes, event.position, current)
        event.before = current if event.position else renamer.variable.undefined
        if event.kind == READ:
            need(renamer, event.before)
        elif event.after != NULL:
            if event.kind == NEST:
                is_possible &= list_entries(renamer, event)
            if event.position:
                push(&scopes, current)
                push(&scopes, <void*><size_t>track.cfg.nodes[event.position].end)
                current = event.after
                add_step(track, event.position, current)
    leave_scopes(track, &scopes, track.cfg.end, current)
    free_stack(&events)
    free_stack(&scopes)
    return is_possible


cdef inline void add_step(Track* track, uint32_t start, Version* version) noexcept:
    track.starts[track.count], track.versions[track.count] = start, version
    track.count += 1


cdef Version* leave_scopes(
    Track* track, Stack* scopes, uint32_t position, Version* current
) noexcept:
    while scopes.size and <size_t>scopes.items[scopes.size - 1] <= position:
        end = <size_t>pop(scopes)
        current = <Version*>pop(scopes)
        add_step(track, end, current)
    return current


cdef Version* version_at_end(Renamer renamer, Track* track, BlockNode* block) noexcept:
    cdef uint32_t position = position_of(track.cfg, block), low = 0, high = track.count, middle
    while high - low > 1:
        middle = (low + high) // 2
        if track.starts[middle] <= position:
            low = middle
        else:
            high = middle
    return track.versions[low] if position else renamer.variable.undefined


cdef bint list_entries(Renamer renamer, Event* nest) noexcept:
    """A region that can follow another, or itself, gets the variable as an argument."""
    cdef Stack targets = new_stack()
    cdef uint32_t source, count = region_count(nest.op)
    if not has_known_flow(nest.op):
        return False
    nest.entries = <Version**>renamer.editor.allocate(count * sizeof(Version*))
    for source in range(count):
        flow_targets(nest.op, source, &targets)
        while targets.size:
            target = <Py_ssize_t>pop(&targets)
            if target != OUTSIDE and nest.entries[target] == NULL:
                nest.entries[target] = new_version(renamer, CARRIED, NULL)
                nest.entries[target].nest = nest
    free_stack(&targets)
    return True


cdef inline Version* entry_version(Event* nest, size_t region) noexcept:
    if nest.entries == NULL or nest.entries[region] == NULL:
        return nest.before
    return nest.entries[region]


cdef inline void need(Renamer renamer, Version* version) noexcept:
    if version.kind >= MERGED and not version.is_needed:
        version.is_needed = True
        push(&renamer.demands, version)


cdef void append(Renamer renamer, OpNode* op, EdgeNode* edge, Version* version) noexcept:
    cdef Appendix* appendix = <Appendix*>renamer.editor.allocate(sizeof(Appendix))
    appendix[0] = Appendix(op, edge, version, NULL)
    push(&renamer.appendices, appendix)
    need(renamer, version)


cdef bint merge(Renamer renamer, Version* version) except -1:
    cdef EdgeNode* edge = version.block.first_edge
    push(&renamer.created, version)
    while edge != NULL:
        if edge_source(edge) == NULL or not renamer.editor.can_pass(edge, renamer.variable.type):
            return False
        incoming = version  # dominance does not bind an edge that is never taken
        if position_of(version.track.cfg, edge.owner.block):
            incoming = version_at_end(renamer, version.track, edge.owner.block)
        if incoming.kind == KNOWN and defining_op(incoming.value) == edge.owner:
            return False
        append(renamer, edge.owner, edge, incoming)
        edge = edge.next
    return True


cdef bint carry(Renamer renamer, Event* nest) except -1:
    cdef OpNode* op = nest.op
    cdef BlockNode* block
    cdef uint32_t region
    if nest.is_carried:
        return True
    if not can_carry(nest) or not admits_variable(renamer, op, growing_group(op, False), True):
        return False
    nest.is_carried = True
    push(&renamer.created, nest.after)
    if growing_group(op, False) != FIXED:
        append(renamer, op, NULL, nest.before)
    for region in range(region_count(op)):
        block = op_regions(op)[region].first
        if block == NULL:
            need(renamer, nest.before)
        while block != NULL:
            if not edge_count(block.last):
                group = growing_group(block.last, True)
                if group == FIXED or not admits_variable(renamer, block.last, group, False):
                    return False
                version = entry_version(nest, region)
                if nest.tracks[region] != NULL:
                    version = version_at_end(renamer, nest.tracks[region], block)
                append(renamer, block.last, NULL, version)
            block = block.next
    return True


cdef bint admits_variable(Renamer renamer, OpNode* op, int group, bint as_result) except -1:
    """Whether the op's class lets a group of its operands, and its results, have the type."""
    cdef Editor editor = renamer.editor
    freeze(editor.top.owner)
    try:
        key = <object>op.info, group, as_result, <object>renamer.variable.type
        answer = editor.passable.get(key)
        if answer is None:
            answer = editor.passable[key] = can_hold(*key)
        return answer is True
    finally:
        thaw(editor.top.owner)


cdef enum:
    FIXED = -2
    NO_GROUP = -1


cdef int growing_group(OpNode* op, bint returned) noexcept:
    """The group of operands in which the op can return, or else pass, one more value."""
    if control_table(op) == NULL:
        return FIXED
    cdef ControlTable table = <ControlTable>control_table(op)
    cdef Operands which = table.returned if returned else table.passed
    cdef Groups groups = (<OpInfo>op.info).operand_groups
    cdef int group = which.group
    if group < 0 and which.count < 1 << 24:
        return FIXED
    if groups is None:
        return NO_GROUP
    if group < 0:
        group = <int>groups.count - 1
    if group < 0 or groups.kinds[group] != VARIADIC or groups.inner_names[group] is not None:
        return FIXED
    return group


cdef bint can_carry(Event* nest) noexcept:
    cdef OpNode* op = nest.op
    cdef Stack targets = new_stack()
    cdef Groups results
    cdef uint32_t region, empty = 0
    cdef bint is_possible = True
    if might_be_terminator(op) or edge_count(op) or not has_known_flow(op):
        return False
    if (<OpInfo>op.info).schema is not None:
        results = (<OpInfo>op.info).schema.result_groups
        if not results.count or results.sizes_name is not None:
            return False
        if results.kinds[results.count - 1] != VARIADIC:
            return False
    for region in range(region_count(op)):
        empty += op_regions(op)[region].first == NULL
    if growing_group(op, False) != FIXED:
        return not empty
    # With nothing passed in, what comes first must get the variable from outside.
    if OUTSIDE in (<ControlTable>control_table(op)).entry:
        return False
    flow_targets(op, OUTSIDE, &targets)
    while targets.size:
        target = <Py_ssize_t>pop(&targets)
        is_possible &= target == OUTSIDE or nest.entries[target] == NULL
    free_stack(&targets)
    if empty:
        for region in range(region_count(op)):
            is_possible &= nest.entries[region] == NULL
        return is_possible and bare_exit(op) != NULL and not op.result_count
    return is_possible


cdef OpNode* bare_exit(OpNode* op) noexcept:
    """A terminator of the op's regions that an empty one can be given a copy of."""
    cdef uint32_t region
    for region in range(region_count(op)):
        block = op_regions(op)[region].last
        if block != NULL and not edge_count(block.last) and not block.last.operand_count:
            return block.last
    return NULL
