"""The gap statistic (Tibshirani, Walther and Hastie, 2001).

Nothing here calls BLAS or LAPACK, whose last bits depend on the machine.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ._criteria import logs

if TYPE_CHECKING:
    from collections.abc import Callable

    from ._table import Array, Table
    from .kmeans import KMeans

ROWS = 2_000  # or 20 for each cluster, if that is more
FEATURES = 256  # More are folded into so many.
AXES = 16  # The box follows this many principal axes.
REFERENCES = 20


def gaps(
    table: Table, ks: Array, rng: np.random.Generator, fit: Callable[[Array, int], KMeans]
) -> tuple[Array, Array, int]:
    """Return the gaps, their standard errors, and the rows used.

    The references are uniform in the rows' bounding box along their principal axes.
    """
    n, size = table.shape[0], max(ROWS, 20 * int(ks[-1]))
    rows = np.sort(rng.choice(n, size, replace=False)) if size < n else np.arange(n)
    points = _turn_to_axes(_read(table, rows, rng), rng)
    low, high = points.min(axis=0), points.max(axis=0)
    if (low == high).all():
        return np.where(ks == 1, 0.0, np.nan), np.zeros(len(ks)), len(rows)

    def log_inertias(values: Array) -> Array:
        fits = (fit(values, k) if k < len(values) else None for k in ks.tolist())
        return logs([f.inertia_ if f and f.cluster_sizes_.all() else math.nan for f in fits])

    draws = (low + (high - low) * rng.random(points.shape) for _ in range(REFERENCES))
    references = np.array([log_inertias(values) for values in draws])
    errors = references.std(axis=0) * math.sqrt(1 + 1 / REFERENCES)
    return references.mean(axis=0) - log_inertias(points), errors, len(rows)


def _read(table: Table, rows: Array, rng: np.random.Generator) -> Array:
    """Wide rows are folded with random signs, which keeps their distances to a few percent."""
    from scipy.sparse import csr_array

    d, step = table.shape[1], max(1, (1 << 19) // table.shape[1])
    places, signs = np.arange(d), np.ones(d)
    if d > FEATURES:
        places, signs = rng.permutation(d) % FEATURES, rng.choice([-1.0, 1.0], d)
    fold = csr_array((signs, places, np.arange(d + 1)))
    parts = (table.take(rows[first : first + step]) @ fold for first in range(0, len(rows), step))
    points: Array = np.vstack([part.toarray() if table.csr else part for part in parts])
    if not (table.cosine and points.any()):
        return points
    points = points[points.any(axis=1)]
    points /= np.abs(points).max(axis=1, keepdims=True)
    points /= np.sqrt((points * points).sum(axis=1, keepdims=True))
    return points


def _turn_to_axes(rows: Array, rng: np.random.Generator) -> Array:
    """Find each axis by power iteration, and reflect it onto the next feature."""
    points: Array = rows - rows[0]
    points -= points.mean(axis=0)
    points /= np.abs(points).max() or 1  # Gaps have no scale, and its powers could overflow.
    for first in range(min(points.shape[1] - 1, AXES)):
        rest = points[:, first:]
        axis: Array = rng.random(rest.shape[1]) - 0.5
        for _ in range(20):
            axis = (rest * (rest * axis).sum(axis=1, keepdims=True)).sum(axis=0)
            if (length := math.sqrt((axis * axis).sum())) < 1e-20:
                return points
            axis /= length
        axis[0] += math.copysign(1, axis[0])
        rest -= (rest * axis).sum(axis=1, keepdims=True) * (axis / abs(axis[0]))
    return points
