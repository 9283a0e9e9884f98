"""Times libraries in turn, each in a process of its own."""

import os
import pickle
import platform
import re
import sys
import tempfile
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from hashlib import sha256
from importlib.metadata import distributions
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import libraries
import numpy as np

ROUNDS = 3  # at least; quick calls get more
DISAGREEMENT = 1.15  # between the probes before and after, beyond which a run is repeated
PAUSE = 0.25  # seconds, for which the idle threads of a library may spin
MIB = 1 << 20
AVX2 = {
    "CKMEANS_ISA": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


class Result(NamedTuple):
    seconds: float  # the best round
    mean_seconds: float
    inertia: float | None  # the mean over the rounds


def compare(job, entries, X, start, environment=None, rounds=ROUNDS, **options):
    """Return a Result for each of `entries`, which maps labels to (library, more options)."""
    environment = environment or {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "X.pickle")
        path.write_bytes(pickle.dumps(X))
        workers = {
            label: start_worker(
                environment or {}, _set_up, job, library, path, start, options | more
            )
            for label, (library, more) in entries.items()
        }
    try:
        runs = _quiet_run(workers, rounds)
    finally:
        for worker in workers.values():
            worker.shutdown()
    return {label: _summarize(X, results) for label, results in runs.items()}


def start_worker(environment, *setup):
    """Start a worker, and wait until it is ready."""
    saved = dict(os.environ)
    os.environ.update(environment)
    for name in {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} - environment.keys():
        os.environ.pop(name, None)  # They would slow the peers.
    worker = ProcessPoolExecutor(1, get_context("spawn"))
    worker.submit(*setup).result()
    os.environ.clear()
    os.environ.update(saved)
    return worker


def in_worker(function):
    sys.stdout.flush()
    start_worker({}, function).shutdown()


def _set_up(job, library, path, start, options):
    global _call
    warnings.simplefilter("ignore")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Some peers print.
    _call = job(library, pickle.loads(path.read_bytes()), start, **options)


def _time():
    began = time.perf_counter()
    result = _call()
    seconds = time.perf_counter() - began
    if seconds < 0.002 and not getattr(_call, "reseeds", False):
        seconds = min(timeit.repeat(_call, number=20, repeat=20)) / 20
    is_centers = isinstance(result, np.ndarray) and result.ndim == 2
    return seconds, result if is_centers else None


def _quiet_run(workers, rounds):
    for _ in range(5):
        before = probe()
        runs = {label: [] for label in workers}
        began, done = time.perf_counter(), 0
        while done < rounds or (done < 10 and time.perf_counter() - began < 6):
            for label, worker in workers.items():
                if _is_hopeless(label, runs):
                    continue
                time.sleep(PAUSE)
                runs[label].append(worker.submit(_time).result())
            done += 1
        time.sleep(PAUSE)
        if 1 / DISAGREEMENT < probe() / before < DISAGREEMENT:
            return runs
        print("The machine's speed changed; repeating.", file=sys.stderr)
    sys.exit("The machine is too busy to time anything.")


def _is_hopeless(label, runs):
    """Whether a peer took over 10 s, and over 1.5 times as long as another peer."""
    peers = {name: min(r[0] for r in done) for name, done in runs.items() if done}
    peers.pop("ckmeans", None)
    return label in peers and peers[label] > max(10, 1.5 * min(peers.values()))


def probe():
    """Time a fixed loop on two threads."""
    block = bytes(30_000_000)
    with ThreadPoolExecutor(2) as pool:
        return min(timeit.repeat(lambda: list(pool.map(sha256, [block] * 2)), number=1, repeat=7))


def _summarize(X, results):
    seconds, centers = zip(*results, strict=True)
    inertia = None
    if centers[0] is not None:
        distinct = {found.tobytes(): found for found in centers}
        known = {key: libraries.inertia(X, found) for key, found in distinct.items()}
        inertia = np.mean([known[found.tobytes()] for found in centers])
    return Result(min(seconds), np.mean(seconds), inertia)


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def with_rise(call):
    """Return the call's result, and the rise in peak resident memory over it. Needs Linux."""
    Path("/proc/self/clear_refs").write_text("5")  # Restart the peak from the present.
    before = resident("VmRSS")
    result = call()
    return result, resident("VmHWM") - before


def promised(n, d, k, x_bytes):
    """The bytes that a call may hold beyond X and its results."""
    return 12 * n + 0.05 * x_bytes + 64 * MIB + 8 * (k * d * 8)


def describe_machine():
    import sklearn.cluster  # noqa: F401 (loads the BLAS that the peers use)
    from threadpoolctl import threadpool_info

    import ckmeans

    cpuinfo = Path("/proc/cpuinfo")
    fields = r"^(?:model name|cpu family|model)\s*: (.*)"
    found = re.findall(fields, cpuinfo.read_text(), re.M)[:3] if cpuinfo.exists() else []
    print("CPU:", ", ".join(found) or platform.processor())
    ckmeans.show_config()
    peers = re.compile("numpy|scikit-learn.*|faiss-cpu|(super|sparse|b)kmeans")
    print(*sorted(f"{d.name} {d.version}" for d in distributions() if peers.fullmatch(d.name)))
    for pool in threadpool_info():
        if pool["user_api"] == "blas":
            print("BLAS:", pool["internal_api"], pool["version"], pool.get("architecture"))
