"""One node of the graph, with what it takes to translate it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, helper

from xaibook.core.onnx.graph import Graph
from xaibook.trees.conversion.layout import Tensor


def require(condition: object, otherwise: str) -> None:
    """Refuse a form of an operator that is not covered. ``otherwise`` describes that form."""
    if not condition:
        raise ValueError(otherwise)


@dataclass(frozen=True)
class Step:
    """The making of the tensor ``name``.

    Attributes:
        traced: Every tensor's value for one observation. This gives all shapes and constants.
        built: The tensors translated so far. Only those that depend on the inputs are translated.
    """

    name: str
    graph: Graph
    traced: Mapping[str, np.ndarray]
    built: Mapping[str, Tensor]

    @property
    def node(self) -> NodeProto:
        return self.graph.makers[self.name]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.traced[self.name].shape

    @property
    def operands(self) -> list[Tensor | np.ndarray]:
        return [self.built.get(name, self.traced[name]) for name in self.node.input]

    @property
    def x(self) -> Tensor:
        """The first input."""
        require(self.varies(0), "its first input is a constant")
        return self.built[self.node.input[0]]

    def varies(self, place: int) -> bool:
        return self._input(place) in self.built

    def constant(self, place: int, default: Any = None) -> Any:
        require(not self.varies(place), f"its input {place} is computed from the observations")
        return self.traced.get(self._input(place), default)

    def option(self, name: str, default: Any = None, place: int | None = None) -> Any:
        """An attribute. If later opsets made it an input, ``place`` says which."""
        for attribute in self.node.attribute:
            if attribute.name == name:
                return helper.get_attribute_value(attribute)
        value = None if place is None else self.constant(place)
        return default if value is None else value.tolist()

    def before(self, place: int, operator: str) -> "Step | None":
        """The step that makes an input, if it applies this operator to what is observed."""
        name = self._input(place)
        found = name in self.built and self.graph.operator(name) == operator
        return Step(name, self.graph, self.traced, self.built) if found else None

    def _input(self, place: int) -> str:
        return self.node.input[place] if place < len(self.node.input) else ""
