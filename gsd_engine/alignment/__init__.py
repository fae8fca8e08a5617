"""Word alignment: paths, counts and confusions."""

from .aligner import Aligner, align
from .counts import CORRECT, DELETION, INSERTION, SUBSTITUTION, Counts
from .result import Alignment

__all__ = [
    "CORRECT",
    "DELETION",
    "INSERTION",
    "SUBSTITUTION",
    "Aligner",
    "Alignment",
    "Counts",
    "align",
]
