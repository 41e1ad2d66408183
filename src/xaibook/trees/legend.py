"""The names of a recording's classes and actions, and the colours of the classes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from xaibook.core.errors import InputError

FORMAT = 1
MAX_CLASSES = 64
AUTHORS_CLASSES = {
    "sky": (0, 0, 0),
    "ground": (0, 96, 107),
    "platform": (107, 0, 4),
    "collectible": (18, 0, 107),
}

Classes = Mapping[str, Sequence[int]]
Actions = Mapping[str, Sequence[str]]
_Level = Annotated[int, Field(ge=0, le=255)]


class _Branch(BaseModel):
    name: str
    actions: list[str]


class Legend(BaseModel):
    """The content of ``recording.json``."""

    model_config = ConfigDict(extra="forbid")

    format: int = FORMAT
    classes: dict[str, tuple[_Level, _Level, _Level]] = Field(
        default=AUTHORS_CLASSES, min_length=1, max_length=MAX_CLASSES
    )
    branches: list[_Branch] = []
    """A list, since their order matters and tools may sort the keys of an object."""

    @classmethod
    def checked(cls, origin: object, fields: Any) -> Self:
        """A legend from these fields, or a message that begins with where they came from."""
        version = fields.get("format") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise InputError(f"{origin} has format {version}. Upgrade xaibook to read it.")
        try:
            legend = cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{origin}: {'.'.join(map(str, first['loc'])) or 'the whole'} is wrong "
                f'({first["msg"]}). Write classes as {{"wall": [255, 0, 0]}}, '
                'and branches as [{"name": "turn", "actions": ["none", "right", "left"]}].'
            ) from error
        owners: dict[tuple[int, ...], str] = {}
        for name, colour in legend.classes.items():
            if owners.setdefault(colour, name) != name:
                raise InputError(
                    f"{origin}: {owners[colour]} and {name} both have the colour {colour}."
                )
        if len({branch.name for branch in legend.branches}) < len(legend.branches):
            raise InputError(f"{origin}: two branches have the same name. Give each its own.")
        return legend

    def replace(self, classes: Classes | None, actions: Actions | None) -> Self:
        """A copy with whichever of these are given."""
        fields = self.model_dump()
        if classes:
            fields["classes"] = classes
        if actions:
            fields["branches"] = [
                {"name": branch, "actions": names} for branch, names in actions.items()
            ]
        return self.checked("The names given", fields)

    def classify(self, masks: np.ndarray) -> np.ndarray:
        """Each RGB pixel's place in ``classes``. An unknown colour comes after them all."""
        codes = pack(masks)
        places = np.full(masks.shape[:-1], len(self.classes), np.uint8)
        for place, code in enumerate(pack(np.array(list(self.classes.values())))):
            places[codes == code] = place
        return places

    def action_names(self, branches: Sequence[int]) -> dict[str, list[str]]:
        """The names for a policy with these branches. Without any, actions go by their numbers."""
        if not self.branches:
            return {
                f"branch {branch}": [f"action {action}" for action in range(size)]
                for branch, size in enumerate(branches)
            }
        if (sizes := [len(branch.actions) for branch in self.branches]) != list(branches):
            raise InputError(
                f"The action names are for branches of {sizes}, and the policy's are "
                f"{list(branches)}. Name every action of every branch, in order, with --actions."
            )
        return {branch.name: branch.actions for branch in self.branches}


def pack(colours: np.ndarray) -> np.ndarray:
    """RGB colours as the numbers 0xRRGGBB."""
    red, green, blue = np.moveaxis(colours.astype(np.int32), -1, 0)
    packed: np.ndarray = red << 16 | green << 8 | blue
    return packed
