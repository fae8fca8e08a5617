"""The mixed-effects logistic model, in NumPy and SciPy. It knows nothing of words."""

from .mixed import Estimates, Fit, MixedModel, blas_threads
from .optimise import FitError
from .selection import Removal, Term, eliminate, likelihood_ratio

__all__ = [
    "Estimates",
    "Fit",
    "FitError",
    "MixedModel",
    "Removal",
    "Term",
    "blas_threads",
    "eliminate",
    "likelihood_ratio",
]
