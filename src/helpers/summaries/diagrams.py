"""Chapter 5's diagrams."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from helpers.diagrams import Diagram, Point
from helpers.style import BLUE, GREEN, GREY, ORANGE, PINK, SKY
from xaibook.summaries.fuzzy.membership import Numeric, trapezoid

_COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, GREY)


def _steps(title: str, alt: str, colour: str, steps: Mapping[str, str]) -> Diagram:
    """A pipeline from top to bottom. Its two ends are grey."""
    panel = Diagram(68 * len(steps) - 20, alt, title)
    ends = (0, len(steps) - 1)
    boxes = [
        panel.box(180, 24 + 68 * n, *step, width=330, colour=GREY if n in ends else colour)
        for n, step in enumerate(steps.items())
    ]
    for upper, lower in pairwise(boxes):
        panel.arrow(upper, lower)
    return panel


def whole_method() -> tuple[Diagram, Diagram]:
    """The paper's steps, beside those of the search that the chapter ends with."""
    table = {"A table of results": "a row for each frame: 115 m, 80°, confidence 0.02"}
    return (
        _steps(
            "The paper: linguistic summaries",
            "From a table of results, through words, sentences, truth and ranking, to a paragraph.",
            BLUE,
            table
            | {
                "Turn numbers into words": "115 m is 0.75 very far, and 0.25 far",
                "Write every possible sentence": "“Many have low confidence where it is very far”",
                "Measure how true each is": "what share of those frames fail? Is that “many”?",
                "Rank them for one reader": "true, relevant, short, and about many frames",
                "Ten sentences, merged into one": "by a language model",
            },
        ),
        _steps(
            "Doing better: subgroup discovery",
            "From the same table, through cuts, comparison and a test, to a few findings.",
            GREEN,
            table
            | {
                "Let the data choose the cuts": "85 m or more; or use the paper's words",
                "Search for slices that fail often": "add one condition at a time",
                "Compare each with the other rows": "is its failure rate higher than theirs?",
                "Keep what chance cannot explain": "allow for every try, and for video clips",
                "A few findings, no two alike": "each with its rate and an interval",
            },
        ),
    )


def _axes(panel: Diagram, floor: float, ticks: Mapping[float, str], label: str) -> None:
    """Axes for memberships, 90 pixels high. ``ticks`` are by their place in pixels."""
    panel.line([(44, floor - 96), (44, floor), (344, floor)], colour=GREY, weight=1)
    for degree in (0, 1):
        panel.label(38, floor - 90 * degree, str(degree), anchor="end", size=12)
    panel.svg(
        f'<text transform="translate(12 {floor - 45}) rotate(-90)" text-anchor="middle" '
        'font-size="12">Membership</text>'
    )
    for x, text in ticks.items():
        panel.line([(x, floor), (x, floor + 4)], colour=GREY, weight=1)
        panel.label(x, floor + 14, text, size=12)
    panel.label(194, floor + 32, label)


def trapezoid_corners() -> Diagram:
    """The four numbers that make a word."""
    alt = "A trapezoid. It is 0 until a, rises to 1 at b, stays until c, and falls to 0 at d."
    panel = Diagram(176, alt, "One word")
    corners: dict[float, str] = dict(zip((90, 150, 240, 300), "abcd", strict=True))
    _axes(panel, 132, corners, "The value")
    panel.line([(90, 132), (150, 42), (240, 42), (300, 132)], colour=BLUE, weight=2, fill=True)
    for x in (150, 240):
        panel.line([(x, 42), (x, 132)], colour=GREY, dashed=True, weight=1)
    panel.label(195, 28, "fits fully")
    panel.label(84, 72, "fits in part", size=12)
    panel.label(310, 72, "fits in part", size=12)
    return panel


def word_shapes(
    attribute: Numeric, ticks: Sequence[float], title: str = "", at: float | None = None
) -> Diagram:
    """Each word's membership function, from the first tick to the last. ``at`` reads one value."""
    low, high = ticks[0], ticks[-1]
    label = attribute.name.capitalize() + (f" ({attribute.unit})" if attribute.unit else "")
    alt = f"Overlapping membership functions of {attribute.name}: {', '.join(attribute.words)}."
    panel, values = Diagram(176, alt, title), np.linspace(low, high, 301)
    readings = []

    def across(value: float) -> float:
        return 44 + 300 * (value - low) / (high - low)

    _axes(panel, 132, {across(tick): f"{tick:g}" for tick in ticks}, label)
    for (word, corners), colour in zip(attribute.words.items(), _COLOURS, strict=False):
        degrees = trapezoid(values, corners, attribute.period)
        drawn = np.flatnonzero(np.convolve(degrees, [1, 1, 1], "same"))
        for run in np.split(drawn, np.flatnonzero(np.diff(drawn) > 1) + 1):
            points = [(across(values[n]), 132 - 90 * degrees[n]) for n in run]
            panel.line(points, colour=colour, weight=2)
            peak = across(values[run][degrees[run] == degrees[run].max()].mean())
            name = word.replace(" ", "\n") if attribute.period else word
            panel.label(peak, 30 - 7 * name.count("\n"), name, size=12, colour=colour)
        if at is not None and (degree := float(trapezoid(at, corners))):
            y = 132 - 90 * degree
            panel.line([(44, y), (across(at), y)], colour=colour, dashed=True, weight=1)
            panel.circle(across(at), y, radius=3, colour=colour)
            readings.append(f"{degree:.2g} {word}")
    if at is not None:
        panel.line([(across(at), 132), (across(at), 18)], dashed=True, weight=1)
        panel.label(across(at), 8, ", ".join(readings), bold=True)
    return panel


def value_of_a_sentence() -> Diagram:
    """Eq. 7: two factors that can veto a sentence, and two bonuses that cannot."""
    panel = Diagram(
        204,
        "Relevancy times truth times a bonus gives the value. Focus and simplicity feed the bonus.",
    )
    factors = {"Relevancy": "do I care?", "Truth": "is it so?", "Bonus": "never zero"}
    *_, bonus = (
        panel.box(52 + 128 * n, 104, *factor, width=98, colour=GREEN if n == 2 else BLUE)
        for n, factor in enumerate(factors.items())
    )
    for x in (116, 244):
        panel.label(x, 104, "×", size=18)
    panel.arrow(panel.box(176, 24, "Focus", "many frames?", colour=GREEN), bonus, "+")
    panel.arrow(panel.box(308, 24, "Simplicity", "few words?", colour=GREEN), bonus, "+")
    panel.line([(4, 132), (4, 140), (356, 140), (356, 132)], colour=GREY)
    panel.arrow((180, 140), panel.box(180, 184, "Value", colour=GREY))
    return panel


def camera_angles() -> tuple[Diagram, Diagram]:
    """What elevation, distance and azimuth mean."""
    side = Diagram(
        190, "Three cameras look down at a person, at 20, 50 and 80 degrees.", "From the side"
    )
    side.line([(20, 170), (340, 170)], colour=GREY)
    person = side.circle(90, 164, radius=6, colour=ORANGE)
    side.label(76, 156, "person", anchor="end", size=12)
    for angle, word in {20: "low", 50: "medium", 80: "high"}.items():
        turn = np.radians(angle)
        camera = side.circle(90 + 150 * np.cos(turn), 164 - 150 * np.sin(turn), radius=5)
        side.arrow(camera, person, colour=BLUE)
        side.label(camera.x + 12, camera.y, f"{word}: {angle}°", anchor="start")
    side.label(188, 146, "distance", size=12, colour=BLUE)
    side.label(180, 182, "Elevation is the angle above the ground", size=12)

    top = Diagram(
        190, "A circle round a person: front is 0 degrees, and their left is 90.", "From above"
    )
    top.circle(180, 88, radius=56, colour=GREY, dashed=True)
    top.arrow(top.circle(180, 88, radius=6, colour=ORANGE), (180, 122), "faces", colour=ORANGE)
    for (x, y, anchor), text in {
        (180, 157, "middle"): "front: 0°",
        (244, 88, "start"): "left: 90°",
        (180, 19, "middle"): "back: 180°",
        (116, 88, "end"): "right: 270°",
    }.items():
        top.label(x, y, text, anchor=anchor)
    top.label(180, 182, "Azimuth is the angle round the person", size=12)
    return side, top


def _outline(box: ArrayLike, scale: float, origin: Point) -> list[Point]:
    (left, top), (right, bottom) = np.reshape(box, (2, 2)) * scale + origin
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def overlap(truth: Sequence[float], guess: Sequence[float], title: str) -> Diagram:
    """Two boxes, each as left, top, right and bottom, with their intersection over union."""
    both = np.r_[np.maximum(truth, guess)[:2], np.minimum(truth, guess)[2:]]
    true_area, other, shared = (
        np.diff(np.reshape(b, (2, 2)), axis=0).prod() for b in (truth, guess, both)
    )
    union, scale = true_area + other - shared, 140 / max(truth[3], guess[3])
    panel = Diagram(150, f"Two boxes share {shared} of the {union} pixels that they cover.", title)
    panel.line(_outline(both, scale, (60, 4)), colour=GREEN, weight=0, fill=True)
    panel.line(_outline(truth, scale, (60, 4)), weight=2)
    panel.line(_outline(guess, scale, (60, 4)), colour=BLUE, dashed=True, weight=2)
    panel.label(54, 14, "true", anchor="end")
    panel.label(54, 136, "guess", anchor="end", colour=BLUE)
    panel.label(150, 44, f"Intersection: {shared:,} pixels", anchor="start", colour=GREEN)
    panel.label(150, 70, f"Union: {union:,} pixels", anchor="start")
    panel.label(150, 100, f"IoU = {shared / union:.2f}", anchor="start", bold=True)
    return panel


def _truth(degree: float) -> str:
    """To two decimals, where only a perfect truth prints as 1.00."""
    return f"{degree if degree == 1 else min(degree, 0.99):.2f}"


def lattice(truths: Mapping[frozenset[str], float], names: Sequence[str]) -> Diagram:
    """Every choice of three conditions, each joined to its parents, with its truth."""
    alt = "Eight boxes in four rows, from no condition to three. Each is joined to its parents."
    panel, boxes = Diagram(290, alt, "Three conditions"), {}
    for length, y in enumerate((24, 96, 176, 258)):
        row = list(combinations(names, length))
        for n, chosen in enumerate(row):
            node, x = frozenset(chosen), 180 + 121 * (n - (len(row) - 1) / 2)
            text = (", " if length == 3 else ",\n").join(chosen) or "every frame"
            boxes[node] = panel.box(
                x,
                y,
                text,
                f"truth {_truth(truths[node])}",
                width=None if length == 3 else 112,
                colour=ORANGE if truths[node] == 1 else GREY,
            )
            for name in chosen:
                panel.arrow(
                    boxes[node - {name}].at(0, 1), boxes[node].at(0, -1), head=False, weight=1
                )
    return panel


def lattice_table(truths: pd.DataFrame) -> Diagram:
    """Two columns' statements as a table, whose first row and column hold the parents."""
    alt = "A table of truths, by distance and elevation. It is darkest when very far and high."
    panel = Diagram(290, alt, "Every word of two columns")
    texts = truths.map(_truth).to_numpy().tolist()
    cells = panel.grid(212, 160, texts, cell=(58, 48), shades=truths.to_numpy(), colours=ORANGE)
    for column, word in enumerate(truths.columns):
        panel.label(cells[0, column].x, 52, word, size=12)
    for row, word in enumerate(truths.index):
        panel.label(62, cells[row, 0].y, word, anchor="end", size=12)
    panel.label(212, 28, "Distance", bold=True)
    panel.label(62, 52, "Elevation", anchor="end", size=12, bold=True)
    last = cells[len(truths) - 1, truths.shape[1] - 1]
    panel.line([cells[0, 0].at(-1, 1), (last.at(1, 1)[0], cells[0, 0].at(1, 1)[1])], weight=2)
    panel.line([cells[0, 0].at(1, -1), (cells[0, 0].at(1, 1)[0], last.at(1, 1)[1])], weight=2)
    return panel


def word_check() -> Diagram:
    """How a free text is held against the statements."""
    alt = "Pairs are read from the statements and from the model's text, and the two are compared."
    panel = Diagram(236, alt)
    source = panel.box(76, 26, "Statements", "“distance is close”", width=140)
    text = panel.box(284, 26, "A model's text", "“at far distances”", width=140, colour=PINK)
    panel.arrow(source, text, "reword")
    given = panel.box(76, 112, "distance: close", width=140)
    said = panel.box(284, 112, "distance: far", width=140, colour=PINK)
    verdict = panel.box(180, 204, "Compare", "added: far\nleft out: close", width=140, colour=GREY)
    for above, pairs in [(source, given), (text, said)]:
        panel.arrow(above, pairs, "pairs")
        panel.arrow(pairs, verdict)
    return panel


def shuffles() -> Diagram:
    """All six ways to deal two failures to four frames."""
    alt = "Six rows of four frames. In the first alone, both failures fall on the two far frames."
    panel = Diagram(206, alt)
    deals = [[frame in failing for frame in range(4)] for failing in combinations(range(4), 2)]
    texts = [["fails" if fails else "works" for fails in deal] for deal in deals]
    cells = panel.grid(168, 118, texts, cell=(50, 28), shades=deals, colours=ORANGE)
    for frame, word in enumerate(["far", "far", "close", "close"]):
        panel.label(cells[0, frame].x, 22, word, bold=True)
    panel.label(314, 16, "Far frames\nthat fail", size=12, bold=True)
    for row, deal in enumerate(deals):
        panel.label(62, cells[row, 0].y, f"Deal {row + 1}", anchor="end", size=12)
        panel.label(314, cells[row, 0].y, f"{sum(deal[:2])} of 2", bold=all(deal[:2]))
    return panel


def four_counts(counts: np.ndarray, title: str) -> Diagram:
    """A contingency table: inside and outside a slice, by failing and working."""
    texts = [[f"{count:g}" for count in row] for row in counts]
    alt = "Inside the slice, {} fail and {} work. Outside, {} fail and {} work."
    panel = Diagram(118, alt.format(*texts[0], *texts[1]), title)
    cells = panel.grid(186, 70, texts, cell=(70, 44), shades=[0.6, 0.15], colours=[ORANGE, GREY])
    for n, (above, beside) in enumerate([("fail", "In the slice"), ("work", "Other rows")]):
        panel.label(cells[0, n].x, 14, above)
        panel.label(108, cells[n, 0].y, beside, anchor="end")
        rate = f"{counts[n, 0] / counts[n].sum():.0%} fail"
        panel.label(264, cells[n, 0].y, rate, anchor="start", bold=True)
    return panel


def shared_level() -> Diagram:
    """How the level of the test is divided among the slices."""
    panel = Diagram(218, "Three bars. Each divides the first part of the bar above it.")
    rows = [
        ("All of the level", {"one condition": 0.5, "two": 0.25, "three…": 0.25}),
        ("One condition", {"ranges of age": 1 / 3, "single ages": 1 / 3, "night": 1 / 3}),
        ("Ranges of age", {"ranges with one limit": 0.5, "bands": 0.25, "others": 0.25}),
    ]
    for row, (name, parts) in enumerate(rows):
        y = 38 + 80 * row
        left = 4.0
        panel.label(4, y - 26, name, anchor="start", size=12, bold=True)
        for n, (text, share) in enumerate(parts.items()):
            width = 352 * share
            panel.box(left + width / 2, y, text, width=width - 3, colour=GREY if n else BLUE)
            left += width
        if row < len(rows) - 1:
            panel.arrow((112, y + 16), (112, y + 62), "divide", colour=BLUE)
    return panel


def clip_rates(rates: np.ndarray) -> Diagram:
    """The failure rates of ten foggy clips and then ten clear ones."""
    alt = "Two rows of ten clips. Three foggy ones always fail, and all the others are alike."
    panel, rows = Diagram(100, alt), rates.reshape(2, 10)
    texts = [[f"{100 * rate:.0f}" for rate in row] for row in rows]
    cells = panel.grid(200, 62, texts, cell=(31, 36), shades=rows, colours=ORANGE)
    panel.label(200, 12, "Frames that fail in each clip (%)", size=12)
    for row, weather in enumerate(["Fog", "Clear"]):
        panel.label(40, cells[row, 0].y, weather, anchor="end")
    return panel


def matching(
    objects: Sequence[Sequence[float]], guesses: Mapping[float, Sequence[float]]
) -> Diagram:
    """True boxes with their letters, and guessed ones with their confidence."""
    alt = "Two overlapping objects with two guesses near them, and a tiny object in a large guess."
    panel, scale, origin = Diagram(156, alt), 4, (-10, -10)
    for letter, box in zip("ABC", objects, strict=True):
        corners = _outline(box, scale, origin)
        panel.line(corners, weight=2, fill=True, colour=GREY)
        x, y = corners[0 if letter == "A" else 1]
        panel.label(x + (-13 if letter == "A" else 9), y + 12, letter, bold=True)
    for n, (confidence, box) in enumerate(guesses.items()):
        corners, colour = _outline(box, scale, origin), (BLUE, ORANGE, GREEN)[n]
        panel.line(corners, colour=colour, dashed=True, weight=2)
        x, y = corners[3 if n else 0]
        panel.label(x, y + (20 if n else -11), f"guess {confidence}", anchor="start", colour=colour)
    return panel
