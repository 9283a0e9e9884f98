"""Threads, instruction sets and paths change no bit."""

import numpy as np
import pytest
import samples

from ckmeans import KMeans, assign, kmeans_plusplus
from ckmeans._core import call

pytestmark = pytest.mark.usefixtures("allow_empty_clusters")

ISAS = ["portable", "avx2", "avx512", "neon"]
PATHS = [None, *samples.PATHS[1:]]


def fingerprint(X, k, weights=None, n_threads=None, max_iter=25, init="k-means++"):
    """test_refine.py compares the bits of refined fits."""
    common = {"random_state": 1, "n_threads": n_threads}
    model = KMeans(k, init=init, n_init=2, max_iter=max_iter, refine=False, **common)
    model.fit(X, sample_weight=weights)
    results = (
        model.cluster_centers_,
        model.labels_,
        model.inertia_,
        model.n_iter_,
        model.transform(X[:100]),
        *kmeans_plusplus(X, k, sample_weight=weights, **common),
        *assign(X, X[:k], n_nearest=min(k, 3), n_threads=n_threads),
    )
    return [np.asarray(result).tobytes() for result in results]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("n", "d", "k"), [(1500, 2, 33), (900, 37, 20), (400, 270, 50)])
def test_every_path_and_instruction_set_matches_the_plain_one(n, d, k, kind, dtype, configure):
    X = kind(np.random.default_rng(d), n, d).astype(dtype)
    configure("portable", "plain")
    expected = fingerprint(X, k)
    for isa in ISAS:
        configure(isa)
        if call.build_info()[0] != isa:
            continue  # This processor would repeat a lesser one.
        for path in PATHS:
            configure(isa, path)
            assert fingerprint(X, k) == expected, (isa, path)


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("n", "d", "k"), [(30_000, 2, 70), (6000, 24, 60), (2500, 96, 1100)])
def test_paths_chosen_by_cost_match_the_plain_one(n, d, k, kind, configure):
    """Large enough for every form and its fallback, for nearby lists, and for two chunks."""
    X = kind(np.random.default_rng(0), n, d).astype("f4")
    init = "k-means++" if k < 100 else "random"
    found = fingerprint(X, k, max_iter=8, init=init)
    configure(path="plain")
    assert fingerprint(X, k, max_iter=8, init=init) == found


@pytest.mark.parametrize("kind", samples.KINDS)
@pytest.mark.parametrize(("n", "d", "k"), [(12_000, 8, 200), (8000, 32, 200), (3000, 5, 1100)])
def test_group_bounds_last_through_a_long_fit(n, d, k, kind, configure):
    """With groups of one bunch and of two. By cost, other strategies take some of the passes."""
    X = kind(np.random.default_rng(0), n, d).astype("f4")
    found = set()
    for path in "floats", "groups", None:
        configure(path=path)
        model = KMeans(k, init="random", n_init=1, max_iter=40, tol=0, random_state=0).fit(X)
        found.add((model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.n_iter_))
    assert len(found) == 1


@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("n", "d", "k"), [(40_000, 3, 40), (9000, 70, 150)])
def test_threads(n, d, k, weighted, init):
    rng = np.random.default_rng(0)
    X = samples.clustered(rng, n, d) * 10.0 ** rng.integers(-12, 1, size=(n, 1))
    weights = rng.random(n) if weighted else None
    one, two, seven = (fingerprint(X, k, weights, t, 8, init) for t in (1, 2, 7))
    assert one == two == seven


def test_memory_map(tmp_path):
    X = samples.clustered(np.random.default_rng(0), 5000, 9)
    np.save(tmp_path / "X.npy", X)
    assert fingerprint(np.load(tmp_path / "X.npy", mmap_mode="r"), 7) == fingerprint(X, 7)


def test_a_seed_gives_the_same_draws_on_every_machine():
    X = np.arange(3000).reshape(1000, 3) ** 2 % 1009
    assert kmeans_plusplus(X, 6, random_state=2024)[1].tolist() == [564, 153, 19, 937, 644, 903]


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_generators_give_one_seed_per_fit(make):
    X = np.random.default_rng(0).random((200, 2))
    generator = make(5)
    first, second = (kmeans_plusplus(X, 9, random_state=generator)[1] for _ in range(2))
    assert first.tolist() == kmeans_plusplus(X, 9, random_state=make(5))[1].tolist()
    assert first.tolist() != second.tolist()


def test_the_global_generator_is_used_only_without_a_random_state(run_python):
    assert run_python("""
        import numpy as np, ckmeans
        X = np.arange(999)[:, None]
        def after(**params):
            np.random.seed(0)
            centers = ckmeans.KMeans(9, max_iter=1, **params).fit(X).cluster_centers_
            return centers.tolist(), np.random.random()
        np.random.seed(0)
        untouched = np.random.random()
        pick = lambda X, k, random_state: random_state.permutation(X)[:k]
        print(after(random_state=1)[1] == after(random_state=1, init=pick)[1] == untouched)
        print(after() == after())
    """).split() == ["True", "True"]
