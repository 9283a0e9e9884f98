"""Lloyd's iterations, as panels and as an animation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._table import Table
from .._validation import check_integer
from . import _scene
from ._canvas import axes_or_new, new_figure, require_matplotlib
from ._plane import Plane
from ._replay import replay
from ._rows import sample

if TYPE_CHECKING:
    from matplotlib.animation import FuncAnimation
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ._canvas import Array

SAMPLE = 3000  # rows in each picture
PANELS_PER_ROW, PANEL_INCHES = 4, 2.7


def steps(
    model: Any, X: Any, y: Any = None, *, sample_weight: Any = None, max_iterations: int = 6
) -> Figure:
    """Draw each iteration as two panels: the rows' assignment, and the centres' update.

    A copy of the model is fitted, without refinement, and its best restart is shown.
    At most 3,000 rows are drawn, on the plane that `clusters` uses.

    Parameters
    ----------
    model : KMeans or SeededKMeans
        Fitted or not. It is left as it is, and its own callback is not called.
    X, y, sample_weight
        As for the model's `fit`.
    max_iterations : int, default=6
        A longer run is shown by its first iterations and its last.

    Returns
    -------
    Figure

    Examples
    --------
    >>> steps(KMeans(3, random_state=0), X).savefig("steps.png")  # doctest: +SKIP
    """
    require_matplotlib()
    limit = 2 * check_integer(max_iterations, "max_iterations")
    story = _Story(model, X, y, sample_weight)
    stages = list(range(len(story)))
    del stages[limit - 2 : -2]
    n_columns = min(len(stages), PANELS_PER_ROW)
    n_rows = -(-len(stages) // n_columns)
    figure = new_figure(figsize=(PANEL_INCHES * n_columns, PANEL_INCHES * n_rows))
    for place, stage in enumerate(stages, 1):
        ax = figure.add_subplot(n_rows, n_columns, place)
        story.draw(ax, story.frame(ax), stage, size=0.6)
        ax.set(xlabel="", ylabel="", xticks=[], yticks=[])
    return figure


def animate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    interval: float = 700,
    ax: Axes | None = None,
) -> FuncAnimation:
    """Show the panels of `steps` one after another, for every iteration.

    Parameters
    ----------
    model, X, y, sample_weight
        As for `steps`.
    interval : float, default=700
        Milliseconds between frames.
    ax : Axes, optional
        By default, those of a new figure.

    Returns
    -------
    FuncAnimation
        It plays only while a reference to it is kept.

    Examples
    --------
    >>> animate(KMeans(3), X).save("lloyd.gif", writer="pillow")  # doctest: +SKIP
    """
    require_matplotlib()
    from matplotlib.animation import FuncAnimation

    if not interval > 0:
        raise ValueError(f"interval must be a positive number of milliseconds, not {interval}.")
    story = _Story(model, X, y, sample_weight)
    axes = axes_or_new(ax)
    if ax is not None:
        ax.clear()
    box = story.frame(axes)

    def show(stage: int) -> list[Any]:
        for collection in list(axes.collections):  # Clearing the axes would make every tick anew.
            collection.remove()
        story.draw(axes, box, stage)
        return []

    figure: Any = axes.figure.figure  # the root, if the axes are in a subfigure
    return FuncAnimation(figure, show, len(story), interval=round(interval))


class _Story:
    """A run in stages. Stages 0 and 1 are the first iteration's assignment and update."""

    def __init__(self, model: Any, X: Any, y: Any, weights: Any) -> None:
        table = Table(X)
        shown = sample(table.shape[0], SAMPLE)
        fitted, run = replay(model, table, y, weights, shown)
        self._plane = Plane(fitted, table)
        self._points = self._plane.spread(self._plane.rows(table, shown))
        self._states = [s._replace(centers=self._plane.centers(s.centers)) for s in run]
        self._all_centers = np.vstack([state.centers for state in self._states])

    def __len__(self) -> int:
        return 2 * (len(self._states) - 1)

    def frame(self, ax: Axes) -> Array:
        return _scene.frame(ax, self._plane, self._points, self._all_centers)

    def draw(self, ax: Axes, box: Array, stage: int, size: float = 1) -> None:
        done, is_update = divmod(stage, 2)
        before, after = self._states[done : done + 2]
        _scene.draw_rows(ax, self._points, before.labels, len(after.centers), size)
        if is_update:
            title = "update"
            _scene.draw_centers(ax, after.centers, size)
            _scene.draw_moves(ax, before.centers, after.centers)
        else:
            title = "assign" if before.n_moved is None else f"assign, {before.n_moved:,} moved"
            _scene.draw_cells(ax, before.centers, box)
            _scene.draw_centers(ax, before.centers, size)
        ax.set_title(f"{done + 1}: {title}", fontsize="medium", y=1)  # y spares a search for room
