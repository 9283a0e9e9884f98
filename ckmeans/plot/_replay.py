"""Runs a model's fit again, and keeps what each iteration did."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import assign
from ._rows import in_blocks, take

if TYPE_CHECKING:
    from .. import Step
    from .._table import Table
    from ._canvas import Array


class State(NamedTuple):
    centers: Array
    labels: Array
    """Of the rows that are shown."""
    n_moved: int | None


def replay(model: Any, table: Table, y: Any, weights: Any, shown: Array) -> tuple[Any, list[State]]:
    """Fit a copy of the model. Return it, and its best run's start and steps."""
    params = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    if "callback" not in params:
        raise TypeError(
            "model must report its iterations to a callback, as KMeans and SeededKMeans do,"
            f" which {type(model).__name__} does not."
        )
    runs: dict[int, list[State]] = {}
    starts: dict[int, Array] = {}
    inertias: dict[int, float] = {}

    def record(step: Step) -> None:
        state = State(step.centers, step.labels[shown], step.n_moved)
        runs.setdefault(step.restart, []).append(state)
        starts.setdefault(step.restart, step.previous_centers)
        inertias[step.restart] = step.inertia

    plain = {"callback": record, "verbose": 0, "refine": False, "max_samples": None}
    params |= {name: value for name, value in plain.items() if name in params}
    seed = params["random_state"]  # The caller's generators, the global one too, stay as they are.
    params["random_state"] = np.random.default_rng() if seed is None else copy.deepcopy(seed)
    twin = type(model)(**params).fit(table.source, y, weights)
    best = min(inertias, key=inertias.__getitem__)
    shared = {name: params[name] for name in ("metric", "n_threads")}
    blocks = (take(table, block) for block in in_blocks(table, shown))
    labels = np.concatenate([assign(block, starts[best], **shared)[0] for block in blocks])
    if params.get("keep_seeds") and y is not None:
        classes = set(twin.cluster_classes_) - {None}
        held = [value in classes for value in np.asarray(y, dtype=object)[shown]]
        labels[held] = runs[best][0].labels[held]
    return twin, [State(starts[best], labels, None), *runs[best]]
