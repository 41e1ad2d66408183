"""Choosing the images that a sign classifier is pruned on."""

from torch import nn

from xaibook.pruning import balanced_sample
from xaibook.subjects.signs.network import prepare
from xaibook.subjects.signs.packs import Signs

_POOL = 4


def calibration_signs(network: nn.Module, signs: Signs, count: int, seed: int) -> Signs:
    """A balanced sample, since GTSRB's commonest sign has ten times the images of its rarest."""
    pool = signs.sample(_POOL * count, seed)
    return pool[balanced_sample(network, prepare(pool.images), min(count, len(pool)))]
