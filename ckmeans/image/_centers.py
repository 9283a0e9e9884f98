"""K-means on weighted colours, from coarse to fine."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import KMeans

if TYPE_CHECKING:
    from ._pixels import Array

# Chosen on the photographs of benchmarks/palettes.py. At 16 colours, eight starts and five fine
# iterations fell below imagequant for one seed in 300, and these for none. At 256 colours,
# starts differ by under 0.1 dB, but too few cells cost 0.3 dB.
MAX_STARTS = 12
CENTERS_IN_ALL_STARTS = 192
CELLS_PER_CENTER, MIN_CELLS, MAX_CELLS = 512, 1 << 15, 1 << 20
COARSE_ITERATIONS, FINE_ITERATIONS = 20, 8


def find_centers(points: Array, counts: Array, k: int, **options: Any) -> Array:
    """Return k centres for distinct points, or the points if there are no more than that."""
    if len(points) <= k:
        return points
    weights = counts.astype(float)
    if points.shape[1] == 1:  # Refining finds the best levels from any start.
        model = KMeans(k, init="random", n_init=1, max_iter=1, refine=True, **options)
        return model.fit(points, sample_weight=weights).cluster_centers_
    starts = min(max(CENTERS_IN_ALL_STARTS // k, 1), MAX_STARTS)
    search = KMeans(k, n_init=starts, max_iter=COARSE_ITERATIONS, refine=False, **options)
    cells, cell_weights = _pool(points, weights, k)
    if 4 * k <= len(cells) < len(points):
        search.fit(cells, sample_weight=cell_weights)
        polish = KMeans(k, init=search.cluster_centers_, max_iter=FINE_ITERATIONS, **options)
        # Where the cells hide most of the error, as beside a glaring highlight, they mislead.
        if polish.fit(points, sample_weight=weights).inertia_ <= 2 * search.inertia_:
            return polish.cluster_centers_
    return search.fit(points, sample_weight=weights).cluster_centers_


def _pool(points: Array, weights: Array, k: int) -> tuple[Array, Array]:
    """Return the mean and the weight of the points in each occupied cell of a grid."""
    n_cells = min(max(CELLS_PER_CENTER * k, MIN_CELLS), MAX_CELLS)
    side = round(n_cells ** (1 / points.shape[1]))
    low = float(points.min())
    scale = (side - 0.001) / (float(points.max()) - low)
    cell = np.zeros(len(points), np.intp)
    for channel in points.T:
        cell *= side
        cell += ((channel.astype(float) - low) * scale).astype(np.intp)
    totals = np.bincount(cell, weights)
    used = np.flatnonzero(totals)
    sums = np.column_stack([np.bincount(cell, channel * weights)[used] for channel in points.T])
    return sums / totals[used, None], totals[used]
