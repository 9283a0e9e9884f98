"""Compress a photograph by reducing it to a palette."""

import io

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from skimage import data

import ckmeans.image


def png_size(picture):
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.tell()


photo = data.coffee()  # by Rachel Michetti, CC0
figure, axes = plt.subplots(2, 2, figsize=(7.2, 5.3), layout="constrained")
sizes = {"original": png_size(Image.fromarray(photo))}
axes[0, 0].imshow(photo)
axes[0, 0].set_title(f"original: {sizes['original'] / 1000:.0f} kB")

for n_colors, ax in zip([64, 16, 4], axes.flat[1:], strict=True):
    palette, indices = ckmeans.image.quantize(photo, n_colors, random_state=0)
    picture = Image.fromarray(indices)
    picture.putpalette(palette.tobytes())
    sizes[n_colors] = png_size(picture)
    psnr = 10 * np.log10(255**2 / np.mean((palette[indices] - photo.astype(float)) ** 2))
    ax.imshow(palette[indices])
    ax.set_title(f"{n_colors} colours: {sizes[n_colors] / 1000:.0f} kB, {psnr:.1f} dB")

for ax in axes.flat:
    print(ax.get_title())
    ax.set_axis_off()
plt.show()
