# Part of _op_parser.pyx: the names of values and blocks, and what they stand for.
#
# As in MLIR, a value's name is visible until its region ends, and cannot be shadowed. A use of a
# name that is not visible waits for the next definition of that name, wherever it is.

cdef inline Mention* add_mention(Mentions* mentions) noexcept:
    if mentions.size == mentions.capacity:
        mentions.capacity = mentions.capacity * 2 + 16
        mentions.items = <Mention*>reallocate(mentions.items, mentions.capacity * sizeof(Mention))
    mentions.size += 1
    return &mentions.items[mentions.size - 1]


cdef inline int read_name(Parser parser, char sigil, Mention* mention) except -1:
    """The keys of `12`, `arg12` and `bb12` and short names are odd. Any other is a str's address."""
    cdef const char* start = parser.cursor
    cdef const char* digits = start + 1
    cdef size_t number = 0, family = 1
    cdef char byte
    if start[0] != sigil:
        raise parser.expected("a value, such as %0" if sigil == b"%" else "a block, such as ^bb1")
    if digits[0] == b"a" and digits[1] == b"r" and digits[2] == b"g":
        digits, family = digits + 3, 3
    elif digits[0] == b"b" and digits[1] == b"b":
        digits, family = digits + 2, 5
    cdef const char* stop = digits
    while is_digit(stop[0]):
        number = number * 10 + (stop[0] - 48)
        stop += 1
    mention.position, mention.number = start, 0
    if 0 < stop - digits < 9 and (digits[0] != b"0" or stop - digits == 1) and (
        family == 1 or suffix_name_end(start + 1) == stop
    ):
        mention.key = <void*>(number * 8 + family)
        advance_to(parser, stop)
        return 0
    stop, number = suffix_name_end(start + 1), 0
    if 1 < stop - start <= <Py_ssize_t>sizeof(size_t):
        for byte in start[1:stop - start]:
            number = number << 8 | <unsigned char>byte
        mention.key = <void*>(number * 8 + 7)
        advance_to(parser, stop)
    else:
        name = parser.name_of(parser.parse_suffix_name())
        mention.key = <void*>name
    return 0


cdef inline int read_value_name(Parser parser, Mention* mention) except -1:
    read_name(parser, b"%", mention)
    if parser.cursor[0] == b"#" and is_digit(parser.cursor[1]):
        parser.cursor += 1
        mention.number = <uint32_t>parser.parse_count(UINT32_MAX)
    return 0


cdef str name_text(Parser parser, const char* sigil):
    return parser.name_of(Span(sigil + 1, suffix_name_end(sigil + 1) - sigil - 1))


cdef str quoted(Parser parser, const char* sigil):
    return f"'{chr(sigil[0])}{name_text(parser, sigil)[:80]}'"


cdef int read_result_names(Parser parser) except -1:
    """A result's `number` is the size of its group."""
    cdef Mention* mention
    while True:
        mention = add_mention(&parser.results)
        read_name(parser, b"%", mention)
        mention.number = 1
        if accept(parser, b":"):
            mention.number = <uint32_t>parser.parse_count(UINT32_MAX)
            if mention.number == 0:
                raise parser.error(mention.position, "a name stands for one result at least")
        if not accept(parser, b","):
            return expect(parser, b"=")


cdef int bind_results(Parser parser, Header* header, OpNode* op) except -1:
    cdef size_t index
    cdef uint64_t count = 0
    cdef Mention* names = parser.results.items
    for index in range(header.result_base, parser.results.size):
        count += names[index].number
    if count != op.result_count:
        raise parser.error(
            names[header.result_base].position,
            f"the op has {op.result_count} results, but there are names for {count}",
        )
    cdef ValueNode* value = op_results(op)
    for index in range(header.result_base, parser.results.size):
        bind(parser, &names[index], value, names[index].number)
        value += names[index].number
    return 0


cdef inline size_t* numbered_entry(Parser parser, void* key) noexcept:
    """NULL unless the name is a number, and the text is long enough to have so many values."""
    cdef size_t number = <size_t>key // 8
    if <size_t>key % 8 != 1 or number > <size_t>(parser.end - parser.start) // 32:
        return NULL
    while parser.numbered.size <= number:
        push(&parser.numbered, NULL)
    return <size_t*>&parser.numbered.items[number]


cdef int bind(Parser parser, Mention* name, ValueNode* first, uint32_t count) except -1:
    cdef size_t* entry = numbered_entry(parser, name.key)
    if entry == NULL:
        entry = map_entry(&parser.defined, name.key)
    if entry[0]:
        raise parser.error(name.position, f"redefinition of {quoted(parser, name.position)}")
    if parser.binding_count == parser.binding_capacity:
        parser.binding_capacity = parser.binding_capacity * 2 + 64
        parser.bindings = <Binding*>reallocate(
            parser.bindings, parser.binding_capacity * sizeof(Binding)
        )
    parser.bindings[parser.binding_count] = Binding(name.key, first, count)
    parser.binding_count += 1
    entry[0] = parser.binding_count
    if parser.keep_names:
        set_name(first, &first.flags, name_text(parser, name.position))
    cdef size_t waiting = map_remove(&parser.undefined, name.key)
    cdef ForwardUse* forward
    while waiting:
        forward = &parser.forward_uses[waiting - 1]
        resolve_operand(parser, forward.use, &forward.mention, forward.type)
        forward.use, waiting = NULL, forward.next
    return 0


cdef void unbind_from(Parser parser, size_t base) noexcept:
    cdef size_t* entry
    while parser.binding_count > base:
        parser.binding_count -= 1
        entry = numbered_entry(parser, parser.bindings[parser.binding_count].key)
        if entry == NULL:
            map_remove(&parser.defined, parser.bindings[parser.binding_count].key)
        else:
            entry[0] = 0


cdef inline int resolve_operand(Parser parser, Use* use, Mention* name, PyObject* type) except -1:
    cdef size_t* entry = numbered_entry(parser, name.key)
    cdef size_t found = map_get(&parser.defined, name.key) if entry == NULL else entry[0]
    if not found:
        await_definition(parser, use, name, type)
        return 0
    cdef Binding* binding = &parser.bindings[found - 1]
    if name.number >= binding.count or binding.first[name.number].type != type:
        raise mismatch(parser, name, binding, <Type>type)
    set_use(use, &binding.first[name.number])
    return 0


cdef object mismatch(Parser parser, Mention* name, Binding* binding, Type expected):
    spelled = quoted(parser, name.position)
    if name.number >= binding.count:
        return parser.error(name.position, f"{spelled} has no result #{name.number}")
    actual = <Type>binding.first[name.number].type
    return parser.error(
        name.position,
        f"{spelled} has type '{str(actual)[:200]}', but is used as '{str(expected)[:200]}'",
    )


cdef void await_definition(Parser parser, Use* use, Mention* name, PyObject* type) noexcept:
    if parser.forward_count == parser.forward_capacity:
        parser.forward_capacity = parser.forward_capacity * 2 + 16
        parser.forward_uses = <ForwardUse*>reallocate(
            parser.forward_uses, parser.forward_capacity * sizeof(ForwardUse)
        )
    cdef size_t* last = map_entry(&parser.undefined, name.key)
    Py_XINCREF(type)
    parser.forward_uses[parser.forward_count] = ForwardUse(use, type, name[0], last[0])
    parser.forward_count += 1
    last[0] = parser.forward_count


cdef int check_forward_uses(Parser parser) except -1:
    cdef const char* first = parser.end
    cdef size_t index
    for index in range(parser.forward_count):
        if parser.forward_uses[index].use != NULL:
            first = min(first, parser.forward_uses[index].mention.position)
    if first != parser.end:
        raise parser.error(first, f"use of undeclared value {quoted(parser, first)}")
    return 0


# Blocks

cdef inline bint is_started(BlockNode* block) noexcept:
    return block.scratch


cdef inline void start_block(Frame frame, BlockNode* block) noexcept:
    block.scratch, frame.block = True, block
    push(&frame.blocks, block)


cdef BlockNode* block_named(Frame frame, Mention* name) noexcept:
    cdef size_t* entry = map_entry(&frame.labels, name.key)
    if not entry[0]:
        entry[0] = <size_t>new_block()
        push(&frame.awaited, <void*>entry[0])
        push(&frame.awaited, <void*>name.position)
    return <BlockNode*>entry[0]


cdef int check_labels(Parser parser, Frame frame) except -1:
    cdef size_t index
    cdef const char* position
    for index in range(0, frame.awaited.size, 2):
        if not is_started(<BlockNode*>frame.awaited.items[index]):
            position = <const char*>frame.awaited.items[index + 1]
            raise parser.error(position, f"this region has no block {quoted(parser, position)}")
    frame.awaited.size = 0
    return 0


cdef int read_label(Parser parser) except -1:
    cdef Mention name
    read_name(parser, b"^", &name)
    cdef BlockNode* block = block_named(parser.frame, &name)
    if is_started(block):
        raise parser.error(name.position, f"redefinition of {quoted(parser, name.position)}")
    start_block(parser.frame, block)
    if parser.keep_names:
        set_name(block, &block.flags, name_text(parser, name.position))
    if accept(parser, b"(") and not accept(parser, b")"):
        while True:
            read_name(parser, b"%", &name)
            expect(parser, b":")
            type = parser.parse_type()
            add_argument(parser, &name, type, parser.parse_trailing_location())
            if not accept(parser, b","):
                break
        expect(parser, b")")
    return expect(parser, b":")


cdef int add_argument(Parser parser, Mention* name, Type type, object location) except -1:
    cdef Place place = Place(NULL, 0, 0)
    cdef BlockNode* block = parser.frame.block
    if location is None:
        parser.locate(name.position, &place.line, &place.column)
        place.base = <PyObject*>parser.filename
    if isinstance(location, Location):
        place = place_of(<Location>location)
    cdef ValueNode* argument = insert_argument(block, block.argument_count, type, place)
    if isinstance(location, LocationAlias):
        push(&parser.deferred, <void*>(<size_t>argument | 1))
        push(&parser.deferred, <void*>location)
    return bind(parser, name, argument, 1)
