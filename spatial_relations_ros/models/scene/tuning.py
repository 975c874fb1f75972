"""Low-rank changes to a pretrained ViT (LoRA; Hu et al., 2021).

A weights file holds only these few numbers. Once they are folded into the ViT's matrices, they cost no time.
"""

import torch
from torch import Tensor, nn


class Tuning(nn.Module):
    """For each matrix in the encoder's transformer blocks, a change of `up @ down`, which starts at zero."""

    def __init__(self, encoder: nn.Module, rank: int, scale: float):
        super().__init__()
        matrices = {
            name: weight for name, weight in encoder.named_parameters() if ".blocks." in name and weight.ndim == 2
        }
        self.up = nn.ParameterList(torch.zeros(len(weight), rank) for weight in matrices.values())
        self.down = nn.ParameterList(
            torch.randn(rank, weight.shape[1]) / weight.shape[1] ** 0.5 for weight in matrices.values()
        )
        self._names, self._scale = list(matrices), scale

    def tuned_matrices(self, encoder: nn.Module) -> dict[str, Tensor]:
        with torch.autocast(self.up[0].device.type, enabled=False):
            return {
                name: torch.addmm(encoder.get_parameter(name), up, down, alpha=self._scale)
                for name, up, down in zip(self._names, self.up, self.down, strict=True)
            }
