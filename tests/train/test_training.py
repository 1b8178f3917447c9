from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from models.architectures import ARCHITECTURES
from models.common.errors import InputError
from models.networks.base import normalise
from models.networks.checkpoint import load_checkpoint, save_checkpoint
from models.networks.heatmaps import local_soft_argmax
from tests.models.test_geometry import centroid, dot_at
from tests.support.clinics import patient
from train import initial_weights, reference
from train.data.aariz import read_aariz
from train.data.cache import load_samples
from train.data.isbi import read_isbi
from train.loop import Schedule, Trainer
from train.recipes.augmentation import random_crop
from train.recipes.balanced_draws import draw_balanced
from train.recipes.paper import PaperRecipe

CASCADE, CPU = ARCHITECTURES["cascade"], torch.device("cpu")


@pytest.fixture
def samples(public_data, tmp_path):
    small = CASCADE.input.model_copy(update={"width": 128, "height": 128})
    return load_samples(read_isbi(Path(public_data[3])).with_images("train"), small, tmp_path)


def fit(samples, state, report=lambda _: None, epochs=3, identity="run"):
    network = initial_weights.initialise(CASCADE, "scratch", 0)
    Trainer(
        network, PaperRecipe(samples, replace(CASCADE, batch_size=3)), Schedule(epochs, 3e-3), CPU
    ).fit(Path(state), identity, report)
    return network.state_dict()


def stop(line):
    raise KeyboardInterrupt


def test_a_resumed_run_ends_bit_for_bit_as_an_unbroken_one(samples):
    unbroken, lines = fit(samples, "a"), []
    with pytest.raises(KeyboardInterrupt):
        fit(samples, "b", stop)
    resumed = fit(samples, "b", lines.append)
    assert lines[0] == "resuming after epoch 1"
    assert all(torch.equal(unbroken[key], resumed[key]) for key in unbroken)


@pytest.mark.parametrize("change", [{"epochs": 2}, {"identity": "other data"}])
def test_a_state_from_other_settings_is_not_resumed(samples, change):
    lines = []
    with pytest.raises(KeyboardInterrupt):
        fit(samples, "a", stop)
    fit(samples, "a", lines.append, **change)
    assert lines[0].startswith("epoch 1/")


def test_a_damaged_state_is_named_and_kept(samples):
    with pytest.raises(KeyboardInterrupt):
        fit(samples, "state", stop)
    short = Path("state").read_bytes()[:-100]
    Path("state").write_bytes(short)
    with pytest.raises(InputError, match=r"^state: .*Delete it"):
        fit(samples, "state")
    assert Path("state").read_bytes() == short


def test_training_lowers_the_loss(samples):
    lines = []
    fit(samples, "a", lines.append, epochs=10)
    assert float(lines[-1].split()[3]) < float(lines[0].split()[3]) / 2


def test_each_image_is_decoded_once(samples, tmp_path, monkeypatch):
    monkeypatch.setattr("train.data.cache.decode", lambda _: pytest.fail("decoded again"))
    spec = CASCADE.input.model_copy(update={"width": 128, "height": 128})
    assert np.array_equal(load_samples([samples[0].case], spec, tmp_path)[0].grey, samples[0].grey)


def test_the_cascades_second_stage_sees_the_first():
    network = CASCADE.build()
    _, second = network.stages(torch.rand(2, 1, 64, 64))
    (gradient,) = torch.autograd.grad(second.sum(), network.first.head.weight)
    assert gradient.abs().sum() > 0


@pytest.mark.parametrize("seed", range(8))
def test_augmentation_moves_the_landmarks_with_the_image(seed):
    source = patient(0)
    dot = dot_at(source.points_px[16], source.grey.shape[::-1], 6)
    rng = np.random.default_rng(seed)
    crop, points = random_crop(dot, source.points_px, 256, rng)
    near = np.hypot(*(np.mgrid[:256, :256][::-1] - points[16][:, None, None])) < 12
    assert centroid(crop * near) == pytest.approx(points[16], abs=0.1)


def test_a_second_peak_does_not_drag_the_point():
    logits = torch.full((1, 1, 64, 64), -30.0)
    logits[0, 0, 10, 20], logits[0, 0, 50, 50] = 5.0, 4.5
    assert local_soft_argmax(logits).flatten().tolist() == pytest.approx([81.5, 41.5], abs=0.01)


def test_sources_are_drawn_by_share_not_size():
    draws = draw_balanced([["few"], ["many"] * 99], [0.5, 0.5], np.random.default_rng(0))
    assert 450 < [next(draws) for _ in range(1000)].count("few") < 550


def test_a_failed_download_is_an_error(monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(initial_weights, "hf_hub_download", offline)
    with pytest.raises(InputError, match="--init"):
        initial_weights.initialise(ARCHITECTURES["reference"], "imagenet", 0)


def test_initial_weights_from_a_file_see_grey_as_three_equal_channels():
    colour = timm.create_model("resnet18").eval()
    save_file(colour.state_dict(), "w.safetensors")
    grey, image = (
        initial_weights.initialise(ARCHITECTURES["reference"], "w.safetensors", 0).eval(),
        torch.rand(1, 1, 64, 64),
    )
    assert torch.allclose(
        grey.backbone(image)[-1], colour.forward_features(image.repeat(1, 3, 1, 1)), atol=1e-4
    )
    with pytest.raises(InputError, match="does not fit"):
        initial_weights.initialise(ARCHITECTURES["vit"], "w.safetensors", 0)


def test_timms_vit_sees_the_input_scale_that_it_was_trained_on():
    theirs, image = timm.create_model("vit_small_patch16_224").eval(), torch.rand(1, 1, 224, 224)
    save_file(theirs.state_dict(), "w.safetensors")
    ours = initial_weights.initialise(ARCHITECTURES["vit"], "w.safetensors", 0).backbone.eval()
    assert torch.allclose(
        ours.forward_features(normalise(image)),
        theirs.forward_features((image.repeat(1, 3, 1, 1) - 0.5) / 0.5),
        atol=1e-4,
    )


def test_dinov2s_layer_scales_are_folded_in_exactly():
    torch.manual_seed(0)
    dino = timm.create_model("vit_small_patch14_dinov2", img_size=56, init_values=1.0).eval()
    for name, weight in dino.state_dict().items():
        if name.endswith(("gamma", "bias")):
            weight.uniform_(0.1, 0.5)
    theirs = {}
    renames = {
        "blocks": "encoder.layer",
        "attn.proj": "attention.output.dense",
        "ls1.gamma": "layer_scale1.lambda1",
        "ls2.gamma": "layer_scale2.lambda1",
        "cls_token": "embeddings.cls_token",
        "pos_embed": "embeddings.position_embeddings",
        "patch_embed.proj": "embeddings.patch_embeddings.projection",
    }
    for name, weight in dino.state_dict().items():
        name = f"layer{name}" if name.startswith("norm.") else name
        for old, new in renames.items():
            name = name.replace(old, new)
        parts = (
            zip(("query", "key", "value"), weight.chunk(3), strict=False)
            if "qkv" in name
            else [("", weight)]
        )
        theirs |= {
            name.replace("attn.qkv", f"attention.attention.{part}"): chunk.clone()
            for part, chunk in parts
        }
    save_file(theirs, "dino.safetensors")
    ours, tokens = (
        initial_weights.initialise(ARCHITECTURES["vit"], "dino.safetensors", 0).backbone.eval(),
        torch.randn(1, 5, 384),
    )
    assert torch.allclose(
        ours.norm(ours.blocks(tokens * initial_weights._STREAM_GAIN))
        * initial_weights._READER_GAIN,
        dino.norm(dino.blocks(tokens)),
        atol=1e-4,
    )


@pytest.mark.usefixtures("small_batches")
def test_the_reference_recipe_never_trains_on_a_validation_or_test_image(public_data):
    flags = ["--out", "ref", "--init", "scratch", "--device", "cpu"]
    flags += ["--epochs", "1", "--steps", "1"]
    assert reference.main([*public_data, *flags]) == 0
    cases = [
        *read_aariz(Path(public_data[1])).with_images(),
        *read_isbi(Path(public_data[3])).with_images(),
    ]
    samples = load_samples(cases, ARCHITECTURES["reference"].input, Path("ref/cache"))
    first, joint, last = (
        load_checkpoint(next(Path("ref").glob(f"variant-*/{stage}/model.safetensors")))[1]
        for stage in ("aariz", "joint", "close-up")
    )
    assert (first.training.sets, joint.training.sets) == (("aariz",), ("aariz", "isbi"))
    assert (last.training, len(last.landmarks)) == (joint.training, 29)
    assert len(joint.training.image_digests) == (6 - 1) + (5 - 1)  # less a duplicate and a slice
    assert not {s.digest for s in samples if s.case.split != "train"} & set(
        joint.training.image_digests
    )
    assert joint.confidence.radius_per_spread > 0 and last.confidence.second_look_spans > 0

    (guided,) = Path("ref").glob("variant-*/guided/model.safetensors")
    network, card = load_checkpoint(guided)
    assert last.first_stage.in_domain == card.in_domain
    every_film = {"image_digests": tuple(sample.digest for sample in samples)}
    overtrained = card.changed(training=card.training.model_copy(update=every_film))
    save_checkpoint(Path("seen.safetensors"), network, overtrained)
    assert reference.main([*public_data, *flags, "--start-from", "seen.safetensors"]) == 2
