"""The reference space: built once, then used to score any number of hypotheses."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..alignment import Aligner, Alignment
from ..errors import InputError
from ..neighbours import Index
from ..neighbours.registry import BackendLike
from ..ragged import equal_rows
from ..runtime import Progress, Runtime
from ..text import Tokens
from ..text.normaliser import NormaliserLike
from ..vectors import Rows, as_rows, is_vectors
from .keys import Keys
from .result import Distortion
from .settings import Settings
from .vectorisers import Embeddings, TermWeights

_UNKNOWN = -2  # in the first column of before-neighbours that have not been searched for yet
