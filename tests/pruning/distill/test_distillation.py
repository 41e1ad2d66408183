"""Tuning a pruned model towards the original."""

import pytest
import torch
from torch import nn

from xaibook.pruning import Pruner, api, load, prune
from xaibook.pruning.distill import training
from xaibook.pruning.distill.augmentation import augmented
from xaibook.pruning.evaluate.agreement import imitation_loss
from xaibook.pruning.inputs.calls import Inputs


def mlp(outputs=4, scale=1):
    model = nn.Sequential(
        *(nn.Linear(6, 64, bias=False), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()),
        nn.Linear(64, outputs),
    )
    for parameter in model[-1].parameters():
        parameter.data *= scale
    return model


def same_weights(first, second):
    torch.testing.assert_close(first.model.state_dict(), second.model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(("outputs", "scale"), [(1, 1), (4, 10_000)])
def test_at_the_same_widths_it_lowers_the_error_whatever_the_outputs_scale(outputs, scale):
    rows, others = torch.randn(2, 1000, 6)
    pruner = Pruner(mlp(outputs, scale), rows, test=others, keep_macs=0.1, candidates=False)
    repaired, default = pruner.prune(distill=0), pruner.prune()
    assert default.macs_after == repaired.macs_after
    assert 1 - default.explained_variance < 0.7 * (1 - repaired.explained_variance)
    assert default.curve["distilled"].tolist() == [False, True]


def test_minutes_give_the_steps_that_repeat_the_result_exactly(tmp_path):
    model, rows = mlp(), torch.randn(300, 6)
    timed = prune(model, rows, keep_macs=0.1, distill=0.01, candidates=False)
    steps = timed.settings.distill_steps
    assert f"distill_steps={steps} repeats" in " ".join(timed.notes)
    with torch.inference_mode():
        again = prune(model, rows, timed.settings)
    assert not again.automatic
    same_weights(timed, again)
    timed.save(tmp_path / "small.safetensors")
    assert torch.equal(load(tmp_path / "small.safetensors", mlp())(rows), again.model(rows))


def test_684_inputs_and_685_take_one_path():
    model, rows = mlp(), torch.randn(685, 6)
    said = {684: [], 685: []}
    for count, lines in said.items():
        prune(model, rows[:count], keep_macs=0.1, candidates=False, progress=lines.append)
    assert said[684] == said[685]
    assert any("Distilling" in line for line in said[684])


@pytest.mark.slow
def test_a_small_transformer_is_distilled_on_its_tokens():
    from transformers import BertConfig, BertModel

    sizes = {"hidden_size": 16, "intermediate_size": 64, "num_attention_heads": 4}
    config = BertConfig(vocab_size=50, num_hidden_layers=1, initializer_range=0.3, **sizes)
    tokens = torch.randint(50, (800, 6))
    batch = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
    pruner = Pruner(BertModel(config), batch, keep_macs=0.4, candidates=False)
    assert pruner.prune(distill_steps=100).agreement.value > pruner.prune(distill=0).agreement.value


def test_distilling_that_does_harm_is_dropped(monkeypatch):
    monkeypatch.setattr(api, "distilled", lambda *_: mlp())
    pruner = Pruner(mlp(), torch.randn(200, 6), keep_macs=0.4, candidates=False)
    default = pruner.prune()
    same_weights(default, pruner.prune(distill=0))
    assert "its result was dropped" in default.notes[0]


def test_a_large_model_is_distilled_only_on_request(monkeypatch):
    monkeypatch.setattr(training, "_SMALL_MACS", 1000)
    result = prune(mlp(), torch.randn(200, 6), keep_macs=0.3, candidates=False)
    assert "distill_steps=0" in str(result)
    assert not result.curve["distilled"].any()


def test_the_loss_is_0_for_a_copy_and_sees_a_shift_that_a_softmax_would_not():
    scores = torch.randn(20, 5)
    assert imitation_loss(scores, scores, "classification") == pytest.approx(0, abs=1e-6)
    assert imitation_loss(scores + 1, scores, "classification") > 0.1


def test_images_are_varied_on_a_copy_and_whole_numbers_not_at_all(inputs):
    generator, before = torch.Generator().manual_seed(0), inputs.clone()
    (changed,) = augmented(Inputs.of(inputs), generator).tensors
    assert torch.equal(inputs, before)
    assert 0.3 < torch.corrcoef(torch.stack([changed.flatten(), inputs.flatten()]))[0, 1] < 0.95
    for spared in (torch.randint(9, (8, 5)), inputs.round()):
        assert augmented(Inputs.of(spared), generator).tensors[0] is spared
