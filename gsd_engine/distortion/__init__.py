"""The reference space, and how far hypotheses move documents in it."""

from .result import Distortion
from .settings import Settings
from .space import ReferenceSpace, gsd

__all__ = ["Distortion", "ReferenceSpace", "Settings", "gsd"]
