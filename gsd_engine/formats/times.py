"""Times as people write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .arrays import TEXT, filled, to_numpy

_CLOCK = r"^\s*(?:(?:(?P<h>\d+):)?(?P<m>\d+):)?(?P<s>\d+\.?\d*|\.\d+)\s*$"


def seconds(column: pa.Array) -> NDArray[np.float64]:
    """Times given as 75.5, 75,5 or 1:15.5; anything else is NaN."""
    try:
        pc.cast(column[:1], pa.float64(), safe=False)  # failing on a whole column is slow
        values = to_numpy(column.cast(pa.float64(), safe=False), np.nan)
        return np.where(np.isfinite(values), values, np.nan)
    except pa.ArrowException:
        cells = pc.replace_substring(filled(column.cast(TEXT)), ",", ".")
    hours, minutes, rest = (
        to_numpy(pc.utf8_lpad(part, 1, "0").cast(pa.float64()), np.nan)
        for part in pc.extract_regex(cells, _CLOCK).flatten()
    )
    return 3600 * hours + 60 * minutes + rest
