"""The three arrays of a sparse matrix, and the messages for bad ones."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._arrays import as_real_array

if TYPE_CHECKING:
    from ._table import Array


class CSR(NamedTuple):
    values: Array
    indices: Array
    indptr: Array

    def locate(self, position: Any) -> tuple[int, int]:
        """Return the row and the column of a stored value."""
        return int(self.indptr.searchsorted(position, "right")) - 1, int(self.indices[position])


def is_sparse(X: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def open_csr(X: Any, name: str) -> CSR:
    """Other formats are converted. The engine checks the indices that these lengths allow."""
    if X.shape[1] >= 2**31:
        raise ValueError(f"{name} has {X.shape[1]} columns, and centres can have 2**31 - 1.")
    if X.format in ("csc", "bsr"):  # SciPy would convert them unchecked.
        X = X.copy()
        X.check_format()
    X = X.tocsr()
    csr = CSR(as_real_array(X.data, name), _as_indices(X.indices), _as_indices(X.indptr))
    if csr.indptr.shape != (X.shape[0] + 1,):
        raise ValueError(f"{name} has {X.shape[0]} rows, but an indptr of {len(csr.indptr)}.")
    stored = min(csr.values.size, csr.indices.size)
    if csr.values.ndim != 1 or not 0 <= csr.indptr[-1] <= stored:
        raise ValueError(f"{name}.indptr ends at {csr.indptr[-1]}, but {stored} values are stored.")
    return CSR(csr.values[: csr.indptr[-1]], csr.indices[: csr.indptr[-1]], csr.indptr)


def _as_indices(array: Array) -> Array:
    dtype = np.int32 if np.can_cast(array.dtype, np.int32) else np.int64
    indices: Array = np.require(array, dtype, ["C", "A"])
    return indices


def raise_for_indices(csr: CSR, name: str, d: int) -> None:
    if csr.indptr[0] != 0 or (csr.indptr[1:] < csr.indptr[:-1]).any():
        raise ValueError(f"{name}.indptr must start at 0 and never fall.")
    row, column = csr.locate(((csr.indices < 0) | (csr.indices >= d)).argmax())
    raise ValueError(f"{name} has {d} columns, but row {row} has a value at index {column}.")
