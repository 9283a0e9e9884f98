"""Draws rows, centres and Voronoi cells that are already on a plane."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._canvas import GREY, PLAIN, cluster_colors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._canvas import Array
    from ._plane import Plane

MARGIN = 0.05
# Axes whose ranges differ by less than this factor share one scale, so that distances are true.
SAME_SCALE = 3
# Up to this area in square points, an octagon looks like a disc, and is drawn in half the time.
SMALL_DOT = 8
# The metrics whose nearest centre is also the nearest on the page.
EUCLIDEAN = ("euclidean", "sqeuclidean", "l2", "cosine")
# These close every cell, and let Qhull take centres that lie on a line. In units of the
# picture's diagonal, they leave room to zoom out.
DISTANT_SITES = 100 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])


def has_cells(model: Any) -> bool:
    return getattr(model, "metric", "euclidean") in EUCLIDEAN


def frame(ax: Axes, plane: Plane, *point_sets: Array) -> Array:
    """Name the axes and fit them around the points. Return the lower and upper corner."""
    low, high = (
        np.array([pick([pick(points[:, t]) for points in point_sets]) for t in (0, 1)])
        for pick in (np.min, np.max)
    )
    spans = high - low
    noise = 1e-12 * spans.max() if plane.n_features > 2 else 0  # what rounding makes of a line
    margins = np.where(
        spans > noise, MARGIN * spans, np.maximum(spans.max() / 4 or 1, 1e-9 * abs(low))
    )
    box = np.array([low - margins, high + margins])
    ax.set(xlim=box[:, 0], ylim=box[:, 1])
    ax.set_xlabel(plane.names[0], **PLAIN)
    ax.set_ylabel(plane.names[1], **PLAIN)
    if plane.n_features == 1:
        ax.set_yticks([])
    elif spans.max() < SAME_SCALE * spans.min():
        ax.set_aspect("equal")
    return box


def draw_rows(ax: Axes, points: Array, labels: Array, k: int, size: float = 1) -> None:
    colors = cluster_colors(k)[labels]
    area = size * np.clip(12_000 / len(points), 2, 24)
    x, y = points.T
    style: dict[str, Any] = {"marker": "8" if area <= SMALL_DOT else "o", "edgecolors": "none"}
    ax.scatter(x, y, s=area, facecolors=colors, rasterized=len(points) > 5000, **style)


def draw_centers(ax: Axes, centers: Array, size: float = 1) -> None:
    area = size * np.clip(4000 / len(centers), 20, 140)
    x, y = centers.T
    ax.scatter(x, y, s=area, color="k", marker="X", edgecolors="w", linewidths=0.8, zorder=3)


def draw_moves(ax: Axes, old: Array, new: Array) -> None:
    from matplotlib.collections import LineCollection

    ax.scatter(old[:, 0], old[:, 1], s=24, facecolors="white", edgecolors="k", zorder=2.5)
    ax.add_collection(LineCollection(list(np.stack([old, new], axis=1)), colors="k"), autolim=False)


def draw_cells(ax: Axes, centers: Array, box: Array) -> None:
    from matplotlib.collections import PolyCollection

    owners, polygons = voronoi_cells(centers, box)
    tints = np.column_stack([cluster_colors(len(centers))[owners], np.full(len(owners), 0.12)])
    cells = PolyCollection(polygons, facecolors=tints, edgecolors=GREY, linewidths=0.6, zorder=0.5)
    ax.add_collection(cells, autolim=False)


def voronoi_cells(centers: Array, box: Array) -> tuple[Array, list[Array]]:
    """Return the centres that have a cell, and the cells, which are true within the box."""
    from scipy.spatial import Voronoi

    middle, reach = box.mean(axis=0), np.linalg.norm(box[1] - box[0])
    sites, owners = np.unique((centers - middle) / reach, axis=0, return_index=True)
    diagram = Voronoi(np.vstack([sites, DISTANT_SITES]))
    regions = [diagram.regions[region] for region in diagram.point_region[: len(sites)]]
    sizes = np.array([len(region) for region in regions])
    ends, cells = sizes.cumsum(), np.arange(len(sites)).repeat(sizes)
    corners = diagram.vertices[[corner for region in regions for corner in region]]
    x, y = (corners - (np.add.reduceat(corners, ends - sizes) / sizes[:, None])[cells]).T
    corners = middle + reach * corners[np.lexsort((np.arctan2(y, x), cells))]
    return owners, np.split(corners, ends[:-1])
