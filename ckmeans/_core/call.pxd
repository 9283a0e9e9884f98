from libc.stdint cimport int32_t

from .base cimport Arena, Status
from .data cimport Data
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


cdef void* address(array) except NULL
