"""Seeded inputs that are hard on one part of the engine or another."""

from functools import partial

import numpy as np
from scipy import sparse

DTYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()
PATHS = "plain floats direct measured shorts bytes narrow nearby groups".split()


def clustered(rng, n, d):
    return 2 * rng.standard_normal((12, d))[rng.integers(12, size=n)] + rng.standard_normal((n, d))


def uniform(rng, n, d):
    return rng.random((n, d))


def ties(rng, n, d):
    return rng.integers(3, size=(n, d)).astype(float)


def near_ties(rng, n, d):
    return ties(rng, n, d) + rng.standard_normal((n, d)) * 10.0 ** rng.integers(-15, -5)


def heavy_tails(rng, n, d):
    return rng.standard_cauchy((n, d)) ** 3


def one_dominant_feature(rng, n, d):
    X = rng.standard_normal((n, d))
    X[:, rng.integers(d)] *= 1e3
    return X


def low_rank(rng, n, d):
    return clustered(rng, n, 5) @ rng.standard_normal((5, d)) + 0.01 * uniform(rng, n, d)


def offset(rng, n, d):
    return clustered(rng, n, d) + 10.0 ** rng.integers(3, 13)


def far_groups(rng, n, d):
    return clustered(rng, n, d) + rng.integers(-1, 2, size=(n, 1)) * 1e6


def scaled(rng, n, d):
    return clustered(rng, n, d) * 10.0 ** rng.integers(-30, 30)


def sentinels(rng, n, d):
    X = clustered(rng, n, d)
    X[rng.integers(n, size=3), rng.integers(d, size=3)] = 10.0 ** rng.uniform(5, 36, size=3)
    return X


def duplicates(rng, n, d):
    return clustered(rng, 9, d)[rng.integers(9, size=n)]


KINDS = [
    clustered,
    uniform,
    ties,
    near_ties,
    heavy_tails,
    one_dominant_feature,
    low_rank,
    offset,
    far_groups,
    scaled,
    sentinels,
    duplicates,
]


def _unaligned(X):
    out = np.empty(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    out[...] = X
    return out


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "every third column": lambda X: np.repeat(X, 3, axis=1)[:, ::3],
    "reversed rows": lambda X: X[::-1].copy()[::-1],
    "reversed columns": lambda X: X[:, ::-1].copy()[:, ::-1],
    "other byte order": lambda X: X.astype(X.dtype.newbyteorder()),
    "unaligned": _unaligned,
}


def pick(rng, options):
    return options[rng.integers(len(options))]


def of_dtype(rng, n, d, dtype):
    """Values from the whole range of an integer type, or of moderate size."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return clustered(rng, n, d).astype(dtype)
    if dtype.kind == "b":
        return rng.random((n, d)) < 0.5
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (n, d), dtype, endpoint=True)


def problem(seed):
    """Return X, starting centres and weights, with sizes on and off the tiles' edges."""
    rng = np.random.default_rng(seed)
    d = pick(rng, [1, 2, 3, 4, 7, 8, 9, 16, 31, 65, 128, 129, 263, 1000])
    n = pick(rng, [1, 2, 15, 17, 63, 64, 65, 130, 257] + [700, 4097] * (d < 100))
    k = min(n, pick(rng, [1, 2, 3, 5, 7, 8, 13, 40, min(n, 130)]))
    if rng.random() < 0.25:
        X = of_dtype(rng, n, d, pick(rng, DTYPES))
    else:
        X = pick(rng, KINDS)(rng, n, d).astype(pick(rng, ["f4", "f8"]))
    start = X[rng.choice(n, k, replace=False)].astype(np.float64)
    if rng.random() < 0.2:
        start[rng.integers(k)] += 100 * np.abs(start).max() ** 0.9
    weights = pick(rng, [None, None, rng.random(n), rng.integers(3, size=n) + (np.arange(n) == 0)])
    return pick(rng, list(LAYOUTS.values()))(X), start, weights


def documents(rng, n, d, words=8):
    """Counts of words by Zipf's law, with some empty rows."""
    X = np.zeros((n, d))
    for row in X:
        np.add.at(row, rng.zipf(1.2, rng.poisson(words) * (rng.random() > 0.05)) % d, 1)
    return X


def scrambled(X, rng, repeats):
    """CSR with each row's columns in random order, stored zeros, and values split in halves."""
    rows, columns = np.nonzero((X != 0) | (rng.random(X.shape) < 0.02))
    values = X[rows, columns]
    if repeats:
        rows, columns, values = np.tile(rows, 2), np.tile(columns, 2), np.tile(values / 2, 2)
    order = np.lexsort([rng.random(len(rows)), rows])
    indptr = np.searchsorted(rows[order], np.arange(len(X) + 1))
    return sparse.csr_array((values[order], columns[order], indptr), X.shape)


def with_wide_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def sparse_problem(seed):
    """`problem` with most values zeroed. Return X as a matrix and as an array."""
    rng = np.random.default_rng([seed, 1])
    X, _, weights = problem(seed)
    X = X.astype(np.float32 if X.dtype.char == "e" else X.dtype.newbyteorder("="))
    X = X * (rng.random(X.shape) < pick(rng, [0.02, 0.2, 0.9]))
    if rng.random() < 0.2:
        X = documents(rng, *X.shape)
    X[0, 0] = X[0, 0] or 1
    k = min(len(X), pick(rng, [1, 2, 5, 9, 17, 40]))
    start = X[rng.choice(len(X), k, replace=False)].astype(np.float64)
    forms = [sparse.csr_array, sparse.csr_matrix, sparse.csc_array, with_wide_indices]
    forms += [partial(scrambled, rng=rng, repeats=r) for r in {False, X.dtype.kind == "f"}]
    return pick(rng, forms)(X), X, start, weights
