"""Measure how much speech-recognition errors damage a collection for search.

Public names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import BackendError as BackendError
    from .errors import GsdError as GsdError
    from .errors import InputError as InputError
    from .neighbours import top_k as top_k
    from .text import Normaliser as Normaliser

_HOMES = {
    "align": "alignment",
    "gsd": "distortion",
    "ReferenceSpace": "distortion",
    "conditions": "analysis",
    "compare": "analysis",
    "error_factors": "factors",
    "read_corpus": "formats",
    "Accumulator": "pipelines.accumulator",
    "GsdMetric": "pipelines.metric",
    "estimate": "pipelines.sampling",
    "Checkpoint": "pipelines.checkpoint",
    "RayCluster": "pipelines.cluster",
    "tokens_from_ids": "text.columns",
    "MatrixBackend": "neighbours",
    "BackendError": "errors",
    "GsdError": "errors",
    "InputError": "errors",
    "Normaliser": "text",
    "top_k": "neighbours",
}
__all__ = [name for name in _HOMES if name != "GsdMetric"]  # `import *` must need no extra


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
