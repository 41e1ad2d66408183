import numpy as np
import pytest
import torch

from xaibook import InputError
from xaibook.subjects.arena import Arena
from xaibook.subjects.arena.export import to_onnx
from xaibook.subjects.arena.network import ActorCritic
from xaibook.trees import convert
from xaibook.trees.conversion.backend import keras
from xaibook.trees.gradcam import VARIANTS, GradCAM, combine, last_convolution

layers = keras.layers


def test_a_tiny_network_by_hand():
    """The two maps are the picture's own channels, and the first logit is their weighted sum."""
    camera = keras.Input((1, 4, 2), name="eye")
    model = keras.Model([camera], layers.Dense(2)(layers.Flatten()(layers.Conv2D(2, 1)(camera))))
    slopes = np.array([[4, 0, 0, 4], [-8, 4, 0, 0]]).T  # Their means are 2 and −1.
    dense = np.stack([slopes.ravel(), -slopes.ravel()], axis=1)
    model.set_weights([np.eye(2)[None, None], np.zeros(2), dense, np.zeros(2)])
    inputs = {"eye": np.array([[1, 2, 3, -1], [0, 3, 2, 1]]).T[None, None]}  # Logits 12 and −12.

    ours, theirs = GradCAM(model, "eye", 1).maps(inputs, VARIANTS)[:, 0, 0, 0]
    # 2 A¹ − A² is (2, 1, 4, −3).
    assert ours == pytest.approx([0.5, 0.25, 1, 0])
    # Where both are positive, the means are 1 and 1, and A¹ + A² is (1, 5, 5, 0).
    assert theirs == pytest.approx([0.2, 1, 1, 0])
    other = GradCAM(model, "eye", 1).maps(inputs, targets=np.array([[1]]))
    assert other.ravel() == pytest.approx([0, 0, 0, 1])


def test_a_map_with_nothing_positive_is_blank():
    assert not combine(np.ones((1, 2, 2, 3)), -np.ones((1, 2, 2, 3))).any()


@pytest.mark.parametrize("encoder", ["simple", "nature"])
def test_torch_gives_the_same_maps_a_frame_at_a_time(encoder, tmp_path):
    network, frames = ActorCritic(encoder, 64, seed=1), Arena(12, seed=4).camera(64)
    (tmp_path / "policy.onnx").write_bytes(to_onnx(network))
    gradcam = GradCAM(convert(tmp_path / "policy.onnx").model, "obs_0", 3)
    ours = gradcam.maps({"obs_0": frames.transpose(0, 3, 1, 2) / 255}, VARIANTS)

    for n, frame in enumerate(torch.as_tensor(frames)):
        a = network.convolutions[:-1]((frame.permute(2, 0, 1) / 255 - 0.5) * 4)
        hidden = network.embedding(network.convolutions[-1](a).permute(1, 2, 0).flatten())
        for branch, logits in enumerate(network.heads(network.body(hidden))[:8].split([3, 3, 2])):
            (g,) = torch.autograd.grad(logits.max(), a, retain_graph=True)
            paper = (g.mean((1, 2), keepdim=True) * a).sum(0).relu()
            authors = ((g.relu() * (a > 0)).mean((1, 2), keepdim=True) * a).sum(0)
            for mine, heat in zip(ours[:, n, branch], (paper, authors), strict=True):
                scaled = (heat - heat.min()) / (heat.max() - heat.min() + 1e-20)
                np.testing.assert_allclose(mine, scaled.detach(), atol=1e-3)


def test_each_camera_has_its_own_last_convolution():
    eyes = [keras.Input((4, 4, 1), name=name) for name in ("left", "right", "plain")]
    left = layers.Conv2D(1, 1, name="left_2")(layers.Conv2D(1, 1)(eyes[0]))
    right = layers.Conv2D(1, 1, name="right_1")(eyes[1])
    model = keras.Model(eyes, layers.Add()([left, right, eyes[2]]))
    assert [last_convolution(model, eye).name for eye in ("left", "right")] == ["left_2", "right_1"]
    with pytest.raises(InputError, match="none follows the input plain"):
        last_convolution(model, "plain")
