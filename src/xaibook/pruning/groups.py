"""Which channels must be removed together, and removing them.

Torch-Pruning's dependency graph proposes the groups. Each is then tried on a copy, since a
model's ``forward`` can rely on a width in ways that no graph shows.
"""

import copy
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from xaibook.pruning.layers import (
    WEIGHTED,
    cut,
    forward_hooks,
    is_channelwise,
    mixes_channels,
    obstacle,
    width,
)
from xaibook.pruning.macs import layer_macs

MAX_WEIGHTS_PER_OUTPUT = 16_384
"""The repair solves a system of this size for each layer."""


@dataclass(frozen=True, eq=False)
class Group:
    """A set of channels, and where each appears: (channels, k) positions in each layer.

    k is 1, except after a flatten. A residual sum puts several layers' outputs in one group.
    """

    width: int
    outputs: dict[str, Tensor] = field(default_factory=dict)
    """The layers that make the channels, or that scale them one by one."""
    inputs: dict[str, Tensor] = field(default_factory=dict)
    """The layers that read them."""


Removal = tuple[Group, Tensor]
"""A group, and the channels to take from it."""


def output_tensors(output: Any) -> list[Tensor]:
    """The floating-point tensors in whatever a model returns."""
    tensors = []
    for leaf in tree_leaves(output):
        if is_dataclass(leaf):
            tensors += output_tensors([getattr(leaf, name) for name in leaf.__dataclass_fields__])
        elif isinstance(leaf, Tensor) and leaf.is_floating_point():
            tensors.append(leaf)
    return tensors


def flat_output(model: nn.Module, batch: Tensor) -> Tensor:
    """All that the model returns for a batch, as one vector."""
    with torch.no_grad():
        return torch.cat([tensor.flatten() for tensor in output_tensors(model(batch.clone()))])


def kept_channels(model: nn.Module, removals: Iterable[Removal]) -> dict[str, dict[str, Tensor]]:
    """For each layer that loses channels, the ``outputs`` and ``inputs`` that stay."""
    gone: dict[tuple[str, str], set[int]] = defaultdict(set)
    for group, channels in removals:
        for side, layers in (("outputs", group.outputs), ("inputs", group.inputs)):
            for name, positions in layers.items() if len(channels) else ():
                gone[name, side].update(positions[channels].flatten().tolist())
    kept: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for (name, side), lost in gone.items():
        places = range(width(model.get_submodule(name), side))
        kept[name][side] = torch.tensor([place for place in places if place not in lost])
    return dict(kept)


def remove(model: nn.Module, removals: Iterable[Removal]) -> nn.Module:
    """A copy of the model with the channels physically taken out, and nothing repaired."""
    smaller = copy.deepcopy(model)
    for name, sides in kept_channels(model, removals).items():
        cut(smaller.get_submodule(name), **sides)
    return smaller


def removal_is_sound(model: nn.Module, removals: Sequence[Removal], example: Tensor) -> bool:
    """Whether taking the channels out does the same as making their readers ignore them."""
    masked = copy.deepcopy(model)
    for group, channels in removals:
        for name, positions in group.inputs.items():
            masked.get_parameter(f"{name}.weight").data[:, positions[channels].flatten()] = 0
    expected = flat_output(masked, example)
    try:
        found = flat_output(remove(model, removals), example)
    except Exception:  # The user's forward may raise anything when a width changes.
        return False
    tolerance = 1e-4 * float(expected.abs().max())
    return found.shape == expected.shape and torch.allclose(found, expected, 0, tolerance)


class _UncuttableError(Exception):
    """A group cannot be cut; the message says why."""


def _obstacles(model: nn.Module, example: Tensor) -> dict[nn.Module, str]:
    """For each layer with tensors of its own that cannot be cut, the reason."""
    layers = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, WEIGHTED) or not any(layer.children())
    }
    calls: Counter[str] = Counter()
    with torch.no_grad(), forward_hooks(layers, lambda name, *_: calls.update([name])):
        model(example.clone())
    owners = Counter(id(p) for layer in model.modules() for p in layer.parameters(recurse=False))
    reasons = {}
    for name, layer in model.named_modules():
        if reason := obstacle(layer):
            reasons[layer] = f"{name} {reason}"
        elif calls[name] > 1 or any(owners[id(p)] > 1 for p in layer.parameters()):
            reasons[layer] = f"{name}, or its weight, is used more than once"
    return reasons


def _trains(model: nn.Module, example: Tensor) -> bool:
    """Whether a model, which this changes, runs in training mode."""
    try:
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            model.train()(example.clone())
    except Exception:  # The user's forward may raise anything.
        return False
    return True


def _positions(count: int, channels: Sequence[int], places: Sequence[int], name: str) -> Tensor:
    by_channel: list[list[int]] = [[] for _ in range(count)]
    for channel, place in sorted(set(zip(channels, places, strict=True))):
        by_channel[channel].append(place)
    if len({len(found) for found in by_channel}) > 1:
        raise _UncuttableError(f"{name} holds only some of its channels")
    return torch.tensor(by_channel)


def _trace(graph: Any, root: Any, model: nn.Module, obstacles: dict[nn.Module, str]) -> Group:
    """The group of the channels that ``root`` makes."""
    if root in obstacles:
        raise _UncuttableError(obstacles[root])
    if root not in graph.module2node:
        raise _UncuttableError("autograd shows no path from it to the output")
    names = {layer: name for name, layer in model.named_modules()}
    group = Group(len(root.weight))
    try:
        prune_outputs = graph.get_pruner_of_module(root).prune_out_channels
        items = graph.get_pruning_group(root, prune_outputs, list(range(group.width))).items
    except Exception as error:  # Torch-Pruning has no one error for a graph it cannot follow.
        raise _UncuttableError(f"its channels could not be followed ({error!r})") from error
    for item in items:
        layer = item.dep.target.module
        if isinstance(layer, nn.Parameter):
            raise _UncuttableError("its channels meet a parameter that is in no standard layer")
        if layer not in names or (isinstance(layer, nn.PReLU) and layer.num_parameters == 1):
            continue
        if layer in obstacles:
            raise _UncuttableError(obstacles[layer])
        name = names[layer]
        positions = _positions(group.width, item.root_idxs, item.idxs, name)
        if mixes_channels(layer) and not graph.is_out_channel_pruning_fn(item.dep.handler):
            if layer.weight[0].numel() > MAX_WEIGHTS_PER_OUTPUT:
                raise _UncuttableError(
                    f"{name} has over {MAX_WEIGHTS_PER_OUTPUT:,} weights for each output"
                )
            group.inputs[name] = positions
        else:
            group.outputs[name] = positions
    return group


def _check(model: nn.Module, group: Group, earlier: Sequence[Group], example: Tensor) -> None:
    for other in earlier:
        for name in group.outputs.keys() & other.outputs.keys():
            if torch.isin(group.outputs[name], other.outputs[name]).any():
                raise _UncuttableError(f"it shares only some of its channels with {name}")
    channels = torch.arange(group.width)
    for trial in (channels[:1], channels[1::2]):
        if not removal_is_sound(model, [(group, trial)], example):
            raise _UncuttableError(
                "removing a channel breaks the model or changes the others, as a fixed "
                "reshape, a slice, a sum with the input or a mean over channels would"
            )
    smaller = remove(model, [(group, channels[:1])])
    if not _trains(smaller, example) and _trains(copy.deepcopy(model), example):
        raise _UncuttableError("a part of the model that runs only in training needs its width")


def find_groups(model: nn.Module, example: Tensor) -> tuple[list[Group], dict[str, str]]:
    """The groups that can be cut, in the order they run, and why each other layer cannot.

    Layers whose channels are the model's output are in neither.
    """
    import torch_pruning

    class Channelwise(torch_pruning.function.BatchnormPruner):
        get_out_channels = get_in_channels = staticmethod(width)

    traced = copy.deepcopy(model).requires_grad_(True)
    norms = {type(layer) for layer in traced.modules() if is_channelwise(layer)}
    obstacles = _obstacles(traced, example)
    with warnings.catch_warnings(), torch.enable_grad():
        warnings.simplefilter("ignore")
        graph = torch_pruning.DependencyGraph().build_dependency(
            traced,
            (example.clone(),),
            output_transform=output_tensors,
            customized_pruners=dict.fromkeys(norms, Channelwise()),
            verbose=False,
        )
    groups: list[Group] = []
    left_whole: dict[str, str] = {}
    for name in layer_macs(model, example):
        root = traced.get_submodule(name)
        if not mixes_channels(root) and root not in obstacles:
            continue  # A depthwise layer follows the group of its input.
        if any(name in group.outputs for group in groups):
            continue
        try:
            group = _trace(graph, root, traced, obstacles)
            if group.inputs and group.width > 1:
                _check(model, group, groups, example)
                groups.append(group)
        except _UncuttableError as reason:
            left_whole[name] = str(reason)
    return groups, left_whole
