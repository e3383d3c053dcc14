"""Reads ops, blocks and regions, in generic and custom form.

There is no recursion: an op that reaches a region waits in a `Frame` while the main loop reads the
region. An op is made once all of its text is read, so its blocks belong to the frame until then.
Python sees no node before the whole text is read, which is why nothing here is pinned.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport INT64_MAX, INT64_MIN, UINT16_MAX, UINT32_MAX, int64_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy

from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, map_remove, push, reallocate,
)
from pyir._core cimport (
    ArgumentNode, BlockNode, OpNode, Place, Use, ValueNode, destroy_block, insert_argument,
    link_block, link_op, new_block, new_op, op_attributes, op_edges, op_operands, op_regions,
    op_results, op_traits, set_argument_place, set_attributes, set_name, set_op_place,
    set_properties, set_target, set_type, set_use, settle, unlink_op,
)
from pyir._storage._edits cimport check_editable
from pyir._storage._interrupts cimport check_memory
from pyir._storage._handles cimport Operation, op_handle, place_of
from pyir._storage._interned cimport (
    EMPTY_DICTIONARY, Attribute, DictionaryAttr, Location, Type, as_dictionary, hooks, intern,
)
from pyir._storage._opinfo cimport (
    OPTIONAL, REGISTERED, SINGLE, SINGLE_BLOCK, TERMINATOR, VARIADIC, OpInfo, op_info,
)
from pyir._storage._platform cimport PyGC_Disable, PyGC_Enable, deallocate
from pyir.ir._schema cimport (
    ATTRIBUTE, EDGE, OPERAND, REGION, RESULT, SUCCESSOR, Field, Schema, sizes_attribute,
)
from pyir.text._attribute_syntax._attribute_parser cimport (
    AttributeParser, AttributeReader, LocationAlias,
)
from pyir.text._attribute_syntax._guesses cimport LONGEST_GUESS, guess_signature_end
from pyir.text._lexer cimport (
    FIRST_FREE_KIND, Span, accept, advance_to, at_end, continues_identifier, expect, is_digit,
    starts_identifier, suffix_name_end,
)
from pyir.text._formats._syntax cimport (
    AS_FLAGS, AS_KEYWORD, AS_LIST, AS_STRING, AS_SYMBOL, AS_TYPE, ATTR_DICT, EDGES, FLAG,
    FUNCTIONAL_TYPE, GROUP, HOOK, IN_SEGMENTS, INDEX_LIST, JUMP, LITERAL, NEXT_CLAUSE, OPERANDS,
    PROP_DICT, REGIONS, SAME_TYPE, STRIPPED, TYPES, VALUE, WITHOUT_TYPE, Step, Syntax,
    checked_brackets, field_named, syntax_of,
)

from pyir.errors import DefinitionError, IRError, VerificationError
from pyir.ir import Op, _enums, at_location
from pyir.ir._shadows import shadow_of
from pyir.ir.attributes import ArrayAttr, StringAttr, SymbolRefAttr, TypeAttr, UnitAttr
from pyir.ir.types import FunctionType, i64
from pyir.text import _unknown_ops
from pyir.text._attribute_syntax._resources import FILE_METADATA
from pyir.text._formats import _parametrized

cdef enum:
    # 1,000 levels, and the modules and the function around them.
    MAX_DEPTH = 1008
    MOST_ALIASED_RESULTS = 1000000  # and one for each byte of the text
    GENERIC_NAME_SPAN = FIRST_FREE_KIND
    CUSTOM_NAME_SPAN = FIRST_FREE_KIND + 1
    STRIPPED_SPAN = FIRST_FREE_KIND + 2
    TEMPLATE_SPAN = FIRST_FREE_KIND + 3
    LONGEST_KEY = LONGEST_GUESS + 16


# `%name#number` or `^name`. Equal names have equal keys.
cdef struct Mention:
    void* key
    const char* position
    uint32_t number


# What is read of an op before its name. The bases say where its part of the parser's stacks starts.
cdef struct Header:
    const char* position
    uint32_t line
    uint32_t column
    size_t result_base
    size_t operand_base
    size_t target_base
    size_t scan_base


cdef struct Mentions:
    Mention* items
    size_t size
    size_t capacity


cdef struct Binding:
    void* key
    ValueNode* first
    uint32_t count


# A use of a name that is not defined yet. `next` is 1 + the index of the previous such use.
cdef struct ForwardUse:
    Use* use
    PyObject* type
    Mention mention
    size_t next


@cython.final
@cython.internal
@cython.no_gc
cdef class OpKind:
    """An op's name, as it was defined when the text first used it."""

    cdef OpInfo info
    cdef Syntax syntax
    cdef dict normalized


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(8)
cdef class Frame:
    """An op that is being read, and its open region if it has one."""

    cdef Header header
    cdef OpKind kind
    cdef DictionaryAttr properties, attributes
    cdef Stack blocks             # of all of its regions, each followed by a NULL once closed
    cdef uint32_t region_count
    # The open region.
    cdef BlockNode* block
    cdef PointerMap labels
    cdef Stack awaited            # blocks named before their label, each with the position
    cdef size_t binding_base
    cdef str default_dialect
    # Custom syntax: what each field was given, and where to go on.
    cdef bint is_custom
    cdef list values, types       # None while templates stand in for the syntax
    cdef Py_ssize_t next_step
    cdef Py_ssize_t listed_regions
    cdef set clauses
    cdef object hook              # a generator that waits for a region
    cdef RegionRequest request
    cdef uint32_t asked_regions   # those that the syntax has come to
    # Templates: that of the segment before the open region, and the segment being recorded.
    cdef Template template
    cdef Stack region_ends
    cdef bytes key
    cdef const char* segment_end
    cdef uint64_t understood      # a bit for each scanned name that the syntax read as one

    def __dealloc__(self):
        free_stack(&self.blocks)
        free_stack(&self.awaited)
        free_stack(&self.region_ends)
        free_map(&self.labels)


@cython.final
@cython.internal
cdef class Parser(AttributeParser):
    cdef bint keep_names
    cdef bint is_exact            # for pickles: any depth, one scope, and nothing normalized
    cdef list frames
    cdef list unfinished          # (node, position, method) for each op with `finish_parsing`
    cdef Frame frame              # the one whose region is open
    cdef Frame hooked             # the one whose hook is running, or None
    cdef OpParser reader
    cdef Mentions results, operands
    cdef Stack targets
    cdef Stack deferred           # nodes, each with the LocationAlias that it waits for
    cdef PointerMap defined       # from a key to 1 + the index of its binding
    cdef Stack numbered           # the same for `%12`: these come in order, so a list stays cached
    cdef Binding* bindings
    cdef size_t binding_count, binding_capacity
    cdef PointerMap undefined     # from a key to 1 + the index of its last forward use
    cdef ForwardUse* forward_uses
    cdef size_t forward_count, forward_capacity
    cdef Py_ssize_t aliased_results
    cdef Stack region_starts
    # The names in the segments of the open ops, and the segment that was scanned last.
    cdef Mentions scanned
    cdef char[LONGEST_KEY] key
    cdef size_t key_size
    cdef const char* segment_end

    def __dealloc__(self):
        cdef size_t index
        for index in range(self.forward_count):
            Py_XDECREF(self.forward_uses[index].type)
        deallocate(self.forward_uses)
        deallocate(self.bindings)
        deallocate(self.results.items)
        deallocate(self.operands.items)
        deallocate(self.scanned.items)
        free_stack(&self.region_starts)
        free_stack(&self.targets)
        free_stack(&self.deferred)
        free_stack(&self.numbered)
        free_map(&self.defined)
        free_map(&self.undefined)


include "_op_parser_names.pxi"
include "_op_parser_custom.pxi"
include "_op_parser_build.pxi"
include "_op_parser_hooks.pxi"
include "_op_parser_templates.pxi"


def parse_source(
    source not None, str filename not None, uint32_t first_line, bint keep_names,
    bint is_exact=False,
):
    """The module in `source`; with `is_exact`, its one op, just as it is written."""
    cdef Parser parser = Parser(source, filename, first_line)
    cdef Frame top = Frame.__new__(Frame)
    parser.keep_names, parser.is_exact = keep_names, is_exact
    parser.frames, parser.frame, parser.reader = [top], top, OpParser(parser)
    parser.unfinished = []
    top.default_dialect = "builtin."
    start_block(top, new_block())
    cdef bint was_collecting = PyGC_Disable()  # the collector would search live objects in vain
    try:
        read_ops(parser)
        check_labels(parser, top)
        check_forward_uses(parser)
        metadata = parser.finish()
        resolve_locations(parser)
        root = take_root(parser, top, metadata)
        check_editable(root.node)  # a new tree, perhaps where an old one was, counts as an edit
        finish_ops(parser)
        return root
    finally:
        if was_collecting:
            PyGC_Enable()
        parser.frame = parser.hooked = parser.reader = None
        for top in parser.frames:
            discard_blocks(top)
        parser.frames = None
        settle()


cdef int read_ops(Parser parser) except -1:
    cdef Frame top = parser.frame
    cdef char first
    cdef size_t count = 0
    while True:
        count += 1
        if count % 1024 == 0:
            PyErr_CheckSignals()
            check_memory(0)
        first = parser.cursor[0]
        if first == b"%" or first == b'"' or starts_identifier(first):
            read_op(parser)
        elif first == 0 and not at_end(parser):  # white space to MLIR
            advance_to(parser, parser.cursor + 1)
        elif parser.frame is top:
            if at_end(parser):
                return 0
            if not parser.parse_definition():
                raise parser.expected("an operation")
        elif first == b"^":
            read_label(parser)
        elif accept(parser, b"}"):
            close_region(parser)
        else:
            raise parser.expected("an operation or '}'")


cdef Operation take_root(Parser parser, Frame top, Attribute metadata):
    cdef OpInfo module = op_info("builtin.module")
    cdef OpNode* root = top.block.first
    cdef bint stands_alone = root != NULL and root.next == NULL and (
        parser.is_exact or root.info == <PyObject*>module
    )
    cdef DictionaryAttr attributes = EMPTY_DICTIONARY
    if stands_alone:
        attributes = <DictionaryAttr>op_attributes(root)
    if metadata is not None:
        attributes = attributes.replace(FILE_METADATA, metadata)
    if stands_alone:
        unlink_op(root)
    else:
        root = new_op(module, 0, 0, 0, 1)
        set_op_place(root, Place(<PyObject*>parser.filename, 0, 0))
        link_block(top.block, op_regions(root), NULL)
        top.blocks.size = 0
    set_attributes(root, attributes)
    return op_handle(root)


cdef int finish_ops(Parser parser) except -1:
    """Let ops add what their syntax implies. From here on Python sees nodes, so all are pinned."""
    handles = [op_handle(<OpNode*><size_t>entry[0]) for entry in parser.unfinished]
    for handle, (_, position, method) in zip(handles, parser.unfinished):
        try:
            with at_location(handle.location):
                method(handle)
        except (TypeError, ValueError, VerificationError) as error:
            message = f"'{handle.name}': {error}"
            raise parser.error(<const char*><size_t>position, message) from error
    return 0


cdef int read_op(Parser parser) except -1:
    cdef Header header
    header.result_base, header.operand_base = parser.results.size, parser.operands.size
    header.target_base, header.scan_base = parser.targets.size, parser.scanned.size
    if parser.cursor[0] == b"%":
        read_result_names(parser)
    header.position = parser.cursor
    parser.locate(header.position, &header.line, &header.column)
    if parser.cursor[0] == b'"':
        return read_generic(parser, &header)
    return read_custom(parser, &header)


cdef OpKind new_kind(OpInfo info):
    cdef OpKind kind = OpKind.__new__(OpKind)
    kind.info, kind.syntax, kind.normalized = info, syntax_of(info), {}
    return kind


cdef inline OpKind read_generic_name(Parser parser):
    cdef const char* start = parser.cursor
    cdef const char* stop = start + 1
    while stop[0] != b'"' and stop[0] != b"\\" and stop[0] != 0:
        stop += 1
    stop = stop + 1 if stop[0] == b'"' else parser.string_end(start)
    cdef PyObject* known = parser.recall(GENERIC_NAME_SPAN, start, stop - start)
    if known != NULL:
        advance_to(parser, stop)
        return <OpKind>known
    name = parser.parse_string()
    if not name or "\0" in name:
        raise parser.error(start, "an op's name cannot be empty or hold a null character")
    cdef OpInfo info = op_info(name)
    if not info.traits & REGISTERED and not parser.is_exact:
        if (message := _unknown_ops.generic_objection(name)) is not None:
            raise parser.error(start, message)
    kind = new_kind(info)
    parser.remember(GENERIC_NAME_SPAN, start, stop - start, kind)
    return kind


cdef int read_generic(Parser parser, Header* header) except -1:
    cdef OpKind kind = read_generic_name(parser)
    cdef DictionaryAttr properties = EMPTY_DICTIONARY
    cdef Mention mention
    expect(parser, b"(")
    if not accept(parser, b")"):
        while True:
            read_value_name(parser, add_mention(&parser.operands))
            if not accept(parser, b","):
                break
        expect(parser, b")")
    if accept(parser, b"["):
        while True:
            read_name(parser, b"^", &mention)
            push(&parser.targets, block_named(parser.frame, &mention))
            if not accept(parser, b","):
                break
        expect(parser, b"]")
    if accept(parser, b"<"):
        if parser.cursor[0] == b"{":
            properties = parser.parse_dictionary()
        else:
            properties = read_aliased_properties(parser)
        expect(parser, b">")
    if not accept(parser, b"("):
        return finish_generic(parser, header, kind, properties, None)
    cdef Frame frame = Frame.__new__(Frame)
    frame.header, frame.kind, frame.properties = header[0], kind, properties
    return open_region(parser, frame, False)


cdef DictionaryAttr read_aliased_properties(Parser parser):
    cdef const char* start = parser.cursor
    properties = parser.parse_attribute(None)
    if type(properties) is not DictionaryAttr:
        raise parser.error(start, "expected a dictionary of properties")
    return <DictionaryAttr>properties


cdef Type read_function_type(Parser parser):
    cdef const char* start = parser.cursor
    if start[0] != b"!":
        return parser.parse_signature()
    aliased = parser.parse_type()
    if not isinstance(aliased, FunctionType):
        raise parser.error(start, "expected a function type, such as (i32) -> i32")
    # Every other part of an op takes text of its own, so only these could outgrow the text.
    parser.aliased_results += len(aliased._parameters[1])
    if parser.aliased_results > MOST_ALIASED_RESULTS + (parser.end - parser.start):
        raise parser.error(start, "ops get too many results from aliases: write their types out")
    return aliased


cdef int finish_generic(
    Parser parser, Header* header, OpKind kind, DictionaryAttr properties, Frame frame
) except -1:
    cdef DictionaryAttr attributes = EMPTY_DICTIONARY
    if parser.cursor[0] == b"{":
        attributes = parser.parse_dictionary()
    expect(parser, b":")
    cdef const char* start = parser.cursor
    cdef tuple signature = read_function_type(parser)._parameters
    cdef tuple inputs = <tuple>signature[0]
    cdef size_t count = parser.operands.size - header.operand_base
    if <size_t>len(inputs) != count:
        raise parser.error(start, f"expected {count} operand types, but there are {len(inputs)}")
    cdef OpInfo info = kind.info
    if kind.syntax is not None and parser.is_exact:
        info = Op._info_for(info, properties)
    elif kind.syntax is not None:
        properties, attributes, info = normalized(kind, properties, attributes)
    cdef uint32_t regions = 0 if frame is None else frame.region_count, region = 0
    cdef OpNode* op = create_op(parser, header, info, inputs, <tuple>signature[1], regions)
    if properties is not EMPTY_DICTIONARY:
        set_properties(op, properties)
    if attributes is not EMPTY_DICTIONARY:
        set_attributes(op, attributes)
    cdef size_t index
    if frame is not None:
        for index in range(frame.blocks.size):
            if frame.blocks.items[index] == NULL:
                region += 1
            else:
                link_block(<BlockNode*>frame.blocks.items[index], &op_regions(op)[region], NULL)
        frame.blocks.size = 0
    return 0


cdef tuple normalized(OpKind kind, DictionaryAttr properties, DictionaryAttr attributes):
    """The properties, the attributes and the definition that an op gets."""
    key = properties if attributes is EMPTY_DICTIONARY else (properties, attributes)
    known = kind.normalized.get(key)
    if known is None:
        properties, attributes = kind.syntax.schema.normalize(properties, attributes)
        info = kind.info if kind.syntax.schema.knows(properties) else shadow_of(kind.info)
        known = kind.normalized[key] = properties, attributes, info
    return <tuple>known


cdef OpNode* create_op(
    Parser parser, Header* header, OpInfo info, tuple inputs, tuple outputs, uint32_t regions
) except NULL:
    """Read the location, then append an op with the operands and successors on the stacks."""
    location = parser.parse_trailing_location() if parser.cursor[0] == b"l" else None
    if location is None and header.column > UINT16_MAX:
        location = file_location(parser, header.line, header.column)
    cdef uint32_t index, successors = parser.targets.size - header.target_base
    cdef OpNode* op = new_op(info, len(inputs), len(outputs), successors, regions)
    for index in range(op.result_count):
        set_type(&op_results(op)[index], <Type>PyTuple_GET_ITEM(outputs, index))
    for index in range(successors):
        set_target(
            &op_edges(op)[index], <BlockNode*>parser.targets.items[header.target_base + index]
        )
    link_op(op, parser.frame.block, NULL)
    if location is None:
        set_op_place(op, Place(<PyObject*>parser.filename, header.line, header.column))
    elif type(location) is not LocationAlias:
        set_op_place(op, place_of(<Location>location))
    elif (<LocationAlias>location).early_use == NULL:
        set_op_place(op, (<LocationAlias>location).place)
    else:
        push(&parser.deferred, op)
        push(&parser.deferred, <void*>location)
    for index in range(op.operand_count):
        resolve_operand(
            parser, &op_operands(op)[index], &parser.operands.items[header.operand_base + index],
            PyTuple_GET_ITEM(inputs, index),
        )
    if parser.results.size != header.result_base:
        bind_results(parser, header, op)
    parser.results.size, parser.operands.size = header.result_base, header.operand_base
    parser.targets.size = header.target_base
    return op


cdef Location file_location(Parser parser, uint32_t line, uint32_t column):
    return <Location>intern(hooks.file_location, (parser.filename, line, column))


cdef int resolve_locations(Parser parser) except -1:
    cdef size_t index, node
    cdef Place place
    for index in range(0, parser.deferred.size, 2):
        node = <size_t>parser.deferred.items[index]
        place = (<LocationAlias>parser.deferred.items[index + 1]).place
        if node & 1:
            set_argument_place(<ArgumentNode*>(node ^ 1), place)
        else:
            set_op_place(<OpNode*>node, place)
    return 0


# Regions

cdef int open_region(Parser parser, Frame frame, bint has_arguments) except -1:
    """Start a region of `frame`. The caller adds the arguments that the op has named."""
    if len(parser.frames) > MAX_DEPTH and not parser.is_exact:
        raise parser.error(parser.cursor, "regions may be nested 1,000 levels deep")
    expect(parser, b"{")
    cdef Syntax syntax = frame.kind.syntax
    frame.default_dialect = parser.frame.default_dialect
    if syntax is not None and syntax.default_dialect is not None:
        frame.default_dialect = syntax.default_dialect
    frame.binding_base, frame.block = parser.binding_count, NULL
    parser.frames.append(frame)
    parser.frame = frame
    if parser.cursor[0] == b"^":
        if has_arguments:
            raise parser.error(parser.cursor, "the op has named this block's arguments already")
    elif has_arguments or parser.cursor[0] != b"}":
        start_block(frame, new_block())
    return 0


cdef int close_region(Parser parser) except -1:
    """End the open region, and go on with its op."""
    cdef Frame frame = parser.frame
    check_labels(parser, frame)
    if frame.is_custom:
        complete_region(parser, frame)
    push(&frame.blocks, NULL)
    frame.region_count += 1
    free_map(&frame.labels)
    if not parser.is_exact:
        unbind_from(parser, frame.binding_base)
    parser.frames.pop()
    parser.frame = parser.frames[-1]
    try:
        if frame.is_custom:
            return resume_custom(parser, frame)
        if accept(parser, b","):
            return open_region(parser, frame, False)
        expect(parser, b")")
        return finish_generic(parser, &frame.header, frame.kind, frame.properties, frame)
    except BaseException:
        discard_blocks(frame)
        raise


cdef void discard_blocks(Frame frame) noexcept:
    cdef size_t index
    for index in range(0, frame.awaited.size, 2):
        if not is_started(<BlockNode*>frame.awaited.items[index]):
            destroy_block(<BlockNode*>frame.awaited.items[index])
    for index in range(frame.blocks.size):
        if frame.blocks.items[index] != NULL:
            destroy_block(<BlockNode*>frame.blocks.items[index])
    frame.awaited.size = frame.blocks.size = 0
