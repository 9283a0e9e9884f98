"""K-means on weighted colours, from coarse to fine."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import KMeans

if TYPE_CHECKING:
    from ._pixels import Array

# Chosen on the photographs of benchmarks/palettes.py, whole and scaled down. At 16 colours, one
# refined start is on average as good as twelve plain ones, in a third of the time. At 256, starts
# differ by under 0.1 dB, but too few cells cost 0.3 dB.
MAX_EFFORT, EFFORT_TIMES_CENTERS, MAX_REFINED_CENTERS = 0.4, 6, 96
# Beside the polish of many points a search costs little, so its starts, effort and cells multiply.
POINTS_PER_CENTER, MIN_POINTS, MAX_ROUNDS = 512, 8192, 4
# The first grid's cells, most of which a photograph leaves empty.
CELLS_PER_CENTER, MIN_CELLS, MAX_CELLS, CELLS_PER_POINT = 512, 1 << 15, 1 << 20, 16
# Fewer points than this are not worth pooling.
POOLED_PER_CENTER, MIN_POOLED = 8, 1024
# Where the first grid has far more occupied cells than this, the search runs on a coarser one.
SEARCHED_PER_CENTER, MIN_SEARCHED = 64, 512
SEARCH_ITERATIONS, POLISH_ITERATIONS, SECOND_POLISH_ITERATIONS = 20, 8, 4


def find_centers(points: Array, counts: Array, k: int, **options: Any) -> Array:
    """Return k centres for distinct points, or the points if there are no more than that."""
    if len(points) <= k:
        return points
    weights = counts.astype(float)
    if points.shape[1] == 1:  # Refining finds the best levels from any start.
        model = KMeans(k, init="random", n_init=1, max_iter=1, refine=True, **options)
        return model.fit(points, sample_weight=weights).cluster_centers_
    rounds = min(max(len(points) // max(POINTS_PER_CENTER * k, MIN_POINTS), 1), MAX_ROUNDS)
    effort = min(EFFORT_TIMES_CENTERS / k, MAX_EFFORT) if k <= MAX_REFINED_CENTERS else 0
    starts = rounds if effort else 1
    search = KMeans(k, n_init=starts, max_iter=SEARCH_ITERATIONS, refine=rounds * effort, **options)
    *finer, (cells, cell_weights) = _levels(points, weights, k, rounds)
    model, iterations = search.fit(cells, sample_weight=cell_weights), POLISH_ITERATIONS
    for cells, cell_weights in reversed(finer):
        model = KMeans(k, init=model.cluster_centers_, max_iter=iterations, **options)
        model.fit(cells, sample_weight=cell_weights)
        iterations = SECOND_POLISH_ITERATIONS
        # Where the cells hide most of the error, as beside a glaring highlight, they mislead.
        if model.inertia_ > 2 * search.inertia_:
            model, iterations = search.fit(cells, sample_weight=cell_weights), POLISH_ITERATIONS
    return model.cluster_centers_


def _levels(points: Array, weights: Array, k: int, rounds: int) -> list[tuple[Array, Array]]:
    """Return the points with their weights, and then up to two ever coarser poolings of them."""
    levels = [(points, weights)]
    if len(points) <= max(POOLED_PER_CENTER * k, MIN_POOLED):
        return levels
    n_cells = min(max(CELLS_PER_CENTER * k, MIN_CELLS), MAX_CELLS, CELLS_PER_POINT * len(points))
    pools = [_pool(points, weights, n_cells)]
    occupied, wanted = len(pools[0][0]), max(SEARCHED_PER_CENTER * k, rounds * MIN_SEARCHED)
    if occupied > 2 * wanted:
        pools.append(_pool(*pools[0], n_cells * wanted // occupied))
    for pool in pools:
        if 4 * k <= len(pool[0]) <= 0.75 * len(levels[-1][0]):
            levels.append(pool)
    return levels


def _pool(points: Array, weights: Array, n_cells: int) -> tuple[Array, Array]:
    """Return the mean and the weight of the points in each occupied cell of a grid."""
    side = round(n_cells ** (1 / points.shape[1]))
    channels = np.ascontiguousarray(points.T)
    low = float(channels.min())
    scale = (side - 0.001) / (float(channels.max()) - low or 1)
    cell = np.zeros(len(points), np.intp)
    for channel in channels:
        cell *= side
        cell += (np.subtract(channel, low, dtype=float) * scale).astype(np.intp)
    is_used = np.zeros(side ** len(channels), bool)
    is_used[cell] = True
    used = np.flatnonzero(is_used)
    numbers = np.empty(len(is_used), np.intp)
    numbers[used] = np.arange(len(used))
    cell = numbers.take(cell)
    totals = np.bincount(cell, weights)
    return np.column_stack([np.bincount(cell, c * weights) / totals for c in channels]), totals
