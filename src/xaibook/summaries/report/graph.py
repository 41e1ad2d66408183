"""The statement graph: add a condition or drop one, and see the failure rate move."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import traitlets

from xaibook.core.widget import Widget, module
from xaibook.summaries.slices.findings import Graph


class StatementGraph(Widget):
    """Made by :meth:`Summary.widget`. It has a graph for each question that has a finding."""

    _esm = module(Path(__file__).with_suffix(".js"))
    _css = Widget._css + Path(__file__).with_suffix(".css").read_text(encoding="utf-8")

    selected = traitlets.Int().tag(sync=True)
    """The chosen slice's place among the cells, counted through all the graphs."""

    def __init__(self, graphs: Sequence[Graph]) -> None:
        data = [
            asdict(graph)
            | {
                "cells": list(map(list, graph.cells)),
                "support": [round(support, 1) for support in graph.support],
                "rates": [round(rate, 4) for rate in graph.rates],
            }
            for graph in graphs
        ]
        numbers = graphs[0].numbers
        first = min(filter(None, numbers), default=0)
        super().__init__(data={"graphs": data}, selected=numbers.index(first))
