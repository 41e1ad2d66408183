"""ONNX files: reading one safely, walking its graph, and running it."""
