"""Scores that compare the spread within clusters with that between their means."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.bindings import Engine
from .._labels import count
from .._table import Table
from .._validation import check_labels, check_partition, check_threads

if TYPE_CHECKING:
    from .._table import Array

_BLOCK_ROWS, _BLOCK_VALUES = 256, 1 << 20


def calinski_harabasz_score(X: Any, labels: Any, *, n_threads: int | None = None) -> float:
    """Return the variance between clusters over that within them. Higher is better.

    As in scikit-learn, it is 1 where every row lies on its cluster's mean.

    Examples
    --------
    >>> calinski_harabasz_score([[0], [1], [4], [5]], [0, 0, 1, 1])
    32.0
    """
    engine, codes, sizes, means = _open(X, labels, n_threads)
    within = engine.inertia(means, codes)
    return variance_ratio(means, sizes, within) if within else 1.0


def variance_ratio(means: Array, sizes: Array, within: float) -> float:
    n, k = int(sizes.sum()), len(sizes)
    offsets = means - means[0]
    offsets -= np.average(offsets, axis=0, weights=sizes)
    between = float((sizes * (offsets * offsets).sum(axis=1)).sum())
    return between / within * (n - k) / (k - 1)


def davies_bouldin_score(X: Any, labels: Any, *, n_threads: int | None = None) -> float:
    """Return how much each cluster overlaps its worst neighbour, on average. Lower is better.

    An overlap is the sum of two clusters' mean distances from their means, over the distance
    between those. As in scikit-learn, clusters with the same mean are not compared.

    Examples
    --------
    >>> davies_bouldin_score([[0], [1], [4], [5]], [0, 0, 1, 1])
    0.25
    """
    engine, codes, sizes, means = _open(X, labels, n_threads)
    k, squares = len(sizes), engine.distances(means, codes)
    radii = count(codes, k, np.sqrt(squares, out=squares)) / sizes
    worst, step = np.zeros(k), max(1, min(_BLOCK_ROWS, _BLOCK_VALUES // k))
    for first in range(0, k, step):
        rows, later = slice(first, first + step), slice(first, k)  # Overlaps are symmetric.
        block = Engine(Table(means[rows]), None, k - first, check_threads(n_threads))
        apart = block.transform(means[later])
        apart[apart == 0] = np.inf
        overlaps = np.divide(radii[rows, None] + radii[later], apart, out=apart)
        worst[rows] = np.maximum(worst[rows], overlaps.max(axis=1))
        worst[later] = np.maximum(worst[later], overlaps.max(axis=0))
    return float(worst.mean())


def _open(X: Any, labels: Any, n_threads: Any) -> tuple[Engine, Array, Array, Array]:
    """Return an engine, the codes of the labels, and the clusters' sizes and means."""
    table = Table(X)
    codes = check_labels(labels, table)
    k = int(codes.max()) + 1
    check_partition(k, len(codes))
    engine = Engine(table, None, k, check_threads(n_threads))
    return engine, codes, count(codes, k), engine.means(codes)
