"""Small networks with the habits of real ones."""

import runpy
from functools import partial
from pathlib import Path

import onnxruntime
import pytest
import torch

from xaibook import InputError, pruning
from xaibook.pruning import load
from xaibook.pruning.inputs.outputs import output_tensors

QUICK = pruning.Settings(candidates=False, distill=0)
prune = partial(pruning.prune, settings=QUICK)

NETWORKS = runpy.run_path(str(Path(__file__).parents[1] / "cases" / "networks.py"))
CASES = dict(NETWORKS["CASES"])
CASES["compiled"] = lambda: torch.compile(NETWORKS["Plain"](), backend="eager")


@pytest.mark.full
@pytest.mark.parametrize("name", CASES)
def test_it_reaches_its_budget_reloads_exports_and_trains(name, inputs, tmp_path):
    result = prune(CASES[name](), inputs[:64], keep_macs=0.6)
    assert 0.45 < result.macs_after / result.macs_before <= 0.6  # In steps of 8 channels.
    [expected] = output_tensors(result.model(inputs))

    result.save(tmp_path / "model.safetensors")
    loaded = load(tmp_path / "model.safetensors", CASES[name]())
    torch.testing.assert_close(output_tensors(loaded(inputs)), [expected])

    result.export_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for count in (1, 2, 7):
        [logits] = session.run(None, {"input": inputs[:count].numpy()})
        torch.testing.assert_close(torch.tensor(logits), expected[:count], rtol=0, atol=1e-4)

    sum(tensor.sum() for tensor in output_tensors(loaded.train()(inputs))).backward()
    assert all(parameter.grad is not None for parameter in loaded.parameters())


@pytest.mark.full
def test_an_export_that_would_fix_the_batch_size_is_refused(inputs, tmp_path):
    class Fixed(NETWORKS["Plain"]):
        def forward(self, x):
            return super().forward(x).view(int(x.shape[0]), -1)

    with pytest.raises(InputError, match="fixes the batch size"):
        prune(Fixed(), inputs[:16], keep_macs=1).export_onnx(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.full
def test_a_model_with_a_dataclass_may_take_the_length_of_a_list(inputs, tmp_path):
    class Counting(NETWORKS["DataclassOutput"]):
        def forward(self, x):
            return super().forward(x / len([1, 2]))

    result = prune(Counting(), inputs[:16], keep_macs=1)
    result.export_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    [logits] = session.run(None, {"input": inputs.numpy()})
    torch.testing.assert_close(torch.tensor(logits), result.model(inputs).logits, rtol=0, atol=1e-4)
