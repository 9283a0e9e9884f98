"""Threads. Every loop over rows is a task that this module's `prange` hands out.

One loop means one place for cancellation and errors, and one module that links OpenMP.
No result may depend on which thread runs a task, or in which order.

A loop cannot end before each of its threads has had a core. Beside a busy process, or a library
whose threads spin, that takes milliseconds, and a fit has hundreds of loops. So while threads lose
more time than they have saved of late, short loops stay on the calling thread.
"""

from cython.parallel cimport prange, threadid

from .base cimport CANCELLED, OK
from .tuning cimport CREDIT_MS, MAX_TASK_NS, MIN_TASK_NS, PARALLEL_NS, POLL_MS, REST_TIMES


cdef extern from "openmp.h" nogil:
    const int CK_OPENMP
    double ck_seconds()
    int ck_default_threads()
    void ck_prepare_for_fork()

cdef extern from *:
    """
    /* Around a prange, Cython releases the GIL if it seems to be held. Only the calling thread ever
     * wants it here, so there is no need. A C caller may rely on keeping it, and CPython 3.11 takes
     * it for held, and aborts, once there has been a subinterpreter or while it shuts down. */
    #define PyEval_SaveThread() NULL
    #define PyThreadState_Swap(state) NULL
    #define PyEval_RestoreThread(state) ((void)0)
    """

ctypedef volatile int SharedStatus
ctypedef volatile double Hint

# All calls share the cores, and so these. A lost update can only cost time.
cdef Hint credit = CREDIT_MS / 1000.0  # the seconds that threads have saved of late
cdef Hint rest_until = 0, rest_below = 0  # a time, and the cost of a loop

ck_prepare_for_fork()


cdef Team new_team(int size) noexcept nogil:
    return Team(
        size=size if CK_OPENMP else 1,
        may_rest=True,
        cancelled=NULL,
        context=NULL,
        next_poll=ck_seconds() + POLL_MS / 1000.0,
        interrupted=False,
        parallel_seconds=0,
    )


cdef int default_threads() noexcept nogil:
    return ck_default_threads()


cdef int openmp_version() noexcept nogil:
    return CK_OPENMP


cdef void start_threads(const Team* team, bint even_if_busy) noexcept nogil:
    cdef int index, started = 0
    if team.size > 1 and (even_if_busy or not _rests(team, 0)):
        for index in prange(team.size, num_threads=team.size):
            started += index  # An empty loop might be left out.


cdef Status parallel_for(
    Team* team, Task task, void* job, int64_t count, double cost
) noexcept nogil:
    """Run tasks 0 to count - 1, which take about `cost` ns in all, until one fails."""
    cdef SharedStatus status = OK
    cdef SharedStatus* shared = &status
    cdef int64_t index
    cdef double busy = 0, elapsed
    if team.size == 1 or count == 1 or cost < PARALLEL_NS or _rests(team, cost):
        for index in range(count):
            _run(team, task, job, index, 0, shared)
    else:
        elapsed = -ck_seconds()
        for index in prange(count, num_threads=team.size, schedule="dynamic"):
            busy += _time(team, task, job, index, threadid(), shared)
        elapsed += ck_seconds()
        team.parallel_seconds += elapsed
        _note_saving(busy - elapsed, cost)
    return CANCELLED if team.interrupted else <Status>status


cdef inline bint _rests(const Team* team, double cost) noexcept nogil:
    return team.may_rest and cost < rest_below and ck_seconds() < rest_until


cdef void _note_saving(double seconds, double cost) noexcept nogil:
    global credit, rest_until, rest_below
    cdef double most = CREDIT_MS / 1000.0
    seconds = max(seconds, -4 * most)  # The whole process may have been stopped.
    cdef double left = credit + seconds
    credit = min(max(left, 0.0), most)
    if left < 0:
        rest_until, rest_below = ck_seconds() - REST_TIMES * left, 2 * max(cost, -1e9 * seconds)


cdef inline double _time(
    Team* team, Task task, void* job, int64_t index, int thread, SharedStatus* shared
) noexcept nogil:
    cdef double began = ck_seconds()
    _run(team, task, job, index, thread, shared)
    return ck_seconds() - began


cdef inline void _run(
    Team* team, Task task, void* job, int64_t index, int thread, SharedStatus* shared
) noexcept nogil:
    if shared[0] != OK:
        return
    cdef Status status = task(job, index, thread)
    if thread == 0 and team.cancelled != NULL and ck_seconds() > team.next_poll:
        if team.cancelled(team.context):
            status, team.interrupted = CANCELLED, True
        team.next_poll = ck_seconds() + POLL_MS / 1000.0
    if status != OK:
        shared[0] = status


cdef int64_t task_size(
    const Team* team, int64_t count, double cost_each, int64_t low, int64_t high
) noexcept nogil:
    """Items per task: `low` times a power of two, with many tasks for each thread."""
    cdef double wanted = count * cost_each / (32 * team.size)
    cdef int64_t size = low
    wanted = min(max(wanted, <double>MIN_TASK_NS), <double>MAX_TASK_NS)
    while 2 * size <= high and 2 * size * cost_each <= wanted:
        size *= 2
    return size
