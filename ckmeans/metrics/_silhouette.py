"""The silhouette (Rousseeuw, 1987)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.bindings import Engine
from .._table import Table
from .._validation import check_integer, check_labels, check_partition, check_seed, check_threads

if TYPE_CHECKING:
    from collections.abc import Callable

    from .._table import Array
    from .._validation import RandomState

_OWN_METRICS = {"euclidean": "euclidean", "l2": "euclidean", "cosine": "cosine"}
_SCIPY_NAMES = {"manhattan": "cityblock", "l1": "cityblock"}
_BLOCK_VALUES = 1 << 20


def silhouette_samples(
    X: Any, labels: Any, *, metric: Any = "euclidean", n_threads: int | None = None, **options: Any
) -> Array:
    """Return each row's silhouette, from -1 (misplaced) to 1 (well inside its cluster).

    It is (b - a) / max(a, b), where a is the row's mean distance to the rest of its cluster, and
    b the least mean distance to another. A cluster's only row gets 0. The time grows as n², and
    the memory as n.

    Parameters
    ----------
    X : array-like, frame or sparse matrix of shape (n, d)
    labels : array-like of shape (n,)
    metric : str or callable, default="euclidean"
        "euclidean" and "cosine" run on the engine's threads. "precomputed" takes X as the n x n
        distances. Any other goes to SciPy's `cdist`, with the further `options`.
    n_threads : int, optional

    Examples
    --------
    >>> silhouette_samples([[0], [1], [4], [5]], [0, 0, 1, 1]).round(2).tolist()
    [0.78, 0.71, 0.71, 0.78]
    """
    table = _open(X, metric, options)
    codes = check_labels(labels, table)
    return silhouettes(table, np.arange(len(codes)), codes, n_threads, metric, **options)


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: RandomState = None,
    n_threads: int | None = None,
    **options: Any,
) -> float:
    """Return the mean of `silhouette_samples`, or with `sample_size`, that of random rows.

    Examples
    --------
    >>> round(silhouette_score([[0], [1], [4], [5]], [0, 0, 1, 1]), 6)
    0.746032
    """
    table = _open(X, metric, options)
    codes = check_labels(labels, table)
    n = len(codes)
    if sample_size is None or check_integer(sample_size, "sample_size") >= n:
        rows = np.arange(n)
    else:
        rows = np.sort(
            np.random.default_rng(check_seed(random_state)).choice(n, sample_size, False)
        )
    return float(silhouettes(table, rows, codes[rows], n_threads, metric, **options).mean())


def _open(X: Any, metric: Any, options: dict[str, Any]) -> Table:
    if metric in (*_OWN_METRICS, "precomputed") and options:
        raise TypeError(f"metric={metric!r} takes no option {next(iter(options))!r}.")
    return Table(X, metric=_OWN_METRICS.get(metric, "euclidean"))


def silhouettes(
    table: Table,
    rows: Array,
    labels: Array,
    n_threads: int | None,
    metric: Any = "euclidean",
    **options: Any,
) -> Array:
    """Of some rows among themselves. The engine measures by the table's own metric."""
    order = np.argsort(labels, kind="stable")
    sizes = np.unique(labels, return_counts=True)[1]
    check_partition(len(sizes), len(rows))
    clusters = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    if metric in _OWN_METRICS:
        engine = Engine(table, None, 1, check_threads(n_threads))
        own, other = engine.silhouette_sums(rows[order], clusters, sizes.cumsum())
    else:
        own, other = _sum_in_python(table, rows[order], clusters, sizes, metric, options)
    own /= np.maximum(sizes - 1, 1)[clusters]
    larger = np.maximum(own, other)
    defined = (larger > 0) & (sizes > 1)[clusters]
    scores = np.zeros(len(rows))
    scores[order[defined]] = (other - own)[defined] / larger[defined]
    return scores


def _sum_in_python(
    table: Table, rows: Array, clusters: Array, sizes: Array, metric: Any, options: dict[str, Any]
) -> tuple[Array, Array]:
    """What `Engine.silhouette_sums` returns, for the metrics that the engine lacks."""
    Engine(table, None, 1, 1)  # checks sparse indices
    table.check_finite()
    step = max(1, _BLOCK_VALUES // max(len(rows), table.shape[1]))
    measure = (
        _reader(table, rows) if metric == "precomputed" else _cdist(table, rows, metric, options)
    )
    own, other = np.empty(len(rows)), np.empty(len(rows))
    for first in range(0, len(rows), step):
        block = slice(first, first + step)
        distances = measure(rows[block])
        lines = np.arange(len(distances))
        distances[lines, first + lines] = 0
        if not (distances >= 0).all():
            row, column = np.unravel_index((distances >= 0).argmin(), distances.shape)
            raise ValueError(
                f"The distance from row {rows[first + row]} to row {rows[column]} of X is"
                f" {distances[row, column]} under metric={metric!r}."
            )
        sums = np.add.reduceat(distances, sizes.cumsum() - sizes, axis=1)
        own[block] = sums[lines, clusters[block]]
        sums[lines, clusters[block]] = np.inf
        other[block] = (sums / sizes).min(axis=1)
    return own, other


def _dense(table: Table, rows: Array) -> Array:
    values = table.take(rows)
    return np.asarray(values.toarray() if table.csr else values, np.float64)


def _reader(table: Table, rows: Array) -> Callable[[Array], Array]:
    if table.shape[0] != table.shape[1]:
        raise ValueError(f"Precomputed distances must be square, but X has shape {table.shape}.")

    def read(block: Array) -> Array:
        lines = _dense(table, block)
        if np.abs(lines[np.arange(len(block)), block]).max() > 100 * np.finfo(table.float_type).eps:
            raise ValueError("Precomputed distances must have zeros on the diagonal of X.")
        return lines[:, rows]

    return read


def _cdist(
    table: Table, rows: Array, metric: Any, options: dict[str, Any]
) -> Callable[[Array], Array]:
    from scipy.spatial.distance import cdist

    needed = {"seuclidean": "V", "mahalanobis": "VI"}.get(metric)
    if needed and needed not in options:  # SciPy would estimate it from each block.
        raise ValueError(f"metric={metric!r} needs the option {needed}.")
    parts = np.array_split(rows, -(-len(rows) * table.shape[1] // _BLOCK_VALUES))
    name = _SCIPY_NAMES.get(metric, metric)

    def measure(block: Array) -> Array:
        lines = _dense(table, block)
        return np.hstack([cdist(lines, _dense(table, part), name, **options) for part in parts])

    return measure
