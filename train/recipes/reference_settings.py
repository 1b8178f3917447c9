"""What can be changed in the bundled model's training. It needs no torch."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class ReferenceSettings:
    """The epochs of each stage, and the flags of `python -m train.reference`."""

    aariz_epochs: int = 16
    joint_epochs: int = 38
    two_pass_epochs: int = 28
    labelled_epochs: int = 5
    guided_epochs: int = 18
    close_up_epochs: int = 60
    steps_per_epoch: int = 100
    learning_rate: float = 1.5e-3
    seed: int = 0
    init: str = "imagenet"
    device: str = "auto"
    bfloat16: bool = False
    limit: int | None = None

    def changes(self) -> str:
        """Say how the settings differ from the defaults, other than in device and bfloat16."""
        default = replace(ReferenceSettings(), device=self.device, bfloat16=self.bfloat16)
        default_values = asdict(default)
        changes = []
        for name, value in asdict(self).items():
            if value != default_values[name]:
                without_folder = Path(str(value)).name  # `init` may be a path
                changes.append(f"{name} {without_folder}")
        return ", ".join(changes)
