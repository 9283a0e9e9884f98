"""What `Engine` does for the estimators, over the chunks of a Dask collection."""

from __future__ import annotations

import math
import operator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.shard import merge_totals
from .._validation import heaviest_weight
from . import graph
from .candidates import draw_by_weight, find_candidates
from .chunks import Chunks
from .run import Run
from .sample import draw_sample

if TYPE_CHECKING:
    from .._core.bindings import Details, Engine, Report, Start
    from .._core.shard import Totals
    from .._table import Array
    from ..seeding import Method
    from .chunks import Chunk
    from .table import DaskTable

CANDIDATE_RUN: dict[str, Any] = {"n_init": 1, "max_iter": 300, "tol": 1e-4}


class DaskEngine:
    """`n_threads` are the client's, for the candidates. Results for each row are lazy."""

    def __init__(self, table: DaskTable, weights: Any, k: int, n_threads: int) -> None:
        heaviest = 1 if weights is None else table.reduce(heaviest_weight, max, weights)
        weights = None if weights is None else graph.staged(weights, table.shape[0])
        self.chunks, self.k, self.n_threads = Chunks(table, weights, heaviest), k, n_threads
        self.candidates: Chunk | None = None

    def fit(
        self,
        init: Start,
        held: Any = None,
        max_samples: int | None = None,
        refine: float = 0,
        **rules: Any,
    ) -> tuple[dict[str, Any], int]:
        whole = chunks = replace(self.chunks, held=held)
        if max_samples is not None:
            chunks = draw_sample(whole, max_samples, rules["seed"])
        results, n_empty = self._run(chunks, partial(self._start, chunks, init, refine), **rules)
        if chunks is whole:
            return results, n_empty
        centers = results["cluster_centers_"].astype(float)
        rules |= {"n_init": 1, "report": None, "detailed": False}
        labelling: dict[str, Any] = rules | {"max_iter": 0}
        scored, n_empty = self._run(whole, lambda seed: centers, **labelling)
        if n_empty:  # X may have the distinct rows that the sample lacks.
            scored, n_empty = self._run(whole, lambda seed: centers, **rules)
        return scored | {name: results[name] for name in ("n_iter_", "converged_")}, n_empty

    def _run(
        self, chunks: Chunks, start: Start, report: Report | None, **rules: Any
    ) -> tuple[dict[str, Any], int]:
        def relay(restart: int, iteration: int, n_moved: int, details: Details | None) -> bool:
            assert report is not None
            if details is not None:
                details = (details[0], _labels(chunks, details[0]), *details[2:])
            return report(restart, iteration, n_moved, details)

        engine = chunks.stand_in().engine(self.k, self.n_threads)
        with closing(Run(chunks)) as run:
            results, n_empty = engine.fit(start, report=report and relay, remote=run, **rules)
        return results | {"labels_": _labels(chunks, results["cluster_centers_"])}, n_empty

    def _start(self, chunks: Chunks, init: Start, refine: float, seed: int) -> Array:
        """Refining takes many passes, so it is done here, on the candidates."""
        if not callable(init) and init.name == "random":
            init = partial(_given, draw_by_weight(chunks, self.k, seed))
        if callable(init) and refine <= 0:
            return init(seed)
        is_default = not callable(init) and init.name == "k-means++"
        rules = CANDIDATE_RUN if is_default or refine > 0 else CANDIDATE_RUN | {"max_iter": 0}
        results, _ = self._on_candidates(chunks, seed).fit(init, seed=seed, refine=refine, **rules)
        return np.asarray(results["cluster_centers_"], float)

    def _on_candidates(self, chunks: Chunks, seed: int) -> Engine:
        """All restarts share them."""
        if self.candidates is None:
            self.candidates = find_candidates(chunks, self.k, seed)
        return self.candidates.engine(self.k, self.n_threads)

    def choose(self, method: Method, given: Array, seed: int) -> tuple[Array, Array]:
        return self._on_candidates(self.chunks, seed).choose(method, given, seed)

    def means(self, labels: Any) -> Array:
        totals = self.chunks.merge(partial(_summarize, self.k), merge_totals, labels)
        return self.chunks.stand_in().shard(self.k).means(totals)

    def assign(self, centers: Array, n_nearest: int | None, with_distances: bool) -> Any:
        if not with_distances:
            return _labels(self.chunks, centers), None
        fields = [("label", np.int32), ("distance", float)]
        both = np.dtype(fields)
        found = self.chunks.per_row(
            partial(_assign, centers.copy(), n_nearest, both), both, n_nearest
        )
        return tuple(graph.apply(partial(_field, name), found, dtype) for name, dtype in fields)

    def transform(self, centers: Array) -> Any:
        task = partial(_transform, centers.copy())
        return self.chunks.per_row(task, self.chunks.table.float_type, self.k)

    def inertia(self, centers: Array) -> float:
        total: float = self.chunks.merge(partial(_score, centers), operator.add)
        if not math.isfinite(total):
            raise ValueError("X or sample_weight is too large: the inertia overflows.")
        return total


def _labels(chunks: Chunks, centers: Array) -> Any:
    """They follow from the centres, so they keep nothing of the fit alive on the workers."""
    return Chunks(chunks.table, held=chunks.held).per_row(
        partial(_predict, centers.astype(float)), np.int32
    )


def _given(centers: Array, seed: int) -> Array:
    return centers


def _summarize(k: int, chunk: Chunk, labels: Array) -> Totals:
    totals = chunk.shard(k).summarize(labels)
    chunk.check_sums(totals)
    return totals


def _predict(centers: Array, chunk: Chunk) -> Array:
    labels = chunk.engine(len(centers)).assign(centers, None, False)[0]
    return labels if chunk.held is None else np.where(chunk.held < 0, labels, chunk.held)


def _assign(centers: Array, n_nearest: int | None, both: np.dtype[Any], chunk: Chunk) -> Array:
    labels, distances = chunk.engine(len(centers)).assign(centers, n_nearest, True)
    found = np.empty(labels.shape, both)
    found["label"], found["distance"] = labels, distances
    return found


def _field(name: str, found: Array) -> Array:
    return found[name]


def _transform(centers: Array, chunk: Chunk) -> Array:
    return chunk.engine(len(centers)).transform(centers)


def _score(centers: Array, chunk: Chunk) -> float:
    return chunk.engine(len(centers)).inertia(centers)
