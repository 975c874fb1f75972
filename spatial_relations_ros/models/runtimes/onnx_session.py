"""An ONNX Runtime session that shares the robot's processor politely."""

from pathlib import Path

import numpy as np
import onnxruntime

from ...core.errors import ModelError, one_line
from ..views import Arrays
from .hardware import gpu_present

_CUDA = "CUDAExecutionProvider"


def has_cuda() -> bool:
    return gpu_present() and _CUDA in onnxruntime.get_available_providers()


class Session:
    def __init__(self, path: Path, threads: int, device: str = "cpu"):
        self._named_gpu = device.startswith("cuda")
        self._asked = device = device if device != "auto" else "cuda" if has_cuda() else "cpu"
        if device != "cpu" and not has_cuda():
            raise ModelError(f"device {device} needs a GPU and onnxruntime-gpu to run an ONNX file; use auto or cpu")
        provider = "CPUExecutionProvider" if device == "cpu" else (_CUDA, {"device_id": int(device[5:] or 0)})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Otherwise idle threads keep spinning between frames, on cores that the robot needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, [provider])
        except Exception as error:  # its errors share no base class
            raise ModelError(f"{path} is not a usable ONNX file: {one_line(error)[:200]}") from error
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.input_shapes = {item.name: item.shape for item in self._session.get_inputs()}
        self._outputs = [item.name for item in self._session.get_outputs()]
        self._check_device()

    @property
    def device(self) -> str:
        """When CUDA fails, at the start or in a run, ONNX Runtime goes on with the CPU."""
        return self._asked if _CUDA in self._session.get_providers() else "cpu"

    def run(self, inputs: Arrays) -> dict[str, np.ndarray]:
        results = self._session.run(None, {name: inputs[name] for name in self.input_shapes})
        self._check_device()
        return dict(zip(self._outputs, results, strict=True))

    def _check_device(self) -> None:
        if self._named_gpu and self.device == "cpu":
            raise ModelError(f"ONNX Runtime cannot use {self._asked}; check its CUDA and cuDNN, or use auto or cpu")
