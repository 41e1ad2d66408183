"""Columns' names. They give a sentence its words, and say which end of a score is bad."""

import re
from collections.abc import Container, Sequence

from xaibook.core.table import Table

_UNITS = {"px": "px", "m": "m", "km": "km", "cm": "cm", "mm": "mm", "kg": "kg", "deg": "°"}
_MEASURE = (
    r"[kKMGTcmµn]?(?:m[²³23]?|g|s|l|L|Hz|V|A|Wh?|B|Pa|N|J)|h|min|sec(?:ond)?s?|(?:minute|hour|day"
    r"|week|month|year|yr|pixel|degree|mile)s?|px|deg|rad|°[CF]?|K|dB|fps|rpm|bpm|mph|kph|ft|in|lbs?"
    r"|lux|mmHg|ppm|[%$€£¥]|USD|EUR|GBP"
)
_UNIT = f"(?:{_MEASURE})(?:/(?:{_MEASURE}))?"
"""What brackets after a name may hold, to be a unit. ``speed (max)`` has none."""

_SIGNED = {"residual", "resid", "error", "err", "deviation", "bias"}
_HIGH_IS_BAD = _SIGNED | {
    *("loss", "logloss", "mse", "rmse", "mae", "ape", "mape", "smape", "nll", "brier", "crps"),
    *("wer", "cer", "perplexity", "ppl", "entropy", "crossentropy", "regret", "cost", "latency"),
    *("wrong", "incorrect", "fail", "failed", "failure", "miss", "missed", "mistake", "mismatch"),
    *("misclassified", "hallucinated", "hallucination", "false", "fp", "fn"),
}
_LOW_IS_BAD = {
    *("correct", "correctness", "accuracy", "acc", "right", "pass", "passed", "success", "ok"),
    *("hit", "match", "iou", "dice", "f1", "recall", "precision", "auc", "bleu", "rouge", "reward"),
}
_LOW_IS_BAD_ALONE = {"score", "confidence", "return"}
"""Another word can turn these round, as in ``risk_score``."""
_NEUTRAL = {"new", "old", "mean", "model", "test", "val", "final"}


def tokens(name: str) -> list[str]:
    """The words of a name, in lower case: ``imageID`` has "image" and "id"."""
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def name_and_unit(column: str) -> tuple[str, str]:
    """What a sentence calls a column, and the unit that its name gives, if any."""
    name = re.sub(r"^(meta|metadata|source|attributes)\.", "", column)
    if match := re.fullmatch(rf"(.+?) ?[(\[]({_UNIT})[)\]]", name):
        return match[1].replace("_", " "), re.sub("^deg(rees?)?$", "°", match[2])
    stem, _, last = name.rpartition("_")
    if stem and last.lower() in _UNITS:
        return stem.replace("_", " "), _UNITS[last.lower()]
    has_a_symbol = re.search("(^|_).(_|$)", name)  # "p_ai" would read badly as "p ai".
    return name if has_a_symbol else name.replace("_", " "), ""


def _singular_tokens(name: str) -> set[str]:
    return {form for token in tokens(name) for form in (token, re.sub("(?<!s)s$", "", token))}


def is_named_as_signed(score: str) -> bool:
    """Whether both of its ends are bad, if it has values on both sides of 0."""
    return bool(_singular_tokens(score) & _SIGNED)


def high_is_bad_by_name(score: str) -> bool | None:
    """None if the name does not say, or says both.

    >>> [high_is_bad_by_name(name) for name in ("val_loss", "neg_log_loss", "risk_score")]
    [True, False, None]
    """
    words = _singular_tokens(score)
    high, low = bool(words & _HIGH_IS_BAD), bool(words & _LOW_IS_BAD)
    if high != low:
        is_negated = bool(words & {"no", "not", "neg", "free", "without"})
        is_negated |= tokens(score)[0] == "negative"
        return high != is_negated
    telling = {token for token in tokens(score) if not re.fullmatch(r"v?\d+", token)} - _NEUTRAL
    return False if telling and telling <= _LOW_IS_BAD_ALONE else None


def named_columns(table: Table, texts: Sequence[str]) -> list[str]:
    """Each text is one column, or several with commas between."""
    names = []
    for text in [texts] if isinstance(texts, str) else texts:
        names += [text] if text in table else text.split(",")
    return list(dict.fromkeys(table[name.strip()].name for name in names if name.strip()))


def free_name(name: str, taken: Container[str]) -> str:
    """A name for a column of ours, which none of the user's has."""
    return free_name(f"{name}_", taken) if name in taken else name
