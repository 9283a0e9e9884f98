"""`ckmeans fit`: clusters the rows of a table."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

import ckmeans

from . import columns, report, terminal
from .features import Features
from .formats import open_table
from .output import drafts, stream_beside
from .seeds import read_seeds
from .terminal import counted, stage

if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable

    from .report import Model
    from .seeds import Seeds
    from .table import Array

_MOST_CLUSTERS = 10  # that -k auto tries


def run(options: Namespace) -> None:
    stream = stream_beside(options.output)
    if options.plot:
        from . import picture  # Matplotlib is optional, and slow to import.

        picture.check_format(options.plot)
    with (
        drafts(options.table, options.output, options.plot) as draft,
        stage(f"reading {options.table}"),
        open_table(options) as table,
    ):
        if options.output:
            table.check_output(options.output)
        name = options.seed_column
        seed_column = None if name is None else columns.find(table, name)
        features = Features(columns.select(table, options, seed_column), options.standardize)
        seeds = None if seed_column is None else read_seeds(table, seed_column, features.complete)

        terminal.progress("clustering")
        model, classes = _cluster(features, seeds, options)
        if options.output:
            terminal.progress(f"writing {options.output}")
            labels = np.full(table.n_rows, -1, np.int32)
            labels[features.complete] = model.labels_
            table.write(draft[options.output], labels, classes)
        if options.plot:
            terminal.progress(f"drawing {options.plot}")
            picture.save(draft[options.plot], model, features)

    if options.json:
        for line in report.omissions(table, features):
            terminal.tell(line)
        terminal.show([json.dumps(report.record(table, features, model, classes))], stream)
    else:
        terminal.show(report.summary(table, features, model, classes, options), stream)


def _cluster(
    features: Features, seeds: Seeds | None, options: Namespace
) -> tuple[Model, list[str] | None]:
    """Return the fitted model, and with seeds each cluster's class."""
    X, k = features.X, options.k
    if isinstance(k, int) and k > len(X):
        raise ValueError(f"-k is {k}, but the table has only {counted(len(X), 'complete row')}.")
    params: dict[str, Any] = {"random_state": options.random_state}
    if options.init:
        params["init" if seeds is None else "fill"] = options.init
    callback = _watcher(features, options)
    if seeds is None:
        k = _choose_k(X, params) if k == "auto" else k
        return ckmeans.KMeans(k, callback=callback, **params).fit(X), None
    k = k if isinstance(k, int) else len(seeds.texts)
    if k < len(seeds.texts):
        raise ValueError(f"-k is {k}, but the seeds have {len(seeds.texts)} classes.")
    model = ckmeans.SeededKMeans(k, keep_seeds=options.keep_seeds, callback=callback, **params)
    model.fit(X, seeds.y)
    return model, [seeds.texts.get(key, "") for key in model.cluster_classes_]


def _choose_k(X: Array, params: dict[str, Any]) -> int:
    if len(X) < 3:
        raise ValueError("-k auto needs at least 3 complete rows.")
    terminal.progress("choosing k")
    return ckmeans.choose_k(X, range(2, min(_MOST_CLUSTERS + 1, len(X))), **params).k


def _watcher(features: Features, options: Namespace) -> Callable[[ckmeans.Step], None] | None:
    stream = sys.stderr if options.json else stream_beside(options.output)

    def watch(step: ckmeans.Step) -> None:
        if options.steps:
            terminal.show(report.step(features, step), stream)
        terminal.progress(report.headline(step))

    return watch if options.steps or terminal.is_watched() else None
