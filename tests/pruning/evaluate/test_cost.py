"""What a result says of its own quality."""

from functools import partial

import numpy as np
import pytest
import torch
from scipy.stats import binomtest, fisher_exact
from sklearn.metrics import r2_score
from torch import nn

from xaibook import InputError, pruning
from xaibook.core.formatting import percent
from xaibook.pruning import intake
from xaibook.pruning.evaluate.agreement import Comparer
from xaibook.pruning.evaluate.classes import class_losses
from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.intake import fingerprints, split

QUICK = pruning.Settings(candidates=False, distill=0)
prune = partial(pruning.prune, settings=QUICK)


def test_agreement_and_accuracy_are_those_of_the_test_inputs(classifier, inputs, others):
    before = classifier(others).argmax(dim=1)
    labels = torch.where(torch.arange(300) < 30, (before + 1) % 4, before)
    result = prune(classifier, inputs, keep_macs=0.4, test=(others, labels), class_names="abcd")
    after = result.model(others).argmax(dim=1)
    same = int((before == after).sum())
    assert 0 < same < 300
    interval = binomtest(same, 300).proportion_ci(method="wilson")
    found = result.agreement
    assert (found.value, found.low, found.high) == pytest.approx((same / 300, *interval))
    assert result.accuracy.before == 0.9
    assert result.accuracy.after == int((after == labels).sum()) / 300
    assert result.changed["input"].tolist() == (before != after).nonzero().flatten().tolist()
    assert result.changed["after"].tolist() == ["abcd"[n] for n in after[before != after]]
    assert (result.latency > 0).all(axis=None)
    assert f"for {percent(found.value, figures=2)} (95% interval" in " ".join(str(result).split())


def test_a_rise_in_accuracy_is_called_a_gain(classifier, inputs, others):
    smaller = prune(classifier, inputs, keep_macs=0.4, task="classification").model
    result = prune(classifier, inputs, keep_macs=0.4, test=(others, smaller(others).argmax(dim=1)))
    gain, (low, high) = 100 * (1 - result.accuracy.before), result.accuracy.loss_interval
    assert low < high < 0
    sentence = f"a gain of {gain:.2f} points ({-100 * high:.2f} to {-100 * low:.2f})"
    assert sentence in " ".join(str(result).split())


def test_a_slow_models_times_are_written_out(classifier, inputs):
    result = prune(classifier, inputs, keep_macs=0.4)
    result.latency.loc[1, ["ms_before", "ms_after"]] = 1021.4, 0.71649
    assert "0.716 ms against 1,021 for one input" in " ".join(str(result).split())


def test_no_input_is_held_out_while_a_copy_of_it_is_fitted_to(inputs):
    doubled = torch.cat([inputs, inputs])
    fitted, held = split(fingerprints(Inputs.of(doubled)))
    assert len(held) == 25
    assert len(fitted) == 350
    assert not torch.isin(held % 200, fitted % 200).any()


def test_held_out_inputs_do_not_shape_the_model(classifier, inputs, monkeypatch):
    monkeypatch.setattr(intake, "fingerprints", lambda given, seed: torch.arange(len(given)))
    changed = torch.cat([-inputs[:25], inputs[25:]])
    first, second = (prune(classifier, given, keep_macs=0.5) for given in (inputs, changed))
    torch.testing.assert_close(first.model.state_dict(), second.model.state_dict(), rtol=0, atol=0)
    assert first.explained_variance != second.explained_variance


def test_test_inputs_that_were_calibrated_on_are_not_scored(classifier, inputs, others):
    result = prune(classifier, inputs, keep_macs=0.5, test=torch.cat([inputs[:50], others]))
    assert result.agreement.inputs == 300
    assert "copies of calibration inputs: 50 of the test" in result.notes[-1]
    with pytest.raises(InputError, match="not among the calibration inputs"):
        prune(classifier, inputs, keep_macs=0.5, test=inputs)


def test_labels_that_cannot_be_the_models_give_no_accuracy(classifier, inputs):
    result = prune(classifier, (inputs, torch.arange(200)), keep_macs=0.5)
    assert result.accuracy is None
    assert "do not seem to number the model's 4 classes" in str(result).replace("\n", " ")


def test_other_outputs_agree_by_scikit_learns_r2(inputs):
    first, second = nn.Conv2d(3, 2, 3), nn.Conv2d(3, 2, 3)
    second.weight.data = first.weight + 0.3 * second.weight
    second.bias = first.bias
    found = Comparer(first, Inputs.of(inputs), "regression")(second).agreement
    maps = [model(inputs).flatten(1).detach() for model in (first, second)]
    assert found.value == pytest.approx(r2_score(*maps, multioutput="variance_weighted"), abs=1e-5)
    assert found.low < found.value < found.high


def test_a_segmenter_agrees_place_by_place(inputs):
    class Segmenter(nn.Conv2d):
        def forward(self, images):
            return {"out": super().forward(images)}

    first, second = Segmenter(3, 4, 1), Segmenter(3, 4, 1)
    same = first(inputs)["out"].argmax(dim=1) == second(inputs)["out"].argmax(dim=1)
    found = Comparer(first, Inputs.of(inputs), "classification")(second).agreement
    assert (found.measure, found.value) == (
        "top class at each place",
        pytest.approx(same.double().mean()),
    )


def test_a_class_is_named_only_if_chance_would_not_explain_its_loss():
    labels, generator = np.repeat(np.arange(40), 30), np.random.default_rng(0)
    afters = [np.where(generator.random(1200) < 0.1, -1, labels) for _ in range(100)]
    assert sum((class_losses(labels, labels, a)["p_value"] < 0.05).any() for a in afters) <= 8
    hurt = np.where(np.arange(1200) < 15, -1, afters[0])
    found, lost = class_losses(labels, labels, hurt)["p_value"], hurt != labels
    assert found.index[found < 0.05].tolist() == [0]
    table = [[part.sum(), (~part).sum()] for part in (lost[:30], lost[30:])]
    assert found[0] == pytest.approx(40 * fisher_exact(table, "greater").pvalue)


@pytest.mark.slow
def test_min_agreement_picks_the_budget(classifier, inputs, others):
    many = torch.cat([inputs, others])
    pruner = pruning.Pruner(classifier, many, QUICK, multiple_of=1, task="classification")
    strict, loose = (pruner.prune(min_agreement=least) for least in (0.93, 0.6))
    assert strict.agreement.value >= 0.93
    assert loose.agreement.value >= 0.6
    assert loose.macs_after < strict.macs_after
    with pytest.raises(InputError, match="either keep_macs or min_agreement"):
        prune(classifier, inputs, keep_macs=0.5, min_agreement=0.9)


@pytest.mark.full
def test_the_page_shows_the_curve_and_the_changed_images(classifier, inputs, others, page, show):
    choices = {"keep_macs": 0.4, "compare": [0.7], "candidates": True}
    result = prune(classifier, inputs, test=others, class_names=["<b>"] * 4, **choices)
    show(result.widget())
    bars = page.locator(".xw-candidates")
    assert bars.locator("div").count() == 4
    assert "pruned int8" in bars.inner_text()
    page.select_option("[name=cost]", "megabytes")
    assert f"{result.candidates['megabytes'].iloc[0]:#.3g} MB" in bars.inner_text()
    assert page.locator(".xw-chart circle").count() == 3
    assert page.locator(".xw figure img").count() == min(24, len(result.changed)) > 0
    assert "Was <b>" in page.locator(".xw figcaption").first.inner_text()
    page.select_option("[name=against]", "latency")
    assert "latency" in page.locator(".xw-chart").text_content()
