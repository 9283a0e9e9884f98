"""Writes each centre's class or number beside it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._canvas import PLAIN

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.path import Path

    from ._canvas import Array

MAX_NAMED_CENTERS = 40
ABOVE, BELOW = 13, -14  # points
BACKING: dict[str, Any] = {"facecolor": "white", "linewidth": 0, "alpha": 0.8}


def name_centers(ax: Axes, centers: Array, classes: Sequence[Any]) -> None:
    """A centre whose class is None gets its number."""
    if len(centers) > MAX_NAMED_CENTERS:
        return
    bottom, top = ax.get_ylim()
    rises = np.where(top - centers[:, 1] > 0.1 * (top - bottom), ABOVE, BELOW)
    if all(name is None for name in classes):
        _stamp_numbers(ax, centers, rises)
        return
    box = {"boxstyle": "round,pad=0.15", **BACKING}
    style = {"textcoords": "offset points", "ha": "center", "color": "k", "bbox": box, **PLAIN}
    for j, ((x, y), rise, name) in enumerate(zip(centers, rises, classes, strict=True)):
        ax.annotate(str(j if name is None else name), (x, y), (0, rise), va="center", **style)


def _stamp_numbers(ax: Axes, centers: Array, rises: Array) -> None:
    """Draw them as markers on discs. As texts, forty would take as long as the rest of the plot."""
    from matplotlib import rcParams
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Affine2D, IdentityTransform

    size = rcParams["font.size"]
    digits = {d: TextPath((0, 0), d, size, usetex=False) for d in "0123456789"[: len(centers)]}

    def number(text: str, rise: float) -> Path:
        left, baseline = -0.32 * size * len(text), rise - 0.36 * size  # of digits 0.64 by 0.73
        glyphs = (
            digits[d].transformed(Affine2D().translate(left + 0.64 * size * i, baseline))
            for i, d in enumerate(text)
        )
        return Path.make_compound_path(*glyphs)

    discs = [Path.circle((0, rise), 0.75 * size) for rise in rises]
    numbers = [number(str(j), rise) for j, rise in enumerate(rises)]
    place: dict[str, Any] = {"offsets": centers, "offset_transform": ax.transData}
    ink = {"facecolor": "k", "linewidth": 0, "zorder": 3}
    for paths, style in (discs, BACKING | {"zorder": 2.9}), (numbers, ink):  # discs under crosses
        stamps = PathCollection(paths, [1], transform=IdentityTransform(), **place, **style)
        ax.add_collection(stamps, autolim=False)
