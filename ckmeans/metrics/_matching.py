"""The heaviest matching in a table of counts."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .._table import Array

# Measured on tables of 20,000 to 80,000 rows: SciPy's weighted matching takes 3 ns for each place
# in the table, empty or not. Peeling takes some 30 times that for each cell, and 0.3 ms to set up.
_CELL_COST, _PEEL_COST = 30, 100_000


def heaviest_in_table(table: Array) -> int:
    """`heaviest_matching`, for a table that is given whole."""
    wanted = table.argmax(1).tolist()
    if len(set(wanted)) == len(wanted):  # No two rows want one column.
        return sum(map(table.item, range(len(table)), wanted))
    return sum(table[_dense_solver()(-table)].tolist())


@cache
def _dense_solver() -> Any:
    """Even a repeated import would add a tenth to a small call."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment


def heaviest_matching(rows: Array, columns: Array, weights: Array) -> int:
    """Return the greatest sum of weights of which no two share a row or a column.

    Large tables mostly hold small numbers, and are used up by peeling. What is left when that has
    cost as much as SciPy's weighted matching would, goes to SciPy.
    """
    best = np.zeros(int(rows.max()) + 1, weights.dtype)
    np.maximum.at(best, rows, weights)
    if np.bincount(columns[weights == best[rows]]).max() == 1:  # No two rows want one column.
        return int(best.sum())
    total, budget = 0, int(rows.max()) * int(columns.max())
    while len(weights):
        budget -= _PEEL_COST + _CELL_COST * len(weights)
        if budget < 0:
            return total + _match(rows, columns, weights)
        gain, weights = _peel(rows, columns, weights)
        rows, columns, weights = (values[weights > 0] for values in (rows, columns, weights))
        total += gain
    return total


def _match(rows: Array, columns: Array, weights: Array) -> int:
    from scipy.sparse import csgraph, csr_matrix

    if rows.max() > columns.max():  # The matching is far slower with more rows than columns.
        rows, columns = columns, rows
    # Every row must be matched, so each gets a spare column, and every match a bonus of 1.
    each, width = np.arange(rows.max() + 1), columns.max() + 1
    places = np.append(rows, each), np.append(columns, width + each)
    costs = csr_matrix((np.append(-1.0 - weights, np.full(len(each), -1.0)), places))
    mates = csgraph.min_weight_full_bipartite_matching(costs)[1]
    return int(weights[mates[rows] == columns].sum())


def _peel(rows: Array, columns: Array, weights: Array) -> tuple[int, Array]:
    """Return a part of the answer, and lower weights whose heaviest matching is the rest.

    The heaviest cells lead the others by some step. Lower by that step the fewest rows and columns
    that cover those cells, and the answer falls by one step for each (Kao, Lam, Sung and Ting, A
    decomposition theorem for maximum weight bipartite matchings, 2001).
    """
    heaviest = weights == weights.max()
    step = int(weights.max() - weights[~heaviest].max(initial=0))
    shape = int(rows.max()) + 1, int(columns.max()) + 1
    in_rows, in_columns = _cover(rows[heaviest], columns[heaviest], shape)
    lowered = weights - step * in_rows[rows] - step * in_columns[columns]
    return step * int(in_rows.sum() + in_columns.sum()), lowered


def _cover(rows: Array, columns: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Mark the fewest rows and columns that cover these cells, by König's theorem.

    They are the rows that no alternating path from an unmatched row reaches, and the columns that
    one does.
    """
    from scipy.sparse import csgraph, csr_matrix

    cells = csr_matrix((np.ones(len(rows)), (rows, columns)), shape)
    mates = csgraph.maximum_bipartite_matching(cells, "column")
    # The nodes are the rows, the columns, and a root that leads to the unmatched rows.
    height, root = shape[0], sum(shape)
    tails = np.append(rows, np.where(mates < 0, root, height + mates))
    heads = np.append(height + columns, np.arange(height))
    paths = csr_matrix((np.ones(len(tails)), (tails, heads)), (root + 1, root + 1))
    reached = np.zeros(root + 1, bool)
    reached[csgraph.breadth_first_order(paths, root, return_predecessors=False)] = True
    return ~reached[:height], reached[height:root]
