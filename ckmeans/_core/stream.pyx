"""Learning from one batch (Sculley, Web-scale k-means clustering, 2010).

Each centre is the running mean of the rows that it has been given.
"""

from libc.math cimport INFINITY, isfinite, sqrt
from libc.string cimport memcpy

from .base cimport NOT_FINITE, OK, Arena, ceil_div, new_arena, release, status_of, take
from .centers cimport round_center
from .distances cimport distance_between
from .plusplus cimport plusplus
from .random cimport Random, hash_at, new_random
from .step cimport Summary, merge_mean, step
from .team cimport parallel_for, task_size
from .tuning cimport sum_cost
from .urn cimport Urn, open_urn

# A starved cluster stays if merging it would cost this share of a mean cluster's inertia.
cdef double WORTH_KEEPING = 0.1


cdef struct Lesson:
    Data* batch
    Stream* stream
    Summary summary
    double* shifts
    int64_t block


cdef Status learn(Data* batch, Stream* stream, double* inertia, double* shift) noexcept nogil:
    """Also give the batch's inertia before the update, and the centres' summed squared shift."""
    cdef Arena arena = new_arena()
    cdef int64_t k = stream.k, j
    cdef double cost = 2 * sum_cost(batch.rows.d)
    cdef int32_t* labels = <int32_t*>take(&arena, batch.rows.n, sizeof(int32_t))
    cdef Lesson job
    cdef Urn urn
    job.batch, job.stream, job.block = batch, stream, task_size(batch.team, k, cost, 1, k)
    job.shifts = <double*>take(&arena, k, sizeof(double))
    job.summary = Summary(
        k=stream.k,
        means=<double*>take(&arena, k * batch.pitch, sizeof(double)),
        weights=<double*>take(&arena, k, sizeof(double)),
        sizes=<int64_t*>take(&arena, k, sizeof(int64_t)),
        inertia=0,
    )
    cdef Status status = (
        open_urn(&urn, batch, &arena)
        or step(batch, stream.centers, labels, urn.mass, &job.summary)
        or parallel_for(batch.team, _move_block, &job, ceil_div(k, job.block), k * cost)
        or _revive(&job, &urn, &arena)
    )
    inertia[0], shift[0] = job.summary.inertia, 0
    for j in range(k if status == OK else 0):
        shift[0] += job.shifts[j]
    stream.n_steps += 1
    release(&arena)
    return status


cdef Status _move_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Lesson* job = <Lesson*>context
    cdef const Data* data = job.batch
    cdef int64_t d = data.rows.d, j
    cdef double* center
    cdef double* mean
    cdef double weight
    for j in range(block * job.block, min((block + 1) * job.block, <int64_t>job.stream.k)):
        center, mean = job.stream.centers + j * data.pitch, job.summary.means + j * data.pitch
        weight, job.shifts[j] = job.summary.weights[j] / data.weight_scale, 0
        if weight == 0:
            continue
        if job.stream.counts[j] > 0:
            merge_mean(mean, &weight, center, job.stream.counts[j], d)
        job.stream.counts[j] = weight * _length(data, mean) if data.cosine else weight
        if round_center(data, mean):
            job.shifts[j] = distance_between(&data.kernels, mean, center, d)
            memcpy(center, mean, data.pitch * sizeof(double))
        if not isfinite(weight + job.shifts[j]):
            return NOT_FINITE
    return OK


cdef double _length(const Data* data, const double* mean) noexcept nogil:
    """A unit centre times its count is the sum of its rows, so the count shrinks by this."""
    cdef double[3] norm
    data.kernels.long_norm(mean, data.rows.d, norm)
    return sqrt(norm[0])


cdef Status _revive(Lesson* job, Urn* urn, Arena* arena) noexcept nogil:
    """Move starved centres to rows of the batch, drawn as in k-means++."""
    cdef Stream* stream = job.stream
    cdef const Data* data = job.batch
    cdef int32_t* starved = <int32_t*>take(arena, stream.k, sizeof(int32_t))
    cdef double least = INFINITY
    cdef int32_t wanted = 0 if arena.failed else _list_starved(job, starved, &least)
    if wanted == 0:
        return status_of(arena)
    cdef Random random = new_random(hash_at(stream.seed, stream.n_steps))
    cdef int64_t* rows = <int64_t*>take(arena, wanted + 1, sizeof(int64_t))
    cdef double* found = <double*>take(arena, (wanted + 1) * data.pitch, sizeof(double))
    cdef int32_t count = 1, i  # The urn has the masses, so the centres so far are not read.
    cdef Status status = status_of(arena) or plusplus(
        urn, &random, 1, rows, found, &count, wanted + 1
    )
    for i in range(count - 1 if status == OK else 0):
        found += data.pitch
        round_center(data, found)
        memcpy(stream.centers + starved[i] * data.pitch, found, data.pitch * sizeof(double))
        stream.counts[starved[i]], job.shifts[starved[i]] = least, INFINITY
    return status


cdef int32_t _list_starved(Lesson* job, int32_t* out, double* least) noexcept nogil:
    """List up to half a batch of them, and find the lowest count of the others."""
    cdef Stream* stream = job.stream
    cdef double highest = 0, total = 0, weight = 0
    cdef int32_t count = 0, j
    for j in range(stream.k):
        highest, total = max(highest, stream.counts[j]), total + stream.counts[j]
        weight += job.summary.weights[j]
    stream.unchecked += job.batch.rows.n
    cdef double bar = 0
    if stream.unchecked >= 10 * <int64_t>stream.k:
        bar, stream.unchecked = min(stream.starved, 1.0) * highest, 0
    cdef double worth = WORTH_KEEPING * total / stream.k * (job.summary.inertia / weight)
    for j in range(stream.k if weight > 0 and stream.starved > 0 else 0):
        if stream.counts[j] == 0 or (stream.counts[j] < bar and _is_spare(job, j, worth)):
            out[count] = j
            count += 2 * count < job.batch.rows.n
        else:
            least[0] = min(least[0], stream.counts[j])
    return count if least[0] < INFINITY else 0


cdef bint _is_spare(const Lesson* job, int32_t j, double worth) noexcept nogil:
    """A small cluster that lies far from all others is a real one."""
    cdef const Data* data = job.batch
    cdef const double* centers = job.stream.centers
    cdef double apart
    cdef int32_t i
    for i in range(job.stream.k):
        apart = distance_between(
            &data.kernels, centers + i * data.pitch, centers + j * data.pitch, data.rows.d
        )
        if i != j and job.stream.counts[j] * apart < worth:
            return True
    return False
