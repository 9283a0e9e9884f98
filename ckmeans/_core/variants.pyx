"""The face to Python of k-medoids and fuzzy c-means. Callers have checked every argument."""

from libc.stdint cimport int32_t, int64_t

from .base cimport Status
from .call cimport Call, address
from .finish cimport label_all
from .fuzzy cimport fit_fuzzy
from .lloyd cimport Result
from .manhattan cimport describe_manhattan
from .medoids cimport DRAWN, GIVEN, SPREAD, Plan, fit_medoids
from .pam cimport Passes
from .space cimport ENGINE, MANHATTAN, PRECOMPUTED, Space, label_rows, measure_all
from .sweep cimport Crowd, Sweep, open_sweep, sweep

import numpy as np

cdef dict METRICS = {
    "euclidean": ENGINE,
    "cosine": ENGINE,
    "manhattan": MANHATTAN,
    "precomputed": PRECOMPUTED,
}
METRIC_NAMES = tuple(METRICS)


cdef class Medoids(Call):
    """`medoids` are k x d float64 values, or if distances are precomputed, k int64 columns."""

    cdef Space space
    cdef object held  # the array that `space` points into

    def __init__(self, table, weights, k, n_threads, metric):
        super().__init__(table, weights, k, n_threads)
        self.space = Space(&self.data, METRICS[metric], k, NULL, NULL, NULL, NULL)

    def search(self, init, seed, sampled, max_iter):
        """Start from a Method or from given rows.

        Return the medoids' rows, whether the search was sampled, its passes, and if it converged.
        """
        cdef Plan plan = Plan(GIVEN, 0, seed, sampled, Passes(max_iter, 0, 0, False))
        rows = np.empty(self.k + 1, np.int64)
        if isinstance(init, np.ndarray):
            rows[: self.k] = init
        else:
            spread = init.name == "k-means++" and self.space.metric != PRECOMPUTED
            plan.start, plan.trials = SPREAD if spread else DRAWN, init.trials
        self.space.medoids = <int64_t*>address(rows)
        if self.space.metric != PRECOMPUTED:
            self.held = np.empty((self.k + 1, self.data.pitch))
            self.space.centers = <double*>address(self.held)
        self.survey()
        cdef Status status
        with nogil:
            status = fit_medoids(&self.space, &plan)
        self.check(status)
        return rows[: self.k].copy(), plan.sampled, plan.passes.begun, plan.passes.converged

    cdef int _adopt(self, medoids) except -1:
        cdef int64_t j
        if self.space.metric == PRECOMPUTED:
            self.held, self.space.medoids = medoids, <int64_t*>address(medoids)
            return 0
        self.held = self.to_centers(medoids)
        self.space.centers = <double*>address(self.held)
        for j in range(self.k if self.space.metric == MANHATTAN else 0):
            describe_manhattan(&self.data, self.space.centers + j * self.data.pitch)
        return 0

    def label(self, medoids):
        """Return each row's nearest medoid and its distance, and the loss."""
        self.survey()
        self._adopt(medoids)
        labels, distances = np.empty(self.data.rows.n, np.int32), np.empty(self.data.rows.n)
        cdef int32_t* ids = <int32_t*>address(labels)
        cdef double* out = <double*>address(distances)
        cdef Status status
        cdef double loss
        with nogil:
            status = label_rows(&self.space, ids, out, &loss)
        self.check(status)
        if self.data.cosine:
            distances /= 2
        return labels, distances, self.to_inertia(loss)

    def transform(self, medoids):
        """For the metrics that `Engine.transform` lacks."""
        self._adopt(medoids)
        distances = np.empty((self.data.rows.n, self.k), self.table.float_type)
        cdef void* out = address(distances)
        cdef Status status
        with nogil:
            status = measure_all(&self.space, out)
        self.check(status)
        return distances


cdef class Fuzzy(Call):
    """Centres come in as k x d C-contiguous float64."""

    def fit(self, start, double m, int64_t max_iter, double tol):
        """Return the results by name, and the number of clusters that are no row's nearest."""
        centers = self.to_centers(start.copy())
        labels, sizes = np.empty(self.data.rows.n, np.int32), np.empty(self.k, np.int64)
        cdef int32_t* ids = <int32_t*>address(labels)
        cdef Result result
        result.centers, result.sizes = <double*>address(centers), <int64_t*>address(sizes)
        cdef Status status
        cdef Sweep job
        with nogil:
            status = (
                open_sweep(&job, &self.data, result.centers, self.k, m, True, &self.arena)
                or fit_fuzzy(&job, max_iter, tol, &result)
                or label_all(&self.data, self.k, ids, &result)
            )
        self.check(status)
        return {
            "cluster_centers_": self.from_centers(centers),
            "labels_": labels,
            "cluster_sizes_": sizes,
            "inertia_": self.to_inertia(result.inertia),
            "n_iter_": result.n_iter,
            "converged_": result.converged,
        }, result.n_empty

    def measure(self, centers, double m, memberships=None, terms=None, crowds=None):
        """Fill in the arrays that are given: n x k, and each row's term of the objective.

        `crowds` is 2 x k. It gets each centre's squared distance to its nearest row, and its
        cluster's mean squared distance, both over the rows that have weight. Return the objective.
        """
        centers = self.to_centers(centers)
        cdef Sweep job
        cdef Status status = open_sweep(
            &job, &self.data, <double*>address(centers), self.k, m, False, &self.arena
        )
        if memberships is not None:
            job.memberships = <double*>address(memberships)
        if terms is not None:
            job.terms = <double*>address(terms)
        job.counting = crowds is not None
        with nogil:
            status = status or sweep(&job)
        self.check(status)
        cdef Crowd crowd
        for j in range(self.k if job.counting else 0):
            crowd = job.totals.crowds[j]
            crowds[0, j], crowds[1, j] = crowd.closest, crowd.total / max(crowd.size, 1)
        return self.to_inertia(job.totals.objective)
