"""Exact cosine neighbours of sparse or dense rows. Nothing here knows about text."""

from .backend import Backend, MatrixBackend
from .index import Index, Neighbours
from .search import top_k

__all__ = ["Backend", "Index", "MatrixBackend", "Neighbours", "top_k"]
