"""Turns classes of any type into int32 codes, a block of rows at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import refuse_unloaded

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._table import Array

_BLOCK = 1 << 17


def blocks(n: int, at_least: int = 0) -> Iterator[slice]:
    size = max(_BLOCK, at_least)
    return (slice(first, first + size) for first in range(0, n, size))


def encode(labels: Any, name: str) -> tuple[list[Any], Array]:
    """Return the distinct labels, in no order, and each row's place among them.

    Labels come back as Python values, and every NaN, NA or masked one as None.
    """
    refuse_unloaded(labels, name)
    if isinstance(labels, list | tuple):
        labels = np.array(labels, dtype=object)  # or NumPy would turn 1 and "a" into text
    elif not hasattr(labels, "shape"):
        labels = np.asarray(labels)
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    if len(shape) != 1:
        raise ValueError(f"{name} must be 1-D, with one label per row, but its shape is {shape}.")
    if hasattr(labels, "iloc") and isinstance(labels.dtype, np.dtype):
        labels = labels.to_numpy() if labels.dtype.kind in "biuf" else labels
    is_array = type(labels) in (np.ndarray, np.memmap) and labels.dtype != object
    if is_array and len(labels) and labels.dtype.kind != "b" and np.can_cast(labels.dtype, np.intp):
        low, high = int(labels.min()), int(labels.max())
        if high - low < 4 * min(len(labels), _BLOCK):
            return _encode_close(labels, low, high)
    places: dict[Any, int] = {}
    codes = np.empty(shape[0], np.int32)
    inverse: Array | slice
    for rows in blocks(shape[0]):
        block = getattr(labels, "iloc", labels)[rows]
        distinct, inverse = (
            np.unique(block, return_inverse=True) if is_array else (block, slice(None))
        )
        values = distinct.tolist() if hasattr(distinct, "tolist") else list(distinct)
        try:
            found = [places.setdefault(_plain(value), len(places)) for value in values]
        except TypeError as error:
            raise TypeError(f"{name} must hold numbers or strings: {error}") from error
        codes[rows] = np.array(found)[inverse]
    return list(places), codes


def _encode_close(labels: Array, low: int, high: int) -> tuple[list[Any], Array]:
    """Whole numbers that lie close together need no sorting."""
    codes, present = np.empty(len(labels), np.int32), np.zeros(high - low + 1, bool)
    for rows in blocks(len(labels)):
        codes[rows] = offsets = np.subtract(labels[rows], low, dtype=np.intp)
        present[offsets] = True
    values = low + np.flatnonzero(present)
    if len(values) < len(present):
        places = present.cumsum() - 1
        for rows in blocks(len(labels)):
            codes[rows] = places[codes[rows]]
    return values.tolist(), codes


def encode_all(labels: Any, name: str) -> Array:
    """Return the codes of labels of which none may be missing. They count from 0 without gaps."""
    values, codes = encode(labels, name)
    if not values:
        raise ValueError(f"{name} is empty.")
    if None in values:
        raise ValueError(f"{name} has no label at row {(codes == values.index(None)).argmax()}.")
    return codes


def count(codes: Array, k: int, weights: Array | None = None) -> Array:
    """`numpy.bincount`, without its int64 copy of the codes."""
    parts = (
        np.bincount(codes[rows], None if weights is None else weights[rows], k)
        for rows in blocks(len(codes), k)
    )
    return sum(parts, np.zeros(k, np.int64))


def _plain(value: Any) -> Any:
    # Only a missing value is not plainly equal to itself.
    value = value.item() if isinstance(value, np.generic) else value
    return value if (value == value) is True else None
