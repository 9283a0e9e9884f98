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
