"""Spherical k-means, for dense and sparse rows."""

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import ckmeans
from ckmeans import KMeans, MiniBatchKMeans, SeededKMeans

FORMS = [np.asarray, sparse.csr_array]


@pytest.fixture
def spread():
    return False


def problem(seed):
    if seed % 3 == 0:
        given, X, start, weights = samples.sparse_problem(seed)
    else:
        X, start, weights = samples.problem(seed)
        given = X
    start[~start.any(axis=1)] = 1
    if weights is not None:
        weights = weights + X.any(axis=1) * (np.arange(len(X)) < 3)
    return given, X, start, weights


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("seed", [seed for seed in range(240) if problem(seed)[1].any()])
def test_every_iteration(seed):
    given, X, start, weights = problem(seed)
    steps = []
    model = KMeans(len(start), init=start, metric="cosine", max_iter=4, callback=steps.append)
    model.fit(given, sample_weight=weights)
    each = np.ones(len(X)) if weights is None else weights.astype(float)
    rounding = 4 * np.finfo(model.cluster_centers_.dtype).eps
    for before, step in zip([None, *steps], steps, strict=False):
        assert_allclose(np.linalg.norm(step.centers.astype(float), axis=1), 1, atol=rounding)
        distances = reference.cosine_distances(X, step.centers)
        own, least = distances[np.arange(len(X)), step.labels], distances.min(axis=1)
        assert_allclose(np.sqrt(own), np.sqrt(least), atol=2e-14)
        assert step.inertia == pytest.approx(each @ least, rel=1e-9, abs=1e-15)
        counted = each * X.any(axis=1)
        if before and np.bincount(before.labels, counted, len(start)).all():
            means, _ = reference.means(reference.unit(X), start, before.labels, counted)
            lengths = np.linalg.norm(means, axis=1, keepdims=True)
            assert_allclose(step.centers * lengths, means, atol=rounding + 1e-13)
    assert_array_equal(model.predict(given), model.labels_)
    assert model.score(given, sample_weight=weights) == -model.inertia_
    assert_allclose(model.transform(given), distances, rtol=rounding, atol=1e-13)
    assert_allclose(model.score_samples(given), -least, atol=1e-13)


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("seed", [seed for seed in range(60) if problem(seed)[1].any()])
def test_same_bits_on_every_path(seed, configure):
    given, _, start, weights = problem(seed)
    found = set()
    for isa, path, threads in [("portable", None, 7), *(("", path, 2) for path in samples.PATHS)]:
        configure(isa, path)
        model = KMeans(len(start), metric="cosine", max_iter=6, random_state=0, n_threads=threads)
        model.fit(given, sample_weight=weights)
        found.add((model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_))
    assert len(found) == 1


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("dtype", "reach"), [("f4", 125), ("f8", 1000)])
def test_the_length_of_a_row_does_not_count(form, dtype, reach, each_path):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 2, (500, 9)) * rng.choice([-1, 1], (500, 9))
    scaled = np.ldexp(X, rng.integers(-reach, reach, (500, 1))).astype(dtype)
    model = KMeans(6, metric="cosine", random_state=0)
    assert_array_equal(model.fit_predict(form(scaled)), model.fit_predict(X.astype(dtype)))


@pytest.mark.parametrize("form", FORMS)
def test_a_row_of_zeros_gets_label_0_and_moves_nothing(form, each_path):
    X = samples.clustered(np.random.default_rng(0), 300, 5)
    padded = np.r_[np.zeros((200, 5)), X]
    model = KMeans(4, init=X[:4], metric="cosine")
    centers, inertia = model.fit(form(X)).cluster_centers_, model.inertia_
    model.fit(form(padded))
    assert_array_equal(model.cluster_centers_, centers)
    assert model.inertia_ == pytest.approx(inertia + 200)
    assert not model.labels_[:200].any()
    assert not model.predict(form(padded))[:200].any()
    assert (model.transform(form(padded))[:200] == 1).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition", "min-max", "robin"])
@pytest.mark.parametrize("estimator", [KMeans, MiniBatchKMeans])
def test_a_row_of_zeros_starts_no_cluster(estimator, init, form):
    X = np.zeros((9000, 3))
    X[[5, 700, 8000]] = 3 * np.eye(3)
    model = estimator(3, init=init, metric="cosine", random_state=0).fit(form(X))
    assert sorted(model.cluster_centers_.tolist()) == sorted(np.eye(3).tolist())
    assert model.inertia_ == 8997


@pytest.mark.parametrize("choose", [ckmeans.kmeans_plusplus, ckmeans.min_max, ckmeans.robin])
def test_seeding_returns_unit_rows(choose):
    X = samples.documents(np.random.default_rng(0), 200, 30)
    centers, rows = choose(X, 9, metric="cosine", centers=[np.ones(30)], random_state=0)
    assert_allclose(centers, reference.unit(np.r_[[np.ones(30)], X[rows[1:]]]))


@pytest.mark.parametrize("form", FORMS)
def test_seeds(form):
    X = form([[1, 0], [50, 1], [0, 2], [1, 90], [0, 0]])
    model = SeededKMeans(metric="cosine").fit(X, ["x", None, "y", None, None])
    assert model.predict_class(X).tolist() == ["x", "x", "y", "y", "x"]
    with pytest.raises(ValueError, match="seeds of class 'y' are zeros"):
        model.fit(X, ["x", None, None, None, "y"])


def test_rows_that_cancel_leave_their_center():
    model = KMeans(1, init=[[0, 2]], metric="cosine").fit([[1, 0], [-3, 0]])
    assert (model.cluster_centers_.tolist(), model.inertia_) == ([[0, 1]], 2)


def test_copies_of_a_few_directions_end_promptly():
    X = np.repeat(np.float32([[0.1, 0.7], [1.3, 0.2], [0.4, 0.4]]), 1000, axis=0)
    with pytest.warns(ckmeans.ConvergenceWarning, match="Only 3 of the 5"):
        assert KMeans(5, metric="cosine", random_state=0).fit(X).n_iter_ <= 3


def test_the_metric_of_the_fit_stays():
    model = KMeans.from_centers([[1, 0], [0, 9]], metric="cosine").set_params(metric="euclidean")
    assert model.predict([[1, 2]]).tolist() == [1]


@pytest.mark.parametrize("form", FORMS)
def test_refusals(form):
    for model in (KMeans(1), KMeans(1, init=[[1, 1]]), MiniBatchKMeans(1)):
        with pytest.raises(ValueError, match="has any weight is all zeros"):
            model.set_params(metric="cosine").fit(form([[0, 0], [1, 1]]), sample_weight=[1, 0])
    with pytest.raises(ValueError, match="Row 1 of init is all zeros"):
        KMeans(2, init=[[1, 0], [0, 0]], metric="cosine").fit(form(np.eye(2)))
    with pytest.raises(ValueError, match="infinity at row 1, column 0"):
        ckmeans.assign(form([[1, 1], [np.inf, 0]]), np.eye(2), metric="cosine")
    with pytest.raises(ValueError, match="metric must be"):
        KMeans(1, metric="l1").fit(form(np.eye(2)))


@pytest.mark.usefixtures("allow_empty_clusters")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_rows_that_are_parallel_but_for_rounding_end_promptly(dtype):
    for seed in range(300):
        rng = np.random.default_rng(seed)
        directions = rng.random((rng.integers(1, 3), rng.integers(2, 6)))
        X = np.kron(rng.uniform(1, 9, (rng.integers(6, 60), 1)), directions).astype(dtype)
        model = KMeans(rng.integers(2, 6), metric="cosine", random_state=seed).fit(X)
        assert model.converged_
        assert model.n_iter_ < 30


def test_a_random_partition_whose_rows_cancel():
    X = [[1, 0], [-1, 0], [0, 1], [0, -1]]
    model = KMeans(2, init="random-partition", metric="cosine", random_state=0).fit(X)
    assert model.inertia_ == pytest.approx(4 - 2 * 2**0.5)
