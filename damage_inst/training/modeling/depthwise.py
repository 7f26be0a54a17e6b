"""A quicker backward pass for large depthwise kernels on the CPU.

PyTorch's CPU backend has tuned gradients for 3×3 depthwise kernels only. Those of 5×5 and 7×7 take some
thirty times as long as the forward pass, which is half of a training step for MobileNetV4 and ConvNeXt.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class _DepthwiseConvolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, bias: Tensor | None, stride: int) -> Tensor:
        ctx.save_for_backward(x, kernel)
        ctx.stride = stride
        return functional.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2, groups=x.shape[1])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
        x, kernel = ctx.saved_tensors
        (batch, channels, height, width), size = x.shape, kernel.shape[-1]
        grad_bias = grad.sum(dim=(0, 2, 3)) if ctx.needs_input_grad[2] else None
        if ctx.stride > 1:  # the same as a stride of 1 whose other outputs go unused
            spread = torch.zeros_like(x)
            spread[..., :: ctx.stride, :: ctx.stride] = grad
            grad = spread
        grad_x = functional.conv2d(grad, kernel.flip(2, 3), padding=size // 2, groups=channels)
        # The kernel's gradient is a depthwise convolution too, with `grad` in the kernel's place.
        planes = x.permute(2, 3, 0, 1).reshape(1, height, width, -1).permute(0, 3, 1, 2)
        by_sample = functional.conv2d(
            planes, grad.reshape(-1, 1, height, width), padding=size // 2, groups=batch * channels
        )
        return grad_x, by_sample.reshape(batch, *kernel.shape).sum(dim=0), grad_bias, None


class _DepthwiseConv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if x.device.type != "cpu" or not torch.is_grad_enabled():
            return super().forward(x)
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
        bias = None if self.bias is None else self.bias.to(dtype)
        return _DepthwiseConvolution.apply(x.to(dtype), self.weight.to(dtype), bias, self.stride[0])


def speed_up_depthwise(model: nn.Module) -> nn.Module:
    """Switch the convolutions that gain to the quicker gradient. Weights and results stay as they are."""
    for module in model.modules():
        if type(module) is nn.Conv2d and module.groups == module.in_channels == module.out_channels:
            size = module.kernel_size[0]
            plain = (
                module.dilation == (1, 1)
                and module.padding_mode == "zeros"
                and module.stride[0] == module.stride[1]
            )
            if plain and module.kernel_size in {(5, 5), (7, 7)} and module.padding == (size // 2,) * 2:
                module.__class__ = _DepthwiseConv2d
    return model
