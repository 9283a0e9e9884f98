"""K-means in plain float64 NumPy, written from the docs and sharing nothing with ckmeans."""

from fractions import Fraction

import numpy as np


def squared_distances(X, centers):
    """Return the n x k distances, summed in the documented order."""
    X, centers = np.asarray(X, np.float64), np.asarray(centers, np.float64)
    d = X.shape[1]
    whole = d - d % 8

    def square(t):
        return (X[:, None, t] - centers[None, :, t]) ** 2

    s = [sum((square(t) for t in range(lane, whole, 8)), 0.0) for lane in range(8)]
    total = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
    return sum((square(t) for t in range(whole, d)), total)


def nearest(X, centers):
    distances = squared_distances(X, centers)
    return distances.argmin(axis=1), distances.min(axis=1)


def refill(X, centers, labels, weights):
    """Return the labels after the empty clusters have taken their rows."""
    labels = labels.copy()
    distances = squared_distances(X, centers)[np.arange(len(X)), labels]
    empty = [j for j in range(len(centers)) if not weights[labels == j].any()]
    seen = set()
    for row in np.argsort(-distances, kind="stable"):
        if not empty or distances[row] == 0:
            break
        if weights[row] == 0 or tuple(X[row]) in seen:
            continue
        seen.add(tuple(X[row]))
        if np.count_nonzero(weights[labels == labels[row]]) > 1:
            labels[row] = empty.pop(0)
    return labels


def means(X, centers, labels, weights):
    """Return the means, and each one's mean magnitude, which its rounding scales with."""
    X = np.asarray(X, np.float64)
    out = np.array(centers, np.float64)
    magnitude = np.abs(out)
    for j in np.unique(labels[weights > 0]):
        rows = labels == j
        out[j] = np.average(X[rows], axis=0, weights=weights[rows])
        magnitude[j] = np.average(np.abs(X[rows]), axis=0, weights=weights[rows])
    return out, magnitude


def exact_mean(values, weights):
    total = sum(Fraction(v) * Fraction(w) for v, w in zip(values, weights, strict=True))
    return float(total / sum(map(Fraction, weights)))


def unit(X):
    X = np.asarray(X, np.float64)
    X = X / np.maximum(np.abs(X).max(axis=1, keepdims=True), 1e-308)
    return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1)


def cosine_distances(X, centers):
    """1 - cos, as half the squared distance between unit rows, which does not cancel."""
    X, centers = unit(X), unit(centers)
    distances = ((X[:, None] - centers) ** 2).sum(axis=2) / 2
    return np.where(X.any(axis=1)[:, None] & centers.any(axis=1), distances, 1)


def silhouettes(distances, labels):
    scores = np.zeros(len(labels))
    distances = distances * (1 - np.eye(len(labels)))
    for i, label in enumerate(labels):
        if (size := np.count_nonzero(labels == label)) > 1:
            a = distances[i, labels == label].sum() / (size - 1)
            b = min(distances[i, labels == other].mean() for other in set(labels) - {label})
            scores[i] = (b - a) / (max(a, b) or 1)
    return scores
