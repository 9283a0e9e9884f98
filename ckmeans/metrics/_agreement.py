"""Comparing a clustering with known classes, or with known centres."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.bindings import Engine
from .._core.contingency import add_cells
from .._labels import blocks, encode_all
from .._table import Table
from .._validation import check_centers, check_threads
from ..assignment import assign
from ._matching import heaviest_in_table, heaviest_matching

if TYPE_CHECKING:
    from .._table import Array

    Cells = tuple[Array, Array, Array]  # the class, the cluster and the size of each

# A table is counted whole, which is quicker than sorting the rows, if it has at most the first
# number of cells, or at most the second and 16 for each row.
_FEW_CELLS, _DENSE_CELLS = 1 << 16, 1 << 20
_PLAIN_CODES = 1 << 16  # Whole numbers below this, and below the number of rows, need no encoding.
_SORTED_ROWS = 1 << 20  # at a time, within the memory promise
_FEW_CENTERS = 24  # in each set, for which one table of all distances beats two searches
_UNSIGNED = {np.dtype(np.int32): np.dtype(np.uint32), np.dtype(np.int64): np.dtype(np.uint64)}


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
    n, table = _contingency(labels_true, labels_pred)
    right = heaviest_matching(*table) if isinstance(table, tuple) else heaviest_in_table(table)
    return right / n


def centroid_index(centers_true: Any, centers_found: Any) -> int:
    """Count the clusters that are out of place (Fränti, Rezaei and Zhao, 2014).

    Each centre points to its nearest in the other set. The index is the number that nothing
    points to, in the set that has more of them. 0 means the same structure.

    Examples
    --------
    >>> centroid_index([[0], [10], [20]], [[0], [1], [14]])
    1
    """
    true = Table(centers_true, "centers_true")
    found = check_centers(centers_found, "centers_found", true, copy=False)
    if max(true.shape[0], len(found)) <= _FEW_CENTERS:
        engine = Engine(true, None, len(found), check_threads(None))
        order, ranked = engine.assign(found, len(found), True)
        squares = np.empty_like(ranked)
        squares[np.arange(len(order))[:, None], order] = ranked
        to_found, to_true = order[:, 0], squares.argmin(0)
    else:
        points = check_centers(centers_true, "centers_true", None, copy=False)
        to_found, to_true = assign(points, found)[0], assign(found, points)[0]
    return max(len(found) - len(set(to_found.tolist())), len(to_found) - len(set(to_true.tolist())))


def _count_pairs(labels_true: Any, labels_pred: Any) -> tuple[int, int, int, int]:
    """Count the pairs that are together in both labelings, in each, and all pairs.

    The counts are Python integers, so their products cannot overflow.
    """
    n, table = _contingency(labels_true, labels_pred)
    if isinstance(table, tuple):
        true, predicted, cells = table
        in_true, in_predicted = (np.bincount(c, cells).astype(np.int64) for c in (true, predicted))
    else:
        cells, in_true, in_predicted = table.ravel(), table.sum(axis=1), table.sum(axis=0)

    def pairs(sizes: Array) -> int:
        sizes = sizes if n * n < 2**63 else sizes.astype(object)
        return (int(sizes @ sizes) - n) // 2

    return pairs(cells), pairs(in_true), pairs(in_predicted), n * (n - 1) // 2


def _codes(labels: Any, name: str) -> tuple[Array, int]:
    """Return codes, and a number above them all. Small whole numbers serve as they are."""
    is_plain = type(labels) is np.ndarray and labels.flags.c_contiguous and labels.flags.aligned
    unsigned = _UNSIGNED.get(labels.dtype) if is_plain else None
    if unsigned is not None and labels.ndim == 1 and len(labels):
        bound = labels.item(labels.view(unsigned).argmax()) + 1  # A negative one counts as huge.
        if 0 < bound <= len(labels) and bound <= _PLAIN_CODES:
            return labels, bound
    codes = encode_all(labels, name)
    return codes, int(codes.max()) + 1


def _contingency(labels_true: Any, labels_pred: Any) -> tuple[int, Array | Cells]:
    """Return the number of rows, and their table: whole, or the cells that are not empty."""
    true, height = _codes(labels_true, "labels_true")
    predicted, width = _codes(labels_pred, "labels_pred")
    n, size = len(true), height * width
    if n != len(predicted):
        raise ValueError(f"labels_true has {n} labels, but labels_pred {len(predicted)}.")
    is_dense = size <= _FEW_CELLS or size <= min(16 * n, _DENSE_CELLS)
    return n, (_count_cells if is_dense else _sort_cells)(true, predicted, height, width)


def _count_cells(true: Array, predicted: Array, height: int, width: int) -> Array:
    table = np.zeros((height, width), np.int64)
    for rows in blocks(len(true)):
        add_cells(true[rows], predicted[rows], table)
    return table


def _sort_cells(true: Array, predicted: Array, height: int, width: int) -> Cells:
    dtype = np.int32 if height * width < 2**31 else np.int64  # The narrower sorts twice as fast.
    tallies = [
        np.unique(
            true[rows].astype(dtype) * width + predicted[rows].astype(dtype), return_counts=True
        )
        for rows in blocks(len(true), _SORTED_ROWS)
    ]
    cells, counts = map(np.concatenate, zip(*tallies, strict=True))
    if len(tallies) > 1:
        cells, places = np.unique(cells, return_inverse=True)
        counts = np.bincount(places, counts).astype(np.int64)
    return cells // width, cells % width, counts
