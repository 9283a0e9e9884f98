"""Prints the inertia and the time of the default fit beside its peers', over ten seeds.

The slow peers are not timed. Their inertias take a quarter of an hour, so --cache keeps them.
"""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean, mean

import inputs
import libraries
from harness import compare, describe_machine, in_worker

SEEDS = 10
SETS = [
    ("s3", 15),
    ("a3", 50),
    ("unbalance", 8),
    ("birch1", 100),
    ("letter", 26),
    ("letter", 100),
    ("image", 7),
    ("digits", 10),
    ("photograph", 64),
]
KNOWN_CLUSTERS = ["s1", "s3", "a3", "unbalance", "birch1"]


def load(folder, name):
    shipped = {"digits": inputs.digits, "photograph": inputs.photograph}
    return shipped[name]() if name in shipped else inputs.labelled(folder, name)[0]


def slow_peers(folder, cache):
    """Return each set's mean inertia after ten restarts, and by bkmeans."""
    from bkmeans import BKMeans
    from sklearn.cluster import KMeans

    found = json.loads(cache.read_text()) if cache and cache.exists() else {}
    for name, k in sorted(SETS, key=lambda entry: len(load(folder, entry[0]))):
        if f"{name} {k}" in found:
            continue
        X = load(folder, name)
        models = [
            [KMeans(k, n_init=10, random_state=seed) for seed in range(SEEDS)],
            [BKMeans(n_clusters=k, random_state=seed) for seed in range(SEEDS)],
        ]
        found[f"{name} {k}"] = [
            mean(libraries.inertia(X, model.fit(X).cluster_centers_) for model in peer)
            for peer in models
        ]
        if cache:
            cache.write_text(json.dumps(found))
    return found


def inertia_table(folder, peers):
    print("| Data | k | ckmeans, ms | scikit-learn, ms | Speed-up |", end=" ")
    print("Inertia against its default | `n_init=10` | bkmeans |\n" + "|---" * 8 + "|")
    entries = {name: (name, {}) for name in ("ckmeans", "lloyd")}
    ratios, gaps = [], []
    for name, k in SETS:
        X = load(folder, name)
        own, peer = compare(libraries.default_fit, entries, X, X[:k], rounds=SEEDS).values()
        ratios.append(peer.mean_seconds / own.mean_seconds)
        above = [own.inertia / other - 1 for other in (peer.inertia, *peers[f"{name} {k}"])]
        gaps.append(above[-1])
        cells = [f"{1000 * result.mean_seconds:,.1f}" for result in (own, peer)]
        cells += [f"**{ratios[-1]:.2f}**", *(f"{gap:+.3%}" for gap in above)]
        print(f"| {name} | {k} |", " | ".join(cells), "|", flush=True)
    print(f"\nGeometric mean {geometric_mean(ratios):.2f}; {mean(gaps):+.3%} against bkmeans.\n")


def structure_table(folder):
    from ckmeans import KMeans, metrics

    print("| Data | Runs of 100 that find every cluster | With `refine=False` |\n|---|---|---|")
    for name in KNOWN_CLUSTERS:
        X, classes = inputs.labelled(folder, name)
        true = [X[classes == j].mean(axis=0) for j in range(classes.max() + 1)]
        found = [
            sum(
                metrics.centroid_index(true, model.fit(X).cluster_centers_) == 0
                for model in (KMeans(len(true), refine=refine, random_state=s) for s in range(100))
            )
            for refine in ("auto", False)
        ]
        print(f"| {name} | {found[0]} | {found[1]} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder of public data sets")
    parser.add_argument("--cache", type=Path, help="a JSON file")
    arguments = parser.parse_args()
    in_worker(describe_machine)
    inertia_table(arguments.data, slow_peers(arguments.data, arguments.cache))
    structure_table(arguments.data)


if __name__ == "__main__":
    main()
