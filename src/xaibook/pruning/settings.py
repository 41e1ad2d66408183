"""Every choice in pruning a network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from xaibook.core.errors import InputError, unknown

_LEAST_WHOLE = {"multiple_of": 1, "distill_steps": 0, "batch_size": 2, "seed": 0}
_WORDS = {
    "task": ("auto", "classification", "regression", "unknown"),
    "quantization": ("auto", "static", "dynamic"),
}
_MOST_MINUTES = 24 * 60


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Give ``keep_macs`` or ``min_agreement``. The report says what each ``"auto"`` chose."""

    keep_macs: float | None = None
    """The share of multiply-accumulates to keep, at most. It is above 0, and up to 1."""
    min_agreement: float | None = None
    """In its place, cut as far as keeps this much agreement with the original."""
    compare: Sequence[float] = ()
    """Other shares of the MACs, to try and to show in the result's ``curve``."""
    multiple_of: int | str = "auto"
    """A narrowed layer keeps a multiple of this many channels. ``"auto"`` is 8, which a processor
    takes at once, or 1 if the layers are too narrow for that to come near the budget."""
    task: str = "auto"
    """``"classification"`` is judged by the top class, ``"regression"`` by the explained variance,
    and ``"unknown"`` by both. ``"auto"`` goes by labels, class names and the outputs."""
    seed: int = 0
    """Chooses the held-out inputs, the sampled positions and the batches for distilling."""

    late_weight: float | str = "auto"
    """How many times more a cut counts in the last layer than in the first. A CNN's late channels
    serve particular classes, and look idle if the inputs lack those. So ``"auto"`` is its number of
    classes over the number that the inputs show, up to 3. For any other model it is 1."""
    importance: bool = True
    """Whether the repair weighs each value's error by the size of the output's gradient."""
    shrinkage: bool = True
    """Whether a layer's repair goes only as far as lowers its error on the validation set."""

    distill_steps: int | str = "auto"
    """Gradient steps towards the original. ``"auto"`` is 16 epochs, up to 1,500 steps, for a model
    of up to 20 million MACs, which takes under a minute. For a larger one it is none."""
    distill: float | None = None
    """In their place, as many steps as fit in so many minutes. The report gives their number."""
    learning_rate: float | str = "auto"
    """Adam's, as a share of each tensor's root mean square. ``"auto"`` is 0.01 for such a small
    model, and 0.0003 for a larger one, in whose wide layers the steps add up."""
    batch_size: int = 32

    candidates: bool = True
    """Whether to measure the original and the pruned model in ONNX Runtime, in float and int8."""
    quantization: str = "auto"
    """``"auto"`` is ``"static"`` if convolutions do most of the MACs, and else ``"dynamic"``."""
    ship_agreement: float = 0.9
    """A candidate is recommended only with this much agreement, or ``min_agreement`` if given."""
    ship_loss: float = 0.01
    """Nor may it lose more accuracy than this, unless chance could explain the whole loss."""

    def __post_init__(self) -> None:
        shares = [(name, getattr(self, name)) for name in ("keep_macs", "min_agreement")]
        shares += [(name, getattr(self, name)) for name in ("ship_agreement", "ship_loss")]
        shares += [("compare", share) for share in self.compare]
        if self.learning_rate != "auto":
            shares.append(("learning_rate", self.learning_rate))
        for name, share in shares:
            if share is not None and not (isinstance(share, Real) and 0 < float(share) <= 1):
                raise InputError(
                    f"{name} is {share!r}. Give a share above 0 and up to 1, like 0.7."
                )
        for name, least in _LEAST_WHOLE.items():
            value = getattr(self, name)
            is_default = value == getattr(Settings, name)
            if not is_default and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(f"{name} is {value!r}. Give a whole number, {least} or more.")
        weight = self.late_weight
        if weight != "auto" and not (isinstance(weight, Real) and 0 < float(weight) < math.inf):
            raise InputError(f"late_weight is {weight!r}. Give a number above 0; 1 turns it off.")
        for name, words in _WORDS.items():
            if getattr(self, name) not in words:
                raise unknown(name, str(getattr(self, name)), words)
        if self.keep_macs and self.min_agreement:
            raise InputError("Give either keep_macs or min_agreement, and not both.")
        if self.distill is not None and self.distill_steps != "auto":
            raise InputError("Give either distill, in minutes, or distill_steps, and not both.")
        if not (isinstance(self.distill or 0, Real) and 0 <= (self.distill or 0) <= _MOST_MINUTES):
            raise InputError(f"distill is {self.distill!r}. Give 0 to {_MOST_MINUTES:,} minutes.")

    def changed(self, **choices: Any) -> "Settings":
        """A copy with these choices. A new goal, or a new budget for distilling, ends the old."""
        names = [field.name for field in fields(self)]
        if misspelt := sorted(choices.keys() - names):
            raise unknown("setting", misspelt[0], names)
        for pair in (("keep_macs", "min_agreement"), ("distill", "distill_steps")):
            if choices.keys() & pair:
                choices = {name: getattr(Settings, name) for name in pair} | choices
        return replace(self, **choices)
