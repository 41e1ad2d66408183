"""Refitting a classifier's last layer by logistic regression, on the original's probabilities.

Least squares spends a narrow layer's few inputs on getting every score right. The cross-entropy
asks only for those that compete for the answer.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from xaibook.pruning.inputs import Inputs
from xaibook.pruning.linear import coefficients, predicted, set_coefficients
from xaibook.pruning.outputs import main_output
from xaibook.pruning.running import forward_hooks
from xaibook.pruning.surgeon import precision, ridge

_PULL = 1e-4
_ITERATIONS = 60
_MOST_VALUES = 2**25
_SHARES = (0, 0.5, 1)


@torch.no_grad()
def logistic_change(rows: Tensor, scores: Tensor, chances: Tensor) -> Tensor:
    """The ``W``, bias last, that brings ``softmax(scores + rows W)`` nearest to ``chances``.

    The loss is convex, and is solved for whitened rows. A ridge holds the change small.
    """
    mean = rows.mean(dim=0)
    covariance = ((rows - mean).T @ (rows - mean)).cpu().double() / len(rows)
    inverse = precision(covariance, ridge(covariance, torch.inf))
    whitening = torch.linalg.cholesky(inverse.double()).to(rows)
    white = functional.pad((rows - mean) @ whitening, (0, 1), value=1)
    change = rows.new_zeros(white.shape[1], scores.shape[1])

    def loss() -> Tensor:
        found = scores + white @ change
        change.grad = white.T @ (found.softmax(dim=1) - chances) / len(rows) + 2 * _PULL * change
        return functional.cross_entropy(found, chances) + _PULL * change.square().sum()

    torch.optim.LBFGS([change], max_iter=_ITERATIONS, line_search_fn="strong_wolfe").step(loss)
    weights = whitening @ change[:-1]
    return torch.cat([weights, change[-1:] - mean @ weights])


def _gives_scores(model: nn.Module, layer: nn.Module, batch: Inputs) -> bool:
    """Whether the model's scores are this layer's, or their log-softmax."""
    given: list[Tensor] = []
    with forward_hooks({"": layer}, lambda _, __, output: given.append(output.clone())):
        scores, _ = main_output(batch.through(model))
    return [own.shape for own in given] == [scores.shape] and torch.allclose(
        given[0].softmax(dim=1), scores.softmax(dim=1), atol=1e-5
    )


@torch.no_grad()
def refit_scores(
    original: nn.Module,
    smaller: nn.Module,
    name: str,
    fitted: Sequence[Inputs],
    probes: Sequence[Inputs],
) -> None:
    """If this layer of ``smaller`` gives its scores, refit it as far as helps on the probes."""
    layer = smaller.get_submodule(name)
    if not (isinstance(layer, nn.Linear) and _gives_scores(smaller, layer, probes[0])):
        return

    def gathered(batches: Sequence[Inputs]) -> tuple[Tensor, Tensor, Tensor]:
        seen: list[Tensor] = []
        batches = batches[: max(1, _MOST_VALUES // (layer.in_features * len(batches[0])))]
        with forward_hooks({name: layer}, lambda _, rows, __: seen.append(rows)):
            scores, wanted = (
                torch.cat([main_output(batch.through(model))[0] for batch in batches])
                for model in (smaller, original)
            )
        return torch.cat(seen), scores, wanted.softmax(dim=1)

    change = logistic_change(*gathered(fitted))
    rows, scores, chances = gathered(probes)
    moved = predicted(rows, change)
    if share := min(_SHARES, key=lambda s: functional.cross_entropy(scores + s * moved, chances)):
        set_coefficients(layer, coefficients(layer) + share * change)
