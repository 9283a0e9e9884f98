"""A few weighted points that stand for X, by k-means|| (Bahmani et al., Scalable k-means++, 2012).

The first round draws rows by weight, and each later one by weight times the squared distance from
the rows drawn so far. A round draws a fixed number, so it needs no earlier pass for their total.
Each candidate then gets the weight of the rows that are nearest to it.
"""

from __future__ import annotations

import operator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core.shard import NO_ROW_TO_DRAW
from .._sparse import is_sparse
from .._table import Table
from .._validation import check_centers
from . import graph
from .chunks import Chunk

if TYPE_CHECKING:
    from .._table import Array
    from .chunks import Chunks

ROUNDS = 5
PER_CLUSTER, AT_LEAST = 2, 64  # rows drawn in each round


class Drawn(NamedTuple):
    priorities: Array
    rows: Any  # sparse if X is


class Nearest(NamedTuple):
    """Each row's nearest among those drawn so far."""

    labels: Array
    distances: Array


def draw_by_weight(chunks: Chunks, count: int, seed: int) -> Array:
    """Return `count` rows, which repeat only if too few have weight."""
    rows = Table(_draw_round(chunks, count, seed, None))
    return rows.take_dense(np.arange(count) % rows.shape[0], float)


def find_candidates(chunks: Chunks, k: int, seed: int) -> Chunk:
    """Return at least k of them, though fewer may have weight."""
    count, total, nearest, drawn = max(PER_CLUSTER * k, AT_LEAST), 0, None, []
    for round_seed in np.random.SeedSequence(seed).generate_state(ROUNDS, np.uint64).tolist():
        rows = _draw_round(chunks, count, round_seed, nearest)
        if rows.shape[0] == 0:
            break
        nearest = graph.persist(chunks.map(partial(_approach, rows, total), nearest))
        drawn.append(rows)
        total += rows.shape[0]
    weights = chunks.merge(partial(_weigh, total), operator.add, nearest)
    kept = np.flatnonzero(weights)  # Copies of an earlier candidate have none.
    padding = (0, max(k - len(kept), 0))
    points, weights = _stack(drawn)[np.pad(kept, padding, "edge")], np.pad(weights[kept], padding)
    return Chunk(Table(points, metric=chunks.table.metric), weights, weights.max())


def _draw_round(chunks: Chunks, count: int, seed: int, nearest: object) -> Any:
    drawn: Drawn = chunks.merge(partial(_draw, count, seed), partial(_highest, count), nearest)
    if nearest is None and len(drawn.priorities) == 0:
        raise ValueError(NO_ROW_TO_DRAW)
    return drawn.rows


def _draw(count: int, seed: int, chunk: Chunk, nearest: Nearest | None) -> Drawn:
    table = chunk.table
    masses = np.ones(table.shape[0]) if nearest is None else nearest.distances
    indices, priorities = chunk.shard(count).draw(masses, seed, table.first_row)
    rows = table.take(indices)
    if not np.isfinite(rows.data if table.csr else rows).all():
        table.check_finite()
    return Drawn(priorities, rows)


def _highest(count: int, first: Drawn, second: Drawn) -> Drawn:
    priorities = np.concatenate([first.priorities, second.priorities])
    order = np.argsort(-priorities, kind="stable")[:count]
    return Drawn(priorities[order], _stack([first.rows, second.rows])[order])


def _stack(parts: list[Any]) -> Any:
    if not any(map(is_sparse, parts)):
        return np.vstack(parts)
    import scipy.sparse

    return scipy.sparse.vstack(parts, "csr")


def _approach(rows: Any, first_label: int, chunk: Chunk, before: Nearest | None) -> Nearest:
    centers = check_centers(rows, "The candidates", None)
    labels, distances = chunk.engine(len(centers)).assign(centers, None, True)
    labels += first_label
    if before is not None:
        stays = before.distances <= distances
        np.copyto(labels, before.labels, where=stays)
        np.copyto(distances, before.distances, where=stays)
    return Nearest(labels, distances)


def _weigh(count: int, chunk: Chunk, nearest: Nearest) -> Array:
    return chunk.shard(count).weigh(nearest.labels)
