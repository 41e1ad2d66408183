"""Every choice that :func:`xaibook.agents.explain` leaves to its user."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

from xaibook.core.colours import MAX_CLASSES, PIXELS
from xaibook.core.errors import unknown
from xaibook.core.parameters import require_within

MAX_LEAVES = 256
_SEEDS_A_RUN = 100_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The report's ``settings`` says what was chosen for each ``"auto"``.

    >>> Settings(leaves=8).episodes
    'auto'
    """

    # What the agent is.
    normalization: str | PathLike[str] | None = None
    """A saved ``VecNormalize``, or ``"none"``. By default the environment's or the model's own, or
    the file beside the zip."""
    frame_stack: int | Literal["auto"] = "auto"
    """How many observations the agent sees at once, as ``VecFrameStack`` joins them. By default
    what the environment or the RL Zoo's ``config.yml`` says, or else 1."""
    pixels: str = "auto"
    """Whether an ONNX file or a torch module takes pixels as ``"0-1"`` or as ``"0-255"``. By
    default what its graph shows, or else the one with which it clearly plays better."""
    onnx_inputs: Sequence[str] | None = None
    """For a ``Dict``, the key that each of an ONNX file's inputs takes, in the file's order."""

    # What the rules may ask about.
    names: Sequence[str] | None = None
    """One for each number in an observation. Gymnasium's own tasks have theirs."""
    actions: Sequence[str] | None = None
    """A name for each discrete action, or for each part of any other."""
    features: Callable[[Any], Any] | str | None = None
    """A function, or ``"module:function"``, from an observation to a dict of named values. The
    rules ask about these, and a text is a category. The agent still sees the observation."""
    colours: int | Literal["auto"] = "auto"
    """The most colour classes to find in a picture. By default 6, and a picture of up to 512
    numbers is read as plain numbers."""
    unread_below: float = 0.005
    """An input is kept from the tree if spoiling it changes a smaller share of the agent's actions
    than this, and costs no return. With 0, none is."""

    # The search, and its test.
    leaves: int = 32
    """The most rules to try."""
    success: Any = None
    """``"survive"``, ``"finish"``, ``"reward"``, ``"is_success"``, a return to reach, or a function
    of an episode's last ``(observation, reward, terminated, info)``. By default the task's own."""
    episodes: int | Literal["auto"] = "auto"
    """How many choose the rules. As many others test them. By default enough for 30,000 steps, but
    from 40 to 3,000. With pictures, enough for 2,000 steps, but from 40 to 200."""
    seed: int = 0
    """Decides every episode's start, and the search."""

    pictures: bool = False
    """Have the environment draw the widget's replay. That happens in a process of its own, so a
    crash there costs only the pictures. An agent that sees has its own frames in any case."""

    def __post_init__(self) -> None:
        require_within(1, MAX_LEAVES, leaves=self.leaves)
        require_within(0, 10_000, seed=self.seed)
        require_within(0, 0.1, unread_below=self.unread_below)
        if self.episodes != "auto":
            require_within(10, 20_000, episodes=self.episodes)
        if self.frame_stack != "auto":
            require_within(1, 64, frame_stack=self.frame_stack)
        if self.colours != "auto":
            require_within(2, MAX_CLASSES, colours=self.colours)
        if self.pixels not in PIXELS:
            raise unknown("range of pixels", self.pixels, PIXELS)

    @property
    def choosing_seeds(self) -> range:
        """Those of the episodes that choose the rules."""
        first = self.seed * _SEEDS_A_RUN
        return range(first, first + _SEEDS_A_RUN // 2)

    @property
    def testing_seeds(self) -> range:
        """Those of the episodes that test the rules."""
        return range(self.choosing_seeds.stop, (self.seed + 1) * _SEEDS_A_RUN)
