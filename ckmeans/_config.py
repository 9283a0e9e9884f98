"""What this build is, and how many threads it may use."""

import math
import os
from functools import cache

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
def cpu_quota(root: str = "/sys/fs/cgroup") -> int | None:
    """Return the cores that the container's cgroup allows, rounded up, if it limits them."""
    version_2 = _read(f"{root}/cpu.max")
    version_1 = _read(f"{root}/cpu/cpu.cfs_quota_us") + _read(f"{root}/cpu/cpu.cfs_period_us")
    match version_2 or version_1:
        case [quota, period] if quota.isdigit():
            return math.ceil(int(quota) / int(period))
    return None


def _read(path: str) -> list[str]:
    try:
        with open(path) as file:
            return file.read().split()
    except OSError:
        return []
