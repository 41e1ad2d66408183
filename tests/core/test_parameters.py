import pytest

from xaibook import InputError
from xaibook.core.parameters import parse_overrides

DEFAULTS = {"seed": 0, "rate": 0.5, "source": "auto", "fast": False, "counts": [1]}


def test_values_take_their_defaults_types():
    given = {"seed": "7", "rate": "1", "source": "007", "fast": "True", "counts": "[2, 3]"}
    values = parse_overrides(given.items(), DEFAULTS)
    assert values == {"seed": 7, "rate": 1.0, "source": "007", "fast": True, "counts": [2, 3]}
    assert isinstance(values["rate"], float)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sead", "1", "Did you mean 'seed'"),
        ("seed", "1.5", "whole number"),
        ("rate", "0,5", "such as 0.5"),
        ("rate", "nan", "such as 0.5"),
        ("fast", "perhaps", "true or false"),
        ("counts", "2, 3", "JSON"),
    ],
)
def test_bad_parameters_are_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        parse_overrides([(name, text)], DEFAULTS)
