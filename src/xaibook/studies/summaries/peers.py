"""Other slice finders. Each learns from some rows, and marks its first slice among all of them.

They get the failures as 0 or 1, and dates as numbers. What they cannot cut for themselves is cut
into tenths.
"""

import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from xaibook.core.errors import InputError
from xaibook.summaries.slices.significance import z_score

MIN_SUPPORT = 20
First = tuple[np.ndarray, list[str]]
"""A slice's rows, and the columns that it names."""


def _numeric(columns: pd.DataFrame) -> pd.DataFrame:
    days = {c: columns[c].dt.day_of_year for c in columns.select_dtypes("datetime")}
    return columns.assign(**days)


def _peer(package: str) -> Any:
    """These are no dependencies of ours, since only this study and a benchmark use them."""
    if not find_spec(package):
        raise InputError(f"This needs {package}: pip install --no-deps -r benchmarks/peers.txt")
    return import_module(package)


def error_tree(columns: pd.DataFrame, failing: np.ndarray, seen: np.ndarray) -> First:
    """A tree of depth 3 on right and wrong. Of all its nodes, that with the highest G statistic."""
    from sklearn.tree import DecisionTreeClassifier

    inputs = pd.get_dummies(_numeric(columns), prefix_sep="=", dtype="float32")
    tree = DecisionTreeClassifier(
        criterion="entropy", max_depth=3, min_samples_leaf=MIN_SUPPORT, random_state=0
    )
    paths = tree.fit(inputs[seen], failing[seen]).decision_path(inputs).toarray().astype(bool)
    counts = zip(paths[seen].sum(axis=0), failing[seen] @ paths[seen].astype(float), strict=True)
    node = int(
        np.argmax(
            [z_score(float(n), k, float(seen.sum()), float(failing[seen].sum())) for n, k in counts]
        )
    )
    above = np.flatnonzero(paths[paths[:, node].argmax(), :node])
    return paths[:, node], [inputs.columns[tree.tree_.feature[n]].partition("=")[0] for n in above]


def _remembered(covered: np.ndarray, seen: np.ndarray, data: pd.DataFrame) -> np.ndarray:
    return covered if len(data) == len(covered) else covered.compress(seen)


def subgroup(columns: pd.DataFrame, failing: np.ndarray, seen: np.ndarray) -> First:
    """pysubgroup's beam search, with the binomial quality, tails and bands, and 3 conditions."""
    ps = _peer("pysubgroup")
    data = _numeric(columns).assign(failing=failing)
    data = data.astype(dict.fromkeys(data.select_dtypes("str"), object))
    selectors = ps.create_selectors(data[seen], nbins=10, ignore=["failing"])
    selectors += ps.create_numeric_selectors(data[seen], 10, False, ignore=["failing"])
    selectors = list(dict.fromkeys(selectors))
    for selector in selectors:  # The same search, but faster.
        selector.covers = partial(_remembered, selector.covers(data), seen)
    task = ps.SubgroupDiscoveryTask(
        data[seen],
        ps.BinaryTarget("failing", True),
        selectors,
        ps.StandardQF(0.5),
        result_set_size=1,
        depth=3,
        constraints=[ps.MinSupportConstraint(MIN_SUPPORT)],
    )
    with np.errstate(invalid="ignore"):  # It divides by the size of empty subgroups.
        best = ps.BeamSearch(beam_width=5).execute(task).results[0][1]
    return np.asarray(best.covers(data)), [one.attribute_name for one in best.selectors]


def sliceline(columns: pd.DataFrame, failing: np.ndarray, seen: np.ndarray) -> First:
    """SliceLine, with 2 conditions. Its α of 0.95 favours small slices that often fail."""

    def binned(values: pd.Series) -> np.ndarray:
        many = pd.api.types.is_numeric_dtype(values) and values.nunique() > 20
        return np.asarray(
            pd.factorize(pd.qcut(values, 10, duplicates="drop") if many else values)[0] + 2
        )

    inputs = np.column_stack([binned(values) for _, values in _numeric(columns).items()])
    finder = _peer("sliceline").Slicefinder(
        alpha=0.95, k=1, max_l=2, min_sup=MIN_SUPPORT, verbose=False
    )
    with warnings.catch_warnings(action="ignore"):
        slices = finder.fit(inputs[seen], failing[seen].astype(float)).top_slices_
    if not len(slices):
        return np.zeros(len(inputs), bool), []
    used = [place for place, value in enumerate(slices[0]) if value is not None]
    return (inputs[:, used] == slices[0][used]).all(axis=1), list(columns.columns[used])


PEERS: dict[str, Callable[[pd.DataFrame, np.ndarray, np.ndarray], First]] = {
    "tree": error_tree,
    "pysubgroup": subgroup,
    "sliceline": sliceline,
}
