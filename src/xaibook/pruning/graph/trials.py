"""Trying cuts on a copy, since a model's ``forward`` can rely on a width in ways no graph shows."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from xaibook.pruning.graph.groups import Group, Removal, kept_channels, remove
from xaibook.pruning.graph.layers import may_share_statistics, width
from xaibook.pruning.graph.linear import channels_last
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import output_tensors
from xaibook.pruning.inputs.running import accepts, first_argument, forward_hooks, sharing_weights

_BREAKS = (
    "removing a channel breaks the model or changes the others, as a fixed reshape, a slice, "
    "a sum with the input or a mean over channels would"
)
_BREAKS_TRAINING = "a part of the model that runs only in training needs its width"


@torch.no_grad()
def _result(model: nn.Module, example: Inputs, norms: Sequence[str]) -> Tensor:
    """All that a model returns, as one vector, with a plain squashing in place of some norms.

    A layer norm's statistics do change when channels go. The repair makes up for that.
    """

    def squash(_: str, seen: Tensor, given: Tensor) -> Tensor:
        return seen.tanh() if seen.shape == given.shape else given

    with forward_hooks({name: model.get_submodule(name) for name in norms}, squash):
        return torch.cat([tensor.flatten() for tensor in output_tensors(example.through(model))])


def _ignoring(model: nn.Module, removals: Sequence[Removal]) -> nn.Module:
    """A copy whose layers are given zeros in place of the channels."""
    masked = sharing_weights(model)
    for name, sides in kept_channels(model, removals).items():
        if "inputs" in sides:
            layer = masked.get_submodule(name)
            mask = torch.zeros(width(layer, "inputs")).index_fill(0, sides["inputs"], 1)

            def blank(layer: nn.Module, args: tuple, kwargs: dict, mask: Tensor = mask) -> tuple:  # type: ignore[type-arg]
                seen = first_argument(args, kwargs).clone()
                channels_last(layer, seen).mul_(mask.to(seen))
                if not args:  # It was given by name.
                    return (seen,), {}
                return (seen, *args[1:]), kwargs

            layer.register_forward_pre_hook(blank, with_kwargs=True)
    return masked


def removal_is_sound(model: nn.Module, removals: Sequence[Removal], example: Inputs) -> bool:
    """Whether taking the channels out does the same as making their readers ignore them."""
    cut = kept_channels(model, removals)
    norms = [name for name in cut if may_share_statistics(model.get_submodule(name))]
    try:
        expected = _result(_ignoring(model, removals), example, norms)
        found = _result(remove(model, removals), example, norms)
    except Exception:  # The user's forward may raise anything when a width changes.
        return False
    tolerance = 1e-3 * float(expected.std().nan_to_num()) + 1e-5 * float(expected.norm())
    return found.shape == expected.shape and torch.allclose(found, expected, rtol=0, atol=tolerance)


def _trains(model: nn.Module, example: Inputs) -> bool:
    """Whether a model, whose buffers this changes, runs in training mode."""
    with torch.random.fork_rng(devices=[]):
        return accepts(model.train(), example)


def _some_channels(model: nn.Module, group: Group, seed: int) -> Removal:
    """The first of each block, and up to half of the rest, so that a slice is sure to shift."""
    generator = torch.Generator().manual_seed(seed)
    table = torch.arange(group.width).view(group.blocks(model), -1)
    size = table.shape[1]
    least = size // 4
    count = int(torch.randint(least, max(size // 2, least + 1), (), generator=generator))
    others = 1 + torch.randperm(size - 1, generator=generator)[:count]
    return group, table[:, [0, *others.tolist()]].flatten()


def faults(model: nn.Module, groups: Sequence[Group], example: Inputs) -> dict[Group, str]:
    """The groups that cannot be cut after all, each with the reason.

    All are tried at once, and halved only on a failure: a sound model costs one trial.
    """
    trained = _trains(sharing_weights(model), example)
    found: dict[Group, str] = {}
    sound: list[Removal] = []

    def settle(doubtful: list[Removal]) -> None:
        removals = sound + doubtful
        if not removal_is_sound(model, removals, example):
            reason = _BREAKS
        elif trained and not _trains(remove(model, removals), example):
            reason = _BREAKS_TRAINING
        else:
            sound.extend(doubtful)
            return
        if len(doubtful) == 1:
            [(group, _)] = doubtful
            found[group] = reason
        else:
            settle(doubtful[: len(doubtful) // 2])
            settle(doubtful[len(doubtful) // 2 :])

    if groups:
        settle([_some_channels(model, group, seed) for seed, group in enumerate(groups)])
    return found
