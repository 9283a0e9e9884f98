from libc.stdint cimport int64_t

from .base cimport Status

ctypedef Status (*Task)(void* job, int64_t index, int thread) noexcept nogil


cdef struct Team:
    int size
    bint may_rest  # see team.pyx
    # Asked now and then, on the calling thread alone. May be NULL.
    bint (*cancelled)(void* context) noexcept nogil
    void* context
    double next_poll
    bint interrupted
    double parallel_seconds  # so far; benchmarks/scaling.py reports the rest as serial


cdef Team new_team(int size) noexcept nogil
cdef int default_threads() noexcept nogil
cdef int openmp_version() noexcept nogil
cdef void start_threads(const Team* team, bint even_if_busy) noexcept nogil
cdef Status parallel_for(
    Team* team, Task task, void* job, int64_t count, double cost
) noexcept nogil
cdef int64_t task_size(
    const Team* team, int64_t count, double cost_each, int64_t low, int64_t high
) noexcept nogil
