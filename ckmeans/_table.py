"""Turns whatever is passed as X into arrays that the engine reads in place."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

_SCAN_SIZE = 1 << 20  # values per temporary array, when looking for a bad one

_ON_DISK = (
    "{name} is {kind} array, which would have to be loaded whole. Copy it to a memory map"
    " block by block, and pass that:\n"
    '    mapped = numpy.lib.format.open_memmap("X.npy", "w+", X.dtype, X.shape)\n'
    "    {source}.store(mapped)"
)
_REFUSED = {
    "h5py": ("an HDF5", "dask.array.from_array(X)"),
    "zarr": ("a Zarr", "dask.array.from_array(X)"),
    "dask": ("a Dask", "X"),
}


class Table:
    """A 2-D input: either one `array`, or `columns` that are each a list of chunks."""

    def __init__(self, X: Any, name: str = "X") -> None:
        self.name = name
        self.array: Array | None = None
        self.columns: list[list[Array]] = []
        self.headers: list[Any] = []
        if type(X) is not np.ndarray and (library := _frame_library(X)):
            self.headers = list(X.columns)
            self.columns = [
                _chunks(series, library, f"{name}[{header!r}]")
                for header, series in zip(self.headers, _series(X, library), strict=True)
            ]
            self.shape: tuple[int, ...] = X.shape
            dtypes = [chunks[0].dtype for chunks in self.columns]
        else:
            self.array = as_real_array(X, name)
            self.shape = self.array.shape
            dtypes = [self.array.dtype]
        self._check_shape()
        single = all(dtype.char in "ef" for dtype in dtypes)
        self.float_type: type[np.floating[Any]] = np.float32 if single else np.float64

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

    def feature_names(self) -> Array | None:
        """Return a frame's column names, if they are strings."""
        strings = [isinstance(header, str) for header in self.headers]
        if not any(strings):
            return None
        if not all(strings):
            raise TypeError(
                f"The column names of {self.name} mix strings with other types. Convert them"
                f" with {self.name}.columns = {self.name}.columns.astype(str)."
            )
        return np.array(self.headers, dtype=object)

    def check_finite(self) -> None:
        """Raise for the first NaN or infinity. The engine notices them; this names them."""
        found = []
        for top, left, block in self._blocks():
            if block.dtype.kind == "f" and (bad := ~np.isfinite(block)).any():
                row, column = np.unravel_index(bad.argmax(), bad.shape)
                found.append((top + row, left + column, block[row, column]))
                if self.array is not None:
                    break
        if found:
            row, column, value = min(found)
            header = f" ({self.headers[column]!r})" if self.headers else ""
            raise ValueError(
                f"{self.name} contains {'NaN' if np.isnan(value) else 'infinity'} at row {row},"
                f" column {column}{header}. Drop or fill in such values first."
            )

    def _blocks(self) -> Iterator[tuple[int, int, Array]]:
        """Yield small 2-D pieces, each after its first row and column."""
        columns = [[chunk[:, None] for chunk in chunks] for chunks in self.columns]
        for left, chunks in enumerate(columns if self.array is None else [[self.array]]):
            top = 0
            for chunk in chunks:
                step = max(1, _SCAN_SIZE // chunk.shape[1])
                for start in range(0, len(chunk), step):
                    yield top + start, left, chunk[start : start + step]
                top += len(chunk)

    def read_only(self) -> Array | FrameRows:
        """Return X for users' code, indexed like an array."""
        if self.array is None:
            return FrameRows(self)
        view = self.array.view()
        view.flags.writeable = False
        return view

    def take(self, rows: Array) -> Array:
        """Copy rows, given as indices from 0, into an array of `float_type`."""
        if self.array is not None:
            return self.array[rows].astype(self.float_type, copy=False)
        out = np.empty((*rows.shape, self.shape[1]), self.float_type)
        for column, chunks in enumerate(self.columns):
            top = 0
            for chunk in chunks:
                inside = (top <= rows) & (rows < top + len(chunk))
                out[inside, column] = chunk[rows[inside] - top]
                top += len(chunk)
        return out


class FrameRows:
    """A frame that acts as an array. Indexing rows copies those; anything else, all."""

    ndim = 2

    def __init__(self, table: Table) -> None:
        self._table = table
        self.shape = table.shape
        self.dtype = np.dtype(table.float_type)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            return np.asarray(self)[key]
        return self._table.take(np.asarray(np.arange(len(self))[key]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[:], dtype)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)


def as_real_array(values: Any, name: str) -> Array:
    """Return an array of a dtype that the engine reads; a view, if there is a buffer."""
    array = values if type(values) is np.ndarray else _as_array(values, name)
    kind = array.dtype.kind
    if kind in "biuf" and array.itemsize <= 8:
        return array
    if kind == "c":
        raise ValueError(f"Complex data not supported: {name} has dtype {array.dtype}.")
    if kind not in "fO":
        what = "text" if kind in "SUT" else f"values of dtype {array.dtype}"
        raise ValueError(f"{name} must hold real numbers, not {what}.")
    if kind == "O":
        _refuse_text(array, name)
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{name} must hold real numbers: {error}") from error


def _refuse_text(array: Array, name: str) -> None:
    """NumPy would parse "007" and "nan" as numbers."""
    for position, value in enumerate(array.flat):
        if isinstance(value, str | bytes):
            where = describe_position(position, array.shape)
            raise ValueError(f"{name} must hold real numbers, but has text at {where}: {value!r}.")


def describe_position(position: Any, shape: tuple[int, ...]) -> str:
    index = np.unravel_index(position, shape or (1,))
    return ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), index, strict=False))


def _as_array(values: Any, name: str) -> Array:
    libraries = {cls.__module__.partition(".")[0] for cls in type(values).__mro__}
    for library in libraries & _REFUSED.keys():
        kind, source = _REFUSED[library]
        raise TypeError(_ON_DISK.format(name=name, kind=kind, source=source))
    if "scipy" in libraries and hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse, which is not supported. Pass {name}.toarray().")
    if "torch" in libraries:
        values = values.detach()
    if (mask := getattr(values, "_mask", None)) is not None and "numpy" in libraries and mask.any():
        where = describe_position(mask.argmax(), mask.shape)
        raise ValueError(f"{name} has a masked value at {where}. Drop or fill it in first.")
    try:
        return np.asarray(values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} cannot be read as an array: {error}") from error


def _frame_library(X: Any) -> str | None:
    for library in ("pandas", "polars"):
        if isinstance(X, getattr(sys.modules.get(library), "DataFrame", ())):
            return library
    return None


def _series(frame: Any, library: str) -> list[Any]:
    if library == "polars":
        return list(frame.get_columns())
    return [series for _, series in frame.items()]


def _chunks(series: Any, library: str, name: str) -> list[Array]:
    """Return views of a column's buffers. Missing values come back as NaN."""
    if library == "polars":
        if series.null_count() and (series.dtype.is_numeric() or series.dtype.to_python() is bool):
            series = series.cast(float)
        parts = [chunk.to_numpy() for chunk in series.get_chunks()]
    elif isinstance(series.dtype, np.dtype):
        parts = [series.to_numpy()]
    elif series.dtype.kind in "biuf" and series.hasnans:
        parts = [series.to_numpy(np.float64, na_value=np.nan)]
    elif hasattr(series.dtype, "pyarrow_dtype"):
        arrow = series.array.__arrow_array__()
        parts = [chunk.to_numpy(zero_copy_only=False) for chunk in arrow.chunks]
    else:
        parts = [series.to_numpy()]
    chunks = [as_real_array(part, name) for part in parts if len(part)]
    if any(chunk.ndim != 1 for chunk in chunks):
        raise ValueError(f"{name} must hold one number per row, not arrays.")
    return chunks or [np.empty(0)]
