"""Writes ops, blocks and regions as MLIR does, in generic and custom form.

There is no recursion: an op that reaches a region waits in a `Frame` while the main loop writes the
region. The tree is frozen meanwhile, as hooks and attributes run Python. An operand may still lie
in another tree, and change, so one is never kept across a call.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromFormat, PyBytes_GET_SIZE
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.stdint cimport INT64_MIN, int64_t, uint32_t
from libc.stdlib cimport qsort
from libc.string cimport strncmp

from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, pop, push, reallocate,
)
from pyir._core cimport (
    HAS_CONTROL, IS_ARGUMENT, NAMED, ArgumentNode, BlockNode, EdgeNode, OpNode, RegionNode,
    ValueNode, block_parent, edge_count, freeze, get_name, is_frozen, lay_out_edges, next_op_into,
    op_attributes, op_edges, op_operands, op_place, op_regions, op_results, op_traits, parent_op,
    prefetch_after, region_count, set_name, settle, tag_block, tagged_block, thaw,
)
from pyir._storage._edits cimport edit_count
from pyir._storage._handles cimport (
    Block, Edge, Operation, Region, Value, live_block, live_op, live_region,
    live_value, location_at, op_handle, region_handle, value_handle,
)
from pyir._storage._interned cimport (
    EMPTY_DICTIONARY, Attribute, DictionaryAttr, Interned, Type, hooks, intern,
)
from pyir._storage._opinfo cimport (
    CONSTANT_LIKE, ISOLATED, NO_TERMINATOR, SINGLE, TERMINATOR, OpInfo, Span,
)
from pyir._storage._platform cimport deallocate
from pyir.ir._schema cimport ATTRIBUTE, OPERAND, REGION, Field, Schema
from pyir.ir._shape_table cimport ShapeTable, find_shape, free_shapes, shape_value
from pyir.text._attribute_syntax._aliases cimport HAS_ELEMENTS, AliasTable, traits_of
from pyir.text._attribute_syntax._attribute_printer cimport (
    AttributePrinter, Buffer, write, write_bytes, write_char, write_spaces,
)
from pyir.text._formats._syntax cimport (
    AS_FLAGS, AS_KEYWORD, AS_LIST, AS_STRING, AS_SYMBOL, ATTR_DICT, EDGES, FUNCTIONAL_TYPE, GROUP,
    HOOK, IN_SEGMENTS, INDEX_LIST, JUMP, LITERAL, NEWLINE, OPERANDS, PROP_DICT, REGIONS, SAME_TYPE,
    STRIPPED, TYPES, VALUE, WITHOUT_TYPE, Step, Syntax, checked_brackets, field_named, syntax_of,
)

from pyir.analysis._verifier import is_known_valid
from pyir.errors import DefinitionError, IRError
from pyir.ir._enums import flags_text
from pyir.ir.attributes import ArrayAttr
from pyir.ir.types import FunctionType, i64
from pyir.text._attribute_syntax._resources import FILE_METADATA, is_metadata

cdef enum:
    # Deeper ops, which only the API can build, are not indented further: the text stays linear.
    MAX_INDENT = 2048

cdef tuple ONLY_METADATA = (FILE_METADATA,)

include "_op_printer_names.pxi"


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(8)
cdef class Frame:
    """An op that is being written, and its open region if it has one."""

    cdef OpNode* op               # NULL when a block or region is written alone
    cdef Operation handle         # pins the op, as a hook's call may outlive the printing
    cdef Syntax syntax            # None in generic form
    cdef uint32_t next_region
    cdef Py_ssize_t next_step
    cdef object hook              # a generator that waits for a region
    cdef RegionRequest request
    cdef Template template        # being replayed
    cdef Template draft           # being recorded
    # The open region.
    cdef BlockNode* next_block
    cdef OpNode* next_op
    cdef OpNode* hidden           # its implicit terminator
    cdef str default_dialect


@cython.final
@cython.internal
cdef class Printer(AttributePrinter):
    cdef bint is_generic, has_locations
    cdef bint is_exact            # for pickles: no indentation, and no dangling operands
    cdef bint is_valid            # the verifier has said so, and need not be asked again
    cdef bint is_one_line         # regions are left out
    cdef uint32_t aliased         # the `text_flags` that keep a type from being written at once
    cdef frozenset generic_dialects  # each with its dot; None if there are none
    cdef Names names
    cdef OpNode* root             # whose FILE_METADATA is written as a section instead
    cdef list frames
    cdef Frame hooked             # the one whose hook is running, or None
    cdef OpPrinter writer
    cdef size_t depth
    cdef size_t part_size         # how long the buffer gets before it is set aside, or 0
    cdef Stack numbers            # room to sort predecessors in
    cdef ShapeTable shapes
    cdef list templates
    cdef Frame recording          # the one whose draft takes what is written, or None

    def __dealloc__(self):
        free_shapes(&self.shapes)
        free_stack(&self.numbers)


include "_op_printer_custom.pxi"
include "_op_printer_hooks.pxi"
include "_op_printer_templates.pxi"


cdef Printer new_printer(Names names, bint local_scope, Py_ssize_t most_elements=-1):
    cdef Printer printer = Printer(local_scope)
    printer.templates, printer.most_elements = [], most_elements
    if most_elements >= 0:
        (<AliasTable>printer.aliases).needs |= HAS_ELEMENTS
    printer.names, printer.is_generic, printer.frames = names, names.is_generic, []
    printer.aliased = (<AliasTable>printer.aliases).needs
    return printer


cdef void* naming_root(void* node) noexcept:
    """The op or tagged block whose numbering gives `node` the names that it has in its function."""
    cdef OpNode* op = <OpNode*>node
    cdef BlockNode* block = tagged_block(node)
    if block == NULL and op_traits(op) & ISOLATED and not (
        op.operand_count or op.result_count or edge_count(op)
    ):
        return op
    while True:
        block = op.block if block == NULL else block
        if block == NULL:
            return op
        if block.region == NULL:
            return tag_block(block)
        op, block = block.region.owner, NULL
        if op_traits(op) & ISOLATED:
            return op


def print_op(
    Operation op not None, bint generic, bint locations, bint is_exact=False,
    bint local_scope=False, Py_ssize_t most_elements=-1, frozenset generic_dialects=frozenset(),
    size_t part_size=0,
):
    """The text of an op. With `is_exact`, it stands alone and shows no names.

    Given a `part_size`, a longer text is never held whole: the result iterates over its parts.
    """
    cdef Names names
    cdef OpNode* node = live_op(op)
    cdef bint is_whole = is_exact or node.block == NULL
    cdef Printer printer
    cdef bint is_mid_edit = is_frozen(node)
    freeze(node)
    try:
        if is_exact or naming_root(node) == node:
            names = new_names(generic, is_exact)
            name_all(names, node)
        else:
            names = names_around(naming_root(node), generic, is_mid_edit)
        printer = new_printer(names, local_scope or not is_whole, most_elements)
        printer.has_locations, printer.is_exact = locations, is_exact
        printer.is_valid = is_known_valid(op)
        printer.packed, printer.part_size = [], part_size
        printer.generic_dialects = generic_dialects or None
        metadata = (<DictionaryAttr>op_attributes(node)).get(FILE_METADATA)
        if is_whole and not is_exact and is_metadata(metadata):
            printer.root = node
        else:
            metadata = None
        run(printer, node, None)
        if is_whole:
            write_char(printer, b"\n")
        return printer.finish_in_parts(metadata) if printer.packed else printer.finish(metadata)
    finally:
        thaw(node)
        settle()


def print_blocks(source, bint generic):
    """The text of a block with its label, or of a region with its braces."""
    cdef Frame frame = Frame.__new__(Frame)
    cdef RegionNode* region = live_region(source) if isinstance(source, Region) else NULL
    cdef BlockNode* block = live_block(<Block?>source) if region == NULL else region.first
    cdef void* node = tag_block(block) if region == NULL else <void*>region.owner
    cdef Printer printer
    cdef bint is_mid_edit = is_frozen(node)
    freeze(node)
    try:
        root = naming_root(node if block == NULL else tag_block(block))
        names = names_around(root, generic, is_mid_edit)
        printer = new_printer(names, True)
        frame.default_dialect = dialect_inside(region.owner if region else block_parent(block))
        if region != NULL:
            frame.next_block = block
            write_char(printer, b"{")
        else:
            frame.next_op = block.first
            write_block_header(printer, block)
        run(printer, NULL, frame)
        if region != NULL:
            write(printer, "\n}")
        return printer.finish(None)
    finally:
        thaw(node)
        settle()


def line_texts(Region region not None, bint generic=False):
    """The name of each block and value directly in a region, and each op on one line.

    The keys are the blocks, values and ops. Regions are shown as `{...}`.
    """
    cdef Names names = new_names(generic, False)
    cdef dict texts = {}
    cdef OpNode* owner = live_region(region).owner
    cdef Printer printer
    freeze(owner)
    try:
        if region.node.first != NULL:
            name_all(names, naming_root(tag_block(region.node.first)))
        for block in region.blocks:
            values = list(block.arguments)
            for op in block.operations:
                printer = new_printer(names, True)
                printer.is_one_line = True
                run(printer, live_op(op), None)
                texts[op] = printer.finish(None)
                values.extend(op.results)
            for item in [block, *values]:
                printer = new_printer(names, True)
                write_item(printer, item)
                texts[item] = printer.finish(None)
        return texts
    finally:
        thaw(owner)
        settle()


cdef str dialect_inside(OpNode* op):
    if op == NULL:
        return "builtin."
    cdef Syntax syntax = syntax_for(op)
    return None if syntax is None else syntax.default_dialect


cdef inline Syntax syntax_for(OpNode* op):
    return None if (<OpInfo>op.info).schema is None else syntax_of(<OpInfo>op.info)


cdef int run(Printer printer, OpNode* op, Frame frame) except -1:
    """Write an op, or else what `frame` points to."""
    cdef size_t count = 0
    printer.writer = OpPrinter.__new__(OpPrinter)
    printer.writer.printer = printer
    try:
        if op != NULL:
            start_op(printer, op, dialect_inside(parent_op(op)))
        else:
            printer.frames.append(frame)
            printer.depth = 1
        while printer.frames:
            frame = <Frame>printer.frames[-1]
            op = frame.next_op
            count += 1
            if count % 1024 == 0:
                PyErr_CheckSignals()
                if 0 < printer.part_size < printer.size and printer.recording is None:
                    printer.set_aside()
            if op != NULL:
                frame.next_op = op.next
                prefetch_after(op)
                if op != frame.hidden:
                    start_line(printer, printer.depth)
                    start_op(printer, op, frame.default_dialect)
            elif frame.next_block != NULL:
                start_line(printer, printer.depth - 1)
                write_block_header(printer, frame.next_block)
                frame.next_op, frame.next_block = frame.next_block.first, frame.next_block.next
            else:
                close_region(printer, frame)
        return 0
    finally:
        printer.hooked = printer.writer = printer.recording = None
        del printer.frames[:]


cdef inline int start_line(Printer printer, size_t depth) except -1:
    write_char(printer, b"\n")
    return write_spaces(printer, 0 if printer.is_exact else min(2 * depth, <size_t>MAX_INDENT))


cdef inline int write_text(Printer printer, object text) except -1:
    return write_bytes(printer, PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text))


cdef inline int write_type(Printer printer, Type type) except -1:
    if type.text is not None and not traits_of(type) & printer.aliased:
        return write_text(printer, type.text)
    return printer.print_type(type)


cdef inline int write_type_of(Printer printer, ValueNode* value) except -1:
    if value == NULL:
        return write(printer, "<<NULL TYPE>>")
    cdef Type type = <Type>value.type
    return write_type(printer, type)


cdef int write_missing(Printer printer, const char* marker) except -1:
    if printer.is_exact:
        raise IRError(
            "cannot pickle an op that uses a value or block from outside itself, or one that is "
            "gone: pickle the function or module around it"
        )
    return write(printer, marker)


cdef inline int write_label(Printer printer, Label* label) except -1:
    if label.style == SPELLED:
        return write_text(printer, printer.names.spellings[label.number])
    if label.style == ARGUMENT:
        write(printer, "%arg")
    elif label.style == BLOCK:
        write(printer, "^bb")
    else:
        write_char(printer, b"%")
    return printer.write_integer(label.number)


cdef inline int write_value(Printer printer, ValueNode* value) except -1:
    if printer.recording is not None:
        return record_value(printer, value)
    cdef Label* label = NULL if value == NULL else find_label(printer.names, value, value.scratch)
    if label == NULL:
        return write_missing(
            printer, b"<<NULL VALUE>>" if value == NULL else b"<<UNKNOWN SSA VALUE>>"
        )
    write_label(printer, label)
    if label.group_size > 1:
        write_char(printer, b"#")
        printer.write_integer(label.member)
    return 0


cdef int write_block_name(Printer printer, BlockNode* block) except -1:
    if printer.recording is not None:
        return record_block(printer, block)
    cdef Label* label = NULL if block == NULL else find_label(printer.names, block, block.scratch)
    if label == NULL:
        return write_missing(printer, "^INVALIDBLOCK")
    return write_label(printer, label)


cdef inline int write_operands(Printer printer, OpNode* op, uint32_t start, uint32_t end) except -1:
    cdef uint32_t index
    for index in range(start, end):
        if index != start:
            write(printer, ", ")
        write_value(printer, op_operands(op)[index].value)
    return 0


cdef inline int write_operand_types(
    Printer printer, OpNode* op, uint32_t start, uint32_t end
) except -1:
    cdef uint32_t index
    for index in range(start, end):
        if index != start:
            write(printer, ", ")
        write_type_of(printer, op_operands(op)[index].value)
    return 0


cdef int start_op(Printer printer, OpNode* op, str dialect) except -1:
    """Write an op up to its first region, or all of it. `dialect` is the default one."""
    cdef uint32_t index = 0
    cdef Label* label
    if printer.has_locations:
        printer.visit_location(location_at(op_place(op)))
    while index < op.result_count:
        label = find_label(printer.names, &op_results(op)[index], op_results(op)[index].scratch)
        if label == NULL:
            forget_names()
            raise IRError("the IR changed without notice: print it again")
        write_label(printer, label)
        if label.group_size > 1:
            write_char(printer, b":")
            printer.write_integer(label.group_size)
        index += label.group_size
        if index < op.result_count:
            write(printer, ", ")
        else:
            write(printer, " = ")
    cdef Syntax syntax = None if printer.is_generic else syntax_for(op)
    if syntax is not None and printer.generic_dialects is not None:
        syntax = None if syntax.dialect in printer.generic_dialects else syntax
    if syntax is None or syntax.steps is None or not start_custom(printer, op, syntax, dialect):
        start_generic(printer, op)
    return 0


cdef int end_op(Printer printer, OpNode* op) except -1:
    if printer.has_locations:
        write_char(printer, b" ")
        printer.print_location(location_at(op_place(op)), False)
    return 0


cdef inline int write_op_name(Printer printer, OpInfo info) except -1:
    cdef const char* name = PyBytes_AS_STRING(info.encoded_name)
    cdef size_t size = 0
    while 34 < name[size] < 127 and name[size] != b"\\":
        size += 1
    if size != <size_t>PyBytes_GET_SIZE(info.encoded_name):
        return printer.write_quoted(info.name)
    write_char(printer, b'"')
    write_bytes(printer, name, size)
    return write_char(printer, b'"')


cdef int start_generic(Printer printer, OpNode* op) except -1:
    cdef uint32_t index
    cdef size_t holes = printer.holes.size
    cdef BlockNode* target
    write_op_name(printer, <OpInfo>op.info)
    write_char(printer, b"(")
    write_operands(printer, op, 0, op.operand_count)
    write_char(printer, b")")
    for index in range(edge_count(op)):
        write(printer, b", " if index else b"[")
        target = op_edges(op)[index].target
        if printer.is_exact and target != NULL and (
            op.block == NULL or target.region != op.block.region
        ):
            target = NULL
        write_block_name(printer, target)
    if edge_count(op):
        write_char(printer, b"]")
    if op.properties != <PyObject*>EMPTY_DICTIONARY:
        printer.postpone_visits = True
        printer.print_dictionary(<DictionaryAttr>op.properties, None, " <")
        printer.postpone_visits = False
        write_char(printer, b">")
    if not region_count(op):
        return end_generic(printer, op, holes)
    cdef Frame frame = Frame.__new__(Frame)
    frame.op = op
    return continue_generic(printer, frame)


cdef int continue_generic(Printer printer, Frame frame) except -1:
    cdef uint32_t index = frame.next_region
    if index == region_count(frame.op):
        write_char(printer, b")")
        return end_generic(printer, frame.op, <size_t>-1)
    write(printer, b", " if index else b" (")
    frame.next_region += 1
    return open_region(printer, frame, &op_regions(frame.op)[index], True, True)


cdef int end_generic(Printer printer, OpNode* op, size_t holes) except -1:
    """`holes` is how many the printer had before this op, or any other number."""
    cdef uint32_t index
    printer.postpone_visits = True
    if op_attributes(op) != <PyObject*>EMPTY_DICTIONARY:
        printer.print_dictionary(
            <DictionaryAttr>op_attributes(op), ONLY_METADATA if op == printer.root else None, " "
        )
    write(printer, " : (")
    write_operand_types(printer, op, 0, op.operand_count)
    write(printer, ") -> ")
    cdef bint bare = op.result_count == 1 and type(<object>op_results(op).type) is not FUNCTION_TYPE
    if not bare:
        write_char(printer, b"(")
    for index in range(op.result_count):
        if index:
            write(printer, ", ")
        write_type_of(printer, &op_results(op)[index])
    if not bare:
        write_char(printer, b")")
    printer.postpone_visits = False
    if printer.holes.size != holes:
        visit_generic(printer, op)
    return end_op(printer, op)


cdef object FUNCTION_TYPE = FunctionType


cdef int visit_generic(Printer printer, OpNode* op) except -1:
    """Give aliases the order that MLIR gives them."""
    cdef uint32_t index
    cdef Type type
    for index in range(op.operand_count):
        if op_operands(op)[index].value != NULL:
            type = <Type>op_operands(op)[index].value.type
            printer.visit(type)
    for index in range(op.result_count):
        printer.visit(<Type>op_results(op)[index].type)
    printer.visit(<DictionaryAttr>op.properties)
    return printer.visit(visible_attributes(printer, op))


cdef inline DictionaryAttr visible_attributes(Printer printer, OpNode* op):
    cdef DictionaryAttr attributes = <DictionaryAttr>op_attributes(op)
    return attributes.replace(FILE_METADATA, None) if op == printer.root else attributes


# Regions and blocks

cdef int open_region(
    Printer printer, Frame frame, RegionNode* region, bint arguments, bint keep_terminator
) except -1:
    cdef BlockNode* entry = region.first
    if printer.recording is not None:
        flags = (arguments != 0) * 2 + (keep_terminator != 0)
        record(printer, A_REGION, (region - op_regions(frame.op)) * 4 + flags)
    frame.next_op, frame.hidden, frame.next_block = NULL, NULL, NULL
    printer.frames.append(frame)
    printer.depth += 1
    write_char(printer, b"{")
    if entry == NULL or printer.is_one_line:
        return 0
    frame.default_dialect = None if frame.syntax is None else frame.syntax.default_dialect
    if not keep_terminator:
        frame.hidden = implicit_terminator(frame.syntax, region)
    if (arguments and (entry.argument_count or entry.first_edge != NULL)) or (
        entry.first == NULL and (frame.syntax is None or (arguments and entry.next != NULL))
    ):
        frame.next_block = entry
    else:
        frame.next_op, frame.next_block = entry.first, entry.next
    return 0


cdef int close_region(Printer printer, Frame frame) except -1:
    printer.frames.pop()
    printer.depth -= 1
    if frame.op == NULL:
        return 0
    if printer.is_one_line:
        write(printer, "...")
    else:
        start_line(printer, printer.depth)
    write_char(printer, b"}")
    if frame.syntax is None:
        return continue_generic(printer, frame)
    if frame.template is not None:
        return replay(printer, frame.op, frame.syntax, frame.template, frame)
    return continue_custom(printer, frame)


cdef int write_argument(
    Printer printer, ArgumentNode* argument, DictionaryAttr attributes
) except -1:
    write_value(printer, &argument.value)
    write(printer, ": ")
    write_type_of(printer, &argument.value)
    if attributes is not None:
        printer.print_dictionary(attributes, None, " ")
    if printer.has_locations:
        stop_recording(printer)
        write_char(printer, b" ")
        printer.print_location(location_at(argument.place), True)
    return 0


cdef int write_block_header(Printer printer, BlockNode* block) except -1:
    cdef uint32_t index
    write_block_name(printer, block)
    for index in range(block.argument_count):
        write(printer, b", " if index else b"(")
        write_argument(printer, block.arguments[index], None)
    write(printer, b"):" if block.argument_count else b":")
    if block.region == NULL:
        return write(printer, "  // block is not in a region!")
    return 0 if printer.is_exact else write_predecessors(printer, block)


cdef int compare_words(const void* left, const void* right) noexcept nogil:
    cdef size_t first = (<const size_t*>left)[0], second = (<const size_t*>right)[0]
    return (first > second) - (first < second)


cdef int write_predecessors(Printer printer, BlockNode* block) except -1:
    cdef EdgeNode* edge = block.first_edge
    cdef BlockNode* source
    cdef Label* label
    cdef Stack* sources = &printer.numbers
    cdef size_t index
    sources.size = 0
    while edge != NULL:
        source, edge = edge.owner.block, edge.next
        label = NULL if source == NULL else find_label(printer.names, source, source.scratch)
        if label != NULL:
            push(sources, <void*><size_t>(label - printer.names.labels))
    if sources.size == 0:
        return 0 if block.previous == NULL else write(printer, "  // no predecessors")
    if sources.size == 1:
        write(printer, "  // pred: ")
    else:
        qsort(sources.items, sources.size, sizeof(void*), compare_words)
        write(printer, "  // ")
        printer.write_integer(sources.size)
        write(printer, " preds: ")
    for index in range(sources.size):
        if index:
            write(printer, ", ")
        write_label(printer, &printer.names.labels[<size_t>sources.items[index]])
    return 0
