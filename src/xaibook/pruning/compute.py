"""Pruning a whole network in one call."""

from collections.abc import Callable, Sequence

from torch import nn

from xaibook.core.progress import progress as progress_bar
from xaibook.pruning.batches import Calibration
from xaibook.pruning.pruner import Pruner, require_goal
from xaibook.pruning.report import Pruned


@progress_bar("Pruning")
def prune(
    model: nn.Module,
    calibration: Calibration,
    *,
    keep_macs: float | None = None,
    min_agreement: float | None = None,
    test: Calibration | None = None,
    distill: float | None = None,
    compare: Sequence[float] = (),
    multiple_of: int | None = None,
    class_names: Sequence[str] | None = None,
    progress: Callable[[str], object] | None = None,
) -> Pruned:
    """Remove whole channels and attention heads from a trained network, and say what that costs.

    Channels go in Optimal Brain Surgeon's order: first those that the rest can best stand in
    for. Each layer keeps the width at which a saved MAC changes the output least. Then the layers
    are refitted by least squares, first to last, to give what they gave in the original. A small
    model is then distilled briefly. No label is used.

    Args:
        model: Any module that takes tensors, batch first. It is not changed.
        calibration: Typical inputs, prepared as in training: a tensor, an array, a tuple or dict
            of them, a ``Dataset`` or a ``DataLoader``. 1,000 is good. An eighth is held out, to
            measure agreement, and accuracy too if the batches hold labels.
        keep_macs: The share of multiply-accumulates to keep, at most; above 0, up to 1.
        min_agreement: Instead of ``keep_macs``: cut as far as keeps this much agreement.
        test: Other inputs to score the result on, with their labels if you have them.
        distill: Minutes for which to tune the result towards the original. By default, only a
            model of up to 20 million MACs is tuned, briefly. 0 means no gradient step at all.
        compare: Other shares of the MACs, to try and to show in the result's ``curve``.
        multiple_of: Narrowed layers keep a multiple of this many channels. The default is 16,
            which a CPU runs fastest, or finer in a narrow network. 1 allows any width.
        class_names: What the report calls each of a classifier's outputs.
        progress: Called with a line of text at each step; ``print`` will do.

    Raises:
        InputError: If the budget is out of reach, or the model or the data cannot be used.

    Example:
        >>> import torch
        >>> model = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Conv2d(16, 2, 1))
        >>> result = prune(model, torch.randn(64, 3, 8, 8), keep_macs=0.5)
        >>> result.model[0].out_channels, result.macs_after / result.macs_before
        (8, 0.5)
    """
    require_goal(keep_macs, min_agreement, distill, compare)
    return Pruner(
        model,
        calibration,
        test=test,
        multiple_of=multiple_of,
        class_names=class_names,
        progress=progress,
    ).prune(keep_macs=keep_macs, min_agreement=min_agreement, distill=distill, compare=compare)
