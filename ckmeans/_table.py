"""X as the engine reads it, and as users' code sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ._arrays import as_real_array, is_lazy, open_frame
from ._core.bindings import Engine
from ._labels import blocks, encode
from ._sparse import CSR, is_sparse, open_csr, raise_for_indices

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

_SCAN_SIZE = 1 << 20  # values per temporary array, when looking for a bad one


def open_table(X: Any, metric: Any) -> Table:
    """For callers that also work on a Dask collection, which a plain Table refuses."""
    if type(X) is np.ndarray or not is_lazy(X):
        return Table(X, metric=metric)
    from ._dask.table import DaskTable

    return DaskTable(X, metric)


def float_type_for(dtypes: Iterable[Any]) -> type[np.floating[Any]]:
    for dtype in dtypes:
        if getattr(dtype, "char", None) not in ("e", "f"):
            return np.float64
    return np.float32


class Table:
    """A 2-D input: one `array`, or `columns` that are each a list of chunks, or a `csr` matrix."""

    array: Array | None = None
    columns: Sequence[list[Array]] = ()
    csr: CSR | None = None
    headers: Sequence[Any] = ()
    first_row = 0  # in X, of which a table may be one chunk

    def __init__(self, X: Any, name: str = "X", metric: Any = "euclidean") -> None:
        if type(X) is FloatRows:
            X = X._table.source
        self._describe(X, name, metric)
        if type(X) is not np.ndarray and is_sparse(X):
            self.shape: tuple[int, ...] = X.shape
            self._check_shape()
            self.csr = open_csr(X, name)
            dtypes = [self.csr.values.dtype]
        else:
            dtypes = self._open_dense(X)
        self.float_type = float_type_for(dtypes)

    def _describe(self, X: Any, name: str, metric: Any) -> None:
        if not isinstance(metric, str) or metric not in ("euclidean", "cosine"):
            raise ValueError(f"metric must be 'euclidean' or 'cosine', not {metric!r}.")
        self.source, self.name, self.metric, self.cosine = X, name, metric, metric == "cosine"

    def _open_dense(self, X: Any) -> list[np.dtype[Any]]:
        """Return the dtypes in X."""
        frame = None if type(X) is np.ndarray else open_frame(X, self.name)
        self.headers, values = frame or ((), as_real_array(X, self.name))
        self.shape = X.shape if isinstance(values, list) else values.shape
        self._check_shape()
        if isinstance(values, list):
            self.columns = values
            return [chunks[0].dtype for chunks in values]
        self.array = values
        return [values.dtype]

    def _check_shape(self) -> None:
        if len(self.shape) != 2:
            raise ValueError(
                f"{self.name} must be 2-D, but its shape is {self.shape}. Reshape your data"
                " to one row per sample: reshape(-1, 1) makes a single feature, reshape(1, -1)"
                " a single sample, and reshape(-1, channels) the pixels of an image."
            )
        if 0 in self.shape:
            missing = "feature" if self.shape[0] else "sample"
            raise ValueError(
                f"{self.name} is empty: it has 0 {missing}(s) (shape={self.shape}) while a"
                " minimum of 1 is required."
            )

    # A DaskTable does the next six in its own way.

    def settle(self) -> Self:
        """Make ready for a fit."""
        return self

    def engine(self, weights: Array | None, k: int, n_threads: int) -> Engine:
        return Engine(self, weights, k, n_threads)

    def align(self, values: Any, name: str) -> Array:
        """Return one number for each row. A single one stands for all."""
        array = as_real_array(values, name)
        array = np.broadcast_to(array, self.shape[0]) if array.ndim == 0 else array
        self._check_length(array, name)
        return array

    def reduce(self, function: Callable[..., Any], combine: Any, *arrays: Array) -> Any:
        """Combine `function(first row, *parts)` over blocks of aligned arrays."""
        parts = ((rows.start, *(array[rows] for array in arrays)) for rows in blocks(self.shape[0]))
        return reduce(combine, (function(*part) for part in parts))

    def encode(self, labels: Any, name: str) -> tuple[list[Any], Array]:
        """Return the distinct labels, and each row's place among them."""
        values, codes = encode(labels, name)
        if len(codes) != self.shape[0]:
            raise ValueError(f"{name} has {len(codes)} labels, but X has {self.shape[0]} rows.")
        return values, codes

    def look_up(self, values: Array, codes: Array) -> Array:
        """Return `values[codes]`, in the place of codes from `encode`."""
        for rows in blocks(len(codes)):
            codes[rows] = values[codes[rows]]
        return codes

    def _check_length(self, values: Array, name: str) -> None:
        if values.shape != self.shape[:1]:
            raise ValueError(
                f"{name} must have shape {self.shape[:1]}, one value per row, not {values.shape}."
            )

    def feature_names(self) -> Array | None:
        """Return a frame's column names, if they are strings."""
        if not self.headers:
            return None
        strings = [isinstance(header, str) for header in self.headers]
        if not any(strings):
            return None
        if not all(strings):
            raise TypeError(
                f"The column names of {self.name} mix strings with other types. Convert them"
                f" with {self.name}.columns = {self.name}.columns.astype(str)."
            )
        return np.array(self.headers, dtype=object)

    def check_names(self, known: Array | None, origin: str) -> None:
        """Raise if both sides have feature names, and they differ."""
        names = self.feature_names()
        if names is None or known is None or np.array_equal(names, known):
            return
        causes = [
            f"{cause}: {sorted(which)[:5]}{' and more' * (len(which) > 5)}"
            for cause, which in [("unknown", {*names} - {*known}), ("missing", {*known} - {*names})]
            if which
        ]
        raise ValueError(
            f"The feature names of {self.name} differ from those {origin}: "
            f"{'; '.join(causes) or 'they must come in the same order'}."
        )

    def check_finite(self) -> None:
        """Raise for the first NaN or infinity. The engine notices them; this names them."""
        found = []
        for top, left, block in self.pieces():
            if block.dtype.kind == "f" and (bad := ~np.isfinite(block)).any():
                row, column = np.unravel_index(bad.argmax(), bad.shape)
                place = self.csr.locate(top + row) if self.csr else (top + row, left + column)
                found.append((*place, block[row, column]))
                if not self.columns:
                    break
        if found:
            row, column, value = min(found)
            row += self.first_row
            header = f" ({self.headers[column]!r})" if self.headers else ""
            raise ValueError(
                f"{self.name} contains {'NaN' if np.isnan(value) else 'infinity'} at row {row},"
                f" column {column}{header}. Drop or fill in such values first."
            )

    def check_indices(self) -> None:
        """Raise for the bad index that the engine has found."""
        assert self.csr
        raise_for_indices(self.csr, self.name, self.shape[1])

    def pieces(self) -> Iterator[tuple[int, int, Array]]:
        """Yield small 2-D pieces, each after its first row and column, or place in `csr`."""
        columns = [[chunk[:, None] for chunk in chunks] for chunks in self.columns]
        whole = self.csr.values[:, None] if self.csr else self.array
        for left, chunks in enumerate(columns if whole is None else [[whole]]):
            top = 0
            for chunk in chunks:
                step = max(1, _SCAN_SIZE // chunk.shape[1])
                for start in range(0, len(chunk), step):
                    yield top + start, left, chunk[start : start + step]
                top += len(chunk)

    def read_only(self) -> Any:
        """Return X for users' code, which expects an array of `float_type`, or a CSR matrix."""
        if self.csr:
            return self._matrix(self.csr)
        if self.array is None or self.array.dtype != self.float_type:
            return FloatRows(self)
        return _frozen(self.array)

    def _matrix(self, csr: CSR) -> Any:
        import scipy.sparse

        old_style = isinstance(self.source, scipy.sparse.spmatrix)
        matrix = (scipy.sparse.csr_matrix if old_style else scipy.sparse.csr_array)(self.shape)
        matrix.data, matrix.indices, matrix.indptr = map(_frozen, csr)
        return matrix

    def take(self, rows: Array) -> Any:
        """Copy rows, given as indices from 0, into an array or CSR matrix of `float_type`."""
        if self.csr:
            return self._matrix(self.csr)[rows].astype(self.float_type)
        if self.array is not None:
            return self.array[rows].astype(self.float_type, copy=False)
        out = np.empty((*rows.shape, self.shape[1]), self.float_type)
        for column, chunks in enumerate(self.columns):
            if len(chunks) == 1:
                out[..., column] = chunks[0][rows]
                continue
            top = 0
            for chunk in chunks:
                inside = (top <= rows) & (rows < top + len(chunk))
                out[inside, column] = chunk[rows[inside] - top]
                top += len(chunk)
        return out

    def take_dense(self, rows: Array, dtype: Any = None) -> Array:
        taken = self.take(rows)
        return np.ascontiguousarray(taken.toarray() if self.csr else taken, dtype)


def _frozen(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


class FloatRows(np.lib.mixins.NDArrayOperatorsMixin):
    """A table that acts as a float array. Indexing converts only the rows asked for."""

    ndim = 2

    def __init__(self, table: Table) -> None:
        self._table = table
        self.shape = table.shape
        self.size = table.shape[0] * table.shape[1]
        self.dtype = np.dtype(table.float_type)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, tuple):
            return self._table.take(self._row_numbers(key))
        rows, *columns = key
        if len(columns) == 1 and isinstance(columns[0], slice | int) and rows is not None:
            return self[rows][..., columns[0]]
        return np.asarray(self)[key]

    def _row_numbers(self, key: Any) -> Array:
        if isinstance(key, int | np.integer | slice):
            return np.asarray(range(len(self))[key], np.int64)
        return np.asarray(np.arange(len(self))[key])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...], dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if any(out is self for out in kwargs.get("out", ())):
            raise ValueError("X is read-only.")
        arrays = (np.asarray(value) if value is self else value for value in inputs)
        return getattr(ufunc, method)(*arrays, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)
