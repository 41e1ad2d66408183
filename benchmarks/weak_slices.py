"""A whole ``summarize`` beside pysubgroup, and how its time grows with the table."""

import multiprocessing
import resource

from xaibook.core.workers import use_one_thread

use_one_thread()

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

from xaibook.core.timing import median_seconds  # noqa: E402
from xaibook.summaries import summarize  # noqa: E402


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
    target, quality = pysubgroup.BinaryTarget("correct", False), pysubgroup.StandardQF(0.5)
    task = pysubgroup.SubgroupDiscoveryTask(table, target, selectors, quality, 10, 3)
    pysubgroup.DFS(pysubgroup.BitSetRepresentation).execute(task)


def peak_mebibytes() -> float:
    """Of a whole process that makes the large table and summarises it."""
    with_xaibook(make(10**6))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def beside_pysubgroup() -> None:
    table = make(10**6)
    calls = {"xaibook": lambda: with_xaibook(table), "pysubgroup": lambda: with_pysubgroup(table)}
    seconds = median_seconds(calls, 3)
    for name, taken in seconds.items():
        print(f"  {name:12}{taken:8.2f} s{taken / seconds['xaibook']:8.1f}×")


def growth() -> None:
    shapes = [(10**5, 10, 0), (10**6, 10, 0), (10**5, 100, 0), (10**5, 10, 100), (10**5, 10, 1000)]
    tables = {"{:,} rows, {} columns, {:,} labels".format(*own): make(*own) for own in shapes}
    calls = {name: (lambda table=table: with_xaibook(table)) for name, table in tables.items()}
    for name, taken in median_seconds(calls, 3).items():
        print(f"  {name:42}{taken:8.2f} s")


if __name__ == "__main__":
    print("1,000,000 rows × 10 columns")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(f"  peak memory: {pool.apply(peak_mebibytes):,.0f} MiB")
    beside_pysubgroup()
    print("Ten times the rows, the columns or the labels")
    growth()
