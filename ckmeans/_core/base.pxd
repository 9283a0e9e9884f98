# What every module of the engine needs: statuses, and memory that is freed together.

from libc.stdint cimport int64_t, uintptr_t
from libc.stdlib cimport calloc, free, malloc


cdef extern from *:
    """
    /* Touching fresh memory costs a fault per page. NumPy asks for large pages too. */
    #ifdef __linux__
    #include <sys/mman.h>
    static inline void ck_use_large_pages(void *block, size_t size) {
        size_t skip = -(uintptr_t)block % 4096;
        if (block && size >= 3 << 20) madvise((char *)block + skip, size - skip, MADV_HUGEPAGE);
    }
    #else
    #define ck_use_large_pages(block, size) ((void)0)
    #endif

    /* AddressSanitizer would take the padding around an array for part of it. */
    #ifdef __SANITIZE_ADDRESS__
    #include <sanitizer/asan_interface.h>
    #define ck_forbid ASAN_POISON_MEMORY_REGION
    #else
    #define ck_forbid(start, size) ((void)(start), (void)(size))
    #endif
    """
    void ck_use_large_pages(void* block, size_t size) nogil
    void ck_forbid(void* start, size_t size) nogil


cdef enum Status:
    OK = 0
    NO_MEMORY
    NOT_FINITE  # X holds NaN or infinity, or a float64 square or sum overflows
    VANISHED  # rows differ, but their squared distances underflow
    MALFORMED  # the indices of a sparse X lie outside its shape or its arrays
    NO_DIRECTION  # under the cosine metric, a centre is zero
    ALL_BLANK  # under the cosine metric, every row that has weight is zero
    CANCELLED


cdef enum:
    CACHE_LINE = 64


# Allocations in a linked list. After any number of them, `failed` is the only check.
cdef struct Arena:
    void* last
    bint failed


cdef inline Arena new_arena() noexcept nogil:
    return Arena(last=NULL, failed=False)


cdef inline void* _link(Arena* arena, void* block, size_t size) noexcept nogil:
    if block == NULL:
        arena.failed = True
        return NULL
    (<void**>block)[0] = arena.last
    arena.last = block
    cdef size_t skip = CACHE_LINE - <uintptr_t>block % CACHE_LINE
    ck_forbid(<char*>block + sizeof(void*), skip - sizeof(void*))
    ck_forbid(<char*>block + skip + size, 2 * CACHE_LINE - skip)
    return <char*>block + skip


cdef inline void* take(Arena* arena, int64_t count, size_t size) noexcept nogil:
    """Allocate whole cache lines, so that threads share none."""
    cdef void* block = malloc(count * size + 2 * CACHE_LINE)
    ck_use_large_pages(block, count * size)
    return _link(arena, block, count * size)


cdef inline void* take_zeros(Arena* arena, int64_t count, size_t size) noexcept nogil:
    cdef void* block = calloc(count * size + 2 * CACHE_LINE, 1)
    ck_use_large_pages(block, count * size)
    return _link(arena, block, count * size)


cdef inline Status status_of(const Arena* arena) noexcept nogil:
    return NO_MEMORY if arena.failed else OK


cdef inline void release(Arena* arena) noexcept nogil:
    cdef void* block
    while arena.last != NULL:
        block = arena.last
        arena.last = (<void**>block)[0]
        free(block)


cdef inline int64_t ceil_div(int64_t a, int64_t b) noexcept nogil:
    return (a + b - 1) // b


cdef inline int64_t clamp(double value, int64_t low, int64_t high) noexcept nogil:
    return low if value < low else high if value > high else <int64_t>value


cdef inline int ascending(const void* first, const void* second) noexcept nogil:
    """The order of int64 values, for qsort."""
    cdef int64_t a = (<const int64_t*>first)[0], b = (<const int64_t*>second)[0]
    return (a > b) - (a < b)
