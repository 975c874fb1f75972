"""The backbone's blocks in int8, in the form that ONNX Runtime runs fastest on a CPU."""

import copy
import logging
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional


class _AttentionOperator(torch.autograd.Function):
    """The projection to queries, keys and values, and the attention, as one operator that copies none of them."""

    @staticmethod
    def forward(_: Any, tokens: Tensor, weight: Tensor, bias: Tensor, heads: int) -> Tensor:
        parts = (tokens @ weight + bias).unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, tokens: Any, weight: Any, bias: Any, heads: int) -> Any:
        return graph.op("com.microsoft::Attention", tokens, weight, bias, num_heads_i=heads).setType(tokens.type())


class _FusedAttention(nn.Module):
    def __init__(self, plain: Any):
        super().__init__()
        self.weight, self.bias = nn.Parameter(plain.qkv.weight.T.contiguous()), plain.qkv.bias
        self.proj, self._heads = plain.proj, plain.num_heads

    def forward(self, tokens: Tensor, **_: Any) -> Tensor:
        return self.proj(_AttentionOperator.apply(tokens, self.weight, self.bias, self._heads))


def with_fused_blocks(module: nn.Module) -> nn.Module:
    """A copy that computes the same in fewer operators. Blocks of an unusual design stay as they are."""
    module = copy.deepcopy(module)
    blocks: list[Any] = [part for part in module.modules() if type(part) is Block]
    for block in blocks:
        for name, last in (("ls1", block.attn.proj), ("ls2", block.mlp.fc2)):
            if hasattr(getattr(block, name), "gamma") and last.bias is not None:
                scale = getattr(block, name).gamma.data
                last.weight.data, last.bias.data = last.weight.data * scale[:, None], last.bias.data * scale
                setattr(block, name, nn.Identity())
        if block.attn.state_dict().keys() == {"qkv.weight", "qkv.bias", "proj.weight", "proj.bias"}:
            block.attn = _FusedAttention(block.attn)
    return module


def quantise(path: Path) -> None:
    """Only the transformer blocks: they hold nearly all of the work."""
    model = onnx.load(path)
    graph, kinds = model.graph, ["MatMul", "Attention"]
    products = [node for node in graph.node if node.op_type in kinds and "/blocks." in node.name]
    if not products:
        return
    # The close-ups reach the frame's weights through Identity nodes, and the quantiser would leave those in float32.
    aliases = {node.output[0]: node for node in graph.node if node.op_type == "Identity"}
    for node in products:
        if alias := aliases.get(node.input[1]):
            node.input[1] = alias.input[0]
            graph.node.remove(alias)
    logging.disable(logging.WARNING)  # its advice to pre-process does not apply to these graphs
    try:
        quantize_dynamic(
            model,
            path,
            kinds,
            per_channel=True,
            reduce_range=True,  # seven-bit weights, because x86 processors without VNNI overflow on eight
            nodes_to_quantize=[node.name for node in products],
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    finally:
        logging.disable(logging.NOTSET)
