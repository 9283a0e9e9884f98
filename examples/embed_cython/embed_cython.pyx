# cython: language_level=3, boundscheck=False, wraparound=False, freethreading_compatible=True
"""A product quantiser: one small k-means for each slice of the columns, several at once.

    pip install --no-build-isolation examples/embed_cython
    codebooks = embed_cython.train(X, 16)
    codes = embed_cython.encode(X, codebooks)
"""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport strcpy

from ckmeans cimport capi as ck

import numpy as np

ck.ckmeans_import()


# One for each slice, since nothing can be raised until all threads are done.
cdef struct Outcome:
    ck.ckmeans_status status
    ck.ckmeans_error error

OUTCOME = np.dtype([("status", np.int32), ("error", [("message", "S256")])])


def train(const float[:, :] X, int n_slices, int k=256, int n_iter=25, uint64_t seed=0):
    """Return n_slices x k x (d / n_slices) centres. Slice s is fitted with the seed `seed + s`."""
    if n_slices < 1 or X.shape[1] % n_slices:
        raise ValueError(f"{X.shape[1]} columns do not make {n_slices} equal slices.")
    codebooks = np.empty((n_slices, k, X.shape[1] // n_slices), np.float32)
    cdef float[:, :, ::1] out = codebooks
    cdef Outcome[::1] outcomes = np.zeros(n_slices, OUTCOME)
    cdef int s
    for s in prange(n_slices, nogil=True, schedule="dynamic"):
        outcomes[s].status = _train_slice(
            _slice(X, s, out.shape[2]), k, n_iter, seed + s, &out[s, 0, 0], &outcomes[s].error
        )
    _raise_first(outcomes)
    return codebooks


def encode(const float[:, :] X, const float[:, :, :] codebooks):
    """Return n x n_slices bytes: the nearest centre in each slice."""
    cdef Py_ssize_t n_slices = codebooks.shape[0], width = codebooks.shape[2], s
    if X.shape[1] != n_slices * width or codebooks.shape[1] > 256:
        raise ValueError("The codebooks must cover the columns, with at most 256 centres each.")
    labels = np.empty((n_slices, X.shape[0]), np.int32)
    cdef int32_t[:, ::1] out = labels
    cdef Outcome[::1] outcomes = np.zeros(n_slices, OUTCOME)
    for s in prange(n_slices, nogil=True, schedule="dynamic"):
        outcomes[s].status = _encode_slice(
            _slice(X, s, width), _slice(codebooks[s], 0, width), &out[s, 0], &outcomes[s].error
        )
    _raise_first(outcomes)
    return labels.T.astype(np.uint8, order="C")


cdef ck.ckmeans_matrix _slice(const float[:, :] X, Py_ssize_t s, Py_ssize_t width) noexcept nogil:
    """Some columns, where they lie."""
    return ck.ckmeans_dense(
        &X[0, s * width], ck.CKMEANS_FLOAT32, X.shape[0], width, X.strides[0], X.strides[1]
    )


cdef ck.ckmeans_options _one_thread() noexcept nogil:
    """The threads are this module's, so each call stays on its own."""
    cdef ck.ckmeans_options options = ck.ckmeans_default_options()
    options.n_threads = 1
    return options


cdef ck.ckmeans_status _train_slice(
    ck.ckmeans_matrix rows, int k, int n_iter, uint64_t seed, float* centers,
    ck.ckmeans_error* error
) noexcept nogil:
    """Plain Lloyd from random rows, as is usual for codebooks."""
    cdef ck.ckmeans_options options = _one_thread()
    options.init, options.n_init, options.seed = ck.CKMEANS_RANDOM, 1, seed
    options.max_iter, options.tol, options.refine = n_iter, 0, 0
    cdef int32_t* labels = <int32_t*>malloc(rows.n * sizeof(int32_t))
    if labels == NULL:
        strcpy(error.message, "There is no memory for the labels.")
        return ck.CKMEANS_NO_MEMORY
    cdef ck.ckmeans_result result = ck.ckmeans_new_result(centers, ck.CKMEANS_FLOAT32, labels)
    cdef ck.ckmeans_status status = ck.ckmeans_fit(&rows, k, &options, &result, error)
    free(labels)
    return status


cdef ck.ckmeans_status _encode_slice(
    ck.ckmeans_matrix rows, ck.ckmeans_matrix centers, int32_t* labels, ck.ckmeans_error* error
) noexcept nogil:
    cdef ck.ckmeans_options options = _one_thread()
    return ck.ckmeans_assign(&rows, &centers, 1, &options, labels, NULL, error)


cdef int _raise_first(Outcome[::1] outcomes) except -1:
    for s in range(len(outcomes)):
        ck.ckmeans_check(outcomes[s].status, &outcomes[s].error)
    return 0
