"""Eq. 7 with a slider on every weight."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import traitlets

from xaibook.core.errors import InputError
from xaibook.core.widget import Widget, module
from xaibook.summaries.fuzzy.intake import Rows
from xaibook.summaries.fuzzy.lattice import key
from xaibook.summaries.fuzzy.measures import QUANTIFIERS

_MAX_CELLS = 20_000


def _weight(word: str, wish: Mapping[str, float] | str | None) -> float:
    """A wish is the one word that matters, or some weights. A weight that is not given is 1."""
    if isinstance(wish, str):
        return float(word == wish)
    return float((wish or {}).get(word, 1))


class Ranker(Widget):
    """Made by :meth:`Protoforms.widget`. It ranks in the page, as :meth:`Protoforms.rank` does."""

    _esm = module(Path(__file__).with_suffix(".js"))
    _css = Widget._css + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    focus_weight = traitlets.Float(1).tag(sync=True)
    simplicity_weight = traitlets.Float(1).tag(sync=True)
    relevancy = traitlets.List(traitlets.Float()).tag(sync=True)
    """A weight for each quantifier, then each word of the score, then each word of the columns."""

    def __init__(
        self,
        rows: Rows,
        cells: np.ndarray,
        support: np.ndarray,
        ratio: np.ndarray,
        noun: str,
        readers: Mapping[str, Mapping[str, Any]],
    ) -> None:
        if len(cells) > _MAX_CELLS:
            raise InputError(
                f"The widget holds {_MAX_CELLS:,} sets of conditions, not {len(cells):,}. "
                "Lower the depth."
            )
        columns = rows.vocabulary.columns
        families = [("quantifier", list(QUANTIFIERS)), (rows.score.name, list(rows.score.words))]
        families += [(attribute.name, list(attribute.words)) for attribute in columns.values()]

        def setting(reader: Mapping[str, Any]) -> dict[str, Any]:
            given = [reader.get("quantifier"), reader.get("qualifier")]
            given += [(reader.get("relevancy") or {}).get(column) for column in columns]
            weights = [
                _weight(word, wish)
                for wish, (_, words) in zip(given, families, strict=True)
                for word in words
            ]
            others = {name: reader.get(name, 1) for name in ("focus_weight", "simplicity_weight")}
            return others | {"relevancy": weights}

        settings = {name.replace("_", " "): setting(reader) for name, reader in readers.items()}
        data = {
            "families": families,
            "quantifiers": list(QUANTIFIERS.values()),
            "cells": [list(key(cell)) for cell in cells.tolist()],
            "support": support.round(3).tolist(),
            "ratio": ratio.tolist(),
            "noun": noun,
            "readers": settings,
        }
        super().__init__(data=data, **next(iter(settings.values()), setting({})))
