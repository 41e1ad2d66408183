import dataclasses

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from xaibook import InputError
from xaibook.subjects.arena import Arena, checkpoint, scene
from xaibook.subjects.arena.export import to_onnx
from xaibook.subjects.arena.network import ActorCritic, map_size
from xaibook.subjects.arena.patches import encode
from xaibook.subjects.arena.ppo import Trainer, advantages
from xaibook.subjects.arena.recipe import Recipe
from xaibook.trees.policy import Policy

SMALL = Recipe(resolution=24, arenas=4, horizon=8, batch_size=16, steps=128)


def test_maps_have_the_sizes_of_the_papers_networks():
    sizes = {e: [map_size(e, n) for n in (48, 56, 64, 96, 128, 192)] for e in ("simple", "nature")}
    assert sizes == {"simple": [4, 5, 6, 10, 14, 22], "nature": [2, 3, 4, 8, 12, 20]}


@pytest.mark.parametrize("encoder", ["simple", "nature"])
@pytest.mark.parametrize("size", [(48, 48), (37, 71), (96, 50)])
def test_skipping_repeated_patches_changes_no_map_and_no_gradient(encoder, size):
    random, layers = np.random.default_rng(0), ActorCritic(encoder, 48).convolutions
    frames = Arena(12, seed=2).camera(size)
    frames[0], frames[1] = random.integers(256, size=frames[0].shape), 7
    for frame in frames[2:6]:  # A lone speck must break a run.
        frame[tuple(random.integers(frame.shape))] ^= 128
    frames = torch.as_tensor(frames)
    plain = layers((frames.permute(0, 3, 1, 2) - 100.0) * 0.02).permute(0, 2, 3, 1)
    fast = encode(layers, frames, 100.0, 0.02)
    torch.testing.assert_close(fast, plain, rtol=1e-4, atol=1e-4)
    pull = torch.as_tensor(random.normal(size=plain.shape), dtype=torch.float32)
    slopes = [torch.autograd.grad(maps, list(layers.parameters()), pull) for maps in (fast, plain)]
    torch.testing.assert_close(*slopes, rtol=1e-3, atol=1e-3)


def test_advantages_by_hand():
    rewards, values = np.array([[0.0], [1], [2]]), np.array([[1.0], [2], [3], [4]])
    ended = np.array([[False], [True], [False]])
    # The surprises are 0 + 0.5 × 2 − 1, then 1 − 2 at an ending, then 2 + 0.5 × 4 − 3.
    assert advantages(rewards, values, ended, 0.5, 0.5).ravel() == pytest.approx([-0.25, -1, 1])


def test_a_time_out_is_bootstrapped_from_its_last_frame_and_straying_is_not(monkeypatch):
    recipe = dataclasses.replace(SMALL, reward="sparse", arenas=3, horizon=1, batch_size=3)
    trainer = Trainer(recipe)
    trainer.network.heads.weight.data[-1] *= 300  # So that the value depends on the view.
    trainer.arena.states["tick"][0] = scene.TICK_LIMIT - 1
    trainer.arena.states["x"][1] = 11
    last, reset = [], trainer.arena.reset
    monkeypatch.setattr(
        trainer.arena, "reset", lambda ended: (last.append(trainer.arena.camera(24)), reset(ended))
    )
    targets = trainer.collect().target.tolist()
    owed, fresh = (
        (recipe.discount * trainer.network(torch.as_tensor(frames))[1]).tolist()
        for frames in (last[0], trainer.arena.camera(24))
    )
    assert targets == pytest.approx([owed[0], -1, owed[2]], abs=1e-5)
    assert min(abs(owed[0]), abs(owed[0] - fresh[0])) > 1e-3


@pytest.mark.full
def test_training_teaches_the_agent_to_collect_the_coin():
    trainer = Trainer(Recipe(resolution=32, steps=45_056))
    while not trainer.finished:
        trainer.iterate()
    late = trainer.curve().tail(3).sum()
    assert late["collected"] > max(0.9 * late["episodes"], 50)  # Random play gets about 2.


def test_a_resumed_run_is_the_run_that_was_never_stopped(tmp_path):
    whole, resumed = Trainer(SMALL), Trainer(SMALL)
    whole.iterate()
    checkpoint.save(whole, tmp_path / "run")
    checkpoint.restore(resumed, tmp_path / "run")
    for trainer in (whole, resumed):
        while not trainer.finished:
            trainer.iterate()
    assert to_onnx(resumed.network) == to_onnx(whole.network)
    assert resumed.history == whole.history


def test_a_checkpoint_that_does_not_fit_is_refused(tmp_path):
    path, trainer = tmp_path / "run", Trainer(SMALL)
    trainer.iterate()
    checkpoint.save(trainer, path)
    with pytest.raises(InputError, match="trained with seed = 0, and this run has 1"):
        checkpoint.restore(Trainer(dataclasses.replace(SMALL, seed=1)), path)
    with safe_open(path, "pt") as file:
        save_file(load_file(path), tmp_path / "new", file.metadata() | {"xaibook.checkpoint": "2"})
    with pytest.raises(InputError, match=r"format 2\. Upgrade"):
        checkpoint.restore(trainer, tmp_path / "new")
    (tmp_path / "cut").write_bytes(path.read_bytes()[:-100])
    torch.save({}, tmp_path / "pickle")
    for name in ("cut", "pickle"):
        with pytest.raises(InputError, match="not a whole checkpoint"):
            checkpoint.restore(trainer, tmp_path / name)


@pytest.mark.parametrize("encoder", ["simple", "nature"])
def test_the_export_is_the_brain_and_obeys_action_masks(encoder, tmp_path):
    network, path = ActorCritic(encoder, 56), tmp_path / "policy.onnx"
    for weights in network.parameters():
        weights.data += 0.02 * torch.randn(weights.shape, generator=torch.manual_seed(0))
    path.write_bytes(to_onnx(network))
    onnx.checker.check_model(path, full_check=True)
    frames = Arena(40).camera(56)
    feed = {"obs_0": frames.transpose(0, 3, 1, 2) / np.float32(255)}
    expected = network(torch.as_tensor(frames))[0].detach()
    np.testing.assert_allclose(np.hstack(Policy(path).logits(feed)), expected, atol=1e-5)

    feed["action_masks"] = np.tile(np.float32([0, 0, 1, 1, 0, 0, 0, 1]), (40, 1))
    outputs = ["discrete_actions", "deterministic_discrete_actions"]
    assert (np.array(onnxruntime.InferenceSession(path).run(outputs, feed)) == [2, 0, 1]).all()


def test_the_network_runs_off_the_cpu_and_a_missing_device_is_named():
    frames = torch.empty(5, 48, 48, 3, dtype=torch.uint8, device="meta")
    assert ActorCritic("nature", 48).to("meta")(frames)[0].shape == (5, 8)
    for device in ("cuda:99", "abacus"):
        with pytest.raises(InputError, match=f"cannot use the device '{device}'"):
            Trainer(SMALL, device)
