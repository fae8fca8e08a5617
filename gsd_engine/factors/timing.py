"""Features that come from the clock: turns and speech rate."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_PAUSE = 100  # milliseconds


def turn_starts(
    starts: Floats, ends: Floats, speakers: NDArray[np.intp], groups: NDArray[np.intp]
) -> NDArray[np.bool_] | None:
    """Which utterances follow a pause of their speaker's, 100 ms or more, in which another spoke.

    A speaker's first utterance starts a turn too. None if the times are not of conversations:
    no group has two speakers, or speakers keep starting again before they have finished.
    """
    voices = np.unique(groups * (speakers.max() + 1) + speakers, return_inverse=True)[1]
    if voices.max() + 1 == len(np.unique(groups)):
        return None
    starts, ends = (np.rint(1000 * (t - starts.min())).astype(np.int64) for t in (starts, ends))
    span = int(max(starts.max(), ends.max())) + 2

    def last_end(owners: NDArray[np.intp]) -> NDArray[np.int64]:
        """The latest end among the owner's utterances that began earlier; negative with none."""
        keys = owners * span + starts
        order = np.argsort(keys)
        latest = np.append(-span, np.maximum.accumulate((owners * span + ends)[order]))
        return latest[np.searchsorted(keys[order], keys)] - owners * span

    own, anyone = last_end(voices), last_end(groups)
    restarts = 1 - len(np.unique(voices * span + starts)) / len(starts)
    if restarts + np.mean(own > starts + 1000) > 0.2 or not starts.any():
        return None
    return (own < 0) | ((starts - own >= _PAUSE) & (anyone > own))


def speech_rates(
    documents: NDArray[np.intp], phones: Floats, durations: Floats, lengths: Floats
) -> Floats:
    """Phones per second in each document, from its words' `phones` and its length in seconds.

    A word with no pronunciation is left out together with its time; if it has none, the rate is
    unknown.
    """
    unknown = np.isnan(phones)
    said = np.bincount(documents[~unknown], phones[~unknown], len(lengths))
    seconds = lengths - np.bincount(documents[unknown], durations[unknown], len(lengths))
    known = (said > 0) & (seconds > 0.01)
    return np.divide(said, seconds, out=np.full(len(lengths), np.nan), where=known)
