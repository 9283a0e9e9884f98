"""What the estimators that run Lloyd's algorithm share: all but their start."""

from __future__ import annotations

import sys
import time
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _sklearn
from ._centers import CenterModel
from ._core.bindings import Engine
from ._validation import check_integer, check_seed, check_threads, check_tolerance

if TYPE_CHECKING:
    from collections.abc import Callable

    from ._core.bindings import Details, Report
    from ._table import Array, Table
    from ._validation import RandomState
    from .seeding import Method


class Step(NamedTuple):
    """The state after one iteration, as a `callback` gets it. The arrays are its to keep."""

    iteration: int
    """Counted from 1 in each restart."""
    centers: Array
    """The means of the rows as they were labelled before this iteration."""
    labels: Array
    """Each row's nearest among `centers`."""
    inertia: float
    n_moved: int
    """The rows whose label changed."""
    restart: int
    """Counted from 0."""


class LloydModel(CenterModel):
    max_iter: int
    tol: float
    random_state: RandomState
    verbose: int
    callback: Callable[[Step], object] | None

    cluster_sizes_: Array
    inertia_: float
    n_iter_: int
    converged_: bool

    def _run(
        self,
        table: Table,
        weights: Array | None,
        k: int,
        start: Method | Callable[[int], Array],
        n_init: int,
        held: Array | None = None,
    ) -> dict[str, Any]:
        """Return the results by name. `start` may be a function from a seed to the centres."""
        engine = Engine(table, weights, k, check_threads(self.n_threads))
        centers, labels, sizes, inertia, n_iter, n_empty, converged = engine.fit(
            init=start,
            n_init=n_init,
            max_iter=check_integer(self.max_iter, "max_iter"),
            tol=check_tolerance(self.tol, "tol"),
            report=self._reporter(table),
            detailed=self.callback is not None,
            seed=check_seed(self.random_state),
            held=held,
        )
        if n_empty:
            cause = "X has too few distinct rows of positive weight"
            cause += "" if held is None else " that are not held as seeds"
            warnings.warn(
                f"Only {k - n_empty} of the {k} clusters have rows: "
                + (f"{cause}." if converged else f"the fit was cut short, or {cause}."),
                _sklearn.exception("ConvergenceWarning"),
                stacklevel=3,
            )
        return {
            "cluster_centers_": centers,
            "labels_": labels,
            "cluster_sizes_": sizes,
            "inertia_": inertia,
            "n_iter_": n_iter,
            "converged_": converged,
        }

    def _reporter(self, table: Table) -> Report | None:
        callback = self.callback
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be callable or None, not {callback!r}.")
        verbose = self.verbose
        if not isinstance(verbose, bool | np.bool_):
            check_integer(verbose, "verbose", low=0)
        if callback is None and not verbose:
            return None
        began = time.perf_counter()

        def report(restart: int, iteration: int, n_moved: int, details: Details | None) -> bool:
            if verbose:
                print(
                    f"run {restart + 1}, iteration {iteration}: {n_moved} rows moved,"
                    f" {time.perf_counter() - began:.3f} s",
                    file=sys.stderr,
                )
            if callback is None or details is None:
                return False
            centers, labels, inertia = details
            centers = centers.astype(table.float_type)
            return bool(
                callback(Step(iteration, centers, labels.copy(), inertia, n_moved, restart))
            )

        return report
