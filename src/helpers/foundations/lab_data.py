"""What the lab needs from torch, Captum and SciPy: one picture, the weights, and most maps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from captum import attr
from scipy import ndimage

from helpers.foundations import lab, planted
from helpers.foundations.planted import ERASED, OBJECTS, SIDE, A, Network, Scenes

_LIME_SAMPLES = 100
_GRADIENT_STEPS = 32


def scene(seed: int) -> Scenes:
    """A picture of class A, with the objects in the quarters where the lab expects them."""
    return replace(planted.ordinary_scenes(1, seed), quarters=np.arange(len(OBJECTS))[None])


def _lime(network: Network, picture: torch.Tensor, reference: torch.Tensor) -> torch.Tensor:
    slopes: torch.Tensor = attr.Lime(network).attribute(
        picture,
        baselines=reference,
        target=A,
        feature_mask=torch.tensor(lab.TILE)[None, None],
        n_samples=_LIME_SAMPLES,
        perturbations_per_eval=_LIME_SAMPLES,
    )
    return slopes[0, 0] / int(np.sum(lab.TILE == 0))


def _gradients(network: Network, picture: torch.Tensor, reference: torch.Tensor) -> torch.Tensor:
    method = attr.IntegratedGradients(network)
    shares: torch.Tensor = method.attribute(picture, reference, A, n_steps=_GRADIENT_STEPS)
    return shares[0].sum(0)


def _grad_cam(network: Network, picture: torch.Tensor) -> torch.Tensor:
    method = attr.LayerGradCam(network, network.last)
    heat = method.attribute(picture.clone().requires_grad_(), A, relu_attributions=True)
    stretched: torch.Tensor = attr.LayerAttribution.interpolate(heat, (SIDE, SIDE), "bilinear")
    return stretched[0, 0].detach()


def prepare(networks: Mapping[str, Network], seed: int) -> dict[str, Any]:
    """The lab's ``arrays`` and ``scenery``. The page's random numbers are left as they were."""
    shown = scene(seed)
    picture = shown.pictures
    tensors = {"picture": picture[0].permute(1, 2, 0)}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        for cue, network in networks.items():
            tensors |= network.state_dict(prefix=f"{cue}.")
            tensors[f"{cue}.grad-cam"] = _grad_cam(network, picture)
            for name, colour in lab.REFERENCES.items():
                reference = torch.tensor(colour)[:, None, None].expand_as(picture)
                tensors[f"{cue}.{name}.lime"] = _lime(network, picture, reference)
                tensors[f"{cue}.{name}.gradients"] = _gradients(network, picture, reference)

    arrays = {name: tensor.double().numpy() for name, tensor in tensors.items()}
    edges = [
        ndimage.generic_gradient_magnitude(plane, ndimage.sobel) for plane in picture[0].numpy()
    ]
    arrays["edges"] = np.sum(edges, axis=0, dtype=float)
    for cue in networks:
        without = shown.with_look(cue, ERASED).pictures
        arrays[f"{cue}.pixels"] = (picture != without)[0].any(0).numpy()
    scenery = {
        "picture": np.rint(255 * arrays["picture"]).astype(np.uint8),
        "references": lab.REFERENCES,
        "objects": OBJECTS,
    }
    return {"arrays": arrays, "scenery": scenery}
