"""KMedoids against brute force."""

import pickle
import platform

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import ckmeans
from ckmeans import KMedoids

METRICS = ["euclidean", "manhattan", "cosine"]
P = np.array([[0.0], [1], [4], [5]])


@pytest.fixture
def spread():
    return False


def distances(X, centers, metric):
    X, centers = np.asarray(X, float), np.asarray(centers, float)
    if metric == "cosine":
        return reference.cosine_distances(X, centers)
    if metric == "manhattan":
        return np.abs(X[:, None] - centers).sum(axis=2)
    return np.sqrt(reference.squared_distances(X, centers))


def assert_no_swap_helps(model, D, weights=None, eligible=True):
    weights = np.ones(len(D)) if weights is None else weights
    to_medoids = D[:, model.medoid_indices_]
    loss, noise = weights @ to_medoids.min(axis=1), 1e-25
    assert_allclose(model.inertia_, loss, rtol=1e-11, atol=noise)
    own = to_medoids[np.arange(len(D)), model.labels_]
    assert_allclose(own, to_medoids.min(axis=1), rtol=1e-12, atol=noise)
    for j in range(model.n_clusters):
        others = np.delete(to_medoids, j, axis=1).min(axis=1, initial=np.inf)
        losses = weights @ np.minimum(D, others[:, None])
        assert losses[(weights > 0) & eligible].min() >= loss * (1 - 1e-10) - noise


def small_problem(seed):
    rng = np.random.default_rng(seed)
    n, d = samples.pick(rng, [1, 2, 31, 33, 65, 150]), samples.pick(rng, [1, 2, 7, 8, 19, 70])
    X = samples.pick(rng, samples.KINDS)(rng, n, d).astype(samples.pick(rng, ["f4", "f8"]))
    if rng.random() < 0.25:
        X = samples.of_dtype(rng, n, d, samples.pick(rng, samples.DTYPES))
    weights = samples.pick(rng, [None, rng.random(n), rng.integers(3, size=n)])
    if weights is not None:
        weights[0] = X[0, 0] = 1
    X[0, 0] = X[0, 0] or 1
    return rng, X, min(n, samples.pick(rng, [1, 2, 3, 9, 35])), weights


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("seed", range(50))
def test_no_single_swap_lowers_the_loss(seed, metric):
    rng, X, k, weights = small_problem(seed)
    if metric == "cosine" and np.abs(X.astype(float)).min() > 1e3:
        X = X - X[-1] / 2 - X[0] / 3  # The reference cannot tell such close directions apart.
    given = samples.pick(rng, list(samples.LAYOUTS.values()))(X)
    if seed % 3 == 0 and X.dtype.char in "fd":
        X = X * (rng.random(X.shape) < 0.6) + (np.arange(X.size) == 0).reshape(X.shape)
        given = samples.scrambled(X, rng, repeats=seed % 2)
    init = samples.pick(rng, ["k-means++", "random"])
    model = KMedoids(k, metric=metric, init=init, random_state=seed).fit(given, None, weights)
    D = distances(X, X, metric)
    assert_no_swap_helps(model, D, weights, X.any(axis=1) | (metric != "cosine"))
    assert (model.method_, model.converged_) == ("full", True)
    assert weights is None or weights[model.medoid_indices_].all()
    assert_array_equal(model.cluster_centers_, X[model.medoid_indices_].astype(float))
    assert_array_equal(model.predict(given), model.labels_)
    assert model.score(given, None, weights) == -model.inertia_
    expected = D[:, model.medoid_indices_]
    assert_allclose(model.score_samples(given), -expected.min(axis=1), rtol=1e-9, atol=1e-20)
    assert_allclose(model.transform(given), expected, rtol=1e-6, atol=1e-20)


@pytest.mark.parametrize("metric", METRICS)
def test_the_stages_end_in_a_local_minimum_too(metric):
    X = samples.clustered(np.random.default_rng(0), 2500, 2)
    model = KMedoids(3, metric=metric, random_state=0).fit(X)
    assert_no_swap_helps(model, distances(X, X, metric))


@pytest.mark.parametrize("form", [*samples.LAYOUTS, "int16", "frame"])
def test_precomputed_need_not_be_symmetric(form):
    rng = np.random.default_rng(0)
    D, weights = rng.integers(1, 1000, size=(130, 130)).astype(float), rng.random(130)
    np.fill_diagonal(D, 0)
    if form == "frame":
        given = pytest.importorskip("pandas").DataFrame(D).astype({3: "i4", 50: "f4"})
    else:
        given = D.astype(form) if form == "int16" else samples.LAYOUTS[form](D)
    model = KMedoids(40, metric="precomputed", random_state=0).fit(given, None, weights)
    assert_no_swap_helps(model, D, weights)
    assert model.cluster_centers_ is None
    assert_array_equal(model.transform(given[:7]), D[:7, model.medoid_indices_])
    assert_array_equal(model.predict(given[:7]), D[:7, model.medoid_indices_].argmin(axis=1))
    assert len(model.get_feature_names_out()) == 40


@pytest.mark.parametrize("metric", METRICS)
def test_the_sampled_search_is_close_and_covers_every_row(metric):
    rng = np.random.default_rng(1)
    X, weights = samples.clustered(rng, 5000, 6), rng.integers(3, size=5000)
    full, sampled = (
        KMedoids(12, metric=metric, method=method, random_state=0).fit(X, None, weights)
        for method in ("full", "sampled")
    )
    assert (full.method_, sampled.method_) == ("full", "sampled")
    assert sampled.inertia_ < 1.02 * full.inertia_
    assert weights[sampled.medoid_indices_].all()
    D = distances(X, X[sampled.medoid_indices_], metric)
    assert_array_equal(sampled.labels_, D.argmin(axis=1))
    assert_allclose(sampled.inertia_, weights @ D.min(axis=1), rtol=1e-12)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_a_sample_finds_rare_rows_that_deserve_a_medoid(init):
    X = np.random.default_rng(0).standard_normal((100_000, 2))
    X[[5, 50_000, 99_999]] += [[1e6, 0], [0, 1e6], [0, 1e6]]
    X[7] = 300  # This one does not.
    model = KMedoids(4, init=init, random_state=0).fit(X)
    assert model.method_ == "sampled"
    assert sorted(model.cluster_sizes_)[:2] == [1, 2]
    assert sorted(model.cluster_sizes_)[2] > 30_000


@pytest.mark.parametrize("metric", METRICS)
def test_kept_distances_lead_to_a_local_minimum(metric):
    X = np.random.default_rng(0).random((210, 1100))  # several blocks of rows, and panels in strips
    model = KMedoids(7, metric=metric, random_state=0).fit(X)
    assert_no_swap_helps(model, np.vstack([distances(part, X, metric) for part in np.split(X, 30)]))


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("metric", [*METRICS, "precomputed"])
@pytest.mark.parametrize("seed", range(15))
def test_lists_of_near_rows_lead_to_a_local_minimum(seed, metric):
    rng = np.random.default_rng(seed)
    X = samples.pick(rng, samples.KINDS)(rng, 350, samples.pick(rng, [1, 3, 40])).astype(float)
    X -= X[-1] / 2 + X[0] / 3  # The reference cannot tell close directions apart.
    X[:2] *= samples.pick(rng, [1, 1e9])  # These would lose far more than the whole loss.
    D = distances(X, X, "manhattan" if metric == "precomputed" else metric)
    given = samples.pick(rng, [np.asarray, np.asfortranarray, sparse.csr_array])(X)
    if metric == "precomputed":
        given = D = D * rng.uniform(1, 2, D.shape)
    weights = samples.pick(rng, [None, rng.random(350), rng.integers(5, size=350)])
    init = samples.pick(rng, ["k-means++", "random"])
    model = KMedoids(160, metric=metric, init=init, random_state=seed).fit(given, None, weights)
    assert model.converged_
    assert_no_swap_helps(model, D, weights, X.any(axis=1) | (metric != "cosine"))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("shape", [(2700, 5), (1100, 90)])  # The second keeps its distances.
@pytest.mark.parametrize("k", [5, 100])  # The second lists near rows.
def test_the_same_bits_on_any_threads_and_instruction_set(k, shape, metric, form, configure):
    X = form(samples.ties(np.random.default_rng(0), *shape) / 10)

    def fit(n_threads):
        model = KMedoids(k, metric=metric, n_threads=n_threads, random_state=0).fit(X)
        return model.medoid_indices_.tolist(), model.labels_.tolist(), model.inertia_

    expected = fit(1)
    assert fit(2) == fit(7) == expected
    configure("portable")
    assert fit(2) == expected


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(
    ("X", "k", "loss"),
    [
        (P + 1.7e9, 2, 2),
        ((P + 1.7e9).astype(np.int64), 2, 2),
        (np.float32(P * 1e20), 2, 2e20),
        (np.float32(P * 1e-25), 2, 2e-25),
        (P * 1e150, 2, 2e150),
        (np.float32([*P, [1e9]]), 3, 2),
    ],
)
def test_offsets_and_scales(X, k, loss, metric, form):
    X = form(np.hstack([X, X[:1].repeat(len(X), axis=0)]))
    model = KMedoids(k, metric=metric, random_state=0).fit(X)
    assert_allclose(model.inertia_, loss, rtol=1e-6)
    assert model.labels_[0] == model.labels_[1] != model.labels_[2] == model.labels_[3]
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize(("scale", "cause"), [(1e160, "overflow"), (1e-170, "underflow")])
def test_squares_out_of_range(scale, cause, init):
    with pytest.raises(ValueError, match=cause):
        KMedoids(2, init=init).fit(P * scale)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
def test_duplicates(metric):
    X = np.repeat([[0.1], [0.7], [1.3]], [2700, 3, 1], axis=0)
    X = np.abs(X - X.T) if metric == "precomputed" else X
    model = KMedoids(3, metric=metric, init="random", random_state=0).fit(X)
    assert (model.inertia_, sorted(model.cluster_sizes_)) == (0, [1, 3, 2700])
    with pytest.warns(ckmeans.ConvergenceWarning, match="Only 3 of the 5"):
        model = KMedoids(5, metric=metric, random_state=0).fit(X)
    assert (len(set(model.medoid_indices_)), model.inertia_) == (5, 0)
    assert_array_equal(model.predict(X), model.labels_)


def test_starts_restarts_and_limits():
    X = np.random.default_rng(0).random((400, 2))
    once = KMedoids(20, random_state=1).fit(X)
    assert KMedoids(20, n_init=8, random_state=1).fit(X).inertia_ < once.inertia_
    again = KMedoids(20, init=once.medoid_indices_).fit(X)
    assert_array_equal(again.medoid_indices_, once.medoid_indices_)
    cut = KMedoids(20, init=range(20), max_iter=1).fit(X)
    assert (again.n_iter_, again.converged_, cut.n_iter_, cut.converged_) == (1, True, 1, False)
    twin = pickle.loads(pickle.dumps(once.set_params(metric="manhattan")))
    assert_array_equal(twin.predict(X), once.labels_)


def test_rows_too_wide_for_a_tile():
    X = np.random.default_rng(0).integers(9, size=(8, 70_000), dtype=np.int8)
    model = KMedoids(2, metric="manhattan", random_state=0).fit(X)
    assert_no_swap_helps(model, distances(X, X, "manhattan"))


@pytest.mark.parametrize(
    ("params", "X", "message"),
    [
        ({"metric": "l7"}, P, "metric must be one of .*'manhattan'"),
        ({"method": "pam"}, P, "method must be one of"),
        ({"init": "build"}, P, "init, unless row indices"),
        ({"init": [[0.5], [4.5]]}, P, "init must be a list of row indices"),
        ({"init": [1, 1]}, P, "2 different rows"),
        ({"init": [1, 4]}, P, "init names row 4"),
        ({"max_iter": 0}, P, "max_iter must be at least 1"),
        ({"metric": "manhattan", "init": [0, 1]}, [*P, [np.nan]], "NaN at row 4, column 0"),
        ({"init": "random"}, [*P, [np.inf]], "infinity at row 4, column 0"),
        ({"metric": "precomputed"}, P, "must be square"),
        ({"metric": "precomputed"}, P - P.T, "Negative values.* row 0, column 3"),
        ({"metric": "precomputed"}, [[0, np.nan], [1, 0]], "NaN at row 0, column 1"),
        ({"metric": "precomputed"}, sparse.eye(3), "must be dense"),
    ],
)
def test_refusals_leave_the_model_as_it_was(params, X, message):
    model = KMedoids(2, random_state=0).fit(P).set_params(**params)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(X)
    assert model.score(P) == -2


@pytest.mark.filterwarnings("ignore:Estimator KMedoids does not inherit")
@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("metric", [*METRICS, "precomputed"])
def test_check_estimator(metric):
    """Weights and repeats draw different starts, so they may number the clusters differently."""
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    results = checks.check_estimator(KMedoids(metric=metric), on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert {name: e for name, e in failed.items() if "weight_equivalence" not in name} == {}
    if metric == "euclidean":
        checks.check_clustering("KMedoids", KMedoids())


@pytest.mark.memory
@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc, and sets a timer")
def test_a_long_fit_stays_in_place_and_ends_on_ctrl_c(run_python):
    assert run_python("""
        import re, signal, traceback, numpy as np, ckmeans
        def resident(field):
            return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
        X = np.random.default_rng(0).integers(256, size=(200_000, 128), dtype=np.uint8)
        model, before = ckmeans.KMedoids(3, method="full", init=[0, 1, 2]), resident("VmRSS")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.7)
        try:
            model.fit(X)
        except KeyboardInterrupt:
            print("_interrupted" in traceback.format_exc(), hasattr(model, "labels_"))
            print(resident("VmHWM") - before < 64 << 10)
    """).split() == ["True", "False", "True"]
