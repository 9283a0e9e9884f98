"""Fast, exact and reproducible k-means that never copies your data."""

from importlib import import_module
from typing import Any

from . import _sklearn, metrics
from ._config import VERSION as __version__
from ._config import get_include, show_config
from ._lloyd import Step
from .assignment import assign
from .fuzzy import FuzzyCMeans
from .kmeans import KMeans, k_means
from .medoids import KMedoids
from .minibatch import MiniBatchKMeans
from .seeded import SeededKMeans
from .seeding import kmeans_plusplus, min_max, robin
from .selection import Selection, choose_k

__all__ = [
    "FuzzyCMeans",
    "KMeans",
    "KMedoids",
    "MiniBatchKMeans",
    "SeededKMeans",
    "Selection",
    "Step",
    "__version__",
    "assign",
    "choose_k",
    "get_include",
    "k_means",
    "kmeans_plusplus",
    "metrics",
    "min_max",
    "robin",
    "show_config",
]


def __getattr__(name: str) -> Any:
    if name in ("image", "plot"):  # They are built on the rest.
        return import_module(f"{__name__}.{name}")
    # Found on first use, because they are scikit-learn's where it is installed.
    if name in ("ConvergenceWarning", "NotFittedError"):
        return _sklearn.exception(name)
    if name == "_C_API":  # Only ckmeans_import() in ckmeans.h needs it.
        from ._core.capi import capsule

        return capsule
    raise AttributeError(f"module 'ckmeans' has no attribute {name!r}")
