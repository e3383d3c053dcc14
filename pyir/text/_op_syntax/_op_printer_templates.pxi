# Part of _op_printer.pyx: writes an op without running its syntax, if one of its shape has been.
#
# While a syntax runs, a template records the text, and what in it differs between ops of a shape.

cdef enum:  # what follows a stretch of text, and what its number says
    AN_OPERAND     # its index
    AN_ARGUMENT    # of an entry block: its index, and the region's in the upper half
    A_SUCCESSOR    # its index
    A_NEW_LINE
    AN_ALIAS       # the index of a value that the printer left a hole for, and its style
    A_REGION       # its index, and the two flags of `open_region`
    THE_END

cdef enum:
    SUITS = 1  # the value of a shape that has a custom form; from 2 on, it also has a template
    MOST_RECORDED = 64  # operands, successors, regions or arguments
    LONGEST_RECORDED = 4096


cdef struct Part:
    uint32_t text_end
    uint32_t kind
    size_t number


@cython.final
@cython.internal
@cython.no_gc
cdef class Template:
    cdef Buffer text
    cdef Part* parts
    cdef size_t count, capacity
    cdef list aliased
    cdef size_t shape
    cdef size_t copied, copied_holes  # how much of the printer's output has been dealt with

    def __dealloc__(self):
        deallocate(self.parts)


cdef bint start_custom(Printer printer, OpNode* op, Syntax syntax, str default_dialect) except -1:
    """Write the op up to its first region, unless it has no custom form."""
    if op.flags & HAS_CONTROL and not has_plain_control(op, syntax):
        return False
    cdef size_t shape = find_shape(&printer.shapes, op, <void*><size_t>(op == printer.root))
    cdef size_t known = shape_value(&printer.shapes, shape)[0]
    if not (known and syntax.suits_by_shape) and not suits_syntax(op, syntax, printer.is_valid):
        return False
    if syntax.short_name is not None and syntax.dialect == default_dialect:
        write_text(printer, syntax.short_name)
    else:
        write_text(printer, (<OpInfo>op.info).encoded_name)
    if known > SUITS:
        replay(printer, op, syntax, <Template>printer.templates[known - SUITS - 1], None)
        return True
    shape_value(&printer.shapes, shape)[0] = SUITS
    cdef Frame frame = Frame.__new__(Frame)
    frame.op, frame.syntax = op, syntax
    # A format is quick, so it is worth a template only once its shape has come twice.
    if syntax.is_self_contained and (known or syntax.has_hooks):
        if op.operand_count + edge_count(op) + region_count(op) <= MOST_RECORDED:
            frame.draft = Template.__new__(Template)
            frame.draft.text, frame.draft.aliased, frame.draft.shape = Buffer(), [], shape
    continue_custom(printer, frame)
    return True


cdef int replay(
    Printer printer, OpNode* op, Syntax syntax, Template template, Frame frame
) except -1:
    """Go on until a region opens or the op is complete. `frame` is None before the first region."""
    cdef Part* part = &template.parts[0 if frame is None else frame.next_step]
    cdef size_t start = 0 if frame is None else part[-1].text_end, number
    while True:
        write_bytes(printer, template.text.data + start, part.text_end - start)
        start, number = part.text_end, part.number
        if part.kind == AN_OPERAND:
            write_value(printer, op_operands(op)[number].value)
        elif part.kind == THE_END:
            return end_op(printer, op)
        elif part.kind == AN_ARGUMENT:
            write_value(
                printer, &op_regions(op)[number >> 16].first.arguments[number & 0xFFFF].value
            )
        elif part.kind == A_SUCCESSOR:
            write_block_name(printer, op_edges(op)[number].target)
        elif part.kind == A_NEW_LINE:
            write_newline(printer)
        elif part.kind == AN_ALIAS:
            printer.repeat_hole(<Interned>template.aliased[number // 8], number % 8)
        else:
            break
        part += 1
    if frame is None:
        frame = Frame.__new__(Frame)
        frame.op, frame.syntax, frame.template = op, syntax, template
    frame.next_step = part + 1 - template.parts
    return open_region(printer, frame, &op_regions(op)[number // 4], number & 2, number & 1)


# Recording

cdef inline void resume_recording(Printer printer, Frame frame) noexcept:
    if frame.draft is not None:
        printer.recording = frame
        frame.draft.copied, frame.draft.copied_holes = printer.size, printer.holes.size


cdef inline void stop_recording(Printer printer) noexcept:
    """The op's text has something that a template could not stand for."""
    if printer.recording is not None:
        printer.recording.draft = None
        printer.recording = None


cdef int add_part(Printer printer, Template draft, size_t end, int kind, size_t number) except -1:
    write_bytes(draft.text, printer.data + draft.copied, end - draft.copied)
    if draft.count == draft.capacity:
        draft.capacity = draft.capacity * 2 + 8
        draft.parts = <Part*>reallocate(draft.parts, draft.capacity * sizeof(Part))
    draft.parts[draft.count] = Part(draft.text.size, kind, number)
    draft.count, draft.copied = draft.count + 1, end
    return 0


cdef Frame record(Printer printer, int kind, size_t number):
    """Note the text so far and what comes next, and pause. Returns the frame to resume with."""
    cdef Frame frame = printer.recording
    cdef Template draft = frame.draft
    cdef size_t index, hole
    if printer.size - draft.copied > LONGEST_RECORDED:
        stop_recording(printer)
        return frame
    for index in range(draft.copied_holes, printer.holes.size):
        hole = <size_t>printer.holes.items[index]
        add_part(printer, draft, hole // 8, AN_ALIAS, len(draft.aliased) * 8 + hole % 8)
        draft.aliased.append(printer.held[index])
    add_part(printer, draft, printer.size, kind, number)
    printer.recording = None
    if kind == THE_END:
        printer.templates.append(draft)
        shape_value(&printer.shapes, draft.shape)[0] = SUITS + len(printer.templates)
    return frame


cdef Frame record_only(Printer printer, size_t matches, int kind, size_t number):
    """A value or block that the op has twice, or not at all, says nothing of other ops."""
    cdef Frame frame = printer.recording
    if matches == 1:
        return record(printer, kind, number)
    stop_recording(printer)
    return frame


cdef int record_value(Printer printer, ValueNode* value) except -1:
    cdef OpNode* op = printer.recording.op
    cdef size_t index, matches = 0, number = 0
    cdef int kind = AN_OPERAND
    cdef BlockNode* block = NULL
    for index in range(op.operand_count):
        if op_operands(op)[index].value == value:
            matches, number = matches + 1, index
    if value != NULL and value.flags & IS_ARGUMENT and value.index < MOST_RECORDED:
        block = (<ArgumentNode*>value).block
    if block != NULL and block.previous == NULL and block_parent(block) == op:
        matches, kind = matches + 1, AN_ARGUMENT
        number = (block.region - op_regions(op)) << 16 | value.index
    frame = record_only(printer, matches, kind, number)
    write_value(printer, value)
    resume_recording(printer, frame)
    return 0


cdef int record_block(Printer printer, BlockNode* block) except -1:
    cdef OpNode* op = printer.recording.op
    cdef size_t index, matches = 0, number = 0
    for index in range(edge_count(op)):
        if op_edges(op)[index].target == block:
            matches, number = matches + 1, index
    frame = record_only(printer, matches, A_SUCCESSOR, number)
    write_block_name(printer, block)
    resume_recording(printer, frame)
    return 0
