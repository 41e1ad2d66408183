"""The distillation that small models get by default."""

import pytest
import torch
from torch import nn

from xaibook.pruning import Pruner, analysis, load, prune
from xaibook.pruning.augmentation import varied
from xaibook.pruning.inputs import Inputs
from xaibook.pruning.short_distillation import imitation_loss


def mlp(outputs=4, scale=1):
    model = nn.Sequential(
        nn.Linear(6, 64, bias=False),
        nn.ReLU(),
        nn.Linear(64, 64),
        nn.ReLU(),
        nn.Linear(64, outputs),
    )
    for parameter in model[-1].parameters():
        parameter.data *= scale
    return model


def was_distilled(result):
    return any("gradient steps" in note for note in result.notes)


@pytest.mark.slow
@pytest.mark.parametrize(("outputs", "scale"), [(1, 1), (4, 1), (4, 10_000)])
def test_at_the_same_widths_it_lowers_the_error_whatever_the_outputs_scale(outputs, scale):
    rows, others = torch.randn(2, 2000, 6)
    pruner = Pruner(mlp(outputs, scale), rows, test=others, multiple_of=16)
    repaired, default = (pruner.prune(keep_macs=0.1, distill=distill) for distill in (0, None))
    assert default.macs_after == repaired.macs_after
    assert 1 - default.explained_variance < 0.7 * (1 - repaired.explained_variance)
    assert (was_distilled(repaired), was_distilled(default)) == (False, True)


@pytest.mark.slow
def test_it_repeats_exactly_and_its_result_reloads(tmp_path):
    model, rows = mlp(), torch.randn(800, 6)
    first = prune(model, rows, keep_macs=0.1)
    with torch.inference_mode():
        second = prune(model, rows, keep_macs=0.1)
    assert was_distilled(first)
    first.save(tmp_path / "small.safetensors")
    assert torch.equal(load(tmp_path / "small.safetensors", mlp())(rows), second.model(rows))


@pytest.mark.slow
def test_a_small_transformer_is_distilled_on_its_tokens():
    from transformers import BertConfig, BertModel

    sizes = {"hidden_size": 16, "intermediate_size": 64, "num_attention_heads": 4}
    model = BertModel(
        BertConfig(vocab_size=50, num_hidden_layers=1, initializer_range=0.3, **sizes)
    )
    tokens = torch.randint(50, (800, 6))
    pruner = Pruner(model, {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)})
    repaired, default = (pruner.prune(keep_macs=0.4, distill=distill) for distill in (0, None))
    assert default.agreement.value > repaired.agreement.value


def test_one_that_does_harm_is_dropped_with_the_widths_that_counted_on_it(monkeypatch):
    offered = []

    def ruin(original, smaller, inputs):
        offered.append(smaller)
        return mlp()

    monkeypatch.setattr(analysis, "distil_shortly", ruin)
    pruner = Pruner(mlp(), torch.randn(800, 6))
    repaired, default = (pruner.prune(keep_macs=0.38, distill=distill) for distill in (0, None))
    torch.testing.assert_close(default.model.state_dict(), repaired.model.state_dict())
    assert not was_distilled(default)
    assert (default.layers["width_after"][:2] % 16).any()
    assert not any(layer.in_features % 16 for layer in offered[0][2::2])


@pytest.mark.parametrize(
    ("count", "most_macs", "distill"), [(800, 10**6, 0), (500, 10**6, None), (800, 1000, None)]
)
def test_none_is_run_on_request_or_with_few_inputs_or_on_a_large_model(
    count, most_macs, distill, monkeypatch
):
    calls = []
    monkeypatch.setattr(analysis, "MOST_MACS", most_macs)
    monkeypatch.setattr(analysis, "distil_shortly", lambda *given: calls.append(given))
    prune(mlp(), torch.randn(count, 6), keep_macs=0.3, distill=distill)
    assert not calls


def test_the_loss_is_0_for_a_copy_and_sees_a_shift_that_a_softmax_would_not():
    scores = torch.randn(20, 5)
    assert imitation_loss(scores, scores, 1) == pytest.approx(0, abs=1e-6)
    assert imitation_loss(scores + 1, scores, 1) > 0.1


def test_images_are_varied_on_a_copy_and_token_numbers_not_at_all(inputs):
    generator, before = torch.Generator().manual_seed(0), inputs.clone()
    (changed,) = varied(Inputs.of(inputs), generator).tensors
    assert torch.equal(inputs, before)
    assert 0.3 < torch.corrcoef(torch.stack([changed.flatten(), inputs.flatten()]))[0, 1] < 0.95
    for spared in (torch.randint(9, (8, 5)), inputs.round()):
        assert varied(Inputs.of(spared), generator).tensors[0] is spared
