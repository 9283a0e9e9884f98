"""A whole k-means fit of rows that this process can address."""

from .base cimport OK, Arena, new_arena, release, status_of, take
from .local cimport fit_local
from .random cimport Random, new_random
from .refine cimport refine
from .sample cimport draw_sample
from .seeding cimport PLUSPLUS
from .step cimport label_all


cdef Status fit_kmeans(
    Data* data, const Plan* plan, int32_t* labels, Result* result
) noexcept nogil:
    cdef Random random = new_random(plan.seed)
    if plan.max_samples >= data.rows.n:
        return _train(data, plan, &random, labels, result)
    cdef Arena arena = new_arena()
    cdef int32_t k = plan.options.k
    cdef int64_t* weighted = <int64_t*>take(&arena, k, sizeof(int64_t))
    cdef Data sample
    cdef Status status = (
        status_of(&arena)
        or draw_sample(data, &random, plan.max_samples, &sample, &arena)
        or _train(&sample, plan, &random, labels, result)
        or label_all(data, k, labels, weighted, result)
    )
    release(&arena)
    return status


cdef Status _train(
    Data* data, const Plan* plan, Random* random, int32_t* labels, Result* result
) noexcept nogil:
    cdef Status status = fit_local(data, &plan.start, &plan.options, random, labels, result)
    cdef double effort = plan.refine
    if effort < 0:
        effort = plan.start.supply == NULL and plan.start.seeding.method == PLUSPLUS
        effort *= status == OK and result.converged
    if status != OK or effort == 0 or result.stopped:
        return status
    return refine(data, &plan.options, effort, random, labels, result)
