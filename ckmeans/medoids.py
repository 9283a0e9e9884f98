"""K-medoids by FasterPAM (Schubert and Rousseeuw, Fast and eager k-medoids clustering, 2021)."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ._arrays import refuse_unloaded
from ._centers import CenterModel, warn_of_empty
from ._core.variants import METRIC_NAMES, Medoids
from ._init import check_restarts
from ._labels import count
from ._table import Table
from ._validation import (
    check_centers,
    check_choice,
    check_integer,
    check_n_clusters,
    check_seed,
    check_threads,
    check_weights,
)
from .seeding import method_for

if TYPE_CHECKING:
    from ._table import Array
    from ._validation import RandomState
    from .seeding import Method

_FULL_ROWS = 20_000  # the most that method="auto" searches in full


class KMedoids(CenterModel):
    """Clustering around k of the rows, which minimises the sum of distances, not of squares.

    Distances are computed as they are needed, and at most 44 MiB of them are kept.

    Parameters
    ----------
    n_clusters : int, default=8
    metric : {"euclidean", "manhattan", "cosine", "precomputed"}, default="euclidean"
        "cosine" is 1 - cos, as for `KMeans`. With "precomputed", ``X[i, j]`` is the distance from
        row i to row j of the training data. It need not be symmetric.
    method : {"auto", "full", "sampled"}, default="auto"
        The full search ends when no swap of a medoid for another row lowers the loss, and takes
        time in proportion to n². The sampled one judges swaps on samples, in time proportional
        to n k. "auto" is full up to 20,000 rows, and for precomputed distances.
    init : {"k-means++", "random"} or array-like of n_clusters row indices, default="k-means++"
        Precomputed distances have no k-means++, and start from random rows instead.
    n_init : int or "auto", default="auto"
        Restarts, of which the lowest loss wins. "auto" is 1.
    max_iter : int, default=300
        The most passes over the candidates in one search.
    n_threads, random_state
        As for `KMeans`.

    Attributes
    ----------
    medoid_indices_ : int64 array of shape (n_clusters,)
        Rows of positive weight, which are distinct if there are that many.
    cluster_centers_ : array of shape (n_clusters, d)
        Those rows, dense and not normalised. None if distances are precomputed.
    labels_, cluster_sizes_, n_features_in_, feature_names_in_
        As for `KMeans`.
    inertia_ : float
        The loss: the weighted sum of every row's distance to its medoid.
    method_ : {"full", "sampled"}
        The search that was made. Up to 2048 + 96 k rows it is always the full one.
    n_iter_ : int
        The passes that the last search began.
    converged_ : bool
        False if `max_iter` ended it.

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [17]]
    >>> model = KMedoids(2, init=[0, 3]).fit(X)
    >>> model.medoid_indices_.tolist(), model.inertia_
    ([1, 4], 9.0)
    >>> model.predict([[5], [7]]).tolist()
    [0, 1]
    """

    medoid_indices_: Array
    cluster_sizes_: Array
    inertia_: float
    method_: str
    n_iter_: int
    converged_: bool

    _distance: str  # `metric` as it was in `fit`

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        method: str = "auto",
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        n_threads: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.method = method
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.n_threads = n_threads
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X: n x d values, or n x n distances. `y` is ignored."""
        check_choice(self.metric, "metric", METRIC_NAMES)
        check_choice(self.method, "method", ("auto", "full", "sampled"))
        table = Table(X, metric="cosine" if self.metric == "cosine" else "euclidean")
        names, n = table.feature_names(), table.shape[0]
        k = check_n_clusters(self.n_clusters, table)
        weights = check_weights(sample_weight, table)
        start = _check_start(self.init, k, n, weights)
        n_init = check_restarts(self.n_init, self.init, 1)
        max_iter = check_integer(self.max_iter, "max_iter")
        if precomputed := self.metric == "precomputed":
            _check_distances(table, square=True)
        large = n > _FULL_ROWS and not precomputed
        sampled = large if self.method == "auto" else self.method == "sampled"

        engine = Medoids(table, weights, k, check_threads(self.n_threads), self.metric)
        seed = check_seed(self.random_state)
        runs = [engine.search(start, seed ^ i << 32, sampled, max_iter) for i in range(n_init)]

        def label(rows: Array) -> tuple[Array, float]:
            medoids = rows if precomputed else table.take_dense(rows).astype(float, order="C")
            return engine.label(medoids)[::2]

        best = min(runs, key=lambda run: label(run[0])[1]) if n_init > 1 else runs[0]
        rows, sampled, n_iter, converged = best
        labels, inertia = label(rows)
        sizes = count(labels, k)
        warn_of_empty(k - int(np.count_nonzero(sizes)), k, 2)
        self._publish(
            table,
            names,
            medoid_indices_=rows,
            cluster_centers_=None if precomputed else table.take_dense(rows),
            labels_=labels,
            cluster_sizes_=sizes,
            inertia_=inertia,
            method_="sampled" if sampled else "full",
            n_iter_=n_iter,
            converged_=converged,
            _distance=self.metric,
        )
        vars(self).setdefault("cluster_centers_", None)
        return self

    def predict(self, X: Any) -> Array:
        """Return the number of each row's nearest medoid, the lowest among equals.

        Precomputed distances are those from the new rows to every training row.
        """
        if self._is_like_kmeans():
            return super().predict(X)
        engine, medoids = self._open_medoids(X)
        return engine.label(medoids)[0]

    def transform(self, X: Any) -> Any:
        """Return the n x k distances from each row to each medoid."""
        if self._is_like_kmeans():
            return super().transform(X)
        engine, medoids = self._open_medoids(X)
        return self._wrap_output(engine.transform(medoids), X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return minus the loss of X, so that higher is better."""
        engine, medoids = self._open_medoids(X, sample_weight)
        return -engine.label(medoids)[2]

    def score_samples(self, X: Any) -> Array:
        """Return minus each row's distance to its medoid. Anomalies score lowest."""
        engine, medoids = self._open_medoids(X)
        distances = engine.label(medoids)[1]
        distances *= -1
        return distances

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of `transform`'s columns: "kmedoids0", "kmedoids1" and so on."""
        self._check_fitted()
        return self._name_outputs(len(self.medoid_indices_), input_features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.metric == "precomputed":
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
            tags.input_tags.sparse = False
        return tags

    def _is_like_kmeans(self) -> bool:
        self._check_fitted()
        return self._distance in ("euclidean", "cosine")

    def _open_medoids(self, X: Any, sample_weight: Any = None) -> tuple[Medoids, Array]:
        self._check_fitted()
        if precomputed := self._distance == "precomputed":
            _check_distances(Table(X), square=False)
        table = self._read(X)
        if precomputed:
            medoids = _check_rows(self.medoid_indices_, "medoid_indices_", table.shape[1])
        else:
            medoids = check_centers(self.cluster_centers_, "cluster_centers_", table)
        weights, n_threads = check_weights(sample_weight, table), check_threads(self.n_threads)
        return Medoids(table, weights, len(medoids), n_threads, self._distance), medoids


def _check_start(init: Any, k: int, n: int, weights: Array | None) -> Method | Array:
    if isinstance(init, str):
        check_choice(init, "init, unless row indices,", ("k-means++", "random"))
        return method_for(init, k)
    rows = _check_rows(init, "init", n)
    if not len(rows) == len(np.unique(rows)) == k:
        raise ValueError(f"init must name n_clusters={k} different rows, but is {rows}.")
    if weights is not None and not weights[rows].all():
        raise ValueError(f"init names row {rows[weights[rows].argmin()]}, whose weight is 0.")
    return rows


def _check_rows(indices: Any, name: str, n: int) -> Array:
    refuse_unloaded(indices, name)
    rows = np.asarray(indices)
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or not rows.size:
        raise ValueError(
            f"{name} must be a list of row indices, not {rows.dtype} of shape {rows.shape}."
        )
    if (outside := (rows < 0) | (rows >= n)).any():
        raise ValueError(f"{name} names row {rows[outside][0]}, but rows go from 0 to {n - 1}.")
    return rows.astype(np.int64)


def _check_distances(table: Table, square: bool) -> None:
    if table.csr:
        raise TypeError("Precomputed distances must be dense: a sparse X leaves most of them out.")
    for top, left, block in table.pieces():
        if not (block.min() >= 0 and block.max() < math.inf):
            table.check_finite()
            row, column = np.unravel_index(block.argmin(), block.shape)
            raise ValueError(
                f"Negative values in data: X must hold distances, but is {block[row, column]}"
                f" at row {top + row}, column {left + column}."
            )
    if square and table.shape[0] != table.shape[1]:
        raise ValueError(f"Precomputed distances must be square, but X has shape {table.shape}.")
