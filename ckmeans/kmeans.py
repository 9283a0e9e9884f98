"""K-means by Lloyd's algorithm."""

from __future__ import annotations

import sys
import time
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from . import _sklearn
from ._centers import CenterModel
from ._core.bindings import INIT_NAMES, Engine
from ._table import Table
from ._validation import (
    check_centers,
    check_choice,
    check_integer,
    check_n_clusters,
    check_seed,
    check_threads,
    check_tolerance,
    check_weights,
)
from .seeding import default_trials

if TYPE_CHECKING:
    from collections.abc import Callable

    from ._core.bindings import Details, Report
    from ._table import Array
    from ._validation import RandomState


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


class KMeans(CenterModel):
    """Exact k-means clustering.

    Parameters
    ----------
    n_clusters : int, default=8
    init : str, array-like of shape (n_clusters, d) or callable, default="k-means++"
        "k-means++" is greedy, with 2 + ln k trials; from 8192 + 80 k rows on, it runs on a
        weighted sample. "random" draws rows by weight, none twice. "random-partition" takes
        the means of random labels. A callable is given ``(X, n_clusters, random_state=...)``
        and returns centres.
    n_init : int or "auto", default="auto"
        Restarts, of which the lowest inertia wins. "auto" is 10 for the two random starts
        and for a callable, and otherwise 1.
    max_iter : int, default=300
        The most iterations in one run.
    tol : float, default=1e-4
        A run ends when no label changes, or when the centres' summed squared shift is at
        most `tol` times the smaller of the features' mean variance and k times the inertia
        per unit weight.
    n_threads : int, optional
        By default, the cores that the process may use. It has no effect on the result.
    random_state : int, RandomState or Generator, optional
    verbose : int or bool, default=0
        Print the iteration, the rows moved and the time to stderr.
    callback : callable, optional
        Called with a `Step` after each iteration. A true return value ends the fit.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
    copy_x : bool, default=True
        Both are accepted for scikit-learn's sake, and change nothing.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, d)
        float32 for float32 and float16 input, and otherwise float64.
    labels_ : int32 array of shape (n,)
    cluster_sizes_ : int64 array of shape (n_clusters,)
        The rows with each label, whatever their weight.
    inertia_ : float
        The weighted sum of the rows' squared distances to their centres.
    n_iter_ : int
    converged_ : bool
        False if `max_iter` or the callback ended the run while rows were still moving.
    n_features_in_ : int
    feature_names_in_ : array of shape (d,)
        Only where X is a frame whose column names are strings.

    Examples
    --------
    >>> model = KMeans(2, init=[[0], [1]]).fit([[0], [1], [4], [5]])
    >>> model.cluster_centers_.tolist(), model.inertia_
    ([[0.5], [4.5]], 1.0)
    >>> model.predict([[2], [3]]).tolist()
    [0, 1]
    """

    cluster_sizes_: Array
    inertia_: float
    n_iter_: int
    converged_: bool

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        n_threads: int | None = None,
        random_state: RandomState = None,
        verbose: int = 0,
        callback: Callable[[Step], object] | None = None,
        algorithm: str = "lloyd",
        copy_x: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.n_threads = n_threads
        self.random_state = random_state
        self.verbose = verbose
        self.callback = callback
        self.algorithm = algorithm
        self.copy_x = copy_x

    @classmethod
    def from_centers(cls, centers: Any, **params: Any) -> Self:
        """Return a model that predicts with these centres, and whose `fit` starts from them.

        Examples
        --------
        >>> KMeans.from_centers([[0, 0], [9, 9]]).predict([[8, 7]]).tolist()
        [1]
        """
        table = Table(centers, "centers")
        start = check_centers(centers, "centers", params.get("n_clusters"))
        start = start.astype(table.float_type)
        model = cls(**{"n_clusters": len(start), "init": start, **params})
        model._publish(table.shape[1], table.feature_names(), cluster_centers_=start.copy())
        return model

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of X, an array-like or frame of shape (n, d). `y` is ignored."""
        table = Table(X)
        names = table.feature_names()
        k = check_n_clusters(self.n_clusters, table)
        check_choice(self.algorithm, "algorithm", ("lloyd", "elkan"))
        check_choice(self.copy_x, "copy_x", (True, False))
        engine = Engine(
            table, check_weights(sample_weight, table), k, check_threads(self.n_threads)
        )
        centers, labels, sizes, inertia, n_iter, n_empty, converged = engine.fit(
            init=self._start(table, k),
            trials=default_trials(k),
            n_init=self._restarts(),
            max_iter=check_integer(self.max_iter, "max_iter"),
            tol=check_tolerance(self.tol, "tol"),
            report=self._reporter(table),
            detailed=self.callback is not None,
            seed=check_seed(self.random_state),
        )
        if n_empty:
            cause = "X has too few distinct rows of positive weight"
            warnings.warn(
                f"Only {k - n_empty} of the {k} clusters have rows: "
                + (f"{cause}." if converged else f"the fit was cut short, or {cause}."),
                _sklearn.exception("ConvergenceWarning"),
                stacklevel=2,
            )
        self._publish(
            table.shape[1],
            names,
            cluster_centers_=centers,
            labels_=labels,
            cluster_sizes_=sizes,
            inertia_=inertia,
            n_iter_=n_iter,
            converged_=converged,
        )
        return self

    def _start(self, table: Table, k: int) -> str | Callable[[int], Array]:
        """Return the name of a start, or a function from a seed to the centres."""
        init = self.init
        if isinstance(init, str):
            check_choice(init, "init", INIT_NAMES)
            return init
        if not callable(init):
            centers = _round_start(init, "init", table, k)
            return lambda seed: centers

        def call(seed: int) -> Array:
            table.check_finite()
            generator = np.random.RandomState([seed >> 32, seed & 0xFFFFFFFF])
            centers = init(table.read_only(), k, random_state=generator)
            return _round_start(centers, "The result of init", table, k)

        return call

    def _restarts(self) -> int:
        named = isinstance(self.init, str)
        if isinstance(self.n_init, str):
            check_choice(self.n_init, "n_init, unless an integer,", ("auto",))
            return 10 if (self.init != "k-means++" if named else callable(self.init)) else 1
        n_init = check_integer(self.n_init, "n_init")
        if n_init == 1 or named or callable(self.init):
            return n_init
        warnings.warn(
            f"n_init={n_init} has no effect, as every run would start from the same init.",
            RuntimeWarning,
            stacklevel=3,
        )
        return 1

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


def _round_start(centers: Any, name: str, table: Table, k: int) -> Array:
    """Round a start to the centres' dtype, since an empty cluster may keep it."""
    start = check_centers(centers, name, k, table.shape[1])
    if table.float_type is np.float64:
        return start
    if np.abs(start).max() > np.finfo(np.float32).max:
        raise ValueError(f"{name} has values too large for the float32 centres of this X.")
    return start.astype(np.float32).astype(np.float64)


def k_means(
    X: Any,
    n_clusters: int,
    *,
    sample_weight: Any = None,
    return_n_iter: bool = False,
    **params: Any,
) -> tuple[Array, Array, float] | tuple[Array, Array, float, int]:
    """Fit `KMeans(n_clusters, **params)`, and return its centres, labels and inertia.

    With `return_n_iter`, the number of iterations follows.

    Examples
    --------
    >>> centers, labels, inertia = k_means([[0], [1], [4], [5]], 2, random_state=0)
    >>> inertia
    1.0
    """
    model = KMeans(n_clusters, **params).fit(X, sample_weight=sample_weight)
    results = model.cluster_centers_, model.labels_, model.inertia_
    return (*results, model.n_iter_) if return_n_iter else results
