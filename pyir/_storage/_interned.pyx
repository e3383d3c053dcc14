"""Immutable values that exist once: types, attributes and locations.

Equal parameters give the same object, so kernels compare pointers. The table holds no
references: a value goes when its last user does.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport Py_EQ, PyObject, PyObject_RichCompareBool, PyTypeObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from cpython.unicode cimport PyUnicode_1BYTE_KIND, PyUnicode_KIND
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from pyir._storage._containers cimport Stack, allocate_zeroed, mix, pop, push
from pyir._storage._platform cimport (
    PyGC_Disable, PyGC_Enable, deallocate, expect_filling, reference_count,
)

from pyir.errors import DefinitionError

cdef extern from "Python.h":
    int PyUnicode_Compare(PyObject* left, PyObject* right)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* text)
    bint PyObject_IS_GC(object value)
    void PyObject_GC_UnTrack(void* value)

cdef enum:
    MAX_TUPLE_NESTING = 32
    LINEAR_SEARCH_LIMIT = 32
    LONG_BYTES = 1024
    DEEPEST_FREED_IN_PLACE = 32

cdef size_t bucket_count = 1024
cdef PyObject** buckets = <PyObject**>allocate_zeroed(bucket_count, sizeof(PyObject*))
cdef size_t population = 0
cdef bint constructing = False


cdef inline uint64_t float_bits(object number) noexcept:
    cdef double value = PyFloat_AS_DOUBLE(number)
    cdef uint64_t bits = 0
    memcpy(&bits, &value, sizeof(bits))
    return bits


cdef inline uint64_t integer_hash(object number) except? 0:
    """Python's own hash is the same for all the multiples of a prime that programs like too."""
    cdef int overflow = 0
    cdef long long small = PyLong_AsLongLongAndOverflow(number, &overflow)
    return <uint64_t><Py_hash_t>hash(hex(number)) if overflow else <uint64_t>small


cdef uint64_t SEED = <uint64_t><Py_hash_t>hash("pyir")


cdef uint64_t bytes_hash(const char* data, size_t size) noexcept:
    """Four words at a time, so that large constants are hashed as fast as they are read."""
    cdef uint64_t words[4]
    cdef uint64_t first = SEED, second = SEED + 1, third = SEED + 2, fourth = size
    cdef size_t offset = 0
    while offset < size:
        memcpy(words, data + min(offset, size - sizeof(words)), sizeof(words))
        first, second = mix(first, words[0]), mix(second, words[1])
        third, fourth = mix(third, words[2]), mix(fourth, words[3])
        offset += sizeof(words)
    return mix(mix(mix(mix(SEED, first), second), third), fourth)


cdef int digest(tuple parameters, uint64_t* state, uint32_t* depth, int nesting) except -1:
    """Hash the parameters. Only exact built-in types pass, so comparing them runs no Python."""
    if nesting > MAX_TUPLE_NESTING:
        raise ValueError("the tuples in a parameter are nested too deeply")
    state[0] = mix(state[0], len(parameters))
    for item in parameters:
        kind = type(item)
        if kind is int:
            state[0] = mix(state[0], integer_hash(item))
        elif kind is bytes and len(<bytes>item) >= LONG_BYTES:
            state[0] = mix(state[0], bytes_hash(<bytes>item, len(<bytes>item)))
        elif kind is str or kind is bytes or kind is bool or item is None:
            if kind is str and PyUnicode_KIND(item) != PyUnicode_1BYTE_KIND:
                (<str>item).encode("utf-8", "surrogateescape")  # refuses what could not be printed
            state[0] = mix(state[0], <uint64_t><Py_hash_t>hash(item))
        elif isinstance(item, Interned):
            state[0] = mix(state[0], (<Interned>item).key_hash)
            depth[0] = max(depth[0], (<Interned>item)._depth)
        elif kind is tuple:
            digest(<tuple>item, state, depth, nesting + 1)
        elif kind is float:
            state[0] = mix(state[0], float_bits(item))
        else:
            raise TypeError(
                "a parameter must be a type, an attribute, None, a bool, int, float, str or "
                f"bytes, or a tuple of these, not {kind.__name__}"
            )
    return 0


cdef bint same_parameters(tuple left, tuple right) except -1:
    cdef Py_ssize_t index
    if len(left) != len(right):
        return False
    for index in range(len(left)):
        first, second = left[index], right[index]
        if first is second:
            continue
        kind = type(first)
        if kind is not type(second) or isinstance(first, Interned):
            return False
        if kind is tuple:
            if not same_parameters(<tuple>first, <tuple>second):
                return False
        elif kind is float:
            if float_bits(first) != float_bits(second):
                return False
        elif not PyObject_RichCompareBool(first, second, Py_EQ):
            return False
    return True


cdef void grow_table() noexcept:
    global buckets, bucket_count
    cdef size_t count = bucket_count * 2, index, target
    cdef PyObject** grown = <PyObject**>allocate_zeroed(count, sizeof(PyObject*))
    cdef PyObject* entry
    for index in range(bucket_count):
        while buckets[index] != NULL:
            entry = buckets[index]
            buckets[index] = (<Interned>entry).chain
            target = (<Interned>entry).key_hash & (count - 1)
            (<Interned>entry).chain = grown[target]
            grown[target] = entry
    deallocate(buckets)
    buckets, bucket_count = grown, count


cdef extern from *:
    """
    static PyObject* pyir_instantiate(PyTypeObject* base, PyObject* cls, PyObject* arguments) {
        return base->tp_new((PyTypeObject*)cls, arguments, NULL);
    }
    """
    object instantiate "pyir_instantiate"(PyTypeObject* base, object cls, object arguments)


cdef Interned intern(type cls, tuple parameters):
    """The one instance of `cls`, a subclass of Interned, with these parameters. Runs no Python."""
    global constructing, population
    cdef uint64_t key_hash = <size_t><void*>cls
    cdef uint32_t depth = 0
    digest(parameters, &key_hash, &depth, 0)
    cdef PyObject* entry = buckets[key_hash & (bucket_count - 1)]
    while entry != NULL:
        # A count of zero marks an object whose deallocation CPython has put off.
        if (
            (<Interned>entry).key_hash == key_hash
            and reference_count(entry) > 0
            and <void*>entry.ob_type == <void*>cls
            and same_parameters((<Interned>entry)._parameters, parameters)
        ):
            return <Interned>entry
        entry = (<Interned>entry).chain

    cdef Interned value
    cdef bint collecting = PyGC_Disable()
    constructing = True
    try:
        base = DictionaryAttr if cls is DictionaryAttr else Interned
        value = <Interned>instantiate(<PyTypeObject*>base, cls, ())
    finally:
        constructing = False
        if collecting:
            PyGC_Enable()
    value._parameters, value.key_hash, value._depth = parameters, key_hash, depth + 1
    # Parameters are older than their value, so they form no cycle for the collector to look for.
    PyObject_GC_UnTrack(<void*>parameters)
    if PyObject_IS_GC(value):
        PyObject_GC_UnTrack(<void*>value)
    if population >= bucket_count:
        grow_table()
    value.chain = buckets[key_hash & (bucket_count - 1)]
    buckets[key_hash & (bucket_count - 1)] = <PyObject*>value
    population += 1
    return value


@cython.final
cdef class ParameterGetter:
    """`lambda value: value._parameters[position]`, without the cost of a Python call."""

    cdef object position

    def __cinit__(self, position):
        self.position = position

    def __call__(self, Interned value not None, /):
        return value._parameters[self.position]


def copied_bytes(source):
    """`bytes(source)` for a contiguous buffer, which may be large."""
    cdef Py_buffer view
    PyObject_GetBuffer(source, &view, PyBUF_SIMPLE)
    try:
        copy = PyBytes_FromStringAndSize(NULL, view.len)
        expect_filling(PyBytes_AS_STRING(copy), view.len)
        memcpy(PyBytes_AS_STRING(copy), view.buf, view.len)
        return copy
    finally:
        PyBuffer_Release(&view)


def interned_count():
    """How many types, attributes and locations are alive."""
    return population


cdef Stack dropped
cdef bint is_dropping = False


cdef void drop_parameters(Interned value) noexcept:
    """In a loop, since CPython 3.13 would recurse further than a small stack allows."""
    global is_dropping
    Py_INCREF(value._parameters)
    push(&dropped, <void*>value._parameters)
    value._parameters = None
    if not is_dropping:
        is_dropping = True
        while dropped.size:
            Py_XDECREF(<PyObject*>pop(&dropped))
        is_dropping = False


def _check_bases(cls):
    if cls.__module__.startswith("pyir.ir."):
        return
    if issubclass(cls, Type) and issubclass(cls, Attribute):
        raise DefinitionError(f"{cls.__name__} cannot be both a type and an attribute")
    for base in cls.__mro__[1:]:
        is_open = base.__module__ == "pyir.ir.parametrized" or "_is_open" in vars(base)
        if base is Location or (base.__module__.startswith("pyir.ir.") and not is_open):
            raise DefinitionError(
                f"{cls.__name__} cannot derive from the builtin {base.__name__}: "
                "derive from ParametrizedType or ParametrizedAttr"
            )


@cython.no_gc
cdef class Interned:
    """What types and attributes share: they are immutable, and equal only to themselves."""

    def __cinit__(self):
        if not constructing:
            raise TypeError(f"{type(self).__name__} is abstract: create one of its subclasses")

    def __dealloc__(self):
        global population
        cdef PyObject** link = &buckets[self.key_hash & (bucket_count - 1)]
        while link[0] != NULL and link[0] != <PyObject*>self:
            link = &(<Interned>link[0]).chain
        if link[0] != NULL:
            link[0] = self.chain
            population -= 1
        if self._depth > DEEPEST_FREED_IN_PLACE:
            drop_parameters(self)

    def __init__(self, *arguments, **keywords):
        pass

    # Kernels trust a class to say what the parameters are. So an instance cannot change its class,
    # a builtin class has no subclass, and its `__new__` makes that class whichever it is given.

    @property
    def __class__(self):
        return type(self)

    __init_subclass__ = classmethod(_check_bases)

    @classmethod
    def _intern(cls, *parameters):
        if cls is DictionaryAttr:
            raise TypeError("use DictionaryAttr.of")
        return intern(cls, parameters)

    def __str__(self):
        return hooks.attribute_text(self)

    def __repr__(self):
        text = str(self)
        return f"<{type(self).__name__} {text if len(text) <= 200 else text[:197] + '...'}>"

    def __reduce__(self):
        return hooks.reduce_attribute(self)

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self


@cython.no_gc
cdef class Type(Interned):
    """Type()\n--\n
    The type of a value.
    """


@cython.no_gc
cdef class Attribute(Interned):
    """Attribute()\n--\n
    Constant data on an op. Two attributes are equal if their types and bits are.
    """

    def to_python(self):
        """The plain Python value that this stands for, or the attribute itself if there is none."""
        return self

    def _fill(self, container):
        """Fill a list from an array, or a dict from a dictionary, without recursion."""
        pending = [(self, container)]
        while pending:
            source, target = pending.pop()
            for key, value in source.items() if type(target) is dict else enumerate(source):
                if type(value) is DictionaryAttr or hasattr(value, "_is_array"):
                    target[key] = {} if type(value) is DictionaryAttr else [None] * len(value)
                    pending.append((value, target[key]))
                else:
                    target[key] = value.to_python()
        return container


@cython.no_gc
cdef class Location(Attribute):
    """Location()\n--\n
    Where an op or a block argument came from.
    """


@cython.no_gc
@cython.final
cdef class DictionaryAttr(Attribute):
    """DictionaryAttr()\n--\n
    An immutable mapping from names to attributes, sorted by name.
    """

    @staticmethod
    def of(entries):
        """The dictionary with these entries. Python values are converted to attributes."""
        return as_dictionary(entries)

    cdef PyObject* find(self, str name) noexcept:
        """A borrowed reference to the value under `name`, or NULL."""
        cdef Py_ssize_t low = 0, high = PyTuple_GET_SIZE(self._parameters) // 2, middle
        cdef PyObject* key
        cdef int order
        while high - low > LINEAR_SEARCH_LIMIT:
            middle = (low + high) // 2
            key = PyTuple_GET_ITEM(self._parameters, 2 * middle)
            order = PyUnicode_Compare(key, <PyObject*>name)
            low, high = (middle, high) if order <= 0 else (low, middle)
        for middle in range(low, high):
            key = PyTuple_GET_ITEM(self._parameters, 2 * middle)
            if key == <PyObject*>name or (
                PyUnicode_GET_LENGTH(key) == PyUnicode_GET_LENGTH(<PyObject*>name)
                and PyUnicode_Compare(key, <PyObject*>name) == 0
            ):
                return PyTuple_GET_ITEM(self._parameters, 2 * middle + 1)
        return NULL

    cdef DictionaryAttr replace(self, str name, Attribute value):
        """A copy with `name` set to `value`, or removed if that is None."""
        cdef tuple old = self._parameters
        cdef Py_ssize_t start = 0
        while start < len(old) and <str>old[start] < name:
            start += 2
        cdef Py_ssize_t stop = start + 2 if start < len(old) and old[start] == name else start
        entry = () if value is None else (name, value)
        return <DictionaryAttr>intern(DictionaryAttr, old[:start] + entry + old[stop:])

    def __len__(self):
        return len(self._parameters) // 2

    def __iter__(self):
        return iter(self._parameters[::2])

    def __contains__(self, name):
        return type(name) is str and self.find(name) != NULL

    def __getitem__(self, str name not None):
        cdef PyObject* value = self.find(name)
        if value == NULL:
            raise KeyError(name)
        return <object>value

    def get(self, str name not None, default=None):
        """The attribute under `name`, or `default`."""
        cdef PyObject* value = self.find(name)
        return default if value == NULL else <object>value

    def keys(self):
        """The names, in order."""
        return self._parameters[::2]

    def values(self):
        """The attributes, in the order of their names."""
        return self._parameters[1::2]

    def items(self):
        """The (name, attribute) pairs, in order."""
        return tuple(zip(self._parameters[::2], self._parameters[1::2]))

    def to_python(self):
        """A dict of plain Python values."""
        return self._fill({})


cdef Attribute as_attribute(object value):
    """`value` if it is an attribute, else its conversion, which runs Python."""
    if isinstance(value, Attribute):
        return <Attribute>value
    return <Attribute?>hooks.to_attribute(value)


cdef DictionaryAttr as_dictionary(object mapping):
    """Convert a mapping, or None for no entries. May run Python."""
    if mapping is None:
        return EMPTY_DICTIONARY
    if type(mapping) is DictionaryAttr:
        return <DictionaryAttr>mapping
    cdef dict entries = dict(mapping)
    for name in entries:
        if type(name) is not str or not name:
            raise TypeError(f"an attribute's name must be a non-empty str, not {name!r}")
    cdef list parameters = []
    for name in sorted(entries):
        parameters.append(name)
        parameters.append(as_attribute(entries[name]))
    return <DictionaryAttr>intern(DictionaryAttr, tuple(parameters))


@cython.final
cdef class Hooks:
    pass


hooks = Hooks()
EMPTY_DICTIONARY = <DictionaryAttr>intern(DictionaryAttr, ())


def installed_hooks():
    """The table through which higher layers serve lower ones."""
    return hooks
