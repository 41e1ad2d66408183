"""Least-squares repair, and the greedy order that makes it cheapest.

A layer is a linear map, ``y = x W``, where ``x`` holds its inputs at one place and a 1 for
the bias. The plain repair and the greedy order need only the sums ``XᵀX`` and ``XᵀY``.
Repair of this kind is from He, Zhang and Sun (2017) and ThiNet (Luo, Wu and Lin, 2017); the
closed form for the cost of a removal is Optimal Brain Surgeon's (Hassibi and Stork, 1993).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

RIDGE = 1e-4
_ITERATIONS = 8
_PIECE = 2048


def with_ones(rows: Tensor) -> Tensor:
    """Append the constant input that the bias multiplies, in float64."""
    return torch.cat([rows, rows.new_ones(len(rows), 1)], dim=1).double()


def ridge(gram: Tensor) -> Tensor:
    """The diagonal matrix that holds each weight near its old value. The bias is left free.

    It follows the inputs' mean variance, and grows when there are few rows for each weight.
    """
    rows, weights = gram[-1, -1], len(gram) - 1
    squares = gram.diagonal()[:-1]
    spread = (squares - gram[-1, :-1] ** 2 / rows).mean() + 1e-6 * squares.mean() + 1e-12
    strength = spread * (RIDGE + (weights / rows) ** 2 / 10)
    return torch.diag(torch.cat([strength.expand(weights), gram.new_zeros(1)]))


def refit(gram: Tensor, cross: Tensor, old: Tensor) -> Tensor:
    """The ``W`` that minimises ``‖XW − Y‖² + λ‖W − old‖²``, given ``XᵀX`` and ``XᵀY``.

    Pulling towards the old weights, not zero, keeps a layer as it was in the directions that
    the calibration data never visits.
    """
    pull = ridge(gram)
    solution: Tensor = torch.linalg.solve(gram + pull, cross + pull @ old)
    return solution


def weighted_refit(
    rows: Tensor,
    targets: Tensor,
    importance: Tensor,
    old: Tensor,
    iterations: int = _ITERATIONS,
) -> Tensor:
    """Like :func:`refit`, but each squared error counts as much as its entry in ``importance``.

    ``rows`` is ``X`` without its column of ones. ``importance`` has the shape of ``targets``, and
    columns that average 1. Each output now has a linear system of its own. All are close to the
    unweighted one, so conjugate gradients with that as preconditioner solves them together.
    """
    pieces = list(zip(*(part.split(_PIECE) for part in (rows, targets, importance)), strict=True))
    gram, cross = old.new_zeros(len(old), len(old)), torch.zeros_like(old)
    for x, y, _ in pieces:
        x = with_ones(x)
        gram.addmm_(x.T, x)
        cross.addmm_(x.T, y.double())
    pull = ridge(gram).diagonal()[:, None].clone()
    factor = torch.linalg.cholesky(gram + pull.flatten().diag())
    solution = torch.cholesky_solve(cross + pull * old, factor)

    def slope(matrix: Tensor, share_of_targets: float) -> Tensor:
        """``Xᵀ (importance ∘ (X matrix − share Y))``, in the rows' own precision."""
        total, matrix = torch.zeros_like(old), matrix.to(rows)
        for x, y, share in pieces:
            errors = share * (torch.addmm(matrix[-1], x, matrix[:-1]) - share_of_targets * y)
            total += torch.cat([x.T @ errors, errors.sum(dim=0, keepdim=True)])
        return total

    residual = pull * (old - solution) - slope(solution, 1)
    direction, size = torch.zeros_like(old), old.new_ones(old.shape[1])
    for _ in range(iterations):
        eased = torch.cholesky_solve(residual, factor)
        size, last_size = (residual * eased).sum(dim=0), size
        direction = eased + direction * size / (last_size + 1e-300)
        effect = slope(direction, 0) + pull * direction
        step = size / ((direction * effect).sum(dim=0) + 1e-300)
        solution, residual = solution + step * direction, residual - step * effect
    return solution


@dataclass(frozen=True)
class Fit:
    """One layer that reads the channels to be ranked."""

    gram: Tensor
    """``XᵀX`` plus the ridge."""
    weights: Tensor
    """``W``, with each output's column scaled by how much its error counts."""
    rows: Tensor
    """(channels, k): the rows of ``W`` that each channel feeds. k is 9 for a 3 x 3 kernel."""


def greedy_order(fits: Sequence[Fit]) -> tuple[Tensor, Tensor]:
    """Drop, one at a time, the channel whose loss the others can best make up for.

    With ``P = (XᵀX)⁻¹``, dropping the rows ``B`` and refitting adds ``tr(W_Bᵀ P_BB⁻¹ W_B)``
    to the squared error. One rank-k update of ``P`` and ``W`` then stands in for the refit.

    Returns the channels, first to go first, and the total error after each has gone.
    """
    inverses = [torch.linalg.inv(fit.gram) for fit in fits]
    weights = [fit.weights.clone() for fit in fits]
    left = torch.arange(len(fits[0].rows))
    order, costs = [], []
    while len(left):
        cost = torch.zeros(len(left), dtype=torch.float64)
        for fit, inverse, weight in zip(fits, inverses, weights, strict=True):
            rows = fit.rows[left]
            blocks, own = inverse[rows[:, :, None], rows[:, None, :]], weight[rows]
            cost += torch.linalg.solve(blocks, own @ own.mT).diagonal(dim1=1, dim2=2).sum(dim=1)
        best = int(cost.argmin())
        order.append(left[best])
        costs.append(cost[best])
        for fit, inverse, weight in zip(fits, inverses, weights, strict=True):
            rows = fit.rows[left[best]]
            gain = torch.linalg.solve(inverse[rows][:, rows], inverse[rows]).T
            weight.addmm_(gain, weight[rows], alpha=-1)
            inverse.addmm_(gain, inverse[rows], alpha=-1)
        left = torch.cat([left[:best], left[best + 1 :]])
    return torch.stack(order), torch.stack(costs).cumsum(0)
