"""What is known about the ops of each name: traits, effects and the layout of their operands."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from pyir._storage._interned cimport DictionaryAttr, Interned, hooks

from _weakref import ref

cdef dict defined = {}
# Names that nobody defined last only as long as some op has them.
cdef dict undefined = {}
cdef Py_ssize_t next_sweep = 256
cdef uint32_t last_serial = 0
cdef tuple NO_TABLES = (None,) * TABLE_COUNT
# For each dialect that loads on demand, a function that is given the name of an op. The one
# under "" serves all other dialects.
cdef dict loaders = {}


cdef const int* int32_array(DictionaryAttr properties, str name, size_t* count) noexcept:
    """The elements of the `array<i32: ...>` under `name`, or NULL if there is no such thing."""
    cdef PyObject* found = properties.find(name)
    if found == NULL or <void*>found.ob_type != <void*>hooks.dense_array:
        return NULL
    cdef tuple parameters = (<Interned>found)._parameters
    if parameters[0] is not hooks.i32:
        return NULL
    count[0] = len(<bytes>parameters[1]) // sizeof(int)
    return <const int*>PyBytes_AS_STRING(parameters[1])


cdef enum:
    EQUALLY_LONG = -2  # for `Groups.varying`: several groups vary, and no property has their sizes


cdef bint equal_span(Groups groups, uint32_t total, uint32_t group, Span* found) noexcept:
    cdef const char* kinds = PyBytes_AS_STRING(groups.kinds)
    cdef uint32_t index, lists = 0, earlier_lists = 0
    for index in range(groups.count):
        lists += kinds[index] != SINGLE
        earlier_lists += kinds[index] != SINGLE and index < group
    if total + lists < groups.count:
        return False
    cdef uint32_t size = (total + lists - groups.count) // lists
    found[0] = Span(
        group - earlier_lists + earlier_lists * size, 1 if kinds[group] == SINGLE else size
    )
    return True


@cython.final
@cython.no_gc
cdef class Groups:
    def __cinit__(self, bytes kinds not None, str sizes_name, tuple inner_names not None):
        if len(inner_names) != len(kinds):
            raise ValueError("every group needs an inner name or None")
        varying = [group for group in range(len(kinds)) if kinds[group] != SINGLE]
        self.kinds, self.count, self.inner_names = kinds, len(kinds), inner_names
        self.sizes_name = sizes_name
        self.varying = varying[0] if varying else -1
        if len(varying) > 1 and sizes_name is None:
            self.varying = EQUALLY_LONG

    cdef bint fits(self, DictionaryAttr properties, uint32_t total) noexcept:
        """Whether `total` items divide into these groups, inner divisions included."""
        cdef uint32_t group, end = 0
        cdef Span span = Span(0, 0)
        cdef const int* sizes
        cdef size_t count = 0, index
        cdef uint64_t inner_total
        cdef const char* kinds = PyBytes_AS_STRING(self.kinds)
        if self.varying == -1 and self.sizes_name is None:
            return total == self.count
        for group in range(self.count):
            if not self.span(properties, total, group, &span):
                return False
            if kinds[group] != VARIADIC and (
                span.count > 1 or (span.count == 0 and kinds[group] == SINGLE)
            ):
                return False
            end = span.start + span.count
            if self.inner_names[group] is None:
                continue
            sizes = int32_array(properties, self.inner_names[group], &count)
            inner_total = 0
            for index in range(count if sizes != NULL else 0):
                inner_total += <uint32_t>sizes[index]
            if sizes == NULL or inner_total != span.count:
                return False
        return end == total

    cdef bint span(
        self, DictionaryAttr properties, uint32_t total, uint32_t group, Span* found
    ) noexcept:
        """Find a group. On success it lies within `total`, whatever the properties say."""
        cdef const int* sizes
        cdef size_t count = 0
        cdef uint64_t start = 0, size = 1
        cdef uint32_t earlier
        if self.sizes_name is not None:
            sizes = int32_array(properties, self.sizes_name, &count)
            if sizes == NULL or count != self.count:
                return False
            for earlier in range(group):
                start += <uint32_t>sizes[earlier]
            size = <uint32_t>sizes[group]
        elif self.varying == EQUALLY_LONG:
            return equal_span(self, total, group, found)
        elif self.varying < 0 or <int>group < self.varying:
            start = group
        elif total + 1 < self.count:
            return False
        elif <int>group == self.varying:
            start, size = group, total + 1 - self.count
        else:
            start = total - (self.count - group)
        found[0] = Span(<uint32_t>start, <uint32_t>size)
        return start + size <= total


@cython.final
@cython.no_gc
cdef class EdgeLayout:
    def __cinit__(self, int group, uint32_t produced):
        self.group, self.produced = group, produced


@cython.final
@cython.no_gc
cdef class OpInfo:
    def __cinit__(self, str name not None):
        global last_serial
        self.name = name
        self.encoded_name = name.encode("utf-8", "surrogateescape")
        self.effects = UNKNOWN_EFFECTS
        self.trait_objects, self.tables = (), NO_TABLES
        last_serial = last_serial + 1 or 1
        self.serial = last_serial

    def define(
        self, uint32_t traits, uint32_t effects, tuple trait_objects not None, effects_hook,
        speculation_hook, op_class=None, schema=None, Groups operand_groups=None,
        Groups successor_groups=None, tuple edge_layouts=(), tuple tables=None,
        bint lists=True,
    ):
        """Replace whatever was known. Unless it `lists` the record, the name keeps another."""
        global last_serial
        # Keeps the old definition alive, so that no finalizer sees half of the new one.
        _replaced = (
            self.trait_objects, self.effects_hook, self.speculation_hook, self.op_class,
            self.schema, self.effects_cache, self.text_cache, self.verifier_cache,
            self.rewrite_cache, self.tables,
        )
        if tables is not None and len(tables) != TABLE_COUNT:
            raise ValueError("there is one table, or None, for each slot")
        self.tables = tables or NO_TABLES
        self.traits, self.effects, self.trait_objects = traits | REGISTERED, effects, trait_objects
        self.effects_hook, self.speculation_hook = effects_hook, speculation_hook
        self.op_class, self.schema = op_class, schema
        self.operand_groups, self.successor_groups = operand_groups, successor_groups
        self.edge_layouts = edge_layouts
        self.effects_cache = self.text_cache = self.verifier_cache = self.rewrite_cache = None
        last_serial = last_serial + 1 or 1
        self.serial = last_serial
        if lists:
            defined[self.name] = self


cpdef OpInfo op_info(str name):
    """The record for a name, made if there is none. It may run Python, to load a dialect."""
    if name is None:
        raise TypeError("an op's name must be a str, not None")
    info = defined.get(name)
    if info is not None:
        return <OpInfo>info
    if (load := loaders.get(name.partition(".")[0]) or loaders.get("")) is not None:
        load(name)
    return unloaded_op_info(name)


def dialect_loaders():
    """The table of loaders itself, for `pyir.ir` to fill."""
    return loaders


def unloaded_op_info(str name not None):
    """Like `op_info`, but it loads no dialect."""
    global next_sweep
    info = defined.get(name)
    if info is not None:
        return <OpInfo>info
    if not name:
        raise ValueError("an op's name cannot be empty")
    if len(undefined) > next_sweep:
        for stale, reference in undefined.copy().items():
            if reference() is None and undefined.get(stale) is reference:
                del undefined[stale]
        next_sweep = 2 * len(undefined) + 256
    fresh = OpInfo(name)
    fresh_reference = ref(fresh)
    reference = undefined.get(name)
    info = None if reference is None else reference()
    if info is None:
        info = fresh
        undefined[name] = fresh_reference
    return <OpInfo>info


def definition_count():
    """A number that changes whenever what is known of any op does."""
    return last_serial


def defined_ops():
    """The record of each name that has a class or declared traits, in order of definition."""
    return defined.copy()
