"""Segmentation by colour and position."""

from __future__ import annotations

import math
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import KMeans
from .._validation import check_integer
from ._alpha import Alpha, has_alpha, without_even_alpha
from ._pixels import check_image, flat, paint, sample
from ._quantize import quantize
from ._regions import connect

if TYPE_CHECKING:
    from collections.abc import Callable

    from ._pixels import Array, RandomState

# The pixels that a fit with positions is trained on. All are labelled.
MIN_SAMPLE, SAMPLE_PER_SEGMENT = 1 << 16, 64
# The search for good centres runs on fewer, and Lloyd's iterations then polish them on the sample.
SEARCHED_PER_SEGMENT, POLISH_ITERATIONS = 256, 10
EFFORT = 0.3  # of refining. More lowers the inertia of photographs by about 1% at most.


def segment(
    image: Any,
    n_segments: int,
    *,
    position_weight: float = 0.0,
    connected: bool = False,
    random_state: RandomState = None,
    n_threads: int | None = None,
) -> Array:
    """Divide an image into segments of like colour, and optionally of like position.

    Parameters
    ----------
    image : array-like of shape (height, width) or (height, width, channels), or Pillow image
        As for `quantize`.
    n_segments : int
        The most segments. An image may have too few colours, pixels or regions for all.
    position_weight : float, default=0
        The spread of the positions, as a multiple of that of the colours, so that it means
        the same at any size and bit depth. 0 goes by colour alone, 1 counts both alike, and
        more gives compact patches.
    connected : bool, default=False
        Make each segment one region, of pixels joined by their edges. The clusters are cut
        into such regions, and the smallest and most alike are merged with their neighbours.
    random_state, n_threads
        As for `quantize`.

    Returns
    -------
    labels : int32 array of shape (height, width)
        Numbered from 0, without gaps.

    Examples
    --------
    >>> stripes = [[9, 9, 0, 0, 9, 9]]
    >>> segment(stripes, 3).tolist(), segment(stripes, 3, connected=True).tolist()
    ([[1, 1, 0, 0, 1, 1]], [[0, 0, 1, 1, 2, 2]])
    """
    image = without_even_alpha(np.atleast_3d(check_image(image)))
    n_segments = check_integer(n_segments, "n_segments")
    if not isinstance(position_weight, Real):
        raise TypeError(f"position_weight must be a number, not {position_weight!r}.")
    if not 0 <= position_weight < math.inf:
        raise ValueError(f"position_weight must be finite and at least 0, not {position_weight}.")
    if not isinstance(connected, bool | np.bool_):
        raise TypeError(f"connected must be True or False, not {connected!r}.")

    options: dict[str, Any] = {"random_state": random_state, "n_threads": n_threads}
    to_points = Alpha(image).to_points if has_alpha(image) else np.asarray
    if position_weight == 0:
        labels = quantize(image, n_segments, **options)[1].astype(np.int32)
    else:
        labels = _cluster(image, to_points, n_segments, float(position_weight), **options)
    return connect(labels, to_points(flat(image)), n_segments) if connected else labels


def _cluster(
    image: Array, to_points: Callable[[Array], Array], k: int, weight: float, **options: Any
) -> Array:
    rows, columns = sample(image, max(MIN_SAMPLE, SAMPLE_PER_SEGMENT * k))
    colors = to_points(image[rows, columns])
    color_spread = math.sqrt(sum(channel.var(dtype=float) for channel in colors.T)) or 1
    scale = weight * color_spread / (math.sqrt(rows.var() + columns.var()) or 1)

    def place(colors: Array, rows: Array, columns: Array) -> Array:
        return np.column_stack([colors, scale * rows.ravel(), scale * columns.ravel()])

    model = KMeans(min(k, len(rows)), refine=EFFORT, **options)
    if 2 * SEARCHED_PER_SEGMENT * k <= len(rows):
        few = sample(image, SEARCHED_PER_SEGMENT * k)
        start = model.fit(place(to_points(image[few]), *few)).cluster_centers_
        model = KMeans(k, init=start, max_iter=POLISH_ITERATIONS, **options)
    model.fit(place(colors, rows, columns))
    # Only centres that some pixel takes are kept, so that the numbers have no gaps.
    model = KMeans.from_centers(model.cluster_centers_[model.cluster_sizes_ > 0], **options)
    return paint(
        image,
        np.int32,
        lambda tile: model.predict(place(to_points(flat(image[tile])), *np.mgrid[tile])),
    )
