"""One column of a user's table, read as labels, numbers or outcomes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from xaibook.core.errors import InputError
from xaibook.core.table import numbers
from xaibook.core.table.cells import Cells, fullmatch, narrow

MISSING = r"(?i:n/a|#n/a|null|<na>|\\n)|NaN|nan|NAN|#[A-Z/0]+[!?]"
"""What means "missing" in any column. The last is a spreadsheet's error, such as ``#DIV/0!``."""
_MISSING_NUMBER = rf"{MISSING}|(?i:na|nan|none|nil|n\.a\.|missing|unknown)|--|[-–—?.]"
_IDENTIFIER = "0[0-9]+|-?[0-9]{17,}"
"""Digits with a leading zero, or too many for a float."""
_YES = """true t yes y success succeeded win won pass passed correct right ok hit ✓ ✔
    wahr ja richtig vrai oui verdadero verdadeiro vero sí sì si sim waar"""
_NO = """false f no n failure failed fail loss lost incorrect wrong nok miss ✗ ✘
    falsch nein faux non falso não onwaar nee"""
_OUTCOMES = dict.fromkeys(_YES.split(), 1) | dict.fromkeys(_NO.split(), 0)
_FEW_LEVELS = 20
_FEW_PAIRS = 150
_MANY_WORDS = 0.3
"""If more than this share of its cells are words, a column holds labels, not numbers with slips."""
_TOTAL_RATIO = 4
"""Only a last number that is so many times any other can be taken for their total."""
_EXACT = 2**53
"""Whole numbers from here on do not survive as floats. They are hashes or ids."""


@dataclass(frozen=True, eq=False)
class TableSource:
    """Where a table came from."""

    name: str
    places: pd.Index
    """With its own name, it says where each row is: ``line 12``, for one."""
    decimal: str | None = "."
    """The decimal mark to assume where a column could have either. None if there is no telling."""

    def error(self, row: int, problem: str) -> InputError:
        """An error that says where the table's ``row``-th row is."""
        return InputError(f"{self.name}, {self.places.names[0]} {self.places[row]}: {problem}")


@dataclass(frozen=True, eq=False)
class Column:
    """A file's cells, or a data frame's column. Each way to read it checks every cell."""

    name: str
    data: Cells | pd.Series
    source: TableSource

    @cached_property
    def cells(self) -> Cells:
        """Its text, with nothing yet taken to mean missing."""
        return self.data if isinstance(self.data, Cells) else Cells.of_series(self.data)

    @property
    def is_integer(self) -> bool:
        """Whether it came with a type, and that is a whole number's."""
        return not isinstance(self.data, Cells) and pd.api.types.is_integer_dtype(self.data)

    def known(self) -> Cells:
        """Its labels, each in one spelling, and empty where they are missing.

        ``NA`` is R's word for missing. But beside such as ``EU``, or where other cells are simply
        empty, it is a label.
        """
        cells = self.cells
        missing = fullmatch(cells.texts, MISSING)
        for word, code in (("NA", "[A-Z]{2,5}"), ("na", "[a-z]{2}")):
            is_word = np.asarray(pc.equal(cells.texts, word))
            if not is_word.any():
                continue
            has_empty_cells = cells.codes.min() < 0
            has_other_codes = fullmatch(cells.texts, code).sum() > 1
            if not has_empty_cells and not has_other_codes:
                missing |= is_word
        return cells.where(~missing).respelt()[0]

    def labels(self) -> pd.Series:
        """:meth:`known`, with a text or NA for each row."""
        cells = self.known()
        rows = cells.texts.take(pa.array(cells.codes, mask=cells.codes < 0))
        return pd.Series(pd.arrays.ArrowStringArray(rows))

    def values(self) -> pd.Series:
        """Floats if it holds numbers, and otherwise :meth:`labels`."""
        typed = self._typed()
        if typed is not None:
            hashes = self.is_integer and (np.abs(typed) >= _EXACT).any()
            return self.labels() if hashes else pd.Series(typed)
        cells, texts = self._numerals()
        return self.labels() if self._are_labels(cells, texts) else pd.Series(self.numbers())

    def numbers(self) -> np.ndarray:
        """Floats, with NaN where they are missing. True, yes and pass are 1, and so on."""
        typed = self._typed()
        if typed is not None:
            return typed
        cells, texts = self._numerals()
        if self.source.decimal == "." and fullmatch(texts, numbers.PLAIN).all():
            values = np.array(texts.cast(pa.float64()))
        else:
            values = self._parse(cells, texts)
        column = cells.spread(values, np.nan)
        self._refuse_total(column)
        return column

    def outcomes(self) -> np.ndarray:
        """1 or 0 for each row, with NaN where it is missing."""
        values = self.numbers()
        strange = ~np.isnan(values) & (values != 0) & (values != 1)
        if strange.any():
            raise self.error(int(strange.argmax()), "Write true or false, yes or no, or 1 or 0.")
        return values

    def integers(self) -> np.ndarray:
        """A whole number for every row. ``7.0`` and ``7,00`` are 7; ``7.000`` is ambiguous."""
        cells = self.cells
        texts = pc.replace_substring_regex(numbers.bare(cells.texts), r"^\+|[.,]00?$", "")
        # From 1E+11 up, Excel's exponents have lost digits. numpy.savetxt's have not.
        numerals = fullmatch(texts, r"-?[0-9]{1,15}|-?[0-9](?:\.[0-9]+)?[eE]\+?0?[0-9]")
        values = cells.spread(np.asarray(pc.if_else(numerals, texts, "nan").cast("f8")), np.nan)
        whole = values % 1 == 0
        if not whole.all():
            raise self.error(int(whole.argmin()), "It must be a whole number, in digits only.")
        return values.astype(np.int64)

    def texts(self) -> list[str]:
        """Every row's text, with its spaces tidied."""
        texts: list[str] = self.cells.spread(np.asarray(self.cells.texts), "").tolist()
        return texts

    def as_written(self) -> list[str]:
        """Every row's text with its own spaces and line breaks, and every number's digits."""
        if isinstance(self.data, Cells):
            written = self.data.written
            return self.texts() if written is None else [text or "" for text in written.to_pylist()]
        pairs = zip(self.data.tolist(), self.texts(), strict=True)
        return [_as_written(cell, text) for cell, text in pairs]

    def error(self, row: int, mend: str) -> InputError:
        """An error about one cell, which quotes it."""
        return self.source.error(row, f"{self.name} is {self.cells.text(row)!r:.80}. {mend}")

    def _typed(self) -> np.ndarray | None:
        if isinstance(self.data, Cells) or not pd.api.types.is_any_real_numeric_dtype(self.data):
            return None
        floats: np.ndarray = self.data.to_numpy(float, na_value=np.nan)
        return floats

    def _numerals(self) -> tuple[Cells, pa.Array]:
        """The cells that are not missing, if this is a column of numbers, and their bare texts."""
        cells = self.cells.where(~fullmatch(self.cells.texts, _MISSING_NUMBER))
        return cells, numbers.bare(cells.texts)

    def _are_labels(self, cells: Cells, texts: pa.Array) -> bool:
        """Whether to read it as labels, though some or all of it may look like numbers."""
        if not len(texts) or fullmatch(texts, _IDENTIFIER).any():
            return True
        if len(texts) <= _FEW_PAIRS and fullmatch(texts, numbers.PAIR).all():
            versions = fullmatch(texts, ".*[.,][0-9]").any() and fullmatch(texts, ".*[0-9]0").any()
            coordinates = self.source.decimal != "," and fullmatch(texts, ".*,.*").all()
            if versions or coordinates:
                return True
        if fullmatch(texts, numbers.PLAIN).all():
            return False
        words = ~(numbers.are_numbers(texts, ".") | numbers.are_numbers(texts, ","))
        # Beside 1 to 4, "5+" is one more level. A word that stands only once may be a slip.
        levels = len(texts) <= _FEW_LEVELS and (cells.counts[words] > 1).any()
        return bool(levels or cells.counts[words].sum() > _MANY_WORDS * cells.counts.sum())

    def _parse(self, cells: Cells, texts: pa.Array) -> np.ndarray:
        texts = numbers.without_bounds(texts)
        values = np.empty(len(texts))
        fits = {mark: numbers.are_numbers(texts, mark) for mark in ".,"}
        digits = fits["."] | fits[","]
        words = (narrow(text).rstrip(".").casefold() for text in texts.filter(~digits).to_pylist())
        values[~digits] = [_OUTCOMES.get(word, np.nan) for word in words]
        values[digits] = numbers.to_numbers(texts.filter(digits), self._mark(cells, texts, fits))
        binary = np.isin(values[digits], (0, 1)).all()
        strange = np.isnan(values) if binary else ~digits
        if strange.any():
            mend = "among numbers. Mend it, or ignore the column."
            if binary:
                mend = "which is neither a number nor an outcome, such as true or false."
            row = cells.first_row(strange)
            raise self.source.error(row, f"{self.name} is {cells.text(row)!r:.80}, {mend}")
        return values

    def _mark(self, cells: Cells, texts: pa.Array, fits: dict[str, np.ndarray]) -> str:
        """This column's decimal mark."""
        only = {".": fits["."] & ~fits[","], ",": fits[","] & ~fits["."]}
        sure = {mark: cells.first_row(only[mark]) for mark in only if only[mark].any()}
        if len(sure) == 2:
            raise self.source.error(
                max(sure.values()),
                f"{self.name} mixes decimal points and commas, as in {cells.text(sure['.'])!r} "
                f"and {cells.text(sure[','])!r}. Use one of them.",
            )
        if sure:
            return next(iter(sure))
        if self.source.decimal:
            return self.source.decimal
        marked = fits["."] & fullmatch(texts, ".*[.,].*")
        if not marked.any():
            return "."
        raise self.error(
            cells.first_row(marked),
            "Nothing shows whether that mark is for decimals or thousands. Save the table with "
            "commas between its cells, decimal points, and no thousands' marks.",
        )

    def _refuse_total(self, column: np.ndarray) -> None:
        rows = np.flatnonzero(np.isfinite(column))
        if len(rows) > 1:
            last, rest = column[rows[-1]], column[rows[:-1]]
            if last > _TOTAL_RATIO * np.abs(rest).max() and np.isclose(last, rest.sum(), rtol=1e-3):
                raise self.source.error(
                    rows[-1], f"{self.name} is the sum of the rows above. Delete this total."
                )


def _as_written(cell: object, tidy: str) -> str:
    is_a_fraction = isinstance(cell, float) and np.isfinite(cell) and not cell.is_integer()
    return str(cell) if isinstance(cell, str) or is_a_fraction else tidy
