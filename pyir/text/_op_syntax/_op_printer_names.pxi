# Part of _op_printer.pyx: names every value and block, as MLIR does.
#
# A region is named whole before those nested in it, and the last of those first. In custom form
# each goes on from where its parent stopped, so siblings reuse names; in generic form none does.

cdef enum:
    NUMBER, ARGUMENT, BLOCK, SPELLED

cdef enum:
    MOST_RECENT = 4


cdef struct Label:
    void* node
    uint32_t style
    uint32_t number       # if SPELLED, the index of the spelling
    uint32_t member       # `%5#member`
    uint32_t group_size   # `%5:group_size`


cdef struct Counters:
    size_t value
    size_t argument
    size_t conflict


@cython.final
@cython.internal
cdef class Names:
    cdef bint is_generic, ignores_given
    # Whether a spelled name might look like a numbered one. Then all names are spelled and checked.
    cdef bint is_careful
    cdef bint needs_care
    cdef Label* labels
    cdef size_t count, capacity
    cdef PointerMap positions   # made only if Python has overwritten a node's `scratch`
    cdef Counters next
    cdef list spellings
    cdef set taken
    cdef list scope             # what is in `taken`, in order
    cdef dict reserved          # the given names of this region's values, by address
    cdef dict constants         # the names suggested for constants
    cdef Stack pending          # for each region: itself, the counters, and the size of `scope`

    def __dealloc__(self):
        deallocate(self.labels)
        free_map(&self.positions)
        free_stack(&self.pending)


cdef Names new_names(bint is_generic, bint ignores_given):
    cdef Names names = Names.__new__(Names)
    names.is_generic, names.ignores_given, names.constants = is_generic, ignores_given, {}
    return names


cdef dict recent_names = {}
cdef unsigned long long named_at = 0


cdef Names names_around(void* root, bint is_generic, bint is_mid_edit):
    """The names in a function, kept until any IR is edited so that printing each op is linear.

    An edit is counted when it starts, so what a listener sees in the middle of one is not kept.
    """
    global named_at
    cdef unsigned long long edits = edit_count()
    if named_at != edits or is_mid_edit:
        forget_names()
        named_at = edits
    key = <size_t>root * 2 + is_generic
    cdef Names names = recent_names.pop(key, None)
    if names is None:
        names = new_names(is_generic, False)
        name_all(names, root)
        names.constants = names.taken = names.scope = None
    if is_mid_edit or edit_count() != edits:
        return names
    if tagged_block(root) != NULL or region_count(<OpNode*>root):
        recent_names[key] = names
        if len(recent_names) > MOST_RECENT:
            del recent_names[next(iter(recent_names))]
    return names


def forget_names(*_):
    """Drop the names that were kept, as when a new class may suggest others."""
    recent_names.clear()


cdef inline Label* find_label(Names names, void* node, uint32_t scratch) noexcept:
    if scratch < names.count and names.labels[scratch].node == node:
        return &names.labels[scratch]
    return look_up_label(names, node)


cdef Label* look_up_label(Names names, void* node) noexcept:
    cdef size_t index
    for index in range(names.positions.size, names.count):
        map_entry(&names.positions, names.labels[index].node)[0] = index + 1
    index = map_get(&names.positions, node)
    return &names.labels[index - 1] if index else NULL


cdef inline uint32_t add_label(Names names, void* node, Label label) noexcept:
    if names.count == names.capacity:
        names.capacity = names.capacity * 2 + 64
        names.labels = <Label*>reallocate(names.labels, names.capacity * sizeof(Label))
    label.node = node
    names.labels[names.count] = label
    names.count += 1
    return names.count - 1


cdef int name_all(Names names, void* root) except -1:
    """Name what is in an op or a tagged block, and the op's results."""
    cdef Stack* pending = &names.pending
    cdef size_t scope_size
    cdef Counters inherited
    names.count = pending.size = 0
    names.next, names.needs_care = Counters(0, 0, 0), False
    names.spellings, names.taken, names.scope, names.reserved = [], set(), [], {}
    if tagged_block(root) != NULL:
        name_blocks(names, tagged_block(root))
    else:
        if names.is_careful:
            skip_given_numbers(names, <OpNode*>root)
            reserve_results(names, <OpNode*>root)
        name_results(names, <OpNode*>root)
        queue_regions(names, <OpNode*>root)
        share_scope(names, 0)
    while pending.size and (names.is_careful or not names.needs_care):
        scope_size = <size_t>pop(pending)
        inherited.conflict = <size_t>pop(pending)
        inherited.argument = <size_t>pop(pending)
        inherited.value = <size_t>pop(pending)
        if not names.is_generic:
            names.next = inherited
        while <size_t>len(names.scope) > scope_size:
            names.taken.discard(names.scope.pop())
        PyErr_CheckSignals()
        name_blocks(names, <BlockNode*>pop(pending))
    if names.needs_care and not names.is_careful:
        names.is_careful = True
        name_all(names, root)
    return 0


cdef inline void queue_regions(Names names, OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(region_count(op)):
        if op_regions(op)[index].first != NULL:
            push(&names.pending, op_regions(op)[index].first)
            for _ in range(4):
                push(&names.pending, NULL)


cdef void share_scope(Names names, size_t start) noexcept:
    """Let the regions queued since `start` go on from here."""
    cdef size_t* entry = <size_t*>names.pending.items + start
    for _ in range((names.pending.size - start) // 5):
        entry[1], entry[2], entry[3] = names.next.value, names.next.argument, names.next.conflict
        entry[4] = len(names.scope)
        entry += 5


cdef int name_blocks(Names names, BlockNode* entry) except -1:
    cdef size_t queued = names.pending.size
    cdef uint32_t number = 0, index
    cdef BlockNode* block = entry
    cdef OpNode* op
    cdef ValueNode* argument
    cdef dict block_names = reserve_names(names, entry) if names.is_careful else None
    cdef tuple hints = None if names.is_generic else argument_hints(entry)
    while block != NULL:
        names.needs_care |= block.flags & NAMED and not names.ignores_given
        if block_names:
            block.scratch = add_label(names, block, spelled(names, block_names[<size_t>block]))
        else:
            block.scratch = add_label(names, block, Label(NULL, BLOCK, number, 0, 1))
        for index in range(block.argument_count):
            argument = &block.arguments[index].value
            hint = hints[index] if hints is not None and index < <size_t>len(hints) else None
            label = choose_label(names, argument, hint, ARGUMENT if block == entry else NUMBER)
            argument.scratch = add_label(names, argument, label)
        op, hints = block.first, None
        while op != NULL:
            prefetch_after(op)
            if op.result_count:
                name_results(names, op)
            queue_regions(names, op)
            op = op.next
        block, number = block.next, number + 1
    share_scope(names, queued)
    return 0


cdef inline int name_results(Names names, OpNode* op) except -1:
    """A result with a name starts a group, which takes in the nameless ones after it."""
    cdef tuple hints = None
    cdef uint32_t index, member
    cdef size_t first = names.count
    cdef ValueNode* value
    cdef Label label = Label(NULL, NUMBER, 0, 0, 1)
    if not names.is_generic and (<OpInfo>op.info).schema is not None:
        hints = result_hints(names, op)
    for index in range(op.result_count):
        value = &op_results(op)[index]
        hint = hints[index] if hints is not None and index < <size_t>len(hints) else None
        if index == 0 or hint is not None or (value.flags & NAMED and not names.ignores_given):
            label = choose_label(names, value, hint, NUMBER)
        else:
            label.member += 1
        value.scratch = add_label(names, value, label)
    member = 0
    for index in reversed(range(op.result_count if op.result_count > 1 else 0)):
        member = member or names.labels[first + index].member + 1
        names.labels[first + index].group_size = member
        if names.labels[first + index].member == 0:
            member = 0
    return 0


cdef inline Label choose_label(Names names, ValueNode* value, object hint, uint32_t style) except *:
    cdef size_t* counter = &names.next.argument if style == ARGUMENT else &names.next.value
    if value.flags & NAMED and not names.ignores_given:
        names.needs_care = True
        if (given := names.reserved.pop(<size_t>value, None)) is not None:
            return spelled(names, given)
    if hint is not None:
        names.needs_care |= strncmp(<bytes>hint, "%arg", 4) == 0
        return spelled(names, take_unique(names, hint))
    if names.is_careful:
        return spelled(names, take_numbered(names, b"%arg" if style == ARGUMENT else b"%", counter))
    counter[0] += 1
    return Label(NULL, style, counter[0] - 1, 0, 1)


cdef Label spelled(Names names, bytes spelling) except *:
    names.spellings.append(spelling)
    return Label(NULL, SPELLED, len(names.spellings) - 1, 0, 1)


cdef bytes take(Names names, bytes spelling):
    names.taken.add(spelling)
    names.scope.append(spelling)
    return spelling


cdef bytes take_numbered(Names names, bytes prefix, size_t* counter):
    while True:
        spelling = PyBytes_FromFormat("%s%zu", <const char*>prefix, counter[0])
        counter[0] += 1
        if spelling not in names.taken:
            return take(names, spelling)


cdef bytes take_unique(Names names, bytes spelling):
    if spelling in names.taken:
        return take_numbered(names, spelling + b"_", &names.next.conflict)
    return take(names, spelling)


cdef bytes sanitized(bytes sigil, str name):
    """Bytes that no name can hold become hexadecimal, and only a number starts with a digit."""
    if name.isascii() and name.isidentifier():
        return sigil + name.encode()
    cdef bytearray spelling = bytearray(sigil)
    cdef bytes encoded = name.encode("utf-8", "surrogatepass")
    cdef unsigned char byte
    for byte in encoded:
        if 48 <= byte <= 57 or 97 <= byte | 32 <= 122 or byte in b"$._-":
            spelling.append(byte)
        else:
            spelling += b"_" if byte == b" " else b"%X" % byte
    if spelling[1:2].isdigit() and not encoded.isdigit():
        spelling[1:1] = b"_"
    return bytes(spelling)


# Names that were given, which come before all others in their region

cdef inline str given_name(void* node, uint32_t flags):
    return <str>get_name(node) if flags & NAMED else None


cdef int reserve(Names names, ValueNode* value) except -1:
    name = given_name(value, value.flags)
    if not name:
        return 0
    spelling = sanitized(b"%", name)
    if spelling not in names.taken or not spelling[1:].isdigit():
        names.reserved[<size_t>value] = take_unique(names, spelling)
    return 0


cdef int skip_given_number(Names names, ValueNode* value) except -1:
    cdef str name = given_name(value, value.flags)
    if name is None:
        return 0
    digits = name.removeprefix("arg")
    cdef size_t* counter = &names.next.argument if name.startswith("arg") else &names.next.value
    if digits.isascii() and digits.isdigit() and len(digits) < 10:
        counter[0] = max(counter[0], <size_t>int(digits) + 1)
    return 0


cdef int skip_given_numbers(Names names, OpNode* root) except -1:
    """Number new values after those that are called `%7` or `%arg7`, at any depth."""
    cdef OpNode* op = root
    cdef BlockNode* block
    cdef uint32_t region, index
    while op != NULL:
        for index in range(op.result_count):
            skip_given_number(names, &op_results(op)[index])
        for region in range(region_count(op)):
            block = op_regions(op)[region].first
            while block != NULL:
                for index in range(block.argument_count):
                    skip_given_number(names, &block.arguments[index].value)
                block = block.next
        op = next_op_into(op, root)
    return 0


cdef int reserve_results(Names names, OpNode* op) except -1:
    cdef uint32_t index
    for index in range(op.result_count):
        reserve(names, &op_results(op)[index])
    return 0


cdef dict reserve_names(Names names, BlockNode* entry):
    """Reserve the given names of a region's values, and return those of its blocks by address."""
    cdef BlockNode* block = entry
    cdef OpNode* op
    cdef uint32_t index
    cdef dict wanted = {}
    while block != NULL:
        name = given_name(block, block.flags)
        wanted[<size_t>block] = sanitized(b"^", name) if name else None
        for index in range(block.argument_count):
            reserve(names, &block.arguments[index].value)
        op = block.first
        while op != NULL:
            reserve_results(names, op)
            op = op.next
        block = block.next
    return unique_block_names(wanted)


cdef dict unique_block_names(dict wanted):
    cdef set avoided = set(wanted.values()), used = set()
    cdef dict chosen = {}
    cdef size_t number = 0, conflict = 0
    for position, (address, name) in enumerate(wanted.items()):
        spelling = name
        while spelling is None or spelling in used or (spelling != name and spelling in avoided):
            if name is None or name[1:].isdigit():
                number = max(number, <size_t>position)
                spelling, number = b"^bb%d" % number, number + 1
            else:
                spelling, conflict = name + b"_%d" % conflict, conflict + 1
        used.add(spelling)
        chosen[address] = spelling
    return chosen


# Names that ops suggest

cdef tuple spelled_hints(object hints):
    """For each value, None or its name with the sigil."""
    if hints is None:
        return None
    cdef list spellings = []
    for hint in (hints,) if isinstance(hints, str) else hints:
        if hint is not None and not isinstance(hint, str):
            raise TypeError(f"a suggested name is a str or None, not {type(hint).__name__}")
        name = f"_{hint}" if hint and hint.isdigit() else hint
        spellings.append(sanitized(b"%", str(name)) if name else None)
    return tuple(spellings)


cdef tuple result_hints(Names names, OpNode* op):
    cdef Syntax syntax = syntax_for(op)
    if syntax is None or syntax.result_names is None or not op.result_count:
        return None
    cdef bint is_fixed = not callable(syntax.result_names)
    key = None
    if is_fixed:
        key = syntax
    elif op_traits(op) & CONSTANT_LIKE and op_attributes(op) == <PyObject*>EMPTY_DICTIONARY:
        key = (syntax, <object>op.properties, <object>op_results(op).type)
    hints = names.constants.get(key, names)
    if hints is not names:
        return <tuple>hints
    if is_fixed:
        hints = spelled_hints(syntax.result_names)
    elif fits_fields(op, syntax):
        hints = spelled_hints(syntax.result_names(op_handle(op)))
    else:
        return None
    if key is not None:
        names.constants[key] = hints
    return <tuple>hints


cdef tuple argument_hints(BlockNode* entry):
    if entry.region == NULL or not entry.argument_count:
        return None
    cdef OpNode* op = entry.region.owner
    cdef Syntax syntax = syntax_for(op)
    if syntax is None or syntax.argument_names is None or not fits_fields(op, syntax):
        return None
    return spelled_hints(syntax.argument_names(op_handle(op), region_handle(entry.region)))


# Names in pickles, which keep them apart from the text so that they come back unchanged

cdef int exchange_names(Operation root, dict names, bint restore) except -1:
    """Number each op's results and then its blocks, each before its arguments, in pre-order."""
    cdef OpNode* top = live_op(root)
    cdef OpNode* op = top
    cdef BlockNode* block
    cdef uint32_t region, index
    cdef size_t position = 0
    cdef ValueNode* value
    freeze(top)
    try:
        while op != NULL:
            for index in range(op.result_count):
                value = &op_results(op)[index]
                exchange_name(value, &value.flags, &position, names, restore)
            for region in range(region_count(op)):
                block = op_regions(op)[region].first
                while block != NULL:
                    exchange_name(block, &block.flags, &position, names, restore)
                    for index in range(block.argument_count):
                        value = &block.arguments[index].value
                        exchange_name(value, &value.flags, &position, names, restore)
                    block = block.next
            op = next_op_into(op, top)
        return 0
    finally:
        thaw(top)
        settle()


cdef inline int exchange_name(
    void* node, uint32_t* flags, size_t* position, dict names, bint restore
) except -1:
    if restore:
        name = <str?>names[position[0]] if position[0] in names else None
        set_name(node, flags, name)
    elif flags[0] & NAMED:
        names[position[0]] = given_name(node, flags[0])
    position[0] += 1
    return 0


def given_names(Operation op not None):
    """The names of the values and blocks in an op, by their positions."""
    names = {}
    exchange_names(op, names, False)
    return names


def restore_names(Operation op not None, dict names not None):
    """Give back the names that `given_names` took from an equivalent op."""
    if names:
        exchange_names(op, names, True)
