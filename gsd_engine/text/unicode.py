"""What each character means to the scanner, and the folding of text that is not ASCII."""

import unicodedata

import numpy as np
import regex
from numpy.typing import NDArray

SEPARATOR, LETTER, MARK, SINGLE, APOSTROPHE, BRACKET = range(6)

UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{lb=ID}\p{lb=CJ}\p{lb=SA}]")
"""Scripts written without spaces: Chinese, Japanese, Thai, Lao, Khmer, Burmese and others."""

_INVISIBLE = regex.compile(r"[^\P{Default_Ignorable_Code_Point}\u200b]")
_APOSTROPHES = "’‘ʼ´"
_SIGNS = "™℠"  # NFKC would make these letters of the word before


def fold(text: str) -> str:
    """NFKC and case folding, with one apostrophe and no invisible characters."""
    for apostrophe in _APOSTROPHES:
        text = text.replace(apostrophe, "'")
    if text.isascii():
        return text
    for sign in _SIGNS:
        text = text.replace(sign, " ")
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    return unicodedata.normalize("NFKC", text.replace("i\u0307", "i"))


def _word_class(character: str) -> int:
    category = unicodedata.category(character)[0]
    if category in "LN":
        return SINGLE if UNSPACED.match(character) else LETTER
    if category == "M":
        return MARK
    return APOSTROPHE if character == "'" else BRACKET if character in "{<[" else SEPARATOR


def _space_class(character: str) -> int:
    return SEPARATOR if character.isspace() or character == "\0" else LETTER


_ASCII = {
    classify: [classify(chr(code)) for code in range(128)]
    for classify in (_word_class, _space_class)
}


def classes(text: str, by_spaces: bool) -> NDArray[np.uint8]:
    """A table by code point that covers ASCII and the characters of `text`."""
    classify = _space_class if by_spaces else _word_class
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    table = np.zeros(int(codes.max(initial=127)) + 1, np.uint8)
    table[codes] = 1
    present = np.flatnonzero(table[128:]) + 128
    table[present] = [classify(chr(code)) for code in present.tolist()]
    table[:128] = _ASCII[classify]
    return table
