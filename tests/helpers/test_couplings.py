"""How strongly two groups of Taxi's features are coupled."""

import numpy as np

from helpers.vrail.runs import raw_couplings


def test_a_raw_block_is_measured_alone():
    pairs = np.zeros((19, 19))
    pairs[10:15, 15:] = -3
    assert raw_couplings(pairs).loc[lambda sizes: sizes > 0].to_dict() == {
        "passenger × destination": 3
    }
