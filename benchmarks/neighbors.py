"""Prints the time of a fit that shares its cores with another OpenMP library, or a busy process.

Each case has a process of its own. Name the libraries to try only those.
"""

import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context

import numpy as np

X = np.random.default_rng(0).random((100_000, 32), np.float32)
WORK = {
    "ckmeans": lambda ckmeans: ckmeans.KMeans(64, init=X[:64], max_iter=20, tol=0).fit(X),
    "sklearn.cluster": lambda cluster: cluster.KMeans(64, init=X[:64], max_iter=3).fit(X),
    "faiss": lambda faiss: faiss.Kmeans(32, 64, niter=10).train(X),
    "torch": lambda torch: torch.cdist(torch.from_numpy(X), torch.from_numpy(X[:64])).argmin(1),
}


def take_turns(names):
    """Import in this order, call each straight after the other, and return their median ms."""
    modules = {name: import_module(name) for name in names}
    times = {name: [] for name in names}
    for _ in range(9):
        for name, module in modules.items():
            began = time.perf_counter()
            WORK[name](module)
            times[name].append(1000 * (time.perf_counter() - began))
    return {name: statistics.median(found) for name, found in times.items()}


def in_new_process(*names):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(take_turns, names).result()


if __name__ == "__main__":
    print("| Library | Each alone | ckmeans imported first | ckmeans imported last |")
    print("|---|---|---|---|")
    for other in sys.argv[1:] or list(WORK)[1:]:
        alone = in_new_process("ckmeans") | in_new_process(other)
        cases = alone, in_new_process("ckmeans", other), in_new_process(other, "ckmeans")
        cells = [f"{case['ckmeans']:.0f} and {case[other]:.0f}" for case in cases]
        print("|", " | ".join([other, *cells]), "|")
    idle = in_new_process("ckmeans")["ckmeans"]
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            beside = in_new_process("ckmeans")["ckmeans"]
        finally:
            busy.kill()
    print(f"\nA fit takes {idle:.0f} ms, and beside a busy process {beside:.0f} ms.")
