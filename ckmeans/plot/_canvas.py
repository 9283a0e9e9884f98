"""Figures, colours and text. Matplotlib is imported only once something is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    Array = NDArray[Any]

# For names that users chose: Matplotlib would read "$" and "_" as mathematics.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
GREY = "0.55"
# The most steps between an axis's ticks. Making and measuring them is most of a small plot's time.
TICK_STEPS = 5


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError(
            'ckmeans.plot needs Matplotlib. Run pip install ".[plot]" in a clone of ckmeans-core,'
            " or pip install matplotlib."
        ) from error


def new_figure(**options: Any) -> Figure:
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained", **options)


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        ax = new_figure().add_subplot()
        ax.locator_params(nbins=TICK_STEPS)
    return ax


def cluster_colors(k: int) -> Array:
    """Return k RGB colours. Cluster j has the same one in every plot."""
    from matplotlib import colors

    # Matplotlib's usual ten, less grey, which marks rows without a cluster.
    usual = [color for name, color in colors.TABLEAU_COLORS.items() if name != "tab:gray"]
    # Steps of the golden ratio keep the hues of any number of further colours apart.
    j = np.arange(max(k - len(usual), 0))
    hsv = np.column_stack([j * 0.618034 % 1, 0.85 - 0.25 * (j % 2), 0.55 + 0.175 * (j % 3)])
    return np.vstack([colors.to_rgba_array(usual)[:, :3], colors.hsv_to_rgb(hsv)])[:k]
