"""Some of the rows of a fit, for one request of remote.pyx.

A shard keeps nothing and changes no argument. It is handed the `State` that the last request
left, and returns a new one, so a request can be repeated, and in any process.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from .base cimport ALL_BLANK, OK, Status, ceil_div, release
from .boundary cimport scale_for_weights, status_text
from .call cimport Call, address, chosen_kernels
from .centers cimport describe_center
from .data cimport Data, tile_weights, weigh_labels
from .distances cimport inertia
from .farthest cimport FarRow, farthest_rows, heaviest_rows, merge_farthest
from .isa cimport SUM_PARTS, TILE
from .local cimport Local, assign_pass, move_row, open_run, scatter_around
from .moves cimport new_moves
from .prune cimport resume_pruner
from .random cimport Random, hash_at, new_random
from .rows cimport row_in_x
from .sample cimport draw_sample
from .sums cimport load_totals, open_sums, read_means, save_totals, sum_afresh

from collections import namedtuple

import numpy as np

# `sums` and `counts` are those of `save_totals`.
Totals = namedtuple("Totals", "sums counts n_moved blank_weight", module=__name__)
# `bounds` has the upper and the lower ones, which are distances times `scale`.
State = namedtuple("State", "labels bounds scale has_blank totals", module=__name__)

NO_ROW_TO_DRAW = status_text(ALL_BLANK).decode()
cdef object FAR_ROW = np.dtype(
    [("distance", "f8"), ("row", "i8"), ("label", "i4"), ("fingerprint", "u8")], align=True
)


cdef class Shard(Call):
    """It works on one thread. `heaviest` is the largest weight of all shards."""

    cdef Local local
    cdef object held, labels, bounds, centers

    def __init__(self, table, weights, double heaviest, held, int32_t k, state=None):
        super().__init__(table, weights, k, 1)
        if weights is not None:
            self.data.weight_scale = scale_for_weights(heaviest)
        if held is not None:
            self.held = _plain(held)
            self.data.held = <int32_t*>address(self.held)
        self.surveyed = state is not None and not state.has_blank
        self.survey()
        self.local.data, self.local.k = &self.data, k

    def __dealloc__(self):
        release(&self.local.arena)

    cdef int _open(self, centers, state) except -1:
        cdef int64_t n = self.data.rows.n, padded = ceil_div(n, TILE) * TILE
        self.labels = np.empty(n, np.int32) if state is None else state.labels.copy()
        self.bounds = np.zeros((2, padded), np.float32) if state is None else state.bounds.copy()
        self.centers = self.to_centers(centers.astype(float))
        self.local.labels = <int32_t*>address(self.labels)
        self.local.centers = <double*>address(self.centers)
        self.check(open_run(&self.local))
        cdef float* upper = <float*>address(self.bounds)
        resume_pruner(&self.local.pruner, upper, upper + padded, state.scale if state else 0)
        return self._load(state.totals) if state else 0

    cdef int _load(self, totals) except -1:
        sums, counts = _plain(totals.sums), _plain(totals.counts)
        load_totals(&self.local.sums, <double*>address(sums), <int64_t*>address(counts))
        return 0

    cdef _totals(self, int64_t n_moved):
        sums, counts = np.empty((self.k, self.local.sums.size)), np.empty((2, self.k), np.int64)
        cdef double* values = <double*>address(sums)
        cdef int64_t* tallies = <int64_t*>address(counts)
        cdef Status status
        with nogil:
            status = save_totals(&self.local.sums, values, tallies)
        self.check(status)
        return Totals(sums, counts, n_moved, self.data.blank_weight)

    cdef _state(self, int64_t n_moved):
        scale, has_blank = self.local.pruner.screen.frame.scale, self.data.blank != NULL
        return State(self.labels, self.bounds, scale, has_blank, self._totals(n_moved))

    def assign(self, centers, shifts, state):
        """Without `shifts` and `state`, begin a run."""
        self._open(centers, state)
        shifts = None if shifts is None else _plain(shifts)
        cdef double* moved = NULL if shifts is None else <double*>address(shifts)
        cdef int64_t n_moved
        cdef Status status
        with nogil:
            status = assign_pass(&self.local, moved, &n_moved)
        self.check(status)
        return self._state(n_moved)

    def relabel(self, centers, dict labels, state):
        self._open(centers, state)
        for row, label in labels.items():
            move_row(&self.local, row, label)
        return self._state(0)

    def farthest(self, centers, labels):
        centers, labels = self.to_centers(centers.astype(float)), _plain(labels)
        found = np.zeros(self.k, FAR_ROW)
        cdef double* points = <double*>address(centers)
        cdef int32_t* ids = <int32_t*>address(labels)
        cdef FarRow* rows = <FarRow*>address(found.view(np.uint8))
        cdef int64_t count = self.k
        cdef Status status
        with nogil:
            status = farthest_rows(&self.data, points, ids, rows, &count)
        self.check(status)
        return found[:count]

    def inertia(self, centers, labels):
        """In the engine's units, as is `scatter`."""
        centers, labels = self.to_centers(centers.astype(float)), _plain(labels)
        cdef double* points = <double*>address(centers)
        cdef int32_t* ids = <int32_t*>address(labels)
        cdef double total
        cdef Status status
        with nogil:
            status = inertia(&self.data, points, self.k, ids, &total)
        self.check(status)
        return total

    def scatter(self, mean):
        center = np.resize(mean, self.data.pitch)
        cdef double* point = <double*>address(center)
        cdef double total
        cdef Status status
        with nogil:
            describe_center(&self.data, point)
            status = scatter_around(&self.data, point, &total)
        self.check(status)
        return total

    cdef int _open_sums(self, labels) except -1:
        cdef Local* local = &self.local
        self.labels = _plain(labels)
        local.labels = <int32_t*>address(self.labels)
        local.moves = new_moves(&self.data.rows, 1, &local.arena)
        return self.check(
            open_sums(&local.sums, &self.data, self.k, local.labels, &local.moves, &local.arena)
        )

    def summarize(self, labels):
        """Return the totals of these labels. Rows labelled -1 are left out."""
        cdef Status status
        self._open_sums(labels)
        with nogil:
            memset(self.local.sums.stale, True, self.k)
            status = sum_afresh(&self.local.sums)
        self.check(status)
        return self._totals(0)

    def means(self, totals):
        """A cluster without weight gets zeros."""
        means, weights = self.new_centers(), np.empty(self.k)
        self._open_sums(np.empty(0, np.int32))
        self._load(totals)
        cdef double* out = <double*>address(means)
        self.check(read_means(&self.local.sums, out, <double*>address(weights)))
        return np.ascontiguousarray(means[:, : self.data.rows.d])

    def weigh(self, labels):
        """Return the scaled weight of each label's rows."""
        labels, totals = _plain(labels), np.empty(self.k)
        cdef int32_t* ids = <int32_t*>address(labels)
        cdef double* out = <double*>address(totals)
        with nogil:
            weigh_labels(&self.data, ids, self.k, out)
        return totals

    def count_weighted(self):
        """Return the number of rows of positive weight."""
        cdef double[TILE] weights
        cdef int64_t count = 0, tile, r
        with nogil:
            for tile in range(ceil_div(self.data.rows.n, TILE)):
                for r in range(tile_weights(&self.data, tile, weights)):
                    count += weights[r] > 0
        return count

    def sample(self, int64_t size, uint64_t seed):
        """Return so many rows of positive weight, in order."""
        cdef Random random = new_random(seed)
        cdef Data sample
        cdef Status status = OK
        rows = np.empty(size, np.int64)
        cdef int64_t* out = <int64_t*>address(rows)
        cdef int64_t i
        with nogil:
            if size > 0:
                status = draw_sample(&self.data, &random, size, &sample, &self.arena)
            for i in range(size if status == OK else 0):
                out[i] = row_in_x(&sample.rows, min(i, sample.rows.n - 1))
        self.check(status)
        return rows

    def draw(self, masses, uint64_t seed, int64_t first_row):
        """Return the k rows of highest priority, and their priorities.

        A priority is weight times mass over a uniform number (Ohlsson, Sequential Poisson
        sampling, 1998), so the k highest of all shards are a sample in proportion to the product.
        """
        priorities, found = np.array(masses, float), np.zeros(self.k, FAR_ROW)
        cdef double* values = <double*>address(priorities)
        cdef FarRow* rows = <FarRow*>address(found.view(np.uint8))
        cdef int64_t count = self.k, tile, r, row
        cdef double[TILE] weights
        cdef Status status = OK
        with nogil:
            for tile in range(ceil_div(self.data.rows.n, TILE)):
                for r in range(tile_weights(&self.data, tile, weights)):
                    row = tile * TILE + r
                    # In units of 2^53, so that nothing overflows.
                    values[row] *= weights[r] / ((hash_at(seed, first_row + row) >> 11) + 2.0)
            status = heaviest_rows(&self.data, values, rows, &count)
        self.check(status)
        return found["row"][:count], found["distance"][:count]


cdef _plain(array):
    """An array that has crossed a network need not be aligned."""
    return np.require(array, requirements="CA")


def merge_totals(first, second):
    sums, other = first.sums.copy(), _plain(second.sums)
    cdef double* into = <double*>address(sums)
    cdef double* part = <double*>address(other)
    cdef int64_t size = sums.shape[1], j
    for j in range(len(sums)):
        chosen_kernels().merge(into + j * size, part + j * size, size // SUM_PARTS)
    return Totals(sums, *[a + b for a, b in zip(first[1:], second[1:])])


def merge_far_rows(first, second, int64_t k):
    rows = np.concatenate([first, second], dtype=FAR_ROW)
    return rows[: merge_farthest(<FarRow*>address(rows.view(np.uint8)), len(rows), k)]
