"""The fast kernels of ranking and repair, against plain references."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from torch import nn

from xaibook.pruning.graph import lockstep
from xaibook.pruning.graph.lockstep import Lockstep, affordable_shares
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.surgeon.calibration import Moments
from xaibook.pruning.surgeon.gradients import backward_pass
from xaibook.pruning.surgeon.ranking import Fit, greedy_order, precision, without
from xaibook.pruning.surgeon.repair import trusted_share, weighted_refit
from xaibook.pruning.surgeon.ridge import correction


def correlated(rows, columns):
    return (torch.randn(rows, columns) @ torch.randn(columns, columns)).double() + 3


def inverse_of(rows, ridge=0.0):
    return precision(rows.T.cov(correction=0), torch.tensor(ridge))


def test_the_surgeons_repair_is_scikit_learns_ridge_around_the_old_weights():
    inputs, old, gone, kept = correlated(40, 6), torch.randn(6, 3).double(), [1, 4], [0, 2, 3, 5]
    inverse, found = without(inverse_of(inputs, 0.3), old, torch.tensor(gone))
    theirs = Ridge(0.3 * 40).fit(inputs[:, kept], inputs[:, gone] @ old[gone])
    assert (found - old[kept]).numpy() == pytest.approx(theirs.coef_.T)
    torch.testing.assert_close(inverse, inverse_of(inputs[:, kept], 0.3))
    changed = old + torch.tensor(correction(inverse_of(inputs, 0.3).numpy(), old.numpy(), gone))
    torch.testing.assert_close(changed[kept], found)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_weighted_refit_is_scikit_learns_ridge_with_sample_weights(seed, dtype):
    torch.manual_seed(seed)
    inputs, targets, old = correlated(3000, 30), correlated(3000, 3), torch.randn(31, 3).double()
    weights = torch.randn(3000, 3).double().abs() * inputs[:, :3].relu() + 0.1
    weights /= weights.mean(dim=0)
    parts = (inputs, targets, weights, old, inverse_of(inputs, 0.01))
    found = weighted_refit(*(part.to(dtype) for part in parts), ridge=0.01, iterations=12).double()
    for output, weight in enumerate(weights.T):
        before = inputs @ old[:-1, output]
        theirs = Ridge(0.01 * 3000).fit(inputs, targets[:, output] - before, sample_weight=weight)
        ours = inputs @ found[:-1, output] + found[-1, output]
        assert ours.numpy() == pytest.approx(before.numpy() + theirs.predict(inputs), abs=2e-3)


def test_a_change_is_trusted_as_far_as_it_helps():
    errors, noise = torch.randn(2, 5000, 3)
    for change, share in [(errors + 7, 1), (4 * errors, 0.25), (noise, 0), (-errors, 0)]:
        assert trusted_share(errors, change, torch.rand(5000, 3)) == pytest.approx(share, abs=0.03)


def test_moments_gathered_in_pieces_are_numpys():
    rows, weights, moments = correlated(900, 800).float() + 100, torch.rand(900), Moments()
    for piece, piece_weights in zip(rows.split(70), weights.split(70), strict=True):
        moments.add(piece[None], piece_weights)
    mean, covariance, _ = moments.result()
    assert mean[0].numpy() == pytest.approx(np.average(rows, 0, weights), abs=1e-3)
    expected = np.cov(rows.T, aweights=weights, bias=True)
    np.testing.assert_allclose(covariance[0], expected, atol=0.01)


def test_a_value_that_the_pool_passes_over_or_the_activation_flattens_has_no_influence():
    model = nn.Sequential(
        nn.Conv1d(1, 1, 1, bias=False),
        nn.ReLU(inplace=True),
        nn.MaxPool1d(2),
        nn.Flatten(),
        nn.Linear(3, 1),
    ).requires_grad_(False)
    model[0].weight.data.fill_(1)
    model[4].weight.data = torch.tensor([[2.0, 5.0, -3.0]])
    values, seen = torch.tensor([[[1.0, 4.0, -1.0, -2.0, 7.0, 6.0]]]), []
    backward_pass(
        model,
        {"0": model[0]},
        Inputs.of(values),
        torch.Generator(),
        "regression",
        lambda *given: seen.extend(given),
    )
    _, _, output, gradient = seen
    assert torch.equal(output, values)
    assert gradient.abs().flatten().tolist() == [0, 2, 0, 0, 3, 0]


@torch.no_grad()
def test_passes_in_lockstep_see_each_change_as_fresh_passes_would():
    model = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 2))
    inputs = torch.randn(9, 3)
    steps = Lockstep(model, ["2", "4"], Inputs.of(inputs).batches(4))
    for place in (2, 4):
        found = torch.cat([seen for _, seen in steps.inputs(str(place), range(3))])
        torch.testing.assert_close(found, model[:place](inputs))
        model[place].weight.data = torch.randn_like(model[place].weight)
    steps.close()


def test_fewer_passes_wait_where_maps_are_large_and_none_starts_twice(monkeypatch):
    monkeypatch.setattr(lockstep, "_HELD_BYTES", 10 * 4 * 100)
    model = nn.Sequential(*(nn.Linear(*sizes) for sizes in [(2, 2), (2, 396), (396, 2), (2, 2)]))
    shares = affordable_shares(model, ["0", "2", "3"], Inputs.of(torch.randn(10, 2)).batches(1))
    assert shares == {"0": pytest.approx(0.25, 0.02), "2": pytest.approx(0.25, 0.02), "3": 1}


def plain_greedy(layers, channels):
    """Try every remaining channel, with a full least-squares fit of every layer each time."""

    def error(kept):
        total = 0
        for rows, weights, feeds in layers:
            columns = nn.functional.pad(rows[:, feeds[kept].flatten()], (0, 1), value=1)
            fitted = columns @ torch.linalg.lstsq(columns, rows @ weights, driver="gelsd").solution
            total += float((fitted - rows @ weights).square().sum()) / len(rows)
        return total

    kept, order, errors = list(range(channels)), [], []
    while kept:
        order.append(min(kept, key=lambda gone: error([k for k in kept if k != gone])))
        kept.remove(order[-1])
        errors.append(error(kept))
    return order, errors, error


def readers(channels, kernel_sizes):
    layers = [
        (
            correlated(400, channels * size),
            torch.randn(channels * size, 4).double(),
            torch.arange(channels * size).view(channels, size),
        )
        for size in kernel_sizes
    ]
    return layers, [Fit(inverse_of(x), w, torch.arange(channels), feeds) for x, w, feeds in layers]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kernel_sizes", [(1,), (9,), (4, 1)])
def test_the_fast_greedy_order_is_the_plain_one(seed, kernel_sizes):
    torch.manual_seed(seed)
    layers, fits = readers(6, kernel_sizes)
    order, errors = greedy_order(fits, 6)
    expected_order, expected_errors, _ = plain_greedy(layers, 6)
    assert order.tolist() == expected_order
    assert errors.tolist() == pytest.approx(expected_errors, rel=1e-4)


def test_ranking_in_rounds_still_gives_the_true_error_of_its_order():
    layers, fits = readers(40, (1,))
    order, errors = greedy_order(fits, 40)
    *_, error = plain_greedy(layers, 0)
    expected = [error(order[count:].tolist()) for count in range(1, 41)]
    assert errors.tolist() == pytest.approx(expected, rel=1e-4, abs=1e-8)
