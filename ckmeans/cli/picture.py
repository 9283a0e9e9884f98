"""The picture that `--plot` saves."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from .. import plot
from .terminal import printable

if TYPE_CHECKING:
    from pathlib import Path

    from .features import Features
    from .report import Model

_FORMATS = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"The name of the plot must end in one of {', '.join(_FORMATS)}.")


def save(path: Path, model: Model, features: Features) -> None:
    figure = Figure(layout="constrained")
    ax = plot.clusters(model, features.X, labels=model.labels_, ax=figure.add_subplot())
    axis_labels = [ax.xaxis.label, ax.yaxis.label]
    if len(features.names) <= len(axis_labels):
        for label, name in zip(axis_labels, features.names, strict=False):
            label.set_text(name + " (standardized)" * features.standardized)
    for text in [*axis_labels, *ax.texts]:
        text.set(text=printable(text.get_text()), parse_math=False, usetex=False)
    figure.savefig(path, dpi=150)
