"""The fields of an op class at work: accessors, the constructor and the derived checks."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.object cimport PyObject
from libc.stdint cimport UINT16_MAX, uint32_t

from pyir._core cimport (
    DEAD, OpNode, ValueNode, destroy_op, edge_count, freeze, is_frozen, new_op, op_attributes,
    op_edges, op_operands, op_regions, op_results, region_count, set_properties, set_target,
    set_type, set_use, settle, thaw,
)
from pyir._storage._edits cimport (
    Sink, change_dictionaries, change_operand, change_operands, finish,
    insert_block, sink_for,
)
from pyir._storage._handles cimport (
    Block, Edge, Operation, Value, ValueList, as_value, bind_handle, current_point, edge_handle,
    insert_new, live_block, live_op, live_value, op_handle, read_operand, read_successor,
    region_handle, value_handle,
)
from pyir._storage._interned cimport (
    Attribute, DictionaryAttr, Interned, Type, as_dictionary, hooks, intern,
)
from pyir._storage._opinfo cimport OPTIONAL, SINGLE, VARIADIC, Groups, OpInfo, Span, int32_array

from pyir.errors import IRError, VerificationError
from pyir.ir.opaque import OpaqueAttr
from pyir.ir.types import are_compatible_tensors

cdef enum:
    REMEMBERED = 256
    PLAIN_OPERANDS = 4

cdef object MISSING = object()
cdef str OLD_SIZES_NAME = "operand_segment_sizes"  # until MLIR 17

include "_schema_construction.pxi"


cpdef Attribute sizes_attribute(list sizes):
    """An `array<i32: ...>` of segment sizes."""
    cdef bytes data = PyBytes_FromStringAndSize(NULL, len(sizes) * sizeof(int))
    cdef Py_ssize_t index
    for index in range(len(data) // sizeof(int)):
        (<int*>PyBytes_AS_STRING(data))[index] = sizes[index]
    return <Attribute>intern(hooks.dense_array, (hooks.i32, data))


cdef bint is_small(object type_or_attribute) noexcept:
    """Whether it is harmless to keep alive, unlike a tensor's data."""
    for parameter in (<Interned>type_or_attribute)._parameters:
        if type(parameter) is bytes and len(<bytes>parameter) > 256:
            return False
    return True


@cython.final
cdef class Field:
    def __cinit__(self, plan, uint32_t position, uint32_t group, Groups groups, int operand_group):
        if plan.kind != ATTRIBUTE and (groups is None or group >= groups.count):
            raise ValueError("the field has no such group")
        self.position, self.group, self.groups = position, group, groups
        self.operand_group, self.produced = operand_group, plan.produced
        self.name, self.kind, self.arity = plan.name, plan.kind, plan.arity
        self.is_positional, self.transform = plan.is_positional, plan.transform
        self.constraint, self.expectation = plan.constraint, plan.expectation
        self.property_name, self.arguments = plan.property_name, plan.arguments
        self.default, self.omit_default, self.codec = plan.default, plan.omit_default, plan.codec
        if self.kind == ATTRIBUTE:
            self.encode, self.decode = self.codec.encode, self.codec.decode
        self.compatible, self.accepted = plan.compatible, set()

    def take_types_from(self, Field like not None):
        self.like = like

    def __repr__(self):
        return f"<field {self.name}>"

    cdef bint accepts(self, object type_or_attribute) except -1:
        if self.constraint is None or self.constraint is type_or_attribute:
            return True
        if type_or_attribute in self.accepted:
            return True
        if isinstance(self.constraint, Type) or not self.constraint(type_or_attribute):
            return False
        if len(self.accepted) >= REMEMBERED:
            self.accepted = set()
        if isinstance(type_or_attribute, Interned) and is_small(type_or_attribute):
            self.accepted.add(type_or_attribute)
        return True

    cdef Type derive(self, Type source):
        if self.transform is None:
            return source
        if source is self.transformed_from:
            return self.transformed_to
        derived = self.transform(source)
        if not isinstance(derived, Type):
            raise TypeError(f"the transform of '{self.name}' gave {derived!r}, which is no type")
        _previous = self.transformed_from, self.transformed_to
        self.transformed_from, self.transformed_to = source, derived
        return <Type>derived

    cdef bint locate(self, OpNode* op, Span* span) noexcept:
        cdef uint32_t total
        if self.kind == OPERAND:
            total = op.operand_count
        elif self.kind == RESULT:
            total = op.result_count
        else:
            total = region_count(op) if self.kind == REGION else edge_count(op)
        return self.groups.span(<DictionaryAttr>op.properties, total, self.group, span) and (
            self.arity != SINGLE or span.count == 1
        )

    def positions(self, Operation op not None):
        """The range that the field takes among the op's operands, results, and so on."""
        cdef Span span = found_span(self, live_op(op))
        return range(span.start, span.start + span.count)

    def __get__(self, instance, owner):
        if instance is None:
            return self
        cdef OpNode* op = live_op(<Operation?>instance)
        cdef Span span
        if self.kind == ATTRIBUTE:
            return read_attribute(self, op)
        if self.arity != VARIADIC:
            span = found_span(self, op)
            return read_item(self, op, span.start) if span.count else None
        cdef list items = []
        cdef uint32_t position
        span = found_span(self, live_op(<Operation>instance))
        for position in range(span.start, span.start + span.count):
            items.append(read_item(self, op, position))
        return tuple(items)

    def __set__(self, instance, value):
        cdef Operation op = <Operation?>instance
        if self.kind == ATTRIBUTE:
            write_attribute(self, op, convert_attribute(self, value))
        elif self.kind == OPERAND:
            write_operands(self, op, ValueList(items_of(self, value)))
        elif self.kind == EDGE and self.arity == SINGLE:
            edge = as_edge(value)
            self.__get__(op, None).set(edge.target, edge.operands)
        elif self.kind == SUCCESSOR and self.arity == SINGLE:
            op.successors[found_span(self, live_op(op)).start] = value
        else:
            raise AttributeError(f"the field '{self.name}' cannot be set")


cdef Span found_span(Field field, OpNode* op) except *:
    cdef Span span = Span(0, 0)
    if field.kind == ATTRIBUTE or not field.locate(op, &span):
        raise VerificationError(f"this '{(<OpInfo>op.info).name}' has no place for '{field.name}'")
    return span


cdef object read_item(Field field, OpNode* op, uint32_t position):
    if field.kind == OPERAND:
        return read_operand(op, position)
    if field.kind == RESULT:
        return value_handle(&op_results(op)[position])
    if field.kind == REGION:
        return region_handle(&op_regions(op)[position])
    return edge_handle(op, position) if field.kind == EDGE else read_successor(op, position)


cdef inline Attribute stored_attribute(Field field, OpNode* op):
    cdef PyObject* found = (<DictionaryAttr>op.properties).find(field.property_name)
    return field.default if found == NULL else <Attribute>found


cdef object read_attribute(Field field, OpNode* op):
    cdef Attribute attribute = stored_attribute(field, op)
    if attribute is None:
        if field.arity == SINGLE:
            raise VerificationError(f"this '{(<OpInfo>op.info).name}' lacks '{field.name}'")
        return field.codec.absent
    if field.decode is None:
        return attribute
    if not field.accepts(attribute):
        raise VerificationError(f"'{field.name}' must be {field.expectation}, not {attribute}")
    return field.decode(attribute)


cdef Attribute convert_attribute(Field field, object value):
    """What to store for a Python value, or None for nothing."""
    cdef Attribute attribute
    if value is None or value is MISSING:
        if field.default is None and field.arity == SINGLE:
            raise TypeError("a value is needed")
        attribute = field.default
    else:
        attribute = value if isinstance(value, Attribute) else field.encode(value)
        if attribute is not None and not field.accepts(attribute):
            raise TypeError(f"expected {field.expectation}, not {attribute}")
    return None if field.omit_default and attribute is field.default else attribute


cdef int write_attribute(Field field, Operation op, Attribute attribute) except -1:
    cdef DictionaryAttr old = <DictionaryAttr>live_op(op).properties
    cdef DictionaryAttr properties = old.replace(field.property_name, attribute)
    cdef Sink sink = sink_for(None)
    change_dictionaries(sink, live_op(op), properties, <DictionaryAttr>op_attributes(op.node))
    return finish(sink)


cdef int write_operands(Field field, Operation op, ValueList values) except -1:
    cdef Sink sink = sink_for(None)
    cdef Span span = found_span(field, live_op(op))
    if span.count == 1 and len(values.handles) == 1:
        change_operand(sink, &op_operands(op.node)[span.start], <ValueNode*>values.nodes().items[0])
        return finish(sink)
    cdef DictionaryAttr properties = <DictionaryAttr>op.node.properties
    cdef str sizes_name = field.groups.sizes_name
    operands = list(op.operands)
    operands[span.start:span.start + span.count] = values.handles
    if sizes_name is not None:
        sizes = list(properties[sizes_name].values)
        sizes[field.group] = len(values.handles)
        properties = properties.replace(sizes_name, sizes_attribute(sizes))
    values = ValueList(operands)
    change_operands(sink, live_op(op), values.nodes(), properties)
    return finish(sink)


cdef inline Type type_at(Field field, OpNode* op, uint32_t position):
    """None if there is no such value, or its definition is gone."""
    cdef ValueNode* value = NULL
    if field.kind == RESULT and position < op.result_count:
        value = &op_results(op)[position]
    elif field.kind == OPERAND and position < op.operand_count:
        value = op_operands(op)[position].value
    return None if value == NULL else <Type>value.type


cdef str type_objection(Field field, OpNode* op, bint exactly=False):
    cdef Span span = Span(0, 0), source = Span(0, 0)
    cdef uint32_t offset
    cdef Field like = field.like
    cdef Type actual, expected
    cdef bint pairwise = like is not None and like.arity == VARIADIC
    field.locate(op, &span)
    if like is not None and like.kind != ATTRIBUTE:
        like.locate(op, &source)
        if pairwise and source.count != span.count:
            return f"'{field.name}' has {span.count} values, but '{like.name}' has {source.count}"
    for offset in range(span.count):
        actual = type_at(field, op, span.start + offset)
        if actual is None:
            continue
        if not field.accepts(actual):
            return f"'{field.name}' must be {field.expectation}, but got '{actual}'"
        if like is None:
            continue
        if like.kind == ATTRIBUTE:
            expected = getattr(stored_attribute(like, op), "type", None)
        else:
            expected = type_at(like, op, source.start + offset * pairwise) if source.count else None
        if expected is None or (field.transform is not None and not like.accepts(expected)
                                and like.kind != ATTRIBUTE):
            continue
        expected = field.derive(expected)
        if actual is not expected and (
            exactly or not field.compatible or not are_compatible_tensors(actual, expected)
        ):
            return (
                f"'{field.name}' must have type '{expected}' to go with '{like.name}', "
                f"but got '{actual}'"
            )
    return None


cdef str attribute_objection(Field field, OpNode* op):
    cdef Attribute attribute = stored_attribute(field, op)
    if attribute is None:
        return f"requires attribute '{field.property_name}'" if field.arity == SINGLE else None
    if not field.accepts(attribute):
        return f"attribute '{field.property_name}' must be {field.expectation}, not {attribute}"
    return None


cdef str properties_objection(Schema schema, OpNode* op):
    """An op has few of the many attributes that it may have, so go by those that it has."""
    cdef tuple entries = (<DictionaryAttr>op.properties)._parameters
    cdef Py_ssize_t index
    cdef Field field
    for field in schema.fields:
        if field.kind == ATTRIBUTE and field.arity == SINGLE and field.default is None:
            if (found := attribute_objection(field, op)) is not None:
                return found
    for index in range(0, len(entries), 2):
        field = schema.by_property.get(entries[index])
        if field is not None and not field.accepts(entries[index + 1]):
            return attribute_objection(field, op)
    return None


cdef tuple entry_types(Field field, Operation op):
    return tuple(field.arguments(op) if callable(field.arguments) else field.arguments)


cdef str entry_objection(Field field, OpNode* op):
    cdef Span span = Span(0, 0)
    cdef uint32_t position
    handle = op_handle(op)
    field.locate(op, &span)
    expected = entry_types(field, handle)
    for position in range(span.start, span.start + span.count):
        blocks = handle.regions[position].blocks
        if not blocks:
            return f"region '{field.name}' must not be empty"
        if tuple([argument.type for argument in blocks[0].arguments]) != expected:
            return f"region '{field.name}' must have arguments ({', '.join(map(str, expected))})"
    return None


cdef str count_objection(Groups groups, OpNode* op, uint32_t count, str noun):
    if groups.fits(<DictionaryAttr>op.properties, count):
        return None
    if groups.sizes_name is not None or any(groups.inner_names):
        names = [name for name in (groups.sizes_name, *groups.inner_names) if name is not None]
        return f"has {count} {noun}, which do not fit the sizes in '{', '.join(names)}'"
    least = groups.kinds.count(SINGLE)
    if groups.count - least > 1:
        return f"has {count} {noun}, which do not make lists of equal length"
    more = " or more" if VARIADIC in groups.kinds else f" or {least + 1}" * (groups.varying >= 0)
    return f"expects {least}{more} {noun}, but has {count}"


cdef str segments_objection(Schema schema, OpNode* op):
    cdef Field field
    cdef Span span = Span(0, 0)
    cdef size_t count = 0
    for field in schema.fields:
        if field.kind == EDGE and field.arity == VARIADIC and field.locate(op, &span):
            int32_array(<DictionaryAttr>op.properties, field.property_name, &count)
            if count != span.count:
                return f"has {span.count} '{field.name}', but '{field.property_name}' has {count}"
    return None


@cython.final
cdef class Schema:
    def __cinit__(
        self, str op_name not None, tuple fields not None, Groups operands not None,
        Groups results not None, Groups regions not None, Groups successors not None,
        bint may_stand_alone,
    ):
        cdef Field field
        names, defaults = {operands.sizes_name, results.sizes_name}, {}
        for field in fields:
            names.add(field.property_name)
            if field.default is not None and not field.omit_default:
                defaults[field.property_name] = field.default
        self.op_name, self.fields, self.may_stand_alone = op_name, fields, may_stand_alone
        self.operand_groups, self.result_groups = operands, results
        self.region_groups, self.successor_groups = regions, successors
        self.by_name = {field.name: field for field in fields}
        self.positional = tuple([field for field in fields if field.is_positional])
        self.property_names = tuple(sorted(names - {None}))
        self.by_property = dict.fromkeys(self.property_names)
        for field in fields:
            self.has_entry_rule |= callable(field.arguments)
            if field.kind == ATTRIBUTE:
                self.by_property[field.property_name] = field
        self.default_properties = as_dictionary(defaults)

    def knows(self, DictionaryAttr properties not None):
        """Whether each property is declared, and is no opaque attribute in place of another."""
        cdef tuple entries = properties._parameters
        cdef Py_ssize_t index
        for index in range(0, len(entries), 2):
            field = self.by_property.get(entries[index], MISSING)
            if field is MISSING:
                return False
            if type(entries[index + 1]) is OpaqueAttr and field is not None:
                if not (<Field>field).accepts(entries[index + 1]):
                    return False
        return True

    def normalize(self, DictionaryAttr properties not None, DictionaryAttr attributes not None):
        """Move the declared attributes to the properties, as MLIR does, and add the defaults.

        An attribute stays where it is if there is a property of its name.
        """
        cdef str sizes_name = self.operand_groups.sizes_name
        cdef tuple entries = attributes._parameters
        cdef Py_ssize_t index
        for index in range(0, len(entries), 2):
            name = entries[index]
            if name in self.by_property and properties.find(name) == NULL:
                properties = properties.replace(name, entries[index + 1])
                attributes = attributes.replace(name, None)
        entries = self.default_properties._parameters
        for index in range(0, len(entries), 2):
            if properties.find(entries[index]) == NULL:
                properties = properties.replace(entries[index], entries[index + 1])
        if sizes_name is None or properties.find(sizes_name) != NULL:
            return properties, attributes
        if (sizes := attributes.get(OLD_SIZES_NAME)) is not None:
            attributes = attributes.replace(OLD_SIZES_NAME, None)
        elif (sizes := properties.get(OLD_SIZES_NAME)) is not None:
            properties = properties.replace(OLD_SIZES_NAME, None)
        elif SINGLE not in self.operand_groups.kinds:  # an op with no operands may leave them out
            sizes = sizes_attribute([0] * self.operand_groups.count)
        return properties.replace(sizes_name, sizes), attributes

    cdef str shape_objection(self, OpNode* op):
        return (
            count_objection(self.operand_groups, op, op.operand_count, "operands")
            or count_objection(self.result_groups, op, op.result_count, "results")
            or count_objection(self.region_groups, op, region_count(op), "regions")
            or count_objection(self.successor_groups, op, edge_count(op), "successors")
            or (segments_objection(self, op) if self.successor_groups.varying >= 0 else None)
        )

    cdef str objection(self, OpNode* op):
        cdef str found = self.shape_objection(op)
        cdef Field field
        if found is None:
            found = properties_objection(self, op)
        for field in self.fields:
            if found is None and (field.kind == OPERAND or field.kind == RESULT):
                found = type_objection(field, op)
        return self.entry_objection(op) if found is None and region_count(op) else found

    cdef bint has_inferable_types(self, OpNode* op) except -1:
        cdef Field field
        for field in self.fields:
            if field.compatible and type_objection(field, op, True) is not None:
                return False
        return True

    cdef str entry_objection(self, OpNode* op):
        cdef str found = None
        cdef Field field
        for field in self.fields:
            if found is None and field.arguments is not None:
                found = entry_objection(field, op)
        return found
