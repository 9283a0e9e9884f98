from .base cimport Arena, Status
from .data cimport Data


cdef Status survey(Data* data, Arena* arena) noexcept nogil
