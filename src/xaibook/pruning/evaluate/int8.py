"""Quantising an ONNX model to 8-bit integers, with ONNX Runtime's own quantiser."""

from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from xaibook.pruning.inputs.calls import Inputs
from xaibook.pruning.storage.export import OnnxModel, converting

_CALIBRATION_INPUTS = 100
"""Enough to find each activation's range."""


def quantized(model: OnnxModel, calibration: Inputs, method: str) -> OnnxModel:
    """With an int8 scale for each output channel's weights, and one uint8 scale for each map.

    The ``static`` method fixes the maps' scales from the calibration inputs. The ``dynamic`` one
    finds them as the model runs, and converts only the matrix products.
    """
    from onnxruntime import quantization

    with converting("quantised"), TemporaryDirectory() as folder:
        given, folded, result = (Path(folder, f"{name}.onnx") for name in ("a", "b", "c"))
        given.write_bytes(model.content)
        quantization.quant_pre_process(given, folded, skip_symbolic_shape=True)
        if method == "dynamic":
            quantization.quantize_dynamic(
                folded, result, op_types_to_quantize=["MatMul", "Gemm"], per_channel=True
            )
        else:
            feeds = map(model.feed, calibration[:_CALIBRATION_INPUTS].batches())
            reader: Any = SimpleNamespace(get_next=lambda: next(feeds, None))
            quantization.quantize_static(
                folded,
                result,
                reader,
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
            )
        smaller = OnnxModel(result.read_bytes(), model.output_paths)
        calibration[:1].through(smaller)  # The runtime may lack an operator that it now needs.
        return smaller
