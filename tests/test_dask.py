"""Dask collections on the scheduler of one process. test_dask_cluster.py has real workers."""

import pickle

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import ckmeans
from ckmeans import KMeans, SeededKMeans, metrics

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")

X = samples.clustered(np.random.default_rng(0), 900, 5)
WEIGHTS = np.random.default_rng(1).integers(4, size=900) / 3


@pytest.fixture(autouse=True)
def _in_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def cut(rng, n):
    """Uneven sizes, of which some may be 0."""
    return tuple(np.diff([0, *sorted(rng.integers(n + 1, size=rng.integers(4))), n]).tolist())


def of_unknown_sizes(array):
    return array[da.ones(len(array), dtype=bool, chunks=array.chunks[:1])]


def frame(X, **options):
    return dd.from_pandas(pd.DataFrame(X).add_prefix("x"), **options)


FORMS = {
    "one chunk": lambda X: da.from_array(X, -1),
    "many": lambda X: da.from_array(X, (50, -1)),
    "uneven and empty": lambda X: da.from_array(X, ((0, 1, 600, 0, len(X) - 601, 0), -1)),
    "split columns": lambda X: da.from_array(X, (400, 2)),
    "unknown sizes": lambda X: of_unknown_sizes(da.from_array(X, (400, 3))),
    "sparse": lambda X: da.from_array(X, (400, 3)).map_blocks(sparse.csr_array),
    "frame": lambda X: frame(X, npartitions=3),
}


def assert_same_fit(model, expected):
    assert_array_equal(model.labels_.compute(), expected.labels_)
    assert_array_equal(model.cluster_sizes_, expected.cluster_sizes_)
    assert model.cluster_centers_.dtype == expected.cluster_centers_.dtype
    scale = np.abs(expected.cluster_centers_).max(axis=1, keepdims=True)
    error = np.abs(model.cluster_centers_ - expected.cluster_centers_)
    assert (error <= 2 * np.finfo(error.dtype).eps * scale).all()
    assert model.inertia_ == pytest.approx(expected.inertia_, rel=1e-9, abs=0)
    assert (model.n_iter_, model.converged_) == (expected.n_iter_, expected.converged_)


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("seed", range(60))
def test_any_chunks_give_the_fit_in_memory(seed):
    rng = np.random.default_rng(seed)
    X, start, weights = samples.problem(seed)
    options = {"init": start, "max_iter": 6, "tol": samples.pick(rng, [0, 1e-2])}
    chunked = da.from_array(X, (cut(rng, len(X)), -1))
    model = KMeans(len(start), **options).fit(chunked, sample_weight=weights)
    assert_same_fit(model, KMeans(len(start), **options).fit(X, sample_weight=weights))
    assert_array_equal(model.labels_, reference.nearest(X, model.cluster_centers_)[0])


@pytest.mark.usefixtures("each_path")
def test_bounds_carry_over_on_each_path():
    model = KMeans(30, init=X[:30], tol=0).fit(da.from_array(X, (500, -1)))
    assert_same_fit(model, KMeans(30, init=X[:30], tol=0).fit(X))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("metric", "dtype"), [("euclidean", "f8"), ("cosine", "f4")])
def test_every_method_on_every_form(form, metric, dtype):
    rows = X.astype(dtype)
    rows[[17, 700]] = 0
    chunked = FORMS[form](rows)
    options = {"n_clusters": 4, "init": rows[:4], "metric": metric, "max_iter": 8}
    model = KMeans(**options).fit(chunked, sample_weight=da.from_array(WEIGHTS, 333))
    expected = KMeans(**options).fit(rows, sample_weight=WEIGHTS)
    assert_same_fit(model, expected)
    for method in ("predict", "transform", "score_samples"):
        lazy, wanted = getattr(model, method)(chunked), getattr(expected, method)(rows)
        assert isinstance(lazy, da.Array)
        assert lazy.dtype == lazy.compute().dtype == wanted.dtype
        assert_allclose(lazy, wanted, rtol=1e-6)
    assert model.score(chunked, sample_weight=WEIGHTS) == pytest.approx(-expected.inertia_)


def test_results_for_each_row_compute_nothing_until_asked():
    def fail(block):
        raise AssertionError("X was read")

    unread = of_unknown_sizes(da.from_array(X, (300, -1))).map_blocks(fail, meta=X[:0])
    model = KMeans.from_centers(X[:3])
    results = [model.predict(unread), model.transform(unread), model.score_samples(unread)]
    assert [result.numblocks[0] for result in results] == [3, 3, 3]


def test_assign():
    labels, distances = dask.compute(*ckmeans.assign(FORMS["many"](X), X[:6], n_nearest=2))
    squares = reference.squared_distances(X, X[:6])
    assert_array_equal(labels, squares.argsort(axis=1)[:, :2])
    assert_array_equal(distances, np.sort(squares, axis=1)[:, :2])


def test_a_frame_keeps_its_names_partitions_and_index():
    table = frame(X, npartitions=4).astype({"x1": "Float64", "x2": "float32"})
    table = table.query("index < 225 or index >= 460")  # empties a partition
    model = KMeans(3, init=X[:3]).set_output(transform="pandas")
    model.fit(table, sample_weight=table.x0.abs())
    local = table.compute()
    assert_same_fit(model, KMeans(3, init=X[:3]).fit(local, sample_weight=local.x0.abs()))
    assert model.feature_names_in_.tolist() == list(local)
    for labels in (model.labels_, model.predict(table)):
        assert_array_equal(table.assign(cluster=labels).compute().cluster, model.predict(local))
    pd.testing.assert_frame_equal(model.transform(table).compute(), model.transform(local))
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[list(local)[::-1]])


def test_labels_fit_the_parquet_frame_that_columns_were_taken_from(tmp_path):
    pytest.importorskip("pyarrow")
    frame(X, npartitions=6).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    model = KMeans(3, init=X[:3, :2]).set_output(transform="pandas")
    distances = model.fit_transform(table[["x0", "x1"]], sample_weight=table.x2.abs())
    expected = KMeans(3, init=X[:3, :2]).fit(X[:, :2], sample_weight=abs(X[:, 2]))
    assert_array_equal(table.assign(c=model.labels_).compute().c, expected.labels_)
    assert_allclose(distances.compute(), expected.transform(X[:, :2]))


def test_a_shuffled_frame_keeps_each_row_with_its_index():
    table = frame(X, npartitions=3)
    model = KMeans.from_centers(table.head(3)).set_output(transform="pandas")
    found = model.transform(table.shuffle("x0")).compute().sort_index()
    pd.testing.assert_frame_equal(found, model.transform(table.compute()))


def test_columns_count_by_name_in_every_partition(tmp_path):
    table = pd.DataFrame(X).add_prefix("x")
    table[:400].to_csv(tmp_path / "a.csv", index=False)
    table.iloc[400:, ::-1].to_csv(tmp_path / "b.csv", index=False)
    model = KMeans(3, init=X[:3]).fit(dd.read_csv(tmp_path / "*.csv"))
    assert model.inertia_ == pytest.approx(KMeans(3, init=X[:3]).fit(X).inertia_)


def test_empty_clusters_take_the_farthest_rows_of_all_chunks():
    rows = np.vstack([X, X[:200]])
    start = np.vstack([X[:2], 1e3 + X[:9]])
    model = KMeans(11, init=start, max_iter=1).fit(da.from_array(rows, (100, -1)))
    labels = reference.refill(rows, start, reference.nearest(rows, start)[0], np.ones(1100))
    assert_allclose(model.cluster_centers_, reference.means(rows, start, labels, np.ones(1100))[0])


def test_a_distant_row_leaves_no_trace_in_the_cluster_that_it_left():
    rows = np.array([[0.1], [0.1], [1e30], [3e-17], [3e-17], [0.1], [1.1e30]]) * [1, 1 / 3]
    start = np.array([[0], [2.1e30], [-1]]) * [1, 1 / 3]
    model = KMeans(3, init=start).fit(da.from_array(rows, ((6, 1), -1)))
    assert_same_fit(model, KMeans(3, init=start).fit(rows))


def test_a_large_request_is_one_task_for_all_chunks():
    rows = np.tile(X, 100)
    labels = KMeans.from_centers(rows[:100]).predict(da.from_array(rows, (300, -1)))
    assert sum(str(key).endswith("request") for key in labels.dask) == 1
    assert_array_equal(labels, reference.nearest(X, X[:100])[0])


@pytest.mark.parametrize("form", ["uneven and empty", "frame"])
def test_chunks_in_memory_take_one_task_in_each_pass(form):
    chunked, keys = FORMS[form](X), []
    with dask.callbacks.Callback(pretask=lambda key, *_: keys.append(key)):
        model = KMeans(3, init=X[:3], max_iter=2, tol=0).fit(chunked, sample_weight=WEIGHTS)
    passes = {"survey": 1, "reduce": 1, "assign": model.n_iter_ + 1, "inertia": 1}
    expected = [name for name, count in passes.items() for _ in range(count * chunked.npartitions)]
    assert [name.split("-")[1] for name, _ in keys] == expected


def test_states_that_are_made_anew_change_nothing(monkeypatch):
    monkeypatch.setattr("ckmeans._dask.run.LONGEST_CHAIN", 3)
    options, moves = {"n_clusters": 9, "init": X[:9], "tol": 0}, {"dask": [], "memory": []}
    model = KMeans(**options, callback=lambda step: moves["dask"].append(step.n_moved))
    expected = KMeans(**options, callback=lambda step: moves["memory"].append(step.n_moved))
    assert_same_fit(model.fit(da.from_array(X, (500, -1))), expected.fit(X))
    assert moves["dask"] == moves["memory"]
    assert model.n_iter_ > 6


def test_restarts_and_callbacks_follow_the_same_rules():
    def fit(rows):
        steps = []
        options = {"n_init": 3, "max_iter": 4, "random_state": 0, "callback": steps.append}
        model = KMeans(5, init=lambda _, k, random_state: X[random_state.choice(900, k)], **options)
        return model.fit(rows), steps

    (model, steps), (expected, wanted) = fit(da.from_array(X, (500, -1))), fit(X)
    assert_same_fit(model, expected)
    for step, twin in zip(steps, wanted, strict=True):
        assert isinstance(step.labels, da.Array)
        for ours, theirs in zip(step, twin, strict=True):
            assert_allclose(ours, theirs, rtol=1e-12)
    assert KMeans(5, callback=lambda step: True).fit(da.from_array(X, -1)).n_iter_ == 1


def groups(k, sizes):
    rng = np.random.default_rng(k)
    truth = np.repeat(np.arange(k), sizes)
    return 100 * np.eye(k)[truth] + rng.standard_normal((len(truth), k)), truth


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("init", ["k-means++", "min-max"])
def test_candidates_find_groups_however_small(init, metric):
    rows, truth = groups(12, [3000, 1, 2, 500] * 3)
    model = KMeans(12, init=init, metric=metric, random_state=0).fit(
        da.from_array(rows, (4000, -1))
    )
    assert metrics.adjusted_rand_score(truth, model.labels_.compute()) == 1


def test_robin_passes_over_outliers():
    rows, truth = groups(4, 500)
    rows[:3] *= [[3], [-3], [5]]
    model = KMeans(4, init="robin", random_state=0).fit(da.from_array(rows, (700, -1)))
    assert metrics.adjusted_rand_score(truth[3:], model.labels_.compute()[3:]) == 1


@pytest.mark.parametrize("init", ["random", "random-partition", X[:12]])
def test_refining_mends_any_start(init):
    fit = KMeans(12, init=init, n_init=1, refine=True, random_state=0).fit(da.from_array(X, -1))
    assert fit.inertia_ < 1.01 * KMeans(12, n_init=10, random_state=0).fit(X).inertia_


def test_a_random_start_draws_rows_by_weight():
    starts, rows = [], da.from_array(np.arange(4.0)[:, None], 2)
    model = KMeans(1, init="random", n_init=100, max_iter=1, tol=0, random_state=0)
    model.set_params(callback=lambda step: starts.append(int(step.previous_centers.item())))
    model.fit(rows, sample_weight=[1, 0, 1, 1000])
    assert 1 not in starts
    assert 90 < starts.count(3) <= 100


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition", "min-max", "robin"])
def test_too_few_distinct_rows(init):
    rows = da.from_array(np.repeat([[0.1, 1], [0.7, 1], [1.3, 1]], 300, axis=0), (400, -1))
    with pytest.warns(ckmeans.ConvergenceWarning, match="Only 3 of the 5"):
        model = KMeans(5, init=init, n_init=1, random_state=0).fit(rows)
    assert model.inertia_ == 0
    assert model.n_iter_ <= 3


def test_the_seed_fixes_the_bits():
    def centers(seed):
        return KMeans(40, random_state=seed).fit(da.from_array(X, (500, -1))).cluster_centers_

    assert_array_equal(centers(1), centers(1))
    assert not np.array_equal(centers(1), centers(2))


@pytest.mark.parametrize("form", ["uneven and empty", "sparse", "frame"])
def test_max_samples_trains_on_a_sample_and_scores_all(form):
    steps = []
    model = KMeans(3, max_samples=100, random_state=0, callback=steps.append)
    model.fit(FORMS[form](X), sample_weight=WEIGHTS)
    labels, distances = reference.nearest(X, model.cluster_centers_)
    assert steps[-1].labels.compute().shape == (100,)
    assert_array_equal(steps[-1].centers, model.cluster_centers_)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.cluster_sizes_, np.bincount(labels))
    assert model.inertia_ == pytest.approx(distances @ WEIGHTS)


def test_a_cluster_that_the_sample_leaves_empty_is_filled():
    rows = da.from_array(np.repeat([[0.0, 0], [5, 5]], [5000, 1], axis=0), (2000, -1))
    assert KMeans(2, max_samples=5, random_state=0).fit(rows).inertia_ == 0


CLASSES = np.array(["a", "b", "c", None], object)[np.minimum(np.arange(900) % 40, 3)]


@pytest.mark.filterwarnings("ignore:.* seeds ended outside")
@pytest.mark.parametrize("keep_seeds", [False, True])
@pytest.mark.parametrize(
    "y",
    [CLASSES, da.from_array(CLASSES, 250), dd.from_pandas(pd.Series(CLASSES), npartitions=2)],
    ids=["in memory", "array", "series"],
)
def test_seeded(y, keep_seeds):
    chunked, options = FORMS["uneven and empty"](X), {"keep_seeds": keep_seeds, "max_iter": 5}
    model = SeededKMeans(**options).fit(chunked, y, WEIGHTS)
    expected = SeededKMeans(**options).fit(X, CLASSES, WEIGHTS)
    assert_same_fit(model, expected)
    assert isinstance(model.predict_class(chunked), da.Array)
    assert_array_equal(model.predict_class(chunked), expected.predict_class(X))


@pytest.mark.parametrize("fill", ["robin", "min-max", "k-means++"])
@pytest.mark.parametrize("seeded", [False, True])
def test_seeded_fills_the_other_clusters(fill, seeded):
    rows, truth = groups(4, 500)
    y = np.where((truth == 2) & (np.arange(2000) % 100 == 0), 2, -1) if seeded else None
    model = SeededKMeans(4, fill=fill, random_state=0).fit(da.from_array(rows, (700, -1)), y)
    assert metrics.adjusted_rand_score(truth, model.labels_.compute()) == 1
    assert model.cluster_classes_.tolist() == [None, None, 2 if seeded else None, None]


def test_a_pickle_holds_plain_arrays_and_no_labels():
    model = KMeans(3, random_state=0).fit(FORMS["many"](X))
    saved = pickle.dumps(model)
    assert b"dask" not in saved
    assert_array_equal(pickle.loads(saved).predict(X), model.labels_)


def changed(row, column, value):
    rows = X.copy()
    rows[row, column] = value
    return rows


@pytest.mark.parametrize("init", ["k-means++", "random", X[:3]])
@pytest.mark.parametrize("form", ["split columns", "unknown sizes", "frame"])
@pytest.mark.parametrize("k", [1, 3])
def test_a_bad_value_is_named_by_its_row_in_x(k, form, init):
    model = KMeans(k, init=init if isinstance(init, str) else init[:k])
    with pytest.raises(ValueError, match="X contains NaN at row 801, column 4"):
        model.fit(FORMS[form](changed(801, 4, np.nan)))
    assert not hasattr(model, "cluster_centers_")


MANY = FORMS["many"](X)


@pytest.mark.parametrize(
    ("rows", "weights", "error", "message"),
    [
        (MANY[:2], None, ValueError, "too few rows"),
        (MANY[:, 0], None, ValueError, "must be 2-D"),
        (frame(X, npartitions=2).x0, None, ValueError, "must be 2-D"),
        (MANY[MANY[:, 0] > 99], None, ValueError, "empty"),
        (MANY[:, MANY[0] > 0], None, ValueError, "unknown number of columns"),
        (MANY.astype(complex), None, ValueError, "Complex"),
        (MANY * 1e160, None, ValueError, "too large"),
        (da.ma.masked_greater(FORMS["split columns"](X), 5), None, ValueError, "masked value"),
        (frame(X, npartitions=2).assign(name="a"), None, ValueError, "name.* real numbers"),
        (dask.delayed(X), None, TypeError, "Dask array or frame"),
        (MANY, da.ones(899), ValueError, r"shape \(900,\)"),
        (MANY, da.zeros(900), ValueError, "Every sample_weight is zero"),
        (MANY, 898 - da.arange(900, chunks=50), ValueError, "-1 at row 899"),
        (X, da.ones(900), TypeError, r"sample_weight is a Dask.*compute\(\)"),
    ],
)
def test_bad_input(rows, weights, error, message):
    with pytest.raises(error, match=message):
        KMeans(3).fit(rows, sample_weight=weights)


def shuffled(array):
    def shuffle(rows):
        return rows[np.random.default_rng().permutation(rows.shape[0])]

    return array.map_blocks(shuffle, meta=array._meta)


@pytest.mark.parametrize(
    "call",
    [
        lambda: KMeans(3, init=X[:3]).fit(shuffled(MANY)),
        lambda: KMeans(3).fit(shuffled(da.eye(90, chunks=90).map_blocks(sparse.csr_array))),
        lambda: KMeans(3).fit(MANY, sample_weight=shuffled(da.from_array(WEIGHTS, 50))),
        lambda: SeededKMeans().fit(MANY, shuffled(da.from_array(CLASSES, 300))),
        lambda: KMeans.from_centers(X[:3]).score(shuffled(MANY), sample_weight=WEIGHTS),
    ],
    ids=["X", "one-hot X", "weights", "y", "score"],
)
def test_what_changes_between_passes_is_refused(call):
    with pytest.raises(ValueError, match=r"changed between two passes.*persist"):
        call()


def test_a_chunk_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match=r"should be \(50, 5\)"):
        KMeans(3, init=X[:3]).fit(MANY.map_blocks(lambda rows: rows[1:], meta=X[:0]))


LABELS = np.arange(900) % 3
FITTED = KMeans.from_centers(X[:3])
REFUSING = {
    "MiniBatchKMeans": lambda X: ckmeans.MiniBatchKMeans(3).fit(X),
    "partial_fit": lambda X: ckmeans.MiniBatchKMeans(3).partial_fit(X),
    "KMedoids": lambda X: ckmeans.KMedoids(3).fit(X),
    "FuzzyCMeans": lambda X: ckmeans.FuzzyCMeans(3).fit(X),
    "predict_proba": lambda rows: ckmeans.FuzzyCMeans(2).fit(X).predict_proba(rows),
    "manhattan": lambda rows: ckmeans.KMedoids(2, metric="manhattan").fit(X[:9]).predict(rows),
    "medoid rows": lambda rows: ckmeans.KMedoids(2, init=da.arange(2)).fit(X),
    "kmeans_plusplus": lambda X: ckmeans.kmeans_plusplus(X, 3),
    "centers": lambda rows: ckmeans.kmeans_plusplus(X, 3, centers=rows),
    "min_max": lambda X: ckmeans.min_max(X, 3),
    "robin": lambda X: ckmeans.robin(X, 3),
    "choose_k": ckmeans.choose_k,
    "init": lambda rows: KMeans(3, init=rows).fit(X),
    "y": lambda rows: SeededKMeans().fit(X, rows[:, 0]),
    "silhouette": lambda X: metrics.silhouette_score(X, LABELS),
    "labels": lambda rows: metrics.silhouette_samples(X, rows[:, 0]),
    "calinski_harabasz": lambda X: metrics.calinski_harabasz_score(X, LABELS),
    "davies_bouldin": lambda X: metrics.davies_bouldin_score(X, LABELS),
    "rand": lambda rows: metrics.adjusted_rand_score(rows[:, 0], LABELS),
    "accuracy": lambda rows: metrics.clustering_accuracy(LABELS, rows[:, 0]),
    "centroid_index": lambda rows: metrics.centroid_index(rows, X),
    "quantize": lambda X: ckmeans.image.quantize(X, 3),
    "segment": lambda X: ckmeans.image.segment(X, 3),
    "plot.clusters": lambda X: ckmeans.plot.clusters(FITTED, X),
    "plot.steps": lambda X: ckmeans.plot.steps(FITTED, X),
    "plot.silhouette": lambda X: ckmeans.plot.silhouette(X, LABELS),
    "plotted labels": lambda rows: ckmeans.plot.silhouette(X, rows[:, 0]),
}


@pytest.mark.parametrize("name", REFUSING)
def test_the_rest_refuse_without_loading(name):
    pytest.importorskip("matplotlib")

    def fail(*args, **kwargs):
        raise AssertionError("It was computed.")

    with dask.config.set(scheduler=fail), pytest.raises(TypeError, match=r"Dask.*\.compute\(\)"):
        REFUSING[name](MANY)


def test_dask_is_imported_only_for_a_dask_collection(run_python):
    code = "import sys, ckmeans; ckmeans.KMeans(1).fit([[1]]); print('dask' in sys.modules)"
    assert run_python(code) == "False"
