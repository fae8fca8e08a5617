"""A label for each document, such as its speaker or group, as integer codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

_LENGTH_EDGES = (5, 10, 20, 40, 80, 160, 320, 640, 1280)


@dataclass(frozen=True, eq=False)
class Labels:
    """Document i has the label `names[codes[i]]`."""

    names: list[str]
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, values: Any, size: int, what: str) -> "Labels":
        """From any column, with the names in sorted order. A missing label is the label ""."""
        import pyarrow as pa

        try:
            if isinstance(values, str | dict | set):
                raise TypeError(f"not {type(values).__name__}")
            column = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)
            if isinstance(column, pa.ChunkedArray):
                column = column.combine_chunks()
            if isinstance(column, pa.DictionaryArray):
                column = column.dictionary_decode()
            encoded = column.dictionary_encode(null_encoding="encode")
        except (pa.ArrowException, TypeError) as error:
            raise InputError(f"{what} must be one column of labels: {error}") from error
        if len(encoded) != size:
            raise InputError(f"there are {size:,} references but {len(encoded):,} {what}")
        found = encoded.dictionary.to_pylist()
        present = sorted(value for value in found if value is not None)
        names = list(dict.fromkeys([""] * (None in found) + list(map(str, present))))
        position = dict(zip(names, range(len(names)), strict=True))
        table = np.array([position["" if value is None else str(value)] for value in found])
        return cls(names, table[np.from_dlpack(encoded.indices)])

    @classmethod
    def of_lengths(cls, lengths: NDArray[np.int64]) -> "Labels":
        """Bands of document length, each twice as wide as the last."""
        bands = zip((0, *_LENGTH_EDGES), _LENGTH_EDGES, strict=False)
        names = [*(f"{low}-{high - 1}" for low, high in bands), f"{_LENGTH_EDGES[-1]}+"]
        return cls(names, np.searchsorted(_LENGTH_EDGES, lengths, "right"))

    def members(self) -> dict[str, NDArray[np.intp]]:
        """The documents of each label that has any."""
        ends = np.bincount(self.codes, minlength=len(self.names)).cumsum()
        runs = np.split(np.argsort(self.codes, kind="stable"), ends[:-1])
        return {name: run for name, run in zip(self.names, runs, strict=True) if len(run)}
