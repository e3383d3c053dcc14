"""The rewriter: edits that are reported to a listener."""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

from pyir._storage._containers cimport Stack, free_stack, new_stack, push
from pyir._core cimport (
    DEAD, ArgumentNode, BlockNode, OpNode, RegionNode, ValueNode, freeze, tag_block, thaw,
)
from pyir._storage._edits cimport (
    ARGUMENT_ERASED, ARGUMENT_INSERTED, ARGUMENT_MODIFIED, BLOCK_ERASED, BLOCK_INSERTED,
    EDGE_RETARGETED, OP_DETACHED, OP_ERASED, OP_INSERTED, OP_MODIFIED, OP_REPLACED, Event, Sink,
    ambient_sink, erase_op, erase_together, finish, inline_block, insert_op, move_blocks,
    replace_all_uses, replace_op, sink_for,
)
from pyir._storage._handles cimport (
    Block, BlockArgument, InsertionPoint, Operation, Region, Value, ValueList, as_value,
    block_handle, clone_with, current_point, live_block, live_op, live_region, live_value,
    op_handle, region_handle, value_handle,
)
from pyir._storage._interrupts cimport checkpoint, hold, is_held_for
from pyir._storage._platform cimport reset_variable, set_variable

from pyir._storage._interrupts import Section
from pyir.errors import ErasedError, IRError
from pyir._rewriter._listener import Listener


@cython.final
cdef class ListenerSink(Sink):
    def __cinit__(self, listener):
        if not isinstance(listener, Listener):
            raise TypeError(f"a listener must derive from Listener, unlike {listener!r}")
        self.listener, self.audience = listener, <void*>listener

    cdef void notify(self, Event event, void* node, void* detail) noexcept:
        # What a listener itself builds, in other IR, is none of its business.
        cdef unsigned long thread = PyThread_get_thread_ident(), outer = self.busy_thread
        if self.error is not None or outer == thread or event == EDGE_RETARGETED:
            return
        if is_held_for(self.listener):
            return
        cdef void* anchor = node
        if event >= ARGUMENT_INSERTED:
            if (<ValueNode*>node).flags & DEAD:
                return
            anchor = tag_block((<ArgumentNode*>node).block)
        elif event >= BLOCK_INSERTED:
            anchor = tag_block(<BlockNode*>node)
        freeze(anchor)
        self.busy_thread = thread
        try:
            self.deliver(event, node, detail)
        except BaseException as error:
            if not hold(error, self.listener):
                self.error = error
        self.busy_thread = 0
        thaw(anchor)

    cdef int deliver(self, Event event, void* node, void* detail) except -1:
        cdef Stack* values = <Stack*>detail
        cdef size_t at
        listener = self.listener
        if event == OP_INSERTED:
            previous = block_handle(<BlockNode*>detail)
            listener.notify_operation_inserted(op_handle(<OpNode*>node), previous)
        elif event == OP_MODIFIED:
            listener.notify_operation_modified(op_handle(<OpNode*>node))
        elif event == OP_REPLACED:
            handles = [value_handle(<ValueNode*>values.items[at]) for at in range(values.size)]
            listener.notify_operation_replaced(op_handle(<OpNode*>node), tuple(handles))
        elif event == OP_ERASED:
            listener.notify_operation_erased(op_handle(<OpNode*>node))
        elif event == OP_DETACHED:
            listener.notify_operation_detached(op_handle(<OpNode*>node))
        elif event == BLOCK_INSERTED:
            source = region_handle(<RegionNode*>detail)
            listener.notify_block_inserted(block_handle(<BlockNode*>node), source)
        elif event == BLOCK_ERASED:
            listener.notify_block_erased(block_handle(<BlockNode*>node))
        elif event == ARGUMENT_INSERTED:
            listener.notify_argument_inserted(value_handle(<ValueNode*>node))
        elif event == ARGUMENT_MODIFIED:
            listener.notify_argument_modified(value_handle(<ValueNode*>node))
        elif event == ARGUMENT_ERASED:
            listener.notify_argument_erased(value_handle(<ValueNode*>node))
        return 0

    cdef object take_error(self):
        error, self.error = self.error, None
        return error


@cython.final
@cython.internal
cdef class Reporting:
    """While it is entered, a sink is the ambient one, and maybe an insertion point is current."""

    cdef Rewriter rewriter
    cdef InsertionPoint point
    cdef list tokens

    def __enter__(self):
        self.tokens.append(set_variable(ambient_sink, self.rewriter.sink()))
        if self.point is not None:
            self.point.__enter__()
        return self.point

    def __exit__(self, *exception):
        reset_variable(ambient_sink, self.tokens.pop())
        if self.point is not None:
            self.point.__exit__()


cdef Reporting reporting(Rewriter rewriter, InsertionPoint point):
    cdef Reporting scope = Reporting.__new__(Reporting)
    scope.rewriter, scope.point, scope.tokens = rewriter, point, []
    return scope


cdef InsertionPoint as_point(object place):
    if place is None:
        place = current_point()
        if place is None:
            raise IRError("there is no current insertion point: give one")
    return <InsertionPoint>place if isinstance(place, InsertionPoint) else InsertionPoint(place)


cdef class Rewriter:
    """Rewriter(listener=None)\n--\n
    Edits IR and reports each edit to a listener. With no listener, reporting costs nothing.

    A call that is refused raises `IRError` and has changed nothing. Where a place is asked for,
    give an `InsertionPoint`, a block (its end) or an op (just before it).
    """

    def __init__(self, listener=None):
        self.own_sink = None if listener is None else ListenerSink(listener)
        self.listener_object = listener

    cdef Sink sink(self):
        return sink_for(self.own_sink)

    @property
    def listener(self):
        """The listener, or None."""
        return self.listener_object

    def modify(self):
        """Inside `with rewriter.modify():`, every edit is reported, however it is made."""
        return reporting(self, None)

    def atomic(self):
        """Inside `with rewriter.atomic():`, Ctrl-C and listeners' exceptions wait for the end.

        Within a pattern, or a pass that has `@whole_rewrites`, they wait for its next checkpoint.
        A second Ctrl-C does not wait.
        """
        return Section(True)

    def checkpoint(self):
        """Say that the IR is whole, so that an interrupt which is being held may be raised now.

        It is for passes that have `@whole_rewrites`, and does nothing inside `atomic`.
        """
        checkpoint()

    def at(self, place):
        """Like `modify`, and constructors put their ops at `place`."""
        return reporting(self, as_point(place))

    def insert(self, Operation op not None, place=None):
        """Move an op, attached or not, to a place (the current one by default), and return it."""
        cdef InsertionPoint point = as_point(place)
        cdef Block block = point.block
        cdef Sink sink = self.sink()
        cdef OpNode* before = NULL if point.anchor is None else live_op(point.anchor)
        insert_op(sink, live_op(op), live_block(block) if before == NULL else before.block, before)
        finish(sink)
        return op

    def move_before(self, Operation op not None, Operation anchor not None):
        """Put `op` just before `anchor`."""
        self.insert(op, anchor)

    def move_after(self, Operation op not None, Operation anchor not None):
        """Put `op` just after `anchor`."""
        self.insert(op, InsertionPoint.after(anchor))

    def clone(self, Operation op not None, dict mapping=None, place=None):
        """Insert a copy of an op, and return it. `mapping` is as for `Operation.clone`."""
        cdef InsertionPoint point = as_point(place)
        copy = clone_with(op, mapping)
        try:
            return self.insert(copy, point)
        finally:
            if not copy.is_erased and copy.parent_block is None:
                erase_op(None, live_op(copy))
                finish(None)

    def replace_all_uses_with(self, old, new):
        """Make every operand that is the value `old` the value `new`."""
        cdef Value old_value = as_value(old), new_value = as_value(new)
        cdef Sink sink = self.sink()
        replace_all_uses(sink, live_value(old_value), live_value(new_value))
        finish(sink)

    def replace_uses_if(self, old, new, predicate):
        """Like `replace_all_uses_with`, for the uses (`OpOperand`s) that `predicate` accepts."""
        cdef Value new_value = as_value(new)
        chosen = [use for use in as_value(old).uses if predicate(use)]
        with self.modify():
            for use in chosen:
                use.value = new_value

    def replace_op(self, Operation op not None, replacement):
        """Replace an op's results with a value, a list of them or another op's, and erase it."""
        if isinstance(replacement, Operation):
            replacement = replacement.results
        elif isinstance(replacement, Value):
            replacement = (replacement,)
        cdef ValueList values = ValueList(replacement)
        cdef Sink sink = self.sink()
        replace_op(sink, live_op(op), values.nodes())
        finish(sink)

    def erase_op(self, Operation op not None):
        """Erase an op and everything in it. Nothing outside it may use what it defines."""
        cdef Sink sink = self.sink()
        erase_op(sink, live_op(op))
        finish(sink)

    def erase_block(self, Block block not None):
        """Erase a block and its ops. Nothing outside may branch to it or use its values."""
        self.erase_all((block,))

    def erase_all(self, items):
        """Erase ops, blocks and block arguments as one group, which may use each other in cycles.

        The operands that branches forward to the arguments go too. Nothing else may use any.
        """
        cdef tuple handles = tuple(items)
        cdef Sink sink = self.sink()
        cdef Stack nodes = new_stack(), arguments = new_stack()
        try:
            for item in handles:
                if isinstance(item, Operation):
                    push(&nodes, live_op(<Operation>item))
                elif isinstance(item, Block):
                    push(&nodes, tag_block(live_block(<Block>item)))
                elif not isinstance(item, BlockArgument):
                    raise TypeError(f"expected an op, a block or a block argument, not {item!r}")
                elif live_value(<Value>item) == (<Value>item).node:
                    push(&arguments, (<Value>item).node)
                else:
                    raise ErasedError("this block argument has been erased")
            erase_together(sink, &nodes, &arguments)
        finally:
            free_stack(&nodes)
            free_stack(&arguments)
        finish(sink)

    def create_block(self, Region region not None, argument_types=(), *, Block before=None):
        """Make a block at the end of a region, or before one of its blocks, and return it."""
        with self.modify():
            return region.add_block(argument_types, before=before)

    def split_block(self, Block block not None, Operation before=None):
        """Move an op and those after it to a new block that follows `block`, and return that."""
        with self.modify():
            return block.split(before)

    def inline_block(self, Block source not None, place, arguments=()):
        """Move a block's ops to a place, with values for its arguments, and erase the block."""
        cdef InsertionPoint point = as_point(place)
        cdef ValueList values = ValueList(arguments)
        cdef Block block = point.block
        cdef Sink sink = self.sink()
        cdef OpNode* before = NULL if point.anchor is None else live_op(point.anchor)
        cdef BlockNode* target = live_block(block) if before == NULL else before.block
        inline_block(sink, live_block(source), target, before, values.nodes())
        finish(sink)

    def merge_blocks(self, Block source not None, Block destination not None, arguments=()):
        """Inline `source` at the end of `destination`."""
        self.inline_block(source, destination, arguments)

    def inline_region(
        self, Region source not None, Region destination not None, *, Block before=None
    ):
        """Move all the blocks of a region to the end of another, or before one of its blocks."""
        cdef Sink sink = self.sink()
        cdef BlockNode* following = NULL if before is None else live_block(before)
        if following != NULL and following.region != live_region(destination):
            raise IRError("the block to insert before is not in the destination")
        move_blocks(sink, live_region(source), live_region(destination), following)
        finish(sink)
