"""Finding the groups of a model. Torch-Pruning's dependency graph proposes, and trials decide."""

import copy
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from xaibook.pruning.graph.attention import head_groups
from xaibook.pruning.graph.groups import Group
from xaibook.pruning.graph.layers import (
    WEIGHTED,
    blocks,
    is_norm,
    is_torchs,
    mixes_channels,
    obstacle,
    width,
)
from xaibook.pruning.graph.linear import is_linear, weights_per_output
from xaibook.pruning.graph.macs import layer_macs
from xaibook.pruning.graph.trials import faults
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.inputs.outputs import output_tensors
from xaibook.pruning.inputs.running import forward_hooks

MAX_WEIGHTS_PER_OUTPUT = 16_384
"""The repair inverts a matrix of this size for each layer."""


def _obstacles(model: nn.Module, example: Inputs) -> dict[tuple[str, str], str]:
    """Why a layer's ``inputs`` or ``outputs`` cannot be cut, for each that cannot."""
    layers = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, WEIGHTED) or not any(layer.children())
    }
    calls: Counter[str] = Counter()
    reasons = {}

    def see(name: str, seen: Tensor, given: Tensor) -> None:
        calls[name] += 1
        layer = layers[name]
        if not mixes_channels(layer):
            return
        if weights_per_output(layer) > MAX_WEIGHTS_PER_OUTPUT:
            limit = f"{MAX_WEIGHTS_PER_OUTPUT:,}"
            reasons[name, "inputs"] = f"{name} has over {limit} weights for each output"
        elif not is_torchs(type(layer).forward) and not is_linear(layer, seen, given):
            kind = type(layer).__name__
            reasons[name, "inputs"] = f"{name} ({kind}) has a forward method of its own"

    with torch.no_grad(), forward_hooks(layers, see):
        example.through(model)
    owners = Counter(
        id(parameter) for layer in model.modules() for parameter in layer.parameters(recurse=False)
    )
    for name, layer in model.named_modules():
        is_shared = any(owners[id(parameter)] > 1 for parameter in layer.parameters(recurse=False))
        reason = obstacle(layer)
        if not reason and (calls[name] > 1 or is_shared):
            reason = "is used more than once, or its weight is"
        if reason:
            reasons[name, "inputs"] = reasons[name, "outputs"] = f"{name} {reason}"
    return reasons


def _graph(model: nn.Module, example: Inputs) -> Any:
    import torch_pruning

    class Norm(torch_pruning.function.BatchnormPruner):
        get_out_channels = get_in_channels = staticmethod(width)

    norms = {type(layer) for layer in model.modules() if is_norm(layer)}
    with warnings.catch_warnings(), torch.enable_grad():
        warnings.simplefilter("ignore")
        return torch_pruning.DependencyGraph().build_dependency(
            model,
            example,
            forward_fn=lambda model, example: output_tensors(example.through(model)),
            customized_pruners=dict.fromkeys(norms, Norm()),
            verbose=False,
        )


def _positions(count: int, channels: Sequence[int], positions: Sequence[int]) -> Tensor | None:
    """Each channel's positions in a layer, as (count, k). None if some have more than others."""
    by_channel: list[list[int]] = [[] for _ in range(count)]
    for channel, position in sorted(set(zip(channels, positions, strict=True))):
        by_channel[channel].append(position)
    lengths = {len(found) for found in by_channel}
    return torch.tensor(by_channel) if len(lengths) == 1 else None


def _trace(graph: Any, root: Any, names: dict[nn.Module, str]) -> tuple[Group, str | None]:
    """The group of the channels that ``root`` makes, and the first thing wrong with it."""
    group = Group(width(root))
    problems = []
    if root not in graph.module2node:
        return group, "autograd shows no path from it to the output"
    try:
        prune_outputs = graph.get_pruner_of_module(root).prune_out_channels
        items = graph.get_pruning_group(root, prune_outputs, list(range(group.width))).items
    except Exception as error:  # Torch-Pruning has no one error for a graph it cannot follow.
        return group, f"its channels could not be followed ({error!r})"
    for item in items:
        layer = item.dep.target.module
        if isinstance(layer, nn.Parameter):
            problems.append("its channels meet a parameter that is in no standard layer")
        elif layer in names and not (isinstance(layer, nn.PReLU) and layer.num_parameters == 1):
            reads = mixes_channels(layer) and not graph.is_out_channel_pruning_fn(item.dep.handler)
            positions = _positions(group.width, item.root_idxs, item.idxs)
            if positions is None:
                problems.append(f"{names[layer]} holds only some of its channels")
            elif reads:
                group.inputs[names[layer]] = positions
            else:
                group.outputs[names[layer]] = positions
    return group, next(iter(problems), None)


def _problem(
    model: nn.Module, group: Group, earlier: Sequence[Group], obstacles: dict[tuple[str, str], str]
) -> str | None:
    for side, layers in (("outputs", group.outputs), ("inputs", group.inputs)):
        for name, positions in layers.items():
            layer = model.get_submodule(name)
            if (name, side) in obstacles and not (group.are_heads and any(layer.children())):
                return obstacles[name, side]
            if not positions.numel() or positions.max() >= width(layer, side):
                return f"its channels could not be followed into {name}"
            in_order = torch.equal(positions.flatten(), torch.arange(width(layer, side)))
            if blocks(layer) > 1 and not (in_order and positions.shape[1] == 1):
                return f"{name} splits them into blocks together with other channels"
            for other in earlier:
                if torch.isin(positions, getattr(other, side).get(name, torch.tensor([]))).any():
                    return f"it shares only some of its channels with {name}"
    if group.inputs and 1 < group.width == group.blocks(model):
        return "a grouped layer needs each of its channels"
    return None


def find_groups(model: nn.Module, example: Inputs) -> tuple[list[Group], dict[str, str]]:
    """The groups that can be cut, and why each other layer cannot.

    Layers whose channels are the model's output are in neither.
    """
    order = list(layer_macs(model, example))
    obstacles = _obstacles(model, example)
    groups: list[Group] = []
    left_whole: dict[str, str] = {}

    def leave(group: Group, reason: str) -> None:
        makers = [name for name in group.outputs if mixes_channels(model.get_submodule(name))]
        left_whole.update({name: reason for name in makers if name not in left_whole})

    waiting = list(head_groups(model, order))
    settled = {name for layouts in waiting for name in layouts[0].outputs}
    while waiting:
        firsts = [layouts[0] for layouts in waiting]
        fit = [group for group in firsts if not _problem(model, group, [], obstacles)]
        failed = faults(model, fit, example)
        groups += [group for group in fit if group not in failed]
        for layouts in waiting:
            if layouts[0] not in groups and len(layouts) == 1:
                leave(layouts[0], "its attention module cannot run with fewer heads")
        waiting = [rest for tried, *rest in waiting if tried not in groups and rest]

    traced = copy.deepcopy(model).requires_grad_(True)
    graph = _graph(traced, example)
    names = {layer: name for name, layer in traced.named_modules()}
    proposed: list[Group] = []
    for name in order:
        root = traced.get_submodule(name)
        if name in settled or not mixes_channels(root):
            continue  # A depthwise layer follows the group of its input.
        group, problem = _trace(graph, root, names)
        problem = obstacles.get((name, "outputs")) or problem
        problem = problem or _problem(model, group, groups + proposed, obstacles)
        if problem:
            left_whole[name] = problem
            leave(group, problem)
        elif group.inputs and group.width > 1:
            proposed.append(group)
        settled |= group.outputs.keys()
    failed = faults(model, proposed, example)
    for group, reason in failed.items():
        leave(group, reason)
    groups += [group for group in proposed if group not in failed]
    cut = {name for group in groups for name in group.outputs}
    return groups, {name: left_whole[name] for name in order if name in left_whole.keys() - cut}
