"""The words for a table's columns, and their YAML file. ``docs/formats.md`` describes it."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from xaibook.core.errors import InputError, unknown
from xaibook.core.outputs import write_text
from xaibook.core.text import as_text, decode
from xaibook.summaries.fuzzy.membership import Attribute, Categorical, Corners, Numeric

FORMAT = 1
_MAX_BYTES = 2**20
_PREFACE = """\
# Edit this, and pass it back with --vocabulary. Delete a column to leave it out.
# A word [a, b, c, d] starts to fit at a, fits fully from b to c, and ends at d.
"""


@dataclass(frozen=True)
class Vocabulary:
    """The words that statements are made of, by column. Edit it as YAML."""

    columns: Mapping[str, Attribute]
    score: Mapping[str, Attribute] = field(default_factory=dict)

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as YAML."""
        write_text(Path(path), _PREFACE + repr(self))

    def __repr__(self) -> str:
        parts = {"score": self.score, "columns": self.columns}
        document: dict[str, Any] = {"format": FORMAT}
        for part, attributes in parts.items():
            document[part] = {name: _entry(attribute) for name, attribute in attributes.items()}
        return yaml.safe_dump(
            document, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
        )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Vocabulary":
        """Read a YAML file. A mistake in it is named, with its line."""
        file = Path(path)
        if file.stat().st_size > _MAX_BYTES:
            raise InputError(f"{file} is larger than 1 MiB, the limit for a vocabulary.")
        try:
            # Nodes keep their lines and their text, so a label such as `no` or `007` stays itself.
            root = yaml.compose(decode(file.read_bytes()), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            cause = " ".join(str(error).replace('in "<unicode string>", ', "").split())
            raise InputError(f"{file} is not valid YAML: {cause}") from error
        if root is None:
            raise InputError(f"{file} is empty. Make a start with --write-vocabulary.")
        parts = _Node(file, root).fields("format", "score", "columns")
        if "format" in parts and parts["format"].number() > FORMAT:
            raise parts["format"].error("this format is newer than your xaibook. Upgrade it.")
        columns = _attributes(parts.get("columns"))
        score = _attributes(parts.get("score"))
        if not columns:
            raise InputError(f"{file} lists nothing under `columns`.")
        return cls(columns, score)


def _tidy(number: float) -> float:
    """A whole number is written without its ".0"."""
    return int(number) if float(number).is_integer() and abs(number) < 1e15 else float(number)


def _entry(attribute: Attribute) -> dict[str, Any]:
    if isinstance(attribute, Categorical):
        groups = {word: list(labels) for word, labels in attribute.words.items()}
        return {"name": attribute.name, "categories": groups}
    entry = {
        "name": attribute.name,
        "unit": attribute.unit,
        "period": _tidy(attribute.period or 0),
        "missing": list(map(_tidy, attribute.missing)),
        "words": {word: list(map(_tidy, corners)) for word, corners in attribute.words.items()},
    }
    return {key: value for key, value in entry.items() if value}


@dataclass(frozen=True)
class _Node:
    file: Path
    node: yaml.Node

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}, line {self.node.start_mark.line + 1}: {problem}")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error("a single value belongs here.")
        return as_text(self.node.value)

    def number(self) -> float:
        text = re.sub(r"\.(?=inf)", "", self.text().lower()).replace("−", "-")
        if not re.fullmatch(r"[+-]?(inf|([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?)", text):
            raise self.error(f"{self.text()!r} must be a number with a decimal point, or .inf.")
        return float(text)

    def items(self) -> list["_Node"]:
        listed = isinstance(self.node, yaml.SequenceNode)
        return [_Node(self.file, item) for item in self.node.value] if listed else [self]

    def entries(self) -> dict[str, "_Node"]:
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("`name: value` lines belong here. Check the indentation.")
        entries = {}
        for key, value in self.node.value:
            name = _Node(self.file, key)
            if name.text() in entries:
                raise name.error(f"{name.text()!r} is given twice.")
            entries[name.text()] = _Node(self.file, value)
        return entries

    def fields(self, *known: str) -> dict[str, "_Node"]:
        fields = {}
        for key, value in self.entries().items():
            if key.lower() not in known:
                raise value.error(str(unknown("key", key, known)))
            if key.lower() in fields:
                raise value.error(f"{key!r} is given twice.")
            fields[key.lower()] = value
        return fields


def _attributes(part: _Node | None) -> dict[str, Attribute]:
    entries = part.entries() if part else {}
    return {column: _attribute(column, node) for column, node in entries.items()}


def _attribute(column: str, node: _Node) -> Attribute:
    fields = node.fields("name", "unit", "period", "missing", "words", "categories")
    kinds = [fields[kind].entries() for kind in ("words", "categories") if kind in fields]
    if len(kinds) != 1 or not kinds[0]:
        raise node.error(f"{column} needs either `words`, for numbers, or `categories`.")
    [words] = kinds
    name = fields["name"].text() if "name" in fields else ""
    name = name or column.replace("_", " ")
    if "categories" in fields:
        if extra := fields.keys() - {"name", "categories"}:
            raise node.error(f"{column} has `categories`, which take no `{min(extra)}`.")
        return Categorical(name, {word: _labels(word, listed) for word, listed in words.items()})
    period = fields["period"].number() if "period" in fields else None
    if period is not None and not 0 < period < math.inf:
        raise fields["period"].error("a period must be above 0, such as 360.")
    corners = {word: _corners(word, listed, period) for word, listed in words.items()}
    unit = fields["unit"].text() if "unit" in fields else ""
    missing = fields["missing"].items() if "missing" in fields else []
    return Numeric(name, corners, unit, period, tuple(item.number() for item in missing))


def _labels(word: str, node: _Node) -> tuple[str, ...]:
    """A word that lists nothing stands for itself."""
    return tuple(item.text() or word for item in node.items())


def _corners(word: str, node: _Node, period: float | None) -> Corners:
    if len(node.items()) != 4:
        raise node.error(
            f"{word} needs four numbers with decimal points and commas between them, "
            "such as [0, 0.5, 2, 3]."
        )
    a, b, c, d = (item.number() for item in node.items())
    if not a <= b <= c <= d or b == math.inf or c == -math.inf:
        raise node.error(f"the four numbers of {word} must not fall. On a circle, start below 0.")
    if math.isinf(a) != math.isinf(b) or math.isinf(c) != math.isinf(d):
        raise node.error(f"{word} cannot slope to infinity. Write .inf twice on that side.")
    if period and d - a > period:
        raise node.error(f"{word} goes more than once round its period of {period:g}.")
    return a, b, c, d
