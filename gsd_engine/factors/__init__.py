"""Which words are hard to recognise: IWER, error factors and the mixed model.

After Goldwater, Jurafsky and Manning, "Which words are hard to recognize?" (ACL 2008).
"""

from .result import ErrorFactors
from .study import FactorStudy, error_factors
from .wordlists import WordLists

__all__ = ["ErrorFactors", "FactorStudy", "WordLists", "error_factors"]
