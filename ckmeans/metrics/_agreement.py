"""Comparing a clustering with known classes, or with known centres."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._labels import blocks, encode_all
from .._table import Table
from .._validation import check_centers
from ..assignment import assign

if TYPE_CHECKING:
    from .._table import Array


def rand_score(labels_true: Any, labels_pred: Any) -> float:
    """Return the share of pairs of rows that both labelings put together, or both apart.

    Examples
    --------
    >>> rand_score(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.5
    """
    both, true, predicted, pairs = _count_pairs(labels_true, labels_pred)
    return (pairs + 2 * both - true - predicted) / pairs if pairs else 1.0


def adjusted_rand_score(labels_true: Any, labels_pred: Any) -> float:
    """Return the Rand index, rescaled so that chance scores 0 and agreement scores 1.

    Examples
    --------
    >>> adjusted_rand_score(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.0
    """
    both, true, predicted, pairs = _count_pairs(labels_true, labels_pred)
    if both == true == predicted:
        return 1.0
    chance = true * predicted
    return 2 * (both * pairs - chance) / ((true + predicted) * pairs - 2 * chance)


def clustering_accuracy(labels_true: Any, labels_pred: Any) -> float:
    """Return the share of rows that are right under the best pairing of clusters and classes.

    Examples
    --------
    >>> clustering_accuracy(["a", "a", "b", "b"], [1, 1, 1, 0])
    0.75
    """
    from scipy.sparse import csgraph, csr_matrix, hstack, identity

    true, predicted, counts = _contingency(labels_true, labels_pred)
    if true.max() > predicted.max():  # The matching is far slower with more rows than columns.
        true, predicted = predicted, true
    # Every class must be matched, so each gets a spare cluster, and every match a bonus of 1.
    overlaps = csr_matrix((counts + 1, (true, predicted)))
    gains = hstack([overlaps, identity(overlaps.shape[0])], format="csr")
    matches = csgraph.min_weight_full_bipartite_matching(gains, maximize=True)
    return float((gains[matches].sum() - overlaps.shape[0]) / counts.sum())


def centroid_index(centers_true: Any, centers_found: Any) -> int:
    """Count the clusters that are out of place (Fränti, Rezaei and Zhao, 2014).

    Each centre points to its nearest in the other set. The index is the number that nothing
    points to, in the set that has more of them. 0 means the same structure.

    Examples
    --------
    >>> centroid_index([[0], [10], [20]], [[0], [1], [14]])
    1
    """
    true = check_centers(centers_true, "centers_true", None)
    found = check_centers(centers_found, "centers_found", Table(centers_true, "centers_true"))
    return max(len(b) - len(np.unique(assign(a, b)[0])) for a, b in [(true, found), (found, true)])


def _count_pairs(labels_true: Any, labels_pred: Any) -> tuple[int, int, int, int]:
    """Count the pairs that are together in both labelings, in each, and all pairs.

    The counts are Python integers, so their products cannot overflow.
    """
    true, predicted, counts = _contingency(labels_true, labels_pred)

    def pairs(sizes: Any) -> int:
        return sum(size * (size - 1) // 2 for size in map(int, sizes))

    margins = (np.bincount(codes, counts) for codes in (true, predicted))
    return pairs(counts), pairs(next(margins)), pairs(next(margins)), pairs([counts.sum()])


def _contingency(labels_true: Any, labels_pred: Any) -> tuple[Array, Array, Array]:
    """Return the class, the cluster and the size of each cell that is not empty."""
    true = encode_all(labels_true, "labels_true")
    predicted = encode_all(labels_pred, "labels_pred")
    if len(true) != len(predicted):
        raise ValueError(f"labels_true has {len(true)} labels, but labels_pred {len(predicted)}.")
    tallies = [
        np.unique(true[rows].astype(np.int64) << 32 | predicted[rows], return_counts=True)
        for rows in blocks(len(true))
    ]
    seen, counts = map(np.concatenate, zip(*tallies, strict=True))
    cells, places = np.unique(seen, return_inverse=True)
    return cells >> 32, cells & 0xFFFFFFFF, np.bincount(places, counts).astype(np.int64)
