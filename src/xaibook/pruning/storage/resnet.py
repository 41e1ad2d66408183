"""The plain ResNets (He and others, 2016), for when neither timm nor torchvision is installed.

Those two need a build of torch that matches theirs. The layers here have the same names as
theirs, so weights and pruned folders pass freely among all three.
"""

from torch import Tensor, nn

DEPTHS = {
    "resnet18": (2, 2, 2, 2),
    "resnet34": (3, 4, 6, 3),
    "resnet50": (3, 4, 6, 3),
    "resnet101": (3, 4, 23, 3),
    "resnet152": (3, 8, 36, 3),
}
_BASIC = ("resnet18", "resnet34")


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)


class Block(nn.Module):
    """Two 3 × 3 convolutions or a bottleneck of three, added to the input."""

    def __init__(self, inputs: int, width: int, stride: int, basic: bool) -> None:
        super().__init__()
        outputs = width if basic else 4 * width
        plan = [(inputs, width, 3, stride), (width, width, 3, 1)]
        if not basic:
            plan = [(inputs, width, 1, 1), (width, width, 3, stride), (width, outputs, 1, 1)]
        self.steps = len(plan)
        for number, shape in enumerate(plan, start=1):
            self.add_module(f"conv{number}", _convolution(*shape))
            self.add_module(f"bn{number}", nn.BatchNorm2d(shape[1]))
        self.downsample: nn.Module = nn.Identity()
        if stride > 1 or inputs != outputs:
            shortcut = _convolution(inputs, outputs, 1, stride)
            self.downsample = nn.Sequential(shortcut, nn.BatchNorm2d(outputs))
        self.act = nn.ReLU(inplace=True)

    def forward(self, maps: Tensor) -> Tensor:
        """(N, C, H, W) to the same, perhaps wider and smaller."""
        branch = maps
        for number in range(1, self.steps + 1):
            if number > 1:
                branch = branch.relu_()
            branch = self.get_submodule(f"conv{number}")(branch)
            branch = self.get_submodule(f"bn{number}")(branch)
        summed: Tensor = self.act(branch.add_(self.downsample(maps)))
        return summed


class ResNet(nn.Module):
    """One of ``DEPTHS``, with random weights."""

    def __init__(self, name: str, classes: int) -> None:
        super().__init__()
        self.conv1 = _convolution(3, 64, 7, 2)
        self.bn1 = nn.BatchNorm2d(64)
        self.maxpool = nn.MaxPool2d(3, 2, 1)
        inputs = 64
        basic = name in _BASIC
        for stage, depth in enumerate(DEPTHS[name]):
            width = 64 * 2**stage
            blocks = []
            for number in range(depth):
                stride = 2 if stage > 0 and number == 0 else 1
                blocks.append(Block(inputs, width, stride, basic))
                inputs = width if basic else 4 * width
            self.add_module(f"layer{stage + 1}", nn.Sequential(*blocks))
        self.fc = nn.Linear(inputs, classes)

    def forward(self, images: Tensor) -> Tensor:
        """A score for each class."""
        maps = self.maxpool(self.bn1(self.conv1(images)).relu_())
        for stage in range(1, 5):
            maps = self.get_submodule(f"layer{stage}")(maps)
        scores: Tensor = self.fc(maps.mean(dim=(2, 3)))
        return scores
