"""Beside libraries that bring an OpenMP runtime of their own.

Two runtimes in a process can abort it, hang it or mix up their threads, and which is loaded first
matters. benchmarks/neighbors.py measures what they cost each other in time.
"""

import os
from importlib.util import find_spec

import numpy as np
import pytest

from ckmeans import KMeans

WORK = {
    "sklearn.cluster": "sklearn.cluster.KMeans(20, max_iter=3).fit(X)",
    "faiss": "faiss.Kmeans(8, 20, niter=3).train(X)",
    "torch": "torch.cdist(torch.from_numpy(X), torch.from_numpy(X[:20])).argmin(1)",
}


@pytest.mark.parametrize("first", [True, False], ids=["ckmeans first", "ckmeans last"])
@pytest.mark.parametrize("neighbor", WORK)
def test_taking_turns(neighbor, first, run_python):
    if not find_spec(neighbor.partition(".")[0]):
        pytest.skip(f"needs {neighbor}")
    imports = f"ckmeans, {neighbor}" if first else f"{neighbor}, ckmeans"
    printed = run_python(f"""
        import multiprocessing, os
        os.environ.pop("KMP_DUPLICATE_LIB_OK", None)
        import {imports}
        import numpy as np
        X = np.random.default_rng(0).random((50_000, 8), np.float32)
        def fit():
            return ckmeans.KMeans(20, max_iter=3, random_state=0, n_threads=2).fit(X).inertia_
        for _ in range(2):
            {WORK[neighbor]}
            print(fit())
        if {os.name == "posix"}:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(pool.apply_async(fit).get(timeout=60))
    """)
    X = np.random.default_rng(0).random((50_000, 8), np.float32)
    alone = KMeans(20, max_iter=3, random_state=0).fit(X).inertia_
    assert set(map(float, printed.split())) == {alone}
