"""The mixed-effects logistic model, in NumPy and SciPy. It knows nothing of words."""

from .mixed import Estimates, Fit, MixedModel, serial_blas
from .optimise import FitError
from .selection import Removal, Term, eliminate, likelihood_ratio

__all__ = [
    "Estimates",
    "Fit",
    "FitError",
    "MixedModel",
    "Removal",
    "Term",
    "eliminate",
    "likelihood_ratio",
    "serial_blas",
]
