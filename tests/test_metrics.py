from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from ckmeans import metrics

LABEL_METRICS = [metrics.rand_score, metrics.adjusted_rand_score, metrics.clustering_accuracy]


def labelings(seed):
    rng = np.random.default_rng(seed)
    return rng.integers(rng.integers(1, 6, size=(2, 1)), size=(2, rng.integers(2, 30)))


@pytest.mark.parametrize("seed", range(40))
def test_against_brute_force(seed):
    a, b = labelings(seed)
    agree = [(a[i] == a[j]) == (b[i] == b[j]) for i, j in combinations(range(len(a)), 2)]
    assert metrics.rand_score(a, b) == pytest.approx(np.mean(agree))
    best = max(np.mean(np.take(order, b) == a) for order in permutations(range(5)))
    assert metrics.clustering_accuracy(a, b) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(40))
def test_against_scikit_learn(seed):
    theirs = pytest.importorskip("sklearn.metrics")
    a, b = labelings(seed)
    assert metrics.rand_score(a, b) == pytest.approx(theirs.rand_score(a, b))
    assert metrics.adjusted_rand_score(a, b) == pytest.approx(theirs.adjusted_rand_score(a, b))


def test_products_of_pair_counts_beyond_64_bits():
    n = 1_000_000
    halves, alternate = np.arange(n) * 2 // n, np.arange(n) % 2
    assert metrics.adjusted_rand_score(halves, alternate) == pytest.approx(-1 / (n - 2))
    assert metrics.rand_score(halves, alternate) == pytest.approx((n / 2 - 1) / (n - 1))
    assert metrics.clustering_accuracy(halves, alternate) == 0.5


@pytest.mark.parametrize("metric", LABEL_METRICS)
def test_the_same_partition_under_other_names_scores_one(metric):
    assert metric([7], ["a"]) == metric([1, "1", 1], [0.5, -1, 0.5]) == 1
    assert metric(np.arange(20_000), np.arange(20_000)[::-1]) == 1


@pytest.mark.parametrize("metric", LABEL_METRICS)
@pytest.mark.parametrize(
    ("labels", "message"),
    [([0], "has 2 labels"), ([], "is empty"), ([0, np.nan], "at row 1"), ([[0], [1]], "1-D")],
)
def test_bad_labels(metric, labels, message):
    with pytest.raises(ValueError, match=message):
        metric([0, 1], labels)


@pytest.mark.parametrize("seed", range(20))
def test_peeling_finds_the_best_pairing(seed, monkeypatch):
    """Tables this small would go straight to SciPy. Here they are peeled, wholly or in part."""
    rng = np.random.default_rng(seed)
    table = rng.zipf(2, (30, 40)).clip(0, 50) * (rng.random((30, 40)) < rng.uniform(0.02, 0.5))
    true, predicted = np.repeat(np.indices(table.shape).reshape(2, -1), table.ravel(), axis=1)
    monkeypatch.setattr(metrics._matching, "_CELL_COST", 0)
    monkeypatch.setattr(metrics._matching, "_PEEL_COST", seed % 2 * 200)
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert metrics.clustering_accuracy(true, predicted) == best / table.sum()


def test_many_labels_on_both_sides_are_not_left_to_a_quadratic_search(monkeypatch):
    monkeypatch.delattr(metrics._matching, "_match")
    rows = np.arange(200_000)
    assert metrics.clustering_accuracy(rows // 2, (rows + 1) // 2) == 0.5


def test_centroid_index():
    true = [[0], [10], [20], [30]]
    assert metrics.centroid_index(true, [[31], [1], [19], [12]]) == 0
    assert metrics.centroid_index(true, [[0], [1], [2], [30]]) == 2
    assert metrics.centroid_index(true, true[:3]) == metrics.centroid_index(true[:3], true) == 1
    with pytest.raises(ValueError, match="centers_found has shape"):
        metrics.centroid_index(true, [[0, 0]])


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "i8", "u8"])
def test_labels_at_the_ends_of_their_dtype(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    classes = np.arange(300) % 3
    for values in [low, low + 1, low + 3], [high - 3, high - 1, high], [low, 1, high]:
        assert metrics.clustering_accuracy(np.array(values, dtype)[classes], classes) == 1


@pytest.mark.parametrize("dtypes", [("i8", "i8"), ("i4", "i8"), ("i8", "f4"), ("i2", "i4")])
@pytest.mark.parametrize(("n", "k"), [(90, 70), (2500, 4), (2500, 100), (700, 400), (2500, 500)])
@pytest.mark.parametrize("first", [0, -3])
def test_every_way_to_count_the_table(n, k, dtypes, first, monkeypatch):
    monkeypatch.setattr(metrics._agreement, "_SORTED_ROWS", 1000)
    monkeypatch.setattr("ckmeans._labels._BLOCK", 1000)
    rng = np.random.default_rng(k)
    a = rng.integers(k, size=n)
    b = np.where(rng.random(n) < 0.5, a // 2 * 2, rng.integers(k, size=n))
    table = np.bincount(a * k + b, minlength=k * k).reshape(k, k)
    given = (a + first).astype(dtypes[0]), b.astype(dtypes[1]).repeat(1 - first)[:: 1 - first]
    best = table[linear_sum_assignment(table, maximize=True)].sum()
    assert metrics.clustering_accuracy(*given) == best / n
    agree = (a[:, None] == a) == (b[:, None] == b)
    assert metrics.rand_score(*given) == (agree.sum() - n) / (n * n - n)


@pytest.mark.parametrize("sizes", [(1, 9), (9, 1), (20, 24), (100, 130)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
def test_centroid_index_against_numpy(sizes, dtype):
    rng = np.random.default_rng(0)
    true, found = (rng.integers(6, size=(size, 3)).astype(dtype) for size in sizes)  # with ties
    squares = ((true[:, None] - found) ** 2).sum(axis=2)
    orphans = [sizes[axis] - len(set(squares.argmin(axis))) for axis in (0, 1)]
    assert metrics.centroid_index(true, found) == max(orphans)
    with pytest.raises(ValueError, match="centers_true contains NaN at row 0, column 1"):
        metrics.centroid_index(true * [1, np.nan, 1], found)


def test_davies_bouldin_over_several_blocks_of_clusters():
    X, labels = np.random.default_rng(0).random((1800, 3)), np.arange(1800) % 600
    means = X.reshape(3, 600, 3).mean(axis=0)
    radii = np.linalg.norm(X - means[labels], axis=1).reshape(3, 600).mean(axis=0)
    apart = np.linalg.norm(means[:, None] - means, axis=2) + np.diag(np.full(600, np.inf))
    expected = ((radii[:, None] + radii) / apart).max(axis=1).mean()
    assert metrics.davies_bouldin_score(X, labels) == pytest.approx(expected)
