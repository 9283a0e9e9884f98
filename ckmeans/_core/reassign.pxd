from .base cimport Status
from .prune cimport Pruner


cdef Status assign_slab(Pruner* pruner) noexcept nogil
