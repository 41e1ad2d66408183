import pytest
import torch
from sklearn.linear_model import Ridge
from torch import nn

from xaibook.pruning.activations import output_and_saliency
from xaibook.pruning.repair import Fit, greedy_order, refit, ridge, weighted_refit, with_ones
from xaibook.pruning.sensitivity import output_error


def correlated(rows, columns):
    return (torch.randn(rows, columns) @ torch.randn(columns, columns)).double() + 3


def test_refit_is_scikit_learns_ridge_around_the_old_weights():
    inputs, targets, old = correlated(40, 6), correlated(40, 3), torch.randn(7, 3).double()
    rows = with_ones(inputs)
    found = refit(rows.T @ rows, rows.T @ targets, old)
    theirs = Ridge(float(ridge(rows.T @ rows)[0, 0])).fit(inputs, targets - rows @ old)
    assert (found - old)[:-1].numpy() == pytest.approx(theirs.coef_.T)
    assert (found - old)[-1].numpy() == pytest.approx(theirs.intercept_)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("precision", [torch.float32, torch.float64])
def test_the_weighted_refit_is_scikit_learns_ridge_with_sample_weights(seed, precision):
    torch.manual_seed(seed)
    inputs, targets, old = correlated(3000, 30), correlated(3000, 3), torch.randn(31, 3).double()
    sample_weights = torch.randn(3000, 3).double().abs() * inputs[:, :3].relu() + 0.1
    sample_weights /= sample_weights.mean(dim=0)
    found = weighted_refit(*(part.to(precision) for part in (inputs, targets, sample_weights)), old)
    rows = with_ones(inputs)
    for output, weight in enumerate(sample_weights.T):
        before = rows @ old[:, output]
        theirs = Ridge(float(ridge(rows.T @ rows)[0, 0]))
        theirs.fit(inputs, targets[:, output] - before, sample_weight=weight)
        expected = before.numpy() + theirs.predict(inputs)
        assert (rows @ found[:, output]).numpy() == pytest.approx(expected, abs=1e-3)


def test_a_value_that_the_pool_passes_over_or_the_activation_flattens_has_no_influence():
    model = nn.Sequential(
        nn.Conv1d(1, 1, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.MaxPool1d(2),
        nn.Flatten(),
        nn.Linear(3, 1),
    )
    model[0].weight.data.fill_(1)
    model[4].weight.data = torch.tensor([[2.0, 5.0, -3.0]])
    values = torch.tensor([[[1.0, 4.0, -1.0, -2.0, 7.0, 6.0]]])
    output, saliency = output_and_saliency(model, "0", values, seed=0)
    assert torch.equal(output, values)
    assert saliency.flatten().tolist() == [0, 2, 0, 0, 3, 0]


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


def test_harm_counts_the_lead_only_where_there_are_scores():
    scores = torch.tensor([[5.0, 0.0, 4.0, 1.0]])
    assert output_error([scores + 2], [scores]) == 4
    assert output_error([scores + torch.tensor([0, 2, 0, 0])], [scores]) == 1
    assert output_error([scores + torch.tensor([0, 0, 2, 0])], [scores]) == 1 + 4
    assert output_error([(scores + torch.tensor([0, 0, 2, 0]))[None]], [scores[None]]) == 1
