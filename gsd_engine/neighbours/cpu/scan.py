"""Exact search of sparse rows: bound every score in 16 bits, and verify the few that matter.

A batch of queries passes over each block of documents while it is in cache. For one query:

1. its tail terms' postings are added into the block's scores;
2. tiles are set aside where even the most that the head could add (by Cauchy-Schwarz) leaves
   every score under the query's bar;
3. the head columns are added in the remaining tiles, and scores that reach the bar are offered to
   the short list.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import simd
from ...jit import OutF64, OutI32, OutI64, OutU16, inline, kernel
from ...vectors import WEIGHT_ONE, RowArrays, Rows
from ..backend import Ranking
from .best import Best, ShortLists, finish, offer, settle, with_short_lists
from .layout import BAND, TILE, TOP, Layout, aligned_zeros

_NO_LOWER_BOUND = 1 << 20
_WORTH_FETCHING = 32  # queries that between them read most of a block's columns


class _Plan(NamedTuple):
    """A batch of queries in the layout's units. Each one's head terms come before its tail's."""

    scales: OutF64  # query -> the 16-bit score of a cosine of 1
    head_lengths: OutF64
    errors: OutI64  # query -> how far a 16-bit score can exceed the truth
    least: OutI64  # query -> the lowest 16-bit score of a document that shares a term with it
    splits: OutI64  # query -> where its tail terms start
    places: OutI64  # head term -> the start of its column; tail term -> its next run
    weights: OutI32
    blocks: OutI32  # tail term -> the block of its next run


def search(
    layout: Layout,
    documents: Rows,
    queries: Rows,
    floor: NDArray[np.int64],
    ranking: Ranking,
) -> None:
    count, cells = len(queries), len(queries.terms)
    plan = _Plan(
        np.empty(count),
        np.empty(count),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(cells, np.int64),
        np.empty(cells, np.int32),
        np.empty(cells, np.int32),
    )
    _prepare(layout, queries.arrays, plan)
    best, lists = with_short_lists(plan.scales, floor, ranking, documents.width)
    totals = aligned_zeros(layout.block, np.uint16)
    tiles = np.empty(layout.block // TILE + 1, np.int64)
    _scan(layout, documents.arrays, queries.arrays, plan, best, lists, totals, tiles)
    finish(best)


@kernel
def _prepare(layout: Layout, queries: RowArrays, plan: _Plan) -> None:
    for query in range(len(plan.scales)):
        start, end = queries.offsets[query], queries.offsets[query + 1]
        squares = coarseness = 0.0
        signed = layout.signed
        for i in range(start, end):
            term, weight = queries.terms[i], queries.weights[i] / WEIGHT_ONE
            signed |= weight < 0
            if layout.column[term] >= 0:
                squares += weight * weight
                coarseness += abs(weight) * layout.largest[term] / 255
        # Rounding adds at most `coarseness` for the head's bytes and 4 units for each term. The
        # scale leaves room for both in 16 bits; at 0, every document is scored exactly.
        rounding = 4 * (end - start)
        scale = max(0, TOP - 16 - rounding) / (1.0001 + coarseness)
        plan.scales[query], plan.head_lengths[query] = scale, math.sqrt(squares) * scale
        plan.errors[query] = _NO_LOWER_BOUND if signed else int(coarseness * scale) + rounding + 2
        least = int(scale > 0)
        head, tail = start, end
        for i in range(start, end):
            term, size = queries.terms[i], abs(queries.weights[i] / WEIGHT_ONE)
            weight = math.ceil(size * layout.largest[term] * scale * (65536 / TOP))
            if layout.column[term] >= 0:
                plan.places[head], plan.weights[head] = (
                    layout.column[term] * (layout.block + TILE),
                    weight,
                )
                head += 1
                least &= weight >= 256
            else:
                tail -= 1
                plan.places[tail], plan.weights[tail] = layout.first_run[term], weight
                plan.blocks[tail] = layout.run_blocks[plan.places[tail]]
        plan.splits[query], plan.least[query] = head, least


@inline
def _add_tail(
    layout: Layout, plan: _Plan, start: int, end: int, block: int, totals: OutU16
) -> None:
    for i in range(np.uint64(start), np.uint64(end)):
        if plan.blocks[i] == block:
            run, weight = np.uint64(plan.places[i]), np.uint64(plan.weights[i])
            plan.places[i] += 1
            plan.blocks[i] = layout.run_blocks[run + np.uint64(1)]
            first, last = layout.run_starts[run], layout.run_starts[run + np.uint64(1)]
            for j in range(np.uint64(first), np.uint64(last)):
                posting = np.uint64(layout.postings[j])
                totals[np.uint16(posting)] += (posting * weight >> np.uint64(32)) + np.uint64(1)


@inline
def _prefetch_tail(layout: Layout, plan: _Plan, start: int, end: int, block: int) -> None:
    for i in range(np.uint64(start), np.uint64(end)):
        run = np.uint64(plan.places[i] * (plan.blocks[i] == block))
        first = layout.run_starts[run]
        simd.prefetch(layout.run_blocks, run)
        simd.prefetch(layout.postings, first)
        simd.prefetch(layout.postings, first + 16)


@inline
def _open_tiles(
    layout: Layout, base: int, size: int, head: float, bar: int, totals: OutU16, tiles: OutI64
) -> int:
    """List the tiles in which the head could lift a score to the bar, and return their number."""
    count = 0
    for band in range(0, size, BAND):
        reach = int(head * layout.head_lengths[(base + band) // BAND]) + 1 if head else 0
        needed = simd.repeat(max(bar - reach, 0 if head else 1))
        for tile in range(band, min(band + BAND, size), TILE):
            best = simd.larger(simd.load(totals, tile), simd.load(totals, tile + 32))
            tiles[np.uint64(count)] = tile
            count += simd.reaching(best, needed) != 0
    return count


@inline
def _add_column(low: Any, high: Any, values: Any, weight: Any) -> tuple[Any, Any]:
    low = simd.add_scaled(low, simd.low_bytes(values), weight)
    return low, simd.add_scaled(high, simd.high_bytes(values), weight)


@inline
def _add_head_to_four(
    layout: Layout, plan: _Plan, start: int, end: int, first: int, tile: int, totals: OutU16
) -> None:
    """Four tiles in a row share the work of finding each column; long rows open them all."""
    a, b = simd.load(totals, tile), simd.load(totals, tile + 32)
    c, d = simd.load(totals, tile + 64), simd.load(totals, tile + 96)
    e, f = simd.load(totals, tile + 128), simd.load(totals, tile + 160)
    g, h = simd.load(totals, tile + 192), simd.load(totals, tile + 224)
    for i in range(np.uint64(start), np.uint64(end)):
        at, weight = plan.places[i] + first + tile, simd.repeat(plan.weights[i])
        a, b = _add_column(a, b, simd.load(layout.columns, at), weight)
        c, d = _add_column(c, d, simd.load(layout.columns, at + TILE), weight)
        e, f = _add_column(e, f, simd.load(layout.columns, at + 2 * TILE), weight)
        g, h = _add_column(g, h, simd.load(layout.columns, at + 3 * TILE), weight)
    for j, lanes in enumerate((a, b, c, d, e, f, g, h)):
        simd.store(totals, tile + 32 * j, lanes)


@kernel
def _scan(
    layout: Layout,
    documents: RowArrays,
    queries: RowArrays,
    plan: _Plan,
    best: Best,
    lists: ShortLists,
    totals: OutU16,
    tiles: OutI64,
) -> None:
    batch, blocks = len(plan.scales), -(-len(layout.order) // layout.block)
    block_bytes = len(layout.columns) // blocks
    for block in range(blocks):
        base, first = block * layout.block, block * block_bytes
        size = min(layout.block, len(layout.order) - base)
        if batch >= _WORTH_FETCHING:
            for line in range(first, first + block_bytes, TILE):
                simd.prefetch(layout.columns, line)
        for query in range(batch):
            start, split = queries.offsets[query], plan.splits[query]
            _add_tail(layout, plan, split, queries.offsets[query + 1], block, totals)
            if query + 1 < batch:
                _prefetch_tail(
                    layout, plan, plan.splits[query + 1], queries.offsets[query + 2], block
                )
            head = plan.head_lengths[query] if plan.scales[query] else 1.0
            # Each head product is rounded down, by less than 1.
            slack, least = split - start, plan.least[query]
            cut = simd.repeat(max(best.bars[query] - slack, least))
            count, added = _open_tiles(layout, base, size, head, best.bars[query], totals, tiles), 0
            for t in range(count):
                tile = tiles[t]
                if tile >= added and t + 3 < count and tiles[t + 3] == tile + 3 * TILE:
                    _add_head_to_four(layout, plan, start, split, first, tile, totals)
                    added = tile + 4 * TILE
                low, high = simd.load(totals, tile), simd.load(totals, tile + 32)
                for i in range(np.uint64(start), np.uint64(split if tile >= added else start)):
                    at, weight = plan.places[i] + first + tile, simd.repeat(plan.weights[i])
                    low, high = _add_column(low, high, simd.load(layout.columns, at), weight)
                if not simd.reaching(simd.larger(low, high), cut):
                    continue
                simd.store(totals, tile, low)
                simd.store(totals, tile + 32, high)
                hits = simd.reaching(low, cut) | simd.reaching(high, cut) << np.uint64(32)
                while hits:
                    at = tile + simd.lowest_bit(hits)
                    hits &= hits - np.uint64(1)
                    total = np.int64(totals[at])
                    if at < size and total + slack >= best.bars[query]:
                        document, floor = layout.order[base + at], total - plan.errors[query]
                        if offer(best, lists, query, document, total + slack, floor):
                            settle(best, lists, query, queries, documents)
                cut = simd.repeat(max(best.bars[query] - slack, least))
            for tile in range(0, size, TILE):
                simd.store(totals, tile, simd.repeat(0))
                simd.store(totals, tile + 32, simd.repeat(0))
    for query in range(batch):
        settle(best, lists, query, queries, documents)
