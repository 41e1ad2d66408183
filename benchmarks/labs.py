"""How soon the built book's labs answer in Chromium, beside the same function in CPython.

Build the book, then run ``python benchmarks/labs.py``. ``docs/benchmarks.md`` has the figures.
"""

import shutil
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import typer
from _shared import Tiny, skip
from playwright.sync_api import Locator, sync_playwright

from helpers.labs import Data, Lab
from helpers.labs.running import compute
from helpers.success import lab as escape_lab
from xaibook.book.runtime import copy_runtime, installed_files, meta_tag
from xaibook.core.report.sections import as_page

TIME_A_CHANGE = """async (root, controls) => {
  const start = performance.now();
  root.state.request(controls);
  while (root.ariaBusy === "true") await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""
FRAMES_A_SECOND = """async (root) => {
  [...root.querySelectorAll("button")].find((button) => button.textContent === "Reset").click();
  while (root.ariaBusy === "true") await new Promise((resolve) => setTimeout(resolve));
  let frames = 0;
  for (const start = performance.now(); performance.now() - start < 1000; frames++) {
    await new Promise(requestAnimationFrame);
  }
  return frames;
}"""


def slider_moves(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The opening controls, with each slider in turn moved by one step."""
    moves = []
    for name, control in data["controls"].items():
        if control["kind"] == "Slider":
            value = data["opening"][name]
            step = (
                control["step"] if value + control["step"] <= control["high"] else -control["step"]
            )
            moves.append(data["opening"] | {name: round(value + step, 9)})
    return moves


def in_both(root: Locator, data: dict[str, Any], changes: list[dict[str, Any]]) -> str:
    """The median and the longest time in the page, and the ratio of the totals to CPython's."""
    if not changes:
        return "none"
    in_page = [root.evaluate(TIME_A_CHANGE, controls) for controls in changes]
    start = time.perf_counter()
    for controls in changes:
        compute(data["module"], data["arrays"], controls)
    ratio = sum(in_page) / (1000 * (time.perf_counter() - start))
    return f"{median(in_page):.0f} ms, at most {max(in_page):.0f} ({ratio:.1f} times CPython's)"


def tab_megabytes() -> float:
    processes = psutil.Process().children(recursive=True)
    tabs = [process for process in processes if "--type=renderer" in " ".join(process.cmdline())]
    return max(tab.memory_info().rss for tab in tabs) / 1e6


def measure(path: Path, chromium: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri(), wait_until="commit")
        root = page.locator("[data-lab]")
        root.locator(".xl-predict .xw-chip").first.click()
        page.wait_for_selector("[data-lab][aria-busy=false]", timeout=120_000)
        first = time.perf_counter() - start

        data = root.evaluate("root => root.state.data")
        data["arrays"] = Data.unpacked(data["arrays"])
        predictions = [prediction["controls"] for prediction in data["predictions"]]
        compute(data["module"], data["arrays"], predictions[0])  # As the page has.
        print(f"{data['name']}: first answer {first:.1f} s after opening the page")
        print(f"  a prediction: {in_both(root, data, [data['opening'], *predictions[1:]])}")
        print(f"  a slider: {in_both(root, data, slider_moves(data))}")
        frames = root.evaluate(FRAMES_A_SECOND)
        print(f"  {frames} frames a second while it plays; {tab_megabytes():.0f} MB in the tab")


def main(book: Path = Path("_build/html"), tiny: Tiny = False) -> None:
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium or not installed_files():
        skip("This needs Chromium on the path, and the browser's Python: run `make book`.")
    if tiny:
        with TemporaryDirectory() as scratch:
            page = Path(scratch, "lab.html")
            tag = meta_tag(copy_runtime(page.parent), "")
            page.write_text(as_page("Lab", [tag, Lab(escape_lab).html()]), "utf-8")
            measure(page, chromium)
        return
    pages = sorted(book.resolve().glob("notebooks/*/*.html"))
    with_labs = [page for page in pages if '"predictions":' in page.read_text("utf-8")]
    if not with_labs:
        skip(f"{book} has no labs: run `make book`.")
    for page in with_labs:
        measure(page, chromium)


if __name__ == "__main__":
    typer.run(main)
