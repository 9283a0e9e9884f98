"""Segment a photograph by colour, by colour and position, and into connected regions."""

import matplotlib.pyplot as plt
from skimage import color, data, measure, segmentation

import ckmeans.image

photo = data.coffee()  # by Rachel Michetti, CC0
lab = color.rgb2lab(photo)  # Distances in CIELAB are closer to what the eye sees.

CHOICES = {
    "5, by colour": (5, {}),
    "12, position_weight=1": (12, {"position_weight": 1}),
    "12, position_weight=1, connected": (12, {"position_weight": 1, "connected": True}),
    "150, position_weight=4, connected": (150, {"position_weight": 4, "connected": True}),
}
figure, axes = plt.subplots(2, 2, figsize=(9, 6.6), layout="constrained")
pieces = []
for (title, (n_segments, options)), ax in zip(CHOICES.items(), axes.flat, strict=True):
    labels = ckmeans.image.segment(lab, n_segments, random_state=0, **options)
    pieces.append(measure.label(labels, background=-1, connectivity=1).max())
    print(f"{title}: {pieces[-1]:,} pieces")

    means = color.label2rgb(labels, photo, kind="avg", bg_label=-1)
    if options.get("connected"):
        means[segmentation.find_boundaries(labels)] = 255
    ax.imshow(means)
    ax.set_title(title)
    ax.set_axis_off()
plt.show()
