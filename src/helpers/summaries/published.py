"""What Alvey, Anderson, Keller and Buck (2023) print: figures and facts, not their sentences."""

import numpy as np
import pandas as pd

TABLE_3 = pd.DataFrame(
    {
        "value": 1.0,
        "truth": 1.0,
        "focus": [0.002, 0.002, 0.002, 0.014, 0.004, 0.005, 0.005, 0.005, 0.004, 0.002],
        "simplicity": [0.2, 0, 0, 0.2, 0, 0, 0, 0, 0, 0],
    }
)
"""The measures of User A's ten statements."""
TABLE_4 = pd.DataFrame(
    {
        "value": [0.34, 0.334, 0.312, 0.311, 0.307, 0.299, 0.294, 0.292, 0.291, 0.289],
        "truth": [0.782, 0.732, 0.756, 0.576, 0.952, 0.522, 0.701, 0.674, 0.67, 0.514],
        "focus": [0.08, 0.131, 0.029, 0.128, 0.018, 0.203, 0.047, 0.078, 0.079, 0.178],
        "simplicity": [0.6, 0.6, 0.6, 0.8, 0.4, 0.8, 0.6, 0.6, 0.6, 0.8],
    }
)
"""The measures of User B's."""
ONE_FRAME = pd.DataFrame({"truth": [1.0], "focus": [1 / 10_000], "simplicity": [0.8]})
"""The case that section 2.2 gives for focus: one condition, met by one frame in 10,000."""

_COLUMNS = ("distance", "camera_elevation", "camera_azimuth", "sun_elevation", "sun_azimuth")
_WORDS = {
    "A": [
        ("close", "", "front right", "high", "front right"),
        ("close", "medium", "right", "low", "right"),
        ("close", "medium", "right", "low", "front right"),
        ("close", "medium", "right", "medium", ""),
        ("close", "medium", "right", "medium", "front left"),
        ("close", "medium", "right", "medium", "left"),
        ("close", "medium", "right", "medium", "back"),
        ("close", "medium", "right", "medium", "right"),
        ("close", "medium", "right", "medium", "front right"),
        ("close", "medium", "right", "low", "back"),
    ],
    "B": [
        ("far", "low", "", "", ""),
        ("far", "medium", "", "", ""),
        ("", "low", "front left", "", ""),
        ("", "low", "", "", ""),
        ("far", "low", "front left", "", ""),
        ("", "medium", "", "", ""),
        ("", "medium", "front left", "", ""),
        ("", "medium", "back", "", ""),
        ("", "medium", "left", "", ""),
        ("far", "", "", "", ""),
    ],
}
STATEMENTS = {
    user: [{c: word for c, word in zip(_COLUMNS, row, strict=True) if word} for row in rows]
    for user, rows in _WORDS.items()
}
"""The conditions in Tables 3 and 4. The paper's object azimuth is our camera azimuth."""
QUALIFIERS = {"A": "low", "B": "high"}

GPT4_SAYS = {
    "A": {
        ("confidence", "low"),
        ("distance", "close"),
        ("camera_elevation", "medium"),
        ("camera_azimuth", "right"),
    },
    "B": {
        ("confidence", "high"),
        ("distance", "far"),
        ("camera_elevation", "low"),
        ("camera_elevation", "medium"),
        ("camera_azimuth", "front left"),
        ("camera_azimuth", "back"),
        ("camera_azimuth", "left"),
    },
}
"""Each column and word that GPT-4's two texts in section 3.4 pair. Model-labelled."""
GPT4_PARAPHRASED = {
    "A": "Low confidence is common where distance is close. The angles of the camera and the sun "
    "vary. In most cases, camera elevation is medium and object azimuth is right.",
    "B": "High confidence comes where distance is far and camera elevation is low or medium. It "
    "also comes where object azimuth is front left, back or left.",
}
"""Our own wording of those texts, with the same pairs."""


def gpt4_audit(user: str) -> tuple[int, int]:
    """How many pairs GPT-4's text adds to the statements, and leaves out of the broadest ones."""
    listed = [
        {("confidence", QUALIFIERS[user]), *statement.items()} for statement in STATEMENTS[user]
    ]
    broadest = [statement for statement in listed if not any(other < statement for other in listed)]
    said = GPT4_SAYS[user]
    return len(said.difference(*listed)), len(set().union(*broadest) - said)


def value(rows: pd.DataFrame, focus_weight: float, simplicity_weight: float) -> np.ndarray:
    """Eq. 7 for statements that are fully relevant, from their printed measures."""
    bonus = 1 + focus_weight * rows["focus"] + simplicity_weight * rows["simplicity"]
    return np.asarray(rows["truth"] * bonus / (1 + focus_weight + simplicity_weight))


def table_4_error(weight: float) -> float:
    """The most by which Eq. 7, with both weights at this, misses a value of Table 4."""
    return float(np.abs(value(TABLE_4, weight, weight) - TABLE_4["value"]).max())
