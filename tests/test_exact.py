"""Every iteration agrees with the float64 reference."""

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_array_equal

from ckmeans import KMeans

pytestmark = pytest.mark.usefixtures("allow_empty_clusters")


def check_every_iteration(X, start, weights=None, max_iter=6):
    steps = []
    model = KMeans(len(start), init=start, max_iter=max_iter, tol=0, callback=steps.append)
    model.fit(X, sample_weight=weights)
    dtype = np.float32 if X.dtype.char in "ef" else np.float64
    weights = np.ones(len(X)) if weights is None else weights.astype(float)
    centers = start.astype(dtype)
    labels, _ = reference.nearest(X, centers)
    for step in steps:
        before = reference.refill(X, centers, labels, weights)
        means, magnitude = reference.means(X, centers, before, weights)
        assert_array_equal(step.previous_centers, centers)
        centers = step.centers
        assert centers.dtype == dtype
        rounding = np.spacing(np.abs(centers)) / 2 + len(X) * 2.0**-52 * magnitude
        assert (np.abs(centers - means) <= rounding).all()
        labels, distances = reference.nearest(X, centers)
        assert_array_equal(step.labels, labels)
        assert step.n_moved == np.count_nonzero(labels != before)
        assert step.inertia == pytest.approx(weights @ distances, rel=1e-12, abs=0)
    assert [step.iteration for step in steps] == list(range(1, model.n_iter_ + 1))
    assert_array_equal(model.cluster_centers_, centers)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.predict(X), labels)
    assert_array_equal(model.cluster_sizes_, np.bincount(labels, minlength=len(start)))
    assert model.inertia_ == steps[-1].inertia == -model.score(X, sample_weight=weights)


@pytest.mark.parametrize("seed", range(400))
def test_random_problems(seed):
    check_every_iteration(*samples.problem(seed))


@pytest.mark.parametrize(("n", "d", "k"), [(20_000, 2, 3), (1500, 3, 1100), (300, 5, 300)])
def test_many_rows_or_centers(n, d, k, each_path):
    X = samples.clustered(np.random.default_rng(0), n, d)
    check_every_iteration(X, X[:k], max_iter=4)


@pytest.mark.parametrize("kind", [samples.clustered, samples.ties])
def test_copies_in_the_start_may_part(kind, each_path):
    rng = np.random.default_rng(0)
    X = kind(rng, 2000, 2)
    check_every_iteration(X, X[rng.integers(5, size=14)])


@pytest.mark.parametrize("dtype", samples.DTYPES)
@pytest.mark.parametrize("d", [3, 21])
def test_columns_go_straight_into_tiles(d, dtype):
    X = samples.of_dtype(np.random.default_rng(d), 700, d, dtype)
    check_every_iteration(np.asfortranarray(X), X[:6].astype(float))


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_long_integers_convert_as_in_numpy(dtype):
    edges = [
        sign * 2**bits + step for sign in (1, -1) for bits in (0, 51, 52) for step in (-1, 0, 1)
    ]
    for edge in np.array(edges).astype(dtype):
        row = np.r_[np.arange(16, dtype=dtype), edge][None]
        assert_array_equal(KMeans(1).fit(row).cluster_centers_, row.astype(float))


def test_more_rows_than_a_slab():
    X = np.random.default_rng(0).integers(256, size=(1_100_000, 1), dtype=np.uint8)
    check_every_iteration(X, np.array([[0.0], [9.0], [999.0]]), max_iter=2)


def test_rows_too_wide_for_a_tile():
    X = np.random.default_rng(0).integers(9, size=(20, 70_000), dtype=np.int32)
    model = KMeans(3, random_state=0).fit(X)
    distances = ((X[:, None] - model.cluster_centers_) ** 2).sum(axis=2)
    assert_array_equal(model.labels_, distances.argmin(axis=1))
    assert model.inertia_ == pytest.approx(distances.min(axis=1).sum(), rel=1e-12)


@pytest.mark.parametrize("seed", range(60))
def test_transform_and_scores_follow_the_definition(seed):
    X, centers, _ = samples.problem(seed)
    model = KMeans.from_centers(centers)
    squares = reference.squared_distances(X, centers)
    distances = model.transform(X)
    assert distances.dtype == (np.float32 if X.dtype.char in "ef" else np.float64)
    assert_array_equal(distances, np.sqrt(squares).astype(distances.dtype))
    assert_array_equal(model.score_samples(X), -squares.min(axis=1))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("spread", [1e-30, 1e-6, 1e-3, 1, 1e30])
def test_an_expanded_transform_has_the_bits_of_the_definition(configure, metric, spread):
    """Tight clusters make the expansion cancel. Some rows are centres, and one is blank."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((3, 150))[rng.integers(3, size=200)] * (spread > 1e-9)
    X = (X + spread * rng.standard_normal(X.shape)).astype(np.float32)
    X[-1] = 0
    model = KMeans.from_centers(X[:70], metric=metric)
    configure(path="plain")
    expected = model.transform(X)
    configure(path="floats")
    assert model.transform(X).tobytes() == expected.tobytes()


@pytest.mark.parametrize("seed", range(20))
def test_means_are_correctly_rounded(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((200, 1)) * 10.0 ** rng.integers(-3, 4, size=(200, 1))
    weights = rng.random(200)
    model = KMeans(3, random_state=seed, tol=0).fit(X, sample_weight=weights)
    for j, center in enumerate(model.cluster_centers_):
        rows = model.labels_ == j
        assert center[0] == reference.exact_mean(X[rows, 0], weights[rows])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_rows_that_leave_a_cluster_leave_no_trace(seed, weighted):
    """Huge rows start in the cluster of some identical tiny ones, and are then taken."""
    rng = np.random.default_rng(seed)
    tiny = rng.random() * 1e-20
    X = np.r_[rng.uniform(1.9, 2, 5) * 1e30, np.full(50, tiny), rng.uniform(2.1, 2.2, 5) * 1e30]
    weights = rng.random(60) if weighted else None
    model = KMeans(2, init=[[0], [4.1e30]], tol=0).fit(X[:, None], sample_weight=weights)
    assert model.cluster_sizes_[0] == 50
    assert model.cluster_centers_[0, 0] == tiny


def test_neither_side_is_rounded_when_dtypes_differ(each_path):
    rows = np.ones((100, 1))
    fine = KMeans.from_centers([[1 - 2e-12], [1 + 1e-12]])
    assert_array_equal(fine.predict(rows.astype(np.float32)), 1)
    coarse = KMeans.from_centers(np.float32([[0], [2]]))
    assert_array_equal(coarse.predict(rows + 1e-12), 1)
    assert_array_equal(coarse.predict(rows), 0)
