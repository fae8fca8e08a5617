"""What lies behind a score: error conditions, comparisons of systems, and the costliest errors."""

from .bootstrap import Bootstrap, Estimate
from .comparison import Comparison, compare
from .experiment import Error, Experiment, conditions
from .findings import Findings
from .repairs import Repairs
from .roget import Roget
from .similarity import ModelSimilarity, Ratings

__all__ = [
    "Bootstrap",
    "Comparison",
    "Error",
    "Estimate",
    "Experiment",
    "Findings",
    "ModelSimilarity",
    "Ratings",
    "Repairs",
    "Roget",
    "compare",
    "conditions",
]
