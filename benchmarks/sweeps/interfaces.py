"""Jobs through the C API and through Dask."""

import logging
import sys
from functools import partial
from pathlib import Path

import numpy as np

from . import checks, fits, queries
from .cases import Job, has_small_table, is_dense
from .fits import BOTH, LLOYD


def through_c(own, peer):
    """`own` takes the tests' ctypes client and a task, and `peer` is the job in Python."""

    def prepare(library, task):
        if library != "ckmeans":
            return peer(library, task)
        sys.path.append(str(Path(__file__).parents[2] / "tests"))
        import capi_client

        return own(capi_client, task)

    return prepare


def c_seed(c, task):
    return partial(c.seed, task.X, task.k, task.w, metric=task.metric)


def c_fit(c, task):
    options = {"start": task.start, "max_iter": task.iterations, "tol": 0, "metric": task.metric}
    fit = partial(c.fit, task.X, task.k, task.w, **options)

    def run():
        result = fit()
        return result.kept.centers, result.kept.labels, result.inertia

    return run


def c_assign(c, task, packed=False):
    """The structs are built beforehand: ctypes takes longer over that than a small call does."""
    name, X, centers = "assign", c.matrix(task.X), c.matrix(task.start)
    if packed:
        name, centers = "assign_packed", c.Packed(task.start, task.X, metric=task.metric).handle
    options = c.options(task.metric)

    def run():
        labels, distances = np.empty(task.n, np.int32), np.empty(task.n)
        c.call(name, X, centers, 1, options, labels, distances)
        return labels, distances

    return run


def c_step(c, task):
    """One iteration, as two halves that are merged."""
    half, start = task.n // 2, task.start
    top, bottom = task.X[:half], task.X[half:]

    def run():
        labels = np.full(task.n, -1, np.int32)
        summary = c.step(top, start, labels=labels[:half])
        c.call("merge", summary, c.step(bottom, start, labels=labels[half:], first_row=half))
        return summary.kept.means, labels, summary.inertia

    return run


def plain_step(library, task):
    from scipy.sparse import csr_matrix

    X, start = task.X, task.start

    def run():
        rows = X.astype(task.float_type, copy=False)
        labels = ((start**2).sum(axis=1) - 2 * (rows @ start.T)).argmin(axis=1)
        return csr_matrix((np.ones(task.n), (labels, np.arange(task.n)))) @ rows

    return run


def check_step(task, result):
    means, labels, inertia = result
    checks.clustering(task, task.start, labels, inertia)
    checks.update(task, means, labels)


def suits_c(case):
    return case.layout != "pandas" and case.dtype != "bool"


def chunked(task):
    """Return X in 2 to 16 chunks. Half of the cases run on a cluster within the process."""
    import dask
    import dask.array

    dask.config.set(num_workers=task.threads)
    size = -(-task.n // task.case.pick(2, 5, 16))
    if task.case.layout == "pandas":
        import dask.dataframe

        X = dask.dataframe.from_pandas(task.X, chunksize=size)
    else:
        X = dask.array.from_array(task.X, (size, -1), name=False)
    if task.case.pick(False, True):
        from distributed import Client

        local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
        workers = {"n_workers": 1, "threads_per_worker": task.threads, "processes": False}
        task.client = Client(silence_logs=logging.CRITICAL, **local, **workers)
        X = computed(task, X)
        task.n_chunks = X.npartitions
    return X


def computed(task, result):
    """Leave the chunks where they are. Joining them would hold the result twice."""
    if not hasattr(result, "persist"):
        return result
    result = result.persist()
    if hasattr(task, "client"):
        from distributed import wait

        wait(result)
    return result


def dask_model(library, task, **params):
    if library == "ckmeans":
        from ckmeans import KMeans
    else:
        from dask_ml.cluster import KMeans
    return KMeans(task.k, **params)


def dask_fit(library, task):
    X = chunked(task)
    model = dask_model(library, task, init=task.start, max_iter=task.iterations, tol=0)

    def run():
        model.fit(X)
        return model.cluster_centers_, computed(task, model.labels_), model.inertia_

    return run


def dask_method(library, task, name):
    """dask-ml has no scores, so there its search for the nearest centre stands in."""
    X, model = chunked(task), dask_model(library, task)
    if library == "ckmeans":
        model = model.from_centers(task.start)
    elif "score" in name:
        from dask_ml.metrics import pairwise_distances_argmin_min

        def search():
            rows = X.to_dask_array(lengths=True) if task.case.layout == "pandas" else X
            return computed(task, pairwise_distances_argmin_min(rows, task.start)[1])

        return search
    else:
        model.cluster_centers_ = task.start
    return lambda: computed(task, getattr(model, name)(X))


def check_triple(task, result):
    checks.clustering(task, *map(np.asarray, result))


def check_joined(task, result, check):
    check(task, np.asarray(result))


JOBS = {
    "C seed": Job(through_c(c_seed, fits.plusplus), checks.chosen_rows, "sklearn", BOTH, suits_c),
    "C fit": Job(through_c(c_fit, fits.lloyd), check_triple, LLOYD, BOTH, suits_c),
    **{
        name: Job(
            through_c(own, queries.search), checks.assignment, "faiss sklearn", "cosine", suits_c
        )
        for name, own in [
            ("C assign", c_assign),
            ("C assign_packed", partial(c_assign, packed=True)),
        ]
    },
    "C step, merge": Job(
        through_c(c_step, plain_step),
        check_step,
        "numpy",
        allows=lambda case: suits_c(case) and has_small_table(case),
    ),
    "Dask fit": Job(dask_fit, check_triple, "dask-ml", allows=is_dense, share=2),
    **{
        f"Dask {name}": Job(
            partial(dask_method, name=name),
            partial(check_joined, check=check),
            "dask-ml",
            allows=lambda case: is_dense(case) and has_small_table(case),
        )
        for name, check in [
            ("predict", checks.nearest),
            ("transform", checks.transform),
            ("score", checks.score),
            ("score_samples", checks.score_samples),
        ]
    },
}
