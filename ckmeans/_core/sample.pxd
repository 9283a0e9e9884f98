from libc.stdint cimport int64_t

from .base cimport Arena, Status
from .data cimport Data
from .random cimport Random


cdef Status draw_sample(
    const Data* data, Random* random, int64_t size, Data* sample, Arena* arena
) noexcept nogil
cdef void* room_to_copy(const Data* data, int64_t n, Arena* arena) noexcept nogil
cdef Status copy_subset(Data* subset, void* room) noexcept nogil
