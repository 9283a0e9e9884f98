"""Compares KMedoids with kmedoids, and FuzzyCMeans with scikit-fuzzy.

Usage: python benchmarks/variants.py [medoids] [loss] [sampled] [large] [fuzzy]
"""

import sys
import warnings

import harness
import numpy as np
from inputs import mixture, random_start, uniform

SEEDS = range(8)
ITERATIONS = 10


def medoids(library, X, start, rows=None, **params):
    """Each call takes the next seed, and returns the loss."""
    X, k, seeds = X[:rows], len(start), iter(range(1000))
    if library == "ckmeans":
        from ckmeans import KMedoids

        return lambda: KMedoids(k, random_state=next(seeds), **params).fit(X).inertia_
    from kmedoids import fasterpam
    from sklearn.metrics import pairwise_distances

    return lambda: fasterpam(pairwise_distances(X, **params), k, random_state=next(seeds)).loss


def fuzzy(library, X, start, m):
    """Both sides make the same updates, and end with all memberships."""
    k = len(start)
    if library == "ckmeans":
        from ckmeans import FuzzyCMeans

        model = FuzzyCMeans(k, m=m, init=start, max_iter=ITERATIONS, tol=0)
        return lambda: model.fit(X).cluster_centers_
    from scipy.spatial.distance import cdist
    from skfuzzy import cmeans

    u = np.maximum(cdist(start, X), 1e-30) ** (-2 / (m - 1))
    u /= u.sum(axis=0)
    return lambda: cmeans(X.T, k, m, 0, ITERATIONS, init=u)[0]


def race(title, job, X, k, peer, peer_options=None, **options):
    entries = {"ckmeans": ("ckmeans", {}), peer: (peer, peer_options or {})}
    ours, theirs = harness.compare(job, entries, X, random_start(X, k), **options).values()
    print(
        f"{title}: {ours.seconds:.3f} s, {peer} {theirs.seconds:.3f} s,"
        f" {theirs.seconds / ours.seconds:.1f} times as fast",
        flush=True,
    )


def mean_loss(library, X, k, **params):
    run = medoids(library, X, X[:k], **params)
    return np.mean([run() for _ in SEEDS])


def time_medoids():
    race("10,000 x 32, k 10", medoids, mixture(10_000, 32, 10), 10, "kmedoids")


def compare_loss():
    for name, X in ("mixture", mixture(10_000, 32, 10)), ("uniform", uniform(10_000, 32)):
        gap = mean_loss("ckmeans", X, 10) / mean_loss("kmedoids", X, 10) - 1
        print(f"{name} 10,000 x 32, k 10: mean loss {gap:+.3%} against kmedoids", flush=True)


def compare_sampled():
    for name, X, k in [
        ("mixture", mixture(20_000, 32, 10), 10),
        ("uniform", uniform(20_000, 16), 20),
        ("mixture", mixture(20_000, 2, 50), 50),
    ]:
        sampled, full = (mean_loss("ckmeans", X, k, method=way) for way in ("sampled", "full"))
        print(f"{name} 20,000 x {X.shape[1]}, k {k}: sampled {sampled / full - 1:+.3%}", flush=True)


def time_large():
    X, title = mixture(1_000_000, 16, 20), "1M x 16, k 20, against 20,000 rows"
    race(title, medoids, X, 20, "kmedoids", {"rows": 20_000})


def time_fuzzy():
    X = mixture(100_000, 16, 10)
    for m in 2, 1.5:
        race(f"100k x 16, k 10, m {m}", fuzzy, X, 10, "scikit-fuzzy", m=m)
        ours, theirs = (fuzzy(side, X, random_start(X, 10), m)() for side in ("ckmeans", "peer"))
        print(f"  centres differ by {np.linalg.norm(ours - theirs) / np.linalg.norm(theirs):.1e}")


PARTS = {
    "medoids": time_medoids,
    "loss": compare_loss,
    "sampled": compare_sampled,
    "large": time_large,
    "fuzzy": time_fuzzy,
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".* have merged")  # as they do in scikit-fuzzy
    harness.in_worker(harness.describe_machine)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
