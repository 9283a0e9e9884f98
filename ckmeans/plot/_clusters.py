"""A fitted model over its rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import refuse_unloaded
from .._table import Table
from . import _scene
from ._canvas import axes_or_new, require_matplotlib
from ._names import name_centers
from ._plane import Plane
from ._rows import in_blocks, take_named
from ._thin import thin

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._canvas import Array


def clusters(model: Any, X: Any, *, labels: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the rows in their clusters' colours, with the centres and their Voronoi cells.

    More than two features are projected onto the plane in which the centres spread most.
    With over three clusters, a row may then lie in another's cell: its colour is what counts.
    Of more than 20,000 rows a sample is drawn, together with every row that lies apart.

    Parameters
    ----------
    model : fitted estimator
        Any that has `cluster_centers_` and `predict`.
    X : array-like, frame or sparse matrix of shape (n, d)
    labels : array-like of shape (n,), optional
        Each row's cluster, by default ``model.predict(X)``. Pass ``model.labels_`` to show
        seeds that were held in their class.
    ax : Axes, optional
        By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> clusters(KMeans(3).fit(X), X).figure.savefig("clusters.png")  # doctest: +SKIP
    """
    require_matplotlib()
    if not hasattr(model, "predict"):
        raise TypeError(f"model must be a fitted estimator, not {type(model).__name__}.")
    table = Table(X)
    model.predict(take_named(table, np.arange(1)))  # which checks the model, and that X suits it
    if getattr(model, "cluster_centers_", None) is None:
        raise TypeError(
            f"This {type(model).__name__} has no cluster_centers_. For a pipeline, pass its last"
            " step and the transformed rows."
        )
    k = len(model.cluster_centers_)
    labels = None if labels is None else _check_labels(labels, table.shape[0], k)
    plane = Plane(model, table)
    shown, points = thin(table, plane)
    labels = _predict(model, table, shown) if labels is None else labels[shown]
    points, centers = plane.spread(points), plane.centers(model.cluster_centers_)

    ax = axes_or_new(ax)
    box = _scene.frame(ax, plane, points, centers)
    if _scene.has_cells(model):
        _scene.draw_cells(ax, centers, box)
    order = np.random.default_rng(0).permutation(len(shown))  # so that no cluster covers another
    _scene.draw_rows(ax, points[order], labels[order], k)
    _scene.draw_centers(ax, centers)
    name_centers(ax, centers, getattr(model, "cluster_classes_", [None] * k))
    return ax


def _check_labels(labels: Any, n: int, k: int) -> Array:
    refuse_unloaded(labels, "labels")
    array = np.asarray(labels)
    if array.shape != (n,):
        raise ValueError(f"labels must have shape ({n},), one for each row, not {array.shape}.")
    if array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= k:
        raise ValueError(f"labels must be cluster numbers: integers from 0 to {k - 1}.")
    return array


def _predict(model: Any, table: Table, rows: Array) -> Array:
    """Copying rows out of X costs more than predicting them, so it pays only for a small share."""
    if table.shape[0] < 4 * len(rows):
        return np.asarray(model.predict(table.source))[rows]
    return np.concatenate([model.predict(take_named(table, b)) for b in in_blocks(table, rows)])
