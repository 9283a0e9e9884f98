"""A case's data: written once, and read by each library's process."""

import pickle
import time
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy.sparse
from inputs import mixture, random_start

BLOCK_VALUES = 1 << 22
POOL_VALUES = 1 << 25
OFFSETS = {"float16": 100, "float32": 1e4, "float64": 1e9}


def blocks(n, d):
    step = max(1, BLOCK_VALUES // d)
    return (slice(first, min(first + step, n)) for first in range(0, n, step))


def write(case, folder):
    source, rng = _source(case), case.rng("mask")
    parts = (_convert(source(rows), case) for rows in blocks(case.n, case.d))
    if case.layout == "sparse":
        density = max(1 / case.d, 10 ** rng.uniform(-3, -0.5))
        masked = (part * (rng.random(part.shape, np.float32) < density) for part in parts)
        X = scipy.sparse.vstack([scipy.sparse.csr_matrix(part) for part in masked], "csr")
        X = X[np.argsort(X[:, 0].toarray()[:, 0])] if case.kind == "sorted" else X
        Path(folder, "X.pickle").write_bytes(pickle.dumps(X))
        return
    X = np.empty((case.n, case.d), case.dtype)
    for rows, part in zip(blocks(case.n, case.d), parts, strict=True):
        X[rows] = part
    np.save(Path(folder, "X.npy"), X[np.argsort(X[:, 0])] if case.kind == "sorted" else X)


def _source(case):
    """Return a function from a slice of rows to their values, which spread by about 1."""
    rng, d = case.rng("values"), case.d

    def normal(rows, d=d):
        return rng.standard_normal((rows.stop - rows.start, d), np.float32)

    if case.kind == "uniform":
        return lambda rows: 4 * rng.random((rows.stop - rows.start, d), np.float32) - 2
    if case.kind == "heavy-tailed":  # Student's t, with two degrees of freedom
        return lambda rows: normal(rows) / np.sqrt((normal(rows, 2) ** 2).mean(1, keepdims=True))
    distinct = max(2, case.n // case.pick(3, 30, 300)) if case.kind == "duplicates" else case.n
    pool = mixture(min(distinct, POOL_VALUES // d), d, case.k, rng)
    pool /= pool.std()
    if len(pool) == case.n:
        return lambda rows: pool[rows]

    def from_pool(rows):
        drawn = pool[rng.integers(len(pool), size=rows.stop - rows.start)]
        return drawn if case.kind == "duplicates" else drawn + normal(rows) / 2

    return from_pool


def _convert(values, case):
    dtype, is_far = np.dtype(case.dtype), case.kind == "far-offset"
    if dtype.kind == "b":
        return values > 0
    if dtype.kind == "f":
        return values.clip(-6e4, 6e4).astype(dtype) + is_far * OFFSETS[case.dtype]
    high = min(np.iinfo(dtype).max, 1 << 40)
    scale = min(high / 8, 1000) / (4 if is_far else 1)
    offset = 0.75 * high if is_far else 4 * scale * (dtype.kind == "u")
    return (values.astype(float) * scale + offset).clip(np.iinfo(dtype).min, high).astype(dtype)


class Task:
    """Everything that a job may need. It has the fields of its case too."""

    def __init__(self, case, folder):
        self.case, self.folder = case, Path(folder)
        vars(self).update(case._asdict())
        if case.layout == "sparse":
            self.stored = pickle.loads((self.folder / "X.pickle").read_bytes())
        else:
            self.stored = np.load(self.folder / "X.npy", mmap_mode="r")
        self.metric = "cosine" if case.cosine else "euclidean"
        self.float_type = np.float32 if case.dtype in ("float16", "float32") else np.float64
        self.w = case.rng("weights").uniform(0.1, 2, case.n) if case.weights else None

    def forget(self):
        """Wait for a Dask cluster to drop the last result, which it would hand out again."""
        for _ in range(100 if hasattr(self, "client") else 0):
            if len(self.client.cluster.scheduler.tasks) <= self.n_chunks:
                return
            time.sleep(0.002)

    @property
    def x_bytes(self):
        X = self.stored
        return X.data.nbytes + X.indices.nbytes if self.layout == "sparse" else X.nbytes

    @cached_property
    def X(self):
        X = self.stored
        if self.layout == "mapped":
            X.max()  # Its pages count as resident, so they must be so before the call.
        if self.layout in ("mapped", "sparse"):
            return X
        if self.layout == "pandas":
            import pandas

            columns = {f"x{t}": column.copy() for t, column in enumerate(np.asfortranarray(X).T)}
            return pandas.DataFrame(columns, copy=False)
        if self.layout == "sliced":
            down, across = self.case.pick((2, 1), (1, 2))
            view = np.zeros((self.n * down, self.d * across), X.dtype)[::down, ::across]
            view[...] = X
            return view
        return np.array(X, order=self.layout[0])

    @cached_property
    def start(self):
        """Random rows. For the cosine metric they have unit length."""
        rows = np.array(random_start(self.stored, self.k, self.case.rng("start")), float)
        if self.cosine:
            rows[~rows.any(axis=1)] = 1
            rows = unit(rows)
        return rows.astype(self.float_type)

    @cached_property
    def labels(self):
        """Random, and each of the k is in use."""
        return self.case.rng("labels").permutation(self.n) % self.k

    @property
    def iterations(self):
        """Fewer for large cases, to keep a sweep short."""
        return int(np.clip(2e10 // (self.n * (self.d + 8) * (self.k + 8)), 3, 20))

    def rows(self, which):
        """Return them as the metric sees them, dense and in float64."""
        rows = self.stored[which]
        rows = np.array(rows.toarray() if self.layout == "sparse" else rows, float)
        return unit(rows) if self.cosine else rows


def unit(rows):
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
