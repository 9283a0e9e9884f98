"""Compiled consumers: the header, its import, and the two examples."""

import ctypes
import importlib.metadata
import importlib.util
import re
import shutil
import signal
import sys
import threading
from pathlib import Path

import capi_client as c
import numpy as np
import pytest
from capi_compiler import PYTHON_INCLUDE, SOURCES, build_library, need_compiler, run
from numpy.testing import assert_array_equal

import ckmeans

HEADER = Path(ckmeans.get_include(), "ckmeans.h")
EXAMPLES = Path(__file__).parents[1] / "examples"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
LANGUAGES = {"cc": ["-x", "c", "-std=c99"], "c++": ["-x", "c++", "-std=c++11"]}
X = np.random.default_rng(0).standard_normal((3000, 24))


def build_consumer(folder, include, compiler="cc"):
    flags = [*LANGUAGES[compiler], *STRICT, f"-I{include}", "-isystem", PYTHON_INCLUDE]
    build_library(SOURCES / "consumer.c", folder / "consumer.so", *flags, compiler=compiler)


@pytest.mark.parametrize("compiler", LANGUAGES)
def test_every_function_works_without_the_gil(compiler, tmp_path, run_python):
    build_consumer(tmp_path, HEADER.parent, compiler)
    assert run_python("import consumer; print(consumer.run())") == "ok"


@pytest.mark.parametrize("compiler", LANGUAGES)
def test_the_header_stands_alone_and_its_structs_can_grow(compiler):
    """Padding at the end would count in an old caller's `size`, and be read as a new field."""
    need_compiler(compiler)
    flags = [*LANGUAGES[compiler], *STRICT, "-Wpadded", "-Wshadow", f"-I{HEADER.parent}"]
    structs = {"matrix": c.Matrix, "options": c.Options, "result": c.Result, "summary": c.Summary}
    checks = [
        f"typedef char {name}_grows[sizeof(ckmeans_{name}) >= {ctypes.sizeof(first)} ? 1 : -1];\n"
        for name, first in structs.items()
    ]
    source = "#include <ckmeans.h>\n" + "".join(checks)
    assert run(compiler, *flags, "-fsyntax-only", "-", input=source) == ""


IMPORT = """
    {set_up}
    try:
        import consumer
        print(consumer.run())
    except ImportError as error:
        print(error)
"""


@pytest.mark.parametrize(
    ("version", "value", "expected"),
    [
        ("API", 0, "^ok$"),
        ("API", 99, r"built for version 1\.99 .* has 1\.\d+\. Upgrade ckmeans-core"),
        ("ABI", 0, r"built for version 0\.\d+ .* has 1\.\d+\. Rebuild the module"),
        ("ABI", 99, "Upgrade ckmeans-core"),
    ],
)
def test_versions_are_checked_at_import(version, value, expected, tmp_path, run_python):
    text = re.sub(rf"(?<=#define CKMEANS_{version}_VERSION )\d+", str(value), HEADER.read_text())
    (tmp_path / HEADER.name).write_text(text)
    build_consumer(tmp_path, tmp_path)
    assert re.search(expected, run_python(IMPORT.format(set_up="")))


def test_another_package_of_the_same_name(tmp_path, run_python):
    build_consumer(tmp_path, HEADER.parent)
    set_up = "import sys; sys.modules['ckmeans'] = type(sys)('ckmeans')"
    assert "Install ckmeans-core" in run_python(IMPORT.format(set_up=set_up))


def test_the_pxd_declares_all_that_the_header_offers():
    def names(path):
        return set(re.findall(r"\b(?:ckmeans|CKMEANS)_\w+", path.read_text()))

    private = {"CKMEANS_H", "ckmeans_api", "ckmeans_table", "ckmeans_not_imported"}
    assert names(HEADER) - private == names(HEADER.parents[1] / "capi.pxd")


def install(example, folder, *needs):
    need_compiler()
    for name in "pip", "setuptools", *needs:
        if importlib.util.find_spec(name) is None:
            pytest.skip(f"needs {name}")
    if int(importlib.metadata.version("setuptools").split(".")[0]) < 77:
        pytest.skip("needs setuptools 77")
    source = shutil.copytree(EXAMPLES / example, folder / "source")
    flags = "--no-build-isolation --no-deps --no-index --no-cache-dir --target".split()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-O0 -g0")  # It compiles faster.
        run(sys.executable, "-m", "pip", "install", *flags, folder, source, cwd=folder)
        patch.syspath_prepend(folder)
        return importlib.import_module(example)


@pytest.fixture(scope="module")
def embed_c(tmp_path_factory):
    return install("embed_c", tmp_path_factory.mktemp("c"))


@pytest.fixture(scope="module")
def quantizer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cython")
    return install("embed_cython", folder, "Cython")


@pytest.mark.parametrize("rows", [X, X.T[::2].T[::-3]], ids=["whole", "strided"])
def test_c_gives_the_bits_of_python(embed_c, rows):
    model = ckmeans.KMeans(10, random_state=7).fit(rows)
    expected = model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_
    assert embed_c.cluster(rows, 10, 7) == expected


def test_c_raises_the_message(embed_c):
    with pytest.raises(ValueError, match="X contains NaN at row 1, column 0"):
        embed_c.cluster(np.array([[0], [np.nan]]), 1)


def test_c_stops_at_ctrl_c(embed_c):
    rows = np.random.default_rng(0).random((200_000, 32))
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        embed_c.cluster(rows, 2000)


def test_cython_gives_the_bits_of_python(quantizer):
    rows = X.astype("f4")
    codebooks = quantizer.train(rows, 6, k=64, n_iter=8, seed=3)
    codes = quantizer.encode(rows, codebooks)
    for s, columns in enumerate(np.hsplit(rows, 6)):
        model = ckmeans.KMeans(64, init="random", n_init=1, max_iter=8, tol=0, random_state=3 + s)
        assert_array_equal(codebooks[s], model.fit(columns).cluster_centers_)
        assert_array_equal(codes[:, s], model.labels_)


def test_cython_raises_the_message(quantizer):
    rows = X.astype("f4")
    rows[5, 13] = np.inf
    with pytest.raises(ValueError, match="X contains infinity at row 5, column 1"):
        quantizer.train(rows, 6, k=4)
    with pytest.raises(ValueError, match="too few rows"):
        quantizer.train(rows[:9], 6)
