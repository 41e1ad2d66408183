from dataclasses import replace

import numpy as np
import pytest

from xaibook.studies.pruning.calibration import calibration_signs
from xaibook.subjects.signs import stored
from xaibook.subjects.signs.splits import load_data


@pytest.mark.slow
def test_a_rare_class_gets_its_share_though_no_label_is_read():
    signs, network = load_data("drawn").training, stored.load_network("drawn-0")
    common, rare = (np.flatnonzero(signs.labels == label) for label in np.unique(signs.labels)[:2])
    skewed = signs[np.concatenate([common[:140], rare[:20]])]
    chosen = calibration_signs(network, skewed, 40, seed=0)
    assert np.unique(chosen.labels, return_counts=True)[1].tolist() == [20, 20]
    unlabelled = replace(skewed, labels=np.zeros_like(skewed.labels))
    assert np.array_equal(calibration_signs(network, unlabelled, 40, seed=0).images, chosen.images)
