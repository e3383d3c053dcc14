"""For the greedy driver: whether an op is in scope and reachable, and where its constants go.

Reachability. The first edit to a region's CFG in a round ranks its blocks in reverse post-order.
From then on each block counts its edges from live blocks of lower rank. While it has one it is
reachable, by induction on rank. When it has none it is doubtful, and stops counting for its
successors. Doubt is settled by another flood, but only once there is no other work.
"""

cimport cython
from libc.stdint cimport INT32_MAX, INT64_MAX, uint32_t, uint64_t

from pyir._core cimport (
    VISITED, BlockNode, EdgeNode, OpNode, RegionNode, clear_visited, edge_count, might_be_isolated,
    next_op_into, next_op_over, op_edges, op_regions, op_traits, pin_block, pin_node, region_count,
    root_of, successor_count, successor_in_region, tag_block, tagged_block, unpin_block, unpin_node,
    visit_in_post_order,
)
from pyir._storage._containers cimport (
    Stack, allocate_zeroed, free_map, free_stack, map_entry, map_get, map_remove, new_stack, pop,
    push,
)
from pyir._storage._opinfo cimport ISOLATED, TAKES_BLOCK_ADDRESS
from pyir._storage._platform cimport deallocate
from pyir.analysis._dominance cimport is_reachable_node
from pyir.analysis._effects cimport must_stay

cdef enum:
    RANK_SHIFT = 24  # leaves room for the blocks that patterns insert
    FEW_REVIEWS = 4  # a run on a few ops is over sooner than a large region could be ranked


cdef bint takes_address(BlockNode* block) noexcept:
    cdef OpNode* op = block.first
    while op != NULL and not op_traits(op) & TAKES_BLOCK_ADDRESS:
        op = op.next
    return op != NULL


@cython.final
cdef class Scope:
    def __cinit__(self):
        self.epoch, self.is_all_changed = 1, True

    def __dealloc__(self):
        cdef RegionFacts* facts
        self.forget_ranks()
        while self.all_regions.size:
            facts = <RegionFacts*>pop(&self.all_regions)
            unpin_node(facts.region.owner)
            deallocate(facts)
        free_stack(&self.all_regions)
        free_stack(&self.changed_units)
        free_stack(&self.restless_units)
        free_map(&self.regions)
        free_map(&self.trees)

    cdef void forget_ranks(self) noexcept:
        cdef BlockFacts* facts
        cdef RegionFacts* region
        cdef size_t index
        while self.all_blocks.size:
            facts = <BlockFacts*>pop(&self.all_blocks)
            unpin_block(facts.block)
            deallocate(facts)
        for index in range(self.all_regions.size):
            region = <RegionFacts*>self.all_regions.items[index]
            region.entry, region.is_touched, region.has_doubts = NULL, False, False
        free_stack(&self.all_blocks)
        free_stack(&self.touched)
        free_stack(&self.with_doubts)
        release_all(&self.branches)
        release_all(&self.suspects)
        release_all(&self.cut_off)
        free_map(&self.blocks)
        free_map(&self.counted)
        self.epoch += 1

    # Regions

    cdef RegionFacts* region_entry(self, RegionNode* region) noexcept:
        cdef RegionFacts** entry = <RegionFacts**>map_entry(&self.regions, region)
        if entry[0] == NULL:
            entry[0] = <RegionFacts*>allocate_zeroed(1, sizeof(RegionFacts))
            entry[0].region = region
            pin_node(region.owner)
            push(&self.all_regions, entry[0])
        return entry[0]

    cdef void add_root(self, RegionNode* region) noexcept:
        cdef RegionFacts* facts = self.region_entry(region)
        facts.is_root, facts.is_live, facts.pool = True, True, region
        map_entry(&self.trees, root_of(region.owner))[0] = 1

    cdef bint shares_tree(self, void* node) noexcept:
        return map_get(&self.trees, root_of(node)) != 0

    cdef RegionFacts* work_out(self, RegionNode* region) noexcept:
        cdef Stack path = new_stack()
        cdef RegionFacts* facts = NULL
        cdef RegionFacts* outer
        while region != NULL:
            facts = <RegionFacts*>map_get(&self.regions, region)
            if facts != NULL and (facts.is_root or facts.epoch == self.epoch):
                facts.epoch = self.epoch
                break
            push(&path, region)
            region, facts = region_of(region.owner.block), NULL
        while facts != NULL and path.size:
            region = <RegionNode*>pop(&path)
            outer, facts = facts, self.region_entry(region)
            facts.is_live = self.is_live(outer, region.owner.block)
            facts.epoch, facts.unit = self.epoch, outer.unit
            facts.pool = region if might_be_isolated(region.owner) else outer.pool
            if facts.unit == NULL and op_traits(region.owner) & ISOLATED:
                facts.unit = facts if must_stay(region.owner) else NULL
        free_stack(&path)
        return facts

    cdef void note_move(self, RegionFacts* old, bint was_live, BlockNode* block) noexcept:
        """Regions have come to lie in `block`. What is known of them may still hold."""
        cdef RegionFacts* new = facts_in(self, block.region)
        if old == NULL:
            self.epoch += new != NULL
        elif new == NULL or new.pool != old.pool or new.unit != old.unit:
            self.epoch += 1
        elif was_live != self.is_live(new, block):
            self.epoch += 1

    cdef void forget_changes(self) noexcept:
        self.is_all_changed = False
        while self.changed_units.size:
            (<RegionFacts*>pop(&self.changed_units)).is_changed = False

    # Blocks

    cdef bint is_live(self, RegionFacts* region, BlockNode* block) noexcept:
        if not region.is_live or block.previous == NULL:
            return region.is_live
        if region.entry == NULL and not self.starts_reachable:
            if self.reviews < FEW_REVIEWS and is_reachable_node(block):
                return True
            self.rank_blocks(region)
        cdef BlockFacts* facts = <BlockFacts*>map_get(&self.blocks, block)
        return facts == NULL or not facts.is_doubtful

    cdef BlockFacts* block_entry(self, BlockNode* block) noexcept:
        cdef BlockFacts** entry = <BlockFacts**>map_entry(&self.blocks, block)
        if entry[0] == NULL:
            entry[0] = <BlockFacts*>allocate_zeroed(1, sizeof(BlockFacts))
            entry[0].block = block
            pin_block(block)
            push(&self.all_blocks, entry[0])
        return entry[0]

    cdef void touch(self, RegionFacts* region) noexcept:
        if region != NULL and not region.is_touched:
            region.is_touched = True
            push(&self.touched, region)

    cdef void discount(self, EdgeNode* edge, BlockNode* target) noexcept:
        cdef BlockFacts* facts = <BlockFacts*>map_remove(&self.counted, edge)
        if facts != NULL:
            facts.support -= 1
        if target != NULL:
            push_pinned(&self.suspects, tag_block(target))

    cdef void discount_all(self, OpNode* op) noexcept:
        cdef uint32_t index
        for index in range(edge_count(op) if op != NULL else 0):
            self.discount(&op_edges(op)[index], op_edges(op)[index].target)

    cdef void note_branch(self, RegionFacts* region, OpNode* op) noexcept:
        """An op with successors is new, has moved, or is about to go."""
        self.touch(region)
        self.discount_all(op)
        push_pinned(&self.branches, op)

    cdef void note_edge(self, RegionFacts* region, EdgeNode* edge, BlockNode* old) noexcept:
        self.touch(region)
        self.discount(edge, old)
        if not self.branches.size or peek(&self.branches) != edge.owner:
            push_pinned(&self.branches, edge.owner)

    cdef void note_block(self, RegionFacts* region, BlockNode* block, bint is_same_region) noexcept:
        """A block is new, or has moved."""
        cdef BlockFacts* facts = <BlockFacts*>map_get(&self.blocks, block)
        self.touch(region)
        if is_same_region:
            return
        if facts != NULL:
            self.epoch += facts.is_doubtful
            facts.rank, facts.is_doubtful = 0, False
            if facts.support > INT32_MAX:
                facts.support = 0
        self.discount_all(block.last)
        push_pinned(&self.suspects, tag_block(block))

    cdef void count_edges(self, BlockNode* block) noexcept:
        cdef BlockFacts* source = <BlockFacts*>map_get(&self.blocks, block)
        cdef BlockFacts* target
        cdef BlockNode* successor
        cdef uint32_t index
        if source == NULL or source.is_doubtful or not source.rank:
            return
        for index in range(successor_count(block)):
            successor = successor_in_region(block, index)
            if successor == NULL or map_get(&self.counted, &op_edges(block.last)[index]):
                continue
            target = self.block_entry(successor)
            if not target.rank and not target.is_doubtful:
                target.rank = source.rank + 1
                if successor.last != NULL:
                    push_pinned(&self.branches, successor.last)
            if target.rank > source.rank:
                target.support += 1
                map_entry(&self.counted, &op_edges(block.last)[index])[0] = <size_t>target

    cdef void rank_blocks(self, RegionFacts* region) noexcept:
        """Flood a region, so that exactly its unreachable blocks are doubtful."""
        cdef Stack order = new_stack()
        cdef BlockNode* block = region.region.first
        cdef BlockFacts* facts
        cdef size_t index
        cdef bint is_root
        region.entry = block
        while block != NULL:
            facts = self.block_entry(block)
            is_root = not block.flags & VISITED and (block.previous == NULL or takes_address(block))
            facts.rank, facts.support = 0, INT64_MAX // 2 if is_root else 0
            if is_root:
                visit_in_post_order(block, &order)
            for index in range(successor_count(block)):
                map_remove(&self.counted, &op_edges(block.last)[index])
            block = block.next
        clear_visited(&order)
        for index in range(order.size):
            facts = self.block_entry(<BlockNode*>order.items[index])
            self.epoch += facts.is_doubtful
            facts.rank, facts.is_doubtful = <uint64_t>(order.size - index) << RANK_SHIFT, False
        free_stack(&order)
        block = region.entry
        while block != NULL:
            if self.block_entry(block).rank:
                self.count_edges(block)
            else:
                self.doubt(region, self.block_entry(block))
            block = block.next

    cdef void doubt(self, RegionFacts* region, BlockFacts* facts) noexcept:
        cdef OpNode* op = facts.block.first
        facts.is_doubtful = True
        push_pinned(&self.cut_off, tag_block(facts.block))
        self.discount_all(facts.block.last)
        if not region.has_doubts:
            region.has_doubts = True
            push(&self.with_doubts, region)
        while op != NULL:
            self.doubt_contents(op)
            op = op.next

    cdef void doubt_contents(self, OpNode* root) noexcept:
        cdef OpNode* op = root
        cdef RegionFacts* facts
        cdef uint32_t index
        cdef bint descend
        while op != NULL:
            descend = False
            for index in range(region_count(op)):
                facts = <RegionFacts*>map_get(&self.regions, &op_regions(op)[index])
                if facts == NULL or facts.epoch != self.epoch or facts.is_live:
                    descend = True
                if facts != NULL and not facts.is_root:
                    facts.is_live = False
            op = next_op_into(op, root) if descend else next_op_over(op, root)

    cdef void review(self, Stack* sole_branches) noexcept:
        """Catch up with a complete rewrite, and list the branches left alone with their target."""
        cdef RegionFacts* region
        cdef BlockFacts* facts
        cdef BlockNode* block
        cdef OpNode* op
        while self.touched.size:
            region = <RegionFacts*>pop(&self.touched)
            region.is_touched = False
            if region.entry == NULL and not self.starts_reachable and self.reviews < FEW_REVIEWS:
                self.reviews += 1
                self.epoch += 1
            elif region.entry != region.region.first:
                if region.entry != NULL or region.region.block_count > 1:
                    self.rank_blocks(region)
        while self.branches.size:
            op = <OpNode*>pop(&self.branches)
            if op.block != NULL and op.next == NULL:
                self.count_edges(op.block)
            unpin_node(op)
        while self.suspects.size:
            block = tagged_block(pop(&self.suspects))
            region = facts_in(self, block.region)
            if region != NULL and block.previous != NULL:
                facts = self.block_entry(block) if region.entry != NULL else NULL
                if facts != NULL and facts.support <= 0 and not facts.is_doubtful:
                    self.doubt(region, facts)
                elif has_one_edge(block):
                    push(sole_branches, block.first_edge.owner)
            unpin_block(block)

    cdef void settle_doubts(self) noexcept:
        cdef Stack regions = self.with_doubts
        cdef RegionFacts* region
        self.with_doubts = new_stack()
        while regions.size:
            region = <RegionFacts*>pop(&regions)
            region.has_doubts = False
            self.rank_blocks(region)
        free_stack(&regions)
        self.epoch += 1

    cdef Stack take_unreachable(self) noexcept:
        """The pinned blocks that have just become doubtful, if nothing else leads into them."""
        cdef Stack blocks = new_stack()
        cdef BlockNode* block
        cdef EdgeNode* edge
        cdef size_t index
        cdef bint is_closed = True
        while self.cut_off.size:
            block = tagged_block(pop(&self.cut_off))
            if block.previous == NULL or block.flags & VISITED:
                unpin_block(block)
            else:
                block.flags |= VISITED
                push(&blocks, tag_block(block))
        for index in range(blocks.size):
            block = tagged_block(blocks.items[index])
            is_closed = is_closed and not takes_address(block)
            edge = block.first_edge
            while is_closed and edge != NULL:
                is_closed = edge.owner.block != NULL and edge.owner.block.flags & VISITED
                edge = edge.next
        for index in range(blocks.size):
            tagged_block(blocks.items[index]).flags &= ~VISITED
        if not is_closed:
            release_all(&blocks)
        return blocks
