# Everything that depends on the C compiler or on the version of CPython. All inline.

from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

cdef extern from *:
    """
    #include <stdint.h>
    #include <stdlib.h>

    #if defined(_MSC_VER) && !defined(__clang__)
    #include <intrin.h>
    #define pyir_prefetch(address) ((void)(address))
    static inline int pyir_leading_zeros(uint64_t word) {
        unsigned long bit;
        return _BitScanReverse64(&bit, word) ? 63 - (int)bit : 64;
    }
    static inline int pyir_trailing_zeros(uint64_t word) {
        unsigned long bit;
        return _BitScanForward64(&bit, word) ? (int)bit : 64;
    }
    static inline int pyir_count_ones(uint64_t word) {
        int count = 0;
        for (; word; word &= word - 1) count++;
        return count;
    }
    #define pyir_multiply_high(left, right) __umulh(left, right)
    #else
    #define pyir_prefetch(address) __builtin_prefetch(address)
    static inline int pyir_leading_zeros(uint64_t word) {
        return word ? __builtin_clzll(word) : 64;
    }
    static inline int pyir_trailing_zeros(uint64_t word) {
        return word ? __builtin_ctzll(word) : 64;
    }
    #define pyir_count_ones(word) __builtin_popcountll(word)
    static inline uint64_t pyir_multiply_high(uint64_t left, uint64_t right) {
        return (uint64_t)((unsigned __int128)left * right >> 64);
    }
    #endif

    #ifdef _WIN32
    #include <malloc.h>
    #define pyir_allocate_aligned(alignment, size) _aligned_malloc(size, alignment)
    #define pyir_free_aligned(memory) _aligned_free(memory)
    #define pyir_take_addresses(size) malloc(size)
    #define pyir_return_addresses(start, size) free(start)
    #else
    #include <sys/mman.h>
    static inline void* pyir_allocate_aligned(size_t alignment, size_t size) {
        void* memory;
        return posix_memalign(&memory, alignment, size) ? NULL : memory;
    }
    #define pyir_free_aligned(memory) free(memory)
    static inline void* pyir_take_addresses(size_t size) {
        void* start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        return start == MAP_FAILED ? NULL : start;
    }
    #define pyir_return_addresses(start, size) munmap(start, size)
    #endif

    /* The free-threaded build's allocator takes addresses in larger steps than the reserve has. */
    #ifdef Py_GIL_DISABLED
    #define PYIR_HEAP(name) PyMem_Raw##name
    #else
    #define PYIR_HEAP(name) PyMem_##name
    #endif

    static inline void pyir_expect_filling(char* start, size_t size) {
    #ifdef MADV_HUGEPAGE
        size_t page = 1 << 21, gap = -(uintptr_t)start % page;
        if (size >= 2 * page) madvise(start + gap, (size - gap) / page * page, MADV_HUGEPAGE);
    #endif
    }

    #if defined(__SANITIZE_ADDRESS__)
    #define PYIR_IS_SANITIZED 1
    #elif defined(__has_feature)
    #define PYIR_IS_SANITIZED __has_feature(address_sanitizer)
    #else
    #define PYIR_IS_SANITIZED 0
    #endif

    static inline void pyir_prefetch_after(const void* node) {
        for (uintptr_t ahead = 2048; ahead < 2048 + 256; ahead += 64)
            pyir_prefetch((const void*)((uintptr_t)node + ahead));
    }

    /* CPython 3.11 crashes if a finalizer uses a context variable while one is being set. */
    static inline PyObject* pyir_set_variable(PyObject* variable, PyObject* value) {
        int collecting = PyGC_Disable();
        PyObject* token = PyContextVar_Set(variable, value);
        if (collecting) PyGC_Enable();
        return token;
    }
    static inline int pyir_reset_variable(PyObject* variable, PyObject* token) {
        PyObject* leaving;  /* held, since dropping it may run a finalizer too */
        if (PyContextVar_Get(variable, NULL, &leaving)) return -1;
        int collecting = PyGC_Disable();
        int status = PyContextVar_Reset(variable, token);
        if (collecting) PyGC_Enable();
        Py_XDECREF(leaving);
        return status;
    }
    """
    const bint IS_SANITIZED "PYIR_IS_SANITIZED"

    void prefetch "pyir_prefetch"(const void* address)
    int leading_zeros "pyir_leading_zeros"(uint64_t word)    # 64 for 0
    int trailing_zeros "pyir_trailing_zeros"(uint64_t word)  # 64 for 0
    int count_ones "pyir_count_ones"(uint64_t word)
    uint64_t multiply_high "pyir_multiply_high"(uint64_t left, uint64_t right)  # unsigned
    # The kernels' heap. NULL if memory has run out.
    void* try_allocate_zeroed "PYIR_HEAP(Calloc)"(size_t count, size_t size)
    void* try_reallocate "PYIR_HEAP(Realloc)"(void* memory, size_t size)
    void deallocate "PYIR_HEAP(Free)"(void* memory)
    void* allocate_aligned "pyir_allocate_aligned"(size_t alignment, size_t size)
    void free_aligned "pyir_free_aligned"(void* memory)
    # Straight from the system, which counts them against the process's limits; NULL if it refuses.
    void* take_addresses "pyir_take_addresses"(size_t size)
    void return_addresses "pyir_return_addresses"(void* start, size_t size)
    # Asks for large pages, as faults on small ones take several times as long as the writing.
    void expect_filling "pyir_expect_filling"(char* start, size_t size)

    # The field `ob_refcnt` is missing from free-threaded builds.
    Py_ssize_t reference_count "Py_REFCNT"(PyObject* reference)

    # With the collector off, 3.11 runs no finalizer when an object is made. Both say if it was on.
    int PyGC_Disable()
    int PyGC_Enable()

    # Use these in place of a ContextVar's `set` and `reset`.
    object set_variable "pyir_set_variable"(object variable, object value)
    int reset_variable "pyir_reset_variable"(object variable, object token) except -1
