"""Going on past Lloyd's local minimum: a search proposes centres, and Lloyd settles them."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from .base cimport NOT_FINITE, OK, Arena, new_arena, release, status_of, take
from .breathing cimport breathe
from .coreset cimport draw_coreset
from .finish cimport label_all
from .line cimport solve_line
from .local cimport fit_local


cdef enum:
    MAX_ITER = 10_000  # The last run is to converge.


cdef Status refine(
    Data* data,
    const Options* options,
    double effort,
    Random* random,
    int32_t* labels,
    Result* result,
) noexcept nogil:
    """Replace a run's result and labels by a converged one of lower inertia, if one is found."""
    cdef Arena arena = new_arena()
    cdef int32_t k = options.k
    cdef size_t size = k * data.pitch * sizeof(double)
    cdef double* plain = <double*>take(&arena, size, 1)
    cdef Result before = result[0]
    cdef Options last = options[0]
    cdef Status status = status_of(&arena)
    last.n_init, last.max_iter, last.closely = 1, MAX_ITER, True
    last.report, last.report_inertia = NULL, False
    if status != OK or (result.converged and (k == 1 or result.inertia == 0)):
        release(&arena)
        return status
    memcpy(plain, result.centers, size)
    status = _search(data, k, effort, random, labels, result) or fit_local(
        data, NULL, &last, random, labels, result
    )
    if status == OK and result.inertia > before.inertia:  # A sample can mislead.
        memcpy(result.centers, plain, size)
        status = fit_local(data, NULL, &last, random, labels, result)
    # So can rounding, and distances between centres can overflow where those of rows do not.
    if status == NOT_FINITE or (status == OK and result.inertia > before.inertia):
        result[0] = before
        memcpy(result.centers, plain, size)
        status = label_all(data, k, labels, result)
    result.n_iter = before.n_iter
    release(&arena)
    return status


cdef Status _search(
    Data* data, int32_t k, double effort, Random* random, int32_t* labels, const Result* result
) noexcept nogil:
    """Overwrite the result's centres if better ones are found. The labels are lost."""
    if data.rows.d == 1 and not data.cosine:
        return solve_line(data, k, labels, result.inertia, result.centers)
    cdef Arena arena = new_arena()
    cdef int64_t size = search_size(k)
    cdef Data sample = data[0]
    cdef Status status = OK
    if 4 * size <= data.rows.n:
        status = draw_coreset(data, random, result.centers, k, labels, size, &sample, &arena)
    status = status or breathe(
        &sample, k, effort, sample.rows.n == data.rows.n, random, labels, result.centers
    )
    release(&arena)
    return status
