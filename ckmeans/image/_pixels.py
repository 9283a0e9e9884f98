"""Checks an image, and reads it a tile at a time so that no copy grows with it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import has_mask, refuse_unloaded

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from numpy.typing import NDArray

    Array = NDArray[Any]
    RandomState = int | np.random.RandomState | np.random.Generator | None

TILE = 1 << 20  # pixels

# Pillow modes whose arrays would be misread as grey, RGB or straight RGBA.
_CONVERSIONS = {"P": "RGB", "PA": "RGBA", "CMYK": "RGB", "RGBa": "RGBA", "La": "LA"}


def check_image(image: Any) -> Array:
    """Return an array of shape (height, width) or (height, width, channels)."""
    refuse_unloaded(image, "image")
    if hasattr(image, "getbands") and image.mode in _CONVERSIONS:
        image = image.convert("RGBA" if "transparency" in image.info else _CONVERSIONS[image.mode])
    if has_mask(image):
        raise ValueError("image has masked values. Fill them, or mark them in an alpha channel.")
    array = np.asarray(image)
    if array.dtype.kind not in "buif" or array.itemsize > 8:
        raise TypeError(f"image must hold real numbers of up to 64 bits, not {array.dtype}.")
    if array.ndim not in (2, 3) or np.atleast_3d(array).shape[2] > 4:
        raise ValueError(
            "image must have shape (height, width) or (height, width, channels) with up to 4"
            f" channels, not {array.shape}."
        )
    if array.size == 0:
        raise ValueError(f"image is empty: its shape is {array.shape}.")
    if array.dtype.kind == "f" and not np.isfinite([array.min(), array.max()]).all():
        where = np.unravel_index(np.isfinite(array).argmin(), array.shape)
        raise ValueError(f"image has {array[where]} at row {where[0]}, column {where[1]}.")
    return array


def count_pixels(image: Array) -> int:
    return int(image.shape[0] * image.shape[1])


def is_one_tile(image: Array) -> bool:
    return count_pixels(image) <= TILE


def tiles(image: Array) -> Iterator[tuple[slice, slice]]:
    height, width = image.shape[:2]
    rows = max(TILE // width, 1)
    for top in range(0, height, rows):
        for left in range(0, width, TILE):
            yield slice(top, min(top + rows, height)), slice(left, min(left + TILE, width))


def paint(image: Array, dtype: Any, label: Callable[[tuple[slice, slice]], Array]) -> Array:
    """Return an array of shape (height, width), filled with each tile's flat labels."""
    labels = np.empty(image.shape[:2], dtype)
    for tile in tiles(image):
        labels[tile] = label(tile).reshape(labels[tile].shape)
    return labels


def flat(pixels: Array) -> Array:
    return pixels.reshape(-1, pixels.shape[-1])


def sample(image: Array, size: int) -> tuple[Array, Array]:
    """Return the rows and columns of `size` pixels spread over the image, or of all of them."""
    height, width = image.shape[:2]
    n = height * width
    if n <= size:
        return np.divmod(np.arange(n), width)
    # One from each stretch, at a random place: even steps could fall in with a pattern.
    bounds = np.arange(size + 1) * n // size
    return np.divmod(np.random.default_rng(0).integers(bounds[:-1], bounds[1:]), width)
