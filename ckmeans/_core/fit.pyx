"""A whole k-means fit of rows that this process can address."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from .base cimport OK, Arena, new_arena, release, status_of, take
from .finish cimport label_and_fill
from .local cimport fit_local
from .random cimport Random, new_random
from .refine cimport refine
from .sample cimport draw_sample
from .seeding cimport PLUSPLUS


cdef Status fit_kmeans(
    Data* data, const Plan* plan, int32_t* labels, Result* result
) noexcept nogil:
    cdef Random random = new_random(plan.seed)
    if plan.max_samples < data.rows.n:
        return _fit_sample(data, plan, &random, labels, result)
    cdef Status status = fit_local(data, &plan.start, &plan.options, &random, labels, result)
    if status != OK or _effort(plan, result) == 0:
        return status
    return refine(data, &plan.options, _effort(plan, result), &random, labels, result)


cdef double _effort(const Plan* plan, const Result* run) noexcept nogil:
    if run.stopped:
        return 0
    if plan.refine >= 0:
        return plan.refine
    return plan.start.supply == NULL and plan.start.seeding.method == PLUSPLUS and run.converged


cdef Status _fit_sample(
    Data* data, const Plan* plan, Random* random, int32_t* labels, Result* result
) noexcept nogil:
    """What is better for the sample may be worse for X, so both fits are scored on all rows."""
    cdef Arena arena = new_arena()
    cdef int32_t k = plan.options.k
    cdef size_t size = k * data.pitch * sizeof(double)
    cdef double* kept = <double*>take(&arena, size, 1)
    cdef Result plain
    cdef Data sample
    cdef Status status = (
        status_of(&arena)
        or draw_sample(data, random, plan.max_samples, &sample, &arena)
        or fit_local(&sample, &plan.start, &plan.options, random, labels, result)
    )
    plain = result[0]
    plain.centers, plain.inertia = kept, INFINITY
    if status == OK and _effort(plan, result) > 0:
        memcpy(kept, result.centers, size)
        status = refine(
            &sample, &plan.options, _effort(plan, result), random, labels, result
        ) or label_and_fill(data, k, NULL, labels, &plain)
    status = status or label_and_fill(data, k, NULL, labels, result)
    if status == OK and plain.inertia < result.inertia:
        memcpy(result.centers, kept, size)
        result.converged = plain.converged
        status = label_and_fill(data, k, NULL, labels, result)
    release(&arena)
    return status
