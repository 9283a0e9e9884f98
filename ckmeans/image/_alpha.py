"""Coordinates in which the distance between colours with alpha is the difference one sees.

Laid over black, a colour c with opacity a in [0, 1] shows as a c, and over white as
a c + (1 - a) w. The mean of the two squared differences is that of a (c - w / 2) plus that
of a w / 2, in each channel.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ._pixels import Array


def has_alpha(image: Array) -> bool:
    return image.shape[-1] in (2, 4)


def without_even_alpha(image: Array) -> Array:
    """Leave out an alpha channel that is the same everywhere."""
    if has_alpha(image) and image[..., -1].min() == image[..., -1].max():
        return image[..., :-1]
    return image


class Alpha:
    """The scales of an image whose alpha varies. Its highest alpha counts as opaque."""

    def __init__(self, image: Array) -> None:
        alpha = image[..., -1]
        if alpha.min() < 0:
            row, column = np.unravel_index(alpha.argmin(), alpha.shape)
            raise ValueError(f"image has a negative alpha at row {row}, column {column}.")
        self.opaque = alpha.max()
        self._grey = float(image.max()) / 2
        self._length = self._grey * (image.shape[-1] - 1) ** 0.5

    def to_points(self, colors: Array) -> Array:
        points = colors.astype(float)
        opacity = points[:, -1:] / float(self.opaque)
        points[:, :-1] -= self._grey
        points[:, -1] = self._length
        points *= opacity
        return points

    def to_colors(self, points: Array) -> Array:
        """Undo `to_points`, for points that are not wholly transparent."""
        opacity = points[:, -1:] / self._length
        return np.hstack([points[:, :-1] / opacity + self._grey, opacity * float(self.opaque)])
