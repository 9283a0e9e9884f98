"""Chooses the rows to draw, in one pass over the table.

A random sample shows the density. One more row from each occupied square of a grid shows the
small clusters and stray rows that it misses.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ._rows import sample

if TYPE_CHECKING:
    from .._table import Table
    from ._canvas import Array
    from ._plane import Plane

SAMPLE, GRID = 20_000, 128
STRETCH = 1 << 15  # rows that are projected at a time


def thin(table: Table, plane: Plane) -> tuple[Array, Array]:
    """Return the numbers of the rows to draw, and their points."""
    n = table.shape[0]
    chosen = sample(n, SAMPLE)
    points = plane.rows(table, chosen)
    if len(chosen) == n:
        return chosen, points
    # The picture's extent is not known yet, but about 4 n / SAMPLE rows lie beyond the sample's.
    grid = _Grid(points, around=points)
    stretches = (range(first, min(first + STRETCH, n)) for first in range(0, n, STRETCH))
    found = [rows.start + grid.add(plane.rows(table, rows)) for rows in stretches]
    strays = np.concatenate(found)
    more = plane.rows(table, strays)
    apart = _Grid(points, around=np.vstack([points, more])).add(more)
    return np.append(chosen, strays[apart]), np.vstack([points, more[apart]])


class _Grid:
    """Squares that are empty or not, within a border that stands for all that lies beyond."""

    def __init__(self, points: Array, around: Array) -> None:
        low, high = around.min(axis=0), around.max(axis=0)
        self._low = low
        self._width = np.maximum((high - low) / (GRID - 3), np.finfo(float).tiny)
        self._is_border = np.pad(np.zeros((GRID - 2,) * 2, bool), 1, constant_values=True).ravel()
        self._is_empty = np.ones(GRID * GRID, bool)
        self.add(points)

    def add(self, points: Array) -> Array:
        """Return the numbers of one point for each empty square, and of all beyond the grid."""
        squares = self._steps(points, 0) * GRID + self._steps(points, 1)
        new = np.flatnonzero(self._is_empty.take(squares))
        squares = squares[new]
        self._is_empty[squares] = keep = self._is_border[squares]
        keep[np.unique(squares, return_index=True)[1]] = True
        kept: Array = new[keep]
        return kept

    def _steps(self, points: Array, axis: int) -> Array:
        steps = points[:, axis] - self._low[axis]
        with np.errstate(over="ignore"):
            steps /= self._width[axis]
        steps += 1.5  # The extremes lie in the middle of the outermost squares.
        whole: Array = steps.clip(0, GRID - 1, out=steps).astype(np.intp)
        return whole
