from libc.stdint cimport int32_t, int64_t

from .base cimport Arena, Status
from .data cimport Data
from .isa cimport Kernels
from .rows cimport Indices
from .team cimport Team


cdef class Call:
    cdef Data data
    cdef Team team
    cdef Arena arena
    cdef int32_t k
    cdef bint surveyed
    cdef object table, weights, error

    cdef int check(self, Status status) except -1
    cdef int survey(self) except -1
    cdef double to_inertia(self, double total) except -1
    cdef new_centers(self)
    cdef to_centers(self, values)
    cdef from_centers(self, centers)
    cdef published(self, const double* centers)


cpdef int64_t default_trials(int64_t k) noexcept nogil
cpdef int64_t random_restarts() noexcept nogil
cdef const Kernels* chosen_kernels() noexcept nogil
cdef Status open_call(Data* data, Team* team, int32_t k, Arena* arena) noexcept nogil
cdef void* address(array) except NULL
cdef Indices indices_of(array) except *
