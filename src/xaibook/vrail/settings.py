"""Every choice in a run of VRAIL."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, get_args

from xaibook.core.errors import InputError, unknown
from xaibook.core.parameters import require_within

_KINDS: dict[type, tuple[type, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: (bool, "True or False"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults give weights of their true size. :meth:`paper` is the method as described."""

    learner: Literal["dqn", "q-learning", "sarsa"] = "dqn"
    """Or ``"q-learning"`` or ``"sarsa"``, which keep a table row for each vector of features."""
    form: Literal["linear", "quadratic"] = "linear"
    """Whether the potential Φ(x) is wᵀx or xᵀWx."""
    shaping: bool = True
    """With ``False`` the learner is the plain one. The potential is still fitted, to explain it."""

    cycles: int = 20
    """How many times the agent learns and the potential is fitted."""
    episodes: int = 100
    """In each cycle. The potential is fitted after them."""
    step_limit: int = 1000
    """An episode is cut off here, if the environment has not cut it off before."""
    discount: float = 0.99
    epsilon_decay: float = 0.995
    """The chance of a random action starts at 1, and is multiplied by this after each episode."""
    least_epsilon: float = 0.01

    hidden: int = 64
    """The width of each of the DQN's two hidden layers."""
    learning_rate: float = 0.001
    """Adam's, for the DQN."""
    batch: int = 64
    memory: int = 50_000
    """How many of the latest steps are kept."""
    refresh: int = 10
    """Episodes between copies to the DQN's target network."""
    step_size: float = 0.5
    """How far Q-learning and SARSA move a value towards its target."""

    fit_to: Literal["shaped", "unshaped"] = "unshaped"
    """The learner's own value, max Q, is about V − Φ. ``"unshaped"`` adds Φ, to make about V."""
    solver: Literal["adam", "exact"] = "exact"
    """``"adam"`` takes fifty steps from the last weights. ``"exact"`` is least squares with an
    intercept."""
    fit_on: Literal["older", "latest"] = "latest"
    """When the 10,000 values of a fit are read. ``"older"`` is the authors' way, at the
    start of the cycle for a linear fit, and over the last five cycles for a quadratic one.
    ``"latest"`` reads them just before the fit."""
    handover: bool = True
    """When Φ changes, shift the values that the learner looks ahead to by the opposite amount."""

    timeout_ends: bool = False
    """Treat a cut-off episode as if nothing could have followed."""
    zero_at_end: bool = True
    """Φ is 0 once an episode is over. Without this, shaping can change which policy is best."""
    pooled_bonus: bool = False
    """Give each step in a DQN batch the mean bonus of the batch, in place of its own."""

    def __post_init__(self) -> None:
        for name, kind in Settings.__annotations__.items():
            value = getattr(self, name)
            if get_args(kind) and value not in get_args(kind):
                raise unknown(f"{name} called", str(value), get_args(kind))
            if kind in _KINDS:
                accepted, in_words = _KINDS[kind]
                if not isinstance(value, accepted):
                    raise InputError(f"{name} is {value!r}. Give {in_words}.")
        require_within(1, 10_000, cycles=self.cycles)
        require_within(1, 4096, hidden=self.hidden, batch=self.batch)
        require_within(self.batch, 1_000_000, memory=self.memory)
        require_within(
            1, 1_000_000, episodes=self.episodes, step_limit=self.step_limit, refresh=self.refresh
        )
        require_within(
            0,
            1,
            discount=self.discount,
            epsilon_decay=self.epsilon_decay,
            least_epsilon=self.least_epsilon,
            learning_rate=self.learning_rate,
            step_size=self.step_size,
        )
        if self.pooled_bonus and self.learner != "dqn":
            raise InputError(f"pooled_bonus needs batches, and {self.learner} has none.")

    @classmethod
    def paper(cls, **changes: Any) -> "Settings":
        """The method as the paper describes it. Its weights settle at half their true size."""
        described = cls(fit_to="shaped", solver="adam", fit_on="older", handover=False)
        return replace(described, **changes)

    @classmethod
    def authors(cls, experiment: str, **changes: Any) -> "Settings":
        """What the authors' code does for ``dqn``, ``linear``, ``quadratic`` or ``transfer``."""
        linear = cls.paper(timeout_ends=True, zero_at_end=False)
        presets = {
            "dqn": replace(linear, shaping=False),
            "linear": linear,
            "quadratic": replace(linear, form="quadratic", pooled_bonus=True, discount=0.98),
            "transfer": replace(linear, pooled_bonus=True),
        }
        if experiment not in presets:
            raise unknown("experiment called", experiment, presets)
        return replace(presets[experiment], **changes)
