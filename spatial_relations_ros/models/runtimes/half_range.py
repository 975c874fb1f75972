"""Whether a model's values fit half precision."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from ..base import RelationModel
from ..views import Arrays

HALF_MAX = 65504.0


class _Largest(TorchFunctionMode):
    value = 0.0

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        seen = result
        if function is torch.nn.functional.scaled_dot_product_attention:
            seen = args[0] @ args[1].transpose(-1, -2)  # hidden inside the fused operator
        if isinstance(seen, torch.Tensor) and seen.is_floating_point() and seen.numel():
            self.value = max(self.value, float(seen.abs().nan_to_num(posinf=0.0).max()))
        return result


def largest_value(model: RelationModel, inputs: Arrays) -> float:
    """The largest magnitude that any operation gives on this input."""
    batch = {name: torch.from_numpy(array) for name, array in inputs.items()}
    with torch.no_grad(), _Largest() as largest:
        model(batch, batch["pairs"])
    return largest.value
