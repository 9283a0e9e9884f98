"""Chunks that need no computing: values that lie in a graph, and futures.

Tasks take them as arguments. As inputs from another layer, each would cost a task of its own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from uuid import uuid4

from dask.core import flatten, istask
from dask.layers import ArrayBlockwiseDep
from dask.task_spec import Alias, DataNode, TaskRef

if TYPE_CHECKING:
    from collections.abc import Sequence


class Ready(ArrayBlockwiseDep):  # type: ignore[misc]
    """An argument of `blockwise` that gives each task one of these values or futures."""

    def __init__(self, values: Sequence[Any], sizes: tuple[Any, ...]) -> None:
        super().__init__((sizes,))
        self.values, self.token = values, uuid4().hex

    def __getitem__(self, index: tuple[int, ...]) -> Any:
        return as_node(None, self.values[index[0]])

    def __dask_tokenize__(self) -> str:
        """Or Dask would hash the values."""
        return self.token


def as_node(key: Any, value: Any) -> Any:
    """Keep Dask from looking for tasks inside a value."""
    return value if isinstance(value, TaskRef) else DataNode(key, value)


def ready_chunks(array: Any) -> list[Any] | None:
    """Return the array's chunks, or None if any must be computed."""
    graph, chunks = array.dask, []
    if not all(layer.is_materialized() for layer in graph.layers.values()):
        return None
    for key in flatten(array.__dask_keys__()):
        node = graph.get(key)
        while isinstance(node, Alias) or (type(node) in (tuple, str) and not istask(node)):
            node = graph.get(getattr(node, "target", node))
        if node is None:  # Dask's optimiser leaves futures out of a graph.
            return None
        if not isinstance(node, DataNode | TaskRef) and (istask(node) or type(node) is list):
            return None
        chunks.append(node.value if isinstance(node, DataNode) else node)
    return chunks
