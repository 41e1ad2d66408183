import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from xaibook import InputError
from xaibook.pruning import load, prune
from xaibook.pruning.storage.export import to_onnx
from xaibook.subjects.signs.network import prystine, residual

RELOAD = """
import numpy as np, torch, xaibook
from xaibook.subjects.signs.network import residual
model = xaibook.pruning.load("model.safetensors", residual())
np.save("logits.npy", model(torch.from_numpy(np.load("images.npy"))).detach())
"""


@pytest.fixture(scope="module")
def images():
    return torch.randn(32, 3, 40, 40, generator=torch.Generator().manual_seed(0))


@pytest.fixture(scope="module")
def result(images):
    torch.manual_seed(0)
    return prune(residual(), images, keep_macs=0.4, distill=0, candidates=False)


@pytest.mark.full
def test_a_saved_model_loads_in_a_fresh_process(result, images, tmp_path):
    result.save(tmp_path / "model.safetensors")
    np.save(tmp_path / "images.npy", images)
    subprocess.run([sys.executable, "-c", RELOAD], cwd=tmp_path, check=True)
    torch.testing.assert_close(torch.tensor(np.load(tmp_path / "logits.npy")), result.model(images))


class AlsoReturned(nn.Sequential):
    def forward(self, images):
        maps = self[1](self[0](images))
        return maps, self[2](maps)


def test_onnx_runtime_gives_the_same_logits_at_any_batch_size(result, images, tmp_path):
    result.export_onnx(tmp_path / "model.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for batch in (images[:1], images):
        [logits] = session.run(None, {"input": batch.numpy()})
        torch.testing.assert_close(torch.tensor(logits), result.model(batch), rtol=0, atol=1e-4)


class FlattensByLength(nn.Conv2d):
    def forward(self, images):
        return super().forward(images).reshape(len(images), -1)


@pytest.mark.slow
def test_a_forward_that_calls_len_exports_for_any_batch_size_and_its_module_is_left_as_it_was(
    images,
):
    session = onnxruntime.InferenceSession(to_onnx(FlattensByLength(3, 2, 3), images).content)
    [rows] = session.run(None, {"input": images[:7].numpy()})
    assert rows.shape == (7, 2 * 38 * 38)
    assert "len" not in globals()


@pytest.mark.slow
@pytest.mark.parametrize(
    "build",
    [
        lambda: FlattensByLength(3, 2, 3),
        lambda: AlsoReturned(nn.Conv2d(3, 4, 3), nn.Tanh(), nn.MaxPool2d(2)),
    ],
)
def test_the_onnx_file_names_none_of_the_users_files(build, images):
    written = to_onnx(build(), images).content
    for private in (Path(__file__).name, Path(torch.__file__).parent, "stack_trace"):
        assert str(private).encode() not in written


def test_other_files_are_refused(result, tmp_path):
    path = tmp_path / "model"
    with pytest.raises(InputError, match="no file"):
        load(path, residual())
    torch.save(result.model.state_dict(), path)
    with pytest.raises(InputError, match="never opened"):
        load(path, residual())
    save_file({"a": torch.zeros(1)}, path, {"xaibook.pruning": "3"})
    with pytest.raises(InputError, match="Upgrade xaibook"):
        load(path, residual())
    result.save(path)
    with pytest.raises(InputError, match="does not fit this architecture"):
        load(path, prystine())
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a whole file"):
        load(path, residual())
