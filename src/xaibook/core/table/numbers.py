"""Numbers as spreadsheets write them: ``1,234.5``, ``1.234,5``, ``45%``, ``$12`` and ``(3)``."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xaibook.core.table.cells import fullmatch, narrow, strings

PLAIN = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,3})?"
"""As programs write them."""
PAIR = r"-?[0-9]{1,3}[.,](?:0|[1-9][0-9]?)"
"""This may be a number, or two: a version such as 3.10, or a place on a grid such as 2,0."""

_MARKS = {".": ",", ",": "."}
_SPACES = " '\u2019"
_CURRENCY = "[$€£¥]"
_UNIT = r"(?<=[0-9])( [^\W\d]\S{0,7}| ?°[CF]?|px|[kcm]?m|m?s|kg)$"
_BOUND = r"^(?:[<>]=?|[≤≥~]) ?|\+$"
_SAMPLE = 100_000


def _pattern(decimal: str) -> str:
    thousands = f"[{_MARKS[decimal]}{_SPACES}]"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{2}})*(?:{thousands}[0-9]{{3}})+))"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]{{1,3}})?"
    amount = f"(?:{_CURRENCY} ?)?[+−-]?{digits}[{_SPACES}]?(?:%|{_CURRENCY})?"
    signed = f"[+−-]{_CURRENCY}{digits}"
    return rf"(?:{amount}|{signed}|\({amount}\)|[+-]?(?i:inf|infinity))"


def bare(texts: pa.Array) -> pa.Array:
    """Texts such as "12 m" in ordinary digits, less their unit if they all have the same one."""
    if pc.match_substring_regex(texts, "[\uff01-\uff5e]").true_count:
        texts = strings(map(narrow, texts.to_pylist()))
    unit = re.search(_UNIT, texts[0].as_py()) if len(texts) else None
    if unit and not pc.ends_with(texts, unit[0]).false_count:
        return pc.utf8_slice_codeunits(texts, 0, -len(unit[0]))
    return texts


def without_bounds(texts: pa.Array) -> pa.Array:
    """Censored values, such as "90+" and "<0.01", as the numbers at which they were cut off."""
    return pc.replace_substring_regex(texts, _BOUND, "")


def are_numbers(texts: pa.Array, decimal: str) -> np.ndarray:
    """Which of these texts are numbers, if ``decimal`` is the decimal mark."""
    return fullmatch(texts, _pattern(decimal))


def to_numbers(texts: pa.Array, decimal: str) -> np.ndarray:
    """The values of texts that :func:`are_numbers`. A percentage becomes a share."""
    digits = pc.replace_substring_regex(texts, f"[{_MARKS[decimal]}{_SPACES}%)+]|{_CURRENCY}", "")
    digits = pc.replace_substring(pc.replace_substring_regex(digits, "[−(-]+", "-"), decimal, ".")
    values = np.array(digits.cast(pa.float64()))
    percent = np.asarray(pc.match_substring(texts, "%"))
    values[percent] = [float(f"{value / 100:.15g}") for value in values[percent]]
    return values


def decimal_mark(columns: Sequence[pa.Array], separator: str) -> str | None:
    """A file's decimal mark, from the cells that can be read in only one way. None if unclear."""
    each = max(1, _SAMPLE // len(columns))
    texts = pa.concat_arrays([column[:each] for column in columns])
    point, comma = (are_numbers(texts, mark) for mark in ".,")
    only_point = point & ~comma
    only_comma = comma & ~point
    if separator == ",":  # There, "2,0" may well be two numbers.
        only_comma &= ~fullmatch(texts, PAIR)
    if only_point.any():
        return None if only_comma.any() else "."
    if only_comma.any():
        return ","
    ambiguous = pc.match_substring(texts.filter(point & comma), ",").true_count
    return None if separator == ";" or ambiguous else "."
