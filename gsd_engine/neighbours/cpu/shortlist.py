"""From cheap bounds to exact answers, for a batch of queries.

A scan gives each promising document an upper and a lower bound, in integer units of its own. The
k-th highest lower bound is the query's *bar*: no document whose upper bound is under it can be a
neighbour. Documents that clear the bar wait in a short list, and most fall out of it as the bar
rises. Only those left at the end, or in a list that overflows, are scored exactly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...jit import OutF64, OutI32, OutI64, inline
from ...vectors import SCORE_ONE, RowArrays
from ..exact import dot, prefetch_row, spread_row


class Shortlists(NamedTuple):
    k: int
    room: int  # of each query's short list
    units: OutF64  # per query: the scan's units in one unit of canonical score
    bars: OutI64
    lows: OutI64  # k per query: a heap of the highest lower bounds
    low_ids: OutI32  # never read: it lets one heap routine serve both heaps
    sizes: OutI64
    waiting: OutI32  # `room` per query
    waiting_highs: OutI32
    found: OutI32  # what the scan has just found for one query
    found_highs: OutI32
    ids: OutI32  # k per query: a heap of the best exact results, sorted at the end
    scores: OutI64
    spread: OutI32


def shortlists(
    scales: NDArray[np.float64],
    floor: NDArray[np.int64],
    ids: NDArray[np.int32],
    scores: NDArray[np.int64],
    width: int,
    block: int,
) -> Shortlists:
    """Empty lists that will fill `ids` and `scores`. A cosine of 1 is `scales` units of the scan."""
    queries, k = ids.shape
    room, units = 2 * k + 64, scales / SCORE_ONE
    return Shortlists(
        k=k,
        room=room,
        units=units,
        bars=(floor * units).astype(np.int64) - 1,
        lows=np.zeros(queries * k, np.int64),
        low_ids=np.zeros(queries * k, np.int32),
        sizes=np.zeros(queries, np.int64),
        waiting=np.empty(queries * room, np.int32),
        waiting_highs=np.empty(queries * room, np.int32),
        found=np.empty(block + room, np.int32),
        found_highs=np.empty(block + room, np.int32),
        ids=ids.reshape(-1),
        scores=scores.reshape(-1),
        spread=np.zeros(width, np.int32),
    )


@inline
def _is_worse(score: int, id_: int, other_score: int, other_id: int) -> bool:
    return (score < other_score) | ((score == other_score) & (id_ > other_id))


@inline
def _replace_worst(scores: OutI64, ids: OutI32, root: int, size: int, score: int, id_: int) -> None:
    """Put an entry in place of the root of a heap that has its worst entry on top."""
    at, end = root, root + size
    while 2 * at - root + 1 < end:
        child = 2 * at - root + 1
        if child + 1 < end:
            child += _is_worse(scores[child + 1], ids[child + 1], scores[child], ids[child])
        if not _is_worse(scores[child], ids[child], score, id_):
            break
        scores[at], ids[at] = scores[child], ids[child]
        at = child
    scores[at], ids[at] = score, id_


@inline
def offer(lists: Shortlists, query: int, count: int, document: int, high: int, low: int) -> int:
    """Record the scan's `count`-th find for a query, and return the query's bar."""
    lists.found[count], lists.found_highs[count] = document, high
    root = query * lists.k
    if low > lists.lows[root]:
        _replace_worst(lists.lows, lists.low_ids, root, lists.k, low, document)
        lists.bars[query] = max(lists.bars[query], lists.lows[root])
    return int(lists.bars[query])


@inline
def settle(
    lists: Shortlists, query: int, count: int, last: bool, queries: RowArrays, documents: RowArrays
) -> None:
    """Move `count` finds into the query's list. After the `last` block, leave its sorted answer."""
    first, size = query * lists.room, lists.sizes[query]
    if last or size + count > lists.room:
        for i in range(first, first + size):
            lists.found[count], lists.found_highs[count] = lists.waiting[i], lists.waiting_highs[i]
            count += 1
        size = 0
    kept = 0
    for i in range(count):
        lists.found[kept], lists.found_highs[kept] = lists.found[i], lists.found_highs[i]
        kept += lists.found_highs[i] >= lists.bars[query]
    if not last and size + kept <= lists.room:
        for i in range(kept):
            lists.waiting[first + size + i] = lists.found[i]
            lists.waiting_highs[first + size + i] = lists.found_highs[i]
        lists.sizes[query] = size + kept
        return

    lists.sizes[query] = 0
    root = query * lists.k
    for i in range(min(kept, 32)):
        prefetch_row(documents, lists.found[i])
    spread_row(queries, query, lists.spread, 1)
    for i in range(kept):
        if lists.found_highs[i] >= lists.bars[query]:
            document = lists.found[i]
            score = dot(lists.spread, documents, document)
            if _is_worse(lists.scores[root], lists.ids[root], score, document):
                _replace_worst(lists.scores, lists.ids, root, lists.k, score, document)
                bar = int(lists.scores[root] * lists.units[query]) - 1
                lists.bars[query] = max(lists.bars[query], bar)
    spread_row(queries, query, lists.spread, 0)
    if last:
        for size in range(lists.k - 1, 0, -1):
            score, id_ = lists.scores[root + size], lists.ids[root + size]
            lists.scores[root + size], lists.ids[root + size] = lists.scores[root], lists.ids[root]
            _replace_worst(lists.scores, lists.ids, root, size, score, id_)
