"""What reading gives: references and systems in one order, and how each file was read."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Source:
    """How one file or folder was read. Its `str` is a line for people."""

    path: str
    format: str
    encoding: str | None
    rows: int
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)}"
        facts = ", ".join(filter(None, [self.format, self.encoding, rows]))
        return "; ".join([f"{self.path}: {facts}", *self.notes])

    def describe(self) -> dict[str, Any]:
        """The same as JSON values."""
        return asdict(self)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Documents in the references' order. Text columns are Arrow string arrays without nulls.

    `keyed` is false when the files name no documents, so that `ids` only count them from 1.
    `groups` are the recordings unless a table has its own.
    Times are in seconds, and NaN where one is unknown.
    """

    ids: pa.Array
    references: pa.Array
    systems: dict[str, pa.Array]
    speakers: pa.Array | None = None
    groups: pa.Array | None = None
    starts: NDArray[np.float64] | None = None
    ends: NDArray[np.float64] | None = None
    sources: list[Source] = field(default_factory=list)
    keyed: bool = True
    recordings: pa.Array | None = None
    channels: pa.Array | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Corpus({len(self):,} documents, systems={list(self.systems)})"
