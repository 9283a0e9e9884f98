"""How ckmeans behaves in a process: imports, settings, forks, signals and threads."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ckmeans
from ckmeans._config import cpu_quota

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def test_nothing_heavy_is_imported(run_python):
    assert (
        run_python("""
        import sys, ckmeans
        ckmeans.KMeans(2).fit([[0], [1], [5]]).transform([[2]])
        print(sorted(sys.modules.keys() & {"sklearn", "scipy", "pandas", "polars"}))
    """)
        == "[]"
    )


def test_ckmeans_isa_caps_the_instruction_set(run_python):
    def in_use(cap):
        config = run_python("import ckmeans; ckmeans.show_config()", CKMEANS_ISA=cap)
        return config.partition("instruction set")[2].split()[0].rstrip(",")

    arm = platform.machine().lower() in ("aarch64", "arm64")
    assert in_use("portable") == "portable"
    assert in_use("neon") == ("neon" if arm else "portable")
    assert in_use("avx2") == ("avx2" if in_use("").startswith("avx") else "portable")
    with pytest.raises(AssertionError, match="CKMEANS_ISA must be"):
        in_use("sse")


def test_omp_num_threads_sets_the_default(run_python):
    config = run_python("import ckmeans; ckmeans.show_config()", OMP_NUM_THREADS="1")
    assert config.split()[-2:] == ["threads", "1"]
    assert ckmeans.__version__ in config


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, None),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ({}, None),
    ],
)
def test_cgroup_quota(files, cores, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(str(tmp_path)) == cores


@posix
def test_fit_in_a_forked_child(run_python):
    assert (
        run_python("""
        import multiprocessing, numpy as np, ckmeans
        X = np.random.default_rng(0).random((50_000, 4))
        def fit():
            return ckmeans.KMeans(20, max_iter=5, random_state=0, n_threads=2).fit(X).inertia_
        before = fit()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(before == pool.apply_async(fit).get(timeout=60) == fit())
    """)
        == "True"
    )


@posix
@pytest.mark.parametrize(
    "call",
    [
        "KMeans(30_000, init=X[:30_000], tol=0).fit(X)",
        "KMeans(30_000).fit(X)",
        "KMeans(3, n_init=10**12).fit(X[:20])",
        "assign(X, X)",
    ],
)
def test_ctrl_c_ends_a_call_that_would_take_minutes(call, run_python):
    """benchmarks/interrupt.py measures how soon."""
    assert (
        run_python(f"""
        import signal, traceback, numpy as np
        from ckmeans import KMeans, assign
        X = np.random.default_rng(0).random((1_000_000, 32), np.float32)
        def interrupt(number, frame):
            raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            {call}
        except KeyboardInterrupt:
            print("_interrupted" in traceback.format_exc())  # inside the engine
    """)
        == "True"
    )


def test_fits_from_several_python_threads():
    X = np.random.default_rng(0).random((20_000, 4))

    def fit(seed):
        return ckmeans.KMeans(20, max_iter=10, random_state=seed).fit(X).inertia_

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(8))) == list(map(fit, range(8)))


@pytest.mark.skipif(platform.system() != "Linux", reason="needs RLIMIT_AS to be enforced")
def test_a_failed_allocation_raises_memory_error(run_python):
    assert "working memory" in run_python("""
        import resource, numpy as np, ckmeans
        X = np.broadcast_to(np.uint8(1), (300_000_000, 1))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2_000_000_000,) * 2)
        try:
            ckmeans.KMeans(2, n_threads=1).fit(X)
        except MemoryError as error:
            print(error)
    """)
