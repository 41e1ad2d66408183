"""The box round a COCO mask, for results that have no boxes of their own."""

from typing import Any

import numpy as np


def _run_lengths(text: str) -> list[int]:
    """Undo COCO's compression: five bits a character, each run less the last but one."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(letter) - 48 for letter in text):
        if not 0 <= code < 64 or shift > 50:
            raise ValueError("the mask's counts are not COCO's compressed run lengths")
        value |= (code & 31) << shift
        shift += 5
        if not code & 32:  # The run's last character.
            if code & 16:  # Its sign.
                value -= 1 << shift
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def mask_box(mask: Any) -> tuple[float, ...]:
    """Left, top, width and height, from polygons or from run lengths down the columns.

    >>> mask_box({"size": [4, 4], "counts": [5, 2, 2, 2, 5]})
    (1.0, 1.0, 2.0, 2.0)
    """
    try:
        if isinstance(mask, dict):
            height, counts = int(mask["size"][0]), mask["counts"]
            runs = np.array(_run_lengths(counts) if isinstance(counts, str) else counts, np.int64)
            ends, lengths = runs.cumsum()[1::2], runs[1::2]
            x, y = np.divmod([(ends - lengths)[lengths > 0], ends[lengths > 0] - 1], max(height, 1))
            y = np.array([0, height - 1]) if (x[0] < x[1]).any() else y  # A run that wraps round.
            pixel = 1
        else:
            x, y = np.hstack([[], *mask]).astype(float).reshape(-1, 2).T
            pixel = 0
    except (KeyError, IndexError, TypeError, OverflowError) as error:
        raise ValueError("a mask must be polygons, or have a size and counts") from error
    if not x.size:
        return 0.0, 0.0, 0.0, 0.0
    return tuple(map(float, (x.min(), y.min(), np.ptp(x) + pixel, np.ptp(y) + pixel)))
