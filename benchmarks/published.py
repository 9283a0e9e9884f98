"""Prints published results beside ckmeans'. Without the folder of data sets, only the examples."""

import argparse
import warnings

import numpy as np
from inputs import labelled

from ckmeans import KMeans, SeededKMeans, choose_k, kmeans_plusplus, metrics

STORES = np.array([[0, 0], [0, 1], [4, 0], [4, 1]])
GAUSSIANS = np.array([[2, 2], [9, 2], [4, 9]])
EIGHT = np.array([[0, 0], [4, 1], [11, 0], [19, 2], [1, 10], [9, 9], [17, 12], [18, 16]])

# Cao, Vu and Phung (2017): the Rand index in %, by the number of classes that have seeds.
K_MEANS_STAR = {
    "iris": {0: 87.5, 1: 87.9, 2: 87.9, 3: 87.6},
    "soybean": {0: 83.4, 1: 83.3, 2: 83.5, 3: 83.5, 4: 85.3},
    "thyroid": {0: 69.9, 1: 69.9, 2: 70.1, 3: 71.5},
    "haberman": {0: 60.8, 1: 61.6, 2: 52.8},
    "zoo": {0: 91.3, 2: 91.6, 3: 90.4, 4: 91.8, 5: 92.7, 7: 93.7},
    "image": {0: 82.1, 2: 82.5, 5: 82.8, 7: 83.2},
}


def around(means, rows_each, deviation):
    noise = np.random.default_rng(0).standard_normal((len(means) * rows_each, 2))
    return np.repeat(means, rows_each, axis=0) + deviation * noise


def strips():
    classes = np.arange(600) % 2
    rng = np.random.default_rng(0)
    return np.c_[rng.uniform(0, 10, 600), classes + 0.1 * rng.standard_normal(600)], classes


def inertias(X, k, start, runs):
    """Of so many runs from a "random" or plain "k-means++" start, or of the "default" fit."""

    def run(seed):
        params = {"init": "random", "n_init": 1} if start == "random" else {}
        if start == "k-means++":
            params["init"] = kmeans_plusplus(X, k, n_local_trials=1, random_state=seed)[0]
        return KMeans(k, random_state=seed, **params).fit(X).inertia_

    return np.array([run(seed) for seed in range(runs)])


def stuck_shares(X, k, runs):
    """By start, the share of runs that end over 2% above the best of all."""
    found = {start: inertias(X, k, start, runs) for start in ("random", "k-means++", "default")}
    best = min(map(min, found.values()))
    return {start: np.mean(values > 1.02 * best) for start, values in found.items()}


def examples():
    """Yield each result's name, its published value, and ours."""
    ends = [KMeans(2, init=STORES[rows]).fit(STORES).inertia_ for rows in ([0, 2], [0, 1])]
    yield "Four stores: inertia from the two starts", "1, 16", _listed(ends)
    best = [KMeans(k, random_state=0).fit(STORES).inertia_ for k in (1, 2, 3, 4)]
    yield "Four stores: best inertia for k = 1 to 4", "17, 1, 0.5, 0", _listed(best)
    stuck = stuck_shares(STORES, 2, 20_000)
    for start, published in [("random", "1/3 = 33.3%"), ("k-means++", "1/34 = 2.9%")]:
        yield f"Four stores: stuck from a {start} start", published, f"{stuck[start]:.1%}"
    yield "Four stores: stuck in a default fit", "", f"{stuck['default']:.1%}"

    centers = KMeans(3, random_state=0).fit(around(GAUSSIANS, 500, 2**0.5)).cluster_centers_
    ours = (f"({_listed(center.round(1))})" for center in centers[centers[:, 0].argsort()])
    yield "Three Gaussians: the means", "(2, 2), (4, 9), (9, 2)", ", ".join(ours)

    X = around(EIGHT, 90, 1.1)
    stuck = stuck_shares(X, 8, 200)
    for start, published in [("random", "71.5%"), ("k-means++", "46.5%")]:
        yield f"Eight clusters: stuck from a {start} start", published, f"{stuck[start]:.1%}"
    yield "Eight clusters: stuck in a default fit", "", f"{stuck['default']:.1%}"
    found = choose_k(X, range(1, 13), method="elbow", random_state=0)
    drops = 1 - found.inertias[7:9] / found.inertias[6:8]
    yield "Eight clusters: the elbow", "8", str(found.k)
    ours = ", ".join(f"{drop:.1%}" for drop in drops)
    yield "Eight clusters: drop in inertia to k = 8, and to 9", "27.7%, 5.4%", ours

    X, classes = strips()
    accuracy = metrics.clustering_accuracy(classes, KMeans(2, random_state=0).fit_predict(X))
    yield "Two strips: accuracy", "0.53", f"{accuracy:.2f}"


def _listed(values):
    return ", ".join(f"{value:g}" for value in values)


def rand_index(X, classes, n_seeded, seed):
    """Label a tenth of the rows of so many random classes, and at least one each."""
    rng, k, y = np.random.default_rng(seed), classes.max() + 1, np.full(len(X), -1)
    for j in rng.choice(k, n_seeded, replace=False):
        rows = np.flatnonzero(classes == j)
        y[rng.choice(rows, max(1, round(len(rows) / 10)), replace=False)] = j
    return metrics.rand_score(classes, SeededKMeans(k, random_state=seed).fit_predict(X, y))


def k_means_star(folder):
    warnings.filterwarnings("ignore", ".* seeds ended outside")
    print("\n| Data | Classes with seeds | Published | ckmeans | Difference |\n" + "|---" * 5 + "|")
    differences = []
    for name, cells in K_MEANS_STAR.items():
        X, classes = labelled(folder, name)
        published = np.array(list(cells.values()))
        ours = 100 * np.mean([[rand_index(X, classes, m, s) for m in cells] for s in range(50)], 0)
        differences.extend(ours - published)
        columns = [(cells, "d"), (published, ".1f"), (ours, ".1f"), (ours - published, "+.1f")]
        texts = (", ".join(format(value, spec) for value in values) for values, spec in columns)
        print(f"| {name} |", " | ".join(texts), "|")
    print(f"\nThe {len(differences)} cells differ by {np.mean(differences):+.2f} on average.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="the folder of public data sets")
    folder = parser.parse_args().data
    print("| Result | Published | ckmeans |\n|---|---|---|")
    for cells in examples():
        print("|", " | ".join(cells), "|")
    if folder:
        k_means_star(folder)


if __name__ == "__main__":
    main()
