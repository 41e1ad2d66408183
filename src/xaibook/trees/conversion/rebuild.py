"""Walking a policy's graph from its inputs to its heads, and making Keras layers on the way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xaibook.core.errors import InputError
from xaibook.trees.conversion.backend import keras
from xaibook.trees.conversion.layout import Tensor
from xaibook.trees.conversion.operators import RULES
from xaibook.trees.conversion.step import Step, require
from xaibook.trees.policy import Policy, unsupported

MAX_DEPTH = 250
"""The most operators in a row. Keras walks a model by recursion, which Python limits."""


def rebuild(policy: Policy) -> Any:
    """The Keras model, not yet checked. What does not depend on the inputs becomes a constant."""
    graph = policy.graph
    varying = graph.varying() - set(policy.inputs)
    names = [name for name in graph.upstream(policy.heads) if name in varying]
    if unknown := set(map(graph.operator, names)) - set(RULES):
        raise unsupported(policy.path, unknown)
    depths: dict[str, int] = {}
    for name in names:
        depths[name] = 1 + max(depths.get(part, 0) for part in graph.makers[name].input)
    depth = max(depths.values())
    if depth > MAX_DEPTH:
        raise InputError(f"{policy.path} is {depth:,} operators deep. The limit is {MAX_DEPTH}.")

    with _refusing(policy, "names an input"):
        inputs = [keras.Input(shape, name=name) for name, shape in policy.inputs.items()]
    built = dict(zip(policy.inputs, map(Tensor.of, inputs), strict=True))
    traced = policy.trace()
    for name in names:
        step = Step(name, graph, traced, built)
        operator = graph.operator(name)
        with _refusing(policy, f"uses the operator {operator}, at {name},"):
            require(step.shape[:1] == (1,), "its result does not have the batch axis first")
            built[name] = RULES[operator](step)

    outputs = [
        keras.layers.Identity(name=label)(built[head].reshaped((1, traced[head].size)).held())
        for head, label in zip(policy.heads, policy.output_sizes, strict=True)
    ]
    with _refusing(policy, "names an input"):
        return keras.Model(inputs, outputs, name="policy")


@contextmanager
def _refusing(policy: Policy, what: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # Ours, or Keras refusing a name or a layer's settings.
        reason = " ".join(str(error).split()).rstrip(".")
        raise InputError(
            f"{policy.path} {what} in an unsupported way: {reason}. "
            "docs/convert.md lists what is covered."
        ) from error
