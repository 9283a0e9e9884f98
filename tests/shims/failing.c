/* Preloaded, this fails the `countdown`th allocation that ckmeans' own modules make. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

int countdown;

static int fails(void *caller) {
    Dl_info info;
    if (countdown <= 0 || !dladdr(caller, &info) || !strstr(info.dli_fname, "ckmeans/_")) return 0;
    return --countdown == 0;
}

void *malloc(size_t size) { return fails(__builtin_return_address(0)) ? 0 : __libc_malloc(size); }

void *calloc(size_t count, size_t size) {
    return fails(__builtin_return_address(0)) ? 0 : __libc_calloc(count, size);
}
