"""The one way to run an ONNX model."""

from os import PathLike

import onnxruntime

_FATAL_ONLY = 4
"""onnxruntime's level of logging. Errors are raised too, so they need not be logged."""


def open_session(
    model: bytes | str | PathLike[str], threads: int = 1
) -> onnxruntime.InferenceSession:
    """A session on the CPU, for a model's file or its serialized bytes.

    With 0 ``threads``, it takes one for each core.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], enable_fallback=False
    )
