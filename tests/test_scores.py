"""The metrics that look at X."""

import platform

import numpy as np
import pytest
import reference
import samples
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ckmeans import metrics

P, HALVES = np.array([[0], [1], [4], [5]]), [0, 0, 1, 1]
SCORES = ["silhouette_score", "calinski_harabasz_score", "davies_bouldin_score"]


@pytest.fixture
def spread():
    return False


def problem(seed):
    rng = np.random.default_rng(seed)
    n, d = samples.pick(rng, [(3, 1), (33, 9), (70, 700), (513, 2), (1100, 5), (300, 40)])
    X = samples.pick(rng, samples.KINDS)(rng, n, d) * (rng.random((n, d)) < rng.uniform(0.1, 2))
    X = X.astype(samples.pick(rng, ["f4", "f8"]))
    labels = rng.integers(samples.pick(rng, [2, 3, 20]), size=n)
    labels[:3] = 0, 0, 1
    forms = [np.asarray, np.asfortranarray, lambda X: samples.scrambled(X, rng, seed % 2)]
    return samples.pick(rng, forms)(X), X, labels


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("seed", range(40))
def test_silhouettes_follow_the_definition(seed, metric, configure):
    given, X, labels = problem(seed)
    found = metrics.silhouette_samples(given, labels, metric=metric)
    if metric == "euclidean":
        distances = np.sqrt(reference.squared_distances(X, X))
    else:
        distances = reference.cosine_distances(X, X)
    # Between parallel rows, 1 - cos is rounding alone.
    clear = np.median(distances, axis=1) > 1e-12 * (metric == "cosine")
    assert_allclose(found[clear], reference.silhouettes(distances, labels)[clear], atol=1e-8)
    configure("portable")
    assert_array_equal(metrics.silhouette_samples(given, labels, metric=metric, n_threads=7), found)


@pytest.mark.parametrize("form", [np.asfortranarray, sparse.csr_array])
def test_copies_among_near_copies(form):
    rng = np.random.default_rng(0)
    labels = rng.integers(6, size=300)
    X = rng.random((3, 70))[labels // 2] + 1e-9 * rng.random((4, 70))[rng.integers(4, size=300)]
    expected = reference.silhouettes(np.sqrt(reference.squared_distances(X, X)), labels)
    assert_allclose(metrics.silhouette_samples(form(X), labels), expected, atol=1e-10)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n", "d"), [(70, 1030), (9, 40_000)])  # in strips, and without a panel
def test_wide_rows(n, d, form):
    X, labels = np.random.default_rng(0).random((n, d)), np.arange(n) % 2
    X[4] = X[3] + 1e-9
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    expected = reference.silhouettes(distances, labels)
    assert_allclose(metrics.silhouette_samples(form(X), labels), expected, atol=1e-12)


@pytest.mark.parametrize("k", [2, 9, 400])
@pytest.mark.parametrize("name", SCORES)
def test_scores_equal_scikit_learns(name, k):
    theirs = getattr(pytest.importorskip("sklearn.metrics"), name)
    rng = np.random.default_rng(k)
    X, labels = samples.clustered(rng, 700, 7), rng.integers(k, size=700).astype(str)
    for form in (np.asarray, sparse.csr_array):
        assert getattr(metrics, name)(form(X), labels) == pytest.approx(theirs(X, labels), rel=1e-7)
    same = np.ones((700, 2))
    assert getattr(metrics, name)(same, labels) == theirs(same, labels)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "cosine"},
        {"metric": "manhattan"},
        {"metric": "minkowski", "p": 3},
        {"metric": "precomputed"},
    ],
    ids=str,
)
def test_other_metrics_equal_scikit_learns(options):
    theirs = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(0)
    X, labels = samples.documents(rng, 1200, 9), rng.integers(5, size=1200)
    if options["metric"] == "precomputed":
        X = theirs.pairwise_distances(X)
    expected = theirs.silhouette_samples(X, labels, **options)
    assert_allclose(metrics.silhouette_samples(X, labels, **options), expected, atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("seed", range(20))
def test_very_many_rows_are_scored_a_slab_at_a_time(seed, metric, monkeypatch):
    given, X, labels = problem(seed)
    whole = metrics.silhouette_samples(given, labels, metric=metric)
    monkeypatch.setattr(metrics._silhouette, "_SLAB", len(X) * 2 // 3)
    found = [metrics.silhouette_samples(given, labels, metric=metric, n_threads=t) for t in (1, 7)]
    assert_array_equal(*found)
    if metric != "cosine" or X.shape[1] > 9:  # Between parallel rows, 1 - cos is rounding alone.
        assert_allclose(found[0], whole, atol=1e-8)
    assert metrics.silhouette_score(given, labels, metric=metric) == pytest.approx(found[0].mean())


def test_a_sample_may_miss_a_cluster():
    X, labels = np.arange(1001)[:, None] // 501, np.r_[[0] * 500, 1, [2] * 500]
    assert metrics.silhouette_score(X, labels, sample_size=20, random_state=1) == 1


@pytest.mark.memory
@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc, and sets a timer")
def test_the_silhouette_holds_twelve_bytes_per_row(run_python):
    """The whole score would take days, so it is stopped in the engine."""
    n = 10_000_000
    rise = run_python(f"""
        import re, signal, numpy as np, ckmeans
        def resident(field):
            return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
        def stop_in_engine(number, frame):
            if frame.f_code.co_name == "silhouettes" and "first" in frame.f_locals:
                raise KeyboardInterrupt
        X = np.tile(np.uint8([[1], [2], [9], [8]]), ({n} // 4, 1))
        labels, before = X[:, 0] > 5, resident("VmRSS")
        signal.signal(signal.SIGALRM, stop_in_engine)
        signal.setitimer(signal.ITIMER_REAL, 1, 1)
        try:
            ckmeans.metrics.silhouette_score(X, labels)
        except KeyboardInterrupt:
            signal.alarm(0)
            print(1024 * (resident("VmHWM") - before))
    """)
    assert int(rise) <= 12 * n + (64 << 20)


def test_a_sample_estimates_the_score():
    X = np.random.default_rng(0).random((3000, 2))
    labels = X[:, 0] > 0.5
    found = [
        metrics.silhouette_score(X, labels, sample_size=999, random_state=s) for s in (0, 0, 1)
    ]
    assert found[0] == found[1] != found[2]
    assert_allclose(found, metrics.silhouette_score(X, labels), atol=0.03)


@pytest.mark.parametrize(
    "X",
    [P + 1.7e9, P + 1_700_000_000, np.float32(P * 1e20), np.float32(P * 1e-25), P * 1e150],
)
def test_offsets_and_scales(X):
    found = [getattr(metrics, name)(X, HALVES) for name in SCORES]
    assert_allclose(found, [0.746032, 32, 0.25], rtol=1e-6)


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize(
    ("X", "labels", "message"),
    [
        (P, [0, 0, 1], "labels has 3 entries, but X has 4 rows"),
        (P, [0, 0, 0, 0], "Number of labels is 1"),
        (P, [0, 1, 2, 3], "Number of labels is 4"),
        (P, [0, None, 1, 1], "no label at row 1"),
        ([[0], [1], [np.nan], [5]], HALVES, "NaN at row 2"),
        (P * 1e160, HALVES, "overflow"),
        (P * 1e-170, HALVES, "underflow"),
    ],
)
def test_refusals(name, X, labels, message):
    with pytest.raises(ValueError, match=message):
        getattr(metrics, name)(X, labels)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (P, {"metric": "precomputed"}, "must be square"),
        (np.ones((4, 4)), {"metric": "precomputed"}, "zeros on the diagonal"),
        (np.eye(4) - 1, {"metric": "precomputed"}, "from row 0 to row 1 of X is -1"),
        (P, {"metric": "mahalanobis"}, "needs the option VI"),
        (P, {"p": 3}, "takes no option 'p'"),
    ],
)
def test_refusals_of_the_silhouette(X, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        metrics.silhouette_score(X, HALVES, **options)
