"""Cuts clusters of pixels into connected regions, and merges those down to a given number."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ._pixels import Array

# The share of the surplus regions that one round merges. Costs go stale within a round, but
# a fixed share keeps the whole linear in the pixels.
MERGED_PER_ROUND = 0.25


def connect(labels: Array, colors: Array, n_regions: int) -> Array:
    """Return labels of at most `n_regions` connected regions. `colors` has a row per pixel."""
    regions = _components(labels)
    sizes = np.bincount(regions.ravel()).astype(float)
    sums = _add_up(regions.ravel(), colors)
    borders = _borders(regions)
    renumberings = []
    while len(sizes) > n_regions:
        count = max(int(MERGED_PER_ROUND * (len(sizes) - n_regions)), 1)
        new = _merge(sizes, sums / sizes[:, None], borders, count)
        sizes, sums = np.bincount(new, sizes), _add_up(new, sums)
        borders = _distinct(*new[borders])
        renumberings.append(new)
    final = np.arange(len(sizes), dtype=np.int32)
    for new in reversed(renumberings):
        final = final[new]
    return final[regions]


def _components(labels: Array) -> Array:
    from scipy import ndimage

    # On a grid of twice the size, a cell between two pixels joins them if their labels agree.
    joined = np.zeros((2 * labels.shape[0] - 1, 2 * labels.shape[1] - 1), bool)
    joined[::2, ::2] = True
    joined[1::2, ::2] = labels[1:] == labels[:-1]
    joined[::2, 1::2] = labels[:, 1:] == labels[:, :-1]
    regions: Array = ndimage.label(joined)[0][::2, ::2] - 1
    return regions


def _borders(regions: Array) -> Array:
    """Return the pairs of regions that touch, as two rows."""
    pairs = []
    for a, b in (regions[1:], regions[:-1]), (regions[:, 1:], regions[:, :-1]):
        differ = a != b
        pairs.append([a[differ], b[differ]])
    return _distinct(*np.hstack(pairs))


def _distinct(a: Array, b: Array) -> Array:
    """Return each pair of different regions once, the lower number first."""
    keys = (np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))[a != b]
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.array([keys >> 32, keys & 0xFFFFFFFF], np.int32)


def _merge(sizes: Array, means: Array, borders: Array, count: int) -> Array:
    """Join up to `count` regions to a neighbour, and return every region's new number.

    Those go that add least to the inertia, as in Ward's method. A region joins only one that
    is no smaller, so that a speck between two large regions cannot tie them together.
    """
    small, large = np.where(sizes[borders[0]] <= sizes[borders[1]], borders, borders[::-1])
    costs = sum((channel[small] - channel[large]) ** 2 for channel in means.T)
    costs = costs / (1 / sizes[small] + 1 / sizes[large])
    lowest = np.full(len(sizes), np.inf)
    np.minimum.at(lowest, small, costs)
    chosen = np.zeros(len(sizes), bool)
    chosen[lowest.argsort(kind="stable")[:count]] = True
    best = chosen[small] & (costs == lowest[small])

    parent = np.arange(len(sizes))
    joining, first = np.unique(small[best], return_index=True)
    parent[joining] = large[best][first]
    while not np.array_equal(above := parent[parent], parent):
        parent = above
    numbers: Array = np.cumsum(parent == np.arange(len(sizes)), dtype=np.int32) - 1
    return numbers[parent]


def _add_up(groups: Array, rows: Array) -> Array:
    return np.column_stack([np.bincount(groups, column) for column in rows.T])
