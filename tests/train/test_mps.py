"""What can be known of Apple's GPU without one, and real steps where there is one."""

from functools import cache
from pathlib import Path

import pytest
import torch
import torchgen
import yaml
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from models.architectures import ARCHITECTURES, PAPER_ARCHITECTURES
from models.common.errors import InputError
from train.hardware import choose_device
from train.loop import Schedule, Trainer
from train.recipes.paper import PaperRecipe
from train.recipes.reference import ReferenceRecipe


@cache
def native_functions():
    text = (
        Path(torchgen.__file__).parent / "packaged/ATen/native/native_functions.yaml"
    ).read_text(encoding="utf-8")
    return {
        entry["func"].split("(")[0]: entry
        for entry in yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    }


def runs_on_mps(name):
    entry = native_functions()[name]
    backends = {key.strip() for keys in entry.get("dispatch", {}) for key in keys.split(",")}
    if "MPS" in backends or any(
        key.startswith("Composite") and "Nested" not in key for key in backends
    ):
        return True
    if "structured_delegate" in entry:
        return runs_on_mps(entry["structured_delegate"])
    return not backends and not entry.get("structured")


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operators, self.dtypes = set(), set()

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        result = operator(*arguments, **(keywords or {}))
        if operator.namespace == "aten":
            self.operators.add(operator.name().removeprefix("aten::"))
        self.dtypes |= {
            leaf.dtype
            for leaf in tree_leaves((arguments, result))
            if isinstance(leaf, torch.Tensor)
        }
        return result


def trainer_and_batch(name, device):
    size = 224 if name == "vit" else 128
    recipe = (
        PaperRecipe([], ARCHITECTURES[name])
        if name in PAPER_ARCHITECTURES
        else ReferenceRecipe([], [], 1)
    )
    trainer = Trainer(ARCHITECTURES[name].build(), recipe, Schedule(1, 1e-4), torch.device(device))
    return (
        trainer,
        torch.rand(2, 1, size, size, device=device),
        torch.rand(2, 29 if name in ("guided", "close-up") else 19, 2, device=device) * size,
    )


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_training_step_needs_nothing_that_mps_lacks(name):
    trainer, images, targets = trainer_and_batch(name, "cpu")
    # The CPU's own attention kernel is not what another device would choose.
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH), Recorder() as recorder:
        trainer.step(images, targets)
        with torch.no_grad():
            trainer.network.eval()(images[:1])
    assert {"convolution_backward", "_fused_adamw_"} <= recorder.operators
    assert torch.float64 not in recorder.dtypes
    assert [operator for operator in recorder.operators if not runs_on_mps(operator)] == []
    assert not any("adaptive" in operator for operator in recorder.operators)


def test_the_kernel_check_can_fail():
    assert not runs_on_mps("_scaled_dot_product_flash_attention_for_cpu")


@pytest.mark.parametrize(
    ("mps", "cuda", "chosen"), [(True, True, "mps"), (False, True, "cuda"), (False, False, "cpu")]
)
def test_auto_takes_mps_then_cuda_then_cpu(mps, cuda, chosen, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    assert choose_device("auto").type == chosen
    if not mps:
        with pytest.raises(InputError, match="not available"):
            choose_device("mps")


def has_a_usable_apple_gpu():
    """A virtual Mac may report a GPU on which little or nothing can be allocated."""
    try:
        return torch.backends.mps.is_available() and bool(torch.ones(2**29, device="mps")[-1])
    except RuntimeError:
        return False


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_real_steps_on_mps_learn_and_agree_with_the_cpu(name):
    if not has_a_usable_apple_gpu():
        pytest.skip("there is no Apple GPU with 2 GB here")
    trainer, images, targets = trainer_and_batch(name, "mps")
    losses = [float(trainer.step(images, targets)) for _ in range(5)]
    assert losses[-1] < losses[0]
    on_mps = float(trainer.recipe.loss(trainer.network.eval(), images, targets))
    assert float(
        trainer.recipe.loss(trainer.network.cpu(), images.cpu(), targets.cpu())
    ) == pytest.approx(on_mps, rel=1e-3)
