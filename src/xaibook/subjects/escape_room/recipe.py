"""How an agent is trained: as the paper describes it, or as the authors' code does it."""

from dataclasses import dataclass

from xaibook.core.errors import InputError, unknown
from xaibook.core.parameters import require_within

MAX_EPISODES = 200_000

QUIRKS = {
    "all rewards": "Every goal pays in every task, each time it is entered.",
    "no terminals": "The value of a final cell is added to the target, like any other's.",
    "late goals": "A goal reached on the last step counts as a failure.",
    "no mask": "Illegal moves count in the maximum. If one is the best, the move is random.",
    "cell 24": "Cell 24 allows only up and left.",
}
"""Where the authors' code differs from their paper."""


@dataclass(frozen=True)
class Recipe:
    """Q-learning, afresh for each task. The defaults are the paper's."""

    episodes: tuple[int, ...] = (10_000, 14_000, 20_000)
    """For each task."""
    epsilon: float = 0.7
    """The share of moves that are drawn at random from the legal ones. It never falls."""
    discount: float = 0.9
    hidden: int = 256
    """The network's hidden units. With 0, the learner is a table."""
    rate: float = 1e-5
    quirks: tuple[str, ...] = ()
    """Any of :data:`QUIRKS`."""

    def __post_init__(self) -> None:
        require_within(0, 1, epsilon=self.epsilon, discount=self.discount, rate=self.rate)
        require_within(0, 4096, hidden=self.hidden)
        if len(self.episodes) != 3:
            raise InputError(f"Give three counts of episodes, not {len(self.episodes)}.")
        for count in self.episodes:
            require_within(1, MAX_EPISODES, episodes=count)
        for quirk in self.quirks:
            if quirk not in QUIRKS:
                raise unknown("quirk", quirk, QUIRKS)


PRESETS = {
    "paper": Recipe(),
    "table": Recipe(hidden=0, rate=0.1),
    "authors": Recipe(episodes=(10_000, 150_000, 5_000), quirks=tuple(QUIRKS)),
}
