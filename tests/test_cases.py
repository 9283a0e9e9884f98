"""Small inputs that break other k-means libraries."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ckmeans
from ckmeans import KMeans, assign, kmeans_plusplus

P = np.array([0.0, 1, 4, 5])


@pytest.fixture(params=["one column", "beside a constant"])
def column(request, each_path):
    def make(values, dtype=None):
        values = np.asarray(values, dtype)
        constant = [np.full_like(values, 7)] * (request.param != "one column")
        return np.column_stack([values, *constant])

    return make


def assert_pairs(labels):
    assert labels[0] == labels[1] != labels[2] == labels[3]


def test_a_distant_row(column):
    start = column([0.5, 4.5, 1e9], "f4")
    model = KMeans(3, init=start).fit(column([*P, 1e9], "f4"))
    assert_array_equal(model.cluster_centers_, start)
    assert model.inertia_ == 1


@pytest.mark.parametrize("d", [1, 2, 8])
def test_a_distant_row_does_not_end_the_fit(d):
    X = np.r_[np.random.default_rng(0).standard_normal((5000, d)), np.full((1, d), 1e9)]

    def mean_inertia(**params):
        return np.mean([KMeans(21, random_state=s, **params).fit(X).inertia_ for s in range(10)])

    assert mean_inertia() <= 1.015 * mean_inertia(tol=0)


@pytest.mark.parametrize("dtype", ["f8", "i8"])
def test_a_large_offset(column, dtype):
    X = column(P + 1.7e9, dtype)
    model = KMeans(2, random_state=0).fit(X)
    assert (model.inertia_, model.score(X)) == (1, -1)
    assert_array_equal(model.predict(X), model.labels_)
    assert sorted(kmeans_plusplus(X, 4, random_state=0)[1]) == [0, 1, 2, 3]


def test_long_sums(column):
    model = KMeans(1).fit(column(np.tile([0, 0.6], 500_000), "f4"))
    assert model.cluster_centers_[0, 0] == np.float32(0.3)
    assert model.inertia_ == pytest.approx(90000.01, abs=0.005)


@pytest.mark.parametrize(
    ("scale", "dtype"),
    [(1e20, "f4"), (1e-25, "f4"), (1e-40, "f4"), (1e150, "f8"), (1e-150, "f8")],
)
def test_extreme_scale(column, scale, dtype):
    X = column(P * scale, dtype)
    model = KMeans(2, random_state=0).fit(X)
    assert_pairs(model.labels_)
    assert_pairs(model.predict(X))
    assert model.inertia_ == pytest.approx(scale**2, rel=1e-4, abs=0)


@pytest.mark.parametrize(("scale", "cause"), [(1e160, "overflow"), (1e-170, "underflow")])
def test_squares_beyond_float64(column, scale, cause):
    X = column(P * scale)
    given = KMeans.from_centers(column(np.array([0.5, 4.5]) * scale))
    for call in (
        KMeans(1).fit,
        KMeans(2).fit,
        KMeans(2, init="random", tol=0).fit,
        KMeans(2, init="random-partition").fit,
        given.fit,
        given.predict,
        given.transform,
        given.score,
        given.score_samples,
        lambda X: kmeans_plusplus(X, 2),
        lambda X: assign(X, given.cluster_centers_, n_nearest=2),
    ):
        with pytest.raises(ValueError, match=cause):
            call(X)


def test_a_row_of_weight_zero_never_refills_a_cluster(column):
    model = KMeans(2, init=column([0, -50]))
    assert model.fit(column([*P, 1e9]), sample_weight=[1, 1, 1, 1, 0]).inertia_ == 1


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition"])
def test_a_row_of_weight_zero_never_starts_a_cluster(column, init):
    for seed in range(10):
        model = KMeans(4, init=init, n_init=1, max_iter=1, random_state=seed)
        model.fit(column([*P, *[1e9] * 20]), sample_weight=[1] * 4 + [0] * 20)
        assert model.cluster_centers_[:, 0].max() <= 5


@pytest.mark.parametrize("weight", [3, 1e300, 1e-300, 5e-324])
def test_scaled_weights(column, weight):
    model = KMeans(2, random_state=0).fit(column(P), sample_weight=[weight] * 4)
    assert sorted(model.cluster_centers_[:, 0]) == [0.5, 4.5]
    assert model.inertia_ == weight


@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 3000)])
def test_duplicates(column, weights):
    X = column(np.repeat([0.1, 0.7, 1.3], 1000))
    with pytest.warns(ckmeans.ConvergenceWarning, match="Only 3 of the 5 clusters"):
        model = KMeans(5, random_state=0).fit(X, sample_weight=weights)
    assert model.n_iter_ <= 3
    assert model.inertia_ == 0
    assert model.converged_


def test_read_only_input(column, tmp_path):
    X = column(P)
    np.save(tmp_path / "X.npy", X)
    frozen = X.copy()
    frozen.flags.writeable = False
    for source in (frozen, np.load(tmp_path / "X.npy", mmap_mode="r")):
        assert KMeans(2, copy_x=False, random_state=0).fit(source).inertia_ == 1
        assert source.tobytes() == X.tobytes()


@pytest.mark.parametrize("init", ["random", "random-partition"])
@pytest.mark.parametrize(("distinct", "k"), [(300, 280), (300, 350)])
@pytest.mark.usefixtures("allow_empty_clusters")
def test_empty_clusters_do_not_all_take_copies_of_one_row(distinct, k, init):
    X = np.repeat(np.random.default_rng(0).random((distinct, 3)), 400, axis=0)
    model = KMeans(k, init=init, n_init=1, random_state=0).fit(X)
    assert np.count_nonzero(model.cluster_sizes_) == min(distinct, k)
    assert model.n_iter_ <= 15


def test_vanishing_differences_within_distinct_clusters_are_no_error():
    model = KMeans(2, random_state=0).fit([[1, 1e-200], [1, 1e-180], [0, 1], [0, 1]])
    assert_pairs(model.labels_)
    assert KMeans(1).fit([[0], [5]], sample_weight=[1, 1e-320]).inertia_ < 1e-300
    with pytest.raises(ValueError, match="underflow"):
        KMeans(2).fit([[0], [1e-160]])


@pytest.mark.parametrize("weight", [1e-300, 1e-310, 1e-320])
def test_a_cluster_of_tiny_weights(weight):
    model = KMeans(2, init=[[-1.5], [5e-11]])
    model.fit([[-1], [-2], [3e-11], [3e-11]], sample_weight=[1, 1, weight, weight])
    assert model.cluster_centers_.tolist() == [[-1.5], [3e-11]]


def test_the_variance_may_overflow_where_the_inertia_does_not():
    X = np.c_[[*P, *P], [1e160] * 4 + [0] * 4]
    assert KMeans(2, init=X[[0, 4]]).fit(X).inertia_ == 34
