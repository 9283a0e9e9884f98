from libc.stdint cimport int32_t, int64_t

from .base cimport Arena, Status
from .data cimport Data
from .moves cimport Moves
from .screen cimport Screen


# In frame units: a row is within `upper` of its centre, and beyond `lower` from the rest.
cdef struct Bounds:
    float upper, lower


# The most that the last update moved a centre, and any centre but that one.
cdef struct Drift:
    float own, others


# The rows of a block that their bounds did not keep in place.
cdef struct Pending:
    int64_t* row
    int32_t* label
    float* lower  # from before the update, so still true of centres that stayed


cdef struct Pruner:
    Screen screen
    int32_t* labels
    Bounds* bounds
    Drift* drifts
    const double* shifts
    int32_t* moved
    int32_t n_moved
    int passes
    bint use_bounds
    bint measure_first
    Pending* pending  # one per thread
    Moves* moves


cdef Status open_pruner(
    Pruner* pruner,
    Data* data,
    const double* centers,
    int32_t k,
    int32_t* labels,
    Moves* moves,
    Arena* arena,
) noexcept nogil
cdef Status start_pass(Pruner* pruner, const double* shifts) noexcept nogil
cdef Status assign_slab(Pruner* pruner) noexcept nogil
cdef void set_label(Pruner* pruner, int64_t row, int32_t label) noexcept nogil
