"""Runs a model's fit again, and keeps what each iteration did."""

from __future__ import annotations

import copy
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import KMeans, kmeans_plusplus, min_max, robin

if TYPE_CHECKING:
    from .. import Step
    from ._canvas import Array

STARTS = {"k-means++": kmeans_plusplus, "min-max": min_max, "robin": robin}


class State(NamedTuple):
    centers: Array
    labels: Array
    """Of the rows that are shown."""
    n_moved: int | None


def replay(
    model: Any, X: Any, y: Any, weights: Any, shown: Array
) -> tuple[Any, State | None, list[State]]:
    """Fit a copy of the model. Return it, its best run's start if known, and that run's steps."""
    params = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    if "callback" not in params:
        raise TypeError(
            "model must report its iterations to a callback, as KMeans and SeededKMeans do,"
            f" which {type(model).__name__} does not."
        )
    runs: dict[int, list[State]] = {}
    inertias: dict[int, float] = {}

    def record(step: Step) -> None:
        state = State(step.centers, step.labels[shown], step.n_moved)
        runs.setdefault(step.restart, []).append(state)
        inertias[step.restart] = step.inertia

    plain = {"callback": record, "verbose": 0, "refine": False, "max_samples": None}
    params |= {name: value for name, value in plain.items() if name in params}
    if params["random_state"] is None:
        params["random_state"] = np.random.default_rng()
    unspent = {"random_state": copy.deepcopy(params["random_state"])}
    twin = type(model)(**params | unspent).fit(X, y, weights)
    run = runs[min(inertias, key=inertias.__getitem__)]
    return twin, _find_start(params, X, weights, run[0].centers, shown), run


def _find_start(
    params: dict[str, Any], X: Any, weights: Any, first_update: Array, shown: Array
) -> State | None:
    """A callback never sees the start. Draw it again, and trust it if it leads the same way."""
    shared = {name: params[name] for name in ("metric", "n_threads") if name in params}
    start = params.get("init")
    if isinstance(start, str) and start in STARTS:
        seed = copy.deepcopy(params["random_state"])
        k = len(first_update)
        start = STARTS[start](X, k, sample_weight=weights, random_state=seed, **shared)[0]
    if start is None or isinstance(start, str) or callable(start):
        return None
    model = KMeans.from_centers(start, max_iter=1, **shared)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The whole fit has given those that matter.
        state = State(model.cluster_centers_, model.predict(X)[shown], None)
        model.fit(X, sample_weight=weights)
    return state if np.array_equal(model.cluster_centers_, first_update) else None
