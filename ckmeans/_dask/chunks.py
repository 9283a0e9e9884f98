"""The chunks of X with their weights and seeds, as the client and as a task sees them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import as_real_array
from .._core.bindings import Engine
from .._core.shard import Shard
from .._table import Table
from . import graph
from .place import UNSTEADY

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._core.shard import State, Totals
    from .._table import Array
    from .place import Layout, Place
    from .table import DaskTable


@dataclass(frozen=True)
class Chunk:
    """A task takes one thread, so a worker's tasks use no more threads than it has."""

    table: Table
    weights: Array | None
    heaviest: float  # of all chunks
    held: Array | None = None
    number: int = 0

    def engine(self, k: int, n_threads: int = 1) -> Engine:
        return Engine(self.table, self.weights, k, n_threads)

    def shard(self, k: int, state: State | None = None) -> Shard:
        return Shard(self.table, self.weights, self.heaviest, self.held, k, state)

    def check_sums(self, totals: Totals) -> None:
        """Name a bad value that only its sum shows, while its chunk is at hand."""
        if not np.isfinite(totals.sums).all():
            self.table.check_finite()


@dataclass(frozen=True)
class Chunks:
    table: DaskTable
    weights: Any = None
    heaviest: float = 1
    held: Any = None

    def stand_in(self) -> Chunk:
        """One row like those of X, on which the client opens the engine."""
        row = np.ones((1, self.table.shape[1]), self.table.float_type)
        weights = None if self.weights is None else np.array([self.heaviest])
        return Chunk(Table(row, metric=self.table.metric), weights, self.heaviest)

    def map(self, task: Callable[..., Any], *carried: Any) -> Any:
        """Call `task(chunk, *what it carries)` lazily. A chunk without rows yields None."""
        return self._each(task, self.table.staged, None, carried)

    def merge(self, task: Callable[..., Any], combine: Any, *carried: Any) -> Any:
        return graph.merge(self.map(task, *carried), combine)

    def per_row(self, task: Any, dtype: Any, width: int | None = None, sizes: Any = None) -> Any:
        """Return a Dask array that depends on X as the user gave it, by default with its sizes."""
        nothing = np.empty((0, width) if width else 0, dtype)
        output = {"dtype": dtype, "width": width, "sizes": sizes or self.table.sizes}
        return self._each(task, self.table.chunks, nothing, (), **output)

    def _each(self, task: Any, rows: Any, nothing: Any, carried: Any, **output: Any) -> Any:
        job = _Job(task, self.table.layout, self.heaviest, nothing)
        return self.table.each(job, rows, self.weights, self.held, *carried, **output)


@dataclass(frozen=True)
class _Job:
    func: Callable[..., Any]
    layout: Layout
    heaviest: float
    nothing: Any  # the result for no rows

    def __call__(self, place: Place, rows: Any, weights: Any, held: Any, *carried: Any) -> Any:
        table = self.layout.open(place, rows)
        if table is None:
            return self.nothing
        if any(values is not None and len(values) != table.shape[0] for values in (weights, held)):
            raise ValueError(UNSTEADY.format(what="sample_weight or y"))
        weights = None if weights is None else as_real_array(weights, "sample_weight")
        return self.func(Chunk(table, weights, self.heaviest, held, place.number), *carried)
