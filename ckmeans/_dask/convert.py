"""Between Dask's frames, series and arrays."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

from .._sparse import is_sparse
from . import graph
from .ready import ready_chunks

if TYPE_CHECKING:
    from .._table import Array


def is_frame(X: Any) -> bool:
    """A series counts too."""
    return hasattr(type(X), "to_dask_array")


def row_chunks(X: Any) -> Any:
    """Return each partition of a frame as it is, or each band of an array's rows in one piece."""
    if not is_frame(X):
        if X.numblocks[1] == 1 and (chunks := ready_chunks(X)):
            return graph.from_chunks(chunks, X.chunks[0])
        return da.blockwise(_join, "i", X, "ij", meta=graph.OBJECTS)
    # Dask's own conversion also merges partitions, and labels would then not fit the frame.
    X = X.simplify()
    keys = X.__dask_keys__()
    return da.Array(X.__dask_graph__(), keys[0][0], ((math.nan,) * len(keys),), meta=graph.OBJECTS)


def _join(pieces: list[Any]) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    if is_sparse(pieces[0]):
        import scipy.sparse

        return scipy.sparse.hstack(pieces, "csr")
    return np.ma.hstack(pieces) if any(map(np.ma.is_masked, pieces)) else np.hstack(pieces)


def to_array(values: Any, name: str, otherwise: type) -> Any:
    """Convert a series, to `otherwise` if NumPy lacks its dtype."""
    if isinstance(values, da.Array):
        return values
    if not is_frame(values):
        hint = f" Pass {name}.data." if hasattr(type(values), "data") else ""
        raise TypeError(
            f"{name} must be a Dask array or frame, not a {type(values).__name__}.{hint}"
        )
    if values.ndim != 1:
        raise ValueError(f"{name} must be a series, with one value per row, and not a frame.")
    dtype = values.dtype if isinstance(values.dtype, np.dtype) else otherwise
    return graph.apply(partial(_to_numpy, dtype), row_chunks(values), dtype)


def _to_numpy(dtype: Any, series: Any) -> Any:
    return series.to_numpy(dtype)


def to_frame(values: Any, columns: Array, X: Any) -> Any:
    """If X is a frame, the result takes its index."""
    import dask.dataframe as dd

    if not is_frame(X):
        return dd.from_dask_array(values, list(columns))
    build = partial(_build_frame, list(columns))
    frames = da.blockwise(
        build, "i", values, "ij", row_chunks(X), "i", align_arrays=False, meta=graph.OBJECTS
    )
    meta = build([np.empty((0, len(columns)), values.dtype)], dd.utils.make_meta(X))
    return dd.from_delayed(list(frames.to_delayed()), meta, X.divisions)


def _build_frame(columns: list[str], values: list[Array], partition: Any) -> Any:
    return type(partition)(values[0], partition.index, columns)
