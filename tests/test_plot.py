import io
import pickle

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist

import ckmeans
from ckmeans import KMeans, SeededKMeans, plot
from ckmeans.plot._canvas import cluster_colors

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("agg")
plt = pytest.importorskip("matplotlib.pyplot")

AWKWARD = ["$a_$", "_b", r"c\d$\nonsense$"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def blobs(seed, d=2, k=3, n=300):
    rng = np.random.default_rng(seed)
    return 4 * rng.standard_normal((k, d))[np.arange(n) % k] + rng.standard_normal((n, d))


def scatters(ax):
    return [c for c in ax.collections if isinstance(c, matplotlib.collections.PathCollection)]


def drawn_rows(ax, k):
    """Return the points, and the labels that their colours stand for."""
    dots = scatters(ax)[0]
    labels, distances = reference.nearest(dots.get_facecolors()[:, :3], cluster_colors(k))
    assert not distances.any()
    return np.asarray(dots.get_offsets()), labels


def drawn_centers(ax):
    return np.asarray(max(scatters(ax), key=lambda dots: dots.zorder).get_offsets())


def assert_rows_lie_in_their_cells(ax, k):
    points, labels = drawn_rows(ax, k)
    (cells,) = (c for c in ax.collections if isinstance(c, matplotlib.collections.PolyCollection))
    owners = reference.nearest(cells.get_facecolors()[:, :3], cluster_colors(k))[0]
    assert set(labels) <= set(owners)
    for owner, path in zip(owners, cells.get_paths(), strict=True):
        assert_array_equal(path.contains_points(points), labels == owner)


def sort_rows(rows):
    return rows[np.lexsort(rows.T)]


@pytest.mark.parametrize("k", [1, 2, 3, 12, 60])
def test_two_features_are_drawn_as_they_are(k):
    X = blobs(k)
    model = KMeans(k, random_state=0).fit(X)
    ax = plt.subplot()
    assert plot.clusters(model, X, ax=ax) is ax
    drawn = np.column_stack(drawn_rows(ax, k))
    assert_array_equal(sort_rows(drawn), sort_rows(np.column_stack([X, model.labels_])))
    assert_array_equal(drawn_centers(ax), model.cluster_centers_)
    assert_rows_lie_in_their_cells(ax, k)


@pytest.mark.parametrize(
    ("scale", "offset"),
    [(1, 1.7e9), (1e-20, 0), (1e20, 0), ([1e9, 1e-3], 0), ([1, 0], 5), ([0, 1e-3], 1e6)],
)
@pytest.mark.parametrize("d", [1, 2])
def test_cells_are_right_at_any_scale(d, scale, offset):
    X = (blobs(0) * scale + offset)[:, np.argsort(np.broadcast_to(scale, 2))[-d:]]
    ax = plot.clusters(KMeans(5, random_state=0).fit(X), X)
    assert_rows_lie_in_their_cells(ax, 5)


def test_a_repeated_centre_has_one_cell():
    X = blobs(1)
    assert_rows_lie_in_their_cells(plot.clusters(KMeans.from_centers(X[[0, 1, 0, 2]]), X), 4)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("k", [1, 2, 3])
@pytest.mark.parametrize("d", [2, 3, 30])
def test_a_projection_holds_up_to_three_centres(d, k, metric):
    X = blobs(d, d)
    model = KMeans(k, metric=metric, random_state=0).fit(X)
    ax = plot.clusters(model, X)
    assert_allclose(pdist(drawn_centers(ax)), pdist(model.cluster_centers_))
    assert_rows_lie_in_their_cells(ax, k)


def test_the_rows_complete_a_plane_that_the_centres_do_not_span():
    X = np.random.default_rng(0).standard_normal((500, 6)) * [1, 1, 1, 1, 9, 1] + 1e6
    ax = plot.clusters(KMeans.from_centers(1e6 + np.outer([-1, 0, 2], np.eye(6)[1])), X)
    assert_allclose(drawn_rows(ax, 3)[0].std(axis=0), X.std(axis=0)[[1, 4]], rtol=0.01)


@pytest.mark.parametrize("d", [1, 2, 5])
def test_a_single_point(d):
    ax = plot.clusters(KMeans(1).fit(np.ones((1, d))), np.ones((1, d)))
    assert_rows_lie_in_their_cells(ax, 1)


def test_many_rows_are_thinned_but_a_stray_one_is_drawn():
    X = blobs(2, n=1_000_000)
    X[123_456] = [90, 80]
    points, _ = drawn_rows(plot.clusters(KMeans.from_centers(X[:3]), X), 3)
    assert 20_000 < len(points) < 21_000
    assert [90, 80] in points.tolist()


def convert(X, form):
    if form in ("pandas", "polars"):
        return pytest.importorskip(form).DataFrame({f"c{t}": c for t, c in enumerate(X.T)})
    if form == "pyarrow":
        return pytest.importorskip(form).table({f"c{t}": c for t, c in enumerate(X.T)})
    return {"list": np.ndarray.tolist, "csr": sparse.csr_matrix, "coo": sparse.coo_array}[form](X)


@pytest.mark.parametrize("form", ["list", "csr", "coo", "pandas", "polars", "pyarrow"])
@pytest.mark.parametrize(("d", "metric"), [(2, "euclidean"), (5, "cosine")])
def test_every_form_of_x_gives_the_same_picture(d, metric, form):
    def pictures(X):
        model = KMeans(2, init=dense[:2], metric=metric).fit(X)
        axes = plot.clusters(model, X), plot.steps(model, X, max_iterations=1).axes[0]
        (bands,) = plot.silhouette(X, model.labels_, metric=metric, sample_size=50).collections
        return [np.column_stack(drawn_rows(ax, 2)) for ax in axes] + [
            band.vertices for band in bands.get_paths()
        ]

    dense = blobs(3, d)
    for found, expected in zip(pictures(convert(dense, form)), pictures(dense), strict=True):
        assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("form", ["list", "csr", "pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("d", [1, 2])
def test_thinning_leaves_no_row_far_from_a_drawn_one(monkeypatch, d, form):
    monkeypatch.setattr("ckmeans.plot._thin.SAMPLE", 50)
    monkeypatch.setattr("ckmeans.plot._thin.GRID", 16)
    X = np.random.default_rng(d).standard_t(3, (3000, d))
    model = KMeans(3, random_state=0).fit(convert(X, form))
    points, labels = drawn_rows(plot.clusters(model, convert(X, form)), 3)
    points = points[:, :d]
    assert len(points) < 50 + 16**d
    assert_array_equal(labels, reference.nearest(points, model.cluster_centers_)[0])
    gaps = np.abs(X[:, None] - points) / np.ptp(X, axis=0)
    assert gaps.max(axis=2).min(axis=1).max() < 2 / 13  # a square of each grid


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("n", [300, 100_000])
def test_a_bad_value_is_named_whether_or_not_its_row_is_drawn(n, k, bad):
    X = blobs(0, d=4, n=n)
    X[234, 3] = bad
    with pytest.raises(ValueError, match="row 234, column 3"):
        plot.clusters(KMeans.from_centers(X[:k]), X)


def test_names_stay_text():
    X = pytest.importorskip("pandas").DataFrame(blobs(4), columns=AWKWARD[::2])
    y = np.resize(AWKWARD, len(X))
    _, (left, right) = plt.subplots(1, 2)
    plot.clusters(SeededKMeans().fit(X, y), X, ax=left)
    plot.silhouette(X, y, ax=right)
    left.figure.savefig(io.BytesIO())
    texts = [left.xaxis.label, left.yaxis.label, *left.texts, *right.get_yticklabels()]
    assert [text.get_text() for text in texts] == AWKWARD[::2] + 2 * AWKWARD
    assert not any(text.get_parse_math() for text in texts)


def test_each_centre_has_a_number_of_its_own():
    X = blobs(4)
    ax = plot.clusters(KMeans.from_centers(X[:12]), X)
    numbers = scatters(ax)[-1]
    assert_array_equal(numbers.get_offsets(), X[:12])
    shapes = [path.vertices - path.vertices[0] for path in numbers.get_paths()]
    assert len({shape.round(6).tobytes() for shape in shapes}) == 12


def test_given_labels_colour_the_rows():
    X = blobs(5)
    ax = plot.clusters(KMeans.from_centers(X[:3]), X, labels=np.full(len(X), 2))
    assert set(drawn_rows(ax, 3)[1]) == {2}


def test_colours_are_distinct_and_do_not_depend_on_k():
    assert len(np.unique(cluster_colors(500), axis=0)) == 500
    assert_array_equal(cluster_colors(500)[:12], cluster_colors(12))


@pytest.mark.parametrize("init", ["array", "k-means++", "min-max"])
def test_the_panels_are_lloyds_iterations(init):
    X = blobs(6)
    weights = np.random.default_rng(0).random(len(X))
    model = KMeans(3, init=X[:9:3] if init == "array" else init, tol=0, random_state=1)
    before = pickle.dumps(model)
    axes = plot.steps(model, X, sample_weight=weights, max_iterations=99).axes
    assert pickle.dumps(model) == before
    assert len(axes) == 2 * model.fit(X, sample_weight=weights).n_iter_
    centers = drawn_centers(axes[0])
    assert all(center in X.tolist() for center in centers.tolist())
    for assignment, update in zip(axes[::2], axes[1::2], strict=True):
        assert_allclose(drawn_centers(assignment), centers)
        labels = reference.nearest(X, centers)[0]
        for ax in assignment, update:
            assert_array_equal(drawn_rows(ax, 3)[1], labels)
        centers = np.array([np.average(X, 0, weights * (labels == j)) for j in range(3)])
        assert_allclose(drawn_centers(update), centers)


def test_a_long_run_ends_with_the_last_iteration_of_the_best_restart():
    X = np.random.default_rng(0).random((4000, 2))
    generator = np.random.default_rng(3)
    model = KMeans(7, init="random", random_state=generator)
    axes = plot.steps(model, X, max_iterations=3).axes
    model.fit(X)  # with the same draws, as the plot has left the generator alone
    titles = [ax.get_title() for ax in axes]
    assert titles[0] == "1: assign"
    assert titles[1::2] == ["1: update", "2: update", f"{model.n_iter_}: update"]
    assert_array_equal(drawn_centers(axes[-1]), model.cluster_centers_)
    assert len(drawn_rows(axes[-1], 7)[0]) == 3000


def test_steps_show_held_seeds():
    X, y = blobs(7), np.arange(300) % 3
    y[0] = 1
    ax = plot.steps(SeededKMeans(keep_seeds=True), X, y).axes[-1]
    assert_array_equal(drawn_rows(ax, 3)[1], y)


def test_the_animation_has_two_frames_for_each_iteration(tmp_path):
    X = blobs(8)
    model = KMeans(3, init=X[:9:3], max_iter=3).fit(X)
    _, ax = plt.subplots(figsize=(2, 2))
    plot.animate(model, X, ax=ax).save(tmp_path / "run.gif", writer="pillow")
    with pytest.importorskip("PIL.Image").open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 2 * model.n_iter_
    assert_array_equal(drawn_centers(ax), model.cluster_centers_)


@pytest.mark.parametrize("method", ["silhouette", "elbow", "gap", "calinski-harabasz"])
def test_the_curve_for_choosing_k(method):
    result = ckmeans.choose_k(blobs(9), range(1, 7), method=method, random_state=0)
    ax = plot.selection(result)
    curve = result.inertias if method == "elbow" else result.scores
    assert_array_equal(ax.lines[0].get_xydata(), np.column_stack([result.ks, curve]))
    assert ax.lines[-1].get_xdata() == [result.k] * 2
    assert any(bars.has_yerr for bars in ax.containers) == (method == "gap")


def test_silhouettes_are_sorted_within_their_cluster():
    X, labels = blobs(10, n=30), np.arange(30) % 3 * 2
    values = ckmeans.metrics.silhouette_samples(X, labels)
    ax = plot.silhouette(X, labels)
    (bands,) = ax.collections
    for label, band in zip([0, 2, 4], bands.get_paths(), strict=True):
        x, y = band.vertices.T
        widths = dict.fromkeys(width for width in x[np.lexsort((-x, y))] if width)
        assert list(widths) == sorted(values[labels == label], reverse=True)
    assert_array_equal(bands.get_facecolor()[:, :3], cluster_colors(5)[::2])
    assert_allclose(ax.lines[0].get_xdata(), values.mean())


def test_sampled_silhouettes_say_so_and_keep_a_small_cluster():
    labels = np.arange(3000) % 3
    labels[[77, 1234]] = 3
    ax = plot.silhouette(blobs(11, n=3000), labels, sample_size=100)
    assert "sampled rows" in ax.get_xlabel()
    assert len(ax.collections[0].get_paths()) == 4


P = [[0], [1], [4], [5]]
FITTED = KMeans.from_centers([[0.5], [4.5]])


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: plot.clusters(KMeans(2), P), ValueError, "not fitted"),
        (lambda: plot.clusters(P, FITTED), TypeError, "fitted estimator"),
        (lambda: plot.clusters(FITTED, [[0, 1]]), ValueError, "2 features"),
        (lambda: plot.clusters(FITTED, [[0], [np.nan]]), ValueError, "row 1"),
        (lambda: plot.clusters(FITTED, P, labels=[0]), ValueError, "one for each row"),
        (lambda: plot.clusters(FITTED, P, labels=[0, 0, 1, -1]), ValueError, "from 0 to 1"),
        (lambda: plot.steps(object(), P), TypeError, "callback"),
        (lambda: plot.steps(FITTED, [0, 1]), ValueError, "2-D"),
        (lambda: plot.steps(FITTED, P, max_iterations=0), ValueError, "max_iterations"),
        (lambda: plot.animate(FITTED, P, interval=0), ValueError, "interval"),
        (lambda: plot.selection(FITTED), TypeError, "choose_k"),
        (lambda: plot.silhouette(P, [0, 1]), ValueError, "one for each row"),
        (lambda: plot.silhouette(P, [0, 0, None, 1]), TypeError, "all numbers or all text"),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(call, kind, message):
    with pytest.raises(kind, match=message):
        call()
    assert not plt.get_fignums()


def test_matplotlib_is_needed_only_to_draw(run_python):
    message = run_python("""
        import sys, ckmeans.image, ckmeans.plot
        assert not {"matplotlib", "PIL", "scipy.ndimage", "scipy.spatial"} & sys.modules.keys()
        sys.modules["matplotlib"] = None
        try:
            ckmeans.plot.clusters(ckmeans.KMeans(1).fit([[0]]), [[0]])
        except ImportError as error:
            print(error)
    """)
    assert 'pip install ".[plot]"' in message
