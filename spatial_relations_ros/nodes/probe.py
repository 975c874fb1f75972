"""The released location of the probe, which existing programs import."""

from ..harness.probe import Probe, isolate, wait_until

__all__ = ["Probe", "isolate", "wait_until"]
