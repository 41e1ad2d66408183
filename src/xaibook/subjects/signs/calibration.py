"""Choosing the images that a sign classifier is pruned on."""

import numpy as np
import pandas as pd
from torch import nn

from xaibook.subjects.signs.network import predict
from xaibook.subjects.signs.packs import Signs

_POOL = 4


def balanced_sample(network: nn.Module, signs: Signs, count: int, seed: int) -> Signs:
    """Images spread evenly over the network's own answers. No label is read.

    GTSRB's commonest sign has ten times the images of its rarest, and a repair protects only
    what it is shown. So we draw a larger pool, and let the answers take turns to give an image.
    """
    pool = signs.sample(_POOL * count, seed)
    answers = pd.Series(predict(network, pool.images))
    turn = answers.groupby(answers).cumcount()
    return pool[np.sort(np.argsort(turn.to_numpy(), kind="stable")[:count])]
