import copy
from functools import partial

import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from xaibook import InputError, pruning
from xaibook.pruning import Pruner, count_macs, load
from xaibook.pruning.inputs import batches

QUICK = pruning.Settings(candidates=False, distill=0)
prune = partial(pruning.prune, settings=QUICK)


def conv(before, after, size=3, **options):
    return nn.Conv2d(before, after, size, padding=size // 2, **options)


def unit(before, after, **options):
    return nn.Sequential(
        conv(before, after, bias=False, **options), nn.BatchNorm2d(after), nn.ReLU()
    )


class Around(nn.Module):
    """A stem, then ``wiring(maps, *parts)``, then two more layers."""

    def __init__(self, wiring, *parts, width=16):
        super().__init__()
        self.stem, self.parts, self.wiring = unit(3, 16), nn.ModuleList(parts), wiring
        self.last, self.head = unit(width, 32, stride=2), nn.Linear(32 * 25, 5)

    def forward(self, images):
        return self.head(self.last(self.wiring(self.stem(images), *self.parts)).flatten(1))


def chain(*parts):
    return Around(lambda x, part: part(x), nn.Sequential(*parts))


CUTTABLE = {
    "plain": lambda: chain(unit(16, 16), nn.Dropout()),
    "residual": lambda: Around(lambda x, a, b: x + b(a(x)), unit(16, 16), unit(16, 16)),
    "adds to its own input": lambda: Around(lambda x, a: x + a(x), unit(16, 16)),
    "concatenated": lambda: Around(lambda x, a: torch.cat([x, a(x)], 1), unit(16, 16), width=32),
    "depthwise": lambda: chain(unit(16, 16, groups=16), conv(16, 16, 1), nn.PReLU(16)),
    "squeeze and excite": lambda: Around(
        lambda x, a, b: x * b(a(x.mean((2, 3), keepdim=True)).relu()).sigmoid(),
        conv(16, 8, 1),
        conv(8, 16, 1),
    ),
    "grouped": lambda: chain(unit(16, 16, groups=2)),
    "group norm": lambda: chain(
        nn.GroupNorm(2, 16), conv(16, 16), nn.GroupNorm(2, 16, affine=False)
    ),
    "transposed": lambda: chain(nn.ConvTranspose2d(16, 16, 3, padding=1, groups=2)),
    "layer norm": lambda: Around(lambda x, a: a(x.movedim(1, -1)).movedim(-1, 1), nn.LayerNorm(16)),
}
AWKWARD = {
    "more than once": lambda: Around(lambda x, a: a(a(x)), conv(16, 16)),
    "fixed reshape": lambda: Around(lambda x: x.view(-1, 16, 10, 10)),
    "mean over channels": lambda: Around(lambda x: x - x.mean(1, keepdim=True)),
}


def settled(model, inputs):
    torch.optim.swa_utils.update_bn([inputs], model)
    return model.eval()


def error(model, original, inputs):
    """The share of the original's output variance that the model misses."""
    with torch.no_grad():
        expected = original(inputs)
        return float((model(inputs) - expected).square().mean() / expected.var(dim=0).mean())


@pytest.mark.slow
@pytest.mark.parametrize("kind", CUTTABLE)
def test_each_kind_of_network_meets_its_budget_and_reloads(kind, inputs, others, tmp_path):
    model = settled(CUTTABLE[kind](), inputs)
    result = prune(model, inputs, keep_macs=0.6, multiple_of=1)
    assert not result.left_whole
    assert result.macs_after == count_macs(result.model, inputs)
    assert 0.5 < result.macs_after / count_macs(model, inputs) <= 0.6
    # Both blocks of a grouped convolution must lose alike, so it has fewer cuts to choose from.
    assert error(result.model, model, others) < (0.4 if kind == "grouped" else 0.3)
    result.save(tmp_path / "model.safetensors")
    loaded = load(tmp_path / "model.safetensors", CUTTABLE[kind]())
    torch.testing.assert_close(loaded(inputs), result.model(inputs))


@pytest.mark.slow
@pytest.mark.parametrize("reason", AWKWARD)
def test_a_layer_that_cannot_be_cut_is_left_whole_and_named(reason, inputs):
    model = settled(AWKWARD[reason](), inputs)
    result = prune(model, inputs, keep_macs=0.9)
    assert reason in result.left_whole["stem.0"]
    assert "Left whole: stem.0" in str(result)
    assert result.model.stem[0].out_channels == 16
    assert result.macs_after <= 0.9 * result.macs_before


def test_channels_that_are_copies_of_others_go_at_no_cost(inputs):
    """Ground truth: half of each layer is redundant, though no weight is small."""
    model = nn.Sequential(conv(3, 16), nn.ReLU(), conv(16, 16), nn.ReLU(), conv(16, 4))
    for layer in (model[0], model[2]):
        layer.weight.data[8:], layer.bias.data[8:] = 2 * layer.weight[:8], 2 * layer.bias[:8]
    result = prune(model, inputs[:150], keep_macs=0.33)
    assert result.layers["width_after"].tolist() == [8, 8, 4]
    assert error(result.model, model, inputs[150:]) < 1e-3


def test_the_original_is_untouched_and_so_is_the_random_state(inputs):
    model = CUTTABLE["residual"]().train()
    model.stem.requires_grad_(False)
    before, given, state = copy.deepcopy(model), inputs.clone(), torch.get_rng_state()
    prune(model, inputs, keep_macs=0.5, distill_steps=3)
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert torch.equal(inputs, given)
    assert torch.equal(torch.get_rng_state(), state)
    assert all(layer.training and not layer._forward_hooks for layer in model.modules())
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.slow
def test_every_form_of_calibration_data_gives_the_same_model(classifier, inputs):
    labelled = TensorDataset(inputs, torch.zeros(len(inputs)))
    expected = prune(classifier, inputs, keep_macs=0.7).model.state_dict()
    for form in (
        inputs.double().numpy(),
        labelled,
        DataLoader(labelled, 7),
        inputs.flip(0).split(30),
    ):
        with torch.inference_mode():
            found = prune(classifier, form, keep_macs=0.7).model.state_dict()
        torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_a_pruned_model_can_be_trained_and_pruned_again(classifier, inputs):
    smaller = prune(classifier, inputs, keep_macs=0.8, multiple_of=1).model
    smaller.train()(inputs).sum().backward()
    assert all(parameter.grad is not None for parameter in smaller.parameters())
    again = prune(smaller, inputs, keep_macs=0.5, multiple_of=1)
    assert again.macs_after <= 0.4 * count_macs(classifier, inputs)


def test_one_analysis_serves_many_budgets(classifier, inputs):
    said = []
    pruner = Pruner(classifier, inputs, QUICK, multiple_of=1, progress=said.append)
    pruner.prune(keep_macs=0.8)
    second = pruner.prune(keep_macs=0.5)
    alone = prune(classifier, inputs, keep_macs=0.5, multiple_of=1)
    torch.testing.assert_close(second.model.state_dict(), alone.model.state_dict(), rtol=0, atol=0)
    assert said.count("Ranking the channels") == 1
    assert len(second.curve) == 2


@pytest.mark.slow
def test_the_work_grows_in_step_with_the_depth(inputs):
    def layers_run(depth):
        model, count = (
            nn.Sequential(unit(3, 16), *(unit(16, 16) for _ in range(depth)), conv(16, 2)),
            [],
        )
        with nn.modules.module.register_module_forward_hook(
            lambda _, __, out: count.append(len(out))
        ):
            Pruner(model, inputs, QUICK).prune(keep_macs=0.7)
        return sum(rows for rows in count if rows > 25)  # Less the few that trace it and time it.

    assert layers_run(16) < 4.2 * layers_run(4)


def test_default_widths_are_multiples_of_8_unless_the_budget_needs_finer(inputs):
    model = nn.Sequential(unit(3, 40), unit(40, 40), conv(40, 2))
    assert not (prune(model, inputs[:40], keep_macs=0.5).layers["width_after"][:2] % 8).any()
    tiny = prune(model, inputs[:40], keep_macs=0.03)
    assert tiny.macs_after <= 0.03 * tiny.macs_before
    narrow = prune(nn.Sequential(unit(3, 16), conv(16, 2)), inputs[:40], keep_macs=0.9)
    assert narrow.layers["width_after"].iloc[0] == 14  # And not 8, which is half.
    assert narrow.settings.multiple_of == 1


def test_keeping_everything_changes_nothing(classifier, inputs):
    assert torch.equal(prune(classifier, inputs, keep_macs=1).model(inputs), classifier(inputs))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_any_reachable_budget_is_met(seed, inputs):
    torch.manual_seed(seed)
    first, second = torch.randint(9, 24, (2,)).tolist()
    model = nn.Sequential(unit(3, first), unit(first, second, stride=2), conv(second, 2))
    keep = 0.45 + 0.55 * torch.rand(()).item()
    result = prune(model, inputs[:40], keep_macs=keep, multiple_of=4)
    assert count_macs(result.model, inputs) <= keep * count_macs(model, inputs)
    narrowed = result.layers.query("width_after < width_before")["width_after"]
    assert (narrowed % 4 == 0).all()


@pytest.mark.parametrize(
    ("change", "keep_macs", "message"),
    [
        (lambda x: x, 40, "like 0.7"),
        (lambda x: x, float("nan"), "like 0.7"),
        (lambda x: x, 0.01, r"cannot go below 0\.0\d+"),
        (lambda x: x[:3], 0.5, "at least 16"),
        (lambda x: x.byte(), 0.5, "floating-point"),
        (lambda x: x.log(), 0.5, "NaN"),
        (lambda x: x.permute(0, 2, 3, 1), 0.5, r"fails on a batch of shape \(2, 10"),
        (lambda x: [x, x[..., :8]], 0.5, "differ in shape"),
        (lambda x: "images/", 0.5, "must be a tensor"),
    ],
)
def test_bad_input_is_explained(classifier, inputs, change, keep_macs, message):
    with pytest.raises(InputError, match=message):
        prune(classifier, change(inputs), keep_macs=keep_macs)


def test_endless_data_is_refused(classifier, inputs, monkeypatch):
    monkeypatch.setattr(batches, "MAX_INPUTS", 1000)
    with pytest.raises(InputError, match="over the limit"):
        prune(classifier, (inputs for _ in iter(int, 1)), keep_macs=0.5)
