"""The matrix that is clustered: the complete rows, on the scale that was asked for."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

import numpy as np

from .table import blocks
from .terminal import listed

if TYPE_CHECKING:
    from .columns import Selection
    from .table import Array

_DOMINANT = 0.9  # of the variance


class Features:
    def __init__(self, selection: Selection, standardize: bool) -> None:
        self.names, values, self.left_out = selection
        self.standardized = standardize
        self.complete = np.ones(len(values), bool)
        has_gaps = np.zeros(len(self.names), bool)
        for rows in blocks(*values.shape):
            if (missing := np.isnan(values[rows])).any():
                self.complete[rows] = ~missing.any(axis=1)
                has_gaps |= missing.any(axis=0)
        self.with_gaps = [self.names[j] for j in np.flatnonzero(has_gaps)]
        if not self.complete.any():
            raise ValueError(
                f"Every row has a missing value. Leave out some of {listed(self.with_gaps)}"
                " with --exclude."
            )
        self.X: Array = values[self.complete] if self.with_gaps else values
        self._mean, deviation = _moments(self.X)
        self._scale = np.where(deviation > 0, deviation, 1)
        if standardize:
            self.X = self._standardized()
        else:
            self._warn_of_dominance(deviation)

    def in_own_units(self, centers: Array) -> Array:
        if not self.standardized:
            return centers
        restored: Array = centers * self._scale + self._mean
        # What is left of a zero after this round trip is rounding error.
        restored[abs(restored) < 64 * np.finfo(centers.dtype).eps * abs(self._mean)] = 0
        return restored

    def _standardized(self) -> Array:
        single = self.X.dtype.char in "ef"
        result = np.empty(self.X.shape, np.float32 if single else np.float64)
        for rows in blocks(*self.X.shape):
            result[rows] = (self.X[rows] - self._mean) / self._scale
        return result

    def _warn_of_dominance(self, deviation: Array) -> None:
        if np.count_nonzero(deviation) < 2:
            return
        share = 1 / np.square(deviation / deviation.max()).sum()
        if share >= _DOMINANT:
            warnings.warn(
                f"Column {self.names[deviation.argmax()]!r} holds {share:.1%} of the variance, so"
                " the others hardly count. --standardize gives all the same weight.",
                stacklevel=1,
            )


def _moments(X: Array) -> tuple[Array, Array]:
    """Return each column's mean and standard deviation, without a copy of X."""
    # Measured from the first row, a constant column has a deviation of exactly zero.
    origin = X[0].astype(float)
    with np.errstate(over="ignore", invalid="ignore"):
        total = sum(np.einsum("ij->j", X[rows] - origin) for rows in blocks(*X.shape))
        mean = origin + total / len(X)
        offsets = (X[rows] - mean for rows in blocks(*X.shape))
        squares = sum(np.einsum("ij,ij->j", offset, offset) for offset in offsets)
    if not np.isfinite(squares).all():
        raise ValueError("The values lie too far apart for their squares to fit a float64.")
    return mean, np.sqrt(squares / len(X))
