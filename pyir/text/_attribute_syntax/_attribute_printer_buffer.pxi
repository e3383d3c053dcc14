# Part of _attribute_printer.pyx: the buffer, and the strings and numbers that it can spell.

cdef class Buffer:
    """Bytes that grow at the end."""

    def __cinit__(self):
        self.grow(0)

    def __dealloc__(self):
        Py_XDECREF(self.storage)

    cdef int grow(self, size_t count) except -1:
        cdef size_t capacity = max(self.capacity + self.capacity // 2, self.size + count + 256)
        if self.storage == NULL:
            self.storage = PyUnicode_New(capacity, 127)
        else:
            PyUnicode_Resize(&self.storage, capacity)
        self.data, self.capacity = <char*>PyUnicode_DATA(self.storage), capacity
        return 0

    cdef str take(self):
        cdef Buffer full = Buffer()
        swap_contents(self, full)
        if full.size < SHORTEST_HANDED_OVER or not is_ascii(full.data, full.size):
            return PyUnicode_DecodeUTF8(full.data, full.size, "surrogateescape")
        PyUnicode_Resize(&full.storage, full.size)
        return <str>full.storage

    cdef int write_str(self, str text) except -1:
        cdef Py_ssize_t size = 0
        cdef const char* start
        if text is not None and PyUnicode_IS_ASCII(text):
            start = PyUnicode_AsUTF8AndSize(text, &size)
            return write_bytes(self, start, size)
        return write_cached(self, text.encode("utf-8", "surrogateescape"))

    cdef int write_quoted(self, str text) except -1:
        cdef Py_ssize_t size = 0, index
        cdef const char* start
        cdef unsigned char byte
        if text is not None and PyUnicode_IS_ASCII(text):
            start = PyUnicode_AsUTF8AndSize(text, &size)
        else:
            encoded = text.encode("utf-8", "surrogateescape")
            start, size = PyBytes_AS_STRING(encoded), PyBytes_GET_SIZE(encoded)
        write_char(self, b'"')
        for index in range(size):
            byte = start[index]
            if byte == b"\\":
                write(self, "\\\\")
            elif 32 <= byte < 127 and byte != b'"':
                write_char(self, byte)
            else:
                write_char(self, b"\\")
                write_char(self, HEX_DIGITS[byte >> 4])
                write_char(self, HEX_DIGITS[byte & 15])
        return write_char(self, b'"')

    cdef int write_name(self, str name) except -1:
        cdef Py_ssize_t size = 0, index = 0
        cdef const char* start
        if name is not None and PyUnicode_IS_ASCII(name):
            start = PyUnicode_AsUTF8AndSize(name, &size)
            while continues_identifier(start[index]):
                index += 1
            if index == size and starts_identifier(start[0]):
                return write_bytes(self, start, size)
        return self.write_quoted(name)

    cdef int write_integer(self, long long number) except -1:
        cdef unsigned long long rest = number, limit = 10
        cdef size_t length = 1
        if number < 0:
            write_char(self, b"-")
            rest = 0 - rest
        while rest >= limit:  # 10**19 is above every magnitude, and still fits
            limit, length = limit * 10, length + 1
        if self.capacity - self.size <= length:
            self.grow(length)
        cdef char* digits = self.data + self.size
        self.size += length
        while length:
            length -= 1
            digits[length] = <char>(48 + rest % 10)
            rest //= 10
        return 0


cdef int write_hex(Buffer buffer, bytes data) except -1:
    cdef const unsigned char* source = <const unsigned char*>PyBytes_AS_STRING(data)
    cdef size_t index, size = len(data)
    cdef char[512] pairs
    for index in range(256):
        pairs[2 * index], pairs[2 * index + 1] = HEX_DIGITS[index >> 4], HEX_DIGITS[index & 15]
    if buffer.capacity - buffer.size <= 2 * size:
        buffer.grow(2 * size)
    cdef char* out = buffer.data + buffer.size
    for index in range(size):
        memcpy(out + 2 * index, &pairs[2 * source[index]], 2)
    buffer.size += 2 * size
    return 0


cdef bint is_ascii(const char* data, size_t size) noexcept:
    cdef uint64_t seen = 0
    cdef size_t index
    for index in range(size // 8):
        seen |= load_word(data + 8 * index)
    for index in range(size - size % 8, size):
        seen |= <unsigned char>data[index]
    return not seen & 0x8080808080808080ULL


cdef inline int write_cached(Buffer buffer, object text) except -1:
    return write_bytes(buffer, PyBytes_AS_STRING(text), PyBytes_GET_SIZE(text))
