"""The widgets in Chromium, over file://, against what Python computes."""

import base64

import numpy as np
import pytest
from playwright.sync_api import expect

from xaibook.pruning import LastLayer, involvement
from xaibook.pruning.widgets import KernelBrowser

PICTURES = np.zeros((4, 8, 8, 3), np.uint8)


@pytest.fixture
def layer(classifier, inputs):
    return LastLayer(classifier, inputs, "5")


def test_the_browser_shows_each_kernels_coefficient(page, layer, inputs, show):
    show(KernelBrowser(layer, inputs[:4], PICTURES, list("abcd")))
    page.get_by_role("button", name="c").click()
    unchanged = involvement(layer.maps(inputs[2:3]))[0]
    assert 0 < unchanged.sum() < 16
    page.focus("[name=rank]")
    for kernel in layer.order("paper"):
        expect(page.locator("p[aria-live]")).to_contain_text(f"Kernel {kernel} ")
        expect(page.locator("p[aria-live] b")).to_have_text(f"c = {unchanged[kernel]:d}")
        page.keyboard.press("ArrowRight")
    before = page.locator("canvas").screenshot()
    page.check("[name=masked]")
    assert page.locator("canvas").screenshot() != before


def test_a_maximum_that_the_mask_barely_lowers_prints_differently(page, layer, inputs, show):
    browser = KernelBrowser(layer, inputs[:1], PICTURES[:1], ["a"])
    mask = np.array(browser.data["mask"])
    maps = np.tile(np.where(mask, 0.99991, 0.99998), layer.width).astype("<f4")
    browser.data = browser.data | {"maps": base64.b64encode(maps.tobytes()).decode()}
    show(browser)
    expect(page.locator("p[aria-live]")).to_contain_text("lowers its maximum")
    expect(page.locator("figcaption b")).to_have_text(["1.0000", "0.9999"])
