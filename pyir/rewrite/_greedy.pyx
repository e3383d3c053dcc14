"""The loops of the greedy driver: filling the worklist, pooling constants and draining.

`_driver.py` runs the rounds. The driver is the ambient sink meanwhile, so it hears of every edit.
"""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from pyir._core cimport (
    DEAD, HAS_CONTROL, QUEUED, ArgumentNode, BlockNode, EdgeNode, OpNode, Place, RegionNode, Use,
    ValueNode, block_parent, defining_op, edge_count, freeze, is_before, next_op_into, next_op_over,
    op_attributes, op_operands, op_place, op_results, op_traits, parent_op, pin_block, pin_node,
    region_count, root_of, set_op_place, settle, tag_block, tagged_block, thaw, unpin_block,
    unpin_node,
)
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, map_remove, mix, new_stack, pop,
    push,
)
from pyir._storage._edits cimport (
    BLOCK_ERASED, BLOCK_INSERTED, EDGE_RETARGETED, OP_DETACHED, OP_ERASED, OP_INSERTED, OP_MODIFIED,
    OP_REPLACED, Event, Sink, ambient_sink, change_operands, change_place, erase_op, erase_together,
    finish, insert_op, replace_op, sink_for,
)
from pyir._storage._handles cimport (
    InsertionPoint, Operation, Region, block_handle, building, live_op, live_region, op_handle,
    region_handle,
)
from pyir._storage._interned cimport EMPTY_DICTIONARY, DictionaryAttr
from pyir._storage._interrupts cimport Holds, checkpoint, thread_holds
from pyir._storage._opinfo cimport (
    COMMUTATIVE, CONSTANT_LIKE, FIRST_IN_BLOCK, RECURSIVE_EFFECTS, TAKES_BLOCK_ADDRESS, OpInfo,
)
from pyir._storage._platform cimport reset_variable, set_variable
from pyir.analysis._effects cimport allows_removal, must_stay, own_effects
from pyir.rewrite._matching cimport Rule, RuleTable, Site, Tester, known_rules
from pyir.rewrite._scope cimport (
    RegionFacts, Scope, facts_in, note_change, peek, push_pinned, region_of, release_all,
)

from pyir.errors import IRError

include "_greedy_tables.pxi"
include "_greedy_events.pxi"

cdef enum:
    SIGNAL_MASK = 1023
    RECENT = 256


cdef inline OpNode* front_of(BlockNode* block) noexcept:
    """Where a constant goes to lead the block."""
    cdef OpNode* first = block.first
    return first.next if first != NULL and op_traits(first) & FIRST_IN_BLOCK else first


cdef bint comes_first(OpNode* op, OpNode* pooled) noexcept:
    """Whether `op` is, or is inside, an op before `pooled` in its block."""
    while op != NULL and op.block != pooled.block:
        op = parent_op(op)
    return op != NULL and is_before(op, pooled)


@cython.final
cdef class Driver(Tracker):
    """One run of the greedy driver. Use it as a context manager, once.

    `policy` has the options, and the parts of the work that are Python's. `sweeps_scope` says
    that each round starts from all the ops in scope, and with no unreachable block there.
    """

    cdef readonly Rewriter rewriter
    cdef readonly size_t rewrite_count, swept_count
    cdef readonly list recent  # the descriptions of the last rules to apply, in a ring
    cdef object policy, observer, sink_token, building_token
    cdef Sink sink
    cdef Site site
    cdef Holds holds
    cdef bint top_down, pools_constants, visits_once, is_used
    cdef size_t steps, settled_at, caught_up_at

    def __cinit__(
        self, RuleTable table not None, scope, bint sweeps_scope, policy, listener, observer
    ):
        self.table, self.policy, self.observer = table, policy, observer
        self.worklist, self.scope = Worklist(), Scope()
        self.pool, self.dead_ops = ConstantPool(), DeadOps()
        self.tester, self.recent = Tester(policy.read_constant), []
        self.point = InsertionPoint.__new__(InsertionPoint)
        self.rewriter = Rewriter()
        self.rewriter.listener_object = listener
        self.top_down, self.requeues_producers = policy.top_down, policy.requeue_producers
        self.pools_constants, self.scope.starts_reachable = policy.cse_constants, sweeps_scope
        self.tester.meets_addresses = not sweeps_scope
        self.visits_once = policy.visits_once
        self.is_strict = policy.strictness != "any"
        self.admits_new = policy.strictness != "existing"
        for region in scope:
            self.scope.add_root(live_region(<Region?>region))
        table.trim()

    def __enter__(self):
        if self.is_used:
            raise IRError("a driver runs once")
        self.is_used, self.holds = True, thread_holds()
        self.sink, self.rewriter.own_sink = sink_for(self), self
        self.site = Site()
        self.site.sink, self.site.rewriter = self.sink, self.rewriter
        self.site.materialize = self.policy.materialize
        self.building_token = set_variable(building, (self.point, None, building.get(None)))
        self.sink_token = set_variable(ambient_sink, self.sink)
        self.is_open = True
        return self

    def __exit__(self, *exception):
        self.check_idle()
        self.is_open = False
        release_all(&self.moved_blocks)
        self.sink = self.site = self.rewriter.own_sink = None
        self.worklist = self.scope = self.pool = self.point.anchor = self.point.block_handle = None
        reset_variable(ambient_sink, self.sink_token)
        reset_variable(building, self.building_token)
        settle()

    cdef int check_idle(self) except -1:
        if not self.is_open or self.is_draining:
            raise IRError("the driver is not between the steps of a round")
        return 0

    cdef inline int step(self) except -1:
        self.steps += 1
        return 0 if self.steps & SIGNAL_MASK else checkpoint()

    def changed_regions(self):
        """The isolated regions edited since `forget_changes`, or None if there were other edits."""
        self.check_idle()
        return None if self.scope.is_all_changed else self.regions_of(&self.scope.changed_units)

    def take_restless_regions(self):
        """The same, for the edits since this was last asked."""
        self.check_idle()
        regions = self.regions_of(&self.scope.restless_units)
        if self.scope.is_all_restless:
            regions = None
        self.scope.is_all_restless = False
        while self.scope.restless_units.size:
            (<RegionFacts*>pop(&self.scope.restless_units)).is_restless = False
        return regions

    cdef list regions_of(self, Stack* units):
        cdef list regions = []
        cdef RegionFacts* unit
        cdef size_t index
        for index in range(units.size):
            unit = <RegionFacts*>units.items[index]
            if facts_in(self.scope, unit.region) != NULL:
                regions.append(region_handle(unit.region))
        return regions

    def forget_changes(self):
        """Start afresh what `changed_regions` lists."""
        self.check_idle()
        self.scope.forget_changes()

    # Filling

    def fill(self, tuple roots not None):
        """Start a round: queue these ops and what is in these regions, and pool the constants."""
        cdef Stack constants = new_stack()
        cdef size_t index
        cdef bint admits = self.is_strict and not self.swept_count
        self.check_idle()
        self.scope.forget_ranks()
        self.dead_ops.clear()
        try:
            for root in roots:
                if isinstance(root, Region):
                    if not root.is_erased:
                        self.sweep(live_region(<Region>root), &constants, admits)
                elif not (<Operation?>root).is_erased:
                    self.enlist(live_op(<Operation>root), admits)
            if self.top_down or self.visits_once:
                reverse(&self.worklist.lanes[<int>NOW])
            for index in range(constants.size):
                self.step()
                self.pool_constant(<OpNode*>constants.items[index])
        finally:
            release_all(&constants)
        settle()
        self.is_queueing = not self.visits_once

    cdef inline void enlist(self, OpNode* op, bint admits) noexcept:
        self.swept_count += 1
        self.tester.meets_addresses |= op_traits(op) & TAKES_BLOCK_ADDRESS != 0
        if admits:
            map_entry(&self.admitted, op)[0] = 1
        if self.deserves_visit(op):
            self.worklist.add(op, NOW)

    cdef int sweep(self, RegionNode* region, Stack* constants, bint admits) except -1:
        """Enlist the ops of a region: in pre-order if top-down, else in post-order."""
        cdef Stack unfinished = new_stack()
        cdef BlockNode* block = region.first
        cdef OpNode* top
        cdef OpNode* op
        freeze(region.owner)
        try:
            while block != NULL:
                op = top = block.first
                while op != NULL:
                    self.step()
                    if known_rules(self.table, op) == NULL:
                        self.table.rules_for(op)
                    while unfinished.size and peek(&unfinished) != parent_op(op):
                        self.enlist(<OpNode*>pop(&unfinished), admits)
                    if region_count(op) and not self.top_down:
                        push(&unfinished, op)
                    else:
                        self.enlist(op, admits)
                    if self.pools_constants and is_constant_op(op):
                        push_pinned(constants, op)
                    op = next_op_into(op, top)
                    if op == NULL:
                        op = top = top.next
                block = block.next
            while unfinished.size:
                self.enlist(<OpNode*>pop(&unfinished), admits)
        finally:
            thaw(region.owner)
            free_stack(&unfinished)
        return 0

    # Constants

    cdef int pool_constant(self, OpNode* op) except -1:
        """Replace a pinned constant with the pooled one, or make it that."""
        cdef RegionFacts* facts = self.facts_at(op.block)
        if facts == NULL or facts.pool.first == NULL or not is_constant_op(op):
            return 0
        cdef RegionNode* region = facts.pool
        cdef OpNode* pooled = self.pool.find(region, op)
        if pooled == op:
            return 0
        if pooled != NULL:
            return self.absorb(pooled, op)
        cdef bint stays_in_block = op.block == region.first
        cdef bint leads = stays_in_block and (
            op == front_of(op.block) or op == op.block.first or self.pool.has(op.previous)
        )
        self.pool.add(region, op)
        if leads:
            return 0
        self.hoist(op, region.first)
        if not stays_in_block and not op.flags & DEAD:
            change_place(self.sink, op, Place(NULL, 0, 0))
        return finish(self.sink)

    cdef int hoist(self, OpNode* op, BlockNode* entry) except -1:
        self.is_hoisting = True
        pin_block(entry)
        try:
            insert_op(self.sink, op, entry, front_of(entry))
        finally:
            self.is_hoisting = False
            unpin_block(entry)
        return 0

    cdef int absorb(self, OpNode* pooled, OpNode* op) except -1:
        cdef ValueNode* value = op_results(pooled)
        cdef Stack values = Stack(<void**>&value, 1, 1)
        pin_node(pooled)
        try:
            if self.pool.is_disturbed and comes_first(op, pooled):
                self.hoist(pooled, pooled.block)
            if not pooled.flags & DEAD:
                change_place(self.sink, pooled, Place(NULL, 0, 0))
            if not (pooled.flags | op.flags) & DEAD:
                replace_op(self.sink, op, &values)
        finally:
            unpin_node(pooled)
        return finish(self.sink)

    # Draining

    def drain(self, size_t rewrite_limit):
        """Visit ops until none is queued. False if `rewrite_count` reached the limit first."""
        cdef OpNode* op
        self.check_idle()
        self.is_draining = True
        try:
            while self.find_work():
                op = self.worklist.take(NOW)
                try:
                    if not op.flags & DEAD and not self.visit(op, rewrite_limit):
                        return False
                finally:
                    if unpin_node(op):
                        settle()
                self.step()
            return True
        finally:
            self.is_draining = self.is_queueing = False

    def try_on(self, Operation op not None):
        """Try the rules on one op, wherever it is, until one applies."""
        self.check_idle()
        map_entry(&self.scope.trees, root_of(live_op(op)))[0] = 1
        self.try_rules(op.node, <size_t>-1)

    cdef bint find_work(self) except -1:
        cdef OpNode* op
        cdef RegionFacts* facts
        self.catch_up()
        if self.moved_blocks.size and not self.worklist.lanes[<int>NOW].size:
            self.queue_moved_blocks()
        if self.worklist.lanes[<int>NOW].size or self.worklist.promote(LATER):
            return True
        if not self.worklist.lanes[<int>DOUBTFUL].size:
            return False
        if self.settled_at != self.edit_count:
            self.settled_at = self.edit_count
            self.scope.settle_doubts()
            self.catch_up()
        while self.worklist.lanes[<int>DOUBTFUL].size:
            op = self.worklist.take(DOUBTFUL)
            facts = self.facts_at(op.block)
            if facts != NULL and self.scope.is_live(facts, op.block):
                self.worklist.add(op, NOW)
            unpin_node(op)
        return self.worklist.lanes[<int>NOW].size or self.worklist.promote(LATER)

    cdef int catch_up(self) except -1:
        """Follow the last edits to CFGs, and erase the blocks that they have plainly cut off."""
        cdef Stack branches, blocks, nothing = new_stack()
        cdef size_t index
        # A branch that a rule built and erased again must not bring that rule's op back.
        cdef bint requeues = self.is_queueing and self.requeues_producers
        requeues = requeues and self.caught_up_at != self.edit_count
        self.caught_up_at = self.edit_count
        while self.scope.touched.size or self.scope.suspects.size or self.scope.cut_off.size:
            branches = new_stack()
            self.scope.review(&branches)
            for index in range(branches.size if requeues else 0):
                self.queue(<OpNode*>branches.items[index], LATER)
            free_stack(&branches)
            blocks = self.scope.take_unreachable()
            try:
                if blocks.size and self.scope.starts_reachable:
                    erase_together(self.sink, &blocks, &nothing)
            except IRError:
                pass  # blocks cut off earlier use their values: all go when the round ends
            finally:
                release_all(&blocks)
            finish(self.sink)
        return 0

    cdef bint visit(self, OpNode* op, size_t rewrite_limit) except -1:
        """False if a rule was left untried because of the limit."""
        cdef RegionFacts* facts = self.facts_at(op.block)
        if facts == NULL or (self.is_strict and not map_get(&self.admitted, op)):
            return True
        if not self.scope.is_live(facts, op.block):
            self.worklist.add(op, DOUBTFUL)
            return True
        if not self.visits_once and self.dead_ops.is_dead(op) and not op.flags & DEAD:
            erase_op(self.sink, op)
            finish(self.sink)
            return True
        if self.pools_constants and is_constant_op(op):
            self.pool_constant(op)
        elif self.table.folds and has_constant_on_left(op):
            self.commute(op)
        return self.try_rules(op, rewrite_limit)

    cdef bint try_rules(self, OpNode* op, size_t rewrite_limit) except -1:
        for rule in self.table.rules_for(op):
            if op.flags & DEAD:
                break
            if (<Rule>rule).matches(self.tester, op):
                if self.rewrite_count >= rewrite_limit:
                    return False
                is_applied = self.attempt(op_handle(op), <Rule>rule)
                checkpoint()
                if is_applied:
                    break
        return True

    cdef int commute(self, OpNode* op) except -1:
        cdef Stack operands = new_stack()
        cdef uint32_t index
        cdef int wanted
        if self.observer is not None:
            self.observer.before(op_handle(op))
        for wanted in range(2):
            for index in range(op.operand_count):
                if is_constant_like(op_operands(op)[index].value) == wanted:
                    push(&operands, op_operands(op)[index].value)
        try:
            change_operands(self.sink, op, &operands, <DictionaryAttr>op.properties)
        finally:
            free_stack(&operands)
        finish(self.sink)
        return self.applied(f"the Commutative trait of '{(<OpInfo>op.info).name}'")

    cdef int applied(self, str description) except -1:
        if len(self.recent) >= 2 * RECENT:
            del self.recent[:RECENT]
        self.recent.append(description)
        if self.observer is not None:
            self.observer.after(description)
        return 0

    cdef bint attempt(self, Operation op, Rule rule) except -1:
        """Call a rule, act on its answer, and say whether the IR changed."""
        if self.observer is not None:
            self.observer.before(op)
        cdef size_t edits = self.edit_count
        cdef Place origin = op_place(op.node)
        _origin_holder = None if origin.base == NULL else <object>origin.base
        if op.node.flags & DEAD:
            return False
        self.origin, self.is_attempting = origin, True
        self.holds.atomic_depth += 1
        try:
            self.point.block_handle, self.point.anchor = None, op
            rule.apply(self.site, op.node)
            if self.edit_count == edits:
                self.erase_unused_fresh()
        except Exception as error:
            self.policy.annotate(error, rule.description, op)
            raise
        finally:
            self.holds.atomic_depth -= 1
            self.is_attempting = False
            self.queue_fresh()
        if self.edit_count == edits:
            return False
        self.rewrite_count += 1
        self.applied(rule.description)
        return True

    cdef int erase_unused_fresh(self) except -1:
        cdef size_t index
        cdef OpNode* op
        for index in reversed(range(self.fresh.size)):
            op = <OpNode*>self.fresh.items[index]
            if op.block != NULL and self.dead_ops.is_dead(op) and not op.flags & DEAD:
                erase_op(self.sink, op)
                finish(self.sink)
        return 0

    cdef void queue_fresh(self) noexcept:
        cdef OpNode* op
        while self.fresh.size:
            op = <OpNode*>pop(&self.fresh)
            map_remove(&self.is_fresh, op)
            if not op.flags & DEAD:
                self.edit_count += 1
                if self.is_queueing:
                    self.queue_new(op)
            unpin_node(op)
