"""Prints the time per iteration for ten times the rows, with both sizes beyond the caches."""

import timeit

import numpy as np
from inputs import mixture, random_start

from ckmeans import KMeans

ITERATIONS = 10


def seconds_per_iteration(X, start):
    model = KMeans(len(start), init=start, max_iter=ITERATIONS, tol=0)
    return min(timeit.repeat(lambda: model.fit(X), number=1, repeat=3)) / model.n_iter_


def main():
    print("| n x d | k | ms per iteration | With ten times the rows | Ratio |\n" + "|---" * 5 + "|")
    for n, d, k in [(2_000_000, 32, 64), (5_000_000, 4, 16)]:
        X = mixture(n, d, k)
        start = random_start(X, k)
        # Copies of the rows make the same iterations.
        few, many = (seconds_per_iteration(np.tile(X, (c, 1)), start) for c in (1, 10))
        print(f"| {n:,} x {d} | {k} | {1000 * few:.1f} | {1000 * many:.0f} | {many / few:.1f} |")


if __name__ == "__main__":
    main()
