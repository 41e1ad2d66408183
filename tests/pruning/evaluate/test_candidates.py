"""The original and the pruned model, in float and in int8, and which of them to ship."""

import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import torch
from torch import nn

from xaibook.pruning import Settings, load, prune
from xaibook.pruning.evaluate.classes import Coverage
from xaibook.pruning.evaluate.recommendation import recommend

NAMES = ["original", "int8", "pruned", "pruned int8"]
FILES = {"int8": "original.int8.onnx", "pruned": "model.onnx", "pruned int8": "model.int8.onnx"}


def advice(agreements, times, coverage=None, losses=None, **settings):
    table = pd.DataFrame({"agreement": agreements, "milliseconds": times}, NAMES)
    if losses:
        low = np.array(losses) - 0.015
        table = table.assign(accuracy=0.8, accuracy_loss=losses, accuracy_loss_low=low)
    return recommend(table, coverage, Settings(**settings))


def test_the_fastest_that_is_close_enough_is_shipped():
    resnet = advice([1, 0.95, 0.85, 0.85], [15.5, 4.5, 11.2, 3.4])
    assert resnet.ship == "int8"
    assert resnet.reason.startswith("Do not prune.")
    assert "3.4 times as fast" in resnet.reason
    assert "85%, under the 90%" in resnet.rejected["pruned int8"]
    assert advice([1, 0.95, 0.92, 0.91], [15.5, 4.5, 11.2, 3.4]).ship == "pruned int8"
    assert advice([1, 0.99, 0.99, 0.98], [10, 10, 6, 5.9]).ship == "pruned"
    assert advice([1, 0.95, 0.92, 0.91], [15, 5, 11, 3], min_agreement=0.99).ship == "original"


def test_a_loss_of_accuracy_counts_unless_chance_could_explain_it():
    found = advice([1, 0.95, 0.92, 0.91], [15, 5, 11, 3], losses=[0, 0.012, 0.03, 0.04])
    assert found.ship == "int8"
    assert "loses 4.0 points" in found.rejected["pruned int8"]


def test_a_pruned_model_that_is_no_faster_is_said_to_be_first():
    found = advice([1, 0.9, 0.96, 0.9], [15, 4.5, 15.2, 4.4], min_agreement=0.95)
    assert found.reason.startswith("Do not prune.")
    assert "little or no speed: it takes 101% of the time" in found.reason


def test_inputs_of_few_classes_are_counted_and_no_ground_for_pruning():
    model = nn.Sequential(nn.Linear(100, 128), nn.Linear(128, 100))
    for layer in model:
        nn.init.eye_(layer.weight)
    inputs = 5 * torch.eye(100)[torch.arange(400) % 8] + 0.1 * torch.randn(400, 100)
    result = prune(model, inputs, keep_macs=0.2, task="classification", distill=0, candidates=False)
    assert result.agreement.value == 1
    assert result.coverage == Coverage(classes=100, calibration=8, scored=8)
    assert "cover 8 of its 100 classes" in " ".join(str(result).split())
    assert result.recommendation.ship == "original"
    assert "most classes are absent" in result.recommendation.rejected["pruned"]


@pytest.mark.slow
def test_the_table_describes_the_files_in_the_folder(classifier, inputs, others, tmp_path):
    labels = classifier(others).argmax(dim=1).roll(1)
    result = prune(classifier, inputs, keep_macs=0.5, distill=0, test=(others, labels))
    assert " ".join(str(result).split()).startswith(result.recommendation.reason)
    result.save_folder(tmp_path)
    rows = json.loads((tmp_path / "report.json").read_bytes())["candidates"]
    assert [row["name"] for row in rows] == NAMES
    assert rows[0]["agreement"] == 1
    for row in rows[1:]:
        file = tmp_path / FILES[row["name"]]
        [scores] = onnxruntime.InferenceSession(file).run(None, {"input": others.numpy()})
        answers = scores.argmax(axis=1)
        assert row["agreement"] == np.mean(answers == classifier(others).argmax(dim=1).numpy())
        assert row["accuracy"] == np.mean(answers == labels.numpy())
        assert row["megabytes"] == file.stat().st_size / 1e6
        assert row["milliseconds"] > 0
        kinds = {tensor.data_type for tensor in onnx.load(file).graph.initializer}
        assert (onnx.TensorProto.INT8 in kinds) == ("int8" in row["name"])

    with torch.no_grad():
        result.model[-1].bias += 1  # As fine-tuning would.
    result.save_folder(tmp_path)
    assert not (tmp_path / "model.int8.onnx").exists()
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    [scores] = session.run(None, {"input": others.numpy()})
    torch.testing.assert_close(torch.tensor(scores), result.model(others), rtol=0, atol=1e-3)


@pytest.mark.slow
def test_a_model_that_cannot_be_exported_is_still_pruned_and_saved(tmp_path):
    class Fixed(nn.Sequential):
        def forward(self, rows):
            return super().forward(rows).view(int(rows.shape[0]), -1)

    model, rows = Fixed(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 1)), torch.randn(64, 4)
    result = prune(model, rows, keep_macs=0.5, distill=0)
    assert result.document()["candidates"] == []
    assert 'no candidate "pruned" or "pruned int8"' in result.notes[-1]
    assert "fixes the batch size" in result.notes[-1]
    result.save_folder(tmp_path)
    assert not list(tmp_path.glob("*.onnx"))
    assert torch.equal(load(tmp_path, model)(rows), result.model(rows))


@pytest.mark.slow
def test_a_model_that_cannot_be_quantised_keeps_its_float_candidates(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("no such operator")

    monkeypatch.setattr("onnxruntime.quantization.quantize_dynamic", fail)
    model = nn.Sequential(nn.Linear(4, 32), nn.ReLU(), nn.Linear(32, 1))
    result = prune(model, torch.randn(64, 4), keep_macs=0.5, distill=0)
    assert list(result.candidates.index) == ["original", "pruned"]
    assert "cannot be quantised: no such operator" in result.notes[-1]
