"""A made-up corpus for these tests, and for the programs that they start."""

import numpy as np


def corpus(size, seed=0, error_rate=0.2):
    """References and hypotheses, among them short, repeated, empty and perfect ones."""
    random = np.random.default_rng(seed)
    words = np.array([f"w{i}" for i in range(max(50, size))], object)
    ends = random.geometric(1 / 14, size).cumsum()
    spoken = random.zipf(1.25, ends[-1]) % len(words)
    luck = random.random(len(spoken))
    heard = words[np.where(luck < error_rate * 0.6, random.permutation(spoken), spoken)]
    heard[luck < error_rate * 0.1] += " unheard"
    heard[luck > 1 - error_rate * 0.4] = ""
    references, hypotheses = (
        [" ".join(each.tolist()) for each in np.split(tokens, ends[:-1])]
        for tokens in (words[spoken], heard)
    )
    for i in range(20, size, 20):
        references[i], hypotheses[i] = references[i // 3], hypotheses[i // 3]
    return references, hypotheses


def same(first, second):
    """Whether two distortions have the very same neighbours."""
    return np.array_equal(first.before, second.before) and np.array_equal(first.after, second.after)
