"""The logistic refit of a classifier's last layer."""

import copy

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from xaibook.pruning.inputs import Inputs
from xaibook.pruning.logistic import logistic_change, refit_scores


def test_the_fit_is_scikit_learns_with_each_row_shared_among_the_classes(monkeypatch):
    monkeypatch.setattr("xaibook.pruning.logistic._PULL", 0)
    rows = torch.randn(600, 5) @ (torch.eye(5) + 0.4) + 3
    chances = (rows @ torch.randn(5, 3) / 3 + torch.randn(600, 3)).softmax(dim=1)
    start = rows @ torch.randn(5, 3) / 3
    change = logistic_change(rows, start, chances)
    ours = (start + rows @ change[:-1] + change[-1]).softmax(dim=1)
    theirs = LogisticRegression(C=1e6, tol=1e-8, max_iter=1000).fit(
        rows.double().repeat_interleave(3, dim=0), np.tile(range(3), 600), chances.flatten()
    )
    assert ours.numpy() == pytest.approx(theirs.predict_proba(rows.double()), abs=0.002)


def damaged(*tail):
    original = nn.Sequential(nn.Linear(6, 4), *tail).requires_grad_(False)
    original[0].weight *= 5
    smaller = copy.deepcopy(original)
    smaller[0].weight += 0.5 * torch.randn(4, 6)
    return original, smaller


def batches(rows):
    return Inputs.of(rows).batches()


@pytest.mark.parametrize("tail", [(), (nn.LogSoftmax(dim=1),)])
def test_a_damaged_last_layer_gives_the_originals_answers_again(tail):
    (original, smaller), (fitted, probes, others) = damaged(*tail), torch.randn(3, 500, 6)

    def agreement():
        return (original(others).argmax(dim=1) == smaller(others).argmax(dim=1)).float().mean()

    assert agreement() < 0.85
    refit_scores(original, smaller, "0", batches(fitted), batches(probes))
    assert agreement() > 0.98


def test_a_layer_that_does_not_give_the_scores_is_left_alone():
    original, smaller = damaged(nn.Tanh())
    before = smaller[0].weight.clone()
    refit_scores(original, smaller, "0", *map(batches, torch.randn(2, 500, 6)))
    assert torch.equal(smaller[0].weight, before)


def test_a_refit_that_harms_the_probes_is_dropped():
    smaller = nn.Sequential(nn.Linear(6, 4)).requires_grad_(False)
    original = nn.Sequential(nn.ReLU(), copy.deepcopy(smaller))  # The same on positive rows.
    before, rows = smaller[0].weight.clone(), torch.randn(500, 6)
    refit_scores(original, smaller, "0", batches(rows), batches(rows.abs()))
    assert torch.equal(smaller[0].weight, before)
