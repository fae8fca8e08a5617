"""Putting a hypothesis in the order of the references."""

import numpy as np
import pyarrow as pa

from ..errors import InputError
from .arrays import gathered
from .ids import Tolerance, require_unique
from .transcript import Transcript


def pair(ref: Transcript, hyp: Transcript, tolerance: Tolerance) -> tuple[pa.Array, list[str]]:
    if ref.ids is not None and hyp.ids is not None:
        if hyp.ids.equals(ref.ids):
            return hyp.texts, ["matched by id"]
        require_unique(hyp.ids)
        rows, notes = tolerance.match(ref.ids, hyp.ids)
        return gathered(hyp.texts, np.asarray(rows), len(ref)), ["matched by id", *notes]
    if ref.ids is not None or hyp.ids is not None:
        raise InputError("only one side has ids")
    if len(ref) != len(hyp):
        raise InputError(f"it has {len(hyp):,} lines, but there are {len(ref):,} references")
    return hyp.texts, ["matched by position"]
