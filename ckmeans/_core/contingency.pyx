"""The table of how often each pair of labels occurs."""

from libc.stdint cimport int64_t

from .call cimport address, indices_of
from .rows cimport Indices, index_at


def add_cells(rows, columns, table):
    """The codes are contiguous int32 or int64, and lie within the contiguous int64 table."""
    cdef Indices down = indices_of(rows), across = indices_of(columns)
    cdef int64_t* counts = <int64_t*>address(table)
    cdef int64_t n = len(rows), width = table.shape[1], i
    with nogil:
        for i in range(n):
            counts[index_at(down, i) * width + index_at(across, i)] += 1
