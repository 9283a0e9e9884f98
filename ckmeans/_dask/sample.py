"""The rows that `max_samples` trains on."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from .table import DaskTable

if TYPE_CHECKING:
    from .._table import Array
    from .chunks import Chunk, Chunks

KEPT_BYTES = 64 << 20  # A sample is persisted if it takes no more, or under a fortieth of the rows.


def draw_sample(chunks: Chunks, size: int, seed: int) -> Chunks:
    """Each chunk gives its share, so every row of positive weight has the same chance."""
    table, (n, d) = chunks.table, chunks.table.shape
    found = chunks.merge(_count, operator.or_)
    total = sum(found.values())
    if total <= size:
        return chunks
    eligible = accumulate(found.get(number, 0) for number in range(len(table.sizes)))
    ends = [(end * size + seed % total) // total for end in eligible]
    sizes = tuple(stop - start for start, stop in pairwise([0, *ends]))

    def take(task: Any, dtype: type, width: int | None = None) -> Any:
        lazy = chunks.per_row(partial(task, sizes, seed), dtype, width, sizes)
        return lazy.persist() if 40 * size <= n or 8 * size * d <= KEPT_BYTES else lazy

    sample = DaskTable(take(_take_rows, table.float_type, d), table.metric).settle()
    weights = None if chunks.weights is None else take(_take_weights, float)
    return replace(chunks, table=sample, weights=weights)


def _count(chunk: Chunk) -> dict[int, int]:
    return {chunk.number: chunk.shard(1).count_weighted()}


def _choose(sizes: tuple[int, ...], seed: int, chunk: Chunk) -> Array:
    return chunk.shard(1).sample(sizes[chunk.number], (seed + chunk.number) % 2**64)


def _take_rows(sizes: tuple[int, ...], seed: int, chunk: Chunk) -> Any:
    return chunk.table.take(_choose(sizes, seed, chunk))


def _take_weights(sizes: tuple[int, ...], seed: int, chunk: Chunk) -> Array:
    assert chunk.weights is not None
    return chunk.weights[_choose(sizes, seed, chunk)].astype(float)
