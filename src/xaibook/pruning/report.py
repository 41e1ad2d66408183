"""What :func:`prune` returns."""

from dataclasses import dataclass, field
from os import PathLike

import pandas as pd
from torch import Tensor, nn

from xaibook.pruning import storage


@dataclass(frozen=True, repr=False, eq=False)
class Pruned:
    """A pruned model, and an account of what was done. Print it for a summary."""

    model: nn.Module
    """An ordinary module of the original's class, with narrower layers, in eval mode."""
    layers: pd.DataFrame
    """For each convolution and linear layer, its ``width_before``, ``width_after``,
    ``macs_before`` and ``macs_after``."""
    left_whole: dict[str, str]
    """The layers whose channels could not be removed, each with the reason."""
    _example: Tensor = field(repr=False)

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
        storage.export_onnx(self.model, self._example, path)

    def __repr__(self) -> str:
        share = self.macs_after / self.macs_before
        table = self.layers.rename_axis(None).to_string(
            formatters=dict.fromkeys(self.layers.columns, "{:,}".format)
        )
        lines = [f"MACs: {self.macs_before:,} -> {self.macs_after:,} ({share:.1%} kept)", table]
        lines += [f"Left whole: {name} ({reason})" for name, reason in self.left_whole.items()]
        return "\n".join(lines)
