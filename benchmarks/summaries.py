"""Scoring every statement: our kernel beside fuzzylinguistics, a numpy loop and pysubgroup."""

import contextlib
import io
import multiprocessing
import resource
from functools import reduce
from itertools import pairwise

from xaibook.core.workers import use_one_thread

use_one_thread()

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402

from xaibook.core.timing import median_seconds  # noqa: E402
from xaibook.summaries import Vocabulary, protoforms  # noqa: E402
from xaibook.summaries.fuzzy.lattice import all_cells  # noqa: E402
from xaibook.summaries.fuzzy.measures import QUANTIFIERS  # noqa: E402
from xaibook.summaries.fuzzy.membership import Numeric  # noqa: E402


def even_words(name: str, count: int) -> Numeric:
    """Trapezoids that share the range from 0 to 1, and blend over a third of each."""
    edges = [-1, *(np.arange(1, count) / count), 2]
    blur = 1 / count / 6
    corners = pairwise(edges)
    return Numeric(
        name,
        {f"w{n}": (a - blur, a + blur, b - blur, b + blur) for n, (a, b) in enumerate(corners)},
    )


def make(rows: int, sizes: list[int]) -> tuple[pd.DataFrame, Vocabulary]:
    random = np.random.default_rng(0)
    columns = {f"c{n}": even_words(f"c{n}", size) for n, size in enumerate(sizes)}
    table = pd.DataFrame({name: random.random(rows) for name in [*columns, "score"]})
    table["score"] *= np.where((table["c0"] < 0.3) & (table["c1"] > 0.7), 0.5, 1)
    return table, Vocabulary(columns, {"score": even_words("score", 3)})


def with_fuzzylinguistics(table: pd.DataFrame, vocabulary: Vocabulary) -> None:
    """Only its steps that score the statements: none of its sorting, formatter or files."""
    from fuzzylinguistics import FuzzyLinguisticSummaries

    peer, names = FuzzyLinguisticSummaries(), list(vocabulary.columns)
    inputs, outputs = table[names].to_numpy(), table[["score"]].to_numpy()
    peer.add_data_category(
        "rows", True, inputs, names, [None] * len(names), outputs, ["score"], [None], "m"
    )
    for add, part in [
        (peer.add_summarizer, vocabulary.columns),
        (peer.add_qualifier, vocabulary.score),
    ]:
        for name, own in part.items():
            add(name, name, list(own.words), np.array([*own.words.values()]), [1] * len(own.words))
    peer.add_quantifiers(list(QUANTIFIERS), np.array([*QUANTIFIERS.values()]), [1, 1, 1])
    peer.compute_n_attributes()
    peer.generate_statement_combinations()
    peer.evaluate_fuzzy_memberships(["m"])
    peer.evaluate_truth_and_focus_values(["m"])


def with_plain_numpy(table: pd.DataFrame, vocabulary: Vocabulary, depth: int) -> None:
    """Eq. 1 and 2 as written, for each summarizer and qualifier. The quantifiers come free."""
    words = np.concatenate(
        [own.memberships(table[c]) for c, own in vocabulary.columns.items()], dtype=float
    )
    outcomes = vocabulary.score["score"].memberships(table["score"]).astype(float)
    for cell in all_cells([len(own.words) for own in vocabulary.columns.values()], depth)[1:]:
        degrees = reduce(np.minimum, (words[word] for word in cell[cell >= 0]))
        degrees.sum()
        for outcome in outcomes:
            np.minimum(degrees, outcome).sum()


def with_tuned_numpy(table: pd.DataFrame, vocabulary: Vocabulary, depth: int) -> None:
    """The same loop, in single precision and into buffers."""
    words = np.concatenate([own.memberships(table[c]) for c, own in vocabulary.columns.items()])
    outcomes = vocabulary.score["score"].memberships(table["score"])
    degrees, both = np.empty((2, len(table)), np.float32)
    for cell in all_cells([len(own.words) for own in vocabulary.columns.values()], depth)[1:]:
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
    target, quality = pysubgroup.BinaryTarget("score", True), pysubgroup.StandardQF(0.5)
    task = pysubgroup.SubgroupDiscoveryTask(data, target, selectors, quality, 10, depth)
    pysubgroup.DFS(pysubgroup.BitSetRepresentation).execute(task)


def peak_mebibytes() -> float:
    """Of a whole process that makes the large table and scores it."""
    table, vocabulary = make(10**6, [3] * 10)
    protoforms(table, "score", vocabulary, depth=3)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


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


if __name__ == "__main__":
    print("A million rows, in a process of their own")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(f"  peak memory: {pool.apply(peak_mebibytes):,.0f} MiB")
    compare(23_760, [4, 3, 6, 3, 6], depth=5, rounds=5)
    compare(10**6, [3] * 10, depth=3, rounds=3)
