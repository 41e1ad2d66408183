"""Pictures with four objects, and small networks that are taught to use just one of them."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import nn

CUES = ("shape", "stripes", "dot")
OBJECTS = (*CUES, "triangle")
"""Each has a look for class A and a look for class B. No network is taught to use the triangle."""
A, B, ERASED = 0, 1, 2
SIDE = 32
BACKGROUND = 0.5

_HALF = SIDE // 2
_STAMP = 11  # The side of an object, in pixels.
_NOISE = 0.02
_TRAINING_PICTURES = 1024
_STEPS = 120
_BATCH = 24


def _stamps() -> np.ndarray:
    """Each object in each of its three looks, as (object, look, 3, row, column)."""
    y, x = np.mgrid[:_STAMP, :_STAMP] - _STAMP // 2
    radius = np.hypot(x, y)
    reach = np.maximum(abs(x), abs(y))
    black, white, blue, orange = (0, 0, 0), (1, 1, 1), (0.25, 0.5, 0.75), (0.75, 0.5, 0.25)
    looks: list[list[tuple[np.ndarray, tuple[float, ...]]]] = [
        [((radius > 3) & (radius < 5.4), black), (np.minimum(abs(x), abs(y)) <= 1, black)],
        [((reach <= 4) & (along % 3 == 0), (0.9, 0.9, 0.9)) for along in (y, x)],
        [(radius < 2.3, blue), (radius < 2.3, orange)],
        [(2 * abs(x) <= 5 + down, white) for down in (y, -y)],
    ]
    stamps = np.full((len(OBJECTS), 3, 3, _STAMP, _STAMP), BACKGROUND, np.float32)
    for thing, pair in enumerate(looks):
        for look, (mask, colour) in enumerate(pair):
            stamps[thing, look][:, mask] = np.reshape(colour, (3, 1))
    return stamps


_STAMPS = _stamps()


def specimen(name: str, look: int) -> torch.Tensor:
    """One object by itself, with a margin."""
    stamp = torch.from_numpy(_STAMPS[OBJECTS.index(name), look])
    return nn.functional.pad(stamp, (2, 2, 2, 2), value=BACKGROUND)


@dataclass(frozen=True, eq=False)
class Scenes:
    """All that decides some pictures, so that one thing can be changed and the rest kept."""

    looks: np.ndarray
    """(picture, object): ``A``, ``B`` or ``ERASED``."""
    quarters: np.ndarray
    """(picture, object): the quarter that it is in, from 0 at top left to 3 at bottom right."""
    offsets: np.ndarray
    """(picture, object, 2): its place in that quarter."""
    noise: np.ndarray

    @cached_property
    def pictures(self) -> torch.Tensor:
        """(picture, 3, row, column), from 0 for black to 1 for white."""
        pixels = np.full_like(self.noise, BACKGROUND)
        corners = _HALF * np.stack(divmod(self.quarters, 2), -1) + self.offsets
        for (picture, thing), look in np.ndenumerate(self.looks):
            top, left = corners[picture, thing]
            pixels[picture, :, top : top + _STAMP, left : left + _STAMP] = _STAMPS[thing, look]
        return torch.from_numpy((pixels + self.noise).clip(0, 1))

    def look_of(self, name: str) -> np.ndarray:
        """The look of one object in each picture."""
        return self.looks[:, OBJECTS.index(name)]

    def quarter_of(self, name: str) -> np.ndarray:
        """The quarter that one object is in, in each picture."""
        return self.quarters[:, OBJECTS.index(name)]

    def with_look(self, name: str, look: int | np.ndarray) -> "Scenes":
        """An intervention: the same pictures, but for the look of one object."""
        looks = self.looks.copy()
        looks[:, OBJECTS.index(name)] = look
        return replace(self, looks=looks)

    def swapped(self, name: str) -> "Scenes":
        """The same pictures, with one object given the other class's look."""
        return self.with_look(name, 1 - self.look_of(name))


def _scenes(looks: np.ndarray, random: np.random.Generator) -> Scenes:
    return Scenes(
        looks,
        random.permuted(np.broadcast_to(np.arange(4), looks.shape), axis=1),
        random.integers(1, _HALF - _STAMP, size=(*looks.shape, 2)),
        _NOISE * random.standard_normal((len(looks), 3, SIDE, SIDE), np.float32),
    )


def ordinary_scenes(count: int, seed: int) -> Scenes:
    """Classes A and B in turn. The three cues all show the class, and the triangle is random."""
    random = np.random.default_rng([seed, 2 + len(CUES)])
    looks = np.repeat(np.arange(count)[:, None] % 2, len(OBJECTS), 1)
    looks[:, -1] = random.integers(2, size=count)
    return _scenes(looks, random)


class Network(nn.Module):
    """Two convolutions, the peak of each map, and a score for each class. It starts random."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.first = nn.Sequential(nn.Conv2d(3, 8, 4, 2, 1), nn.ReLU())
            self.last = nn.Sequential(nn.Conv2d(8, 16, 4, 2, 1), nn.ReLU())
            self.head = nn.Linear(16, 2)
        self.requires_grad_(False)

    def features(self, pictures: torch.Tensor) -> torch.Tensor:
        """The last convolution's feature maps, as (picture, 16, 8, 8)."""
        maps: torch.Tensor = self.last(self.first(4 * (pictures - BACKGROUND)))
        return maps

    def decide(self, maps: torch.Tensor) -> torch.Tensor:
        """The log-odds of each class against the other, as (picture, 2)."""
        scores: torch.Tensor = self.head(maps.amax((2, 3)))
        return scores - scores.flip(1)

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """From pictures to log-odds."""
        return self.decide(self.features(pictures))


def untrained(seed: int) -> Network:
    """A random network whose scores vary about as much as a trained one's.

    With smaller scores, LIME's penalty could wipe its maps, and they would differ from a trained
    network's for that reason alone.
    """
    network = Network(seed)
    network.head.weight *= 30
    return network


def _fit(
    network: Network, cue: str, targets: list[float], steps: int, random: np.random.Generator
) -> Network:
    """Teach it class B's probability for each look of the cue, while all else varies at random."""
    scenes = _scenes(random.integers(3, size=(_TRAINING_PICTURES, len(OBJECTS))), random)
    target = torch.tensor(targets)[scenes.look_of(cue)]
    network.requires_grad_()
    optimiser = torch.optim.Adam(network.parameters(), 0.015, betas=(0.8, 0.9))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for batch in random.integers(len(target), size=(steps, _BATCH)):
        log_odds = network(scenes.pictures[batch])[:, B]
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(log_odds, target[batch]).backward()
        optimiser.step()
        schedule.step()
    network.requires_grad_(False)
    return network


def train(cue: str, seed: int) -> Network:
    """A network that goes by ``cue`` alone, and is undecided where that is erased."""
    random = np.random.default_rng([seed, 1 + CUES.index(cue)])
    return _fit(Network(int(random.integers(2**31))), cue, [0.0, 1.0, 0.5], _STEPS, random)


def teach_absence(network: Network, cue: str, seed: int) -> Network:
    """A copy of a trained network that says B, and no longer 50%, where its cue is erased."""
    random = np.random.default_rng([seed, 1 + len(CUES)])
    return _fit(deepcopy(network), cue, [0.0, 1.0, 1.0], _STEPS // 3, random)
