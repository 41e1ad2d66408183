import pytest
import torch
from torch import nn

from xaibook import InputError
from xaibook.pruning import Pruner, Settings, prune

QUICK = Settings(candidates=False, distill=0)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"keep_mac": 0.5}, "Did you mean 'keep_macs'"),
        ({"keep_macs": 0.5, "min_agreement": 0.9}, "not both"),
        ({"distill": 1, "distill_steps": 5}, "not both"),
        ({"distill": -1}, "0 to 1,440 minutes"),
        ({"distill_steps": 1.5}, "whole number"),
        ({"multiple_of": 0}, "whole number, 1 or more"),
        ({"late_weight": 0}, "above 0; 1 turns it off"),
        ({"compare": [70]}, "like 0.7"),
        ({"task": "regresion"}, "Did you mean 'regression'"),
    ],
)
def test_bad_settings_are_explained(choices, message):
    with pytest.raises(InputError, match=message):
        Settings().changed(**choices)


def test_the_seed_and_nothing_else_draws_the_result(classifier, inputs):
    first, again, other = (
        prune(classifier, inputs, QUICK, keep_macs=0.5, seed=seed).model(inputs)
        for seed in (0, 0, 1)
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    with pytest.raises(InputError, match="give that to Pruner"):
        Pruner(classifier, inputs).prune(keep_macs=0.5, seed=1)


def test_a_budget_to_compare_changes_no_model_and_is_named_if_out_of_reach(classifier, inputs):
    alone = prune(classifier, inputs, QUICK, keep_macs=0.5)
    compared = prune(classifier, inputs, QUICK, keep_macs=0.5, compare=[0.8, 0.001])
    assert torch.equal(alone.model(inputs), compared.model(inputs))
    assert len(compared.curve) == 2
    assert "0.001 was not compared" in compared.notes[0]


@pytest.mark.parametrize(("gap", "task"), [(50, "regression"), (0, "unknown")])
def test_a_regressor_with_two_outputs_is_judged_by_their_values(gap, task):
    """Both outputs share a large part, which their order does not show."""
    model = nn.Sequential(nn.Linear(20, 64), nn.Tanh(), nn.Linear(64, 2, bias=True))
    model[2].weight.data = torch.randn(64) * torch.ones(2, 1)
    model[2].weight.data[0, 0] += 1
    model[2].bias.data = torch.tensor([gap, 0.0])
    rows, others = 3 * torch.randn(2, 1000, 20)
    result = prune(model, rows, QUICK, min_agreement=0.99, test=others)
    assert result.settings.task == task
    assert f"task={task}" in str(result)
    error = (result.model(others) - model(others)).square().mean()
    assert 1 - error / model(others).var(dim=0).mean() > 0.98
    assert (result.agreement.measure == "explained variance") == (task == "regression")


def cnn(answers):
    """Four equal convolutions and 12 classes, of which only the first few can be the answer."""
    convolutions = [nn.Conv2d(3, 24, 3), *(nn.Conv2d(24, 24, 3, padding=1) for _ in range(3))]
    model = nn.Sequential(
        *(layer for convolution in convolutions for layer in (convolution, nn.Tanh())),
        *(nn.Flatten(), nn.Linear(24 * 16, 12), nn.BatchNorm1d(12, momentum=None)),
    )
    model(torch.randn(500, 3, 6, 6))  # Now each class is about as likely as any other.
    model[-1].bias.data[answers:] = -100
    return model.eval()


@pytest.mark.parametrize(("answers", "weight"), [(12, 1), (8, 1.5), (2, 3)])
def test_late_cuts_count_for_more_as_the_inputs_lack_classes(answers, weight):
    result = prune(
        cnn(answers), torch.randn(400, 3, 6, 6), QUICK, keep_macs=0.6, task="classification"
    )
    assert result.coverage.calibration == answers
    assert result.settings.late_weight == weight
    assert f"late_weight={weight}" in str(result)


def test_only_a_convolutional_classifier_gets_a_late_weight():
    images = torch.randn(100, 3, 6, 6)
    regressor = prune(cnn(2), images, QUICK, keep_macs=0.6, task="regression")
    dense = nn.Sequential(nn.Flatten(), nn.Linear(108, 32), nn.ReLU(), nn.Linear(32, 1000))
    classifier = prune(dense, images, QUICK, keep_macs=0.6, task="classification")
    assert regressor.settings.late_weight == classifier.settings.late_weight == 1


def test_a_late_weight_moves_the_cuts_to_earlier_layers():
    pruner = Pruner(cnn(12), torch.randn(200, 3, 6, 6), QUICK, keep_macs=0.5, multiple_of=1)
    even, late = (pruner.prune(late_weight=weight).layers["width_after"] for weight in (1, 30))
    assert late["0"] < even["0"]
    assert late["6"] > even["6"]
