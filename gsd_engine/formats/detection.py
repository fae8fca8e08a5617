"""Which format a file is in: by its name where that says, and otherwise by its first lines."""

import re
from pathlib import PurePath

from .columns import Columns
from .delimited import find_header
from .lines import first_lines
from .nist import COMMENT

UNDECIDED = "text"
"""Keyed text or plain lines: only the other files can settle which."""

SUFFIXES = {
    **{f".{name}": name for name in ("json", "jsonl", "ctm", "nlp", "stm", "textgrid", "vtt")},
    **{f".{name}": name for name in ("srt", "trn", "parquet", "csv", "tsv")},
    ".ndjson": "jsonl",
    ".txt": UNDECIDED,
    ".lab": UNDECIDED,
}
"""Those that say most about a recording come first."""

_TIME = r"[-+]?[\d.]++(?:[eE][-+]?\d+)?"
_DECIMAL = re.compile(r"\s\d*+\.\d++(?!\S)")  # spoken digits are whole numbers; times are not
_OPENINGS = {
    "vtt": r"WEBVTT\b",
    "srt": r"(?:\d+\n)?\d+:\d+:\d+[,.]\d+ *-->",
    "textgrid": r'File type = "ooTextFile',
    "nlp": r"(?i)token\|",
    "json": r'(?:\[\s*)?\{\s*"(?:[^"\\]|\\.)*+"\s*:',
}
_EVERY_LINE = {
    "ctm": re.compile(rf"\S++\s++\S++\s++{_TIME}\s++{_TIME}\s++\S++(?:\s++{_TIME}(?:\s.*)?)?"),
    "stm": re.compile(rf"\S++\s++\S++\s++\S++\s++{_TIME}\s++{_TIME}(?:\s.*)?"),
    "trn": re.compile(r".*\((?=[^()\s]*[-_\d])[^()\s]++(?: -?\d+)?\)"),
}


def split_name(path: PurePath) -> tuple[str, str]:
    """A file's name without its suffix and `.gz`, and that suffix in lower case."""
    path = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return path.stem, path.suffix.lower()


def detect(path: PurePath, data: bytes, columns: Columns) -> str:
    """A format's name, or `UNDECIDED`."""
    suffix = split_name(path)[1]
    named = SUFFIXES.get(suffix, UNDECIDED)
    if named not in (UNDECIDED, "tsv"):
        return named
    lines = [line for line in first_lines(data) if not line.startswith(COMMENT)]
    opening = "\n".join(lines[:3])
    for name, pattern in _OPENINGS.items():
        if re.match(pattern, opening):
            return name
    if header := find_header(data, columns.knows):
        # In a file of sentences, a line such as "well, start" is no header.
        known = sum(map(columns.knows, header.names))
        if named == "tsv" or (known > 1 and (header.separator == "\t" or header.line == 1)):
            return "tsv"
    if named == "tsv":
        headless = all(line.count("\t") <= 1 for line in lines) and any(map(str.isdigit, opening))
        return UNDECIDED if headless and not columns.knows(opening.partition("\n")[0]) else named
    for name, form in _EVERY_LINE.items():
        # One damaged line must give that format's error, not another format's result.
        fitting = [line for line in lines if form.fullmatch(line)]
        if len(fitting) > 0.6 * len(lines) and (
            name == "trn" or any(map(_DECIMAL.search, fitting))
        ):
            return name
    return UNDECIDED
