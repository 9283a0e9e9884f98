"""The plane on which rows and centres of any number of features are drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._rows import BLOCK_VALUES, in_blocks, sample, take, unit_length

if TYPE_CHECKING:
    from .._table import Table
    from ._canvas import Array

POWER_ITERATIONS = 30


class Plane:
    """The features themselves if there are one or two, and otherwise a projection.

    That is onto the centres' principal components, which part the clusters better than the
    rows' would. The plane holds up to three centres, and then its Voronoi cells are exact.
    """

    def __init__(self, model: Any, table: Table) -> None:
        centers = np.asarray(model.cluster_centers_, float)
        self.n_features = d = centers.shape[1]
        self._by_direction = getattr(model, "metric", None) == "cosine"
        if d <= 2:
            self._axes, self._offsets = np.eye(2, d), np.zeros(2)
            names = list(map(str, getattr(model, "feature_names_in_", [])))
            self.names = [*(names or [f"feature {t}" for t in range(d)]), ""][:2]
        else:
            origin = centers.mean(axis=0)
            self._axes = self._directions(centers - origin, table).T.copy()
            self._offsets = self._axes @ origin
            self.names = [f"projection {t} of {d:,} features" for t in (1, 2)]

    def centers(self, centers: Array) -> Array:
        return self._project(np.asarray(centers, float), np.empty((len(centers), 2)))

    def rows(self, table: Table, rows: Array | range) -> Array:
        points, done = np.empty((len(rows), 2), order="F"), 0
        with np.errstate(invalid="ignore"):
            for block in in_blocks(table, rows, small=True):
                self._project(take(table, block), points[done : done + len(block)])
                done += len(block)
        if not np.isfinite(points).all():
            table.check_finite()
        return points

    def spread(self, points: Array) -> Array:
        """Give the points of one feature random heights. On a line they would hide each other."""
        if self.n_features > 1:
            return points
        x = points[:, 0]
        reach = np.ptp(x) / 2
        return np.column_stack([x, np.random.default_rng(0).uniform(-reach, reach, len(x))])

    def _project(self, rows: Any, out: Array) -> Array:
        """One axis at a time, since BLAS would pack the rows for a product with both."""
        rows = self._scale(rows)
        for t in (0, 1):
            np.subtract(rows @ self._axes[t], self._offsets[t], out=out[:, t])
        return out

    def _scale(self, rows: Any) -> Any:
        return unit_length(rows) if self._by_direction else rows

    def _directions(self, centers: Array, table: Table) -> Array:
        basis = _principal_axes(centers, min(len(centers) - 1, 2))
        while basis.shape[1] < 2:  # The centres span no plane, so the rows complete it.
            n, d = table.shape
            size = 2000 if table.csr else min(BLOCK_VALUES // d + 2, 2000)
            rows = take(table, sample(n, size))
            if not np.isfinite(rows.data if table.csr else rows).all():
                table.check_finite()
            rows = self._scale(rows)
            basis = np.column_stack([basis, _widest_direction(rows, basis)])
        # Signs are arbitrary, and would differ between linear algebra libraries.
        signed: Array = basis * np.sign(basis[np.abs(basis).argmax(axis=0), [0, 1]])
        return signed


def _principal_axes(points: Array, most: int) -> Array:
    """Return up to `most` as columns. A whole SVD would hold many arrays like `points`."""
    from scipy.linalg import eigh

    if not (most and points.any()):
        return np.empty((points.shape[1], 0))
    points = points / np.abs(points).max()
    is_wide = len(points) < points.shape[1]
    gram = points @ points.T if is_wide else points.T @ points
    variances, vectors = eigh(gram, subset_by_index=(len(gram) - most, len(gram) - 1))
    axes = vectors[:, variances > 1e-12 * variances[-1]][:, ::-1]
    return np.linalg.qr(points.T @ axes)[0] if is_wide else axes


def _widest_direction(rows: Any, basis: Array) -> Array:
    """Return the unit vector across `basis` along which the rows spread most."""

    def across(vector: Array) -> Array:
        # QR gives such a unit vector even where nothing is left of this one.
        return np.linalg.qr(np.column_stack([basis, vector]))[0][:, -1]

    direction = across(np.random.default_rng(0).standard_normal(len(basis)))
    for _ in range(POWER_ITERATIONS):
        heights = rows @ direction
        direction = across(rows.T @ (heights - heights.mean()))
    return direction
