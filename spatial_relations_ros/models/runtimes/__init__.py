"""Running a model in torch or ONNX Runtime, and exporting it."""

import os

# ONNX Runtime sends its first telemetry event as it is imported, so its Python switch would come too late.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
