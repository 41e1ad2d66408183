"""Optimal Brain Surgeon (Hassibi and Stork, 1992), for whole channels.

A layer is a linear map, ``y = x W``. Let ``P`` be the inverse of the covariance of ``x``. If the
entries ``B`` of ``x`` go, the least-squares repair changes ``W`` by ``−P[:, B] P[B, B]⁻¹ W[B]``,
and the squared error that is left is ``tr(W[B]ᵀ P[B, B]⁻¹ W[B])``.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

_ROUNDS = 16
_LEAST_IN_A_ROUND = 8
_SHORTLIST = 3
"""A round weighs this many channels for each that it drops."""
_DOUBLE_UP_TO = 1200


def precision(covariance: Tensor, ridge: Tensor) -> Tensor:
    """``P``: the inverse of the covariance plus the ridge. Only large ones are left in float32."""
    size = covariance.shape[-1]
    dtypes = [torch.float64] if size <= _DOUBLE_UP_TO else [torch.float32, torch.float64]
    for dtype in dtypes:
        damped = covariance.to(dtype, copy=True)
        damped.diagonal(dim1=-2, dim2=-1).add_(ridge[..., None])
        factor, failed = torch.linalg.cholesky_ex(damped)
        if not failed.any():
            break
    return torch.cholesky_inverse(factor)


def without(inverse: Tensor, weights: Tensor, gone: Tensor) -> tuple[Tensor, Tensor]:
    """``P`` and the repaired ``W`` for the entries of ``x`` that stay when ``gone`` go."""
    stays = torch.ones(len(inverse), dtype=torch.bool).index_fill(0, gone, False).nonzero()[:, 0]
    lost = inverse[gone]
    factor = torch.linalg.cholesky(lost[:, gone].double()).to(inverse)
    gain = torch.linalg.solve_triangular(factor, lost[:, stays], upper=False)
    moved = torch.linalg.solve_triangular(factor, weights[gone].to(inverse), upper=False)
    return (
        inverse[stays[:, None], stays].addmm_(gain.T, gain, alpha=-1),
        weights[stays].to(inverse).addmm_(gain.T, moved, alpha=-1),
    )


@dataclass
class Fit:
    """One linear map that reads some of the channels to be ranked."""

    inverse: Tensor
    """``P``."""
    weights: Tensor
    """``W``, with each output's column scaled by how much its error counts."""
    channels: Tensor
    """The channels that it reads."""
    rows: Tensor
    """(channels, k): the rows of ``W`` that each feeds. k is 9 for a 3 x 3 kernel."""

    def costs(self) -> Tensor:
        """The squared error of losing each channel alone."""
        weights = self.weights[self.rows]
        blocks = self.inverse[self.rows[:, :, None], self.rows[:, None, :]]
        if self.rows.shape[1] == 1:
            return weights.square().sum(dim=(1, 2)) / blocks.flatten()
        solved: Tensor = torch.linalg.solve(blocks, weights @ weights.mT)
        return solved.diagonal(dim1=1, dim2=2).sum(dim=1)

    def only(self, channels: Tensor) -> "Fit":
        """A copy that can lose these channels and no others, and is so much the smaller."""
        held = torch.isin(self.channels, channels)
        rows = self.rows[held].flatten()
        positions = torch.arange(len(rows)).view(-1, self.rows.shape[1])
        inverse = self.inverse[rows[:, None], rows].double()
        return Fit(inverse, self.weights[rows].double(), self.channels[held], positions)

    def drop(self, channel: int) -> None:
        """Lose one channel, in position."""
        held = self.channels == channel
        rows = self.rows[held].flatten()
        lost = self.inverse[rows]
        gain = torch.linalg.solve(lost[:, rows], lost).T
        self.weights.addmm_(gain, self.weights[rows], alpha=-1)
        self.inverse.addmm_(gain, lost, alpha=-1)
        self.channels = self.channels[~held]
        self.rows = self.rows[~held]

    def after(self, channels: Tensor) -> "Fit":
        """A smaller copy that has lost these channels."""
        held = torch.isin(self.channels, channels)
        gone = self.rows[held].flatten()
        shift = torch.zeros(len(self.inverse), dtype=torch.int64).index_fill(0, gone, 1).cumsum(0)
        rows = self.rows[~held]
        inverse, weights = without(self.inverse, self.weights, gone)
        return Fit(inverse, weights, self.channels[~held], rows - shift[rows])


def _total(fits: Sequence[Fit], costs: Sequence[Tensor], width: int) -> Tensor:
    """Each channel's cost over all the fits. It is infinite for one that none holds."""
    channels = torch.cat([fit.channels for fit in fits])
    total = torch.full((width,), torch.inf, dtype=torch.float64).index_fill(0, channels, 0)
    return total.index_add(0, channels, torch.cat([cost.double() for cost in costs]).clamp_min(0))


def _one_by_one(fits: list[Fit], width: int, blocks: int, count: int) -> list[tuple[int, float]]:
    """Drop the cheapest channel ``count`` times from each block, the blocks taking turns."""
    costs = [fit.costs() for fit in fits]
    dropped = []
    for _ in range(count):
        waiting = torch.ones(blocks, 1, dtype=torch.bool)
        for _ in range(blocks):
            total = _total(fits, costs, width).view(blocks, -1).where(waiting, torch.inf).flatten()
            best = int(total.argmin())
            dropped.append((best, float(total[best])))
            waiting[best * blocks // width] = False
            for position, fit in enumerate(fits):
                if best in fit.channels:
                    fit.drop(best)
                    costs[position] = fit.costs()
    return dropped


def greedy_order(
    fits: Sequence[Fit], width: int, blocks: int = 1, rounds: int = _ROUNDS
) -> tuple[Tensor, Tensor]:
    """Drop, one at a time, the channel whose loss the others can best make up for.

    To be quick, it works in rounds. Each takes a shortlist of the cheapest channels, drops a
    third of them one by one, and only then updates the whole of ``P``. One round is exact.

    Returns the channels, first to go first, and the total error after each has gone.
    """
    size = width // blocks
    per_round = max(math.ceil(size / rounds), math.ceil(_LEAST_IN_A_ROUND / blocks))
    dropped: list[tuple[int, float]] = []
    for left in range(size, 0, -per_round):
        total = _total(fits, [fit.costs() for fit in fits], width).view(blocks, -1)
        cheapest = total.argsort(dim=1, stable=True)[:, : min(left, _SHORTLIST * per_round)]
        shortlist = (cheapest + size * torch.arange(blocks)[:, None]).flatten()
        new = _one_by_one(
            [fit.only(shortlist) for fit in fits], width, blocks, min(left, per_round)
        )
        dropped += new
        if left > per_round:
            fits = [fit.after(torch.tensor([channel for channel, _ in new])) for fit in fits]
    order, costs = zip(*dropped, strict=True)
    return torch.tensor(order), torch.tensor(costs, dtype=torch.float64).cumsum(0)
