"""The engine's face to Python: arrays in, the GIL released, statuses out as exceptions.

Callers have checked every argument.
"""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport frexp, isfinite, ldexp
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from . cimport data as paths, rows as elements, seeding as methods
from .assign cimport assign
from .base cimport (
    CANCELLED,
    NO_MEMORY,
    NOT_FINITE,
    OK,
    VANISHED,
    Arena,
    Status,
    release,
    status_of,
    take,
)
from .data cimport Data, Path, open_data
from .distances cimport check_centers, inertia
from .isa cimport Kernels, choose_kernels
from .lloyd cimport Options, Progress, Result
from .local cimport Start, cluster_means, fit_local
from .outliers cimport Outliers, open_outliers, outlier_factors
from .random cimport Random, new_random
from .rows cimport Chunk, Column, array_rows, frame_rows
from .seeding cimport Seeding, choose_rows
from .team cimport default_threads, new_team, openmp_version
from .transform cimport transform
from .urn cimport Urn, open_urn

import os

import numpy as np

cdef dict ELEMENTS = {
    ("b", 1): elements.UINT8,
    ("i", 1): elements.INT8,
    ("i", 2): elements.INT16,
    ("i", 4): elements.INT32,
    ("i", 8): elements.INT64,
    ("u", 1): elements.UINT8,
    ("u", 2): elements.UINT16,
    ("u", 4): elements.UINT32,
    ("u", 8): elements.UINT64,
    ("f", 2): elements.FLOAT16,
    ("f", 4): elements.FLOAT32,
    ("f", 8): elements.FLOAT64,
}
cdef dict PATHS = {
    None: paths.BY_COST,
    "plain": paths.PLAIN,
    "floats": paths.FLOATS,
    "measured": paths.MEASURED,
    "shorts": paths.SHORTS,
    "bytes": paths.BYTES,
    "narrow": paths.NARROW,
    "nearby": paths.NEARBY,
}
cdef dict METHODS = {
    "k-means++": methods.PLUSPLUS,
    "random": methods.RANDOM_ROWS,
    "random-partition": methods.RANDOM_ROWS,
    "min-max": methods.MIN_MAX,
    "robin": methods.ROBIN,
}
INIT_NAMES = tuple(METHODS)

cdef Kernels kernels
cdef Path forced_path


def configure(isa, path=None):
    """Cap the instruction set, and for tests, force a path."""
    global forced_path
    cdef bytes name = (isa or "").encode()
    if not choose_kernels(name, &kernels):
        raise ValueError(
            f"CKMEANS_ISA must be portable, avx2, avx512 or neon, not {isa!r}."
        )
    forced_path = PATHS[path]


configure(os.environ.get("CKMEANS_ISA"))


def build_info():
    return kernels.name.decode(), kernels.quantize != NULL, openmp_version()


def openmp_threads():
    return default_threads()


cdef Chunk _chunk(array, int64_t start, int64_t* column_stride) except *:
    """Describe an array's first column. Whoever keeps the chunk must keep the array."""
    cdef Py_buffer view
    cdef Chunk chunk
    dtype = array.dtype
    chunk.element = ELEMENTS[dtype.kind, dtype.itemsize]
    chunk.swapped = not dtype.isnative
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    chunk.data, chunk.stride, chunk.start = <char*>view.buf, view.strides[0], start
    if column_stride != NULL:
        column_stride[0] = view.strides[1]
    PyBuffer_Release(&view)
    return chunk


cdef void* _address(array) except NULL:
    return <void*>_chunk(array, 0, NULL).data


cdef Seeding _seeding(init) except *:
    return Seeding(METHODS[init.name], init.trials, init.n_neighbors, init.max_lof)


cdef class Engine:
    """One call on X, which is an array or a table with `columns` in chunks."""

    cdef Data data
    cdef Arena arena
    cdef int32_t k
    cdef object table, weights, supply, report, error
    cdef object centers, labels
    cdef bint detailed

    def __init__(self, table, weights, int32_t k, int n_threads):
        cdef int64_t column_stride
        cdef Chunk first
        cdef int exponent
        self.table, self.weights, self.k = table, weights, k
        n, d = table.shape
        if table.array is None:
            self.data.rows = frame_rows(self._describe(table.columns), n, d)
        else:
            first = _chunk(table.array, 0, &column_stride)
            self.data.rows = array_rows(first, column_stride, n, d)
        self.data.weight_scale = 1
        if weights is not None:
            self.data.weights = _chunk(weights, 0, NULL)
            frexp(weights.max(), &exponent)
            self.data.weight_scale = ldexp(1, min(1 - exponent, 1023))
        self.data.kernels, self.data.path = kernels, forced_path
        self.data.team = new_team(n_threads)
        self.data.team.cancelled, self.data.team.context = _interrupted, <void*>self
        self._check(open_data(&self.data, k, &self.arena))

    def __dealloc__(self):
        release(&self.arena)

    @property
    def parallel_seconds(self):
        return self.data.team.parallel_seconds

    cdef Column* _describe(self, list columns) except NULL:
        cdef Column* out = <Column*>take(&self.arena, len(columns), sizeof(Column))
        cdef Chunk* chunks = <Chunk*>take(
            &self.arena, sum(map(len, columns)), sizeof(Chunk)
        )
        cdef int64_t t, start
        self._check(status_of(&self.arena))
        for t, arrays in enumerate(columns):
            out[t] = Column(chunks, len(arrays))
            start = 0
            for array in arrays:
                chunks[0] = _chunk(array, start, NULL)
                chunks += 1
                start += len(array)
        return out

    cdef int _check(self, Status status) except -1:
        if status == NO_MEMORY:
            raise MemoryError("ckmeans could not allocate its working memory.")
        if status == CANCELLED:
            error, self.error = self.error, None
            raise error
        if status == NOT_FINITE:
            self.table.check_finite()
            raise ValueError(
                "X is too large, or too far from the centres: sums of squared distances"
                " overflow. Scale it down."
            )
        if status == VANISHED:
            raise ValueError(
                "The rows of X are too close together: their squared distances"
                " underflow to zero. Scale X up."
            )
        return 0

    cdef double _unscaled(self, double total) except -1:
        total /= self.data.weight_scale
        if not isfinite(total):
            raise ValueError("sample_weight is too large: the inertia overflows.")
        return total

    def fit(self, init, n_init, max_iter, tol, uint64_t seed, report, detailed, held=None):
        """Return centres, labels, sizes, inertia, n_iter, n_empty and converged.

        `init` is a Method, or a function from a seed to centres. `report` gets the restart,
        the iteration, the rows moved, and (centres, labels, inertia) if `detailed`.
        """
        cdef bint single = self.table.float_type is np.float32
        cdef Start start
        cdef Options options = Options(
            k=self.k,
            d=self.data.rows.d,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            report=NULL,
            context=<void*>self,
            report_inertia=detailed,
        )
        cdef Result result
        cdef Status status
        start.supply = _supply
        if not callable(init):
            start = Start(_seeding(init), init.name == "random-partition", NULL)
        if held is not None:
            self.data.held = <int32_t*>_address(held)
        if report is not None:
            options.report = _report
        self.supply, self.report, self.detailed = init, report, detailed
        self.centers = np.empty((self.k, options.d))
        self.labels = np.empty(self.data.rows.n, np.int32)
        sizes = np.empty(self.k, np.int64)
        result.centers = <double*>_address(self.centers)
        result.sizes = <int64_t*>_address(sizes)
        cdef int32_t* labels = <int32_t*>_address(self.labels)
        with nogil:
            status = fit_local(&self.data, &start, &options, seed, single, labels, &result)
        self._check(status)
        return (
            self.centers.astype(self.table.float_type, copy=False),
            self.labels,
            sizes,
            self._unscaled(result.inertia),
            result.n_iter,
            result.n_empty,
            result.converged,
        )

    def choose(self, method, given, uint64_t seed):
        """Return k centres, of which `given` are the first, and their rows."""
        cdef int64_t d = self.data.rows.d
        cdef int32_t n_given = len(given)
        centers, indices = np.empty((self.k, d)), np.empty(self.k, np.int64)
        centers[:n_given] = given
        cdef double* out = <double*>_address(centers)
        cdef int64_t* rows = <int64_t*>_address(indices)
        cdef Random random = new_random(seed)
        cdef Seeding seeding = _seeding(method)
        cdef Status status
        with nogil:
            status = choose_rows(
                &self.data, &random, seeding, n_given, self.k, rows, out
            ) or check_centers(out, self.k, d)
        self._check(status)
        return centers, indices

    def means(self, labels):
        """`labels` are int32, from -1 to k - 1. A cluster without rows gets zeros."""
        centers = np.zeros((self.k, self.data.rows.d))
        cdef bint single = self.table.float_type is np.float32
        cdef double* out = <double*>_address(centers)
        cdef int32_t* ids = <int32_t*>_address(labels)
        cdef Status status
        with nogil:
            status = cluster_means(&self.data, ids, self.k, single, out)
        self._check(status)
        return centers

    def outlier_factor(self, int64_t row, int64_t n_neighbors):
        """What ROBIN computes for a candidate; for tests."""
        cdef Random random = new_random(0)
        cdef Outliers outliers
        cdef double factor
        cdef Urn urn
        self._check(
            open_urn(&urn, &self.data, &self.arena)
            or open_outliers(&outliers, &urn, &random, n_neighbors, &self.arena)
            or outlier_factors(&outliers, &row, 1, &factor)
        )
        return factor

    def assign(self, centers, n_nearest, bint with_distances):
        """`centers` is C-contiguous float64 with k rows, here and below."""
        cdef int64_t n = self.data.rows.n
        shape = n if n_nearest is None else (n, n_nearest)
        labels = np.empty(shape, np.int32)
        distances = np.empty(shape) if with_distances else None
        cdef double* points = <double*>_address(centers)
        cdef int32_t* ids = <int32_t*>_address(labels)
        cdef double* out = <double*>_address(distances) if with_distances else NULL
        cdef int32_t wanted = n_nearest or 1
        cdef Status status
        with nogil:
            status = check_centers(points, self.k, self.data.rows.d) or assign(
                &self.data, points, self.k, wanted, ids, out
            )
        self._check(status)
        return labels, distances

    def inertia(self, centers):
        labels, _ = self.assign(centers, None, False)
        cdef double* points = <double*>_address(centers)
        cdef int32_t* ids = <int32_t*>_address(labels)
        cdef Status status
        cdef double total
        with nogil:
            status = inertia(&self.data, points, self.k, ids, &total)
        self._check(status)
        return self._unscaled(total)

    def transform(self, centers):
        distances = np.empty((self.data.rows.n, self.k), self.table.float_type)
        cdef bint single = self.table.float_type is np.float32
        cdef double* points = <double*>_address(centers)
        cdef void* out = _address(distances)
        cdef Status status
        with nogil:
            status = transform(&self.data, points, self.k, out, single)
        self._check(status)
        return distances


# The engine calls these without the GIL. An exception waits in `error` until it returns.

cdef bint _interrupted(void* context) noexcept with gil:
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        (<Engine>context).error = error
        return True
    return False


cdef Status _supply(void* context, uint64_t seed, double* out) noexcept with gil:
    cdef Engine engine = <Engine>context
    try:
        centers = engine.supply(seed)
        memcpy(out, _address(centers), engine.k * engine.data.rows.d * sizeof(double))
    except BaseException as error:
        engine.error = error
        return CANCELLED
    return OK


cdef Status _report(void* context, const Progress* progress, bint* stop) noexcept with gil:
    cdef Engine engine = <Engine>context
    try:
        details = None
        if engine.detailed:
            details = engine.centers, engine.labels, engine._unscaled(progress.inertia)
        stop[0] = engine.report(
            progress.restart, progress.iteration, progress.n_moved, details
        )
    except BaseException as error:
        engine.error = error
        return CANCELLED
    return OK
