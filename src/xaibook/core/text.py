"""Users' text: decoding it, matching names in it, and showing it safely."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any


def decode(data: bytes) -> str:
    """A file's text: by its byte-order mark, else as UTF-8, else as Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def printable(text: str) -> str:
    r"""Text with its control characters spelt out, so that a terminal does not obey them.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    controls = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    return re.sub(controls, lambda found: ascii(found[0])[1:-1], text)


def as_text(label: Any) -> str:
    """A label as it is shown and looked up: the same from Python, CSV, Excel and Parquet.

    >>> as_text(7.0), as_text(" two  words "), as_text("TRUE")
    ('7', 'two words', 'True')
    """
    if isinstance(label, float):
        return f"{label:.15g}"
    if isinstance(label, bytes):
        return label.decode() if re.fullmatch(b"[ -~]*", label) else label.hex()
    text = unicodedata.normalize("NFC", " ".join(str(label).split()))
    return text.capitalize() if text.lower() in ("true", "false") else text


def plain_name(name: str) -> str:
    """A name without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def matching(name: str, names: Iterable[str]) -> list[str]:
    """The names that a user may mean: this very one, else loosely, else after a prefix.

    >>> matching("image id", ["ImageID", "image"]), matching("clip", ["meta.clip"])
    (['ImageID'], ['meta.clip'])
    """
    known = list(names)
    exact = [other for other in known if other == name]
    plain = plain_name(name)
    if exact or not plain:
        return exact
    loose = [other for other in known if plain_name(other) == plain]
    return loose or [other for other in known if plain_name(other.rpartition(".")[2]) == plain]


def listing(items: Sequence[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)
