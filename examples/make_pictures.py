"""Run the named examples, or all, and save their figures in docs/pictures."""

import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import ckmeans.image

EXAMPLES = Path(__file__).parent
PICTURES = EXAMPLES.parent / "docs" / "pictures"


def save(figure, path):
    """Write a palette PNG, a fraction of the size, unless the figure is about palettes."""
    if path.stem == "palette":
        figure.savefig(path, dpi=85)
        return
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[..., :3]
    palette, indices = ckmeans.image.quantize(pixels, 256, random_state=0)
    picture = Image.fromarray(indices)
    picture.putpalette(palette.tobytes())
    picture.save(path, optimize=True)


if __name__ == "__main__":
    plt.switch_backend("agg")
    plt.show = lambda: None
    others = sorted(path.stem for path in EXAMPLES.glob("*.py") if not path.samefile(__file__))
    for name in sys.argv[1:] or others:
        print(f"\n# {name}")
        runpy.run_path(str(EXAMPLES / f"{name}.py"))
        if plt.get_fignums():
            save(plt.gcf(), PICTURES / f"{name}.png")
        plt.close("all")
