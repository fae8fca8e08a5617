"""Rows with their terms ordered from the commonest to the rarest, and filed under each term.

A row's *prefix* at a term is that term and the commoner ones.
"""

import math
import os
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import simd
from ...jit import I32, I64, U32, OutI32, OutI64, OutU32, OutU64, U64, kernel, read_only
from ...ragged import offsets_of
from ...vectors import WEIGHT_ONE, RowArrays, Rows

TOP = 65535  # a weight of 1, and a length of 1
LONGEST = 65535  # terms in a row
OWN_COLUMNS = int(os.environ.get("OWN", 512))  # the commonest terms have a column each
COLUMNS = int(os.environ.get("COLS", 1024))  # the others share the rest


class Prefixes(NamedTuple):
    cells: U32  # laid out like the rows: column * 65536 + the absolute weight, rounded up
    starts: I64  # rank of a term -> its first entry
    entries: U64  # (TOP - the prefix's length) << 48 | its number of terms << 32 | its row


def ranks_of(frequency: NDArray[np.int64]) -> NDArray[np.int32]:
    ranks = np.empty(len(frequency), np.int32)
    ranks[np.argsort(-frequency)] = np.arange(len(frequency))
    return ranks


def build(rows: Rows, ranks: NDArray[np.int32], sort_above: int) -> Prefixes:
    """A term with more than `sort_above` entries gets them in order, the longest prefix first."""
    counts = np.zeros(rows.width, np.int64)
    _count(rows.terms, ranks, counts)
    starts = offsets_of(counts)
    cells, entries = np.empty(len(rows.terms), np.uint32), np.empty(len(rows.terms), np.uint64)
    scratch = np.empty((3, int(np.diff(rows.offsets).max()) + 16), np.int32)
    _file(rows.arrays, ranks, *scratch, starts.copy(), cells, entries)
    for rank in np.flatnonzero(counts > sort_above):
        entries[starts[rank] : starts[rank + 1]].sort()
    return Prefixes(*map(read_only, (cells, starts, entries)))


@kernel
def _count(terms: I32, ranks: I32, counts: OutI64) -> None:
    for i in range(len(terms)):
        counts[np.uint32(ranks[np.uint32(terms[i])])] += 1


@kernel
def _file(
    rows: RowArrays,
    ranks: I32,
    unsorted: OutI32,
    sorted_ranks: OutI32,
    sorted_weights: OutI32,
    cursors: OutI64,
    cells: OutU32,
    entries: OutU64,
) -> None:
    for row in range(len(rows.offsets) - 1):
        start = rows.offsets[row]
        size = rows.offsets[row + 1] - start
        for i in range(size):
            unsorted[i] = ranks[np.uint32(rows.terms[start + i])]
        simd.store(unsorted, size, simd.repeat_int(-1))
        for i in range(size):  # a term's place is the number of commoner ones: no branches
            place, rank = size, simd.repeat_int(unsorted[i])
            for j in range(0, size, 16):
                place -= simd.count_bits(simd.reaching_int(simd.load(unsorted, j), rank))
            sorted_ranks[place], sorted_weights[place] = unsorted[i], rows.weights[start + i]
        squares = 0.0
        for i in range(size):
            rank_, weight = sorted_ranks[i], abs(sorted_weights[i]) / WEIGHT_ONE
            squares += weight * weight
            length = min(int(math.sqrt(squares) * TOP) + 1, TOP)
            shared = OWN_COLUMNS + np.uint32(rank_) % np.uint32(COLUMNS - OWN_COLUMNS)
            cells[start + i] = min(rank_, shared) << 16 | math.ceil(weight * TOP)
            entries[cursors[rank_]] = (TOP - length) << 48 | (i + 1) << 32 | row
            cursors[rank_] += 1
