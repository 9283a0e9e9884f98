"""Reads some rows of a table, a block at a time so that no copy grows with it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._table import Table
    from ._canvas import Array

BLOCK_VALUES = 1 << 20
# Where rows lie whole in an array, blocks may fit the cache. Other tables are slower to slice.
CACHED_VALUES = 1 << 16


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")


def take(table: Table, rows: Array | range) -> Any:
    """Return those rows in float64: sparse if the table is, and otherwise as an array."""
    key = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
    if table.array is not None:
        return np.asarray(table.array[key], float)
    if table.columns and all(len(chunks) == 1 for chunks in table.columns):
        return np.array([chunk[key] for (chunk,) in table.columns], float).T
    numbers = np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows
    return table.take(numbers).astype(float, copy=False)


def take_named(table: Table, rows: Array) -> Any:
    """Return those rows as a model expects them: a frame keeps its column names."""
    X = table.source
    if not table.headers:
        return table.take(rows)
    return X.take(rows) if hasattr(X, "take") else X[rows]


def in_blocks(table: Table, rows: Array | range, *, small: bool = False) -> Iterator[Any]:
    n, d = table.shape
    by_rows = table.array is not None and not table.array.flags.fnc
    values = CACHED_VALUES if small and by_rows else BLOCK_VALUES
    size = max(values // (len(table.csr.values) // n + 1 if table.csr else d), 1)
    return (rows[first : first + size] for first in range(0, len(rows), size))


def sample(n: int, size: int) -> Array:
    """Return all of n row numbers, or `size` random ones. A plot comes out the same each time."""
    if n <= size:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, size, replace=False))


def unit_length(rows: Any) -> Any:
    squares = rows.multiply(rows) if is_sparse(rows) else rows**2
    lengths = np.sqrt(np.asarray(squares.sum(axis=1))).reshape(-1, 1)
    factors = 1 / np.where(lengths > 0, lengths, 1)
    return rows.multiply(factors).tocsr() if is_sparse(rows) else rows * factors
