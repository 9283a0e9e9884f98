"""Ways to choose starting centres."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ._core.bindings import Engine
from ._table import Table
from ._validation import (
    check_integer,
    check_n_clusters,
    check_seed,
    check_threads,
    check_weights,
)

if TYPE_CHECKING:
    from ._table import Array
    from ._validation import RandomState


def kmeans_plusplus(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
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
    X : array-like or frame of shape (n, d)
    n_clusters : int
    sample_weight : array-like of shape (n,), optional
        A row of weight 0 is never chosen.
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
    table = Table(X)
    k = check_n_clusters(n_clusters, table)
    weights = check_weights(sample_weight, table)
    if x_squared_norms is not None and np.shape(x_squared_norms)[:1] != table.shape[:1]:
        raise ValueError(
            f"x_squared_norms must have one entry for each of the {table.shape[0]} rows of X,"
            f" but its shape is {np.shape(x_squared_norms)}."
        )
    trials = default_trials(k)
    if n_local_trials is not None:
        trials = check_integer(n_local_trials, "n_local_trials", high=2**31 - 1)
    engine = Engine(table, weights, k, check_threads(n_threads))
    return engine.plusplus(trials, check_seed(random_state))


def default_trials(k: int) -> int:
    return 2 + int(math.log(k))
