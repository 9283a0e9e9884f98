"""Finds the buffers of arrays, tensors and frames, and refuses what is not real numbers."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._table import Array

_STORES = {"h5py": "an HDF5", "zarr": "a Zarr"}


def is_lazy(values: Any) -> bool:
    """Whether it is a Dask collection, or wraps one."""
    dask = sys.modules.get("dask") if hasattr(type(values), "__dask_graph__") else None
    return dask is not None and bool(dask.is_dask_collection(values))


def refuse_unloaded(values: Any, name: str) -> None:
    """Raise for what NumPy would read into memory whole."""
    if is_lazy(values):
        raise TypeError(
            f"{name} is a Dask collection, which would have to be loaded whole here. If it fits in"
            " memory, pass its .compute(). KMeans and SeededKMeans take a Dask X as it is."
        )
    for library in _libraries(values) & _STORES.keys():
        raise TypeError(
            f"{name} is {_STORES[library]} array, which would have to be loaded whole. KMeans and"
            f" SeededKMeans read it in chunks if it is wrapped: dask.array.from_array({name})."
        )


def _libraries(values: Any) -> set[str]:
    return {cls.__module__.partition(".")[0] for cls in type(values).__mro__}


def as_real_array(values: Any, name: str) -> Array:
    """Return an array of a dtype that the engine reads; a view, if there is a buffer."""
    array = values if type(values) is np.ndarray else _as_array(values, name)
    kind = array.dtype.kind
    if kind in "biuf":
        return array if array.itemsize <= 8 else array.astype(np.float64)
    if kind == "c":
        raise ValueError(f"Complex data not supported: {name} has dtype {array.dtype}.")
    if kind in "SU" and isinstance(values, list):  # One string made NumPy turn all into text.
        array = np.array(values, dtype=object)
    elif kind != "O":
        what = "text" if kind in "SUT" else f"values of dtype {array.dtype}"
        raise ValueError(f"{name} must hold real numbers, not {what}.")
    _check_objects(array, name)
    return array.astype(np.float64)


def _check_objects(array: Array, name: str) -> None:
    """NumPy would make numbers of "007", of dates and of complex numbers. None becomes NaN."""
    for position, value in enumerate(array.flat):
        if type(value) is float or value is None:
            continue
        try:
            if isinstance(value, str | bytes | np.complexfloating | np.datetime64 | np.timedelta64):
                raise ValueError("that is not a real number")
            float(value)
        except (TypeError, ValueError, OverflowError) as error:
            where = _describe(position, array.shape)
            kind = TypeError if isinstance(error, TypeError) else ValueError
            message = f"{name} must hold real numbers, but has {value!r:.40} at {where}: {error}."
            raise kind(message) from error


def _describe(position: Any, shape: tuple[int, ...]) -> str:
    index = np.unravel_index(position, shape or (1,))
    return ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), index, strict=False))


def _as_array(values: Any, name: str) -> Array:
    refuse_unloaded(values, name)
    if isinstance(values, list | tuple) and values:
        refuse_unloaded(values[0], f"{name}[0]")
    libraries = _libraries(values)
    if "scipy" in libraries and hasattr(values, "toarray"):
        raise TypeError(f"{name} must be dense. Pass {name}.toarray().")
    if "torch" in libraries:
        values = values.detach()
    if isinstance(values, list | tuple) and any(map(has_mask, values)):
        values = np.ma.array(values)
    if has_mask(values):
        where = _describe(values.mask.argmax(), values.shape)
        raise ValueError(f"{name} has a masked value at {where}. Drop or fill it in first.")
    try:
        return np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} cannot be read as an array: {error}") from error


def has_mask(values: Any) -> bool:
    return _is_a(values, "numpy.ma", "MaskedArray") and bool(values.mask.any())


def open_frame(X: Any, name: str) -> tuple[list[Any], list[list[Array]] | Array] | None:
    """If X is a frame, return its column names, and each column's chunks or one array."""
    parts: Iterator[list[Any]]
    if _is_a(X, "polars", "DataFrame"):
        headers, parts = X.columns, map(_polars_parts, X.get_columns())
    elif _is_a(X, "pyarrow", "Table"):
        headers, parts = X.column_names, map(_arrow_parts, X.columns)
    elif _is_a(X, "pandas", "DataFrame"):
        headers, parts = X.columns.tolist(), _pandas_columns(X)
        if len(headers) > 32 and 0 < X.size <= 1 << 18:  # A copy beats visiting many columns.
            dtype, *others = set(X.dtypes.tolist())
            if not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf":
                return headers, as_real_array(X.to_numpy(), name)
    else:
        return None
    columns = zip(headers, parts, strict=True)
    return headers, [_chunks(parts, name, header) for header, parts in columns]


def _is_a(X: Any, library: str, cls: str) -> bool:
    return isinstance(X, getattr(sys.modules.get(library), cls, ()))


def _chunks(parts: list[Any], frame: str, header: Any) -> list[Array]:
    if len(parts) == 1 and parts[0].ndim == 1 and parts[0].dtype.char in "?bhilqBHILQefd":
        return parts
    name = f"{frame}[{header!r}]"
    chunks = [as_real_array(part, name) for part in parts if len(part)]
    if any(chunk.ndim != 1 for chunk in chunks):
        raise ValueError(f"{name} must hold one number per row, not arrays.")
    return chunks or [np.empty(0)]


# These return views of a column's buffers. Missing values come back as NaN or None.


def _polars_parts(series: Any) -> list[Any]:
    if str(series.dtype).endswith("Int128"):  # NumPy has no such type.
        series = series.cast(float)
    return [chunk.to_numpy() for chunk in series.get_chunks()]


def _arrow_parts(column: Any) -> list[Any]:
    return [chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks]


def _pandas_columns(X: Any) -> Iterator[list[Any]]:
    """Making a Series takes 20 microseconds, so ask for the bare arrays if pandas has them."""
    arrays = getattr(X, "_iter_column_arrays", lambda: [None] * X.shape[1])
    for t, array in enumerate(arrays()):
        yield [array] if type(array) is np.ndarray else _pandas_parts(X.iloc[:, t])


def _pandas_parts(series: Any) -> list[Any]:
    if hasattr(series.dtype, "pyarrow_dtype"):
        return _arrow_parts(series.array.__arrow_array__())
    if not isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf" and series.hasnans:
        return [series.to_numpy(np.float64, na_value=np.nan)]
    return [series.to_numpy()]
