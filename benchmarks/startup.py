"""Prints what `import ckmeans` adds to importing NumPy. Run it on an installed wheel."""

import statistics
import subprocess
import sys

MEASURE = """
import time, numpy
began = time.perf_counter()
import ckmeans
print(1000 * (time.perf_counter() - began))
"""


def milliseconds():
    # -I ignores the working folder and PYTHONDONTWRITEBYTECODE, so the first run leaves bytecode.
    return float(subprocess.check_output([sys.executable, "-I", "-c", MEASURE]))


if __name__ == "__main__":
    milliseconds()
    times = [milliseconds() for _ in range(21)]
    print(f"median {statistics.median(times):.1f} ms, from {min(times):.1f} to {max(times):.1f}")
