"""What `fit` prints."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .columns import describe
from .terminal import counted, grid, listed

if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator

    from .. import KMeans, SeededKMeans, Step
    from .features import Features
    from .table import Array, Table

    Model = KMeans | SeededKMeans

_MATRIX_ROWS = 30  # the most rows whose partition matrix fits a terminal
_LINE = 100  # characters, beyond which the centres are turned on their side if that helps


def summary(
    table: Table, features: Features, model: Model, classes: list[str] | None, options: Namespace
) -> Iterator[str]:
    yield "; ".join([f"Read {counted(table.n_rows, 'row')}", *table.notes])
    yield f"Columns used{', standardized' * features.standardized}: {', '.join(features.names)}"
    yield from omissions(table, features)
    if options.k == "auto":
        rule = "by the silhouette" if classes is None else "one per class"
        yield f"Chose k = {len(model.cluster_sizes_)}, {rule}"
    yield ""
    yield from _clusters(features, model.cluster_centers_, model.cluster_sizes_, classes)
    yield ""
    units = " in standardized units" * features.standardized
    ending = "" if model.converged_ else ", without converging"
    iterations = counted(model.n_iter_, "iteration")
    yield f"Inertia {model.inertia_:.7g}{units}, after {iterations}{ending}"
    if options.output:
        added = " and ".join(table.added_names(classes is not None))
        yield f"Wrote {options.output}, with {added} added"
    if options.plot:
        yield f"Drew {options.plot}"


def omissions(table: Table, features: Features) -> Iterator[str]:
    if features.left_out:
        yield f"Columns left out: {describe(features.left_out)}"
    if len(rows := np.flatnonzero(~features.complete)):
        yield (
            f"No cluster for {counted(len(rows), 'row')} with missing values in"
            f" {listed(features.with_gaps)}; the first is {table.place(int(rows[0]))}"
        )


def record(
    table: Table, features: Features, model: Model, classes: list[str] | None
) -> dict[str, Any]:
    return {
        "rows": len(features.X),
        "columns": features.names,
        "centers": features.in_own_units(model.cluster_centers_).tolist(),
        "sizes": model.cluster_sizes_.tolist(),
        "inertia": model.inertia_,
        "rows_missing": len(features.complete) - len(features.X),
        "left_out": [{"column": name, "reason": reason} for name, reason in features.left_out],
        "notes": [*table.notes],
    } | ({} if classes is None else {"classes": [name or None for name in classes]})


def headline(step: Step) -> str:
    run = f" of run {step.restart + 1}" if step.restart else ""
    moved = counted(step.n_moved, "row")
    return f"Iteration {step.iteration}{run}: {moved} moved, inertia {step.inertia:.7g}"


def step(features: Features, step: Step) -> Iterator[str]:
    k = len(step.centers)
    yield headline(step)
    yield from _clusters(features, step.centers, np.bincount(step.labels, minlength=k), None)
    if len(step.labels) <= _MATRIX_ROWS:
        rows = ["row", *(str(row + 1) for row in np.flatnonzero(features.complete))]
        matrix = [[f"cluster {j}", *(str(int(i == j)) for i in step.labels)] for j in range(k)]
        yield "Partition matrix:"
        yield from grid([rows, *matrix])
    yield ""


def _clusters(
    features: Features, centers: Array, sizes: Array, classes: list[str] | None
) -> list[str]:
    columns = [["cluster", *map(str, range(len(sizes)))], ["size", *map(str, sizes)]]
    if classes is not None:
        columns.insert(1, ["class", *classes])
    for name, values in zip(features.names, features.in_own_units(centers).T, strict=True):
        columns.append([name, *_figures(values.tolist())])
    lines = grid(list(zip(*columns, strict=True)))
    if len(lines[0]) <= _LINE:
        return lines
    return min(lines, grid(columns), key=lambda lines: len(lines[0]))


def _figures(values: list[float]) -> list[str]:
    """Write a column with the decimals that show its values, and what sets them apart."""
    sizes = [size for size in (max(values) - min(values), *map(abs, values)) if size]
    if not sizes or max(sizes) >= 1e15 or max(sizes) < 1e-4:
        return [f"{value:.6g}" for value in values]
    largest = math.floor(math.log10(max(sizes)))
    smallest = math.floor(math.log10(min(sizes)))
    decimals = max(0, 3 - largest, min(2 - smallest, 6, 14 - largest))
    while decimals and all(f"{value:.{decimals}f}".endswith("0") for value in values):
        decimals -= 1
    return [f"{value:z.{decimals}f}" for value in values]
