"""Prints the mean inertia of fits seeded from a sample, relative to seeding from all rows."""

import numpy as np
from inputs import TEN_SHAPES, Shape, mixture_shape

from ckmeans import KMeans, kmeans_plusplus

SEEDS = range(50)


def heavy_tails():
    return np.random.default_rng(0).standard_t(2.5, (50_000, 4))


def blobs():
    """Well separated, and of very unequal sizes."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, 201) ** 1.5
    labels = rng.choice(200, 50_000, p=shares / shares.sum())
    return 30 * rng.standard_normal((200, 8))[labels] + rng.standard_normal((50_000, 8))


SHAPES = [
    TEN_SHAPES[0],
    mixture_shape(100_000, 2, 100),
    mixture_shape(100_000, 16, 8),
    mixture_shape(50_000, 32, 64),
    mixture_shape(25_000, 8, 200),
    Shape("heavy tails", heavy_tails, 50),
    Shape("unequal blobs", blobs, 200),
]

if __name__ == "__main__":
    print("| Input | n x d | k | Inertia | Standard error |\n|---|---|---|---|---|")
    for name, load, k in SHAPES:
        X = load()
        sampled = np.array(
            [KMeans(k, refine=False, random_state=seed).fit(X).inertia_ for seed in SEEDS]
        )
        starts = (kmeans_plusplus(X, k, random_state=seed)[0] for seed in SEEDS)
        full = np.array([KMeans(k, refine=False, init=start).fit(X).inertia_ for start in starts])
        error = np.sqrt((sampled.var(ddof=1) + full.var(ddof=1)) / len(SEEDS)) / full.mean()
        gap = sampled.mean() / full.mean() - 1
        print(
            f"| {name} | {len(X):,} x {X.shape[1]} | {k} | {gap:+.2%} | {error:.2%} |",
            flush=True,
        )
