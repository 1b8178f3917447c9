"""Training the reference model: on Aariz, and then on Aariz and ISBI together."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from acceptance.scale.head_size import at_usual_head_size, sella_nasion_mm
from acceptance.scoring.metrics import mre
from exporters.export import load_network
from models.architectures import ARCHITECTURES
from models.card import InDomain, ModelCard, library_versions
from models.common.files import sha256_of
from models.confidence import calibrate
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from models.model import model_path
from models.networks.base import LandmarkNetwork
from models.networks.checkpoint import save_checkpoint
from models.networks.reference import CROP_PX, TwoPass
from train.data.cache import Sample, fingerprint, load_samples, training_record, without_duplicates
from train.data.cases import DataSet, truth_of
from train.hardware import choose_device
from train.initial_weights import describe_start, initialise
from train.loop import Schedule, Trainer
from train.recipes.model_labels import with_further_landmarks
from train.recipes.reference import GROWING_CROPS, ReferenceRecipe
from train.recipes.reference_settings import ReferenceSettings
from train.recipes.two_pass import TwoPassRecipe
from train.scoring import errors_mm, in_stored_pixels, network_outputs

REFERENCE, TWO_PASS = ARCHITECTURES["reference"], ARCHITECTURES["two-pass"]
TWO_PASS_SHARES = (0.6, 0.4)
"""Aariz is drawn more often than ISBI, since it alone has the further ten landmarks."""
_JOINT_CROPS = ((0, 256), (0.4, CROP_PX))
WEIGHT_DECAY = 0.05
ISBI_VALIDATION_SHARE = 0.08
LICENCE = (
    "CC BY-SA 4.0. Trained on Aariz (Khalid et al., Scientific Data 12:1336, 2025; CC BY) and, "
    "where `training.sets` says so, ISBI 2015 (Wang et al., Medical Image Analysis 31, 2016; "
    "CC BY-SA 4.0)."
)


@dataclass(frozen=True)
class Source:
    """One data set's films, split for training and for validation."""

    training: list[Sample]
    validation: list[Sample]


def split_source(data: DataSet, cache: Path, limit: int | None = None) -> Source:
    """Split a data set. Its test films are read only to drop their duplicates from the rest."""
    samples = load_samples(data.with_images(), REFERENCE.input, cache)
    tests = [s for s in samples if s.case.split.startswith("test")]
    validation = without_duplicates([s for s in samples if s.case.split == "valid"], tests)
    training = [s for s in samples if s.case.split == "train"]
    training = without_duplicates(training, tests + validation)
    if not validation:
        count = max(1, round(len(training) * ISBI_VALIDATION_SHARE))
        chosen = np.random.default_rng(0).permutation(len(training))[:count]
        validation = [training[index] for index in sorted(chosen)]
        training = without_duplicates(training, validation)
    return Source(training[:limit], validation[:limit])


def train_reference(
    aariz: DataSet,
    isbi: DataSet | None,
    out: Path,
    settings: ReferenceSettings,
    report: Callable[[str], None] = print,
    start_from: str | None = None,
) -> Path:
    """Write `out`/aariz and, with ISBI, joint and two-pass. Returns the last checkpoint."""
    sources = [split_source(d, out / "cache", settings.limit) for d in (aariz, isbi) if d]
    stages = [
        ("aariz", settings.aariz_epochs, settings.learning_rate, GROWING_CROPS),
        ("joint", settings.joint_epochs, settings.learning_rate * 2 / 3, _JOINT_CROPS),
    ]
    recipe_name = "reference"
    if changes := settings.changes():  # a trial must not replace the real run
        recipe_name = f"reference with {changes}"
        out = out / f"variant-{hashlib.sha256(changes.encode()).hexdigest()[:8]}"
    if start_from:
        return _two_pass_stage(start_from, sources, out, settings, recipe_name, report)
    network = initialise(REFERENCE, settings.init, settings.seed)
    identity = start = describe_start(REFERENCE, settings.init)
    for count, (name, epochs, rate, crops) in enumerate(stages[: len(sources)], 1):
        used = [source.training for source in sources[:count]]
        report(f"stage {name}: {' + '.join(str(len(samples)) for samples in used)} images")
        recipe = ReferenceRecipe(used, [1 / count] * count, settings.steps_per_epoch, crops)
        schedule = Schedule(epochs, rate, settings.seed, WEIGHT_DECAY, True, settings.bfloat16)
        identity += f" {fingerprint(used[-1])} {settings.steps_per_epoch} {schedule}"
        trainer = Trainer(network, recipe, schedule, choose_device(settings.device))
        trainer.fit(out / name / "state.safetensors", identity, report)
        card = _validated_card(
            REFERENCE.card(), network, sources[:count], start, recipe_name, report
        )
        checkpoint = out / name / "model.safetensors"
        save_checkpoint(checkpoint, network, card)
        report(f"wrote {checkpoint}")
    if not isbi:
        return checkpoint
    return _two_pass_stage(checkpoint, sources, out, settings, recipe_name, report)


def _two_pass_stage(
    start: str | Path,
    sources: Sequence[Source],
    out: Path,
    settings: ReferenceSettings,
    recipe_name: str,
    report: Callable[[str], None],
) -> Path:
    """The four-pass weights go on to learn ten more landmarks, and to find the head in one look."""
    earlier, card = load_network(start)
    torch.manual_seed(settings.seed)
    network = TWO_PASS.build(ALL_LANDMARKS)
    for name, weight in network.state_dict().items():
        known = earlier.state_dict()[name]
        # The head has new rows, for the further landmarks. They keep their random start.
        (weight[: len(known)] if weight.ndim else weight).copy_(known)
    used = [source.training for source in sources]
    report(f"stage two-pass: {' + '.join(str(len(samples)) for samples in used)} images")
    has_isbi = len(sources) > 1
    recipe = TwoPassRecipe(used, TWO_PASS_SHARES if has_isbi else [1], settings.steps_per_epoch)
    epochs, rate = settings.two_pass_epochs, settings.learning_rate
    schedule = Schedule(epochs, rate / 2, settings.seed, WEIGHT_DECAY, True, settings.bfloat16)
    identity = (
        f"{sha256_of(model_path(start))} {list(map(fingerprint, used))} {recipe.steps_per_epoch}"
    )
    folder = out / TWO_PASS.name
    trainer = Trainer(network, recipe, schedule, choose_device(settings.device))
    trainer.fit(folder / "state.safetensors", identity, report)
    if has_isbi:
        report("stage labelled: ISBI's further ten landmarks are model-labelled")
        assert isinstance(network, TwoPass)
        used[1] = with_further_landmarks(network, used[1], used[0])
        recipe = replace(recipe, sources=used, crop_sizes=((0, CROP_PX),))
        schedule = replace(
            schedule,
            epochs=settings.labelled_epochs,
            learning_rate=rate / 10,
            seed=settings.seed + 1,
        )
        trainer = Trainer(network, recipe, schedule, choose_device(settings.device))
        trainer.fit(folder / "labelled-state.safetensors", identity, report)
    blank = TWO_PASS.card(landmarks=ALL_LANDMARKS)
    card = _validated_card(blank, network, sources, card.initial_weights, recipe_name, report)
    save_checkpoint(checkpoint := folder / "model.safetensors", network, card)
    report(f"wrote {checkpoint}")
    return checkpoint


def comparable_errors_mm(errors: np.ndarray, samples: Sequence[Sample]) -> np.ndarray:
    """Rescale each Aariz film's errors to the usual head size, since its scales are unsound."""
    lengths_mm = sella_nasion_mm(*truth_of([s.case for s in samples], "mean"))
    scaled = at_usual_head_size(errors, lengths_mm)
    return np.where([[s.case.dataset == "aariz"] for s in samples], scaled, errors)


def _validated_card(
    blank: ModelCard,
    network: LandmarkNetwork,
    sources: Sequence[Source],
    start: str,
    recipe: str,
    report: Callable[[str], None],
) -> ModelCard:
    samples = [sample for source in sources for sample in source.validation]
    outputs = network_outputs(network, samples, blank.input)
    points, spreads = (output[:, : len(LANDMARKS)] for output in outputs)
    errors = errors_mm(in_stored_pixels(points, samples), samples, "mean")
    errors = comparable_errors_mm(errors, samples)
    datasets = np.array([sample.case.dataset for sample in samples])
    for name in np.unique(datasets):
        report(f"validation MRE on {name}: {mre(errors[datasets == name]):.3f} mm")
    split = "Aariz valid, each image scaled to S-N = 71 mm"
    split += ", and a held-out slice of ISBI train" if len(sources) > 1 else ""
    traced = np.stack([sample.target_px("mean") for sample in samples])
    return blank.changed(
        initial_weights=start,
        training=training_record([s for source in sources for s in source.training], recipe),
        in_domain=InDomain(
            mre_mm=mre(errors), split=split, tracing="mean of tracers", n_images=len(samples)
        ),
        confidence=calibrate(points, spreads, traced, f"{len(samples)} validation images"),
        licence=LICENCE,
        library_versions=library_versions("torch", "timm"),
    )
