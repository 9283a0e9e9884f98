"""An image's distinct colours, and how many pixels have each."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ._pixels import count_pixels, flat, paint, sample, tiles

if TYPE_CHECKING:
    from ._pixels import Array

# Beyond this many distinct colours, as many pixels are sampled. Colours too wide for one
# integer sort some hundred times slower, and so get the smaller limit.
MAX_COLORS = 1 << 20
MAX_WIDE_COLORS = 1 << 17
# A colour of up to three bytes can index a table.
TABLE_BYTES = 3
# A table with more entries than this for each pixel takes longer to set up than it saves.
ENTRIES_PER_PIXEL = 512


class Histogram(NamedTuple):
    colors: Array
    """In the order of their keys."""
    counts: Array
    complete: bool
    """False if it is of a sample."""


def count_colors(image: Array, n_colors: int) -> Histogram:
    """Count every pixel, unless there are very many colours, and far more than `n_colors`."""
    limit = max(MAX_COLORS if _width(image) <= 8 else MAX_WIDE_COLORS, 16 * n_colors)
    parts = (np.unique(_pack(image[tile]), return_counts=True) for tile in tiles(image))
    keys, counts = next(parts)
    for more_keys, more_counts in parts:
        if len(keys) > limit:
            keys, counts = np.unique(_pack(image[sample(image, limit)]), return_counts=True)
            return Histogram(_unpack(keys, image), counts, complete=False)
        keys, counts = _merge(np.append(keys, more_keys), np.append(counts, more_counts))
    return Histogram(_unpack(keys, image), counts, complete=True)


def has_table(image: Array) -> bool:
    width = _width(image)
    return width <= TABLE_BYTES and 1 << 8 * width <= ENTRIES_PER_PIXEL * count_pixels(image)


def look_up(image: Array, colors: Array, labels: Array) -> Array:
    """Give each pixel its colour's label. `colors` are those of a complete histogram."""
    keys = _pack(colors)
    if not has_table(image):
        return paint(
            image, labels.dtype, lambda tile: labels[keys.searchsorted(_pack(image[tile]))]
        )
    table = np.empty(1 << 8 * _width(image), labels.dtype)
    table[keys] = labels
    return paint(image, labels.dtype, lambda tile: table.take(_pack(image[tile])))


def _width(pixels: Array) -> int:
    """The bytes in one colour."""
    return int(pixels.shape[-1] * pixels.itemsize)


def _pack(pixels: Array) -> Array:
    """Return one sortable key per pixel: its bytes, as an integer where they fit in one."""
    width = _width(pixels)
    key = np.dtype("<u4" if width <= 4 else "<u8" if width <= 8 else f"V{width}")
    packed = np.zeros((*pixels.shape[:-1], key.itemsize // pixels.itemsize), pixels.dtype)
    for channel in range(pixels.shape[-1]):  # NumPy is slow over a short last axis.
        packed[..., channel] = pixels[..., channel]
    if pixels.dtype.kind == "f":
        packed += 0  # -0.0 becomes 0.0
    return flat(packed).view(key).ravel()


def _unpack(keys: Array, image: Array) -> Array:
    return keys.view(image.dtype).reshape(len(keys), -1)[:, : image.shape[-1]]


def _merge(keys: Array, counts: Array) -> tuple[Array, Array]:
    order = keys.argsort(kind="stable")  # which merges two sorted runs in linear time
    keys = keys[order]
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    return keys[firsts], np.add.reduceat(counts[order], firsts)
