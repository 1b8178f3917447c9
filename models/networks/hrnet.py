"""An HRNet: branches at strides 4 to 32 that run side by side and exchange features."""

import torch
from torch import Tensor, nn

from models.networks.base import LandmarkNetwork, normalise
from models.networks.heatmaps import soft_argmax
from models.networks.layers import HeatmapHead, Residual, conv_norm, enlarge, quartering_stem

WIDTHS = (16, 32, 64, 128)


class _Exchange(nn.Module):
    """A residual block on each branch; then each of the first `outputs` sums all the branches."""

    def __init__(self, branches: int, outputs: int) -> None:
        super().__init__()
        self.outputs = outputs
        self.blocks = nn.ModuleList(Residual(width) for width in WIDTHS[:branches])
        self.links = nn.ModuleDict(
            {
                f"{source}_to_{target}": _link(source, target)
                for target in range(outputs)
                for source in range(branches)
                if source != target
            }
        )

    def forward(self, branches: list[Tensor]) -> list[Tensor]:
        branches = [block(branch) for block, branch in zip(self.blocks, branches, strict=True)]
        fused = []
        for target, total in enumerate(branches[: self.outputs]):
            for source, branch in enumerate(branches):
                if source != target:
                    sent = self.links[f"{source}_to_{target}"](branch)
                    if source > target:
                        sent = enlarge(sent, 2 ** (source - target))
                    total = total + sent
            fused.append(torch.relu(total))
        return fused


def _link(source: int, target: int) -> nn.Module:
    if source > target:
        return conv_norm(WIDTHS[source], WIDTHS[target], kernel=1, relu=False)
    halvings = [
        conv_norm(WIDTHS[source], WIDTHS[source], stride=2) for _ in range(target - source - 1)
    ]
    return nn.Sequential(*halvings, conv_norm(WIDTHS[source], WIDTHS[target], stride=2, relu=False))


class HRNet(LandmarkNetwork):
    """The paper's high-resolution heatmap network."""

    def __init__(self, n_landmarks: int) -> None:
        super().__init__()
        self.stem = quartering_stem(WIDTHS[0])
        self.new_branches = nn.ModuleList(
            conv_norm(WIDTHS[level], WIDTHS[level + 1], stride=2) for level in range(3)
        )
        self.exchanges = nn.ModuleList(_Exchange(count, count) for count in (2, 3, 4))
        self.last_exchange = _Exchange(4, 1)
        self.neck = conv_norm(WIDTHS[0], 32)
        self.head = HeatmapHead(32, n_landmarks)

    def stages(self, image: Tensor) -> list[Tensor]:
        """Return the points of its only stage, which reads the finest branch."""
        branches = [self.stem(normalise(image))]
        for new_branch, exchange in zip(self.new_branches, self.exchanges, strict=True):
            branches = exchange([*branches, new_branch(branches[-1])])
        return [soft_argmax(self.head(self.neck(self.last_exchange(branches)[0])))]
