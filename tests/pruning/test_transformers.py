"""Attention heads and MLPs, and models that take or give more than one tensor."""

import copy
from functools import partial

import onnxruntime
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader

from xaibook import pruning
from xaibook.pruning import count_macs, load
from xaibook.pruning.graph.attention import Attention
from xaibook.pruning.inputs.outputs import output_tensors

QUICK = pruning.Settings(candidates=False, distill=0)
prune = partial(pruning.prune, settings=QUICK)


def vit():
    import transformers

    sizes = {"hidden_size": 32, "num_attention_heads": 4, "intermediate_size": 64}
    config = transformers.ViTConfig(**sizes, num_hidden_layers=2, image_size=10, patch_size=2)
    return transformers.ViTForImageClassification(config).eval()


def bert():
    import transformers

    sizes = {"hidden_size": 32, "num_attention_heads": 4, "intermediate_size": 64}
    config = transformers.BertConfig(**sizes, num_hidden_layers=2, vocab_size=50)
    return transformers.BertForSequenceClassification(config).eval()


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Conv2d(3, 32, 2, 2), nn.Linear(32, 5)
        layer = nn.TransformerEncoderLayer(32, 4, 32, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)

    def forward(self, images):
        return self.head(self.encoder(self.embed(images).flatten(2).mT).mean(dim=1))


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.see, self.read, self.head = nn.Conv2d(3, 32, 3), nn.Linear(4, 32), nn.Linear(64, 3)

    def forward(self, image, facts):
        both = torch.cat([self.see(image).relu().mean((2, 3)), self.read(facts).relu()], dim=1)
        return {"logits": self.head(both), "extra": (facts.sum(dim=1),)}


class Detector(nn.Module):
    """For each image, as many boxes as pass a threshold."""

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Conv2d(32, 5, 3))

    def forward(self, images):
        places = self.body(images).flatten(2).mT
        return [{"boxes": rows[rows[:, 0] > rows[:, 0].mean(), 1:]} for rows in places]


@pytest.mark.parametrize("batch_first", [True, False])
def test_our_attention_is_torchs(batch_first):
    theirs = nn.MultiheadAttention(16, 4, batch_first=batch_first, kdim=8, vdim=6).eval()
    query, key, value = torch.randn(3, 5, 16), torch.randn(3, 7, 8), torch.randn(3, 7, 6)
    given = [part if batch_first else part.transpose(0, 1) for part in (query, key, value)]
    masks = {
        "key_padding_mask": torch.arange(21).view(3, 7) % 4 == 1,
        "attn_mask": torch.eye(5, 7) > 0,
    }
    for weights in (True, False):
        options = masks | {"need_weights": weights}
        torch.testing.assert_close(Attention(theirs)(*given, **options), theirs(*given, **options))


@pytest.mark.full
@pytest.mark.parametrize("make", [vit, Encoder])
def test_a_transformer_loses_heads_reloads_exports_and_trains(make, inputs, tmp_path):
    model = make()
    result = prune(model, inputs[:64], keep_macs=0.5, candidates=make is vit)
    if make is vit:
        assert result.settings.quantization == "dynamic"
        assert result.candidates.loc["int8", "explained_variance"] > 0.95
    assert result.macs_after == count_macs(result.model, inputs) <= 0.5 * count_macs(model, inputs)
    assert result.layers.query("width_before == 4")["width_after"].min() < 4
    assert result.explained_variance > 0.6
    result.save_folder(tmp_path)
    loaded = load(tmp_path) if make is vit else load(tmp_path, make())
    [expected] = output_tensors(result.model(inputs))
    torch.testing.assert_close(output_tensors(loaded(inputs)), [expected])
    [found] = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        None, {"input": inputs.numpy()}
    )
    torch.testing.assert_close(torch.tensor(found), expected, rtol=0, atol=1e-4)
    output_tensors(loaded.train()(inputs))[0].sum().backward()
    assert all(parameter.grad is not None for parameter in loaded.parameters())


@pytest.mark.slow
def test_a_head_that_copies_another_goes_at_no_cost(inputs):
    """Ground truth: in each layer, the last two heads repeat the first two."""
    model = Encoder().eval()
    for layer in model.encoder.layers:
        packed = layer.self_attn.in_proj_weight.data.view(3, 32, 32)
        packed[:, 16:] = packed[:, :16]
    result = prune(model, inputs, keep_macs=0.65)  # Without the copies, 0.641 of them are left.
    assert result.layers.query("width_before == 4")["width_after"].tolist() == [2, 2]
    assert result.explained_variance > 0.999


@pytest.mark.full
def test_a_vits_macs_include_attentions_own_products(inputs):
    tokens, width = 26, 32
    layer = tokens * (4 * width * width + 2 * width * 64) + 2 * tokens * tokens * width
    assert count_macs(vit(), inputs) == 25 * 12 * width + 2 * layer + width * 2


@pytest.mark.full
def test_a_text_model_takes_dicts_with_masks_and_labels(tmp_path):
    batch = {"input_ids": torch.randint(50, (64, 9)), "attention_mask": torch.ones(64, 9).long()}
    batch["attention_mask"][::2, 6:] = 0
    result = prune(bert(), batch | {"labels": torch.arange(64) % 2}, keep_macs=0.6)
    assert result.accuracy is not None
    result.save_folder(tmp_path)
    expected = load(tmp_path)(**batch).logits
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    [found] = session.run(["logits"], {name: tensor.numpy() for name, tensor in batch.items()})
    torch.testing.assert_close(torch.tensor(found), expected, rtol=0, atol=1e-4)


@pytest.mark.full
def test_two_inputs_may_come_as_tuples_or_dicts(inputs, tmp_path):
    model, facts, labels = TwoInputs(), torch.randn(200, 4), torch.arange(200) % 3
    rows = list(zip(inputs, facts, labels, strict=True))
    named = [{"label": c, "facts": b, "image": a, "file": "a.png"} for a, b, c in rows]
    results = [
        prune(model, form, keep_macs=0.6)
        for form in ((inputs, facts), DataLoader(rows, 7), DataLoader(named, 9))
    ]
    for result in results:
        assert result.macs_after <= 0.6 * result.macs_before
        torch.testing.assert_close(result.model.state_dict(), results[0].model.state_dict())
    assert [result.accuracy is not None for result in results] == [False, True, True]
    result.save_folder(tmp_path)
    expected = load(tmp_path, copy.deepcopy(model))(inputs, facts)["logits"]
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    [found] = session.run(["logits"], {"image": inputs.numpy(), "facts": facts.numpy()})
    torch.testing.assert_close(torch.tensor(found), expected, rtol=0, atol=1e-4)


@pytest.mark.full
def test_outputs_may_vary_in_length(inputs, tmp_path):
    model = Detector()
    result = prune(model, inputs, keep_macs=0.6)
    assert result.macs_after <= 0.6 * result.macs_before
    assert result.agreement.measure == "explained variance"
    assert 0 < result.agreement.value < prune(model, inputs, keep_macs=1).agreement.value == 1
    result.save(tmp_path / "model.safetensors")
    loaded = load(tmp_path / "model.safetensors", Detector())
    torch.testing.assert_close(loaded(inputs[:3]), result.model(inputs[:3]))
