"""From cheap bounds to exact answers, for a batch of queries.

A search gives documents upper bounds, in integer units of its own. A query's *bar* is a score, in
those units, that k documents are known to reach. Only a document whose bound reaches the bar is
scored exactly, and each that enters the query's k best raises the bar.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...jit import OutF64, OutI32, OutI64, inline, kernel
from ...vectors import SCORE_ONE, RowArrays
from ..exact import dot, prefetch_row, spread_row


class Best(NamedTuple):
    k: int
    units: OutF64  # query -> the search's units in one unit of canonical score
    bars: OutI32
    ids: OutI32  # k per query: a heap of its best documents, the worst on top
    scores: OutI64
    found: OutI32  # the documents that have just reached one query's bar
    highs: OutI32  # their upper bounds
    lows: OutI64  # a heap of the k highest of their lower bounds
    low_ids: OutI32  # never read: it lets one routine serve both kinds of heap
    spread: OutI32


def empty(
    scales: NDArray[np.float64],
    floor: NDArray[np.int64],
    ids: NDArray[np.int32],
    scores: NDArray[np.int64],
    width: int,
    block: int,
) -> Best:
    """State that will fill `ids` and `scores`. A cosine of 1 is `scales` units of the search."""
    k, units = ids.shape[1], scales / SCORE_ONE
    return Best(
        k=k,
        units=units,
        bars=(floor * units).astype(np.int32) - 1,
        ids=ids.reshape(-1),
        scores=scores.reshape(-1),
        found=np.empty(block, np.int32),
        highs=np.empty(block, np.int32),
        lows=np.zeros(k, np.int64),
        low_ids=np.zeros(k, np.int32),
        spread=np.zeros(width, np.int32),
    )


@inline
def _is_worse(score: int, id_: int, other_score: int, other_id: int) -> bool:
    return (score < other_score) | ((score == other_score) & (id_ > other_id))


@inline
def _replace_worst(scores: OutI64, ids: OutI32, root: int, size: int, score: int, id_: int) -> None:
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
def offer(best: Best, query: int, count: int, document: int, high: int, low: int) -> int:
    """Record a query's `count`-th find in a block, with bounds on its score; return the bar.

    Lower bounds raise the bar before anything is scored, so most finds never are.
    """
    best.found[count], best.highs[count] = document, high
    if low > best.lows[0]:
        _replace_worst(best.lows, best.low_ids, 0, best.k, low, document)
        best.bars[query] = max(best.bars[query], best.lows[0])
    return int(best.bars[query])


@inline
def forget_lows(best: Best) -> None:
    for i in range(best.k):
        best.lows[i] = 0


@inline
def verify(best: Best, query: int, count: int, queries: RowArrays, documents: RowArrays) -> None:
    """Score those of a query's `count` finds that still reach its bar, and keep the best."""
    root, spread = query * best.k, False
    for i in range(count):
        if best.highs[i] >= best.bars[query]:
            prefetch_row(documents, best.found[i])
    for i in range(count):
        if best.highs[i] < best.bars[query]:
            continue
        document, known = best.found[i], False
        for j in range(np.uint64(root), np.uint64(root + best.k)):
            known |= best.ids[j] == document
        if known:
            continue
        if not spread:
            spread_row(queries, query, best.spread, 1)
            spread = True
        score = dot(best.spread, documents, document)
        if _is_worse(best.scores[root], best.ids[root], score, document):
            _replace_worst(best.scores, best.ids, root, best.k, score, document)
            bar = int(best.scores[root] * best.units[query]) - 1
            best.bars[query] = max(best.bars[query], bar)
    if spread:
        spread_row(queries, query, best.spread, 0)


@kernel
def finish(best: Best) -> None:
    """Turn each heap into a list, best first."""
    for root in range(0, len(best.ids), best.k):
        for size in range(best.k - 1, 0, -1):
            score, id_ = best.scores[root + size], best.ids[root + size]
            best.scores[root + size], best.ids[root + size] = best.scores[root], best.ids[root]
            _replace_worst(best.scores, best.ids, root, size, score, id_)
