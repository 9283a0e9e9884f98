"""FuzzyCMeans against the textbook formulas."""

import pickle
import platform

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import ckmeans
from ckmeans import FuzzyCMeans, KMeans

P = np.array([[0.0], [1], [4], [5]])
FORMS = [np.asarray, sparse.csr_array]


@pytest.fixture
def spread():
    return False


def memberships(X, centers, m):
    """Return them, and each row's term of the objective."""
    squares = reference.squared_distances(X, centers)
    with np.errstate(all="ignore"):
        u = 1 / ((squares[:, :, None] / squares[:, None]) ** (1 / (m - 1))).sum(axis=2)
    on = squares == 0
    u = np.where(on.any(axis=1)[:, None], on / np.maximum(on.sum(axis=1), 1)[:, None], u)
    return u, (u**m * squares).sum(axis=1)


def update(X, centers, m, weights):
    shares = memberships(X, centers, m)[0].T ** m * weights
    return shares @ X / shares.sum(axis=1)[:, None]


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("seed", range(80))
def test_an_iteration_is_the_textbook_one(seed, configure):
    rng = np.random.default_rng(seed)
    n, d = samples.pick(rng, [9, 32, 33, 257, 900]), samples.pick(rng, [1, 2, 7, 32, 33, 259])
    k, m = samples.pick(rng, [1, 2, 3, 7, 9]), samples.pick(rng, [2, 2, 1.5, 1.1, 4.2])
    X = samples.of_dtype(rng, n, d, samples.pick(rng, ["f8", "f8", "f4", "f2", "u1", "i8"]))
    given = samples.pick(rng, list(samples.LAYOUTS.values()))(X)
    if seed % 3 == 0 and X.dtype.char in "fd":
        X = X * (rng.random(X.shape) < 0.5)
        given = samples.scrambled(X, rng, repeats=seed % 2)
    if seed % 4 == 0:
        configure("portable")
    X, weights = X.astype(float), rng.integers(3, size=n) + (np.arange(n) < k)
    model = FuzzyCMeans(k, m=m, init=X[:k], max_iter=1).fit(given, None, weights)
    centers = model.cluster_centers_
    rounding = 1e-7 if centers.dtype == np.float32 else 1e-12
    assert_allclose(centers, update(X, X[:k], m, weights), atol=rounding * np.abs(X).max(), rtol=0)
    u, terms = memberships(X, centers, m)
    assert_allclose(model.membership_, u, rtol=1e-10, atol=1e-290)
    assert_allclose(model.membership_.sum(axis=1), 1, rtol=1e-14)
    assert_allclose(model.objective_, weights @ terms, rtol=1e-12)
    assert_allclose(model.score_samples(given), -terms, rtol=1e-12)
    assert_array_equal(model.predict_proba(given), model.membership_)
    assert_array_equal(model.predict(given), model.labels_)
    assert_allclose(u[np.arange(n), model.labels_], u.max(axis=1), rtol=1e-10)
    assert model.score(given, None, weights) == -model.objective_


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("m", [1.05, 1.5, 2, 3])
def test_the_objective_never_rises(m, dtype):
    X = (samples.clustered(np.random.default_rng(0), 300, 2) + 1000).astype(dtype)
    path = [FuzzyCMeans(4, m=m, init=X[:4], max_iter=i, tol=0).fit(X) for i in range(1, 60)]
    objectives = np.array([model.objective_ for model in path])
    assert (np.diff(objectives) <= 1e-14 * objectives[1:]).all()
    assert objectives[-1] < 0.99 * objectives[0]


@pytest.mark.parametrize("m", [1.5, 2])
def test_the_default_tolerance_ends_where_scikit_fuzzy_does(m):
    skfuzzy = pytest.importorskip("skfuzzy")
    X = samples.clustered(np.random.default_rng(0), 1000, 3)
    start = KMeans(5, random_state=0).fit(X).cluster_centers_
    theirs = skfuzzy.cmeans(X.T, 5, m, 1e-9, 3000, init=memberships(X, start, m)[0].T)[0]
    model = FuzzyCMeans(5, m=m, init=start).fit(X)
    assert model.converged_
    assert np.linalg.norm(model.cluster_centers_ - theirs) < 1e-4 * np.linalg.norm(theirs)


@pytest.mark.parametrize("m", [1 + 2**-52, 1.000001])
def test_near_1_it_is_k_means(m):
    X = samples.clustered(np.random.default_rng(0), 300, 4) * 1e100
    model = FuzzyCMeans(5, m=m, init=X[:5], tol=0).fit(X)
    assert_allclose(model.cluster_centers_, KMeans(5, init=X[:5], tol=0).fit(X).cluster_centers_)
    assert_array_equal(model.membership_, np.eye(5)[model.labels_])


@pytest.mark.parametrize("form", FORMS)
def test_a_centre_whose_shares_underflow_takes_the_farthest_row(form):
    model = FuzzyCMeans(3, m=1.0001, init=[[0], [-50], [-60]])
    model.fit(form([*P, [20], [1e9]]), None, [1, 1, 1, 1, 1, 0])
    assert sorted(model.cluster_centers_.ravel()) == [0.5, 4.5, 20]


def test_local_minima():
    nodes = np.indices((7, 7)).reshape(2, -1).T
    X = (nodes[:, None] + 0.1 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])).reshape(-1, 2)
    for seed in range(5):
        assert set(FuzzyCMeans(49, random_state=seed).fit(X).cluster_sizes_) == {4}


def test_a_large_m_still_moves_the_centres():
    """Every u^m is near 2^-2000 here."""
    start, m = np.array([[0.4], [4.3]]), 2000
    logs = m * np.log(memberships(P, start, m)[0].T)
    shares = np.exp(logs - logs.max())
    model = FuzzyCMeans(2, m=m, init=start, max_iter=1).fit(P)
    assert_allclose(model.cluster_centers_, shares @ P / shares.sum(axis=1)[:, None], rtol=1e-9)
    assert_allclose(model.set_params(init=P[::3]).fit(P).cluster_centers_, P[::3], atol=1e-99)


@pytest.mark.parametrize("form", FORMS)
def test_the_same_bits_on_any_threads(form):
    X = form(samples.clustered(np.random.default_rng(0), 20_000, 3))
    fits = [FuzzyCMeans(5, m=1.7, max_iter=5, n_threads=t, random_state=0) for t in (1, 2, 7)]
    assert len({(f.fit(X).membership_.tobytes(), f.objective_) for f in fits}) == 1


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("X", "scale"),
    [
        (P + 1.7e9, 1),
        ((P + 1.7e9).astype(np.int64), 1),
        (np.float32(P * 1e20), 1e20),
        (np.float32(P * 1e-25), 1e-25),
        (P * 1e150, 1e150),
        (np.float32([*P, [1e9]]), 1),
    ],
)
def test_offsets_and_scales(X, scale, form):
    plain = FuzzyCMeans(2, init=[[0.5], [4.5]]).fit(P)
    model = FuzzyCMeans(len(X) - 2, random_state=0).fit(form(X))
    assert model.converged_
    assert_allclose(model.objective_, plain.objective_ * scale**2, rtol=1e-5)
    assert_allclose(model.membership_[:4, model.labels_[[0, 3]]], plain.membership_, atol=1e-5)


@pytest.mark.parametrize("init", ["k-means", "random"])
@pytest.mark.parametrize(("scale", "cause"), [(1e160, "overflow"), (1e-170, "underflow")])
def test_squares_out_of_range(scale, cause, init):
    with pytest.raises(ValueError, match=cause):
        FuzzyCMeans(2, init=init).fit(P * scale)


def test_weights():
    plain = FuzzyCMeans(2, init=[[0], [-50]]).fit(P)
    model = FuzzyCMeans(2, init=[[0], [-50]]).fit([*P, [1e9]], None, [3, 3, 3, 3, 0])
    assert_allclose(model.cluster_centers_, plain.cluster_centers_)
    assert_allclose(model.objective_, 3 * plain.objective_)


def test_long_sums():
    model = FuzzyCMeans(1, init=[[0]]).fit(np.tile(np.float32([[0], [0.6]]), (500_000, 1)))
    assert model.cluster_centers_[0, 0] == np.float32(0.3)
    assert round(model.objective_, 2) == 90000.01


@pytest.mark.parametrize("form", FORMS)
def test_duplicates(form):
    X = form(np.repeat([[0.1], [0.7], [1.3]], 1000, axis=0))
    with pytest.warns(ckmeans.ConvergenceWarning, match="too few distinct rows"):
        model = FuzzyCMeans(5, random_state=0).fit(X)
    assert (model.objective_, model.n_iter_) == (0, 1)
    assert_allclose(model.membership_.sum(axis=1), 1)


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("k", [3, 5])
@pytest.mark.parametrize("form", FORMS)
def test_centres_that_approach_duplicates_end_exactly_on_them(form, k):
    rng = np.random.default_rng(0)
    rows = rng.random((3, 6)) * (rng.random((3, 6)) < 0.7)
    start = rows[np.arange(k) % 3] + 0.01 * np.arange(1, k + 1)[:, None]
    model = FuzzyCMeans(k, init=start).fit(form(np.repeat(rows, 1000, axis=0)))
    assert (model.objective_, model.converged_) == (0, True)


def test_sparse_rows_far_from_the_origin_move_centres_as_dense_ones_do():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 4)) * (rng.random((3000, 4)) < 0.7) + [0, 0, 0, 1e9]
    dense, stored = (FuzzyCMeans(3, m=1.3, init=X[:3], max_iter=3).fit(form(X)) for form in FORMS)
    assert_allclose(stored.cluster_centers_, dense.cluster_centers_, rtol=0, atol=3e-7)


def test_the_start_from_k_means_avoids_a_collapse():
    X = np.repeat(np.eye(20), 10, axis=0) + np.random.default_rng(0).normal(0, 0.02, (200, 20))
    model = FuzzyCMeans(20, random_state=0).fit(X)
    assert model.cluster_sizes_.tolist() == [10] * 20
    assert 1.3 < model.objective_ < 1.5


def test_merged_centres_are_reported_and_the_suggestion_helps():
    X = np.random.default_rng(0).standard_normal((500, 10))
    with pytest.warns(ckmeans.ConvergenceWarning, match=r"3 of the 3 .* smaller m.* 1\.25"):
        FuzzyCMeans(3, random_state=0).fit(X)
    assert FuzzyCMeans(3, m=1.1, random_state=0).fit(X).membership_.max() > 0.9


def test_rows_too_wide_for_a_tile():
    X = np.random.default_rng(0).integers(9, size=(5, 70_000), dtype=np.int8)
    model = FuzzyCMeans(2, init=X[:2], max_iter=1).fit(X)
    assert_allclose(model.cluster_centers_, update(X, X[:2], 2, 1), atol=1e-12)


def test_a_fitted_model_keeps_its_m():
    model = FuzzyCMeans(2, init=lambda X, k, random_state: X[:k]).fit(P)
    twin = pickle.loads(pickle.dumps(model.set_params(m=5, init="random")))
    assert_array_equal(twin.predict_proba(P), model.membership_)
    with pytest.raises(ValueError, match="NaN at row 1, column 0"):
        twin.predict_proba([[0], [np.nan]])


@pytest.mark.parametrize(
    ("params", "X", "message"),
    [
        ({"m": 1}, P, "fuzzifier, must be finite and greater than 1"),
        ({"m": np.inf}, P, "fuzzifier"),
        ({"m": np.nan}, P, "fuzzifier"),
        ({"m": "2"}, P, "m must be a number"),
        ({"init": "best"}, P, "init must be one of 'k-means'"),
        ({"init": [[0], [1], [2]]}, P, "n_clusters is 2"),
        ({"tol": -1}, P, "tol must be"),
        ({"init": [[0], [1]]}, [*P, [np.nan]], "NaN at row 4, column 0"),
        ({"init": [[0], [1]]}, sparse.csr_array([*P, [np.inf]]), "infinity at row 4, column 0"),
    ],
)
def test_refusals_leave_the_model_as_it_was(params, X, message):
    model = FuzzyCMeans(2, random_state=0).fit(P).set_params(**params)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(X)
    assert model.score(P) == -model.objective_


@pytest.mark.filterwarnings("ignore:Estimator FuzzyCMeans does not inherit")
@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("k", [2, 4])
def test_check_estimator(k):
    """Weights and repeats draw different starts, so they may number the clusters differently.

    The checks of sparse input take `predict_proba` for a classifier's, of two or four classes.
    """
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    results = checks.check_estimator(FuzzyCMeans(k), on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert {name: e for name, e in failed.items() if "weight_equivalence" not in name} == {}
    checks.check_clustering("FuzzyCMeans", FuzzyCMeans())


@pytest.mark.memory
@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc, and sets a timer")
def test_a_long_fit_stays_in_place_and_ends_on_ctrl_c(run_python):
    assert run_python("""
        import re, signal, traceback, numpy as np, ckmeans
        def resident(field):
            return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
        X = np.random.default_rng(0).integers(256, size=(200_000, 128), dtype=np.uint8)
        model, before = ckmeans.FuzzyCMeans(500, m=1.1, init=X[:500], tol=0), resident("VmRSS")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.7)
        try:
            model.fit(X)
        except KeyboardInterrupt:
            print("_interrupted" in traceback.format_exc(), hasattr(model, "labels_"))
            print(resident("VmHWM") - before < 64 << 10)
    """).split() == ["True", "False", "True"]


def test_a_start_on_rows_moves_on_with_a_large_m():
    model = FuzzyCMeans(2, m=16, init=[[0], [1]]).fit([[0], [1], [4], [5]])
    assert model.labels_.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_centers_that_start_in_one_place_part(seed):
    X = np.repeat([[0.1], [0.7], [1.3]], 100, axis=0)
    assert FuzzyCMeans(3, init="random", random_state=seed).fit(X).inertia_ < 1e-6


def test_a_row_at_merged_centers_does_not_hide_them():
    X = np.random.default_rng(0).normal(size=(300, 50))
    with pytest.warns(ckmeans.ConvergenceWarning, match="merged"):
        FuzzyCMeans(3, random_state=0).fit(np.r_[X, [X.mean(axis=0)]])
