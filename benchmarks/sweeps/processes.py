"""Runs one library on one case, in a new process. Needs Linux.

Each library has a server that has made its imports and nothing else, and forks for each case.
"""

import ctypes
import os
import resource
import signal
import time
import traceback
import warnings
from functools import cache
from importlib import import_module
from multiprocessing import get_context
from typing import NamedTuple

import harness
import numpy as np
from threadpoolctl import threadpool_limits

from .jobs import JOBS
from .tasks import Task

IMPORTS = {
    "ckmeans": "ckmeans scipy.sparse.csgraph",
    "sklearn": "sklearn.cluster sklearn.neighbors",
    "intelex": "sklearnex.cluster",
    "faiss": "faiss sklearn.preprocessing",
    "sparsekmeans": "sparsekmeans",
    "dask-ml": "dask_ml.cluster distributed",
}
ENOUGH = 2.0  # seconds, after which a call is not repeated
BRIEF = 0.1  # seconds, until which it is repeated beyond harness.ROUNDS


class Run(NamedTuple):
    seconds: float = np.inf
    stopped: bool = False  # at `seconds`, before it had finished
    error: str = ""
    rise: int = 0  # of peak memory, less the results
    allowed: float = np.inf


def run(library, case, folder, limit=0):
    """A peer is stopped after `limit` seconds."""
    host = library if library in IMPORTS else "sklearn"
    isa = case.isa if library == "ckmeans" or case.isa == "avx2" else None
    return _server(host, isa).submit(_fork, library, case, folder, limit).result()


@cache
def _server(library, isa):
    environment = harness.AVX2 if isa == "avx2" else {"CKMEANS_ISA": isa} if isa else {}
    return harness.start_worker(environment, _import, library)


def _import(library):
    warnings.simplefilter("ignore")
    os.dup2(2, 1)  # Some peers print.
    for name in ["pandas", *IMPORTS[library].split()]:
        import_module(name)
    if library == "ckmeans":  # It imports scikit-learn, where that is installed, for its warning.
        import_module("ckmeans").ConvergenceWarning  # noqa: B018


def _fork(library, case, folder, limit):
    reader, writer = get_context("fork").Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            writer.send(_measure(library, case, folder, limit))
        except BaseException as error:
            place = traceback.extract_tb(error.__traceback__)[-1].name
            text = " ".join(f"{type(error).__name__} in {place}: {error}".split())
            writer.send(Run(error=text[:400]))
        finally:
            os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGALRM:
        return Run(limit, stopped=True)
    return Run(error=f"It ended with status {status}.") if status else reader.recv()


def _measure(library, case, folder, limit):
    _confine(case.threads)
    job, task = JOBS[case.job], Task(case, folder)
    call = job.prepare(library, task)
    ctypes.CDLL(None).malloc_trim(0)  # The call must not find freed memory that is still resident.
    time.sleep(harness.PAUSE if case.threads > 1 else 0)
    signal.setitimer(signal.ITIMER_REAL, limit)
    (seconds, result), rise = harness.with_rise(lambda: _time(call))
    signal.setitimer(signal.ITIMER_REAL, 0)
    times, rise = [seconds], max(rise - _size(result), 0)
    while sum(times) < (ENOUGH if len(times) < harness.ROUNDS else BRIEF):
        del result
        task.forget()
        seconds, result = _time(call)
        times.append(seconds)
    if library != "ckmeans":
        return Run(min(times))
    job.check(task, result)  # It comes last, as it leaves the threads of BLAS spinning.
    if job.is_program:
        return Run(min(times), rise=1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
    allowed = harness.promised(case.n, case.d, case.k, task.x_bytes)
    return Run(min(times), rise=rise, allowed=allowed)


def _confine(threads):
    """To so many cores, and to half of the memory: a peer's copies of X can exceed it all."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    os.environ["OMP_NUM_THREADS"] = str(threads)
    threadpool_limits(threads)
    half = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    resource.setrlimit(resource.RLIMIT_DATA, (half, half))


def _time(call):
    began = time.perf_counter()
    result = call()
    return time.perf_counter() - began, result


def _size(result):
    """The bytes of the arrays that a call returned, or left in its estimator."""
    if hasattr(result, "get_params"):
        result = tuple(value for name, value in vars(result).items() if name.endswith("_"))
    if hasattr(result, "compute_chunk_sizes") and np.isnan(result.nbytes):
        result.compute_chunk_sizes()
    return sum(map(_size, result)) if isinstance(result, tuple) else getattr(result, "nbytes", 0)
