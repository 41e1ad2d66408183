"""Scoring every statement: our kernel beside fuzzylinguistics, a numpy loop and pysubgroup."""

import contextlib
import io
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd
import typer
from _shared import Tiny, in_new_process, peak_bytes, require_peers

from xaibook.core.timing import median_seconds
from xaibook.core.workers import use_one_thread
from xaibook.summaries import Vocabulary, protoforms
from xaibook.summaries.fuzzy.lattice import all_cells
from xaibook.summaries.fuzzy.measures import QUANTIFIERS
from xaibook.summaries.fuzzy.membership import Numeric

PAPERS = [4, 3, 6, 3, 6]
WIDE = [3] * 10
"""The number of words for each column: as in the paper, and in a wider table."""


def even_words(name: str, count: int) -> Numeric:
    """Trapezoids that share the range from 0 to 1, and blend over a third of each."""
    edges = [-1, *(np.arange(1, count) / count), 2]
    blur = 1 / count / 6
    words = {}
    for number, (low, high) in enumerate(pairwise(edges)):
        words[f"w{number}"] = low - blur, low + blur, high - blur, high + blur
    return Numeric(name, words)


def make(rows: int, sizes: list[int]) -> tuple[pd.DataFrame, Vocabulary]:
    random = np.random.default_rng(0)
    columns = {f"c{n}": even_words(f"c{n}", size) for n, size in enumerate(sizes)}
    table = pd.DataFrame({name: random.random(rows) for name in [*columns, "score"]})
    table["score"] *= np.where((table["c0"] < 0.3) & (table["c1"] > 0.7), 0.5, 1)
    return table, Vocabulary(columns, {"score": even_words("score", 3)})


def with_fuzzylinguistics(table: pd.DataFrame, vocabulary: Vocabulary) -> None:
    """Only its steps that score the statements: none of its sorting, formatter or files."""
    from fuzzylinguistics import FuzzyLinguisticSummaries

    peer = FuzzyLinguisticSummaries()
    names = list(vocabulary.columns)
    inputs, outputs = table[names].to_numpy(), table[["score"]].to_numpy()
    peer.add_data_category(
        "rows", True, inputs, names, [None] * len(names), outputs, ["score"], [None], "m"
    )
    for add, part in [
        (peer.add_summarizer, vocabulary.columns),
        (peer.add_qualifier, vocabulary.score),
    ]:
        for name, variable in part.items():
            words = variable.words
            add(name, name, list(words), np.array([*words.values()]), [1] * len(words))
    peer.add_quantifiers(list(QUANTIFIERS), np.array([*QUANTIFIERS.values()]), [1, 1, 1])
    peer.compute_n_attributes()
    peer.generate_statement_combinations()
    peer.evaluate_fuzzy_memberships(["m"])
    peer.evaluate_truth_and_focus_values(["m"])


def memberships(table: pd.DataFrame, vocabulary: Vocabulary) -> np.ndarray:
    """As (word, row), with one column's words after another's."""
    variables = vocabulary.columns.items()
    return np.concatenate([variable.memberships(table[name]) for name, variable in variables])


def summarizers(vocabulary: Vocabulary, depth: int) -> np.ndarray:
    """A row for each, of its words' numbers and −1 for none. The empty one is left out."""
    return all_cells([len(variable.words) for variable in vocabulary.columns.values()], depth)[1:]


def with_plain_numpy(table: pd.DataFrame, vocabulary: Vocabulary, depth: int) -> None:
    """Eq. 1 and 2 as written, for each summarizer and qualifier. The quantifiers come free."""
    words = memberships(table, vocabulary).astype(float)
    outcomes = vocabulary.score["score"].memberships(table["score"]).astype(float)
    for cell in summarizers(vocabulary, depth):
        degrees = reduce(np.minimum, (words[word] for word in cell[cell >= 0]))
        degrees.sum()
        for outcome in outcomes:
            np.minimum(degrees, outcome).sum()


def with_tuned_numpy(table: pd.DataFrame, vocabulary: Vocabulary, depth: int) -> None:
    """The same loop, in single precision and into buffers."""
    words = memberships(table, vocabulary)
    outcomes = vocabulary.score["score"].memberships(table["score"])
    degrees, both = np.empty((2, len(table)), np.float32)
    for cell in summarizers(vocabulary, depth):
        first, *others = cell[cell >= 0]
        so_far = words[first]
        for word in others:
            so_far = np.minimum(so_far, words[word], out=degrees)
        so_far.sum()
        for outcome in outcomes:
            np.minimum(so_far, outcome, out=both).sum()


def with_pysubgroup(table: pd.DataFrame, depth: int) -> None:
    """Another job: crisp conditions, one outcome, and only the best ten."""
    import pysubgroup

    data = table.assign(score=table["score"] < 1 / 3)
    selectors = pysubgroup.create_selectors(data, nbins=3, ignore=["score"])
    target = pysubgroup.BinaryTarget("score", True)
    quality = pysubgroup.StandardQF(0.5)
    task = pysubgroup.SubgroupDiscoveryTask(
        data, target, selectors, quality, result_set_size=10, depth=depth
    )
    pysubgroup.DFS(pysubgroup.BitSetRepresentation).execute(task)


def peak_mebibytes(rows: int) -> float:
    """Of a whole process that makes the large table and scores it."""
    table, vocabulary = make(rows, WIDE)
    protoforms(table, "score", vocabulary, depth=3)
    return peak_bytes() / 2**20


def compare(rows: int, sizes: list[int], depth: int, rounds: int) -> None:
    table, vocabulary = make(rows, sizes)
    calls = {
        "xaibook": lambda: protoforms(table, "score", vocabulary, depth=depth),
        "numpy loop": lambda: with_plain_numpy(table, vocabulary, depth),
        "tuned numpy loop": lambda: with_tuned_numpy(table, vocabulary, depth),
        "pysubgroup": lambda: with_pysubgroup(table, depth),
    }
    if depth == len(sizes):
        calls["fuzzylinguistics"] = lambda: with_fuzzylinguistics(table, vocabulary)
    print(f"{rows:,} × {len(sizes)}, up to {depth} conditions: {calls['xaibook']()}")
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        seconds = median_seconds(calls, rounds)
    for name, taken in seconds.items():
        print(f"  {name:18}{taken:8.3f} s{taken / seconds['xaibook']:8.1f}×")


def main(tiny: Tiny = False) -> None:
    use_one_thread()
    require_peers("pysubgroup", "fuzzylinguistics")
    rows = 1000 if tiny else 1_000_000
    print(f"{rows:,} rows, in a process of their own")
    print(f"  peak memory: {in_new_process(peak_mebibytes, rows):,.0f} MiB")
    if tiny:
        compare(rows, PAPERS[:2], depth=2, rounds=1)
    else:
        compare(23_760, PAPERS, depth=5, rounds=5)
        compare(rows, WIDE, depth=3, rounds=3)


if __name__ == "__main__":
    typer.run(main)
