"""Palettes and segments of images."""

from ._quantize import quantize
from ._segment import segment

__all__ = ["quantize", "segment"]
