"""What a tree sees of an observation: its numbers, a picture's colours, or the user's features."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from xaibook.agents.loading.actions import Actions
from xaibook.agents.loading.inputs import Input, colour_inputs, frame_inputs, number_inputs
from xaibook.agents.loading.pictures import ColourShares, could_be_picture
from xaibook.agents.loading.task import states
from xaibook.agents.loading.user_features import UserFeatures
from xaibook.agents.loading.watching import Watched
from xaibook.agents.settings import Settings
from xaibook.core.colours import USUAL_CLASSES
from xaibook.core.errors import InputError
from xaibook.core.features import MAX_FEATURES, Feature, Features, count_numbers
from xaibook.core.rollouts import Episode, Policy
from xaibook.core.tree import Tree, decide, features_of

_SAMPLE = 20_000
_OPENING_STEPS = 50
_MOST_COLUMNS = 2048


@dataclass(frozen=True)
class Patch:
    """One colour in one frame: its share of a region, or else its position along an ``axis``."""

    colour: str
    swatch: tuple[int, ...]
    frame: str
    """What to say after it, of any frame but the latest."""
    region: str = ""
    box: Sequence[float] = ()
    """The region's left, top, right and bottom, as shares of the frame."""
    pixels: int = 0
    """The region's area."""
    axis: str = ""


@dataclass(frozen=True, eq=False)
class Column:
    """A number that a tree may ask about. A category has one for each of its values: 1 or 0."""

    feature: Feature
    place: int
    """The feature's, among those that are read from an observation."""
    origins: tuple[Input, ...] = ()
    """The inputs that it comes from. They are unknown for the user's own features."""
    value: Any = None
    """The category that it stands for."""
    patch: Patch | None = None

    @property
    def name(self) -> str:
        if self.value is None:
            return self.feature.name
        return f"{self.feature.name} is {self.feature.categories[self.value]}"

    @property
    def source(self) -> str:
        """The Python expression for it."""
        source = self.feature.source
        return source if self.value is None else f"{source} == {self.value!r}"


@dataclass(frozen=True, eq=False)
class View:
    """From an observation to a row of ``columns``. ``inputs`` are what the agent gets."""

    columns: list[Column]
    inputs: list[Input]
    readers: list[Callable[[Any], list[Any]]]
    picture: ColourShares | None = None
    function: Callable[[Any], Any] | None = None
    """The user's features."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __call__(self, observation: Any) -> list[float]:
        values = []
        for read in self.readers:
            values += read(observation)
        return [
            values[column.place]
            if column.value is None
            else float(values[column.place] == column.value)
            for column in self.columns
        ]

    def table(self, observations: Sequence[Any]) -> np.ndarray:
        """As (observation, column)."""
        table = np.array([self(observation) for observation in observations], float)
        if not np.isfinite(table).all():
            raise InputError("The environment gave an observation that is not a finite number.")
        return table

    def without(self, hidden: Collection[Column]) -> "View":
        return replace(self, columns=[column for column in self.columns if column not in hidden])

    def origins(self, tree: Tree) -> set[Input]:
        """The inputs that a tree on these columns asks about, as far as they are known."""
        return {origin for place in features_of(tree) for origin in self.columns[place].origins}

    def driver(self, tree: Tree, actions: Actions) -> Policy:
        """A tree on these columns, at the controls."""
        return lambda observation, info: actions.action(decide(tree, self(observation)))


def sample_states(
    episodes: Sequence[Episode], count: int, random: np.random.Generator
) -> list[Any]:
    """About ``count`` observations.

    No episode gives more than its share, so that a student that gets stuck does not fill the
    sample with one state.
    """
    most = math.ceil(count / len(episodes))
    return [
        episode.observations[step]
        for episode in episodes
        for step in random.permutation(len(episode.observations))[:most]
    ]


def open_view(
    watched: Watched, settings: Settings, function: Callable[[Any], Any] | None = None
) -> View:
    """The colours, the categories and the groups of inputs are found from the first episodes.

    ``function`` gives the user's own features.
    """
    environment = watched.task.environment
    episodes = [*watched.played, *watched.at_random]
    seen = states(episodes)
    key, rest = _split_off_picture(environment.observation_space, settings)
    view = View([], [], [])
    if rest is not None and count_numbers(rest) > MAX_FEATURES:
        raise InputError(
            f"An observation has {count_numbers(rest):,} numbers that are no picture, and the "
            f"limit is {MAX_FEATURES}. Give the agent as a function of a smaller observation."
        )
    if rest is not None:
        numbers = Features(environment, settings.names, rest)
        view = _with_numbers(numbers, seen[:: len(seen) // _SAMPLE + 1])
    if rest is not environment.observation_space:
        colours = USUAL_CLASSES if settings.colours == "auto" else settings.colours
        longest = max(episodes, key=lambda episode: len(episode.rewards))
        opening = watched.task.observations(longest, _OPENING_STEPS)
        view = _with_picture(view, ColourShares(seen, opening, key, colours))
    if function is not None:
        features = UserFeatures(function, seen)
        columns = _columns(features.columns, {})
        view = replace(view, columns=columns, readers=[features], function=function)
    return view


def _split_off_picture(space: Any, settings: Settings) -> tuple[str | None, Any]:
    """The key of any picture, and the space of all else, or None if there is nothing else."""
    wants_colours = settings.colours != "auto" or count_numbers(space) > MAX_FEATURES
    parts: dict[Any, Any] = dict(space.items()) if isinstance(space, spaces.Dict) else {None: space}
    keys = [key for key, part in parts.items() if could_be_picture(part)]
    if not (wants_colours and keys):
        return None, space
    key = max(keys, key=lambda key: count_numbers(parts[key]))
    others = [(name, part) for name, part in parts.items() if name != key]
    return key, spaces.Dict(others) if others else None


def _columns(features: Sequence[Feature], origins: dict[int, tuple[Input, ...]]) -> list[Column]:
    if sum(len(feature.categories) for feature in features) > _MOST_COLUMNS:
        raise InputError(
            f"The observations have over {_MOST_COLUMNS:,} categories in all. Name fewer values "
            "for the rules to ask about, with --features module:function."
        )
    return [
        Column(feature, place, origins.get(place, ()), value)
        for place, feature in enumerate(features)
        for value in list(feature.categories) or [None]
    ]


def _with_numbers(numbers: Features, observations: Sequence[Any]) -> View:
    inputs = number_inputs(numbers, observations)
    origins: dict[int, tuple[Input, ...]] = {
        place: (origin,) for origin, places in inputs.items() for place in places
    }
    return View(_columns(numbers.columns, origins), list(inputs), [numbers])


def _with_picture(view: View, shares: ColourShares) -> View:
    colours = colour_inputs(shares)
    frames = frame_inputs(shares)
    regions = shares.regions
    measures: list[dict[str, Any]] = [
        {"region": name, "box": shares.box(region), "pixels": int(regions.areas[region])}
        for region, name in enumerate(regions.names)
    ]
    measures += [{"axis": "x"}, {"axis": "y"}]
    first_place = len({column.place for column in view.columns})
    cells = product(range(shares.layout.planes[0]), enumerate(measures), enumerate(colours))
    columns = []
    for place, (frame, (measure, where), (kind, colour)) in enumerate(cells, first_place):
        patch = Patch(colour.name, colour.swatch or (), shares.frame_name(frame), **where)
        name = f"in {patch.region}" if patch.region else patch.axis
        feature = Feature(
            f"{colour.name} {name}{patch.frame}", f"shares[{frame}, {measure}, {kind}]"
        )
        if patch.region or kind > 0:  # The commonest colour is the background, which has no place.
            origins = (colour, frames[frame]) if frames else (colour,)
            columns.append(Column(feature, place, origins, patch=patch))
    inputs = view.inputs + colours + frames
    return View(view.columns + columns, inputs, [*view.readers, shares], shares)
