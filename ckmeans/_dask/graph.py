"""The two shapes of task graph: a task for each chunk, and a tree that merges their results.

Whatever has one value for each chunk of rows is held as a 1-D Dask array with as many chunks.
Dask never looks inside those, so they may be any object.
"""

from __future__ import annotations

import operator
import pickle
from functools import partial, reduce
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef

from .ready import Ready, as_node, ready_chunks

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

FAN_IN = 8  # results that one task merges; with the chunks, it fixes the order of every sum
# A request of up to so many bytes goes out with every task, for about what the scheduler spends on
# a task anyway. A larger one is sent to each worker once. All workers then hold one of each task's
# inputs, and the scheduler may move a chunk to even their load.
SMALL_REQUEST = 256 << 10
OBJECTS = np.empty(0, object)


def each_chunk(
    task: Callable[..., Any],
    places: Sequence[Any],
    arrays: Sequence[Any],
    sizes: tuple[float, ...],
    dtype: Any = object,
    width: int | None = None,
) -> Any:
    """Call `task(place, *chunks)` lazily. It returns `sizes[i]` rows, of `width` columns.

    An array may be None.
    """
    name = _name(task)
    request: Any = partial(task)  # Dask would take a dataclass apart.
    if len(pickle.dumps(task)) > SMALL_REQUEST:
        request = dask.delayed(request, name=f"{name}-request", traverse=False)
    indexed = [item for array in arrays for item in _argument(array)]
    return da.blockwise(
        operator.call,
        "ij" if width else "i",
        *(request, None, Ready(places, sizes), "i", *indexed),
        name=name,
        new_axes={"j": width} if width else None,
        align_arrays=False,
        meta=np.empty((0, 0) if width else 0, dtype),
    )


def apply(function: Callable[[Any], Any], array: Any, dtype: Any = object) -> Any:
    """Call `function(chunk)` lazily."""
    axes, meta = "ij"[: array.ndim], np.empty((0,) * array.ndim, dtype)
    return da.blockwise(
        function, axes, *_argument(array), name=_name(function), align_arrays=False, meta=meta
    )


def _argument(array: Any) -> tuple[Any, str | None]:
    """Return it with its axes, for `blockwise`."""
    if array is None:
        return None, None
    chunks = ready_chunks(array) if array.ndim == 1 else None
    return (array, "ij"[: array.ndim]) if chunks is None else (Ready(chunks, array.chunks[0]), "i")


def from_chunks(chunks: Sequence[Any], sizes: tuple[float, ...]) -> Any:
    """The reverse of `ready_chunks`."""
    name = _name(from_chunks)
    nodes = {(name, i): as_node((name, i), chunk) for i, chunk in enumerate(chunks)}
    return da.Array(nodes, name, (sizes,), meta=OBJECTS)


def _name(task: Any) -> str:
    """For Dask's dashboard. It is never used twice, so Dask need not hash the arguments."""
    while hasattr(task, "func"):
        task = task.func
    return f"ckmeans-{task.__name__.strip('_')}-{uuid4().hex}"


def merge(results: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Compute the chunks' results, and combine those that are not None, in the chunks' order.

    The root of the tree is here, which saves a task and a wait for it.
    """
    name, level = _name(_combine), results.__dask_keys__()
    tree: list[Any] = []
    while len(level) > FAN_IN:
        groups = [level[i : i + FAN_IN] for i in range(0, len(level), FAN_IN)]
        level = [(name, len(tree) + i) for i in range(len(groups))]
        tree += [
            Task(key, _combine, combine, *map(TaskRef, group))
            for key, group in zip(level, groups, strict=True)
        ]
    return _combine(combine, *_compute(results, level, tree))


def _combine(combine: Callable[[Any, Any], Any], *results: Any) -> Any:
    present = [result for result in results if result is not None]
    return reduce(combine, present) if present else None


def persist(results: Any) -> Any:
    if on_cluster():
        return results.persist(optimize_graph=_has_inputs(results))
    return from_chunks(_compute(results, results.__dask_keys__()), results.chunks[0])


def _compute(array: Any, keys: list[Any], further: Sequence[Any] = ()) -> Any:
    """Go straight to the scheduler: `dask.compute` takes longer than a pass over small chunks."""
    tasks = array.dask
    if _has_inputs(array):
        tasks = array.__dask_optimize__(tasks, array.__dask_keys__())
    tasks = dask.utils.ensure_dict(tasks) | {task.key: task for task in further}
    # A Client would hash a plain dict.
    whole = HighLevelGraph.from_collections(array.name, tasks)
    return dask.base.get_scheduler(collections=[array])(whole, keys)


def _has_inputs(array: Any) -> bool:
    """Without any, there is nothing for Dask to optimise."""
    return len(array.dask.layers) > 1


def on_cluster() -> bool:
    return hasattr(dask.base.get_scheduler(), "__self__")  # Only a Client's is a method.


def staged(array: Any, n_values: int) -> Any:
    """Persist an array whose graph holds its values, or each pass would send them to a cluster."""
    if not on_cluster():
        return array
    if chunks := ready_chunks(array):
        return array if all(isinstance(chunk, TaskRef) for chunk in chunks) else array.persist()
    layers = array.__dask_graph__().layers.values()
    size = sum(dask.sizeof.sizeof(dict(layer)) for layer in layers if layer.is_materialized())
    return array.persist() if 2 * size >= n_values else array
