"""The paper's method, against its own figures, its authors' package and plain code."""

import itertools
import math

import networkx
import numpy as np
import pandas as pd
import pytest

from xaibook import InputError
from xaibook.subjects.drone.grid import VOCABULARY
from xaibook.summaries import Vocabulary, protoforms
from xaibook.summaries.fuzzy import measures
from xaibook.summaries.fuzzy.lattice import all_cells, encode
from xaibook.summaries.fuzzy.membership import Categorical, Numeric, trapezoid
from xaibook.summaries.fuzzy.sigma_count import plain_sigma_counts, sigma_counts
from xaibook.summaries.graph import count_cells

# V, truth, focus and simplicity, from Table 4 of Alvey and others (2023).
TABLE_4 = [
    (0.340, 0.782, 0.080, 0.6),
    (0.334, 0.732, 0.131, 0.6),
    (0.312, 0.756, 0.029, 0.6),
    (0.311, 0.576, 0.128, 0.8),
    (0.307, 0.952, 0.018, 0.4),
    (0.299, 0.522, 0.203, 0.8),
    (0.294, 0.701, 0.047, 0.6),
    (0.292, 0.674, 0.078, 0.6),
    (0.291, 0.670, 0.079, 0.6),
    (0.289, 0.514, 0.178, 0.8),
]
THIRDS = {"low": (0, 0, 0.2, 0.4), "mid": (0.2, 0.4, 0.6, 0.8), "high": (0.6, 0.8, 1, 1)}


def uniform(columns, rows=400):
    random = np.random.default_rng(1)
    table = pd.DataFrame({name: random.random(rows) for name in columns})
    table["score"] = (table[columns[0]] * 0.6 + 0.4 * random.random(rows)) ** 2
    words = {name: Numeric(name, THIRDS) for name in columns}
    return table, Vocabulary(words, {"score": Numeric("score", THIRDS)})


def test_equation_7_gives_table_4_with_weights_of_3_and_not_of_1():
    published, *qualities = np.array(TABLE_4).T
    assert measures.value(1, *qualities, 3, 3) == pytest.approx(published, abs=0.001)
    assert (abs(measures.value(1, *qualities, 1, 1) - published) > 0.04).all()


def test_the_papers_counts_of_statements():
    assert len(protoforms(uniform("abc")[0], "score", uniform("abc")[1])) == 576
    assert 4 * 4 * len(all_cells([4] * 5)) == 50_000


@pytest.mark.parametrize("seed", range(30))
def test_the_cells_are_the_cartesian_product_and_the_kernel_sums_them(seed):
    random = np.random.default_rng(seed)
    sizes, depth = random.integers(1, 5, random.integers(1, 6)).tolist(), random.integers(1, 7)
    cells = all_cells(sizes, depth)
    product = itertools.product(*(range(size + 1) for size in sizes))
    expected = [codes for codes in product if np.count_nonzero(codes) <= depth]
    assert sorted(map(tuple, encode(cells, sizes).tolist())) == expected
    assert count_cells(sizes, depth) == len(expected)

    rows = random.choice([1, 7, 300])
    memberships = random.normal(0, 1, (sum(sizes), rows)).clip(0, 1).astype("f4")
    memberships[:, -1] = 1  # A row that fits every word fills the kernel's lists.
    outcomes = random.normal(0.5, 1, (random.integers(1, 6), rows)).clip(0, 1).astype("f4")
    arguments = memberships, outcomes, sizes, depth
    for fast, plain in zip(sigma_counts(*arguments), plain_sigma_counts(*arguments), strict=True):
        np.testing.assert_allclose(fast, plain, rtol=1e-12)


def test_truth_and_focus_agree_with_fuzzylinguistics():
    from fuzzylinguistics import FuzzyLinguisticSummaries

    table, vocabulary = uniform("abc")
    peer, corners = FuzzyLinguisticSummaries(), np.array([*THIRDS.values()])
    inputs, outputs = table[[*"abc"]].to_numpy(), table[["score"]].to_numpy()
    peer.add_data_category("rows", True, inputs, [*"abc"], [None] * 3, outputs, ["s"], [None], "m")
    for name in "abc":
        peer.add_summarizer(name, name, [*THIRDS], corners, [1, 1, 1])
    peer.add_qualifier("s", "s", [*THIRDS], corners, [1, 1, 1])
    quantifiers = measures.QUANTIFIERS
    peer.add_quantifiers([*quantifiers], np.array([*quantifiers.values()]), [1, 1, 1])
    peer.compute_n_attributes()
    peer.generate_statement_combinations()
    peer.evaluate_fuzzy_memberships(["m"])
    peer.evaluate_truth_and_focus_values(["m"])

    ranked = protoforms(table, "score", vocabulary).rank(top=None)
    assert len(ranked) == 576
    for row in ranked.itertuples():
        codes = [[None, *THIRDS].index(row.conditions.get(name)) - 1 for name in "abc"]
        place = peer.summarizer_statement_indices.encode(codes)
        at = 0, [*quantifiers].index(row.quantifier), 1 + [*THIRDS].index(row.qualifier), place
        assert row.truth == pytest.approx(peer.truth_vals[at], abs=1e-5)
        assert row.focus == pytest.approx(peer.focus_vals[at], abs=1e-5)


def test_memberships_by_hand():
    values = [-1, 0, 1, 2, 3, 4.5, 6, math.nan, math.inf]
    assert trapezoid(values, (0, 2, 3, 6)).tolist() == [0, 0, 0.5, 1, 1, 0.5, 0, 0, 0]
    assert trapezoid(values, (3, 3, math.inf, math.inf)).tolist() == [0, 0, 0, 0, 1, 1, 1, 0, 1]
    compass = trapezoid([355, 5, 335, -25, 745, 180, math.nan], (-40, -10, 10, 40), 360)
    assert compass.tolist() == [1, 1, 0.5, 0.5, 0.5, 0, 0]
    wet = Categorical("weather", {"wet": ("rain", "snow"), "dry": ("sun",)})
    labels = pd.Series(["Rain", "snow", "sun", None, "hail"])
    assert wet.memberships(labels).tolist() == [[1, 1, 0, 0, 0], [0, 0, 1, 0, 0]]


@pytest.mark.parametrize("period", [None, 12])
def test_a_columns_memberships_are_the_plain_trapezoids(period):
    random = np.random.default_rng(0)
    words = {str(n): tuple(np.sort(random.integers(-4, 5, 4))) for n in range(200)}
    if not period:
        words |= {"low": (-math.inf, -math.inf, 0, 2), "high": (1, 1, math.inf, math.inf)}
    values = [*random.normal(0, 6, 200), *range(-6, 7), math.nan, math.inf, -math.inf]
    plain = np.array([trapezoid(values, corners, period) for corners in words.values()], "f4")
    np.testing.assert_array_equal(Numeric("x", words, period=period).memberships(values), plain)


def test_the_drones_words_share_every_value_between_them():
    vocabulary = Vocabulary.load(VOCABULARY)
    for attribute in [*vocabulary.columns.values(), *vocabulary.score.values()]:
        values = np.concatenate([np.linspace(0, 1, 50), np.linspace(-400, 400, 1601)])
        np.testing.assert_allclose(attribute.memberships(values).sum(axis=0), 1, atol=1e-6)


def test_every_measure_by_hand():
    table = pd.DataFrame({"a": [0, 0, 0.3, 1], "b": [0, 1, 1, 1], "score": [0, 0.3, 0, 1]})
    vocabulary, wishes = uniform("ab")[1], ("many", {"low": 0.8, "mid": 0, "high": 0})

    def measured(focus):
        ranked = protoforms(table, "score", vocabulary, focus=focus).rank(
            *wishes, {"a": {"low": 0.5}}, focus_weight=2, top=None
        )
        return ranked[ranked["conditions"] == {"a": "low"}].iloc[0]

    row = measured("coverage")  # μP = 1, 1, ½, 0 and μR = 1, ½, 1, 0.
    assert row["text"] == "Many rows have low score where a is low."
    assert row[["support", "rate", "truth", "focus"]].tolist() == pytest.approx(
        [2.5, 0.8, 0.6, 0.375]
    )
    assert row["value"] == pytest.approx(0.5 * 0.6 * (1 + 2 * 0.375 + 0.5) / 4)
    assert measured("equation")["focus"] == 0.25


def test_ties_go_to_more_support():
    table, vocabulary = uniform("abc")
    ranked = protoforms(table, "score", vocabulary).rank(
        "many", "low", focus_weight=0, simplicity_weight=0
    )
    tied = ranked.query("value == 1")
    assert len(tied) > 5
    assert tied["support"].is_monotonic_decreasing


def test_networkx_reads_the_graph(tmp_path):
    table, vocabulary = uniform("abc")
    statements = protoforms(table, "score", vocabulary)
    ranked = statements.rank("many", "low", top=None)
    statements.save_gexf(ranked, tmp_path / "all.gexf")
    graph = networkx.read_gexf(tmp_path / "all.gexf")
    assert (len(graph), graph.number_of_edges()) == (64, 9 + 2 * 27 + 3 * 27)
    assert networkx.dag_longest_path_length(graph) == 3
    values = {node["label"]: node["value"] for node in graph.nodes.values()}
    assert values == pytest.approx(dict(zip(ranked["text"], ranked["value"], strict=True)))


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"quantifier": "manny"}, "Did you mean 'many'"),
        ({"relevancy": {"z": "low"}}, "no column 'z'"),
        ({"relevancy": {"a": {"low": 2}}}, "low is 2"),
        ({"focus_weight": -1}, "focus_weight is -1"),
    ],
)
def test_a_wrong_wish_is_named(wishes, message):
    table, vocabulary = uniform("ab")
    with pytest.raises(InputError, match=message):
        protoforms(table, "score", vocabulary).rank(**wishes)
