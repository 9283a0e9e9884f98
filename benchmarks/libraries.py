"""Each library's way of doing each job.

A job takes X and k centres, does any set-up that is not to be timed, and returns the call
to time. If that returns centres, the harness finds their inertia itself.
"""

import numpy as np


def _estimator(library):
    if library == "ckmeans":
        from ckmeans import KMeans
    elif library == "intelex":
        from sklearnex.cluster import KMeans
    else:
        from sklearn.cluster import KMeans
    return KMeans


def lloyd(library, X, start, max_iter=20, **params):
    """Iterate from the start, and label the rows."""
    k, d = start.shape
    if library == "faiss":
        import faiss

        def run():
            model = faiss.Kmeans(
                d, k, niter=max_iter, min_points_per_centroid=1, max_points_per_centroid=len(X)
            )
            model.train(X, init_centroids=start)
            model.index.search(X, 1)
            return model.centroids

        return run
    if library == "superkmeans":
        from superkmeans import SuperKMeans

        def run():  # It takes no start, and draws its own random rows.
            model = SuperKMeans(
                k,
                d,
                hierarchical=False,
                iters=max_iter,
                sampling_fraction=1.0,
                max_points_per_cluster=len(X),
                early_termination=False,
            )
            centers = model.train(X)
            model.assign_training_points(X, centers)
            return centers

        return run
    KMeans = _estimator(library)
    if library == "elkan":
        params["algorithm"] = "elkan"
    params |= {"init": start, "n_init": 1, "max_iter": max_iter, "tol": 0}
    return lambda: KMeans(k, **params).fit(X).cluster_centers_


def default_fit(library, X, start):
    KMeans = _estimator(library)
    return lambda: KMeans(len(start), random_state=0).fit(X).cluster_centers_


def predict(library, X, start, rows=None):
    queries = X[:rows]
    if library == "faiss":
        import faiss

        index = faiss.IndexFlatL2(start.shape[1])
        index.add(start)
        return lambda: index.search(queries, 1)
    model = _estimator(library)(len(start), init=start, n_init=1, max_iter=1).fit(start)
    return lambda: model.predict(queries)


def plusplus(library, X, start):
    """Each call takes the next seed."""
    if library == "ckmeans":
        from ckmeans import kmeans_plusplus
    else:
        from sklearn.cluster import kmeans_plusplus
    seeds = iter(range(1000))
    return lambda: kmeans_plusplus(X, len(start), random_state=next(seeds))[0]


def inertia(X, centers):
    """In float64, and without any of the libraries."""
    centers = centers.astype(np.float64)
    norms, total = (centers**2).sum(axis=1), 0.0
    for first in range(0, len(X), 4096):
        rows = X[first : first + 4096].astype(np.float64)
        total += (norms - 2 * rows @ centers.T).min(axis=1).sum() + (rows**2).sum()
    return total
