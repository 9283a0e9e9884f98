"""ckmeans takes only the threads that it is allowed, and may be called from any."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ckmeans import KMeans, MiniBatchKMeans
from ckmeans._config import cpu_quota, default_threads

X = np.random.default_rng(0).random((20_000, 4))

linux = pytest.mark.skipif(platform.system() != "Linux", reason="counts threads in /proc")
several = pytest.mark.skipif(default_threads() == 1, reason="has only one thread to begin with")


def inertia(seed, estimator=KMeans):
    return estimator(20, max_iter=10, random_state=seed).fit(X).inertia_


@pytest.fixture
def threads_of_a_fit(run_python):
    """Count a default fit's threads in a new process. OpenMP keeps them afterwards."""

    def count(before="", after="", **environment):
        code = f"""
            import os, numpy as np
            {before}
            import ckmeans
            {after}
            others = len(os.listdir("/proc/self/task")) - 1
            ckmeans.KMeans(20, max_iter=3).fit(np.random.default_rng(0).random((50_000, 4)))
            print(len(os.listdir("/proc/self/task")) - others)
        """
        return int(run_python(code, **environment))

    return count


@linux
@several
def test_a_fit_uses_several_threads_by_default(threads_of_a_fit):
    assert 1 < threads_of_a_fit() <= default_threads()


@linux
@several
@pytest.mark.parametrize(
    "limit",
    [
        {"OMP_NUM_THREADS": "1"},
        {"OMP_THREAD_LIMIT": "1"},
        {"before": "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"},
        {"after": "ckmeans._config.cpu_quota = lambda: 1"},
    ],
    ids=["OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "affinity", "quota"],
)
def test_a_fit_keeps_to_a_limit(limit, threads_of_a_fit):
    assert threads_of_a_fit(**limit) == 1


@linux
def test_the_default_never_exceeds_the_cores(threads_of_a_fit):
    assert threads_of_a_fit(OMP_NUM_THREADS="500") <= len(os.sched_getaffinity(0))


@several
def test_threadpoolctl_limits_the_default_for_a_while():
    threadpoolctl = pytest.importorskip("threadpoolctl")
    with threadpoolctl.threadpool_limits(1, "openmp"):
        assert default_threads() == 1
    assert default_threads() > 1


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/a/b", {"a/cpu.max": "max 100000", "a/b/cpu.max": "400000 100000"}, 4),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "400000 100000"}, 1),
        ("0::/a", {"other/cpu.max": "100000 100000"}, None),
        ("2:cpu,cpuacct:/a", {"cpu/a/cpu.cfs_quota_us": "5", "cpu/a/cpu.cfs_period_us": "1"}, 5),
        ("2:cpuset:/a", {"cpu/a/cpu.cfs_quota_us": "5", "cpu/a/cpu.cfs_period_us": "1"}, None),
        ("2:cpu:/unmounted", {"cpu/cpu.cfs_quota_us": "3", "cpu/cpu.cfs_period_us": "1"}, 3),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("", {}, None),
    ],
)
def test_cgroup_quota(groups, files, cores, tmp_path):
    for name, text in {"groups": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(str(tmp_path), str(tmp_path / "groups")) == cores


@pytest.mark.parametrize("estimator", [KMeans, MiniBatchKMeans])
def test_fits_from_several_python_threads(estimator):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(inertia, range(8), [estimator] * 8))
    assert together == [inertia(seed, estimator) for seed in range(8)]


def test_one_model_predicts_on_several_python_threads():
    model = KMeans(50, max_iter=3, random_state=0).fit(X)
    with ThreadPoolExecutor(4) as pool:
        labels = np.concatenate(list(pool.map(model.predict, np.split(X, 40))))
    assert labels.tolist() == model.labels_.tolist()


def test_joblib_workers_share_the_cores_and_get_the_same_bits(run_python):
    pytest.importorskip("joblib")
    assert run_python("""
        import joblib, numpy as np, ckmeans
        X = np.random.default_rng(0).random((50_000, 4))  # Workers get it as a read-only map.
        def fit(X):
            model = ckmeans.KMeans(20, max_iter=5, random_state=0).fit(X)
            return model.inertia_, ckmeans._config.default_threads()
        inertia, cores = fit(X)[0], joblib.cpu_count()
        inertias, threads = zip(*joblib.Parallel(2)([joblib.delayed(fit)(X)] * 4))
        print(set(inertias) == {inertia}, max(threads) <= max(cores // 2, 1))
    """).split() == ["True", "True"]


def test_the_small_stacks_of_musl_suffice(run_python):
    code = """
        import threading, numpy as np, ckmeans
        def work():
            for d, k in (3, 50), (40, 50), (300, 1100):
                X = np.random.default_rng(0).random((3000, d), np.float32)
                model = ckmeans.KMeans(k, max_iter=3, n_threads=2).fit(X)
                ckmeans.assign(X, model.cluster_centers_, n_nearest=3, n_threads=2)
                ckmeans.metrics.silhouette_score(X, model.labels_)
            print("done")
        threading.stack_size(128 << 10)
        threading.Thread(target=work).start()
    """
    assert run_python(code, OMP_STACKSIZE="128K") == "done"
