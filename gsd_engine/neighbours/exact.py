"""Canonical scores of given query-document pairs."""

import numpy as np
from numpy.typing import NDArray

from ..errors import BackendError
from ..jit import I32, I64, I32Table, OutI32, OutI64Table, kernel
from ..runtime import Runtime
from ..vectors import Rows


def score_pairs(
    queries: Rows, documents: Rows, ids: NDArray[np.int32], runtime: Runtime
) -> NDArray[np.int64]:
    """The score of query i against each of `ids[i]`; 0 where the id is -1."""
    ids = np.ascontiguousarray(ids, np.int32)
    scores = np.zeros(ids.shape, np.int64)

    def score(part: slice) -> None:
        spread = np.zeros(documents.width, np.int32)
        _score_pairs(*queries[part].arrays, *documents.arrays, ids[part], spread, scores[part])

    runtime.map(score, runtime.split(queries.offsets, 1 << 14, 1 << 20))
    return scores


def rank(
    queries: Rows, documents: Rows, proposed: NDArray[np.integer], k: int, runtime: Runtime
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The best k of each query's proposed documents, in canonical order."""
    proposed = np.asarray(proposed)
    if (
        proposed.ndim != 2
        or proposed.dtype.kind not in "iu"
        or len(proposed) != len(queries)
        or proposed.max(initial=0) >= max(1, len(documents))
    ):
        raise BackendError("a backend must return one row of document numbers for each query")
    ids = np.full((len(queries), max(k, proposed.shape[1])), -1, np.int32)
    ids[:, : proposed.shape[1]] = proposed
    ids.sort(axis=1)
    ids[:, 1:][ids[:, 1:] == ids[:, :-1]] = -1
    scores = score_pairs(queries, documents, ids, runtime).clip(0)
    order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    ids, scores = np.take_along_axis(ids, order, 1), np.take_along_axis(scores, order, 1)
    ids[scores == 0] = -1
    return ids, scores


@kernel
def _score_pairs(
    query_offsets: I64,
    query_terms: I32,
    query_weights: I32,
    offsets: I64,
    terms: I32,
    weights: I32,
    ids: I32Table,
    spread: OutI32,
    scores: OutI64Table,
) -> None:
    for query in range(len(ids)):
        for i in range(query_offsets[query], query_offsets[query + 1]):
            spread[query_terms[i]] = query_weights[i]
        for place in range(ids.shape[1]):
            document = ids[query, place]
            if document >= 0:
                total = 0
                for j in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
                    total += np.int64(spread[np.uint32(terms[j])]) * weights[j]
                scores[query, place] = total
        for i in range(query_offsets[query], query_offsets[query + 1]):
            spread[query_terms[i]] = 0
