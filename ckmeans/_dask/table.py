"""X as a Dask array or frame, and the values that go with its rows."""

from __future__ import annotations

import math
import operator
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import dask.array as da
import numpy as np
from dask.base import tokenize

from .._arrays import is_lazy
from .._labels import encode
from .._sparse import is_sparse
from .._table import Table, float_type_for
from . import graph
from .convert import is_frame, row_chunks, to_array
from .place import UNSTEADY, Layout, Place, sign

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._table import Array


class DaskTable(Table):
    """Nothing is computed until `settle`. Before it, the number of rows may be NaN."""

    def __init__(self, X: Any, metric: Any) -> None:
        self._describe(X, "X", metric)
        if not is_frame(X):
            X = to_array(X, "X", float)
        self.headers = X.columns.tolist() if is_frame(X) and X.ndim == 2 else ()
        unknown: Any = (math.nan, len(self.headers))
        self.shape = unknown[: X.ndim] if is_frame(X) else X.shape
        self._check_shape()
        if math.isnan(self.shape[1]):
            raise ValueError("X has an unknown number of columns. Call X.compute_chunk_sizes().")
        self.float_type = float_type_for(map(_held_as, X.dtypes if is_frame(X) else [X.dtype]))
        self.layout = Layout(self.shape[1], self.headers, self.float_type, self.metric)
        self.chunks = self.staged = row_chunks(X)
        self.settled = False
        self.answers: dict[Any, Any] = {}
        self._locate(self.chunks.chunks[0], [None] * self.chunks.npartitions)

    def _locate(self, sizes: tuple[Any, ...], signatures: Any) -> None:
        self.sizes, self.shape = sizes, (sum(sizes), self.shape[1])
        self.places = [Place(i) for i in range(len(sizes))]
        if not math.isnan(self.shape[0]):
            starts = accumulate(sizes, initial=0)
            self.places = list(map(Place, range(len(sizes)), starts, sizes, signatures))

    def settle(self) -> Self:
        """Count each chunk's rows, and take the signature that later passes must find again."""
        if self.settled:
            return self
        found = graph.merge(self.each(partial(_survey, self.layout), self.chunks), operator.add)
        sizes, n_values, signatures = zip(*found, strict=True)
        self._locate(sizes, signatures)
        self._check_shape()
        self.staged, self.settled = graph.staged(self.chunks, sum(n_values)), True
        return self

    def each(self, task: Callable[..., Any], *arrays: Any, **output: Any) -> Any:
        """Call `task(place, *chunks of the arrays)` for each chunk, lazily."""
        output.setdefault("sizes", self.sizes)
        return graph.each_chunk(task, self.places, arrays, **output)

    def engine(self, weights: Any, k: int, n_threads: int) -> Any:
        from .engine import DaskEngine

        return DaskEngine(self, weights, k, n_threads)

    def align(self, values: Any, name: str, otherwise: type = float) -> Any:
        """Return a Dask array that is cut as the rows are."""
        n = self.settle().shape[0]
        if is_lazy(values) and getattr(values, "ndim", 0) > 0:
            values = _with_sizes(to_array(values, name, otherwise), name)
            self._check_length(values, name)
            return values.rechunk((self.sizes,), method="tasks")
        values = super().align(values.compute() if is_lazy(values) else values, name)
        if values.strides == (0,):
            return da.full(n, values[0], values.dtype, chunks=(self.sizes,))
        return da.from_array(values, (self.sizes,), name=False)

    def reduce(self, function: Callable[..., Any], combine: Any, *arrays: Any) -> Any:
        """Remember the answer: the engine needs the heaviest weight, which the checks found."""
        question = function, combine, *(array.name for array in arrays)
        if question not in self.answers:
            results = self.each(partial(_reduce, function), *arrays)
            self.answers[question] = graph.merge(results, combine)
        return self.answers[question]

    def encode(self, labels: Any, name: str) -> tuple[list[Any], Any]:
        if not is_lazy(labels):
            values, codes = super().encode(labels, name)
            return values, self.align(codes, name)
        labels = self.align(labels, name, object)
        values = list(self.reduce(partial(_distinct, name), operator.or_, labels))
        places = {value: place for place, value in enumerate(values)}
        return values, self.each(partial(_encode, name, places), labels, dtype=np.int32)

    def look_up(self, values: Array, codes: Any) -> Any:
        return self.each(partial(_look_up, values), codes, dtype=values.dtype)

    def check_finite(self) -> None:
        """The tasks do."""

    def read_only(self) -> Any:
        return self.source


def _held_as(dtype: Any) -> Any:
    """Return the NumPy dtype behind one of pandas'."""
    dtype = dtype.categories.dtype if hasattr(dtype, "categories") else dtype
    return getattr(dtype, "numpy_dtype", dtype)


def _with_sizes(values: Any, name: str) -> Any:
    """Values that come in another order each time would meet the wrong rows, so look twice."""
    if values.ndim != 1:
        return values
    found, again = (graph.merge(graph.apply(_token, values), operator.add) for _ in range(2))
    if found != again:
        raise ValueError(UNSTEADY.format(what=name))
    sizes = tuple(size for size, _ in found)
    return graph.each_chunk(_same, sizes, [values], sizes, values.dtype)


def _token(values: Array) -> list[tuple[int, str]]:
    return [(len(values), tokenize(values.tolist() if values.dtype == object else values))]


def _same(size: int, values: Array) -> Array:
    return values


def _survey(layout: Layout, place: Place, rows: Any) -> list[tuple[int, int, int | None]]:
    table = layout.open(place, rows)
    n_values = rows.nnz if is_sparse(rows) else rows.size
    return [(rows.shape[0], n_values, None if table is None else sign(table))]


def _reduce(function: Callable[..., Any], place: Place, *chunks: Array) -> Any:
    return function(place.first_row, *chunks) if place.size else None


def _distinct(name: str, first_row: int, labels: Array) -> dict[Any, None]:
    return dict.fromkeys(encode(labels, name)[0])


def _encode(name: str, places: dict[Any, int], place: Place, labels: Array) -> Array:
    values, codes = encode(labels, name)
    return np.array([places[value] for value in values], np.int32)[codes]


def _look_up(values: Array, place: Place, codes: Array) -> Array:
    return values[codes]
