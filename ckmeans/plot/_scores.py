"""How good a clustering is: the curve over k, and the rows' silhouettes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import metrics
from .._arrays import refuse_unloaded
from .._table import Table
from .._validation import check_integer
from ._canvas import GREY, PLAIN, TICK_STEPS, axes_or_new, cluster_colors, require_matplotlib
from ._rows import sample, take

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._canvas import Array

SCORE_NAMES = {
    "silhouette": "mean silhouette",
    "gap": "gap statistic",
    "calinski-harabasz": "Calinski-Harabasz index",
}
# The most clusters that get a tick. Numbers in between can be counted, but names cannot.
MAX_NUMBERS, MAX_NAMES = 10, 30


def selection(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the curve by which `choose_k` chose, and mark its choice.

    For the elbow that is the inertia. Otherwise it is the score, with the gap's standard
    errors, and the inertia is drawn in grey against a second scale.

    Parameters
    ----------
    result
        What `choose_k` returned.
    ax : Axes, optional
        By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> selection(choose_k(X, method="elbow")).figure.savefig("elbow.png")  # doctest: +SKIP
    """
    require_matplotlib()
    from matplotlib.ticker import MaxNLocator

    if not hasattr(result, "ks"):
        raise TypeError(f"result must be what choose_k returns, not {type(result).__name__}.")
    ax = axes_or_new(ax)
    if result.method == "elbow":
        ax.plot(result.ks, result.inertias, "o-")
        ax.set_ylabel("inertia")
    else:
        ax.errorbar(result.ks, result.scores, result.errors, fmt="o-", capsize=3)
        sampled = "" if result.n_sampled is None else f" of {result.n_sampled:,} sampled rows"
        ax.set_ylabel(SCORE_NAMES[result.method] + sampled)
        twin = ax.twinx()
        twin.plot(result.ks, result.inertias, ".:", color=GREY)
        twin.set_ylabel("inertia", color=GREY)
        twin.locator_params(axis="y", nbins=TICK_STEPS)
        twin.tick_params(axis="y", labelcolor=GREY)
    _mark(ax, result.k, f"k = {result.k}")
    ax.set_xlabel("clusters, k")
    ax.xaxis.set_major_locator(
        MaxNLocator(TICK_STEPS, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
    return ax


def silhouette(
    X: Any,
    labels: Any,
    *,
    metric: str = "euclidean",
    sample_size: int | None = 10_000,
    ax: Axes | None = None,
) -> Axes:
    """Draw each cluster's silhouettes, from the highest down, and mark the mean of all.

    Parameters
    ----------
    X : array-like, frame or sparse matrix of shape (n, d)
    labels : array-like of shape (n,)
        Numbers or text.
    metric : str, default="euclidean"
        As for `metrics.silhouette_samples`.
    sample_size : int or None, default=10_000
        The time grows as the square of the rows, so more than these are sampled, and the
        axis says so. A small cluster keeps at least two. None takes every row.
    ax : Axes, optional
        By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> silhouette(X, model.labels_).figure.savefig("silhouette.png")  # doctest: +SKIP
    """
    require_matplotlib()
    refuse_unloaded(labels, "labels")
    table, labels = Table(X), np.asarray(labels)
    n = table.shape[0]
    if labels.shape != (n,):
        raise ValueError(f"labels must have shape ({n},), one for each row, not {labels.shape}.")
    try:
        names, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise TypeError(f"labels must be all numbers or all text: {error}") from error
    if sample_size is not None and n > check_integer(sample_size, "sample_size"):
        chosen = np.union1d(sample(n, sample_size), _two_of_each(codes))
        X, labels, codes = take(table, chosen), labels[chosen], codes[chosen]
        X = X[:, chosen] if metric == "precomputed" else X
    values = metrics.silhouette_samples(X, labels, metric=metric)

    ax = axes_or_new(ax)
    sizes = np.bincount(codes)
    tops = np.cumsum(sizes) - sizes + np.arange(len(sizes)) * 0.15 * sizes.mean()
    _draw_bands(ax, values[np.lexsort((-values, codes))], sizes, tops, _colors_for(names))
    most = MAX_NUMBERS if names.dtype.kind in "iu" else MAX_NAMES
    named = slice(None, None, -(-len(names) // most))
    ax.set_yticks((tops + sizes / 2)[named], list(map(str, names[named])), **PLAIN)
    ax.yaxis.set_inverted(True)
    _mark(ax, values.mean(), f"mean {values.mean():.2f}")
    sampled = f" of {len(values):,} sampled rows" if len(values) < n else ""
    ax.set(xlim=(min(values.min(), 0) - 0.05, 1), xlabel="silhouette" + sampled, ylabel="cluster")
    return ax


def _draw_bands(ax: Axes, values: Array, sizes: Array, tops: Array, colors: Array) -> None:
    """Draw a bar for each value, as one outline for each cluster."""
    from matplotlib.collections import PolyCollection

    outlines = []
    for top, group in zip(tops, np.split(values, sizes.cumsum()[:-1]), strict=True):
        outline = np.zeros((2 * len(group) + 2, 2))
        outline[1:-1, 0] = group.repeat(2)
        outline[:, 1] = top + np.arange(len(outline)) // 2
        outlines.append(outline)
    ax.add_collection(PolyCollection(outlines, color=colors, linewidth=0.5))
    ax.autoscale_view()


def _two_of_each(codes: Array) -> Array:
    """Return each cluster's first and last row. A lone row would score 0."""
    rows = np.arange(len(codes))
    first, last = np.full(codes.max() + 1, len(codes)), np.zeros(codes.max() + 1, int)
    np.minimum.at(first, codes, rows)
    np.maximum.at(last, codes, rows)
    return np.append(first, last)


def _colors_for(names: Array) -> Array:
    """Cluster numbers keep their colours, even where some are missing."""
    if names.dtype.kind in "iu" and names[0] >= 0 and names[-1] < len(names) + 1000:
        return cluster_colors(int(names[-1]) + 1)[names]
    return cluster_colors(len(names))


def _mark(ax: Axes, x: float, text: str) -> None:
    ax.axvline(x, color="k", linestyle="--", linewidth=1, label=text)
    # A legend would take a fifth of the whole plot's time.
    ax.text(1, 1.01, f"dashed: {text}", transform=ax.transAxes, ha="right", va="bottom")
