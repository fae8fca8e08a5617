"""Simulated words for the mixed model. benchmarks/factors_glmmtmb.py gives the same ones to R."""

import numpy as np

CASES = {
    "paper_sized": {"words": 35_000, "speakers": 140, "types": 3_900, "numeric": 8, "binary": 13},
    "small": {"words": 1_500, "speakers": 12, "types": 150},
    "no_speaker_variance": {"words": 3_000, "speakers": 30, "types": 200, "speaker_sd": 0},
    "no_speakers": {"words": 3_000, "speakers": 1, "types": 300},
    "more_speakers_than_words": {"words": 12_000, "speakers": 3_000, "types": 35},
    "many_of_both": {"words": 12_000, "speakers": 1_200, "types": 2_500},
}


def simulate(words, speakers, types, numeric=2, binary=3, speaker_sd=0.5, word_sd=0.7, seed=1):
    """A design with linear and quadratic terms, outcomes, and Zipf-distributed word types."""
    rng = np.random.RandomState(seed)  # the one stream that NumPy never changes
    frequency = 1 / np.arange(1, types + 1)
    word = rng.choice(types, words, p=frequency / frequency.sum())
    speaker = rng.randint(speakers, size=words)
    values = rng.beta(2, 4, (words, numeric))
    values[:, 0] = np.log(word + 1) / np.log(types)  # belongs to the word type
    flags = rng.rand(words, binary) < rng.uniform(0.02, 0.4, binary)
    flags[:, 0] = speaker % 2 if speakers > 1 else flags[:, 0]  # belongs to the speaker
    x = np.column_stack([np.ones(words), values, values**2, flags])
    effects = rng.normal(0, 0.5, x.shape[1] - 1) * (rng.rand(x.shape[1] - 1) < 0.7)
    odds = x[:, 1:] @ effects
    odds += speaker_sd * rng.randn(speakers)[speaker] + word_sd * rng.randn(types)[word]
    y = rng.rand(words) < 1 / (1 + np.exp(1.4 + odds.mean() - odds))
    return x, y, {"speaker": speaker, "word": word}
