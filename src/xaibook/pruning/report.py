"""What :func:`prune` returns."""

from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from torch import nn

from xaibook.core.formatting import percent
from xaibook.core.outputs import require_outputs
from xaibook.core.report import Report, Section, records
from xaibook.pruning import export, folder, storage
from xaibook.pruning.agreement import Agreement
from xaibook.pruning.inputs import Inputs

if TYPE_CHECKING:
    from xaibook.pruning.widgets import PruningCost

_LEVEL = 0.05
_LISTED = 5
_FEW_IN_A_CLASS = 10
_MEASURES = {
    "top class": "gives the original's top class for {}",
    "top class at each place": "gives the original's top class at {} of places",
    "explained variance": "explains {} of the variance in the original's outputs",
}


def _time(milliseconds: float) -> str:
    return f"{milliseconds:,.0f}" if milliseconds >= 100 else f"{milliseconds:.3g}"


@dataclass(frozen=True)
class Accuracy:
    """Shares of right answers, with 95% intervals for the share after and for the loss."""

    before: float
    after: float
    after_interval: tuple[float, float]
    loss_interval: tuple[float, float]

    def __str__(self) -> str:
        least, most = (100 * end for end in self.loss_interval)
        change = "loss"
        if self.after > self.before:
            change = "gain"
            least, most = 0 - most, 0 - least  # Not -most, which would print 0 as -0.00.
        before, after = percent(self.before, figures=3), percent(self.after, figures=3)
        return (
            f"Accuracy goes from {before} to {after}: a {change} of "
            f"{100 * abs(self.before - self.after):.2f} points ({least:.2f} to {most:.2f})."
        )


@dataclass(frozen=True, repr=False, eq=False)
class Pruned(Report):
    """A pruned model, and an account of what it saves and what it costs."""

    model: nn.Module
    """An ordinary module of the original's class, with narrower layers, in eval mode."""
    agreement: Agreement
    """With the original, on the test inputs if there were any, or else on those held out."""
    explained_variance: float
    """R² of its outputs against the original's. Read this one if they are not class scores."""
    accuracy: Accuracy | None
    """On the same inputs, if they had labels."""
    latency: pd.DataFrame
    """``ms_before`` and ``ms_after``, for one input and for a batch."""
    classes: pd.DataFrame | None
    """For each of a classifier's classes, its ``name``, ``images``, ``recall_before``,
    ``recall_after`` and ``p_value``. With no labels, the original's answers stand in."""
    changed: pd.DataFrame | None
    """Each ``input`` whose top class changed, with its class ``before`` and ``after``."""
    curve: pd.DataFrame
    """For each budget tried, its shares of the ``macs`` and the ``latency``, and its held-out
    ``agreement`` from ``low`` to ``high``."""
    layers: pd.DataFrame
    """For each layer with MACs, its ``width_before``, ``width_after``, ``macs_before`` and
    ``macs_after``. An attention module's width is its number of heads."""
    left_whole: dict[str, str]
    """The layers whose channels could not be removed, each with the reason."""
    notes: tuple[str, ...]
    _example: Inputs
    _pictures: tuple[str, ...]
    _configs: dict[str, str]
    _name: str
    _on_test: bool
    _inputs: tuple[Path, ...] = ()
    """The files that it was made from, which no output may replace."""

    @property
    def macs_before(self) -> int:
        """The original's multiply-accumulates for one input."""
        return int(self.layers["macs_before"].sum())

    @property
    def macs_after(self) -> int:
        """The pruned model's multiply-accumulates for one input."""
        return int(self.layers["macs_after"].sum())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as a safetensors file, for :func:`load`."""
        require_outputs([Path(path)], self._inputs)
        storage.save(self.model, path)

    def export_onnx(self, path: str | PathLike[str]) -> None:
        """Write the model as one ONNX file for any batch size, checked against torch at three."""
        require_outputs([Path(path)], self._inputs)
        export.export_onnx(self.model, self._example, path)

    def save_folder(self, path: str | PathLike[str]) -> None:
        """Write the weights, the ONNX file and this report to a folder, for :func:`load`."""
        require_outputs(folder.folder_files(path), self._inputs)
        folder.save_folder(self, self._configs, Path(path))

    def table(self) -> pd.DataFrame:
        """A copy of :attr:`layers`."""
        return self.layers.copy()

    def document(self) -> dict[str, Any]:
        """Everything but the model, as JSON's values."""
        accuracy = {}
        if self.accuracy:
            for name, value in asdict(self.accuracy).items():
                accuracy[f"accuracy_{name}"] = list(value) if isinstance(value, tuple) else value
        return {
            "macs_before": self.macs_before,
            "macs_after": self.macs_after,
            "agreement": asdict(self.agreement),
            "explained_variance": self.explained_variance,
            **accuracy,
            "latency": records(self.latency.reset_index()),
            "curve": records(self.curve),
            "classes": [] if self.classes is None else records(self.classes.reset_index()),
            "changed": [] if self.changed is None else records(self.changed),
            "layers": records(self.layers.reset_index()),
            "left_whole": dict(self.left_whole),
            "notes": list(self.notes),
        }

    def widget(self) -> "PruningCost":
        """Agreement against MACs and latency, the changed answers, and each layer's width."""
        from xaibook.pruning.widgets import PruningCost

        return PruningCost.of(self.document(), self._pictures)

    def _title(self) -> str:
        return f"Pruning {self._name}"

    def _saving(self) -> Section:
        device = next(self.model.parameters()).device
        processor = "one CPU thread" if device.type == "cpu" else device
        times = []
        for row in self.latency.itertuples():
            batch = "one input" if row.Index == 1 else f"a batch of {row.Index}"
            times.append(f"{_time(row.ms_after)} ms against {_time(row.ms_before)} for {batch}")
        share = percent(self.macs_after / self.macs_before, figures=3)
        return Section(
            f"The pruned model has {share} of the original's "
            f"multiply-accumulates (MACs): {self.macs_after:,} of {self.macs_before:,}. In torch, "
            f"on {processor}, it takes {' and '.join(times)}."
        )

    def _cost(self) -> Section:
        agreement = self.agreement
        interval = f"{percent(agreement.low, figures=2)} to {percent(agreement.high, figures=2)}"
        share = f"{percent(agreement.value, figures=2)} (95% interval {interval})"
        kind = "test" if self._on_test else "held-out"
        finding = _MEASURES[agreement.measure].format(share)
        text = f"Agreement: on {agreement.inputs:,} {kind} inputs, it {finding}."
        if self.accuracy:
            text += f" {self.accuracy}"
        elif agreement.measure == "top class":
            explained = percent(self.explained_variance, figures=2)
            text += f" It explains {explained} of the variance in the scores."
        return Section(text)

    def _losers(self) -> Section:
        if self.classes is None:
            return Section()
        table = self.classes.assign(change=self.classes.eval("recall_after - recall_before"))
        hurt = table[table["p_value"] < _LEVEL].sort_values(["change", "p_value"])
        if hurt.empty:
            size = float(table["images"].median())
            text = "No class loses more than chance would explain."
            if size < _FEW_IN_A_CLASS:
                text += f" But a typical class has only {size:.0f} of the inputs: too few to tell."
            return Section(text)
        items = [
            f"{row.name}: from {percent(row.recall_before)} "
            f"to {percent(row.recall_after)} of {row.images:,}"
            for row in hurt.head(_LISTED).itertuples()
        ]
        what = "recall" if self.accuracy else "of the original's answers"
        count = "One class loses" if len(hurt) == 1 else f"{len(hurt)} classes lose"
        worst = f". The worst {_LISTED}" if len(hurt) > _LISTED else ""
        return Section(f"{count} more {what} than chance would explain{worst}:", items=items)

    def _findings(self) -> list[Section]:
        return [self._saving(), self._cost(), self._losers()]

    def _details(self) -> list[Section]:
        rows = [
            [str(layer.Index) or "the model", *(f"{number:,}" for number in layer[1:])]
            for layer in self.layers.itertuples()
        ]
        tried = [
            [
                f"{row.macs:.1%}, distilled" if row.distilled else f"{row.macs:.1%}",
                f"{row.latency:.0%}",
                f"{row.agreement:.1%}",
            ]
            for row in self.curve.itertuples()
        ]
        curve = Section("Budgets tried:", rows=[["MACs", "latency", "held-out agreement"], *tried])
        layers = Section(rows=[["layer", "width", "kept", "MACs", "kept"], *rows])
        return [curve, layers] if len(tried) > 1 else [layers]
