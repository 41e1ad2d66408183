from pathlib import Path

import numpy as np

from xaibook.core import widget
from xaibook.core.formatting import percent, round_to_spread


def test_only_none_reads_as_none_and_only_all_as_all():
    gaps = 10 ** np.random.default_rng(0).uniform(-6, -0.4, 2000)
    for gap in gaps:
        for share in (gap, 1 - gap):
            shown = float(percent(share).removesuffix("%")) / 100
            assert 0 < shown < 1
            assert abs(shown - share) <= min(0.005, gap / 2) + 1e-12
    assert [percent(share) for share in (0, 1e-12, 1 - 1e-12, 1)] == ["0%", "0%", "100%", "100%"]
    assert [percent(1e-8), percent(1 - 1e-8)] == ["<0.0001%", ">99.9999%"]


def test_in_a_widget_too_only_none_reads_as_none_and_only_all_as_all(page):
    page.add_script_tag(path=Path(widget.__file__).with_name("controls.js"))
    shares = [0, 1e-12, 0.00004, 0.004, 0.57, 0.996, 0.9997, 1 - 1e-12, 1]
    shown = page.evaluate("shares => shares.map(share => percent(share, 0))", shares)
    assert shown == [percent(share) for share in shares]
    assert page.evaluate("[percent(0.9997), percent(0.57)]") == ["99.97%", "57.0%"]


def test_rounding_moves_a_value_by_at_most_half_its_spread():
    random = np.random.default_rng(0)
    for spread in 10 ** random.uniform(-6, 6, 500):
        value = random.normal(0, 100 * spread)
        assert abs(round_to_spread(value, spread) - value) <= spread / 2
