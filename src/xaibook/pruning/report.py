"""What :func:`prune` returns."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd
from torch import Tensor, nn

from xaibook.core.report import Report, Section, records
from xaibook.pruning import export, storage

if TYPE_CHECKING:
    from xaibook.pruning.widgets import LayerWidths


@dataclass(frozen=True, repr=False, eq=False)
class Pruned(Report):
    """A pruned model, and an account of what was done."""

    model: nn.Module
    """An ordinary module of the original's class, with narrower layers, in eval mode."""
    layers: pd.DataFrame
    """For each convolution and linear layer, its ``width_before``, ``width_after``,
    ``macs_before`` and ``macs_after``."""
    left_whole: dict[str, str]
    """The layers whose channels could not be removed, each with the reason."""
    notes: tuple[str, ...]
    _example: Tensor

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
        storage.save(self.model, path)

    def export_onnx(self, path: str | PathLike[str]) -> None:
        """Write the model as one ONNX file, with an input named ``input`` of any batch size."""
        export.export_onnx(self.model, self._example, path)

    def table(self) -> pd.DataFrame:
        """A copy of :attr:`layers`."""
        return self.layers.copy()

    def document(self) -> dict[str, Any]:
        """The MACs, the layers and the notes, as JSON's values."""
        return {
            "macs_before": self.macs_before,
            "macs_after": self.macs_after,
            "layers": records(self.layers.reset_index()),
            "left_whole": dict(self.left_whole),
            "notes": list(self.notes),
        }

    def widget(self) -> "LayerWidths":
        """What is left of each layer's channels, or of its MACs."""
        from xaibook.pruning.widgets import LayerWidths

        return LayerWidths(data={"layers": self.document()["layers"]})

    def _title(self) -> str:
        return f"Pruning a {type(self.model).__name__}"

    def _findings(self) -> list[Section]:
        return [
            Section(
                f"The pruned model has {self.macs_after / self.macs_before:.1%} of the original's "
                f"multiply-accumulates (MACs): {self.macs_after:,} of {self.macs_before:,}."
            )
        ]

    def _details(self) -> list[Section]:
        rows = [
            [str(layer.Index) or "the model", *(f"{number:,}" for number in layer[1:])]
            for layer in self.layers.itertuples()
        ]
        return [Section(rows=[["layer", "width", "kept", "MACs", "kept"], *rows])]
