from libc.stdint cimport int32_t, int64_t

from .base cimport Arena, Status
from .copies cimport Copies
from .data cimport Data
from .groups cimport Groups
from .isa cimport Drifts
from .moves cimport Moves
from .nearby cimport Nearby
from .forms cimport Screen


# The rows of a block that their bounds did not keep in place.
cdef struct Pending:
    int64_t start, count
    int64_t* row
    int32_t* label
    # Lower bounds from before the update, still true of centres that stayed. From `start`.
    float* before
    # For sorting by cluster.
    int32_t* key
    int32_t* ends
    int64_t* sorted


cdef enum Strategy:
    NO_BOUNDS
    SEARCH_ALL
    SEARCH_NEARBY
    SEARCH_MOVED
    SEARCH_GROUPS


cdef struct Pruner:
    Screen screen
    int32_t* labels
    # In frame units, a row is within `upper` of its centre and beyond `lower` from the rest.
    float* upper
    float* lower
    Drifts drifts
    const double* shifts
    int32_t* moved
    int32_t n_moved
    int64_t passes
    int64_t most_updates  # that it will see; the last few could not repay new groups
    Strategy strategy
    Copies copies  # While there are any, pending rows meet all other centres.
    Nearby nearby
    Groups groups
    int64_t block  # rows in a task: one of the next two
    int64_t plain_block, sorted_block
    Pending* pending  # one per thread
    Moves* moves


cdef Status open_pruner(
    Pruner* pruner,
    Data* data,
    const double* centers,
    int32_t k,
    int64_t most_updates,
    int32_t* labels,
    Moves* moves,
    Arena* arena,
) noexcept nogil
cdef Status start_pass(Pruner* pruner, const double* shifts) noexcept nogil
cdef void set_label(Pruner* pruner, int64_t row, int32_t label) noexcept nogil
cdef void resume_pruner(Pruner* pruner, float* upper, float* lower, double scale) noexcept nogil
