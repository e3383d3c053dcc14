# cython: boundscheck=False, wraparound=False
"""The kernel that finds who refers to which symbol, and who calls which function."""

cimport cython
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport uint32_t

from pyir._core cimport (
    HAS_ATTRIBUTES, BlockNode, OpNode, RegionNode, freeze, next_op_into, next_op_over,
    op_attributes, op_operands, op_regions, op_results, op_traits, parent_op, prefetch_after,
    region_count, thaw,
)
from pyir._storage._containers cimport (
    Stack, free_map, free_stack, map_entry, map_get, new_stack, pop, push,
)
from pyir._storage._handles cimport Operation, live_op, op_handle
from pyir._storage._interned cimport Interned
from pyir._storage._opinfo cimport SYMBOL, SYMBOL_TABLE, Span
from pyir._storage._platform cimport PyGC_Disable, PyGC_Enable
from pyir.ir._call_table cimport (
    DISCARDABLE, call_arguments, callee_symbol, enclosing_table, find_named, function_body,
    is_call, might_be_table, symbol_group, symbol_linkage,
)

from pyir.analysis._reference_text import references_in_text
from pyir.ir.attributes import SymbolRefAttr
from pyir.ir.opaque import _Opaque

cdef object REFERENCE = SymbolRefAttr, OPAQUE = _Opaque

cdef enum:
    CLEAN = 1
    HOLDS = 2  # a reference, at some depth


cdef void push_parts(tuple parameters, Stack* parts) noexcept:
    for item in parameters:
        if type(item) is str or item is None:
            continue
        if type(item) is tuple:
            push_parts(<tuple>item, parts)  # interning bounds the depth of tuples
        elif isinstance(item, Interned):
            push(parts, <void*>item)


cdef list own_references(value):
    """Those that are not in a part of the value. None if there are none."""
    cdef list found = None
    if type(value) is REFERENCE:
        return [value]
    if PyObject_TypeCheck(value, <PyTypeObject*>OPAQUE):
        for piece in (<Interned>value)._parameters:
            if type(piece) is str and "@" in <str>piece:
                found = (found or []) + references_in_text(piece)
    return found or None


@cython.final
cdef class ReferenceFinder:
    def __cinit__(self):
        self.seen, self.listed = [], {}

    def __dealloc__(self):
        free_map(&self.states)

    def holds_reference(self, Interned value not None):
        return self.examine(<PyObject*>value) == HOLDS

    def references_of(self, Operation op not None):
        cdef list found = []
        cdef OpNode* node = live_op(op)
        freeze(node)
        try:
            self.add_all(found, node)
        finally:
            thaw(node)
        return found

    cdef size_t examine(self, PyObject* value) except 0:
        """A value is done once all its parts are, so most are looked at once or twice."""
        cdef size_t state = map_get(&self.states, value), top, position, waiting
        if state:
            return state
        cdef Stack pending = new_stack()
        cdef void* current
        self.seen.append(<object>value)
        push(&pending, value)
        try:
            while pending.size:
                top = waiting = pending.size
                current, state = pending.items[top - 1], CLEAN
                if map_get(&self.states, current):
                    pop(&pending)
                    continue
                push_parts((<Interned>current)._parameters, &pending)
                for position in range(top, pending.size):
                    known = map_get(&self.states, pending.items[position])
                    state = max(state, known)
                    pending.items[waiting] = pending.items[position]
                    waiting += not known
                pending.size = waiting
                if waiting == top:
                    state = state if own_references(<object>current) is None else HOLDS
                    map_entry(&self.states, pop(&pending))[0] = state
        finally:
            free_stack(&pending)
        return map_get(&self.states, value)

    cdef tuple references(self, value):
        """Of a value that holds some. A reference is listed once for each part that holds it."""
        cdef list found = [], holders = [value]
        cdef set visited = {value}
        cdef Stack parts
        for holder in holders:
            found += own_references(holder) or ()
            parts = new_stack()
            push_parts((<Interned>holder)._parameters, &parts)
            while parts.size:
                part = <object>pop(&parts)
                if map_get(&self.states, <void*>part) != HOLDS:
                    continue
                if type(part) is REFERENCE:
                    found.append(part)
                elif part not in visited:
                    visited.add(part)
                    holders.append(part)
            free_stack(&parts)
        self.listed[value] = tuple(found)
        return <tuple>self.listed[value]

    cdef inline int add(self, list found, PyObject* value) except -1:
        cdef size_t state = map_get(&self.states, value)
        if state != CLEAN and (state == HOLDS or self.examine(value) == HOLDS):
            found.extend(self.listed.get(<object>value) or self.references(<object>value))
        return 0

    cdef int add_all(self, list found, OpNode* op) except -1:
        """Those in an op's dictionaries, and in the types of the values that it defines."""
        cdef uint32_t index, argument
        cdef BlockNode* block
        self.add(found, op.properties)
        if op.flags & HAS_ATTRIBUTES:
            self.add(found, op_attributes(op))
        for index in range(op.result_count):
            self.add(found, op_results(op)[index].type)
        for index in range(region_count(op)):
            block = op_regions(op)[index].first
            while block != NULL:
                for argument in range(block.argument_count):
                    self.add(found, block.arguments[argument].value.type)
                block = block.next
        return 0


cdef inline int append_to(dict lists, key, item) except -1:
    found = lists.get(key)
    if found is None:
        lists[key] = [item]
    else:
        (<list>found).append(item)
    return 0


cdef bint call_fits(OpNode* call, RegionNode* body) noexcept:
    cdef Span span
    cdef uint32_t index
    if not call_arguments(call, &span):
        return False
    if body.first == NULL:
        return True
    if span.count != body.first.argument_count:
        return False
    for index in range(span.count):
        value = op_operands(call)[span.start + index].value
        if value == NULL or value.type != body.first.arguments[index].value.type:
            return False
    return True


cdef inline bint is_listed_symbol(OpNode* op) noexcept:
    return (
        op_traits(op) & SYMBOL and parent_op(op) != NULL and op_traits(parent_op(op)) & SYMBOL_TABLE
    )


@cython.final
cdef class SymbolScan:
    def __cinit__(
        self, Operation root not None, ReferenceFinder finder=None, bint users=False,
        bint calls=True,
    ):
        self.finder = ReferenceFinder() if finder is None else finder
        self.symbols, self.escaping, self.resolved = [], set(), {}
        self.mentions, self.callees = {}, {}
        self.users, self.calls_in = {} if users else None, {} if calls else None
        cdef OpNode* node = live_op(root)
        cdef bint collecting = PyGC_Disable()  # the many lists would set off full collections
        freeze(node)
        try:
            self.scan(node)
        finally:
            if collecting:
                PyGC_Enable()
            thaw(node)

    cdef int scan(self, OpNode* root) except -1:
        # The context of an op: the symbol that holds it, the nearest table, and whether an op that
        # might be a table lies between. Each holds until the op `end` is reached.
        cdef OpNode* op = root
        cdef OpNode* table = parent_op(root)
        cdef OpNode* end = NULL
        cdef list found = [], outer = []
        cdef tuple path
        cdef bint is_veiled = enclosing_table(root) == NULL
        owner = None
        while table != NULL and not op_traits(table) & SYMBOL_TABLE:
            table = parent_op(table)
        while op != NULL:
            prefetch_after(op)
            while op == end:
                owner, table_address, end_address, is_veiled = outer.pop()
                table, end = <OpNode*><size_t>table_address, <OpNode*><size_t>end_address
            if op_traits(op) & SYMBOL or might_be_table(op):
                outer.append((owner, <size_t>table, <size_t>end, is_veiled))
                # The last op of a block ends where its parent does, which saves climbing.
                if op.next != NULL or op == root or not might_be_table(parent_op(op)) or (
                    op.block.next != NULL or region_count(parent_op(op)) > 1
                ):
                    end = next_op_over(op, root)
                if op != root and is_listed_symbol(op):
                    owner = op_handle(op)
                    self.symbols.append(owner)
            self.finder.add_all(found, op)
            if is_call(op) and self.calls_in is not None:
                self.note_call(op, NULL if is_veiled else table, owner, found)
            for reference in found:
                path = self.resolve(table, reference)
                if op_traits(op) & SYMBOL_TABLE:
                    path += self.resolve(op, reference)
                self.note_uses(op, path, owner)
                for symbol in path:
                    self.escaping.add(symbol)
            if found:
                found = []
            if might_be_table(op):
                is_veiled = not op_traits(op) & SYMBOL_TABLE
                table = table if is_veiled else op
            op = next_op_into(op, root)
        return 0

    cdef tuple resolve(self, OpNode* table, reference):
        cdef dict known = self.resolved.get(<size_t>table)
        if known is None:
            known = self.resolved[<size_t>table] = {}
        cdef tuple path = known.get(reference)
        if path is None:
            path = ()
            for name in (<Interned>reference)._parameters:
                table = find_named(table, <str>name)
                if table != NULL:
                    path += (op_handle(table),)
            known[reference] = path
        return path

    cdef int note_call(self, OpNode* op, OpNode* table, owner, list references) except -1:
        """A callee that the call fits is taken out of `references`, so that it does not escape."""
        call = op_handle(op)
        append_to(self.calls_in, owner, call)
        if callee_symbol(op) == NULL:
            return 0
        reference = <object>callee_symbol(op)
        cdef tuple path = self.resolve(table, reference)
        if len(path) != len((<Interned>reference)._parameters):
            return 0
        cdef Operation callee = path[len(path) - 1]
        cdef RegionNode* body = function_body(callee.node)
        if body != NULL:
            self.callees[call] = callee
            if len(path) == 1 and call_fits(op, body):
                references.remove(reference)
                self.note_uses(op, path, owner)
        return 0

    cdef int note_uses(self, OpNode* op, tuple path, owner) except -1:
        for symbol in path:
            if self.users is not None:
                append_to(self.users, symbol, op_handle(op))
            append_to(self.mentions, owner, symbol)
        return 0


cdef bint has_used_result(OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(op.result_count):
        if op_results(op)[index].first_use != NULL:
            return True
    return False


def unused_symbols(Operation root not None):
    """The symbols that nothing live refers to, without those nested in such a one."""
    cdef SymbolScan scan = SymbolScan(root, calls=False)
    cdef dict needs = scan.mentions  # a symbol, a group or None for the root -> symbols and groups
    cdef dict holders = {}
    cdef set live = {None}
    cdef list pending = [None], unused = []
    cdef Operation symbol, holder
    cdef OpNode* node
    for symbol in scan.symbols:
        holder = op_handle(parent_op(live_op(symbol)))
        while holder is not None and holder not in holders:
            holder = None if holder is root else op_handle(parent_op(holder.node))
        holders[symbol] = holder
        if holder is not None:
            append_to(needs, symbol, holder)
        node = live_op(symbol)
        freeze(node)
        try:
            if not symbol_linkage(node) & DISCARDABLE or has_used_result(node):
                append_to(needs, holder, symbol)
            if symbol_group(node) != NULL:
                append_to(needs, symbol, <object>symbol_group(node))
                append_to(needs, <object>symbol_group(node), symbol)
        finally:
            thaw(node)
    for current in pending:
        for needed in <list>needs.get(current) or ():
            if needed not in live:
                live.add(needed)
                pending.append(needed)
    for symbol in scan.symbols:
        if symbol not in live and holders[symbol] in live:
            unused.append(symbol)
    return unused
