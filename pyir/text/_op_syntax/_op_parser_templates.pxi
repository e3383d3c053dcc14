# Part of _op_parser.pyx: reads an op without running its syntax, if its text has been seen before.
#
# An op's text is one segment, or several with regions between them. A segment that ends its line
# is looked up, without its `%` and `^` names, under the segment before it. A template says what the
# syntax made of that text, with the names by their positions. If a later segment is new, the
# syntax runs from the op's start after all, and steps over the regions that have been read.

cdef enum:
    MOST_MENTIONS = 64  # one bit for each
    MOST_SEGMENTS = 8


@cython.final
@cython.internal
@cython.no_gc
cdef class Template:
    cdef bytes key
    cdef OpKind kind
    cdef bint opens_region
    cdef tuple inputs         # the types of the operands, or of the region's arguments
    cdef Stack mentions       # the position of the name of each of those, then of each successor
    cdef tuple outputs
    cdef DictionaryAttr properties, attributes
    cdef list regions

    def __dealloc__(self):
        free_stack(&self.mentions)


cdef inline const char* next_sigil(const char* start, char sigil, const char* stop) noexcept:
    cdef const char* found = <const char*>memchr(start, sigil, stop - start)
    return stop if found == NULL else found


cdef int scan_segment(Parser parser, void* earlier, const char* start) except -1:
    """Note the key, the names and the end of the segment at `start`. Its end may be NULL."""
    cdef const char* resume = parser.token_end
    cdef const char* cursor = parser.cursor
    parser.cursor = start
    cdef const char* stop = guess_signature_end(parser)
    cdef const char* label = NULL if stop == NULL else next_sigil(start, b"^", stop)
    cdef const char* sigil
    cdef char* key = parser.key + sizeof(void*)
    memcpy(parser.key, &earlier, sizeof(void*))
    while stop != NULL:
        if label < start:
            label = next_sigil(start, b"^", stop)
        sigil = next_sigil(start, b"%", label)
        memcpy(key, start, sigil + 1 - start)
        key += sigil - start
        if sigil == stop:
            break
        key, start = key + 1, scan_name(parser, sigil)
        if start == NULL or start > stop:
            stop = NULL
    parser.key_size, parser.segment_end = key - parser.key, stop
    parser.cursor, parser.token_end = cursor, resume
    return 0


cdef inline const char* scan_name(Parser parser, const char* sigil) except? NULL:
    """Where the name ends, or NULL if it is none: the sigil may be inside a string."""
    if not continues_identifier(sigil[1]):
        return NULL
    cdef Mention* mention = add_mention(&parser.scanned)
    parser.cursor = sigil
    read_name(parser, sigil[0], mention)
    cdef const char* position = parser.token_end
    if sigil[0] == b"%" and position[0] == b"#" and is_digit(position[1]):
        position += 1
        while is_digit(position[0]) and mention.number < 100000000:
            mention.number, position = mention.number * 10 + (position[0] - 48), position + 1
    return position


cdef inline Template known_template(Parser parser):
    if parser.segment_end == NULL:
        return None
    cdef PyObject* known = parser.recall(TEMPLATE_SPAN, parser.key, parser.key_size)
    return None if known == NULL else <Template>known


cdef inline bint ends_op(Parser parser) except -1:
    """Whether what follows the end of a segment cannot be more of the same op."""
    cdef const char* next = parser.cursor
    if next[0] == b"%":
        next = suffix_name_end(next + 1)
        return (next[0] == b" " and next[1] == b"=") or not at_operand(parser)
    if next[0] == b"}" or parser.token_end[0] == b" ":  # a location
        return True
    if next[0] == b"^" or next[0] == b'"':
        return not at_successor(parser) if next[0] == b"^" else at_generic_op(parser)
    cdef Span name = parser.peek_identifier()
    return memchr(next, 46, name.length) != NULL or (
        parser.recall(CUSTOM_NAME_SPAN, next, name.length) != NULL
    )


cdef inline bint enter_template(Parser parser, Template template, size_t base) except -1:
    """Step over the segment that was scanned, unless it needs a closer look."""
    cdef const char* resume = parser.token_end
    cdef const char* cursor = parser.cursor
    cdef size_t index
    cdef bint applies
    advance_to(parser, parser.segment_end)
    if template.opens_region:
        applies = parser.cursor[0] != b"}"
        for index in range(template.mentions.size):
            applies &= mention_at(parser, template, base, index).number == 0
        parser.cursor = parser.segment_end - 1
    else:
        applies = ends_op(parser)
    if not applies:
        parser.cursor, parser.token_end = cursor, resume
    return applies


cdef inline Mention* mention_at(
    Parser parser, Template template, size_t base, size_t index
) noexcept:
    return &parser.scanned.items[base + <size_t>template.mentions.items[index]]


cdef int apply_template(Parser parser, Template template, Header* header, Frame frame) except -1:
    """Open the region or make the op. `frame` is None until the op has a region."""
    cdef size_t index, base = header.scan_base, count = len(template.inputs)
    if not template.opens_region:
        for index in range(count):
            add_mention(&parser.operands)[0] = mention_at(parser, template, base, index)[0]
        for index in range(count, template.mentions.size):
            label = mention_at(parser, template, base, index)
            push(&parser.targets, block_named(parser.frame, label))
        return build_custom(parser, header, template, frame)
    if frame is None:
        frame = Frame.__new__(Frame)
        frame.header, frame.kind, frame.is_custom = header[0], template.kind, True
    frame.template = template
    open_region(parser, frame, count != 0)
    for index in range(count):
        type = <Type>template.inputs[index]
        add_argument(parser, mention_at(parser, template, base, index), type, None)
    return 0


cdef int read_custom(Parser parser, Header* header) except -1:
    scan_segment(parser, <void*>parser.frame.default_dialect, parser.cursor)
    cdef Template template = known_template(parser)
    if template is not None and enter_template(parser, template, header.scan_base):
        return apply_template(parser, template, header, None)
    cdef Frame frame = Frame.__new__(Frame)
    frame.header, frame.kind, frame.is_custom = header[0], read_custom_name(parser), True
    keep_key(parser, frame)
    return start_custom(parser, frame)


cdef int resume_custom(Parser parser, Frame frame) except -1:
    """Go on after a region."""
    cdef Template template = None
    if frame.template is not None:
        push(&frame.region_ends, <void*>parser.token_end)
        scan_segment(parser, <void*>frame.template, parser.token_end)
        template = known_template(parser) if frame.values is None else None
        if template is not None and enter_template(parser, template, frame.header.scan_base):
            return apply_template(parser, template, &frame.header, frame)
        keep_key(parser, frame)
    if frame.values is not None:
        return continue_custom(parser, frame)
    advance_to(parser, frame.header.position)
    advance_to(parser, parser.cursor + parser.peek_identifier().length)
    return start_custom(parser, frame)


# Recording

cdef inline int keep_key(Parser parser, Frame frame) except -1:
    frame.template, frame.segment_end = None, parser.segment_end
    if parser.segment_end != NULL and frame.kind.syntax.is_self_contained:
        frame.key = parser.key[:parser.key_size]
    return 0


cdef int position_of(Parser parser, Frame frame, Mention* mention) noexcept:
    """Find a name among those that were scanned, and mark it. -1 if it is not there."""
    cdef size_t index
    cdef Mention* scanned = parser.scanned.items + frame.header.scan_base
    for index in range(min(parser.scanned.size - frame.header.scan_base, <size_t>MOST_MENTIONS)):
        if scanned[index].position == mention.position and scanned[index].number == mention.number:
            frame.understood |= <uint64_t>1 << index
            return index
    return -1


cdef bint list_mention(Parser parser, Frame frame, Template template, Mention* mention) noexcept:
    cdef int position = position_of(parser, frame, mention)
    push(&template.mentions, <void*><size_t>position)
    return position >= 0


cdef inline bint may_record(Parser parser, Frame frame, const char* end) noexcept:
    return (
        frame.key is not None and end == frame.segment_end
        and parser.scanned.size - frame.header.scan_base < MOST_MENTIONS
        and frame.region_count < MOST_SEGMENTS
    )


cdef Template recorded(Parser parser, Frame frame, Template template):
    """Remember it, unless something that looks like a name is part of the meaning."""
    cdef size_t count = parser.scanned.size - frame.header.scan_base
    if frame.understood != (<uint64_t>1 << count) - 1:
        return None
    cdef PyObject* known = parser.recall(TEMPLATE_SPAN, frame.key, len(frame.key))
    if known != NULL:
        return <Template>known if (<Template>known).opens_region == template.opens_region else None
    template.key, template.kind = frame.key, frame.kind
    parser.remember(TEMPLATE_SPAN, template.key, len(template.key), template)
    return template


cdef Template region_template(Parser parser, Frame frame, tuple names, tuple types):
    cdef Template template = Template.__new__(Template)
    cdef ValueName name
    template.opens_region, template.inputs = True, types
    for name in names:
        if name.location is not None or not list_mention(parser, frame, template, &name.mention):
            return None
    for items in frame.values:
        for item in <tuple>items if type(items) is tuple else ():
            if type(item) is ValueName:
                position_of(parser, frame, &(<ValueName>item).mention)
    return recorded(parser, frame, template)


cdef int record_op(Parser parser, Frame frame, Template template, list edges) except -1:
    cdef size_t index
    cdef ParsedEdge edge
    # Results that come from an alias are counted as they are read.
    if not may_record(parser, frame, parser.token_end) or len(template.outputs) > len(frame.key):
        return 0
    for index in range(frame.header.operand_base, parser.operands.size):
        if not list_mention(parser, frame, template, &parser.operands.items[index]):
            return 0
    for edge in edges:
        if not list_mention(parser, frame, template, &edge.label):
            return 0
    recorded(parser, frame, template)
    return 0
