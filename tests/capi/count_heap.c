/* Preloaded into a glibc process, this counts the bytes that malloc and its kin hold. */
#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

static atomic_long held, peak;

static void *count(void *block) {
    long now = held += malloc_usable_size(block), seen = peak;
    while (now > seen && !atomic_compare_exchange_weak(&peak, &seen, now)) {}
    return block;
}

void *malloc(size_t size) { return count(__libc_malloc(size)); }
void *calloc(size_t n, size_t size) { return count(__libc_calloc(n, size)); }
void *memalign(size_t alignment, size_t size) { return count(__libc_memalign(alignment, size)); }
void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void **out, size_t alignment, size_t size) {
    return (*out = memalign(alignment, size)) ? 0 : ENOMEM;
}

void *realloc(void *block, size_t size) {
    held -= malloc_usable_size(block);
    return count(__libc_realloc(block, size));
}

void free(void *block) {
    held -= malloc_usable_size(block);
    __libc_free(block);
}

long heap_held(void) { return held; }
long heap_peak(void) { return peak; }
long heap_restart(void) { return peak = held; }
