"""Times `ckmeans fit -o` on a large CSV file, against a pandas and scikit-learn script."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from harness import ROUNDS, describe_machine, in_worker
from inputs import mixture

N, D, K = 1_000_000, 16, 20

SCRIPT = """
import json, sys
import pandas as pd
from sklearn.cluster import KMeans

table = pd.read_csv(sys.argv[1])
model = KMeans(int(sys.argv[3]), random_state=0).fit(table)
table.assign(cluster=model.labels_).to_csv(sys.argv[5], index=False)
print(json.dumps({"inertia": model.inertia_}))
"""
PROGRAMS = {
    "ckmeans fit": ["-m", "ckmeans", "fit"],
    "pandas and scikit-learn": ["-c", SCRIPT],
}


def measure(program, table):
    """Return the seconds from the start of a process to its end, and its inertia."""
    output = table.with_name("out.csv")
    command = [sys.executable, *program, table, "-k", str(K), "-o", output, "--json"]
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=True)
    seconds = time.perf_counter() - began
    assert output.read_bytes().count(b"\n") == N + 1
    output.unlink()
    return seconds, json.loads(done.stdout)["inertia"]


if __name__ == "__main__":
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)  # They would slow the peer.
    in_worker(describe_machine)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        pd.DataFrame(mixture(N, D, K)).add_prefix("x").to_csv(table, index=False)
        rounds = [[measure(p, table) for p in PROGRAMS.values()] for _ in range(ROUNDS)]
    best = [min(runs) for runs in zip(*rounds, strict=True)]
    print("| Program | Seconds | Inertia |\n|---|---|---|")
    for name, (seconds, inertia) in zip(PROGRAMS, best, strict=True):
        print(f"| {name} | {seconds:.2f} | {inertia:,.0f} |")
    print(f"Ratio: {best[1][0] / best[0][0]:.1f}")
