"""Word alignment: paths, counts and confusions."""

from .aligner import Aligner, align
from .confusions import Confusion
from .counts import CORRECT, DELETION, INSERTION, SUBSTITUTION, Counts
from .limits import DocumentError
from .result import Alignment
from .sclite import Sclite, ScliteLike
from .transcripts import Transcripts

__all__ = [
    "CORRECT",
    "DELETION",
    "INSERTION",
    "SUBSTITUTION",
    "Aligner",
    "Alignment",
    "Confusion",
    "Counts",
    "DocumentError",
    "Sclite",
    "ScliteLike",
    "Transcripts",
    "align",
]
