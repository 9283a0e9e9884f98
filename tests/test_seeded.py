import pickle

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal

import ckmeans
from ckmeans import KMeans, SeededKMeans, min_max, robin

X = [[0], [1], [10], [11], [20], [21]]


def problem(seed, n=400, classes=4):
    rng = np.random.default_rng(seed)
    data = samples.clustered(rng, n, 3)
    y = np.where(rng.random(n) < 0.2, reference.nearest(data, data[:classes])[0], -1)
    y[:classes] = range(classes)
    weights = rng.random(n)
    means = [np.average(data[y == j], axis=0, weights=weights[y == j]) for j in range(classes)]
    return data, y, weights, np.array(means)


@pytest.mark.filterwarnings("ignore:.*ended outside their class")
@pytest.mark.parametrize(("k", "fill"), [(4, "robin"), (7, "robin"), (7, "min-max")])
@pytest.mark.parametrize("seed", range(5))
def test_it_is_lloyd_from_the_class_means_and_the_fill(seed, k, fill):
    data, y, weights, means = problem(seed)
    start = {"robin": robin, "min-max": min_max}[fill](data, k, centers=means)[0]
    expected = KMeans(k, init=start).fit(data, sample_weight=weights)
    model = SeededKMeans(k, fill=fill).fit(data, y, weights)
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_)
    assert model.cluster_classes_.tolist() == [0, 1, 2, 3] + [None] * (k - 4)


@pytest.mark.parametrize("seed", range(5))
def test_kept_seeds_stay_and_all_other_rows_go_to_the_nearest(seed, each_path):
    data, y, weights, _ = problem(seed, 5000, 20)
    y[20:60] = np.arange(40) % 20  # far from their class
    steps = []
    model = SeededKMeans(keep_seeds=True, tol=0, max_iter=12, callback=steps.append)
    model.fit(data, y, weights)
    labels = None
    for step in steps:
        if labels is not None:
            assert_allclose(step.centers, reference.means(data, step.centers, labels, weights)[0])
        squares = reference.squared_distances(data, step.centers)
        labels = np.where(y >= 0, y, squares.argmin(axis=1))
        assert_array_equal(step.labels, labels)
    assert model.inertia_ == pytest.approx(weights @ squares[np.arange(5000), labels])
    assert (model.predict(data) != model.labels_).sum() > 20


def test_an_empty_cluster_takes_no_kept_seed():
    with pytest.warns(ckmeans.ConvergenceWarning, match="not held as seeds"):
        model = SeededKMeans(3, keep_seeds=True).fit(X, [0, 0, 0, 1, 1, 1])
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("fill", ["robin", "min-max", "k-means++"])
@pytest.mark.parametrize("y", [None, [-1] * 6, [None, 0] + [None] * 4, [0, 0, 1, 1, 2, 2]])
def test_no_class_some_or_every_row_labelled(y, fill):
    assert SeededKMeans(3, fill=fill, random_state=0).fit(X, y).inertia_ == 1.5


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([2, -1, -1, -1, 0, -1], [0, None, 2]),
        (np.array([2, np.nan, np.nan, -1, 0, np.nan]), [0, None, 2]),
        (np.ma.masked_equal([2, 9, 9, 9, 0, 9], 9), [0, None, 2]),
        ([7, None, None, None, 0, None], [0, 7, None]),
        ([1.5, None, None, None, 0, None], [0, 1.5, None]),
        (np.array(["b", "", "", "", "a", ""]), ["a", "b", None]),
        (["b", -1, None, np.nan, "a", ""], ["a", "b", None]),
    ],
)
def test_numbering(y, classes):
    model = SeededKMeans(3, random_state=0).fit(X, y)
    assert model.cluster_classes_.tolist() == classes
    copy = pickle.loads(pickle.dumps(model))
    assert copy.predict_class([[0], [10], [20]]).tolist() == [y[0], None, y[4]]


@pytest.mark.parametrize("dtype", ["category", "string", object, "polars"])
def test_series(dtype):
    values = ["b", None, None, None, "a", None]
    if dtype == "polars":
        y = pytest.importorskip("polars").Series(values)
    else:
        y = pytest.importorskip("pandas").Series(values, index=range(6, 0, -1), dtype=dtype)
    assert SeededKMeans().fit(X, y).predict_class([[0], [20]]).tolist() == ["b", "a"]


def test_classes_that_first_appear_late():
    data = np.repeat([[0], [9]], 200_000, axis=0)
    y = np.full(len(data), -1)
    y[0], y[-1] = 8, 5
    assert_array_equal(SeededKMeans().fit_predict(data, y), data[:, 0] == 0)


def test_shortcuts_pass_y_on():
    y = [1, -1, -1, -1, 0, -1]
    assert SeededKMeans(3).fit_predict(X, y).tolist() == [1, 1, 2, 2, 0, 0]
    assert SeededKMeans(3).fit_transform(X, y)[0].tolist() == [20.5, 0.5, 10.5]


def test_a_warning_when_most_seeds_stray():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 4
    data = np.c_[y + 0.1 * rng.random(400), 1000 * rng.random(400)]
    with pytest.warns(UserWarning, match="of the 400 seeds ended outside their class"):
        SeededKMeans().fit(data, y)
    assert_array_equal(SeededKMeans().fit_predict(data / [1, 1e4], y), y)


@pytest.mark.parametrize(
    ("params", "y", "message"),
    [
        ({"n_clusters": 2}, [0, 1, 2, 0, 1, 2], "y has 3 classes, but n_clusters is only 2"),
        ({}, [0, 1], "y has 2 labels, but X has 6 rows"),
        ({}, [[0]] * 6, "y must be 1-D"),
        ({}, None, "n_clusters must be given"),
        ({}, [0, "a"] * 3, "all numbers or all text"),
        ({}, [7, 1, 1, 1, 1, 1], "Every seed of class 7"),
        ({"fill": "random"}, [0] * 6, "fill"),
        ({"n_neighbors": 0}, [0] * 6, "n_neighbors"),
        ({"max_lof": np.nan}, [0] * 6, "max_lof"),
        ({"keep_seeds": "yes"}, [0] * 6, "keep_seeds"),
    ],
)
def test_errors(params, y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SeededKMeans(**params).fit(X, y, sample_weight=[0, 1, 1, 1, 1, 1])


@pytest.mark.parametrize("missing", [-1, -1.0, np.nan, ""])
def test_markers_that_numpy_has_turned_into_text(missing):
    model = SeededKMeans().fit([[0], [1], [4], [5]], np.array(["a", missing, "b", missing]))
    assert model.cluster_classes_.tolist() == ["a", "b"]


def test_numbered_classes_come_back_as_numbers():
    classes = SeededKMeans().fit([[0], [1], [4], [5]], [7, -1, 9, -1]).predict_class([[5], [0]])
    assert (classes.tolist(), classes.dtype.kind) == ([9, 7], "i")
