"""Reading a stranger's ONNX file, within limits and from its own folder only."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import load_external_data_for_model, uses_external_data

from xaibook.core.errors import InputError

MAX_BYTES = 256 * 2**20
MAX_NODES = 10_000

_OTHER_FORMATS = {
    ".nn": "a Barracuda file",
    ".sentis": "a Sentis file",
    ".pt": "a PyTorch checkpoint",
    ".pth": "a PyTorch checkpoint",
    ".keras": "a Keras model",
}


def read_model(path: Path, advice: str) -> onnx.ModelProto:
    """Parse a file, with any weights that it keeps in other files of its own folder.

    ``advice`` says which file to give. It ends the message that refuses another kind of file.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder, not an ONNX file. {advice}")
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path} is empty, so it is not an ONNX file. {advice}")
    _limit_bytes(path, size)
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.node and model.opset_import and _names_are_text(model.graph)):
        if kind := _OTHER_FORMATS.get(path.suffix.lower()):
            raise InputError(f"{path} is not an ONNX file; by its name it is {kind}. {advice}")
        raise InputError(f"{path} is not an ONNX file, or it is truncated or damaged. {advice}")
    if len(model.graph.node) > MAX_NODES:
        raise InputError(f"{path} has {len(model.graph.node):,} nodes. The limit is {MAX_NODES:,}.")
    _load_external_weights(model, path)
    return model


def _names_are_text(graph: onnx.GraphProto) -> bool:
    """Protobuf hands over a damaged name as bytes."""
    names = [value.name for value in (*graph.input, *graph.output, *graph.initializer)]
    for node in graph.node:
        names += [node.op_type, node.domain, *node.input, *node.output]
    return all(isinstance(name, str) for name in names)


def _limit_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} takes {size:,} bytes. The limit is {MAX_BYTES // 2**20} MiB.")


def _load_external_weights(model: onnx.ModelProto, path: Path) -> None:
    folder, size = path.parent.resolve(), path.stat().st_size
    inline = [attribute.t for node in model.graph.node for attribute in node.attribute]
    try:
        for tensor in filter(uses_external_data, [*model.graph.initializer, *inline]):
            entries = {entry.key: entry.value for entry in tensor.external_data}
            file = (folder / entries.get("location", "")).resolve()
            if not file.is_relative_to(folder):
                raise InputError(f"{path} asks for weights from {file}, outside its own folder.")
            if not file.is_file():
                raise InputError(f"{path} keeps its weights in {file}, which is missing.")
            stated_length = int(entries.get("length", 0))
            size += stated_length if stated_length > 0 else file.stat().st_size
            _limit_bytes(path, size)
        load_external_data_for_model(model, str(folder))
    except InputError:
        raise
    except (ValueError, TypeError, onnx.checker.ValidationError) as error:
        raise InputError(f"The weights stored beside {path} cannot be read: {error}") from error
