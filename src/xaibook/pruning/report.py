"""What :func:`prune` returns."""

from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from torch import nn

from xaibook.core.formatting import percent
from xaibook.core.outputs import require_outputs, write_bytes
from xaibook.core.report import Report, Section, records
from xaibook.pruning.evaluate.agreement import Agreement
from xaibook.pruning.evaluate.classes import Coverage
from xaibook.pruning.evaluate.recommendation import Recommendation
from xaibook.pruning.evaluate.scoring import Accuracy
from xaibook.pruning.settings import Settings
from xaibook.pruning.storage import folder, weights
from xaibook.pruning.storage.export import to_onnx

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
_MEANINGS = {
    "top class": "the share of inputs that get the original's answer",
    "top class at each place": "the share of places that get the original's answer",
    "explained variance": "the share of the variance in the original's outputs that is kept",
}


def _three_figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass(frozen=True, repr=False, eq=False)
class Pruned(Report):
    """A pruned model, what it saves and costs beside int8, and which of them to ship."""

    model: nn.Module
    """An ordinary module of the original's class, with narrower layers, in eval mode."""
    recommendation: Recommendation
    candidates: pd.DataFrame
    """For ``original``, ``int8``, ``pruned`` and ``pruned int8`` in ONNX Runtime, ``agreement``,
    ``milliseconds`` for one input, ``megabytes``, and with labels ``accuracy``."""
    agreement: Agreement
    """With the original, on the test inputs if there were any, or else on those held out."""
    explained_variance: float
    """R² of its outputs against the original's."""
    accuracy: Accuracy | None
    """On the same inputs, if they had labels."""
    latency: pd.DataFrame
    """``ms_before`` and ``ms_after`` in torch, for one input and for a batch."""
    coverage: Coverage | None
    """How many of a classifier's classes the inputs show."""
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
    settings: Settings
    """With what each ``"auto"`` chose in its place, so that they repeat this result."""
    automatic: tuple[str, ...]
    """The names of the settings that were chosen so."""
    notes: tuple[str, ...]
    _origin: folder.Origin
    _onnx: folder.OnnxFiles
    _pictures: tuple[str, ...]
    _on_test: bool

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
        require_outputs([Path(path)], self._origin.files)
        write_bytes(Path(path), weights.serialised(self.model))

    def export_onnx(self, path: str | PathLike[str]) -> None:
        """Write the model as one ONNX file for any batch size, checked against torch at three."""
        require_outputs([Path(path)], self._origin.files)
        target = Path(path).absolute()  # The model's code may change folder.
        write_bytes(target, to_onnx(self.model, self._origin.example).content)

    def save_folder(self, path: str | PathLike[str]) -> None:
        """Write the weights, the ONNX files and this report to a folder, for :func:`load`."""
        require_outputs(folder.folder_files(path), self._origin.files)
        folder.save_folder(Path(path), self.model, self.document(), self._origin, self._onnx)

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
            "recommendation": asdict(self.recommendation),
            "candidates": records(self.candidates.reset_index()),
            "macs_before": self.macs_before,
            "macs_after": self.macs_after,
            "agreement": asdict(self.agreement),
            "explained_variance": self.explained_variance,
            **accuracy,
            "latency": records(self.latency.reset_index()),
            "curve": records(self.curve),
            "coverage": asdict(self.coverage) if self.coverage else None,
            "classes": [] if self.classes is None else records(self.classes.reset_index()),
            "changed": [] if self.changed is None else records(self.changed),
            "layers": records(self.layers.reset_index()),
            "left_whole": dict(self.left_whole),
            "settings": asdict(self.settings) | {"compare": list(self.settings.compare)},
            "automatic": list(self.automatic),
            "notes": list(self.notes),
        }

    def widget(self) -> "PruningCost":
        """The candidates' speed and agreement, the changed answers, and each layer's width."""
        from xaibook.pruning.widgets import PruningCost

        return PruningCost.of(self.document(), self._pictures)

    def _title(self) -> str:
        return f"Pruning {self._origin.name}"

    @property
    def _scored(self) -> str:
        return f"{self.agreement.inputs:,} {'test' if self._on_test else 'held-out'} inputs"

    def _comparison(self) -> Section:
        if self.candidates.empty:
            return Section()
        columns = {
            "agreement": ("agreement", "{:.1%}".format),
            "accuracy": ("accuracy", "{:.1%}".format),
            "milliseconds": ("ms", _three_figures),
            "megabytes": ("MB", _three_figures),
        }
        shown = {name: columns[name] for name in columns if name in self.candidates}
        rows = [
            [str(candidate), *(write(row[name]) for name, (_, write) in shown.items())]
            for candidate, row in self.candidates.iterrows()
        ]
        return Section(
            "Pruning removes channels, and int8 computes with 8-bit integers in place of floats. "
            f"Each candidate ran in ONNX Runtime on the same {self._scored}, and was timed on one "
            f"input and one thread. Agreement is {_MEANINGS[self.agreement.measure]}.",
            rows=[["candidate", *(title for title, _ in shown.values())], *rows],
        )

    def _saving(self) -> Section:
        device = next(self.model.parameters()).device
        processor = "one CPU thread" if device.type == "cpu" else device
        times = []
        for row in self.latency.itertuples():
            batch = "one input" if row.Index == 1 else f"a batch of {row.Index}"
            after, before = _three_figures(row.ms_after), _three_figures(row.ms_before)
            times.append(f"{after} ms against {before} for {batch}")
        share = percent(self.macs_after / self.macs_before, figures=3)
        return Section(
            f"It has {share} of the original's multiply-accumulates (MACs): {self.macs_after:,} of "
            f"{self.macs_before:,}. In torch, on {processor}, it takes {' and '.join(times)}.",
            heading="The pruned model",
        )

    def _cost(self) -> Section:
        agreement = self.agreement
        interval = f"{percent(agreement.low, figures=2)} to {percent(agreement.high, figures=2)}"
        share = f"{percent(agreement.value, figures=2)} (95% interval {interval})"
        text = f"On {self._scored}, it {_MEASURES[agreement.measure].format(share)}."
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
        rejected = self.recommendation.rejected
        return [
            Section(self.recommendation.reason),
            self._comparison(),
            Section(items=[f'Not "{name}": {why}.' for name, why in rejected.items()]),
            Section(str(self.coverage or "")),
            self._saving(),
            self._cost(),
            self._losers(),
        ]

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
        sections = [Section(rows=[["layer", "width", "kept", "MACs", "kept"], *rows])]
        if len(tried) > 1:
            header = ["MACs", "latency", "held-out agreement"]
            sections.insert(0, Section("Budgets tried:", rows=[header, *tried]))
        if self.automatic:
            chosen = ", ".join(f"{name}={getattr(self.settings, name)}" for name in self.automatic)
            sections.append(Section(f"Settings that were chosen automatically: {chosen}."))
        return sections
