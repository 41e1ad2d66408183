"""The stored results are complete, and were made with today's settings and inputs."""

import pytest

from xaibook.core.results import read_provenance, stored_units
from xaibook.studies.catalogue import NAMES, find_study
from xaibook.studies.runner import is_whole


@pytest.mark.parametrize("name", NAMES)
def test_every_unit_is_stored_whole_with_todays_settings(name):
    study, folders = find_study(name), stored_units(name)
    assert folders.keys() == study.units.keys()
    for unit, folder in folders.items():
        assert is_whole(folder)
        assert read_provenance(folder)["parameters"] == {**study.settings, **study.units[unit]}


@pytest.mark.parametrize("name", NAMES)
def test_every_unit_read_todays_networks_and_data(name, real_data):
    for folder in stored_units(name).values():
        record, inputs = read_provenance(folder), find_study(name).inputs
        assert record["inputs"] == (inputs(record["parameters"]) if inputs else {})
