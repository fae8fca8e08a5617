"""SRT and WebVTT: a document for each cue, without its formatting."""

import html

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrays import filled, gathered, matches, strings, take, to_arrow, to_numpy
from .lines import Lines, parse
from .times import seconds
from .transcript import Transcript

_FORM = "'00:00:01.000 --> 00:00:02.000'"
_SRT_MARKUP = r"(?i)</?(?:[biu]|font)(?:[\s\pZ][^<>]*)?>|\{\\[^{}]*\}"
_VTT_MARKUP = r"</?(?:[biucv]|lang|ruby|font)(?:[.\s\pZ][^<>]*)?>|<[\d:.]+>|<rt>[^<>]*</rt>"


def read_srt(data: bytes) -> Transcript:
    texts, starts, ends = _cues(data, vtt=False)
    texts = _without(texts, _SRT_MARKUP) if b"<" in data or b"{" in data else texts
    return Transcript(texts, starts=starts, ends=ends, one_recording=True)


def read_vtt(data: bytes) -> Transcript:
    texts, starts, ends = _cues(data, vtt=True)
    speakers = None
    if b"<" in data:
        voices = pc.extract_regex(texts, r"^<v(?:\.[^\s\pZ]+)?[\s\pZ]+(?P<name>[^<>]*)>").flatten()[
            0
        ]
        speakers = filled(voices) if voices.null_count < len(voices) else None
        texts = _without(texts, _VTT_MARKUP)
    if (escaped := to_numpy(pc.match_substring(texts, "&"))).any():
        plain = strings([html.unescape(text) for text in take(texts, escaped).to_pylist()])
        texts = pc.replace_with_mask(texts, to_arrow(escaped), plain)
    return Transcript(texts, speakers=speakers, starts=starts, ends=ends, one_recording=True)


def _without(texts: pa.Array, markup: str) -> pa.Array:
    return pc.replace_substring_regex(texts, markup, "")


def _cues(data: bytes, vtt: bool) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """Each cue's text, start and end. Text after a stray empty line stays with its cue."""
    lines = Lines(**parse(data, lambda block: vars(block.content()).copy()))
    opens = np.diff(lines.numbers, prepend=-1) > 1
    timing = matches(lines.texts, r"^\d+:\d[\d:.,]*\s*[-–—]+\s*>")
    before_timing = np.append(timing[1:], False)[: len(timing)]
    label = before_timing & (to_numpy(pc.ascii_is_decimal(lines.texts)) | (opens & vtt))
    text = ~timing & ~label
    if vtt:
        aside = matches(lines.texts, r"^(WEBVTT|NOTE|STYLE|REGION)(\s|$)") & opens
        latest = np.maximum.accumulate(np.where(opens | timing, np.arange(len(opens)), 0))
        text &= ~aside[latest]
    cues = np.cumsum(timing) - 1
    lines.require(~text | (cues >= 0), _FORM)

    timings = lines.keep(timing)
    starts, rest = timings.fields(2, 2, _FORM, "-->")
    ends = Lines(pc.utf8_ltrim_whitespace(rest), timings.numbers).fields(2, 1, _FORM)[0]
    first, last = seconds(starts), seconds(ends)
    timings.require(np.isfinite(first + last), _FORM)
    return gathered(take(lines.texts, text), cues[text], len(first)), first, last
