"""Pictures of clusters, of Lloyd's iterations and of the choice of k, on Matplotlib."""

from ._clusters import clusters
from ._scores import selection, silhouette
from ._steps import animate, steps

__all__ = ["animate", "clusters", "selection", "silhouette", "steps"]
