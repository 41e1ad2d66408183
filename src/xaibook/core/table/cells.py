"""One column's cells, dictionary-encoded: each distinct text once, and a code for each row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from xaibook.core.text import as_text

_UNTIDY = r"[^ -~]|^ | $|  |^(?i:true|false)$"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def fullmatch(texts: pa.Array, pattern: str) -> np.ndarray:
    """Which texts match a regular expression from end to end."""
    fits: np.ndarray = np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$"))
    return fits.astype(bool)


def strings(texts: Iterable[str | None]) -> pa.Array:
    """Python's strings as Arrow's."""
    return pa.array(list(texts), pa.string())


def narrow(text: str) -> str:
    """Full-width letters and digits as the ordinary ones."""
    return text.translate(_FULL_WIDTH)


@dataclass(frozen=True, eq=False)
class Cells:
    """``texts`` are tidy, distinct and all in use. The code of an empty cell is −1."""

    texts: pa.Array
    codes: np.ndarray
    written: pa.DictionaryArray | None = None
    """Each cell as its file has it, if any was not tidy."""

    @classmethod
    def of(cls, raw: pa.Array) -> Self:
        """Encode a column of text."""
        encoded = raw.dictionary_encode()
        cells = cls(encoded.dictionary, np.asarray(encoded.indices.fill_null(-1)))
        untidy = pc.match_substring_regex(cells.texts, _UNTIDY)
        if not untidy.true_count:
            return cells.where(np.asarray(pc.not_equal(cells.texts, "")))
        tidy = strings(map(as_text, cells.texts.filter(untidy).to_pylist()))
        tidied = cells.recoded(pc.replace_with_mask(cells.texts, untidy, tidy))
        return replace(tidied, written=encoded)

    @classmethod
    def of_series(cls, series: pd.Series) -> Self:
        """Encode a column of any type. Numbers and categories keep their order."""
        if series.dtype == object:
            series = series.map(as_text, na_action="ignore").astype("string")
        if isinstance(series.dtype, pd.StringDtype):
            return cls.of(pa.chunked_array(pa.array(series)).cast(pa.string()).combine_chunks())
        codes, distinct = pd.factorize(series, sort=True)
        texts = strings(map(as_text, distinct.tolist()))
        return cls(texts, codes).recoded(texts)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows have each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def spread(self, values: np.ndarray, empty: object) -> np.ndarray:
        """From a value for each text to a value for each row."""
        rows: np.ndarray = np.append(values, np.array(empty, values.dtype))[self.codes]
        return rows

    def recoded(self, texts: pa.Array) -> Self:
        """With each text replaced. Those that are then alike merge, and "" is an empty cell."""
        encoded = pc.if_else(pc.equal(texts, ""), None, texts).dictionary_encode()
        return type(self)(
            encoded.dictionary, self.spread(np.asarray(encoded.indices.fill_null(-1)), -1)
        )

    def where(self, kept: np.ndarray) -> Self:
        """With only these texts. The cells that have another become empty."""
        if kept.all():
            return self
        new_codes = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)
        return type(self)(self.texts.filter(kept), self.spread(new_codes, -1))

    def take(self, rows: np.ndarray) -> Self:
        """Only these rows."""
        taken = type(self)(self.texts, self.codes[rows])
        written = None if self.written is None else self.written.take(rows)
        return replace(taken.where(taken.counts > 0), written=written)

    def first_row(self, marked: np.ndarray) -> int:
        """The first row that has one of the marked texts."""
        return int(self.spread(marked, False).argmax())

    def text(self, row: int) -> str:
        """One cell."""
        return str(self.texts[self.codes[row]].as_py()) if self.codes[row] >= 0 else ""

    def respelt(self) -> tuple[Self, dict[str, str]]:
        """With each label in its commonest spelling, and the spellings that were replaced.

        ``left``, ``Left``, ``LEFT`` and ``left.`` are one label. Where case may matter, as in
        ``a`` and ``A``, or ``aB`` and ``Ab``, labels stay apart.
        """
        keys = pc.utf8_lower(pc.utf8_rtrim(pc.utf8_normalize(self.texts, "NFKC"), "."))
        groups = np.asarray(keys.dictionary_encode().indices)
        twins = np.flatnonzero(np.bincount(groups)[groups] > 1)
        commonest: dict[str, str] = {}
        replaced = {}
        for code in twins[np.argsort(-self.counts[twins], kind="stable")]:
            text = self.texts[code].as_py()
            word = narrow(text).removesuffix(".")
            usual = (word.lower(), word.upper(), word.title(), word.capitalize())
            case_may_matter = len(word) <= 1 or word not in usual
            key = (word or text) if case_may_matter else word.lower()
            if commonest.setdefault(key, text) != text:
                replaced[text] = commonest[key]
        if not replaced:
            return self, {}
        spellings = strings(replaced.get(text, text) for text in self.texts.to_pylist())
        return self.recoded(spellings), replaced
