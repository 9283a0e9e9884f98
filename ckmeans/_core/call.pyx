"""One call from Python: X's buffers described to the engine, and statuses raised as exceptions."""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport isfinite, log

from . cimport convert as elements, data as paths
from .base cimport CANCELLED, MALFORMED, NO_MEMORY, NOT_FINITE, OK, release, take
from .boundary cimport admit_centers, published_inertia, scale_for_weights, status_text
from .centers cimport publish_centers
from .convert cimport Chunk
from .data cimport Path, open_data
from .isa cimport choose_kernels
from .rows cimport Column, Rows, array_rows, frame_rows, sparse_rows
from .survey cimport survey as survey_rows
from .team cimport default_threads, new_team, openmp_version
from .tuning cimport WIDEST_SPREAD

import os
from threading import get_ident, main_thread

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
    "direct": paths.DIRECT,
    "measured": paths.MEASURED,
    "shorts": paths.SHORTS,
    "bytes": paths.BYTES,
    "narrow": paths.NARROW,
    "nearby": paths.NEARBY,
    "groups": paths.GROUPS,
}

cdef Kernels kernels
cdef Path forced_path
cdef int64_t widest_spread
cdef bint may_rest


def configure(isa, path=None, spread=True, rest=True):
    """Cap the instruction set.

    Tests can force a path, keep narrow sparse rows sparse, and use threads however busy the cores.
    """
    global forced_path, widest_spread, may_rest
    cdef bytes name = (isa or "").encode()
    if not choose_kernels(name, &kernels):
        raise ValueError(
            f"CKMEANS_ISA must be portable, avx2, avx512 or neon, not {isa!r}."
        )
    forced_path, widest_spread, may_rest = PATHS[path], WIDEST_SPREAD if spread else 0, rest


configure(os.environ.get("CKMEANS_ISA"))


def build_info():
    return kernels.name.decode(), kernels.quantize != NULL, openmp_version()


def openmp_threads():
    return default_threads()


cpdef int64_t default_trials(int64_t k) noexcept nogil:
    """Of greedy k-means++, for each centre."""
    return 2 + <int64_t>log(k)


cpdef int64_t random_restarts() noexcept nogil:
    """What n_init="auto" is for a random start."""
    return 10


cdef const Kernels* chosen_kernels() noexcept nogil:
    return &kernels


cdef Status open_call(Data* data, Team* team, int32_t k, Arena* arena) noexcept nogil:
    """Open rows with this process's kernels."""
    data.kernels, data.path, data.team = kernels, forced_path, team
    data.widest_spread, team.may_rest = widest_spread, may_rest
    return open_data(data, k, arena)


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


cdef void* address(array) except NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    PyBuffer_Release(&view)
    return view.buf


cdef Indices indices_of(array) except *:
    return Indices(address(array), array.itemsize == 8)


cdef Rows _rows(table, Arena* arena) except *:
    cdef int64_t column_stride
    cdef Chunk first
    cdef Rows rows
    n, d = table.shape
    if table.csr is not None:
        values, indices, indptr = table.csr
        rows = sparse_rows(_chunk(values, 0, NULL), indices_of(indices), indices_of(indptr), n, d)
        rows.logical = values.dtype == bool
        return rows
    if table.array is None:
        return frame_rows(_columns(table.columns, arena), n, d)
    first = _chunk(table.array, 0, &column_stride)
    return array_rows(first, column_stride, n, d)


cdef Column* _columns(list columns, Arena* arena) except NULL:
    cdef Column* out = <Column*>take(arena, len(columns), sizeof(Column))
    cdef Chunk* chunks = <Chunk*>take(arena, sum(map(len, columns)), sizeof(Chunk))
    cdef int64_t t, start
    if arena.failed:
        raise MemoryError
    for t, arrays in enumerate(columns):
        out[t] = Column(chunks, len(arrays))
        start = 0
        for array in arrays:
            chunks[0] = _chunk(array, start, NULL)
            chunks += 1
            start += len(array)
    return out


cdef class Call:
    """X, its weights, and the threads that work on them with up to k centres."""

    def __init__(self, table, weights, int32_t k, int n_threads):
        cdef Status status
        self.table, self.weights, self.k = table, weights, k
        self.data.rows = _rows(table, &self.arena)
        self.data.cosine, self.data.single = table.cosine, table.float_type is np.float32
        self.data.weight_scale = 1
        if weights is not None:
            self.data.weights = _chunk(weights, 0, NULL)
            self.data.weight_scale = scale_for_weights(weights.max())
        self.team = new_team(n_threads)
        # Only it gets signals. A daemon thread that asked for the GIL during shutdown could crash.
        if get_ident() == main_thread().ident:
            self.team.cancelled, self.team.context = _interrupted, <void*>self
        with nogil:
            status = open_call(&self.data, &self.team, k, &self.arena)
        self.check(status)

    def __dealloc__(self):
        release(&self.arena)

    @property
    def parallel_seconds(self):
        return self.team.parallel_seconds

    cdef int check(self, Status status) except -1:
        if status == OK:
            return 0
        if status == CANCELLED:
            error, self.error = self.error, None
            raise error
        if status == NOT_FINITE:
            self.table.check_finite()
        if status == MALFORMED:
            self.table.check_indices()
        raise (MemoryError if status == NO_MEMORY else ValueError)(status_text(status).decode())

    cdef int survey(self) except -1:
        """This must come before any use of the weights."""
        cdef Status status
        if self.surveyed or not self.data.cosine:
            return 0
        with nogil:
            status = survey_rows(&self.data, &self.arena)
        self.surveyed = True
        return self.check(status)

    cdef double to_inertia(self, double total) except -1:
        total = published_inertia(&self.data, total)
        if not isfinite(total):
            raise ValueError("sample_weight is too large: the inertia overflows.")
        return total

    cdef new_centers(self):
        return np.zeros((self.k, self.data.pitch))

    cdef to_centers(self, values):
        """Return published centres in the engine's form. `values` is C-contiguous float64."""
        centers = values
        if self.data.pitch > self.data.rows.d:
            centers = np.empty((len(values), self.data.pitch))
            centers[:, : self.data.rows.d] = values
        cdef double* points = <double*>address(centers)
        cdef int32_t k = len(values)
        cdef Status status
        with nogil:
            status = admit_centers(&self.data, points, k)
        self.check(status)
        return centers

    cdef from_centers(self, centers):
        if self.data.pitch == self.data.rows.d:
            return centers.astype(self.table.float_type, copy=False)
        return self.published(<double*>address(centers))

    cdef published(self, const double* centers):
        values = np.empty((self.k, self.data.rows.d), self.table.float_type)
        publish_centers(&self.data, centers, self.k, address(values))
        return values


cdef bint _interrupted(void* context) noexcept with gil:
    """Like every callback, it leaves an exception in `error` until the engine returns."""
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        (<Call>context).error = error
        return True
    return False
