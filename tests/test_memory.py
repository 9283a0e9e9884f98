"""The in-place promise. benchmarks/memory.py measures it on larger inputs."""

import platform

import pytest

pytestmark = [
    pytest.mark.memory,
    pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc"),
]

MEASURE = """
    import re, numpy as np, ckmeans
    def resident(field):
        return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
    values = np.random.default_rng(0).integers(256, size=({n}, {d}), dtype=np.uint8)
    X = {convert}
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")
    before = resident("VmRSS")
    model = ckmeans.KMeans(4, max_iter=2, n_init=2, random_state=0, n_threads=4).fit(X)
    model.score(X)
    print(resident("VmHWM") - before - model.labels_.nbytes)
"""


@pytest.mark.parametrize(
    ("n", "d", "size", "convert"),
    [
        (1_000_000, 48, 4, "values.astype('f4', order='F')"),
        (1_000_000, 96, 2, "values.astype('f2')[::-1]"),
        (20_000_000, 1, 1, "values"),
        (100, 1_000_000, 1, "values"),
        (500_000, 48, 8, "__import__('pandas').DataFrame(values).astype(float)"),
    ],
)
def test_no_copy_of_x(n, d, size, convert, run_python):
    if "pandas" in convert:
        pytest.importorskip("pandas")
    rise = int(run_python(MEASURE.format(n=n, d=d, convert=convert)))
    assert rise <= 12 * n + 0.05 * n * d * size + (64 << 20) + 8 * (4 * d * 8)


CALLS = {
    "default": "ckmeans.KMeans(4, random_state=0).fit(X).labels_",
    "cosine": "ckmeans.KMeans(4, max_iter=2, refine=0.1, tol=1, metric='cosine').fit(X).labels_",
    "sample": "ckmeans.KMeans(4, max_iter=2, max_samples=n * 9 // 10).fit(X).labels_",
    "seeded": "ckmeans.SeededKMeans(4, max_iter=2, keep_seeds=True).fit(X, y).labels_",
    "batches": "ckmeans.MiniBatchKMeans(4, tol=1).fit(X, sample_weight=y < 0).labels_",
    "choose_k": "ckmeans.choose_k(X, [2, 3, 4], max_iter=1).model.labels_",
    "Davies-Bouldin": "np.array(ckmeans.metrics.davies_bouldin_score(X, y))",
}


@pytest.mark.parametrize(
    ("name", "form"), [(name, "dense") for name in CALLS] + [("cosine", "sparse")]
)
def test_twelve_bytes_per_row(name, form, run_python):
    """The rows are so short and so many that the promise allows little else."""
    n = 20_000_000
    code = (
        MEASURE.partition("    values =")[0]
        + f"""
    import scipy.sparse
    n = {n}
    X = np.tile(np.uint8([[1, 9], [2, 9], [9, 1], [9, 9], [50, 99]]), (n // 5, 1))
    y = np.full(n, -1, np.int8)
    y[:2] = 0, 1
    X = scipy.sparse.csr_array(X) if {form == "sparse"} else X
    ckmeans.choose_k(X[:9], [2])
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")
    before = resident("VmRSS")
    returned = {CALLS[name]}
    print(resident("VmHWM") - before - returned.nbytes)
    """
    )
    assert int(run_python(code)) <= 12 * n + 0.05 * n * (14 if form == "sparse" else 2) + (64 << 20)


def test_a_plot_of_many_wide_centers_holds_few_copies_of_them(run_python):
    code = (
        MEASURE.partition("    values =")[0]
        + """
    from ckmeans._table import Table
    from ckmeans.plot._plane import Plane
    X = np.random.default_rng(0).random((1200, 1000))
    model = ckmeans.KMeans.from_centers(X)
    Plane(ckmeans.KMeans.from_centers(X[:300]), Table(X))  # loads LAPACK and its buffers
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")
    before = resident("VmRSS")
    Plane(model, Table(X))
    print((resident("VmHWM") - before) / X.nbytes)
    """
    )
    assert float(run_python(code, OPENBLAS_NUM_THREADS="1")) < 5
