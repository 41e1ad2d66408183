"""Published models, against the libraries that they come from."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from xaibook import InputError
from xaibook.core.files import project_folder
from xaibook.pruning import Pretrained

pytestmark = pytest.mark.full

AS_TIMM_HAS_IT = """
import torch
from PIL import Image
from xaibook.pruning.storage.libraries import library

timm = library("timm")
model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
deep = timm.create_model("resnet50").eval()
inputs = transform(Image.open("photo.png"))[None]
torch.save([inputs, model(inputs), deep.state_dict(), deep(inputs)], "theirs.pt")

from xaibook.pruning import Pretrained

source = Pretrained("timm/resnet18.a1_in1k")
assert type(source.model) is type(model)
torch.testing.assert_close(source.model(source.inputs("photo.png")), model(inputs))
"""
MANY_KINDS = """
import torch
from xaibook.pruning import Pretrained, load, prune
from xaibook.pruning.storage.libraries import library

timm, models = library("timm"), library("torchvision").models
torch.manual_seed(0)
inputs, small = torch.randn(16, 3, 32, 32), {"num_classes": 5}
makers = [
    lambda: timm.create_model("test_efficientnet", **small),
    lambda: timm.create_model("test_convnext", **small),
    lambda: timm.create_model("test_vit", img_size=32, patch_size=8, **small),
    lambda: models.VisionTransformer(32, 8, 2, 4, 32, 64, **small),
]
for make in makers:
    model = make().eval()
    for parameter in model.parameters():  # Some start at 0, and so would hide a wrong cut.
        parameter.data += 0.05 * torch.randn_like(parameter)
    result = prune(model, inputs, keep_macs=0.6, distill=0, candidates=False)
    assert result.macs_after <= 0.6 * result.macs_before
    result.save("small.safetensors")
    torch.testing.assert_close(load("small.safetensors", make())(inputs), result.model(inputs))

# torchvision finds weights in its cache, where these stand in for the published ones.
weights, model = models.SqueezeNet1_1_Weights.DEFAULT, models.squeezenet1_1().eval()
torch.save(model.state_dict(), f"hub/checkpoints/{weights.url.rpartition('/')[2]}")
source = Pretrained("torchvision/squeezenet1_1")
torch.testing.assert_close(source.model(inputs), model(inputs))
assert source.inputs("photo.png").shape == (1, 3, 224, 224)
assert source.class_names[0] == "tench"
"""
EACH_LOADER = """
import pathlib, re
import pytest, torch
from PIL import Image
from safetensors.torch import save_file
from xaibook import InputError
from xaibook.pruning import Pretrained, Settings, load
from xaibook.pruning.storage.libraries import library

timm, models = library("timm"), library("torchvision").models
import transformers
from timm.models._hub import save_for_hf

pathlib.Path("photos").mkdir()
for angle in range(20):
    Image.open("photo.png").rotate(9 * angle).save(f"photos/{angle}.jpg")
quick = Settings(keep_macs=0.8, distill=0, candidates=False)
inputs = torch.randn(2, 3, 224, 224)

def same(first, second):
    with torch.no_grad():
        torch.testing.assert_close(first(inputs), second.eval()(inputs))

# MNASNet needs its state dict's version. A ViT's published files name its MLPs in an older way.
models.vision_transformer.VisionTransformer.__init__ = (
    lambda init: lambda self, **sizes: init(self, **sizes | {"num_layers": 1})
)(models.vision_transformer.VisionTransformer.__init__)
for name in ("mnasnet0_5", "vit_b_32"):
    model, weights = models.get_model(name), models.get_model_weights(name).DEFAULT
    torch.nn.init.normal_(list(model.parameters())[-2])
    state = model.state_dict()
    if "vit" in name:
        older = {"mlp.0": "mlp.linear_1", "mlp.3": "mlp.linear_2"}
        state = {re.sub("mlp.[03]", lambda m: older[m[0]], key): state[key] for key in state}
    torch.save(state, f"hub/checkpoints/{weights.url.rpartition('/')[2]}")
    same(Pretrained(f"torchvision/{name}").model, model)
mnasnet = models.mnasnet0_5()
save_file(mnasnet.state_dict(), "mnasnet.safetensors")
same(Pretrained("torchvision/mnasnet0_5", "mnasnet.safetensors").model, mnasnet)

# Swin's files hold buffers that timm's loader drops, and its head's older name.
sizes = {"embed_dim": 8, "depths": (1, 1), "num_heads": (1, 2)}
swin = timm.create_model("swin_tiny_patch4_window7_224", **sizes)
save_for_hf(swin, "swin", model_args=sizes, safe_serialization=True)
state = {key.replace("head.fc", "head"): value for key, value in swin.state_dict().items()}
state = {key.replace("layers.1.down", "layers.0.down"): value for key, value in state.items()}
state["layers.0.blocks.0.attn.relative_position_index"] = torch.zeros(49, 49)
save_file(state, "swin/model.safetensors")
same(Pretrained("swin").model, swin)

config = transformers.TimmWrapperConfig(architecture="test_resnet", num_labels=3)
config.pretrained_cfg = timm.create_model("test_resnet").pretrained_cfg
wrapper = transformers.TimmWrapperForImageClassification(config).eval()
wrapper.save_pretrained("wrapper")
source = Pretrained("wrapper")
same(lambda images: source.model(images).logits, wrapper.timm_model)
assert source.inputs("photo.png").ndim == 4

pathlib.Path("mine.py").write_text('''
import timm
from xaibook.pruning.vision.preprocessing import CentreCrop

def silu():
    model = timm.create_model("test_resnet", act_layer="silu", num_classes=3)
    model.pretrained_cfg["input_size"] = (3, 32, 32)
    return model

def cropped():
    return timm.create_model("test_resnet", num_classes=3), CentreCrop(24)
''')
source = Pretrained("mine.py:silu")
result = source.prune("photos", quick)
result.save_folder("silu")
same(load("silu", source.model), result.model)
with pytest.raises(InputError, match="Pass an instance"):
    load("silu")
result = Pretrained("mine.py:cropped").prune("photos", quick)
result.save_folder("cropped")
same(load("cropped"), result.model)
with pytest.raises(InputError, match="how to prepare an image"):
    Pretrained("cropped")
"""
OFFLINE = """
from xaibook.pruning import Pretrained

assert Pretrained("timm/resnet18.a1_in1k").model.fc.out_features == 1000
"""


@pytest.fixture
def photo(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(30, 41, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize((331, 250)).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


@pytest.fixture
def with_timm(photo):
    """Run a program that has timm and torchvision on its path."""
    folder = project_folder() / ".venv" / "vision"
    if not (folder / "installed").exists():
        pytest.skip("needs timm and torchvision: run `make test-full`")
    (photo.parent / "hub" / "checkpoints").mkdir(parents=True)
    path = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    settings = os.environ | {"PYTHONPATH": path, "TORCH_HOME": str(photo.parent)}
    return lambda code: subprocess.run(
        [sys.executable, "-c", code], cwd=photo.parent, env=settings, check=True
    )


def test_our_resnets_and_their_preprocessing_are_timms(hub, with_timm, photo):
    from xaibook.pruning.storage.resnet import ResNet

    with_timm(AS_TIMM_HAS_IT)
    inputs, scores, deep_weights, deep_scores = torch.load(photo.with_name("theirs.pt"))
    source, deep = Pretrained("timm/resnet18.a1_in1k"), ResNet("resnet50", 1000).eval()
    torch.testing.assert_close(source.inputs(photo), inputs)
    torch.testing.assert_close(source.model(inputs), scores, rtol=0, atol=1e-4)
    assert source.class_names[1].startswith("goldfish")
    deep.load_state_dict(deep_weights)
    torch.testing.assert_close(deep(inputs), deep_scores)


def test_timms_and_torchvisions_architectures_are_cut(with_timm):
    assert with_timm(MANY_KINDS).returncode == 0


def test_each_librarys_own_loader_is_used_and_a_folder_is_kept_only_as_it_reloads(with_timm):
    assert with_timm(EACH_LOADER).returncode == 0


def test_a_cached_timm_model_loads_offline_with_no_other_model(hub, tmp_path):
    from huggingface_hub.constants import HF_HUB_CACHE

    Pretrained("timm/resnet18.a1_in1k")
    name = "models--timm--resnet18.a1_in1k"
    (tmp_path / name).symlink_to(f"{HF_HUB_CACHE}/{name}")
    settings = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", OFFLINE], env=settings).returncode == 0


def test_the_hubs_own_reason_is_given(monkeypatch):
    def refuse(*_):
        raise OSError("401 Client Error.\n\nAccess to model a/b is restricted. Please log in.")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(InputError, match="a/b is restricted"):
        Pretrained("a/b")


def test_a_configuration_that_would_fetch_code_is_refused(tmp_path):
    config = {"model_type": "vit", "architectures": ["ViTModel"], "_attn_implementation": "a/b"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="never run"):
        Pretrained(tmp_path)


def test_a_hugging_face_folder_is_pruned_into_one_that_opens_alike(photo, tmp_path):
    import transformers

    config = transformers.ResNetConfig(
        embedding_size=16, hidden_sizes=[64], depths=[1], num_labels=3
    )
    transformers.ResNetForImageClassification(config).save_pretrained(tmp_path / "big")
    processor = transformers.ViTImageProcessorPil(size={"height": 32, "width": 32})
    processor.save_pretrained(tmp_path / "big")
    (tmp_path / "photos").mkdir()
    for angle in range(20):
        Image.open(photo).rotate(9 * angle).save(tmp_path / "photos" / f"{angle}.jpg")
    result = Pretrained(tmp_path / "big").prune(
        tmp_path / "photos", keep_macs=0.7, distill=0, candidates=False
    )
    result.save_folder(tmp_path / "small")
    small = Pretrained(tmp_path / "small")
    inputs = small.inputs(photo)
    torch.testing.assert_close(
        inputs, processor(Image.open(photo), return_tensors="pt").pixel_values
    )
    torch.testing.assert_close(small.model(inputs).logits, result.model(inputs).logits)
    assert result.macs_after <= 0.7 * result.macs_before
