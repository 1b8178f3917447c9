"""Convolutional building blocks."""

from torch import Tensor, nn
from torch.nn import functional

from models.networks.base import full_precision


def conv_norm(
    source: int, target: int, *, kernel: int = 3, stride: int = 1, relu: bool = True
) -> nn.Sequential:
    """Build a convolution with batch normalisation and, by default, a ReLU."""
    layers = nn.Sequential(
        nn.Conv2d(source, target, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(target)
    )
    return layers.append(nn.ReLU(inplace=True)) if relu else layers


def quartering_stem(width: int) -> nn.Sequential:
    """Build the layers that turn the image into `width` channels at stride 4."""
    return nn.Sequential(conv_norm(1, 16, stride=2), conv_norm(16, width, stride=2))


def enlarge(features: Tensor, factor: int = 2) -> Tensor:
    """Enlarge feature maps by repeating each cell."""
    return functional.interpolate(features, scale_factor=float(factor), mode="nearest")


class Residual(nn.Module):
    """Two convolutions with a skip connection around them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(conv_norm(width, width), conv_norm(width, width, relu=False))

    def forward(self, features: Tensor) -> Tensor:
        """Return features of the same shape."""
        return functional.relu(features + self.body(features), inplace=True)


class HeatmapHead(nn.Conv2d):
    """One map of logits for each landmark, always in float32."""

    def __init__(self, width: int, n_landmarks: int) -> None:
        super().__init__(width, n_landmarks, 1)

    def forward(self, input: Tensor) -> Tensor:
        """Return logits (batch, landmark, row, column)."""
        with full_precision(input):
            return super().forward(input.float()).contiguous()
