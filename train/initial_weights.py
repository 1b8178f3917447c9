"""Where a backbone's weights start. A source that fails is an error, never a start from scratch."""

from pathlib import Path
from statistics import fmean

import timm
import torch
from huggingface_hub import hf_hub_download
from timm.layers import resample_abs_pos_embed, resample_patch_embed
from torch import Tensor

from models.architectures import Architecture
from models.common.errors import InputError
from models.common.files import sha256_of
from models.networks.base import GREY_DEVIATION, GREY_MEAN, LandmarkNetwork
from models.networks.checkpoint import read_tensors
from train.runs.spec import DINOV2_KEY, is_dinov2

DINOV2 = "facebook/dinov2-small"
_PATCHES = "patch_embed.proj"
_INPUT_LAYERS = ("conv1.weight", f"{_PATCHES}.weight")
_STREAM_GAIN, _READER_GAIN = 30.0, 10.0
_VIT_BLOCKS, _VIT_PATCH, _VIT_GRID = 12, 16, 14


def describe_start(architecture: Architecture, init: str) -> str:
    """Label `init` for cards and tables. It is `imagenet`, `scratch`, `dinov2` or a file."""
    if init == "scratch" or architecture.imagenet_weights is None:
        return "scratch"
    if init == "imagenet":
        return f"ImageNet (timm {architecture.imagenet_weights})"
    if init == "dinov2":
        return f"DINOv2 ({DINOV2})"
    if not Path(init).is_file():
        raise InputError(
            init, "is not a file", "For --init, give imagenet, dinov2, scratch or a file."
        )
    kind = "DINOv2 file" if is_dinov2(init) else "file"
    return f"{kind} {Path(init).name} (SHA-256 {sha256_of(Path(init))[:12]})"


def initialise(architecture: Architecture, init: str, seed: int) -> LandmarkNetwork:
    """Build the network from `seed`, and load its backbone from `init` unless that is `scratch`."""
    torch.manual_seed(seed)
    network = architecture.build()
    if init == "scratch" or architecture.imagenet_weights is None:
        return network
    repository = DINOV2
    if init == "imagenet":
        repository = str(timm.get_pretrained_cfg(architecture.imagenet_weights).hf_hub_id)
    path = _download(repository) if init in ("imagenet", "dinov2") else Path(init)
    weights, _ = read_tensors(path)
    if DINOV2_KEY in weights:
        weights = from_dinov2(weights)
    elif {f"{_PATCHES}.weight", f"{_PATCHES}.bias"} <= set(weights):
        weights |= _patches_for_our_input(weights, architecture.imagenet_weights)
    for name in set(_INPUT_LAYERS) & set(weights):
        # The same as feeding the grey image to all three channels.
        weights[name] = weights[name].float().sum(1, keepdim=True)
    backbone = network.get_submodule("backbone")
    for name, expected in backbone.state_dict().items():
        fits = name in weights and weights[name].shape == expected.shape
        if not fits and not name.endswith("num_batches_tracked"):
            raise InputError(
                init,
                f"does not fit {architecture.name}: '{name}' is missing or has another shape",
                f"Give the model.safetensors of timm's {architecture.imagenet_weights}.",
            )
    backbone.load_state_dict(weights, strict=False)
    return network


def _patches_for_our_input(weights: dict[str, Tensor], timm_name: str) -> dict[str, Tensor]:
    """timm's ViT was trained on (x - 0.5) / 0.5. Its first layer takes up the difference."""
    theirs = timm.get_pretrained_cfg(timm_name)
    mean, deviation = fmean(theirs.mean), fmean(theirs.std)
    weight, bias = (weights[f"{_PATCHES}.{kind}"].float() for kind in ("weight", "bias"))
    return {
        f"{_PATCHES}.weight": weight * GREY_DEVIATION / deviation,
        f"{_PATCHES}.bias": bias + weight.flatten(1).sum(1) * (GREY_MEAN - mean) / deviation,
    }


def _download(repository: str) -> Path:
    try:
        return Path(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise InputError(
            repository,
            f"could not be downloaded from huggingface.co ({type(error).__name__})",
            "Copy its model.safetensors here and give it as --init; vit also takes dinov2.",
        ) from error


def from_dinov2(source: dict[str, Tensor]) -> dict[str, Tensor]:
    """Convert DINOv2-small, as transformers stores it, to the names and shapes of timm's ViT-S."""
    patch = "embeddings.patch_embeddings.projection"
    weights = {
        "cls_token": source["embeddings.cls_token"],
        "pos_embed": resample_abs_pos_embed(
            source["embeddings.position_embeddings"], [_VIT_GRID, _VIT_GRID]
        ),
        f"{_PATCHES}.weight": resample_patch_embed(
            source[f"{patch}.weight"], [_VIT_PATCH, _VIT_PATCH]
        ),
        f"{_PATCHES}.bias": source[f"{patch}.bias"],
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = source[f"layernorm.{kind}"]
        for block in range(_VIT_BLOCKS):
            old, new = f"encoder.layer.{block}", f"blocks.{block}"
            for layer in ("norm1", "norm2", "mlp.fc1"):
                weights[f"{new}.{layer}.{kind}"] = source[f"{old}.{layer}.{kind}"]
            weights[f"{new}.attn.qkv.{kind}"] = torch.cat(
                [source[f"{old}.attention.attention.{p}.{kind}"] for p in ("query", "key", "value")]
            )
            # timm's ViT-S has no layer scales, so each goes into the linear layer before it.
            for target, layer, scale in (
                ("attn.proj", "attention.output.dense", "layer_scale1"),
                ("mlp.fc2", "mlp.fc2", "layer_scale2"),
            ):
                factor = source[f"{old}.{scale}.lambda1"]
                factor = factor[:, None] if kind == "weight" else factor
                weights[f"{new}.{target}.{kind}"] = source[f"{old}.{layer}.{kind}"] * factor
    return {name: weight * _gain(name) for name, weight in weights.items()}


def _gain(name: str) -> float:
    """A rescaling that changes only the size of the final features.

    DINOv2's weights are so small that Adam, at a rate that suits the ResNet, erases them in a few
    steps. All that is written to the residual stream can grow, since every reader normalises it,
    and each reader can grow by as much as its normalisation shrinks.
    """
    if "norm" in name:
        return 1 / _READER_GAIN
    if name.endswith(("qkv.weight", "fc1.weight")):
        return _READER_GAIN
    return 1.0 if name.endswith(("qkv.bias", "fc1.bias")) else _STREAM_GAIN
