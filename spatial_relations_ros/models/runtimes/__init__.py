"""Running a model in torch or ONNX Runtime, and exporting it."""
