"""ckmeans_scratch_bytes against the heap that calls really hold."""

import json
import os
import platform
import sys

import capi_client as c
import numpy as np
import pytest
from capi_compiler import SOURCES, build_library, run


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """Each call's description, its bound, its peak, and what it left allocated."""
    if platform.libc_ver()[0] != "glibc" or "LD_PRELOAD" in os.environ:
        pytest.skip("replaces glibc's malloc")
    folder = tmp_path_factory.mktemp("heap")
    build_library(SOURCES / "count_heap.c", folder / "count_heap.so", "-O2")
    environment = {"LD_PRELOAD": str(folder / "count_heap.so"), "PYTHONPATH": str(SOURCES.parent)}
    printed = run(sys.executable, SOURCES / "measure_heap.py", env=os.environ | environment)
    return [json.loads(line) for line in printed.splitlines()]


def test_no_call_exceeds_its_bound(measured):
    assert [row for row in measured if row[2] > row[1]] == []


def test_the_bounds_are_of_use(measured):
    """This also shows that the count sees the engine's allocations."""
    assert [row for row in measured if row[1] > 4 * row[2] + (16 << 20)] == []
    assert np.median([bound / peak for _, bound, peak, _ in measured]) < 2.5


def test_calls_free_what_they_take(measured):
    """OpenMP keeps a little for each thread."""
    assert [row for row in measured if row[3] > 64 << 10] == []


@pytest.mark.parametrize("name", c.CALLS)
@pytest.mark.parametrize("metric", c.METRICS)
@pytest.mark.parametrize(("n", "d", "k"), [(10**10, 2, 8), (10**8, 128, 65_536), (10**4, 10**6, 9)])
def test_the_bound_keeps_the_memory_promise(name, metric, n, d, k):
    X = np.broadcast_to(np.float32(1), (n, d))
    allowed = 12 * n + 0.05 * X.nbytes + (64 << 20) + 8 * (k * d * 8)
    assert c.scratch_bytes(name, X, k, metric=metric, n_threads=16) <= allowed
