/* What the engine asks of OpenMP, with the answers for a build without it. */
#ifdef _OPENMP
#include <omp.h>
#define CK_OPENMP _OPENMP
#define ck_seconds omp_get_wtime
static int ck_default_threads(void) {
    int wanted = omp_get_max_threads(), cores = omp_get_num_procs();
    return wanted < cores ? wanted : cores;
}
#else
#include <time.h>
#define CK_OPENMP 0
#define ck_seconds() ((double)clock() / CLOCKS_PER_SEC)
#define ck_default_threads() 1
#endif

/* A child forked from a process with idle libgomp threads waits for them forever. Ending
 * them first is safe: the next parallel region starts new ones. Other runtimes cope. */
#if defined(_OPENMP) && defined(_LIBGOMP_OMP_LOCK_DEFINED) && !defined(_WIN32)
#include <pthread.h>
static void ck_end_threads(void) { omp_pause_resource_all(omp_pause_soft); }
#define ck_prepare_for_fork() pthread_atfork(ck_end_threads, NULL, NULL)
#else
#define ck_prepare_for_fork() ((void)0)
#endif
