"""The network on numpy, against onnxruntime and against the library's Grad-CAM in Keras."""

import numpy as np
import pytest

from helpers.labs import Data
from helpers.trees import lab_data
from helpers.trees.numpy_network import Network
from xaibook.studies.trees.policies import load_agent, stored_policy
from xaibook.subjects.arena import ACTIONS
from xaibook.subjects.arena.camera import render
from xaibook.subjects.arena.play import visit


@pytest.fixture(scope="module")
def stored():
    """The agent as onnxruntime runs it, and the frames and masks of some of its episodes."""
    agent = load_agent(stored_policy(lab_data.AGENT))
    states, _ = visit(agent, episodes=3, seed=0, limit=30)
    return agent, *render(states, *agent.size)


def test_the_logits_are_onnxruntimes(stored):
    agent, frames, masks = stored
    ours = Network(Data(lab_data.arrays())).forward(frames).logits
    for found, expected in zip(ours, agent.logits(frames, masks), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.slow
def test_the_maps_are_the_librarys(stored):
    from xaibook.studies.trees.features import ArenaFeatures
    from xaibook.trees.gradcam import GradCAM

    _, frames, _ = stored
    converted = ArenaFeatures(stored_policy(lab_data.AGENT))
    camera = converted.camera
    targets = np.random.default_rng(0).integers((3, 3, 2), size=(len(frames), 3))
    inputs = {camera.name: camera.preprocess(frames)}
    (expected,) = GradCAM(converted.model, camera.name, 3).maps(inputs, targets=targets)

    network = Network(Data(lab_data.arrays()))
    outputs = network.forward(frames)
    for number, branch in enumerate(ACTIONS):
        assert expected[:, number].any()
        found = network.gradcam(outputs, branch, targets[:, number])
        np.testing.assert_allclose(found, expected[:, number], atol=1e-3)
