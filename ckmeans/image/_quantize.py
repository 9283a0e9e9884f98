"""Colour quantisation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import assign
from .._validation import check_integer, check_seed, check_threads
from ._alpha import Alpha, has_alpha, without_even_alpha
from ._centers import find_centers
from ._histogram import count_colors, has_table, look_up
from ._pixels import check_image, count_pixels, flat, is_one_tile, paint

if TYPE_CHECKING:
    from ._pixels import Array, RandomState

# Up to so many pixels, or two for each colour, are labelled directly and not through their colours.
FEW_PIXELS = 1 << 15


def quantize(
    image: Any, n_colors: int, *, random_state: RandomState = None, n_threads: int | None = None
) -> tuple[Array, Array]:
    """Reduce an image to a palette, so that ``palette[indices]`` is close to it.

    The palette is found by k-means on the distinct colours, weighted by their pixels, and
    each pixel takes its nearest entry. An image with at most `n_colors` colours comes back
    exactly.

    Parameters
    ----------
    image : array-like of shape (height, width) or (height, width, channels), or Pillow image
        Grey, grey and alpha, RGB or RGBA, of any real dtype. Alpha is straight, not
        premultiplied. Colours count by how visible they are, and given two entries or more,
        transparent pixels stay transparent and opaque ones opaque.
    n_colors : int
        The most entries in the palette.
    random_state : int, RandomState or Generator, optional
    n_threads : int, optional
        By default, the cores that the process may use. It has no effect on the result.

    Returns
    -------
    palette : array of shape (m,) or (m, channels)
        Distinct colours in the image's dtype, each of them in use.
    indices : array of shape (height, width)
        uint8 for up to 256 entries, and otherwise the smallest unsigned type that holds them.

    Examples
    --------
    >>> image = np.array([[0, 2, 200], [1, 202, 204]], np.uint8)
    >>> palette, indices = quantize(image, 2, random_state=0)
    >>> palette[indices].tolist()
    [[1, 1, 202], [1, 202, 202]]
    """
    image = check_image(image)
    n_colors = check_integer(n_colors, "n_colors")
    pixels = np.atleast_3d(image)
    channels = without_even_alpha(pixels)
    colors, indices = _reduce(channels, n_colors, random_state, n_threads)
    palette = pixels[0, :1].repeat(len(colors), axis=0)
    palette[:, : colors.shape[1]] = colors
    return palette.reshape(-1, *image.shape[2:]), indices


def _reduce(
    image: Array, k: int, random_state: RandomState, n_threads: int | None
) -> tuple[Array, Array]:
    alpha = Alpha(image) if has_alpha(image) else None
    colors, counts, complete = count_colors(image, k)
    options: dict[str, Any] = {"random_state": random_state, "n_threads": n_threads}
    if complete and len(colors) <= k:
        check_seed(random_state)  # No fit is needed, but bad options are still refused.
        check_threads(n_threads)
        return colors, look_up(image, colors, np.arange(len(colors), dtype=_index_type(colors)))
    if alpha is not None and not complete:  # The sample may lack opaque or transparent pixels.
        colors, counts = np.vstack([colors, _alpha_extremes(image)]), np.append(counts, [1, 1])

    if alpha is None:
        palette = _round(find_centers(colors, counts, k, **options), image.dtype)
    else:
        palette = _palette_with_alpha(colors, counts, k, alpha, **options)
    palette = palette[np.lexsort(palette.T)]
    directly = is_one_tile(image) and count_pixels(image) <= max(FEW_PIXELS, 2 * len(colors))
    labels = _nearest(flat(image) if directly else colors, palette, alpha, n_threads)
    used = np.bincount(labels, minlength=len(palette)) > 0  # which drops repeats too
    palette = palette[used]
    dtype = _index_type(palette)
    labels = (used.cumsum() - 1).astype(dtype).take(labels)
    if directly:
        return palette, labels.reshape(image.shape[:2])
    if complete and has_table(image):
        return palette, look_up(image, colors, labels)
    return palette, paint(
        image, dtype, lambda tile: _nearest(flat(image[tile]), palette, alpha, n_threads)
    )


def _alpha_extremes(image: Array) -> Array:
    """Return the colours of a least and of a most opaque pixel."""
    alpha = image[..., -1]
    return image[np.unravel_index([alpha.argmin(), alpha.argmax()], alpha.shape)]


def _palette_with_alpha(
    colors: Array, counts: Array, k: int, alpha: Alpha, **options: Any
) -> Array:
    """Give transparent, translucent and opaque colours entries of their own."""
    visible = colors[:, -1] > 0
    if k == 1:
        mean = np.average(alpha.to_points(colors), axis=0, weights=counts, keepdims=True)
        return _round(alpha.to_colors(mean), colors.dtype)
    entries = [] if visible.all() else [np.zeros((1, colors.shape[1]))]
    k -= len(entries)
    colors, counts = colors[visible], counts[visible]
    points, opaque = alpha.to_points(colors), colors[:, -1] == alpha.opaque
    n_translucent = 0 if opaque.all() else _translucent_share(points, counts, opaque, k, **options)
    solid = find_centers(colors[opaque, :-1], counts[opaque], k - n_translucent, **options)
    entries.append(np.column_stack([solid, np.full(len(solid), alpha.opaque)]))
    if len(solid) < k and not opaque.all():
        rest = find_centers(points[~opaque], counts[~opaque], k - len(solid), **options)
        entries.append(alpha.to_colors(rest))
    return _round(np.vstack(entries), colors.dtype)


def _translucent_share(points: Array, counts: Array, opaque: Array, k: int, **options: Any) -> int:
    """Return how many of k centres a fit to all colours spends on translucent ones."""
    centers = find_centers(points, counts, k, **options)
    labels = assign(points, centers, n_threads=options["n_threads"])[0]
    shares = np.bincount(labels, counts * ~opaque) / np.bincount(labels, counts).clip(1)
    return min(round(float(shares.sum())), k - 1)


def _nearest(colors: Array, palette: Array, alpha: Alpha | None, n_threads: int | None) -> Array:
    def among(points: Array, centers: Array) -> Array:
        return assign(points, centers, n_threads=n_threads)[0]

    if alpha is None:
        return among(colors, palette)
    labels = among(alpha.to_points(colors), alpha.to_points(palette))
    solid = palette[:, -1] == alpha.opaque
    faded = (colors[:, -1] == alpha.opaque) & ~solid[labels]
    if solid.any() and faded.any():
        labels[faded] = np.flatnonzero(solid)[among(colors[faded], palette[solid])]
    return labels


def _round(centers: Array, dtype: np.dtype[Any]) -> Array:
    whole = centers.dtype.kind == "f" and dtype.kind != "f"
    return (centers.round() if whole else centers).astype(dtype)


def _index_type(palette: Array) -> np.dtype[Any]:
    return np.min_scalar_type(len(palette) - 1)
