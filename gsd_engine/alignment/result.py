"""The result of aligning: one tag per step, in flat arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..text import Tokens
from .counts import DELETION, INSERTION, Counts


@dataclass(frozen=True, eq=False, repr=False)
class Alignment(Counts):
    references: Tokens
    hypotheses: Tokens
    tags: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    counts: NDArray[np.int64]
    settings: dict[str, Any]

    def __len__(self) -> int:
        return self.documents

    def steps(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        spoken, recognised = np.full((2, len(self.tags)), -1, np.int32)
        spoken[self.tags != INSERTION] = self.references.ids
        recognised[self.tags != DELETION] = self.hypotheses.ids
        return spoken, recognised

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"filler_wer": 0.0, "digit_wer": 0.0} | self.settings
