"""Prints what limits each shape, and how the time per iteration grows."""

import time
import timeit

import numpy as np
from inputs import TEN_SHAPES, random_start, uniform

import ckmeans
from ckmeans._config import default_threads
from ckmeans._core.bindings import Engine
from ckmeans._table import Table


def best_time(call):
    return min(timeit.repeat(call, number=1, repeat=5))


def machine_limits():
    """Return BLAS's float32 multiply-adds and bytes read per second, on all threads."""
    square, tall = uniform(3000, 3000), uniform(250_000, 1000)
    limits = (
        3000**3 / best_time(lambda: square @ square),
        tall.nbytes / best_time(lambda: tall @ square[0, :1000]),
    )
    time.sleep(1)  # BLAS's idle threads spin for a while.
    return limits


def timed_fit(X, k):
    """Return the seconds, those outside threaded loops, and the passes over X."""
    start = random_start(X, k).astype(np.float64)
    engine = Engine(Table(X), None, k, default_threads())
    began = time.perf_counter()
    n_iter = engine.fit(lambda seed: start, 1, 20, 0.0, 0)[0]["n_iter_"]
    seconds = time.perf_counter() - began
    return seconds, seconds - engine.parallel_seconds, n_iter + (n_iter == 20)


def limits_table():
    """Shares are of what an algorithm that skips nothing would need, so they can pass 100%."""
    arithmetic, memory = machine_limits()
    print(f"Limits: {2 * arithmetic / 1e9:.0f} GFLOPS in float32, {memory / 1e9:.0f} GB/s.\n")
    print(
        "| Input | n x d | k | Serial | Fit: arithmetic | memory | Predict: arithmetic | memory |"
    )
    print("|---" * 8 + "|")
    for shape in TEN_SHAPES:
        X = shape.load()
        seconds, serial, passes = min(timed_fit(X, shape.k) for _ in range(3))
        model = ckmeans.KMeans.from_centers(random_start(X, shape.k))
        shares = [serial / seconds]
        for each in (seconds / passes, best_time(lambda m=model, X=X: m.predict(X))):
            shares += [X.size * shape.k / each / arithmetic, X.nbytes / each / memory]
        cells = [f"{shares[0]:.1%}", *(f"{share:.0%}" for share in shares[1:])]
        print(f"| {shape.name} | {len(X):,} x {X.shape[1]} | {shape.k} |", " | ".join(cells), "|")


def growth_table():
    """Uniform rows, on which two iterations prune next to nothing."""
    print("\n| n x d | k | s per pass | ps per n k d |\n|---|---|---|---|")
    for n, d, k in [
        (250_000, 128, 4096),
        (1_000_000, 128, 4096),
        (250_000, 512, 4096),
        (250_000, 128, 16_384),
        (1_000_000, 128, 16_384),
    ]:
        X = uniform(n, d)
        began = time.perf_counter()
        ckmeans.KMeans(k, init=random_start(X, k), max_iter=2, tol=0).fit(X)
        each = (time.perf_counter() - began) / 3
        print(f"| {n:,} x {d} | {k:,} | {each:.2f} | {each / (n * k * d) * 1e12:.2f} |")


if __name__ == "__main__":
    limits_table()
    growth_table()
