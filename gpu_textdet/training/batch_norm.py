"""Batch normalisation for training only: it is folded into the convolutions afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


@contextmanager
def batch_normalised(*stacks: nn.ModuleList) -> Iterator[None]:
    """Within the block, a batch normalisation follows each convolution of these lists."""
    for stack in stacks:
        for index, conv in enumerate(stack):
            assert isinstance(conv, nn.Conv2d)
            conv.bias = None
            stack[index] = nn.Sequential(
                conv, nn.BatchNorm2d(conv.out_channels, momentum=0.02, device=conv.weight.device)
            )
    yield
    for stack in stacks:
        for index, pair in enumerate(stack):
            stack[index] = fuse_conv_bn_eval(*pair.eval().children())  # type: ignore[arg-type,type-var]
