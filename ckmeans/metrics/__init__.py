"""Judging a clustering: against known classes or centres, or by its own shape."""

from ._agreement import adjusted_rand_score, centroid_index, clustering_accuracy, rand_score
from ._dispersion import calinski_harabasz_score, davies_bouldin_score
from ._silhouette import silhouette_samples, silhouette_score

__all__ = [
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "centroid_index",
    "clustering_accuracy",
    "davies_bouldin_score",
    "rand_score",
    "silhouette_samples",
    "silhouette_score",
]
