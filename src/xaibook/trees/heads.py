"""Finding the heads of an ML-Agents graph: the last dense layers before masking and sampling.

Releases differ in what follows a head: a mask before or after a softmax, a second softmax or none,
a sample, an argmax or a logarithm. None of them has weights. So the heads are the first dense
layers met on the way back from an output that holds actions.
"""

from dataclasses import dataclass

from xaibook.core.onnx.graph import Graph

DISCRETE = ("discrete_actions", "deterministic_discrete_actions")
CONTINUOUS = ("continuous_actions", "deterministic_continuous_actions")
EITHER = "action"  # The one output of the oldest exports.

_CHOOSES = {"Softmax", "LogSoftmax", "Multinomial", "ArgMax"}
# The standard deviation and the noise reach a continuous action only through these.
_SPREADS = {"Exp", "Softplus", "RandomNormalLike", "Shape"}
# What may be cut off behind a head. Anything else could be a part of the network.
_TAIL = {
    *_CHOOSES,
    *_SPREADS,
    *("Add", "Sub", "Mul", "Div", "Neg", "Log", "Tanh", "Clip", "Min", "Max", "Cast", "CastLike"),
    *("ReduceSum", "ReduceMax", "ReduceLogSumExp", "Where", "Equal", "Less", "Greater", "Not"),
    *("Concat", "Slice", "Split", "Gather", "Transpose", "Expand", "Tile", "Identity"),
    *("Reshape", "Flatten", "Squeeze", "Unsqueeze"),
}


@dataclass(frozen=True)
class Heads:
    """The names of the tensors of unmasked logits, by branch, and of the unclipped mean.

    ``foreign`` has the operators after them that ML-Agents does not use to mask or sample.
    """

    logits: tuple[str, ...]
    means: tuple[str, ...]
    foreign: tuple[str, ...]


def plain(name: str) -> str:
    """A name without the port that exports from TensorFlow add."""
    return name.removesuffix(":0")


def find_heads(graph: Graph) -> Heads:
    """The heads behind a graph's action outputs. There are none if it is not a policy."""
    varying = graph.varying()
    tail: set[str] = set()

    def is_dense(name: str) -> bool:
        operator = graph.operator(name)
        if operator not in ("Gemm", "MatMul", "Add") or name not in varying:
            return False
        parts = [part for part in graph.makers[name].input if part in varying]
        if operator == "Add":  # A bias, where the export has no Gemm.
            return len(parts) == 1 and graph.operator(parts[0]) == "MatMul"
        return True

    def is_head(name: str) -> bool:
        if graph.operator(name) in ("Slice", "Split"):  # Several heads may share one layer.
            return any(map(is_dense, graph.makers[name].input))
        return is_dense(name)

    def behind(outputs: list[str], barriers: set[str]) -> tuple[str, ...]:
        """Some files have outputs that cover only a part of the action, so take the fullest."""

        def stops(name: str) -> bool:
            return is_head(name) or graph.operator(name) in barriers

        walks = [list(graph.upstream([output], stops)) for output in outputs]
        tail.update(name for walk in walks for name in walk if not is_head(name))
        return max((tuple(filter(is_head, walk)) for walk in walks), key=len, default=())

    discrete = [name for name in graph.outputs if plain(name) in DISCRETE]
    continuous = [name for name in graph.outputs if plain(name) in CONTINUOUS]
    either = [name for name in graph.outputs if plain(name) == EITHER]
    for output in either:
        if _CHOOSES.intersection(map(graph.operator, graph.upstream([output], is_head))):
            discrete.append(output)
        else:
            continuous.append(output)
    logits = behind(discrete, {"Shape"})
    means = behind(continuous, _SPREADS)
    foreign = set(map(graph.operator, tail & varying)) - _TAIL - {""}
    return Heads(logits, means, tuple(sorted(foreign)))


def declared_sizes(graph: Graph, kind: str) -> set[int]:
    """How many ``"discrete"`` or ``"continuous"`` actions a file says it has, wherever it says."""
    declaration = f"{kind}_action_output_shape"
    shapes = (graph.stored(name) for name in graph.outputs if plain(name) == declaration)
    sizes = {int(shape.sum()) for shape in shapes if shape is not None}
    if kind == "discrete":
        masks = (value for name, value in graph.inputs.items() if plain(name) == "action_masks")
        sizes |= {axis.dim_value for mask in masks for axis in mask.type.tensor_type.shape.dim[1:]}
    return sizes - {0}
