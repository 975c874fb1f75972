"""The released location of the QoS of `facts`, which existing programs import."""

from .support.subscriptions import LATCHED

__all__ = ["LATCHED"]
