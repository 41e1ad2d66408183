"""Numbers as a reader sees them. Every report and page rounds by these rules."""

import math

_ROUNDING_ERROR = 1e-9
_LEAST_SHOWN = 1e-6


def decimals_for(spread: float, figures: int = 1) -> int:
    """The decimal places that show ``spread`` to so many significant figures.

    >>> decimals_for(0.02), decimals_for(0.02, figures=3), decimals_for(500)
    (2, 4, -2)
    """
    return figures - 1 - math.floor(math.log10(spread))


def round_to_spread(value: float, spread: float, figures: int = 1) -> float:
    """``value``, with only the digits that matter among numbers that differ by ``spread``.

    >>> round_to_spread(3.14159, 0.02), round_to_spread(1234, 500, figures=2)
    (3.14, 1230.0)
    """
    return round(float(value), decimals_for(spread, figures)) + 0.0  # Adding 0.0 makes -0.0 plain.


def number(value: float, scale: float = 0) -> str:
    """With about three figures of the larger of ``value`` and ``scale``.

    >>> number(-1234.56), number(0.0456, scale=1)
    ('-1,235', '0.05')
    """
    size = max(abs(value), abs(scale))
    if size >= 100:
        decimals = 0
    elif size >= 10:
        decimals = 1
    elif size >= 0.1:
        decimals = 2
    else:
        decimals = 4
    return f"{value:z,.{decimals}f}"


def percent(share: float, figures: int = 1) -> str:
    """A share in per cent. Only none reads 0%, and only all reads 100%.

    It has whole per cents, or else the decimals that show its distance from the nearer of those
    two ends to so many significant ``figures``.

    >>> percent(0.57), percent(0.004), percent(0.9997), percent(1)
    ('57%', '0.4%', '99.97%', '100%')
    >>> percent(0.57, figures=2), percent(0.0043, figures=2)
    ('57%', '0.43%')
    """
    distance = min(abs(share), abs(1 - share))
    if not distance > _ROUNDING_ERROR:
        return f"{share:z.0%}"
    if distance < _LEAST_SHOWN and 0 < share < 1:
        return "<0.0001%" if share < 0.5 else ">99.9999%"
    rounded_distance = float(f"{100 * distance:.{figures}g}")  # So that 0.99% reads 1%, not 1.0%.
    decimals = max(0, decimals_for(rounded_distance, figures))
    return f"{share:.{decimals}%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "row"), counted(0, "leaf", "leaves")
    ('1 row', '1,200 rows', '0 leaves')
    """
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"
