"""Data that are large beside the memory: samples, memory maps, 64-bit sizes, failed allocations."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_array_equal
from scipy import sparse

from ckmeans import KMeans

on_glibc = pytest.mark.skipif(
    platform.libc_ver()[0] != "glibc" or "LD_PRELOAD" in os.environ,
    reason="needs glibc's own allocator",
)


@pytest.fixture
def shim(tmp_path):
    def build(name):
        if not shutil.which("cc"):
            pytest.skip("needs a C compiler")
        source, library = Path(__file__).parent / "shims" / f"{name}.c", tmp_path / f"{name}.so"
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
        return str(library)

    return build


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("size", [50, 9000])
def test_max_samples_trains_on_a_part_and_labels_the_whole(size, form):
    X = samples.clustered(np.random.default_rng(0), 12_000, 5)
    weights, steps = np.arange(12_000) % 5, []
    X[weights == 0] += 1e6
    model = KMeans(6, max_samples=size, random_state=0, callback=steps.append)
    model.fit(form(X), sample_weight=weights)
    labels, distances = reference.nearest(X, model.cluster_centers_)
    assert {len(step.labels) for step in steps} == {size}
    assert np.abs(model.cluster_centers_).max() < 100
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.cluster_sizes_, np.bincount(labels))
    assert model.inertia_ == pytest.approx(weights @ distances, rel=1e-12)


def test_a_sample_takes_every_row_alike_and_keeps_its_weight():
    X, weights = np.eye(7), np.arange(1.0, 8)
    models = (KMeans(1, max_samples=3, random_state=seed) for seed in range(2000))
    centers = np.array(
        [model.fit(X, sample_weight=weights).cluster_centers_[0] for model in models]
    )
    taken = centers > 0
    assert (taken.sum(axis=1) == 3).all()
    assert np.abs(taken.mean(axis=0) - 3 / 7).max() < 0.04
    assert np.allclose(centers * (taken @ weights)[:, None], taken * weights)


def test_the_limits_of_max_samples():
    X = np.random.default_rng(0).random((100, 2))
    whole = KMeans(3, random_state=0).fit(X)
    assert KMeans(3, random_state=0, max_samples=10**12).fit(X).inertia_ == whole.inertia_
    with pytest.raises(ValueError, match="max_samples=2 is too few"):
        KMeans(3, max_samples=2).fit(X)
    with pytest.raises(TypeError, match="max_samples must be an integer"):
        KMeans(3, max_samples=0.5).fit(X)
    X[99, 1] = np.nan
    with pytest.raises(ValueError, match="NaN at row 99"):
        KMeans(3, max_samples=3, random_state=0).fit(X)


@on_glibc
@pytest.mark.memory
def test_more_elements_than_an_int32_counts():
    X = np.zeros((2**21 + 4096, 1024), np.uint8)
    X[-3000:, -1], X[-1000:, -2] = 200, 100
    model = KMeans(3, random_state=0).fit(X)
    assert X.size > 2**31
    assert model.inertia_ == 0
    assert model.cluster_sizes_[model.labels_[[0, -3000, -1]]].tolist() == [
        len(X) - 3000,
        2000,
        1000,
    ]


@on_glibc
@pytest.mark.memory
def test_a_map_of_4_gb_in_500_mb(run_python):
    code = """
        import resource, numpy as np, ckmeans
        X = np.memmap("X", np.float32, "w+", shape=(8_400_000, 128))  # mostly a hole in the file
        X[-3000:, 0], X[-1000:, 1], X[:5000, 2] = 9, 9, np.tile([1, -1], 2500)
        X = np.memmap("X", np.float32, "r", shape=X.shape)
        resource.setrlimit(resource.RLIMIT_DATA, (500_000_000, 500_000_000))
        model = ckmeans.KMeans(3, random_state=0).fit(X)
        print(sorted(model.cluster_sizes_.tolist()), model.inertia_)
        try:
            ckmeans.KMeans(100_000, init="random").fit(X)
        except MemoryError:
            print("refused")
    """
    assert run_python(code, OPENBLAS_NUM_THREADS="1") == "[1000, 2000, 8397000] 5000.0\nrefused"


@on_glibc
@pytest.mark.memory
def test_passes_over_a_map_are_few_and_ascend(shim, run_python):
    """A read that goes back by more than a slab of rows counts as a new pass."""
    code = f"""
        import ctypes, mmap, numpy as np, ckmeans
        rng = np.random.default_rng(0)
        rows = rng.standard_normal((300_000, 128), np.float32)
        rows[:, :8] += 30 * rng.standard_normal((8, 8))[rng.integers(8, size=len(rows))]
        rows.tofile("X")
        X = np.memmap("X", np.float32, "r", shape=rows.shape)
        log = np.full(2_000_000, -1)
        cached = X.nbytes // mmap.PAGESIZE // 8
        arguments = X.ctypes.data, X.nbytes, cached, log.ctypes.data, len(log)
        ctypes.CDLL({shim("paging")!r}).watch(*map(ctypes.c_int64, arguments))
        def passes(*step):
            print(1 + np.count_nonzero(np.diff(log[log >= 0]) * mmap.PAGESIZE < -(8 << 20)))
        model = ckmeans.KMeans(8, random_state=0, n_threads=1, callback=passes).fit(X)
        passes()
        same = ckmeans.KMeans(8, random_state=0).fit(rows)
        assert (model.cluster_centers_ == same.cluster_centers_).all()
    """
    counts = np.array(run_python(code).split(), int)
    assert counts[0] <= 7  # the start, the first labels and one iteration
    assert np.diff(counts[:-1]).max(initial=0) <= 2  # the callback's inertia takes one
    assert counts[-1] - counts[-2] <= 5  # refining


@on_glibc
@pytest.mark.memory
@pytest.mark.parametrize(
    "call",
    [
        "KMeans(5, n_init=2, max_samples=900, random_state=0, refine=0.1).fit(X).transform(X)",
        "KMeans(2, metric='cosine', random_state=0, refine=0.01).fit(many).score(many)",
        "KMeans(3, random_state=0, metric='cosine', refine=0.1).fit(S).transform(S)",
        "KMeans(3, init='random-partition', n_init=1, refine=1, random_state=0).fit(X[:, :1])",
        "SeededKMeans(4, random_state=0).fit(X[:200], [0] + [-1] * 199)",
        "MiniBatchKMeans(4, tol=1, init=X[[0] * 4], random_state=0).fit(X).partial_fit(S)",
        "assign(S, X[:9], n_nearest=3), metrics.davies_bouldin_score(X, X[:, 0] > 0.5)",
        "[metrics.silhouette_score(rows, X[:, 0] > 0.5) for rows in (X, S)]",
    ],
)
def test_every_failed_allocation_raises(call, shim, run_python):
    code = f"""
        import ctypes, itertools, numpy as np, scipy.sparse
        from ckmeans import *
        many = np.random.default_rng(0).random((41_000, 4))
        X, S = many[:1000], scipy.sparse.csr_array(many[:1000])
        countdown = ctypes.c_int.in_dll(ctypes.CDLL(None), "countdown")
        for n in itertools.count(1):
            countdown.value = n
            try:
                {call}
            except MemoryError:
                continue
            print(n, countdown.value)
            break
    """
    tried, unspent = map(int, run_python(code, LD_PRELOAD=shim("failing")).split())
    assert tried > 10
    assert unspent == 1  # The last call needed one allocation fewer than would have failed.


@pytest.mark.parametrize("seed", range(10))
def test_refining_a_sample_is_no_worse_for_the_whole(seed):
    X = np.random.default_rng(0).standard_normal((2000, 5))
    model = KMeans(10, max_samples=200, random_state=seed)
    assert model.fit(X).inertia_ <= model.set_params(refine=False).fit(X).inertia_


def test_clusters_that_a_sample_leaves_empty_are_filled():
    X = np.r_[np.arange(20.0), np.zeros(10_000)][:, None]
    assert KMeans(5, max_samples=100, random_state=0).fit(X).cluster_sizes_.all()
