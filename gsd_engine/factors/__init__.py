"""Which words are hard to recognise: IWER, error factors and the mixed model."""
