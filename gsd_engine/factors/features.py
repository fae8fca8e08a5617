"""A factor's value for every reference word, and the factors that are built in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..formats.arrays import strings, to_arrow

TYPES = ("full word", "filled pause", "fragment", "backchannel", "guess")
FULL, FILLED_PAUSE, FRAGMENT, BACKCHANNEL, GUESS = range(len(TYPES))

BUILT_IN = {
    "disfluency": {
        "before_filled_pause": "before a filled pause",
        "after_filled_pause": "after a filled pause",
        "before_fragment": "before a fragment",
        "after_fragment": "after a fragment",
        "before_repetition": "before a repetition",
        "after_repetition": "after a repetition",
        "first_repetition": "first of a repetition",
        "middle_repetition": "middle of a repetition",
        "non_final_repetition": "non-final repetition",
        "last_repetition": "final repetition",
    },
    "lexical": {
        "open_class": "open class",
        "closed_class": "closed class",
        "discourse_marker": "discourse marker",
        "starts_turn": "first word of a turn",
        "male": "male speaker",
        "corpus": "corpus",
        "log_probability": "log probability",
        "phones": "length (phones)",
    },
    "prosodic": {
        "duration": "duration (s)",
        "speech_rate": "speech rate (phones/s)",
        "pitch_min": "pitch minimum (Hz)",
        "pitch_max": "pitch maximum (Hz)",
        "pitch_mean": "pitch mean (Hz)",
        "log_pitch_range": "log pitch range",
        "intensity_min": "intensity minimum (dB)",
        "intensity_max": "intensity maximum (dB)",
        "intensity_mean": "intensity mean (dB)",
        "intensity_range": "intensity range (dB)",
    },
}
LABELS = {name: label for family in BUILT_IN.values() for name, label in family.items()}
_MERGED = {"first_repetition", "middle_repetition"}
_REDUNDANT = {"closed_class", "pitch_min", "pitch_max", "intensity_min", "intensity_max"}


@dataclass(frozen=True, eq=False)
class Feature:
    """A number (floats, NaN where unknown), a flag (0 or 1) or a category (positions in `levels`).
    An unknown flag or category is -1."""

    name: str
    values: NDArray[Any]
    levels: tuple[str, ...] = ()

    @classmethod
    def flag(cls, name: str, values: NDArray[np.bool_], known: Any = True) -> "Feature":
        return cls(name, np.where(known, values, np.int8(-1)))

    @property
    def numeric(self) -> bool:
        return self.values.dtype.kind == "f"

    @property
    def known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values) if self.numeric else self.values >= 0

    @property
    def label(self) -> str:
        return LABELS.get(self.name, self.name)

    @property
    def family(self) -> str:
        return next((family for family in BUILT_IN if self.name in BUILT_IN[family]), "custom")

    @property
    def modelled(self) -> bool:
        return self.name not in _REDUNDANT

    @property
    def analysed(self) -> bool:
        return self.name not in _MERGED

    def take(self, rows: NDArray[Any]) -> "Feature":
        """The values at `rows`; row -1 is unknown."""
        unknown = np.array([np.nan if self.numeric else -1], self.values.dtype)
        return Feature(self.name, np.concatenate([self.values, unknown])[rows], self.levels)

    def sides(self) -> list[tuple[str, str, NDArray[np.bool_]]]:
        """The name, label and words of a flag, or of each level of a category."""
        if not self.levels:
            return [(self.name, self.label, self.values == 1)]
        return [
            (f"{self.name}={level}", f"{self.label}: {level}", self.values == position)
            for position, level in enumerate(self.levels)
        ]

    def to_arrow(self) -> pa.Array:
        values = to_arrow(self.values if self.numeric or self.levels else self.values == 1)
        values = pc.if_else(to_arrow(self.known), values, pa.nulls(1, values.type)[0])
        return strings(self.levels).take(values) if self.levels else values
