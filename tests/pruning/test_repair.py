import pytest
import torch
from sklearn.linear_model import Ridge

from xaibook.pruning.repair import Fit, greedy_order, refit, ridge, with_ones


def correlated(rows, columns):
    return (torch.randn(rows, columns) @ torch.randn(columns, columns)).double() + 3


def test_refit_is_scikit_learns_ridge_around_the_old_weights():
    inputs, targets, old = correlated(40, 6), correlated(40, 3), torch.randn(7, 3).double()
    rows = with_ones(inputs)
    found = refit(rows.T @ rows, rows.T @ targets, old)
    theirs = Ridge(float(ridge(rows.T @ rows)[0, 0])).fit(inputs, targets - rows @ old)
    assert (found - old)[:-1].numpy() == pytest.approx(theirs.coef_.T)
    assert (found - old)[-1].numpy() == pytest.approx(theirs.intercept_)


def plain_greedy(layers, channels):
    """Try every remaining channel, with a full least-squares fit of every layer each time."""

    def error(kept):
        total = 0
        for rows, weights, feeds in layers:
            columns = rows[:, [*feeds[kept].flatten().tolist(), -1]]
            fitted = columns @ torch.linalg.lstsq(columns, rows @ weights, driver="gelsd").solution
            total += float((fitted - rows @ weights).square().sum())
        return total

    kept, order, errors = list(range(channels)), [], []
    while kept:
        order.append(min(kept, key=lambda gone: error([k for k in kept if k != gone])))
        kept.remove(order[-1])
        errors.append(error(kept))
    return order, errors


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kernel_sizes", [(1,), (9,), (4, 1)])
def test_the_fast_greedy_order_is_the_plain_one(seed, kernel_sizes):
    torch.manual_seed(seed)
    layers = [
        (
            with_ones(correlated(200, 6 * size)),
            torch.randn(6 * size + 1, 4).double(),
            torch.arange(6 * size).view(6, size),
        )
        for size in kernel_sizes
    ]
    order, errors = greedy_order([Fit(rows.T @ rows, w, feeds) for rows, w, feeds in layers])
    expected_order, expected_errors = plain_greedy(layers, 6)
    assert order.tolist() == expected_order
    assert errors.tolist() == pytest.approx(expected_errors, rel=1e-5)
