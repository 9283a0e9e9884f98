"""What this build is, and how many threads it may use."""

import math
import os
from contextlib import suppress
from functools import cache
from itertools import accumulate

from ._core import call

VERSION = "0.1.0"


def get_include() -> str:
    """Return the folder that holds ckmeans.h, for the compiler's include path."""
    return os.path.join(os.path.dirname(__file__), "include")


def show_config() -> None:
    """Print the version, the instruction set in use, OpenMP and the default threads."""
    isa, has_bytes, openmp = call.build_info()
    print(f"ckmeans          {VERSION}")
    print(f"instruction set  {isa}{', with int8 dot products' if has_bytes else ''}")
    print(f"OpenMP           {openmp or 'not in this build, so one thread'}")
    print(f"threads          {default_threads()}")


def default_threads() -> int:
    """Ask OpenMP each time, so that threadpoolctl and the CPU affinity are heeded."""
    threads = call.openmp_threads()
    return min(threads, cpu_quota() or threads)


@cache
def cpu_quota(root: str = "/sys/fs/cgroup", groups: str = "/proc/self/cgroup") -> int | None:
    """Return the cores that this process's cgroup and those above it allow, if any limits them."""
    # A container sees its own group as the root. A service or a batch job sees the whole path.
    paths = {""}
    for entry in _read(groups):
        controllers, _, path = entry.partition(":")[2].partition(":")
        if not controllers or "cpu" in controllers.split(","):
            paths.update(accumulate(path.split("/"), "{}/{}".format))
    return min(filter(None, (_group_quota(root, path) for path in paths)), default=None)


def _group_quota(root: str, path: str) -> int | None:
    version_1 = f"{root}/cpu{path}/cpu.cfs_"
    limit = _read(f"{root}{path}/cpu.max") or _read(f"{version_1}quota_us", f"{version_1}period_us")
    match limit:
        case [quota, period] if quota.isdigit():
            return math.ceil(int(quota) / int(period))
    return None


def _read(*paths: str) -> list[str]:
    words = []
    for path in paths:
        with suppress(OSError), open(path, errors="surrogateescape") as file:
            words += file.read().split()
    return words
