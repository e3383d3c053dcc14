"""The loop of dialect conversion: operands, casts, block arguments, and replayed patterns.

Nodes are held through their handles, so whatever a pattern or a listener does is safe.
"""

cimport cython
from libc.stdint cimport uint32_t

from pyir._core cimport (
    DEAD, DOOMED, ArgumentNode, BlockNode, EdgeNode, OpNode, Place, ValueNode, defining_op,
    destroy_doomed_arguments, edge_count, is_editable, lay_out_edges, new_op, op_attributes,
    op_edges, op_operands, op_place, op_results, op_traits, region_count, set_attributes,
    set_op_place, set_properties, set_target, set_type, set_use, tag_block,
)
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._edits cimport (
    ARGUMENT_ERASED, OP_INSERTED, OP_MODIFIED, Event, Sink, ambient_sink, change_operand,
    change_type, check_editable, erase_op, finish, insert_op, replace_all_uses, replace_op, report,
    sink_for,
)
from pyir._storage._handles cimport (
    Block, Operation, Value, ValueList, live_block, live_op, live_value,
    op_handle, read_operand, read_successor, value_handle,
)
from pyir._storage._interned cimport EMPTY_DICTIONARY, DictionaryAttr, Type
from pyir._storage._platform cimport reset_variable, set_variable
from pyir._storage._opinfo cimport FIRST_IN_BLOCK, OpInfo, op_info

cdef enum:
    DEEPEST = 200  # generations of ops that patterns may make from one op


@cython.final
cdef class Plan:
    """What to do with the ops of one name. `verdict` is True, False, None or a function."""

    cdef readonly object verdict
    cdef readonly tuple patterns
    cdef bint converts_operands, is_uniform

    def __cinit__(self, verdict, tuple patterns not None, bint converts_operands, bint is_uniform):
        self.verdict, self.patterns = verdict, patterns
        self.converts_operands, self.is_uniform = converts_operands, is_uniform


# An op that a uniform pattern built. Its operands are positions among the converted operands
# followed by the results of the earlier steps.
@cython.final
@cython.internal
cdef class Step:
    cdef OpInfo info
    cdef DictionaryAttr properties, attributes
    cdef list types, operands, successors
    cdef bint is_legal


cdef inline Type type_of(Value value):
    return <Type>live_value(value).type


cdef list results_of(Operation op):
    cdef list found = []
    cdef uint32_t at
    for at in range(live_op(op).result_count):
        found.append(value_handle(&op_results(live_op(op))[at]))
    return found


cdef list operands_of(Operation op):
    cdef list found = []
    cdef uint32_t at
    for at in range(live_op(op).operand_count):
        found.append(read_operand(live_op(op), at))
    return found


cdef Operation new_detached(
    OpInfo info, list operands, list types, uint32_t successors, Place place
):
    cdef uint32_t at
    for at in range(len(operands)):
        live_value(<Value?>operands[at])
    cdef OpNode* node = new_op(info, len(operands), len(types), successors, 0)
    for at in range(node.operand_count):
        set_use(&op_operands(node)[at], live_value(<Value>operands[at]))
    for at in range(node.result_count):
        set_type(&op_results(node)[at], <Type>types[at])
    set_properties(node, EMPTY_DICTIONARY)
    set_op_place(node, place)
    return op_handle(node)


@cython.final
cdef class Converter(Sink):
    """Visits ops, and leaves to `policy` those that no remembered rewrite covers."""

    cdef object policy
    cdef Sink outer
    cdef OpInfo cast_info
    cdef dict plans, types, templates
    cdef list blocks
    cdef Operation watched
    cdef readonly list inserted      # the new ops since `watch`
    cdef readonly bint is_modified   # whether the watched op was edited since then
    cdef readonly list casts, left
    cdef readonly list fixed_edges   # (terminator, position, the old types of its target)
    cdef readonly size_t converted_count

    def __cinit__(self, policy, Rewriter rewriter not None):
        self.policy, self.outer = policy, rewriter.sink()
        self.cast_info = op_info("builtin.unrealized_conversion_cast")
        self.plans, self.types, self.templates = {}, {}, {}
        self.blocks, self.inserted, self.casts, self.left, self.fixed_edges = [], [], [], [], []

    cdef void notify(self, Event event, void* node, void* detail) noexcept:
        if event == OP_INSERTED and detail == NULL:
            self.inserted.append(op_handle(<OpNode*>node))
        elif event == OP_MODIFIED and self.watched is not None and node == self.watched.node:
            self.is_modified = True

    cdef int put(self, Operation op, Operation before) except -1:
        cdef OpNode* anchor = live_op(before)
        if anchor.block == NULL:
            raise ValueError("an op that is being converted must stay in a block")
        return insert_op(self.outer, live_op(op), anchor.block, anchor)

    cdef int put_first(self, Operation op, Block block) except -1:
        cdef OpNode* anchor = live_block(block).first
        if anchor != NULL and op_traits(anchor) & FIRST_IN_BLOCK:
            anchor = anchor.next
        return insert_op(self.outer, live_op(op), block.node, anchor)

    cdef Operation new_cast(self, list values, list types, Place place):
        cdef Operation cast = new_detached(self.cast_info, values, types, 0, place)
        self.casts.append(cast)
        return cast

    cdef tuple converted_types(self, Type type):
        """None if the type has no conversion."""
        found = self.types.get(type, self)
        if found is self:
            found = self.types[type] = self.policy.convert_type(type)
            for each in found or ():
                <Type?>each
        return <tuple?>found if found is not None else None

    cpdef tuple convert_value(self, Value value, Operation user):
        """The values that stand for `value` just before `user`, or None."""
        cdef Type type = type_of(value)
        cdef tuple wanted = self.converted_types(type)
        if wanted is None or not wanted:
            return wanted
        if len(wanted) == 1 and wanted[0] is type:
            return (value,)
        cdef Operation cast = op_handle(defining_op(live_value(value)))
        cdef list inputs
        cdef Py_ssize_t at
        if cast is not None and cast.node.info == <void*>self.cast_info:
            inputs = operands_of(cast)
            if cast.node.result_count == 1 and len(inputs) == len(wanted):
                for at in range(len(inputs)):
                    if type_of(<Value>inputs[at]) is not wanted[at]:
                        break
                else:
                    return tuple(inputs)
        inputs, types = [value], list(wanted)
        cast = self.new_cast(inputs, types, op_place(live_op(user)))
        self.put(cast, user)
        return tuple(results_of(cast))

    cpdef bint convert_block(self, Block block) except -1:
        """Convert the arguments. False, with nothing changed, if a type has no conversion."""
        cdef BlockNode* node = live_block(block)
        cdef list arguments = [], old = []
        cdef tuple wanted
        cdef bint changes = False
        cdef Py_ssize_t at
        for at in range(node.argument_count):
            arguments.append(value_handle(&node.arguments[at].value))
        for argument in arguments:
            old.append(type_of(<Value>argument))
            wanted = self.converted_types(type_of(<Value>argument))
            if wanted is None:
                return False
            changes |= len(wanted) != 1 or wanted[0] is not type_of(<Value>argument)
        if not changes:
            return True
        cdef list edges = []
        cdef EdgeNode* edge = live_block(block).first_edge
        while edge != NULL:
            if not is_editable(edge) or edge.produced:
                edges.append(op_handle(edge.owner))
                edges.append(edge - op_edges(edge.owner))
            edge = edge.next
        for at in range(0, len(edges), 2):
            self.fixed_edges.append((edges[at], edges[at + 1], old))
        self.blocks.append(block)
        # Up to the first one that changes in number, arguments stay and get their new types.
        at = 0
        while at < len(old) and len(self.converted_types(<Type>old[at])) == 1:
            self.retype(block, <Value>arguments[at], self.converted_types(<Type>old[at])[0])
            at += 1
        if at < len(old):
            self.rebuild(block, arguments[at:])
        finish(self.outer)
        return True

    cdef Operation stand_in(self, Block block, Value argument, list pieces):
        """Give the uses of an argument to a cast of `pieces`, at the start of the block."""
        cdef list types = [type_of(argument)]
        cdef Operation cast = self.new_cast(
            pieces, types, (<ArgumentNode*>live_value(argument)).place
        )
        self.put_first(cast, block)
        replace_all_uses(self.outer, live_value(argument), op_results(live_op(cast)))
        return cast

    cdef int retype(self, Block block, Value argument, Type type) except -1:
        if type is type_of(argument):
            return 0
        cdef Operation cast = self.stand_in(block, argument, [argument])
        change_operand(self.outer, op_operands(live_op(cast)), live_value(argument))
        return change_type(self.outer, live_value(argument), type)

    cdef int rebuild(self, Block block, list arguments) except -1:
        """Put new arguments in place of the last ones. To insert each would take quadratic time."""
        cdef Value argument
        cdef list pieces
        for argument in arguments:
            pieces = []
            for type in self.converted_types(type_of(argument)):
                pieces.append(block.add_argument(type, location=argument.location))
            if len(pieces) == 1:
                pieces[0].name = argument.name
            if len(pieces) == 1 and type_of(pieces[0]) is type_of(argument):
                replace_all_uses(self.outer, live_value(argument), live_value(pieces[0]))
            else:
                self.stand_in(block, argument, pieces)
        # The checked edit would take the forwarded operands too, which patterns still expect.
        for argument in arguments:
            report(self.outer, ARGUMENT_ERASED, live_value(argument), NULL)
        check_editable(tag_block(live_block(block)))
        for argument in arguments:
            argument.node.flags |= DOOMED
        destroy_doomed_arguments(block.node)
        return 0

    cpdef replace(self, Operation op, list groups):
        """Replace each result with a list of values, through a cast if the types differ."""
        cdef list values = [], group, types
        cdef Operation cast
        cdef Py_ssize_t at = 0
        for result in results_of(op):
            group, types = <list?>groups[at], [type_of(<Value>result)]
            at += 1
            if len(group) == 1 and type_of(<Value?>group[0]) is types[0]:
                values.append(group[0])
                continue
            cast = self.new_cast(group, types, op_place(live_op(op)))
            if edge_count(live_op(op)):
                self.put_first(cast, read_successor(op.node, 0))
            else:
                self.put(cast, op)
            values.append(value_handle(op_results(live_op(cast))))
        cdef ValueList held = ValueList(values)
        replace_op(self.outer, live_op(op), held.nodes())
        finish(self.outer)

    cdef Plan plan_of(self, Operation op):
        info = <object>live_op(op).info
        plan = self.plans.get(info)
        if plan is None:
            plan = self.plans[info] = self.policy.plan(op)
        return <Plan?>plan

    cpdef object verdict(self, Operation op):
        """True if the op is legal, False if it is illegal, None if the target does not say."""
        found = self.plan_of(op).verdict
        return found if found is True or found is False or found is None else found(op)

    def watch(self, Operation op):
        """Start afresh to note what a pattern does."""
        self.watched, self.is_modified, self.inserted = op, False, []

    def record(self, key, Operation op not None, list operands not None, list groups not None):
        """Remember how `op` is about to be replaced, if that shows how to replace its like."""
        cdef dict places = {}, targets = {}
        cdef list steps = [], originals = operands_of(op)
        cdef Py_ssize_t at, count = 0
        cdef Operation new, following = op
        cdef Step step
        for group in operands:
            for value in group:
                places[value] = count
                count += 1
        for at in range(edge_count(live_op(op))):
            targets[read_successor(live_op(op), at)] = at
        # Where two are the same, the ops that were built do not say which was meant.
        if len(places) != count or len(set(originals)) != len(originals) or self.is_modified:
            return
        if len(targets) != edge_count(live_op(op)):
            return
        for new in reversed(self.inserted):
            if new.node.flags & DEAD or new.node.next != following.node or region_count(new.node):
                return
            following = new
        try:
            for new in self.inserted:
                step = Step.__new__(Step)
                step.info = <OpInfo>live_op(new).info
                step.properties = <DictionaryAttr>new.node.properties
                step.attributes = <DictionaryAttr>op_attributes(new.node)
                step.is_legal = self.plan_of(new).verdict is True
                step.operands = [places[value] for value in operands_of(new)]
                step.successors = [targets[block] for block in new.successors]
                step.types = []
                for value in results_of(new):
                    step.types.append(type_of(<Value>value))
                    places[value] = len(places)
                steps.append(step)
            self.templates[key] = steps, [[places[value] for value in group] for group in groups]
        except KeyError:
            pass  # the pattern reached for something outside the op

    cdef int replay(self, Operation op, list operands, tuple template) except -1:
        cdef list values = [], chosen, groups = []
        cdef Operation new
        cdef Step step
        cdef Block target
        cdef uint32_t at
        for group in operands:
            values.extend(group)
        for step in <list>template[0]:
            chosen = [values[place] for place in step.operands]
            new = new_detached(
                step.info, chosen, step.types, len(step.successors), op_place(live_op(op))
            )
            set_properties(new.node, step.properties)
            set_attributes(new.node, step.attributes)
            for at in range(len(step.successors)):
                target = op.successors[step.successors[at]]
                set_target(&op_edges(new.node)[at], live_block(target))
            self.put(new, op)
            for at in range(live_op(new).result_count):
                values.append(value_handle(&op_results(new.node)[at]))
            if not step.is_legal:
                self.inserted.append(new)
        for places in <list>template[1]:
            groups.append([values[place] for place in <list>places])
        self.replace(op, groups)
        return 0

    cdef tuple key_of(self, Operation op):
        cdef list parts = []
        cdef OpNode* node = live_op(op)
        cdef ValueNode* value
        cdef uint32_t at
        parts.append(<object>node.info)
        parts.append(<object>node.properties)
        parts.append(<object>op_attributes(node))
        for at in range(node.operand_count):
            value = op_operands(node)[at].value
            parts.append(None if value == NULL else <object>value.type)
        parts.append(edge_count(node))
        for at in range(node.result_count):
            parts.append(<object>op_results(node)[at].type)
        return tuple(parts)

    cdef bint convert(self, Operation op) except -1:
        cdef Plan plan = self.plan_of(op)
        cdef list operands = None
        cdef tuple group
        cdef uint32_t at
        key = None
        if plan.converts_operands:
            for at in range(edge_count(live_op(op))):
                self.convert_block(read_successor(live_op(op), at))
            operands = []
            for value in operands_of(op):
                group = self.convert_value(<Value>value, op)
                if group is None:
                    return self.policy.attempt(op, plan.patterns, None, None)
                operands.append(group)
            if plan.is_uniform and not region_count(live_op(op)):
                key = self.key_of(op)
                template = self.templates.get(key)
                if template is not None:
                    self.replay(op, operands, <tuple>template)
                    return True
        return self.policy.attempt(op, plan.patterns, operands, key)

    def run(self, list pending not None):
        """Convert these ops, the last first, and all that patterns make of them."""
        cdef list depths = [0] * len(pending)
        cdef Operation op
        cdef int depth
        token = set_variable(ambient_sink, sink_for(self))
        try:
            while pending:
                op, depth = <Operation?>pending.pop(), depths.pop()
                if op is None or op.node == NULL or op.node.flags & DEAD or op.node.block == NULL:
                    continue
                if self.verdict(op) is True:
                    continue
                if depth > DEEPEST:
                    raise self.policy.endless(op)
                self.inserted = []
                if not self.plan_of(op).patterns or not self.convert(op):
                    self.left.append(op)
                    continue
                self.converted_count += 1
                if not op.node.flags & DEAD:
                    self.inserted.append(op)
                for op in reversed(self.inserted):
                    pending.append(op)
                    depths.append(depth + 1)
        finally:
            reset_variable(ambient_sink, token)

    def stale_edges(self):
        """The edges whose operands no longer have the types of their target's arguments."""
        cdef list found = []
        cdef Block block
        cdef EdgeNode* edge
        for block in self.blocks:
            edge = NULL if block.node.flags & DEAD else block.node.first_edge
            while edge != NULL:
                is_plain = lay_out_edges(edge.owner) and edge.editable and not edge.produced
                if is_plain and not fits(edge):
                    found.append(op_handle(edge.owner))
                    found.append(edge - op_edges(edge.owner))
                edge = edge.next
        return found

    def erase_unused_casts(self):
        """Return the casts that this conversion made and that are still used."""
        cdef list kept = []
        cdef Operation cast
        for cast in reversed(self.casts):
            if cast.node.flags & DEAD:
                continue
            if has_used_result(cast.node):
                kept.append(cast)
            else:
                erase_op(self.outer, cast.node)
        self.casts = []
        finish(self.outer)
        kept.reverse()
        return kept


cdef bint has_used_result(OpNode* op) noexcept:
    cdef uint32_t at
    for at in range(op.result_count):
        if op_results(op)[at].first_use != NULL:
            return True
    return False


cdef bint fits(EdgeNode* edge) noexcept:
    cdef ValueNode* value
    cdef uint32_t at
    if edge.operand_count != edge.target.argument_count:
        return False
    for at in range(edge.operand_count):
        value = op_operands(edge.owner)[edge.first_operand + at].value
        if value == NULL or value.type != edge.target.arguments[at].value.type:
            return False
    return True
