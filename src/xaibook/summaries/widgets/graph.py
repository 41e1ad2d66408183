"""The statement graph: add a condition or drop one, and see the failure rate move."""

from pathlib import Path

import traitlets

from xaibook.core.widget import Widget, module
from xaibook.summaries.slices.analysis import Analysis
from xaibook.summaries.slices.neighbours import neighbours


class StatementGraph(Widget):
    """Made by :meth:`Summary.widget`."""

    _esm = module(Path(__file__).with_suffix(".js"))
    _css = Widget._css + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    selected = traitlets.Int().tag(sync=True)
    """The chosen statement's place in ``data["cells"]``."""

    def __init__(self, analysis: Analysis) -> None:
        graph = neighbours(analysis)
        findings = [graph.ranks.index(rank) for rank in range(1, max(graph.ranks) + 1)]
        data = {
            "conditions": [analysis.where((one,), meanings=False) for one in graph.conditions],
            "spelt_out": [analysis.where((one,)) for one in graph.conditions],
            "cells": [list(cell) for cell in graph.cells],
            "support": [round(support, 1) for support in graph.support],
            "rates": [round(rate, 4) for rate in graph.rates],
            "reasons": graph.reasons,
            "findings": findings,
            "noun": analysis.noun,
            "verb": analysis.verb,
        }
        super().__init__(data=data, selected=findings[0] if findings else 0)
