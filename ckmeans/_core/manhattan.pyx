"""Manhattan distances by the float64 definition: |x - c|, summed in the order of the squares."""

from libc.math cimport fabs

from .centers cimport NONZEROS, NORM
from .csr cimport sort_entries
from .data cimport fetch, fetch_entries, staging_of
from .isa cimport Batch, Entries
from .rows cimport is_sparse


cdef void manhattan_distances(
    const Data* data,
    int thread,
    const int64_t* rows,
    int64_t count,
    const double* center,
    double* out,
) noexcept nogil:
    """Measure rows against one centre, which `describe_manhattan` has seen."""
    cdef Batch batch
    cdef int64_t done = 0
    if is_sparse(&data.rows):
        for done in range(count):
            out[done] = _sparse_distance(data, thread, rows[done], center)
        return
    while done < count:
        fetch(data, thread, rows + done, <int>min(count - done, data.batch), &batch)
        data.kernels.manhattan(&batch, center, out + done)
        done += batch.count


cdef void describe_manhattan(const Data* data, double* center) noexcept nogil:
    """Make the norm in a centre's trailer the sum of its magnitudes."""
    if is_sparse(&data.rows):
        center[data.rows.d + NORM] = manhattan_norm(center, data.rows.d)


cdef double manhattan_norm(const double* values, int64_t count) noexcept nogil:
    cdef double norm = 0
    cdef int64_t t
    for t in range(count):
        norm += fabs(values[t])
    return norm


cdef double _sparse_distance(
    const Data* data, int thread, int64_t row, const double* center
) noexcept nogil:
    """The sum over the stored entries, plus the centre's norm outside them.

    Where that difference would cost more than three bits, it is summed value by value.
    """
    cdef double norm = center[data.rows.d + NORM], inside = 0, covered = 0, c
    cdef int64_t met = 0, first = 0, i
    cdef Entries entries
    fetch_entries(data, thread, row, &entries)
    for i in range(entries.count):
        c = center[entries.column[i]]
        inside += fabs(entries.value[i] - c)
        covered += fabs(c)
        met += c != 0
    if met == center[data.rows.d + NONZEROS]:
        return inside
    if inside + (norm - covered) >= norm / 8:
        return inside + (norm - covered)
    sort_entries(&data.rows, staging_of(data, thread), &entries)
    for i in range(entries.count):
        inside += manhattan_norm(center + first, entries.column[i] - first)
        first = entries.column[i] + 1
    return inside + manhattan_norm(center + first, data.rows.d - first)
