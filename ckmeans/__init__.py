"""Fast, exact and reproducible k-means that never copies your data."""

from typing import Any

from . import _sklearn
from ._config import VERSION as __version__
from ._config import show_config
from .assignment import assign
from .kmeans import KMeans, Step, k_means
from .seeding import kmeans_plusplus

__all__ = [
    "KMeans",
    "Step",
    "__version__",
    "assign",
    "k_means",
    "kmeans_plusplus",
    "show_config",
]


def __getattr__(name: str) -> Any:
    # Found on first use, because they are scikit-learn's where it is installed.
    if name in ("ConvergenceWarning", "NotFittedError"):
        return _sklearn.exception(name)
    raise AttributeError(f"module 'ckmeans' has no attribute {name!r}")
