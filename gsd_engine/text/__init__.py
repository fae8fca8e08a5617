"""Text to integer tokens, and tokens to tf-idf rows."""

from .normaliser import Normaliser, tokenise
from .tokens import Tokens, Vocabulary

__all__ = ["Normaliser", "Tokens", "Vocabulary", "tokenise"]
