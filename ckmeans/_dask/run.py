"""The driver's requests (see _core/remote.pyx), as tasks on the chunks.

A chunk's labels, bounds and sums are the output of one task and the input of the next. They stay
on the workers, and Dask can make them again from the centres of the earlier passes.
"""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from .._core.shard import merge_far_rows, merge_totals
from . import graph

if TYPE_CHECKING:
    from .._core.shard import State, Totals
    from .._table import Array
    from .chunks import Chunk, Chunks

# The scheduler remembers every pass that a state depends on, and repeats them if it is lost. After
# so many, the states are made anew, for the price of one pass without bounds.
LONGEST_CHAIN = 64
STATE_BYTES = 12  # for each row


class Run:
    centers: Array

    def __init__(self, chunks: Chunks) -> None:
        self.chunks = chunks if chunks.held is None else replace(chunks, held=chunks.held.persist())
        self.states: Any = None
        self.passes = 0
        # Sending a small state to be merged costs less than a task that picks out its totals.
        is_small = STATE_BYTES * max(chunks.table.sizes) <= graph.SMALL_REQUEST
        self.moves_states = is_small or not graph.on_cluster()

    def close(self) -> None:
        """Free the workers' memory now, though a traceback may keep this object alive."""
        self.states = None

    def assign(self, centers: Array, shifts: Array | None) -> Totals:
        self.centers = centers
        if shifts is None:
            self._begin()
            return self._totals()
        self._advance(partial(_assign, centers, shifts))
        totals = self._totals()
        if self.passes >= LONGEST_CHAIN:
            self._begin()
        return totals

    def relabel(self, labels: dict[int, int]) -> Totals:
        self._advance(partial(_relabel, self.centers, labels))
        return self._totals()

    def farthest(self) -> Array:
        combine = partial(merge_far_rows, k=len(self.centers))
        rows: Array = self.chunks.merge(partial(_farthest, self.centers), combine, self.states)
        return rows

    def inertia(self) -> float:
        return float(self.chunks.merge(partial(_inertia, self.centers), operator.add, self.states))

    def scatter(self, mean: Array) -> float:
        return float(self.chunks.merge(partial(_scatter, mean), operator.add, self.states))

    def _begin(self) -> None:
        self.states, self.passes = None, 0
        self._advance(partial(_assign, self.centers, None))

    def _advance(self, task: Any) -> None:
        self.states = graph.persist(self.chunks.map(task, self.states))
        self.passes += 1

    def _totals(self) -> Totals:
        parts = self.states if self.moves_states else graph.apply(_totals, self.states)
        totals: Totals = _totals(graph.merge(parts, _merge))
        return totals


def _assign(centers: Array, shifts: Array | None, chunk: Chunk, state: State | None) -> State:
    after = chunk.shard(len(centers), state).assign(centers, shifts, state)
    if state is None:
        chunk.check_sums(after.totals)
    return after


def _relabel(centers: Array, labels: dict[int, int], chunk: Chunk, state: State) -> State:
    first, size = chunk.table.first_row, chunk.table.shape[0]
    own = {row - first: label for row, label in labels.items() if first <= row < first + size}
    return chunk.shard(len(centers), state).relabel(centers, own, state) if own else state


def _totals(part: State | Totals | None) -> Any:
    return getattr(part, "totals", part)


def _merge(first: State | Totals, second: State | Totals) -> Totals:
    return merge_totals(_totals(first), _totals(second))


def _farthest(centers: Array, chunk: Chunk, state: State) -> Array:
    rows = chunk.shard(len(centers), state).farthest(centers, state.labels)
    rows["row"] += chunk.table.first_row
    return rows


def _inertia(centers: Array, chunk: Chunk, state: State) -> float:
    return chunk.shard(len(centers), state).inertia(centers, state.labels)


def _scatter(mean: Array, chunk: Chunk, state: State) -> float:
    return chunk.shard(1, state).scatter(mean)
