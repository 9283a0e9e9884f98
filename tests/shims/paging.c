/* Stands in for a page cache that is smaller than a memory map, and logs what it would read. */
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static char *base;
static int64_t size, cached, room, count, *reads;

static void page_in(int number, siginfo_t *info, void *context) {
    (void)context;
    int64_t page = getpagesize(), offset = (char *)info->si_addr - base;
    if (offset < 0 || offset >= size || count == room) {
        signal(number, SIG_DFL);
        return;
    }
    if (count >= cached) mprotect(base + reads[count - cached] * page, page, PROT_NONE);
    reads[count++] = offset / page;
    mprotect(base + offset / page * page, page, PROT_READ);
}

/* For one thread. The pages that are read go to `log`, and the oldest make way. */
void watch(char *start, int64_t bytes, int64_t pages_cached, int64_t *log, int64_t log_size) {
    base = start, size = bytes, cached = pages_cached, reads = log, room = log_size, count = 0;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = page_in, .sa_flags = SA_SIGINFO}, 0);
    mprotect(base, size, PROT_NONE);
}
