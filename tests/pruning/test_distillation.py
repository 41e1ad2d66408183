"""Tuning a pruned model towards the original."""

import pytest
import torch
from torch import nn

from xaibook.pruning import distillation, prune
from xaibook.pruning.hints import find_hints
from xaibook.pruning.inputs import Inputs


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = (nn.Conv2d(16, 16, 3, padding=1) for _ in range(2))

    def forward(self, maps):
        return (maps + 3 * self.second(self.first(maps).relu_())).relu_()


class LongSkip(nn.Sequential):
    def forward(self, images):
        maps = self[0](images)
        return self[5](self[4](self[3](self[2](self[1](maps)))) + maps)


def layers():
    return [nn.Conv2d(3, 16, 1), *(Block() for _ in range(4)), nn.Conv2d(16, 4, 1)]


def plain():
    return nn.Sequential(
        nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 32, 3), nn.ReLU(), nn.Conv2d(32, 2, 1)
    )


def frozen(model):
    return model.eval().requires_grad_(False)


@pytest.fixture
def steady_clock(monkeypatch):
    """A minute gives 600 steps, however busy the machine is."""
    ticks = iter(range(10**6))
    monkeypatch.setattr(distillation, "monotonic", lambda: next(ticks) / 10)


def test_hints_lie_between_blocks_and_never_inside_one(inputs):
    found = find_hints(frozen(nn.Sequential(*layers())), Inputs.of(inputs[:4]), [0.42, 0.66])
    assert {depth: hint.layer for depth, hint in found.items()} == {
        0.42: "3.first",
        0.66: "4.first",
    }


def test_a_map_that_a_skip_passes_by_is_no_hint(inputs):
    assert not find_hints(frozen(LongSkip(*layers())), Inputs.of(inputs[:4]), [0.5, 0.75])


def test_a_hint_gives_its_map_and_runs_nothing_after_it(inputs):
    model, batch = frozen(nn.Sequential(*layers())), Inputs.of(inputs[:4])
    [hint] = find_hints(model, batch, [0.5]).values()
    expected = model[:3](inputs[:4]).movedim(1, -1).flatten(0, 2)
    model[3].first.forward = None
    torch.testing.assert_close(hint.rows(model, batch), expected)


def test_a_channel_that_nothing_reads_has_no_weight(inputs):
    model = frozen(nn.Sequential(nn.Conv2d(3, 3, 1), nn.Conv2d(3, 3, 1)))
    model[1].weight[:, 2] = 0
    [hint] = find_hints(model, Inputs.of(inputs[:4]), [0.5]).values()
    assert (hint.weights > 0).tolist() == [True, True, False]


def test_a_transformers_hints_are_its_residual_stream():
    from transformers import ViTConfig, ViTForImageClassification

    sizes = {"hidden_size": 16, "intermediate_size": 64, "num_attention_heads": 2}
    config = ViTConfig(num_hidden_layers=4, image_size=16, patch_size=4, **sizes)
    model, batch = frozen(ViTForImageClassification(config)), Inputs.of(torch.randn(4, 3, 16, 16))
    found = find_hints(model, batch, [0.5, 0.75])
    assert [hint.rows(model, batch).shape for hint in found.values()] == [(4 * 17, 16)] * 2
    assert all("layernorm" in hint.layer for hint in found.values())


@pytest.mark.full
@pytest.mark.parametrize(
    ("build", "keep_macs"),
    [(plain, 0.15), (lambda: nn.Sequential(*layers()), 0.4), (lambda: LongSkip(*layers()), 0.4)],
)
def test_distilling_wins_some_back(build, keep_macs, inputs, others, steady_clock):
    model = build()
    before, after = (
        prune(model, inputs, keep_macs=keep_macs, test=others, distill=minutes)
        for minutes in (0, 1)
    )
    assert 1 - after.agreement.value < 0.9 * (1 - before.agreement.value)
    assert after.macs_after == before.macs_after
    assert after.curve["distilled"].tolist() == [False, True]


def test_distilling_that_does_harm_is_dropped(classifier, inputs, monkeypatch):
    def ruin(original, smaller, *_):
        return nn.Sequential(smaller, nn.Threshold(1e9, 0))

    monkeypatch.setattr(distillation, "distil", ruin)
    plain, tuned = (prune(classifier, inputs, keep_macs=0.7, distill=minutes) for minutes in (0, 1))
    torch.testing.assert_close(tuned.model.state_dict(), plain.model.state_dict())
    assert "its result was dropped" in tuned.notes[0]
