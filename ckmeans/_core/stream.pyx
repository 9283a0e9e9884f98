"""Learning from one batch (Sculley, Web-scale k-means clustering, 2010).

Each centre is the running mean of the rows that it has been given.
"""

from libc.math cimport isfinite, sqrt
from libc.string cimport memcpy

from .assign cimport assign
from .base cimport (
    NOT_FINITE,
    OK,
    Arena,
    ceil_div,
    new_arena,
    release,
    status_of,
    take,
    take_zeros,
)
from .centers cimport round_center
from .data cimport fetch_entries, fetch_weights
from .distances cimport distance_between
from .isa cimport Entries
from .revive cimport revive
from .rows cimport is_sparse
from .step cimport Summary, merge_mean, step, weigh_distances
from .team cimport parallel_for, task_size
from .tuning cimport sum_cost
from .urn cimport Urn, open_urn


cdef struct Lesson:
    Data* batch
    Stream* stream
    Summary summary
    double* shifts
    int64_t block

    # Sparse rows skip the summary, whose k x d sums would dwarf a batch.
    int64_t* first  # each cluster's rows are a linked list that ends in -1
    int64_t* after
    double* scratch  # per thread, a mean and two arrays of zeros


cdef Status learn(Data* batch, Stream* stream, double* inertia, double* shift) noexcept nogil:
    """Also give the batch's inertia before the update, and the centres' summed squared shift."""
    cdef Arena arena = new_arena()
    cdef int64_t k = stream.k, j
    cdef double cost = 2 * sum_cost(batch.rows.d)
    cdef int32_t* labels = <int32_t*>take(&arena, batch.rows.n, sizeof(int32_t))
    cdef Lesson job
    cdef Urn urn
    job.batch, job.stream, job.block = batch, stream, task_size(batch.team, k, cost, 1, k)
    job.shifts = <double*>take_zeros(&arena, k, sizeof(double))
    job.summary.k, job.summary.weights = stream.k, <double*>take_zeros(&arena, k, sizeof(double))
    cdef Status status = (
        open_urn(&urn, batch, &arena)
        or _study(&job, labels, urn.mass, &arena)
        or parallel_for(batch.team, _move_block, &job, ceil_div(k, job.block), k * cost)
        or revive(stream, &urn, labels, &job.summary, job.shifts)
    )
    inertia[0], shift[0] = job.summary.inertia, 0
    for j in range(k if status == OK else 0):
        shift[0] += job.shifts[j]
    stream.n_steps += 1
    release(&arena)
    return status


cdef Status _study(Lesson* job, int32_t* labels, double* distances, Arena* arena) noexcept nogil:
    cdef Data* batch = job.batch
    cdef int64_t k = job.stream.k, row
    if not is_sparse(&batch.rows):
        job.summary.means = <double*>take(arena, k * batch.pitch, sizeof(double))
        job.summary.sizes = <int64_t*>take(arena, k, sizeof(int64_t))
        return status_of(arena) or step(batch, job.stream.centers, labels, distances, &job.summary)
    job.first = <int64_t*>take(arena, k + batch.rows.n, sizeof(int64_t))
    job.scratch = <double*>take_zeros(arena, batch.team.size * 3 * batch.pitch, sizeof(double))
    cdef Status status = (
        status_of(arena)
        or assign(batch, job.stream.centers, job.stream.k, 1, labels, distances)
        or weigh_distances(batch, distances, &job.summary.inertia)
    )
    if status == OK:
        job.after = job.first + k
        for row in range(k):
            job.first[row] = -1
        for row in range(batch.rows.n):
            job.after[row], job.first[labels[row]] = job.first[labels[row]], row
    return status


cdef Status _move_block(void* context, int64_t block, int thread) noexcept nogil:
    cdef Lesson* job = <Lesson*>context
    cdef const Data* data = job.batch
    cdef Stream* stream = job.stream
    cdef double* center
    cdef double* mean
    cdef double weight
    cdef int64_t j
    for j in range(block * job.block, min((block + 1) * job.block, <int64_t>stream.k)):
        center = stream.centers + j * data.pitch
        mean = _merge_sparse(job, j, thread) if is_sparse(&data.rows) else _merge(job, j)
        if mean == NULL:
            continue
        weight = job.summary.weights[j] / data.weight_scale
        stream.support[j] += weight
        stream.counts[j] += weight
        if data.cosine:
            stream.counts[j] *= _length(data, mean)
        if round_center(data, mean):
            job.shifts[j] = distance_between(&data.kernels, mean, center, data.rows.d)
            memcpy(center, mean, data.pitch * sizeof(double))
        if not isfinite(stream.support[j] + job.shifts[j]):
            return NOT_FINITE
    return OK


cdef double* _merge(const Lesson* job, int64_t j) noexcept nogil:
    """Return the mean of a cluster's old and new rows, or NULL if no new one has weight."""
    cdef const Data* data = job.batch
    cdef double* mean = job.summary.means + j * data.pitch
    cdef double weight = job.summary.weights[j], count = job.stream.counts[j] * data.weight_scale
    if weight == 0:
        return NULL
    merge_mean(mean, &weight, job.stream.centers + j * data.pitch, count, data.rows.d)
    return mean


cdef double* _merge_sparse(const Lesson* job, int64_t j, int thread) noexcept nogil:
    """The same, from the rows' differences to the centre, so that copies of it change nothing."""
    cdef const Data* data = job.batch
    cdef const double* center = job.stream.centers + j * data.pitch
    cdef double* mean = job.scratch + thread * 3 * data.pitch
    cdef double* pull = mean + data.pitch
    cdef double* met = pull + data.pitch  # the weight of the rows that store each column
    cdef double count = job.stream.counts[j] * data.weight_scale, added = 0, weight
    cdef int64_t row = job.first[j], i, t
    cdef Entries entries
    while row >= 0:
        fetch_weights(data, &row, 1, &weight)
        fetch_entries(data, thread, row, &entries)
        for i in range(entries.count):
            t = entries.column[i]
            pull[t] += weight * (entries.value[i] - center[t])
            met[t] += weight
        added, row = added + weight, job.after[row]
    job.summary.weights[j] = added
    if added == 0:
        return NULL
    row, weight = job.first[j], count / (count + added)
    for t in range(data.rows.d):
        mean[t] = weight * center[t]
    while row >= 0:
        fetch_entries(data, thread, row, &entries)
        for i in range(entries.count):
            t = entries.column[i]
            if met[t] != 0:
                mean[t] = center[t] + (pull[t] - (added - met[t]) * center[t]) / (count + added)
                pull[t] = met[t] = 0
        row = job.after[row]
    return mean


cdef double _length(const Data* data, const double* mean) noexcept nogil:
    """A unit centre times its count is the sum of its rows, so the count shrinks by this."""
    cdef double[3] norm
    data.kernels.long_norm(mean, data.rows.d, norm)
    return sqrt(norm[0])
