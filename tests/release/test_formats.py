"""A file of each stored format, written by the release that its folder names, opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from safetensors import safe_open
from torch import nn

from xaibook import pruning, trees
from xaibook.core.results import read_provenance, stored_file
from xaibook.subjects.arena import checkpoint
from xaibook.subjects.arena.ppo import Trainer
from xaibook.subjects.arena.recipe import Recipe
from xaibook.subjects.signs.packs import read_pack
from xaibook.summaries import Vocabulary

RELEASE = Path(__file__).with_name("47a0a9b")
EXPECTED = json.loads((RELEASE / "expected.json").read_bytes())
LATER = Path(__file__).with_name("42c0c61")
LATER_EXPECTED = json.loads((LATER / "expected.json").read_bytes())


def test_a_study_unit_counts_as_done(xaibook, tmp_path):
    out = shutil.copytree(RELEASE / "results", tmp_path / "results")
    name = "continuous-independent"
    run = xaibook("reproduce", "summary-trials", "--only", name, "-p", "tables", 2, "--out", out)
    assert "1 of 1 units already done" in run.stderr
    unit = out / "summary-trials" / name
    assert read_provenance(unit) == json.loads((unit / "provenance.json").read_bytes())


@pytest.mark.parametrize(
    ("release", "expected", "width", "affine"),
    [(RELEASE, EXPECTED, 8, True), (LATER, LATER_EXPECTED, 16, False)],
)
def test_a_pruned_model_gives_the_same_logits(release, expected, width, affine):
    original = nn.Sequential(
        nn.Conv2d(3, width, 3, bias=False),
        nn.BatchNorm2d(width, affine=affine),
        nn.ReLU(),
        nn.Conv2d(width, width, 3, bias=False),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(width, 3),
    )
    model = pruning.load(release / "pruned.safetensors", original)
    assert [len(model[place].weight) for place in (0, 3, 7)] == expected["pruned"]["widths"]
    logits = model(torch.linspace(-2, 2, 384).reshape(2, 3, 8, 8)).detach()
    np.testing.assert_allclose(logits, expected["pruned"]["logits"], atol=1e-6)


@pytest.mark.slow
def test_a_pruned_folder_opens_alone_and_its_onnx_file_agrees():
    expected = LATER_EXPECTED["folder"]
    images = torch.linspace(-2, 2, 1536).reshape(2, 3, 16, 16)
    model = pruning.load(LATER / "folder")
    assert sum(weights.numel() for weights in model.parameters()) == expected["parameters"]
    np.testing.assert_allclose(model(images).logits.detach(), expected["logits"], atol=1e-5)
    session = onnxruntime.InferenceSession(LATER / "folder" / "model.onnx")
    [logits] = session.run(None, {"input": images.numpy()})
    np.testing.assert_allclose(logits, expected["logits"], atol=1e-5)


def test_a_checkpoint_is_restored_to_the_last_tensor(tmp_path):
    def contents(path):
        with safe_open(path, "np") as file:
            return file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118

    trainer = Trainer(Recipe(resolution=20, steps=64, arenas=4, horizon=8, batch_size=16))
    checkpoint.restore(trainer, RELEASE / "checkpoint.safetensors")
    checkpoint.save(trainer, tmp_path / "again.safetensors")
    assert trainer.finished
    np.testing.assert_equal(
        contents(tmp_path / "again.safetensors"), contents(RELEASE / "checkpoint.safetensors")
    )


def test_a_recording_gives_the_same_rules():
    policy = stored_file("arena-agents", "simple-48", "policy.onnx")
    now, then = trees.explain(policy, RELEASE / "recording").document(), EXPECTED["recording"]
    assert (now["frames"], now["validation"]) == (12, "blocks")
    assert [(b["name"], list(b["actions"]), b["rules"]) for b in now["branches"]] == [
        (b["name"], b["actions"], b["rules"]) for b in then["branches"]
    ]


def test_a_vocabulary_keeps_every_key():
    words = Vocabulary.load(RELEASE / "vocabulary.yaml")
    heading, distance, weather = words.columns.values()
    assert list(words.columns) == ["heading", "range_m", "weather"]
    assert words.score["confidence"].words["high"] == (0.5, 0.5, np.inf, np.inf)
    assert (heading.period, heading.unit, len(heading.words)) == (360, "°", 4)
    assert (distance.name, distance.unit, distance.missing) == ("range", "m", (-999,))
    assert distance.words["medium"] == pytest.approx((30.2, 37.9, 57.1, 65.5))
    assert weather.words == {label: (label,) for label in ("007", "fog", "sun", "é")}


def test_an_image_pack_keeps_every_array():
    signs, arrays = read_pack(RELEASE / "pack.npz"), np.load(RELEASE / "pack.npz")
    assert len(signs) == 6
    np.testing.assert_equal(
        [signs.images, signs.labels, signs.splits, signs.tracks, signs.filenames, signs.sizes],
        [arrays[key] for key in ("images", "label", "split", "track", "filename", "orig_size")],
    )
