"""Keeping NumPy from taking the models' cores."""

import os


def keep_numpy_on_one_thread() -> None:
    """Call it before NumPy is imported. Our products are small, and after each one OpenBLAS's threads spin idly."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
