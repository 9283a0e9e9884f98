"""Ways to choose starting centres."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._core.bindings import Engine
from ._core.call import default_trials
from ._table import Table
from ._validation import (
    check_integer,
    check_n_clusters,
    check_seed,
    check_start,
    check_threads,
    check_tolerance,
    check_weights,
)

if TYPE_CHECKING:
    from ._table import Array
    from ._validation import RandomState

MAX_NEIGHBORS = 1000


class Method(NamedTuple):
    """A start that the engine makes by itself, with its checked options."""

    name: str
    trials: int
    n_neighbors: int
    max_lof: float


def method_for(
    name: str, k: int, n_local_trials: Any = None, n_neighbors: Any = 20, max_lof: Any = 1.5
) -> Method:
    trials = default_trials(k) if n_local_trials is None else n_local_trials
    return Method(
        name,
        check_integer(trials, "n_local_trials", high=2**31 - 1),
        check_integer(n_neighbors, "n_neighbors", high=MAX_NEIGHBORS),
        check_tolerance(max_lof, "max_lof"),
    )


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    centers: Any = None,
    sample_weight: Any = None,
    metric: str = "euclidean",
    x_squared_norms: Any = None,
    random_state: RandomState = None,
    n_local_trials: int | None = None,
    n_threads: int | None = None,
) -> tuple[Array, Array]:
    """Choose starting centres by greedy k-means++.

    Each centre is the best of a few rows, drawn with a probability in proportion to their
    weight times their squared distance from the nearest centre so far.

    Parameters
    ----------
    X : array-like, frame or sparse matrix of shape (n, d)
    n_clusters : int
    centers : array-like of shape (m, d), optional
        Centres that are already chosen. They come first in the result, with index -1.
    sample_weight : array-like of shape (n,), optional
        A row of weight 0 is never chosen.
    metric : {"euclidean", "cosine"}, default="euclidean"
        Under "cosine", the centres have unit length, and a row of zeros is never chosen.
    x_squared_norms : array-like of shape (n,), optional
        Accepted for scikit-learn's sake. Only its length is looked at.
    random_state : int, RandomState or Generator, optional
    n_local_trials : int, optional
        Rows tried for each centre: by default 2 + ln k. 1 gives plain k-means++.
    n_threads : int, optional
        By default, the cores that the process may use.

    Returns
    -------
    centers : array of shape (n_clusters, d)
    indices : int64 array of shape (n_clusters,)
        The rows of X that they are.

    Examples
    --------
    >>> centers, indices = kmeans_plusplus([[0], [0], [9]], 2, random_state=0)
    >>> sorted(centers.tolist())
    [[0.0], [9.0]]
    """
    table = Table(X, metric=metric)
    if x_squared_norms is not None and np.shape(x_squared_norms)[:1] != table.shape[:1]:
        raise ValueError(
            f"x_squared_norms must have one entry for each of the {table.shape[0]} rows of X,"
            f" but its shape is {np.shape(x_squared_norms)}."
        )
    k = check_n_clusters(n_clusters, table)
    method = method_for("k-means++", k, n_local_trials)
    return _choose(table, k, method, centers, sample_weight, n_threads, random_state)


def min_max(
    X: Any,
    n_clusters: int,
    *,
    centers: Any = None,
    sample_weight: Any = None,
    metric: str = "euclidean",
    n_threads: int | None = None,
    random_state: RandomState = None,
) -> tuple[Array, Array]:
    """Choose as each starting centre the row farthest from the centres so far.

    The first is a random row, unless `centers` are given. Among equally distant rows, the
    lowest index wins. Weights count only in the first draw, and by ruling out rows of weight 0.
    Arguments and results are as for `kmeans_plusplus`.

    Examples
    --------
    >>> min_max([[0], [1], [4], [9]], 3, centers=[[0.5]])[1].tolist()
    [-1, 3, 2]
    """
    table = Table(X, metric=metric)
    k = check_n_clusters(n_clusters, table)
    method = method_for("min-max", k)
    return _choose(table, k, method, centers, sample_weight, n_threads, random_state)


def robin(
    X: Any,
    n_clusters: int,
    *,
    n_neighbors: int = 20,
    max_lof: float = 1.5,
    centers: Any = None,
    sample_weight: Any = None,
    metric: str = "euclidean",
    n_threads: int | None = None,
    random_state: RandomState = None,
) -> tuple[Array, Array]:
    """Choose starting centres as `min_max` does, but pass over outliers.

    The first is the acceptable row farthest from a random one, unless `centers` are given.
    Once no acceptable row is left, the others are taken too. Further arguments and the
    results are as for `kmeans_plusplus`.

    Parameters
    ----------
    n_neighbors : int, default=20
        The neighbours that a row's local outlier factor is measured over, at most 1000.
        Beyond 16,384 rows or 2 million values, they come from a sample of that size.
    max_lof : float, default=1.5
        The highest factor that is acceptable. A row as dense as its neighbours has 1.

    Examples
    --------
    >>> robin([[0], [1], [2], [3], [99]], 2, centers=[[0]], n_neighbors=2)[1].tolist()
    [-1, 3]
    """
    table = Table(X, metric=metric)
    k = check_n_clusters(n_clusters, table)
    method = method_for("robin", k, n_neighbors=n_neighbors, max_lof=max_lof)
    return _choose(table, k, method, centers, sample_weight, n_threads, random_state)


def _choose(
    table: Table,
    k: int,
    method: Method,
    centers: Any,
    sample_weight: Any,
    n_threads: Any,
    random_state: Any,
) -> tuple[Array, Array]:
    given = np.empty((0, table.shape[1]))
    if centers is not None:
        given = check_start(centers, "centers", table)
    if len(given) > k:
        raise ValueError(f"centers has {len(given)} rows, but n_clusters is only {k}.")
    engine = Engine(table, check_weights(sample_weight, table), k, check_threads(n_threads))
    chosen, indices = engine.choose(method, given, check_seed(random_state))
    return chosen.astype(table.float_type, copy=False), indices
