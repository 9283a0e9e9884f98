"""`ckmeans quantize`: reduces an image to a palette PNG."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ..image import quantize
from . import terminal
from .output import drafts, stream_beside

if TYPE_CHECKING:
    from argparse import Namespace
    from pathlib import Path

    from .table import Array


def run(options: Namespace) -> None:
    if options.output.suffix.lower() not in (".png", ""):
        raise ValueError(f"The output is a PNG, so it cannot be named {options.output}.")
    stream = stream_beside(options.output)
    with drafts(options.image, options.output) as draft, terminal.stage("quantizing"):
        pixels, metadata = _read(options.image)
        palette, indices = quantize(pixels, options.k, random_state=options.random_state)
        colors = palette.reshape(len(palette), -1)
        if colors.shape[1] == 1:
            colors = colors.repeat(3, axis=1)
        result = Image.fromarray(indices.astype(np.uint8, copy=False))
        result.putpalette(colors.tobytes(), "RGBA" if colors.shape[1] == 4 else "RGB")
        # Told the format, Pillow imports five writers. From a suffix, only one.
        result.save(draft[options.output], None if options.output.suffix else "PNG", **metadata)
        size = terminal.counted(draft[options.output].stat().st_size, "byte")
    count = terminal.counted(len(palette), "colour")
    shape = f"{result.width} x {result.height}"
    terminal.show([f"Wrote {options.output}: {shape}, {count}, {size}"], stream)


def _read(path: Path) -> tuple[Array, dict[str, Any]]:
    """Return upright 8-bit pixels, and the metadata that still holds for them."""
    try:
        image: Image.Image
        with Image.open(path) as image:  # Given a name, Pillow imports only the reader for it.
            # A camera's MPO is a photograph followed by its previews.
            if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
                raise ValueError(f"{path} has several frames. Save the one to quantize by itself.")
            orientation = image.getexif().get(ExifTags.Base.Orientation)
            image.load()
            if orientation:
                from PIL import ImageOps

                ImageOps.exif_transpose(image, in_place=True)
    except UnidentifiedImageError as error:
        raise ValueError(f"{path} is not an image that Pillow can read.") from error
    except (OSError, SyntaxError) as error:
        if getattr(error, "filename", None):  # It could not be opened.
            raise
        raise ValueError(f"{path} is damaged: {error}") from error
    metadata = {key: image.info[key] for key in ("dpi", "icc_profile") if image.info.get(key)}
    if orientation in (5, 6, 7, 8) and "dpi" in metadata:
        metadata["dpi"] = metadata["dpi"][::-1]
    # A palette is RGB, and a profile names its colour space at this offset.
    if metadata.get("icc_profile", b"")[16:20] != b"RGB ":
        metadata.pop("icc_profile", None)
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image, path)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode)), metadata


def _eight_bit(image: Image.Image, path: Path) -> Image.Image:
    """Scale 16-bit grey, which Pillow's own conversion would clip."""
    levels = np.asarray(image)
    if image.mode == "F" or levels.min() < 0 or levels.max() > 65535:
        raise ValueError(f"{path} has 32-bit pixels, whose white is unknown. Save it with 8 or 16.")
    grey = Image.fromarray(np.rint(np.arange(65536) / 257).astype(np.uint8)[levels])
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(levels != image.info["transparency"]))
    return grey
