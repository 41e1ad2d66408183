"""A whole ``summarize`` beside pysubgroup, how its time grows, and on texts and pictures."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from _shared import Tiny, in_new_process, peak_bytes, require_peers
from PIL import Image

from xaibook.core.timing import median_seconds
from xaibook.core.workers import use_one_thread
from xaibook.summaries import summarize


def make(rows: int, columns: int = 10, labels: int = 0) -> pd.DataFrame:
    """Columns of fractions, the last of them labels if asked, and one weak slice of two."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({f"c{n}": random.random(rows) for n in range(columns)})
    if labels:
        table[table.columns[-1]] = random.choice([f"shop {n}" for n in range(labels)], rows)
    weak = (table["c0"] < 0.3) & (table["c1"] > 0.7)
    return table.assign(correct=random.random(rows) > np.where(weak, 0.4, 0.1))


def with_xaibook(table: pd.DataFrame) -> None:
    assert summarize(table, "correct").statements[0].conditions.keys() == {"c0", "c1"}


def with_pysubgroup(table: pd.DataFrame) -> None:
    """Its search on bit sets, with three conditions and, to be quick, only three bins a column."""
    import pysubgroup

    selectors = pysubgroup.create_selectors(table, nbins=3, ignore=["correct"])
    target = pysubgroup.BinaryTarget("correct", False)
    quality = pysubgroup.StandardQF(0.5)
    task = pysubgroup.SubgroupDiscoveryTask(
        table, target, selectors, quality, result_set_size=10, depth=3
    )
    pysubgroup.DFS(pysubgroup.BitSetRepresentation).execute(task)


def peak_mebibytes(rows: int) -> float:
    """Of a whole process that makes the large table and summarises it."""
    with_xaibook(make(rows))
    return peak_bytes() / 2**20


def beside_pysubgroup(rows: int, rounds: int) -> None:
    table = make(rows)
    calls = {"xaibook": lambda: with_xaibook(table), "pysubgroup": lambda: with_pysubgroup(table)}
    seconds = median_seconds(calls, rounds)
    for name, taken in seconds.items():
        print(f"  {name:12}{taken:8.2f} s{taken / seconds['xaibook']:8.1f}×")


def growth(rows: int, rounds: int) -> None:
    """From a table of so many rows and ten columns."""
    many_labels = rows // 100
    shapes = [
        (rows, 10, 0),
        (10 * rows, 10, 0),
        (rows, 100, 0),
        (rows, 10, many_labels // 10),
        (rows, 10, many_labels),
    ]
    calls = {}
    for shape in shapes:
        name = "{:,} rows, {} columns, {:,} labels".format(*shape)
        calls[name] = partial(with_xaibook, make(*shape))
    for name, taken in median_seconds(calls, rounds).items():
        print(f"  {name:42}{taken:8.2f} s")


def write_texts(folder: Path, rows: int) -> tuple[list[str], str]:
    """Of 5 to 60 made-up words, of which one is a weak spot. Gives the options, and its column."""
    random = np.random.default_rng(0)
    ranks = [random.zipf(1.2, length) % 50_000 for length in random.integers(5, 61, rows)]
    texts = [" ".join(f"w{rank}" for rank in text) + "." for text in ranks]
    weak = np.array([20 in text for text in ranks])
    works = random.random(rows) > np.where(weak, 0.4, 0.1)
    pd.DataFrame({"text": texts, "correct": works}).to_csv(folder / "t.csv", index=False)
    return [], "text"


def write_pictures(folder: Path, rows: int) -> tuple[list[str], str]:
    """JPEG files of 500 × 375, of which the dark ones are a weak spot."""
    random = np.random.default_rng(0)
    light = random.uniform(0.2, 1, rows)
    for number in range(rows):
        coarse = (light[number] * random.integers(256, size=(48, 64, 3))).astype(np.uint8)
        Image.fromarray(coarse).resize((500, 375)).save(folder / f"{number}.jpg")
    works = random.random(rows) > np.where(light < 0.4, 0.6, 0.1)
    files = [f"{number}.jpg" for number in range(rows)]
    pd.DataFrame({"file": files, "correct": works}).to_csv(folder / "t.csv", index=False)
    return ["--images", str(folder)], "picture"


def run_command(folder: Path, options: list[str], column: str) -> None:
    command = ["xaibook", "summarize", str(folder / "t.csv"), "--score", "correct", "--json"]
    printed = subprocess.check_output([sys.executable, "-m", *command, *options])
    [found] = json.loads(printed)["statements"][0]["conditions"]
    assert found.startswith(column)


def the_command(texts: int, pictures: int, rounds: int) -> None:
    """From the process's start to its JSON. It measures the pictures on every core."""
    for noun, write, rows in [
        ("texts", write_texts, texts),
        ("pictures", write_pictures, pictures),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            call = partial(run_command, Path(folder), *write(Path(folder), rows))
            [taken] = median_seconds({noun: call}, rounds).values()
        print(f"  {f'{rows:,} {noun}':42}{taken:8.2f} s")


def main(tiny: Tiny = False) -> None:
    use_one_thread()
    require_peers("pysubgroup")
    rows = 30_000 if tiny else 1_000_000
    rounds = 1 if tiny else 3
    print(f"{rows:,} rows × 10 columns")
    print(f"  peak memory: {in_new_process(peak_mebibytes, rows):,.0f} MiB")
    beside_pysubgroup(rows, rounds)
    print("Ten times the rows, the columns or the labels")
    growth(rows // 10, rounds)
    print("The whole command")
    the_command(rows // 10, rows // 100, rounds)


if __name__ == "__main__":
    typer.run(main)
