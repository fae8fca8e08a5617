"""`top_k`: one search of the caller's own matrices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, at_least
from ..runtime import Progress, Runtime
from ..vectors import Rows, as_rows
from .index import Index, Neighbours
from .registry import BackendLike, check

_WIDEST = 1 << 22  # columns beyond which the unused ones are worth removing


def top_k(
    queries: Any,
    documents: Any,
    k: int = 10,
    *,
    exclude: Any = None,
    backend: BackendLike = "auto",
    threads: int | None = None,
    memory: int | None = None,
    progress: Progress | None = None,
) -> Neighbours:
    """The k documents of highest cosine for each query: exactly, and the same on every backend.

    Rows may be SciPy sparse matrices, arrays or PyTorch tensors, of any sign and length. Only
    positive cosines count, and ties go to the lower id. `exclude` gives one document per query
    to leave out (-1 for none), or is "self" to leave document i out for query i.

    >>> top_k([[1, 0]], [[0, 1], [1, 1], [2, 0]], k=3).ids
    array([[ 2,  1, -1]], dtype=int32)
    """
    at_least(1, k=k)
    check(backend)
    runtime = Runtime(threads, memory, progress)
    rows = as_rows(documents, "documents", runtime)
    query_rows = rows if queries is documents else as_rows(queries, "queries", runtime)
    exclude = _exclusions(exclude, len(query_rows), len(rows))
    if query_rows.width == rows.width > _WIDEST:
        query_rows, rows = _narrowed(query_rows, rows)
    index = Index.of(rows, backend, runtime)
    if queries is documents:
        return index.search_own(np.arange(len(rows)), k, exclude=exclude)
    return index.search(query_rows, k, exclude=exclude)


def _exclusions(exclude: Any, queries: int, documents: int) -> NDArray[np.integer] | None:
    if exclude is None:
        return None
    is_self = isinstance(exclude, str) and exclude == "self"
    exclude = np.arange(queries) if is_self else np.asarray(exclude)
    if exclude.shape != (queries,) or (queries and exclude.dtype.kind not in "iu"):
        raise InputError(f"exclude must be 'self' or {queries:,} document numbers, one per query")
    if queries and not -1 <= exclude.min() <= exclude.max() < documents:
        raise InputError(f"exclude must lie between -1 and {documents - 1:,}, the last document")
    return exclude


def _narrowed(queries: Rows, documents: Rows) -> tuple[Rows, Rows]:
    """Renumber the columns in use: hashed features can span billions."""
    used = np.union1d(queries.terms, documents.terms)
    first, second = (
        Rows(r.offsets, np.searchsorted(used, r.terms).astype(np.int32), r.weights, len(used))
        for r in (queries, documents)
    )
    return first, second
