"""Everything that describes a table's rows: its other columns, and their pictures."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from xaibook.core.errors import InputError
from xaibook.core.progress import track
from xaibook.core.table import Table
from xaibook.summaries.settings import Settings
from xaibook.summaries.table.names import name_and_unit, named_columns
from xaibook.summaries.table.outputs import repeated_outputs
from xaibook.summaries.table.pictures import Pictures, read_pictures
from xaibook.summaries.table.task import Task
from xaibook.summaries.table.variables import Categories, Unusable, Variable, read_variable


@dataclass
class Description:
    """The variables that conditions can be made of."""

    variables: list[Variable] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each other column gives none."""
    notes: list[str] = field(default_factory=list)
    pictures: Pictures | None = None


def describe_rows(
    table: Table, task: Task, settings: Settings, worded: Collection[str] | None = None
) -> Description:
    """Read each column that the task and the user leave. ``worded`` are a vocabulary's columns."""
    group = table[settings.group].name if settings.group else None
    if group in task.models:
        raise InputError(f"{group} cannot be both the score and the group.")
    ignored = named_columns(table, settings.ignore)
    unused = {*task.columns, *ignored, group}
    description = Description()
    for column in track([column for column in table if column not in unused], "Reading columns"):
        try:
            variable = read_variable(table[column], lenient=worded is not None)
            description.variables.append(variable)
        except Unusable as reason:
            description.skipped[column] = str(reason)

    searched = [v for v in description.variables if worded is None or v.column not in worded]
    outputs = repeated_outputs(table, searched, task)
    description.skipped |= outputs
    description.variables = [v for v in description.variables if v.column not in outputs]
    if task.truth not in (group, *ignored):
        description.variables += _true_classes(task)
    if settings.images is not None:
        pictures = read_pictures(table, Path(settings.images), {*task.columns, *ignored})
        description.pictures = pictures
        description.notes += pictures.notes
        description.variables += pictures.measurements

    names = Counter(variable.name for variable in description.variables)
    description.variables = [  # As size_px and size_m would share a name.
        replace(variable, name=variable.column) if names[variable.name] > 1 else variable
        for variable in description.variables
    ]
    return description


def _true_classes(task: Task) -> list[Variable]:
    """The true class describes a row, unless the questions already take the classes apart.

    A true amount does not: under any model, the rows with an extreme truth have large errors.
    """
    is_taken_apart = task.kind == "two classes" and len(task.models) == 1
    if task.classes is None or task.truth is None or is_taken_apart:
        return []
    name, _ = name_and_unit(task.truth)
    codes, labels = task.classes.true, task.classes.labels
    return [Categories(task.truth, name, codes, labels, "set" if task.kind == "sets" else "label")]
