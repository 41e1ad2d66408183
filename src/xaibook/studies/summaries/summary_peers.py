"""``summarize`` beside other slice finders: what each recovers, and what each invents."""

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from xaibook.core.parameters import require_within
from xaibook.studies.runner import Files, Study, as_csv
from xaibook.studies.summaries.peers import PEERS
from xaibook.studies.summaries.planted import SHAPES, Planted, is_planted, planted_table
from xaibook.summaries import summarize

METHODS = ("ours", *PEERS)
_SLOW = ("pysubgroup", "sliceline")
"""These get a quarter of the tables that have no effect."""
KINDS = ("clear", "faint", "none")


def draw(kind: str, number: int, seed: int) -> tuple[Planted, str]:
    """One of a kind's tables, and its shape. About a quarter have groups; with no effect, half."""
    table_seed = seed + 10**5 * KINDS.index(kind) + number
    if kind == "none":
        return planted_table(table_seed, grouped=number % 2 == 1), "none"
    turn, place = divmod(number, len(SHAPES))
    return planted_table(table_seed, SHAPES[place], turn % 4 == 3, kind), SHAPES[place]


def recovers(method: str, planted: Planted) -> bool:
    """Whether the first slice is the planted one. A peer sees every row, and faces no test."""
    found = np.zeros(len(planted.table), bool)
    if method == "ours":
        for finding in summarize(planted.table, planted.score, top=1, graph_size=0).statements:
            found[finding.rows] = True
    else:
        found = PEERS[method](planted.table.iloc[:, :-1], planted.failing, ~found)[0]
    return is_planted(found, planted.inside)


def invents(method: str, planted: Planted) -> bool:
    """Whether it reports any column but the groups'.

    A peer has no test of its own. So it searches half of the rows, and its first slice must pass
    Fisher's exact test, at 5%, on the other half.
    """
    if method == "ours":
        findings = summarize(planted.table, planted.score, graph_size=0).statements
        return any({*finding.conditions} - {planted.group} for finding in findings)
    seen = np.arange(len(planted.table)) % 2 == 0
    found, columns = PEERS[method](planted.table.iloc[:, :-1], planted.failing, seen)
    counts = np.bincount((2 * found + planted.failing)[~seen], minlength=4).reshape(2, 2)
    return bool({*columns} - {planted.group}) and fisher_exact(counts, "greater").pvalue <= 0.05


def compute(method: str, kind: str, part: int, tables: int, seed: int) -> Files:
    """One method, on one part of a kind's tables. Every method gets the same ones."""
    require_within(1, 10_000, tables=tables)
    rows = []
    for number in range(part * tables, (part + 1) * tables):
        planted, shape = draw(kind, number, seed)
        yes = (invents if kind == "none" else recovers)(method, planted)
        facts = {"shape": shape, "rows": len(planted.table), "grouped": bool(planted.group)}
        rows.append({"method": method, "kind": kind, "table": number, **facts, "yes": int(yes)})
    return {"tables.csv": as_csv(pd.DataFrame(rows))}


STUDY = Study(
    name="summary-peers",
    description="Look for planted weak slices, beside an error tree, pysubgroup and SliceLine",
    compute=compute,
    units={
        f"{method}-{kind}-{part}": {"method": method, "kind": kind, "part": part}
        for method in METHODS
        for kind, parts in {"clear": 4, "faint": 1, "none": 4}.items()
        for part in range(1 if kind == "none" and method in _SLOW else parts)
    },
    settings={"tables": 108, "seed": 10**6},
)
