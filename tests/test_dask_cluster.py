"""Fits on two worker processes, which talk over the loopback interface."""

import gc
import os
import signal
import threading
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
import samples
from numpy.testing import assert_allclose, assert_array_equal

from ckmeans import KMeans, SeededKMeans

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")
psutil = pytest.importorskip("psutil")

X = samples.clustered(np.random.default_rng(0), 40_000, 8)
OPTIONS = {"n_clusters": 20, "init": X[:20], "max_iter": 8}
MEMORY_LIMIT = 350 << 20


@contextmanager
def start_cluster(n_workers, memory_limit=None):
    """Dask sets OMP_NUM_THREADS in this process too, which later tests must not inherit."""
    workers = {"n_workers": n_workers, "threads_per_worker": 1, "memory_limit": memory_limit}
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        mock.patch.dict(os.environ),
        distributed.LocalCluster(**workers, **loopback, scheduler_kwargs={"dashboard": False}) as c,
    ):
        yield c


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def bits(model):
    return model.cluster_centers_.tobytes(), model.inertia_, model.n_iter_


def test_an_optimized_array_whose_futures_have_left_its_graph(client):
    persisted = (da.from_array(X, (10_000, 8)) + 0).persist()
    expected = bits(KMeans(**OPTIONS).fit(persisted))
    assert bits(KMeans(**OPTIONS).fit(dask.optimize(persisted)[0])) == expected


def bytes_received(client):
    return sum(
        client.run(
            lambda dask_worker: sum(e["total"] for e in dask_worker.transfer_incoming_log)
        ).values()
    )


@pytest.mark.parametrize(
    "chunked",
    [
        da.from_array(X, (10_000, -1)),
        da.from_array(X, ((0, 1, 39_000, 999), -1)),
        da.from_array(X, (15_000, 3)),
        dd.from_pandas(pd.DataFrame(X), npartitions=11),
    ],
    ids=["even", "uneven", "split columns", "frame"],
)
def test_the_fit_in_memory(client, chunked):
    weights = np.random.default_rng(1).random(len(X))
    model = KMeans(**OPTIONS).fit(chunked, sample_weight=weights)
    expected = KMeans(**OPTIONS).fit(X, sample_weight=weights)
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, rtol=1e-15)
    assert model.score(chunked, sample_weight=weights) == pytest.approx(-expected.inertia_)


def test_seeds_in_a_column(client):
    y = np.array(["a", "b", None], object)[np.minimum(np.arange(len(X)) % 500, 2)]
    table = dd.from_pandas(pd.DataFrame(X).add_prefix("x").assign(y=y), npartitions=3)
    model = SeededKMeans(keep_seeds=True, max_iter=3).fit(table.drop(columns="y"), table.y)
    labels = model.labels_.compute(scheduler="synchronous")  # They do not need the cluster.
    assert_array_equal(labels, SeededKMeans(keep_seeds=True, max_iter=3).fit(X, y).labels_)


def test_the_same_bits_on_any_number_of_workers(client):
    def fit():
        return bits(KMeans(20, max_iter=5, random_state=0).fit(da.from_array(X, (4000, -1))))

    on_two = fit()
    with dask.config.set(scheduler="threads"):
        assert fit() == on_two
    with start_cluster(1) as alone, distributed.Client(alone):
        assert fit() == on_two


def test_moving_whole_states_changes_no_bit(client, monkeypatch):
    rows = da.from_array(X, (4000, -1))
    moved = bits(KMeans(**OPTIONS).fit(rows))
    monkeypatch.setattr("ckmeans._dask.run.STATE_BYTES", 1 << 20)
    assert bits(KMeans(**OPTIONS).fit(rows)) == moved


@pytest.mark.parametrize("wrap", [da.from_array, dd.from_array])
def test_lazy_results_keep_a_persisted_x_alive(client, wrap):
    model = KMeans.from_centers(X[:3])
    labels = model.predict(wrap(X, 10_000).persist())
    scores = model.score_samples(wrap(X[::-1], 10_000).persist())
    gc.collect()
    assert_array_equal(labels, model.predict(X))
    assert_array_equal(scores, model.score_samples(X[::-1]))


def test_an_error_on_a_worker_reaches_the_caller(client):
    rows = X.copy()
    rows[30_001, 2] = np.inf
    with pytest.raises(ValueError, match="infinity at row 30001, column 2"):
        KMeans(3).fit(da.from_array(rows, (10_000, -1)))


def test_rows_and_bounds_stay_on_their_workers(client):
    rows = da.random.default_rng(0).random((2_000_000, 4), chunks=(100_000, -1)).persist()
    distributed.wait(rows)
    before = bytes_received(client)
    KMeans(8, init=X[:8, :4] / 10, max_iter=5, tol=0).fit(rows)
    assert 0 < bytes_received(client) - before < 2_000_000 * 4  # the labels of one pass


def native_threads():
    return psutil.Process().num_threads() - threading.active_count()


def test_a_task_starts_no_threads(client):
    rows = da.random.default_rng(0).random((400_000, 8), chunks=(200_000, -1)).persist()
    distributed.wait(rows)
    before = client.run(native_threads)
    KMeans(20, max_iter=2, n_threads=7).fit(rows).transform(rows).sum().compute()
    assert all(count <= before[worker] for worker, count in client.run(native_threads).items())


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_worker_changes_nothing(client):
    killed = []

    def kill(step):
        if step.iteration == 4:
            holder = next(w for w, keys in client.has_what().items() if "assign" in str(keys))
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)

    rows = da.from_array(X, (5000, -1))
    expected = KMeans(**OPTIONS).fit(rows)
    model = KMeans(**OPTIONS, callback=kill).fit(rows)
    assert killed[0] not in client.run(os.getpid).values()
    assert bits(model) == bits(expected)
    assert_array_equal(model.labels_, expected.labels_)


@pytest.mark.memory
def test_a_zarr_array_of_three_times_the_memory(tmp_path):
    zarr = pytest.importorskip("zarr")
    few = samples.clustered(np.random.default_rng(0), 128, 256)
    chunk = np.tile(few, (64, 1))  # 16 MiB, and little on disk
    count = 3 * 2 * MEMORY_LIMIT // chunk.nbytes + 1
    store = zarr.open_array(
        tmp_path / "X", mode="w", shape=(count * len(chunk), 256), chunks=chunk.shape, dtype=float
    )
    for first in range(0, store.shape[0], len(chunk)):
        store[first : first + len(chunk)] = chunk
    options = {"n_clusters": 3, "init": few[:3], "max_iter": 2, "tol": 0}
    with start_cluster(2, MEMORY_LIMIT) as cluster, distributed.Client(cluster) as client:
        workers = client.run(os.getpid)
        model = KMeans(**options).fit(da.from_zarr(store))
        assert client.run(os.getpid) == workers
    expected = KMeans(**options).fit(few)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, rtol=1e-15)
    assert_array_equal(model.cluster_sizes_, expected.cluster_sizes_ * 64 * count)
