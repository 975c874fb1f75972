"""What this computer can do, found without loading torch."""

import ctypes
import os
import platform
import re
from functools import cache
from pathlib import Path

from ...core.errors import ModelError

PLAIN_RUNS = 3  # Of each shape on a GPU before it becomes a graph. They warm the kernels up.
_CPUINFO = Path("/proc/cpuinfo")


def check_device_name(name: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise ModelError(f"the device must be auto, cpu, cuda or cuda:N, not {name!r}")


@cache
def gpu_present() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


def _cpu_field(*names: str) -> str:
    lines = _CPUINFO.read_text().splitlines() if _CPUINFO.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(names)), "")


def cpu_name() -> str:
    return _cpu_field("model name") or platform.machine()


def cpu_has(precision: str) -> bool:
    """Whether the processor has instructions for it. Emulated, either is several times slower than float32."""
    wanted = {"int8": {"avx2", "asimddp"}, "bfloat16": {"avx512_bf16", "amx_bf16", "bf16"}}[precision]
    return bool(wanted & set(_cpu_field("flags", "Features").split()))


def default_threads() -> int:
    """Up to four: more gain little on a small ViT, and the rest of the robot needs cores too."""
    return min(4, usable_cores())


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
