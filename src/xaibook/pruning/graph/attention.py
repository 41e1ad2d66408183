"""Attention heads as groups that can be cut."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning.graph.groups import Group
from xaibook.pruning.graph.layers import head_count


class Attention(nn.Module):
    """``nn.MultiheadAttention`` with its projections as layers, so that it can lose heads.

    torch's own insists that its heads add up to the width of its input.
    """

    _qkv_same_embed_dim = False  # torch's encoder layers read these two, to choose a fused path.
    in_proj_bias = None

    def __init__(self, theirs: nn.MultiheadAttention) -> None:
        super().__init__()
        self.num_heads = theirs.num_heads
        self.head_dim = theirs.head_dim
        self.dropout = theirs.dropout
        self.batch_first = theirs.batch_first
        apart = theirs.q_proj_weight, theirs.k_proj_weight, theirs.v_proj_weight
        weights = apart if theirs.in_proj_weight is None else theirs.in_proj_weight.chunk(3)
        biases = [None] * 3 if theirs.in_proj_bias is None else theirs.in_proj_bias.chunk(3)
        self.q_proj, self.k_proj, self.v_proj = map(_linear, weights, biases)
        self.out_proj = _linear(theirs.out_proj.weight, theirs.out_proj.bias)
        self.train(theirs.training)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """As torch's, for batched inputs. ``is_causal`` is only a hint about ``attn_mask``."""
        order = (0, 2, 1, 3) if self.batch_first else (1, 2, 0, 3)
        q, k, v = (
            projected.unflatten(-1, (self.num_heads, self.head_dim)).permute(order)
            for projected in (self.q_proj(query), self.k_proj(key), self.v_proj(value))
        )
        bias = q.new_zeros(1, 1, 1, k.shape[2])
        if attn_mask is not None:
            if attn_mask.ndim == 3:  # One for each input and head.
                attn_mask = attn_mask.unflatten(0, (q.shape[0], -1))
            bias = bias + _additive(attn_mask, q)
        if key_padding_mask is not None:
            bias = bias + _additive(key_padding_mask, q)[:, None, None]
        dropout = self.dropout if self.training else 0.0
        shown = None
        if need_weights:
            scores = q @ k.mT / self.head_dim**0.5 + bias
            weights = functional.dropout(scores.softmax(-1), dropout)
            mixed = weights @ v
            shown = weights.mean(dim=1) if average_attn_weights else weights
        else:
            mixed = functional.scaled_dot_product_attention(q, k, v, bias, dropout)
        back = (0, 2, 1, 3) if self.batch_first else (2, 0, 1, 3)
        return self.out_proj(mixed.permute(back).flatten(2)), shown


def _additive(mask: Tensor, like: Tensor) -> Tensor:
    return torch.where(mask, -torch.inf, 0).to(like) if mask.dtype == torch.bool else mask


def _linear(weight: Tensor, bias: Tensor | None) -> nn.Linear:
    layer: Any = nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
    layer.weight = nn.Parameter(weight.detach().clone(), weight.requires_grad)
    if bias is not None:
        layer.bias = nn.Parameter(bias.detach().clone(), weight.requires_grad)
    return layer  # type: ignore[no-any-return]


def torchs_attention(model: nn.Module) -> dict[str, nn.MultiheadAttention]:
    """The modules that an :class:`Attention` can stand in for."""
    return {
        name: layer
        for name, layer in model.named_modules()
        if name and type(layer) is nn.MultiheadAttention
        if layer.bias_k is None and not layer.add_zero_attn
    }


def open_attention(model: nn.Module, names: Sequence[str]) -> None:
    """Put an :class:`Attention` in place of each of these modules."""
    if not names:
        return
    theirs = torchs_attention(model)
    for name in names:
        model.set_submodule(name, Attention(theirs[name]))
    for layer in model.modules():
        if isinstance(layer, nn.TransformerEncoder):
            layer.use_nested_tensor = False  # That path reads torch's packed weights.


def _projection_widths(model: nn.Module, attention: str, earlier: Sequence[str]) -> dict[str, int]:
    """The outputs of each linear layer inside an attention module that runs before its products."""
    widths = {}
    for name in earlier:
        layer = model.get_submodule(name)
        is_inside = not attention or name.startswith(f"{attention}.")
        if is_inside and isinstance(layer, nn.Linear):
            widths[name] = layer.out_features
    return widths


def head_groups(model: nn.Module, order: Sequence[str]) -> Iterator[list[Group]]:
    """For each attention module, the ways in which its heads may lie in its projections.

    ``order`` lists the modules with MACs of their own, as they run. An attention module's are its
    two products. Its projections run before those, and the next layer reads all of its heads.
    """
    for position, name in enumerate(order[:-1]):
        heads = head_count(model.get_submodule(name))
        reader = order[position + 1]
        mixer = model.get_submodule(reader)
        if heads < 2 or not isinstance(mixer, nn.Linear) or mixer.in_features % heads:
            continue
        size = mixer.in_features
        projections = _projection_widths(model, name, order[:position])
        if not projections or any(count % size for count in projections.values()):
            continue
        head_numbers = torch.arange(heads)[:, None]
        read = {reader: torch.arange(size).view(heads, -1)}
        # One layer may make queries, keys and values together: part by part, or head by head.
        by_part = {
            projection: torch.arange(count)
            .view(count // size, heads, -1)
            .transpose(0, 1)
            .flatten(1)
            for projection, count in projections.items()
        }
        by_head = {
            projection: torch.arange(count).view(heads, -1)
            for projection, count in projections.items()
        }
        is_fused = max(projections.values()) > size
        layouts = [by_part, by_head] if is_fused else [by_part]
        yield [
            Group(heads, {**layout, name: head_numbers}, read, are_heads=True) for layout in layouts
        ]
