import numpy as np
import pytest

from xaibook import InputError
from xaibook.subjects.signs.splits import load_data


@pytest.mark.slow
def test_without_data_the_drawn_signs_stand_in():
    data = load_data()
    assert data.source == "drawn"
    assert len(set(data.training.labels)) >= 10
    assert set(data.training.labels) == set(data.validation.labels) == set(data.test.labels)
    tracks = [set(part.tracks) for part in (data.training, data.validation, data.test)]
    assert len(set.union(*tracks)) == sum(map(len, tracks))


@pytest.mark.slow
def test_drawn_signs_vary_too_much_for_a_nearest_neighbour():
    from sklearn.neighbors import KNeighborsClassifier

    data = load_data("drawn")
    known, new = (s.images.reshape(len(s), -1) / 255 for s in (data.training, data.test))
    nearest = KNeighborsClassifier(1).fit(known, data.training.labels)
    assert nearest.score(new, data.test.labels) < 0.8


def test_asking_for_photographs_that_are_not_here_says_how_to_get_them():
    with pytest.raises(InputError, match="xaibook data fetch gtsrb"):
        load_data("gtsrb")


def test_gtsrb_has_its_official_sizes_and_is_split_by_track(real_data):
    data = load_data()
    training, validation, test = (
        part[part.labels < 43] for part in (data.training, data.validation, data.test)
    )
    assert (len(training) + len(validation), len(test)) == (39_209, 12_630)
    assert not set(training.tracks) & set(validation.tracks)
    assert np.unique(data.validation.labels).tolist() == list(range(45))
