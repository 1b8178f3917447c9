"""Training the bundled model in stages: on the first data set, and then on all together."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from exporters.export import load_network
from exporters.precision import with_rounded_weights
from models.architectures import ARCHITECTURES, CLOSE_UP_NAME, FIRST_STAGE_NAME, Architecture
from models.card import FirstStage, ModelCard
from models.common.arrays import Floats
from models.common.errors import InputError
from models.common.files import sha256_of
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from models.model import REFERENCE_PATH, model_path
from models.networks.base import LandmarkNetwork
from models.networks.checkpoint import save_checkpoint
from models.networks.close_up import CloseUp
from models.networks.guided import Guided
from models.networks.reference import CROP_PX, TwoPass
from train.data.cache import Sample, fingerprint
from train.data.cases import TRAIN
from train.data.data_sets import DataSets
from train.data.sources import Source, split_source
from train.hardware import choose_device
from train.initial_weights import describe_start, initialise
from train.loop import Recipe, Schedule, Trainer
from train.progress import Report
from train.recipes.clinic_films import ClinicFilmsRecipe
from train.recipes.close_up import CloseUpRecipe, fit_share
from train.recipes.model_labels import with_further_landmarks, with_untraced_points_labelled
from train.recipes.reference import FULL_CROPS, GROWING_CROPS, CropSizes, ReferenceRecipe
from train.recipes.reference_card import validated_card
from train.recipes.reference_settings import ReferenceSettings
from train.recipes.shape_prior import fit_prior
from train.recipes.two_pass import TwoPassRecipe
from train.runs.spec import as_file_name

REFERENCE = ARCHITECTURES["reference"]
TWO_PASS = ARCHITECTURES["two-pass"]
GUIDED = ARCHITECTURES[FIRST_STAGE_NAME]
CLOSE_UP = ARCHITECTURES[CLOSE_UP_NAME]
TEACHERS_SHARE = 0.6
"""How often the sets with all 29 traced are drawn, since they alone have the further ten."""
WEIGHT_DECAY = 0.05
_JOINT_CROPS = ((0, 256), (0.4, CROP_PX))
_CLOSE_UP_STEPS_PER_STEP = 5
"""A step of the close-up stage is so much quicker that its epochs have this many times as many."""


@dataclass(frozen=True)
class _Job:
    """What the stages of one training share."""

    sources: Sequence[Source]
    out: Path
    settings: ReferenceSettings
    recipe_name: str
    report: Report

    @property
    def taught(self) -> list[Sample]:
        """The films that teach the further ten landmarks."""
        teachers = [source for source in self.sources if source.teaches_all_29]
        return [sample for source in teachers for sample in source.with_all_29()]

    @property
    def training(self) -> list[list[Sample]]:
        return [source.training for source in self.sources]

    @property
    def shares(self) -> Sequence[float]:
        teaches = np.array([source.teaches_all_29 for source in self.sources])
        if teaches.all() or not teaches.any():
            return [1 / len(teaches)] * len(teaches)
        for_a_teacher = TEACHERS_SHARE / teaches.sum()
        for_another = (1 - TEACHERS_SHARE) / (~teaches).sum()
        return list(np.where(teaches, for_a_teacher, for_another))

    def announce(self, stage: str) -> None:
        counts = " + ".join(str(len(samples)) for samples in self.training)
        self.report(f"stage {stage}: {counts} images")

    def schedule(self, epochs: int, rate_share: float, seed_offset: int = 0) -> Schedule:
        return Schedule(
            epochs=epochs,
            learning_rate=self.settings.learning_rate * rate_share,
            seed=self.settings.seed + seed_offset,
            weight_decay=WEIGHT_DECAY,
            warm_up=True,
            bfloat16=self.settings.bfloat16,
        )

    def identity_after(self, start: str | Path) -> str:
        """Return the identity of the saved state of a stage that continues the model `start`."""
        films = [fingerprint(samples) for samples in self.training]
        return f"{_digest_of(start)} {films} {self.settings.steps_per_epoch}"

    def fit(
        self,
        network: LandmarkNetwork,
        recipe: Recipe,
        schedule: Schedule,
        state: str,
        identity: str,
    ) -> None:
        trainer = Trainer(network, recipe, schedule, choose_device(self.settings.device))
        trainer.fit(self.out / state, identity, self.report)

    def save(
        self, stage: str, network: LandmarkNetwork, blank: ModelCard, earlier: ModelCard
    ) -> Path:
        card = validated_card(blank, network, self.sources, earlier, self.recipe_name, self.report)
        checkpoint = self.out / stage / "model.safetensors"
        save_checkpoint(checkpoint, network, card)
        self.report(f"wrote {checkpoint}")
        return checkpoint


def train_reference(
    data: DataSets,
    out: Path,
    settings: ReferenceSettings,
    report: Report = print,
    start_from: str | None = None,
) -> Path:
    """Train each stage into its own folder in `out`, and return the last checkpoint.

    Training begins on the first data set alone, in a stage of its name. With several sets, joint,
    two-pass, guided and close-up follow. With `start_from`, only the stages after that model's are
    run. The close-up stage is always run, and so is the guided stage if a set is new to the model.

    Raises:
        CephError: The data lack landmarks that a stage must learn, or the training diverged.
    """
    sets = [data.read(name) for name in data.trainable]
    if not sets:
        raise InputError(data.names[0], "has no training films", "Give a data set that has.")
    sources = [split_source(one, REFERENCE.input, out / "cache", settings.limit) for one in sets]
    recipe_name = "reference"
    own_sets = [f"{name} {data.inventories[name].tracings_fingerprint}" for name in data.own]
    changes = ", ".join(filter(None, [settings.changes(), _other_start(start_from), *own_sets]))
    if changes:  # a trial must not replace the real run
        recipe_name = f"reference with {changes}"
        out = out / f"variant-{hashlib.sha256(changes.encode()).hexdigest()[:8]}"
    job = _Job(sources, out, settings, recipe_name, report)

    start: str | Path
    if start_from:
        start = start_from
    else:
        start = _four_pass_stages(job)
        if len(sources) == 1 or not job.taught:
            return start
    network, card = load_network(start)
    _refuse_learnt_validation(start, card, sources)
    has_learnt_the_sets = {one.name for one in sets} <= set(card.training.sets)
    if isinstance(network, Guided) and has_learnt_the_sets:
        return _close_up_stage(job, start)
    if not isinstance(network, Guided) and len(card.landmarks) < len(ALL_LANDMARKS):
        if not job.taught:
            cause = "lacks the further ten landmarks, and no data set has them to teach it"
            raise InputError(start, cause, "Add Aariz, or start from the bundled model.")
        start = _two_pass_stages(job, start)
    return _close_up_stage(job, _guided_stage(job, start))


def _refuse_learnt_validation(
    start: str | Path, card: ModelCard, sources: Sequence[Source]
) -> None:
    """The card's MRE and radius would flatter a model that has learnt its validation films."""
    learnt = set(card.training.image_digests)
    for source in sources:
        if any(sample.digest in learnt for sample in source.validation):
            cause = f"was trained on validation films of {source.data.name}"
            remedy = "Start from another model, or give that set a `split` column that avoids them."
            raise InputError(start, cause, remedy)


def _other_start(start_from: str | None) -> str:
    """Name the model that training starts from, unless that is the bundled one or none."""
    if start_from is None or model_path(start_from) == REFERENCE_PATH:
        return ""
    return f"start {_digest_of(start_from)[:12]}"


def _digest_of(model: str | Path) -> str:
    path = model_path(model)
    return sha256_of(path / "model.safetensors" if path.is_dir() else path)


def _four_pass_stages(job: _Job) -> Path:
    """The network learns the 19 on the first set, and then on all."""
    settings = job.settings
    first = job.sources[0].data
    if len(first.landmarks) < len(LANDMARKS):
        remedy = "Put a set with all 19 first, or give --start-from reference."
        raise InputError(first.name, "lacks some of the 19 landmarks", remedy)
    network = initialise(REFERENCE, settings.init, settings.seed)
    blank = REFERENCE.card(initial_weights=describe_start(REFERENCE, settings.init))

    on_the_first = replace(job, sources=job.sources[:1])
    stage = as_file_name(first.name)
    schedule = job.schedule(settings.aariz_epochs, rate_share=1)
    start = blank.initial_weights
    identity = _fit_four_pass(on_the_first, stage, network, schedule, GROWING_CROPS, start)
    checkpoint = on_the_first.save(stage, network, blank, earlier=blank)
    if len(job.sources) == 1:
        return checkpoint

    schedule = job.schedule(settings.joint_epochs, rate_share=2 / 3)
    _fit_four_pass(job, "joint", network, schedule, _JOINT_CROPS, identity)
    return job.save("joint", network, blank, earlier=blank)


def _fit_four_pass(
    job: _Job,
    stage: str,
    network: LandmarkNetwork,
    schedule: Schedule,
    crop_sizes: CropSizes,
    identity_before: str,
) -> str:
    """Train on the job's sources in equal shares. Return the identity of the training so far."""
    job.announce(stage)
    steps = job.settings.steps_per_epoch
    n_sources = len(job.sources)
    recipe = ReferenceRecipe(job.training, [1 / n_sources] * n_sources, steps, crop_sizes)
    # The first set's films are in `identity_before` by the time that others join them.
    new_sets = job.training[1:] or job.training
    films = " ".join(fingerprint(samples) for samples in new_sets)
    identity = f"{identity_before} {films} {steps} {schedule}"
    job.fit(network, recipe, schedule, f"{stage}/state.safetensors", identity)
    return identity


def _two_pass_stages(job: _Job, start: str | Path) -> Path:
    """The four-pass weights go on to learn ten more landmarks, and to find the head in one look."""
    settings = job.settings
    identity = job.identity_after(start)
    network, earlier = _continued(TWO_PASS, start, settings.seed)
    job.announce("two-pass")
    recipe = TwoPassRecipe(job.training, job.shares, settings.steps_per_epoch)
    schedule = job.schedule(settings.two_pass_epochs, rate_share=1 / 2)
    job.fit(network, recipe, schedule, "two-pass/state.safetensors", identity)
    if not all(source.teaches_all_29 for source in job.sources):
        job.report("stage labelled: where the further ten are not traced, they are model-labelled")
        recipe = replace(recipe, sources=_with_all_29(job, network, earlier), crop_sizes=FULL_CROPS)
        schedule = job.schedule(settings.labelled_epochs, rate_share=1 / 10, seed_offset=1)
        job.fit(network, recipe, schedule, "two-pass/labelled-state.safetensors", identity)
    return job.save("two-pass", network, TWO_PASS.card(landmarks=ALL_LANDMARKS), earlier)


def _guided_stage(job: _Job, start: str | Path) -> Path:
    """The two-pass weights learn films as clinics keep them, and are given the shape of a head."""
    network, earlier = _continued(GUIDED, start, job.settings.seed)
    assert isinstance(network, Guided)
    job.announce("guided")
    training = _with_all_29(job, network, earlier)
    for name, weight in network.backbone.named_parameters():
        # The first layer has little left to learn, and takes a sixth of each step.
        is_first_layer = name.startswith(("conv1.", "bn1."))
        weight.requires_grad_(not is_first_layer)
    recipe = ClinicFilmsRecipe(training, job.shares, job.settings.steps_per_epoch)
    schedule = job.schedule(job.settings.guided_epochs, rate_share=1 / 5, seed_offset=2)
    job.fit(network, recipe, schedule, "guided/state.safetensors", job.identity_after(start))

    if job.taught:  # otherwise the earlier model's shape of a head stays
        fit_prior(network.prior, _upright_tracings(job, training))
    return job.save("guided", network, GUIDED.card(landmarks=ALL_LANDMARKS), earlier)


def _close_up_stage(job: _Job, start: str | Path) -> Path:
    """A patch network learns to look again. The first stage's weights stay as they are."""
    network, earlier = _continued(CLOSE_UP, start, job.settings.seed)
    assert isinstance(network, CloseUp)
    job.announce("close-up")
    training = _with_all_29(job, network, earlier)
    patch_network = network.patch_network
    if earlier.architecture == CLOSE_UP.name:
        first_stage = earlier.first_stage
    else:
        first_stage = FirstStage(
            in_domain=earlier.in_domain, by_device=earlier.by_device, confidence=earlier.confidence
        )
        # The first stage already knows what bone looks like, so its layers are the start.
        patch_network.backbone.load_state_dict(network.backbone.state_dict(), strict=False)
    steps = _CLOSE_UP_STEPS_PER_STEP * job.settings.steps_per_epoch
    recipe = CloseUpRecipe(training, job.shares, steps)
    schedule = job.schedule(job.settings.close_up_epochs, rate_share=1, seed_offset=3)
    identity = job.identity_after(start)
    job.fit(patch_network, recipe, schedule, "close-up/state.safetensors", identity)
    # The bundled file stores 16 bits, and the card's figures must be that file's.
    network = with_rounded_weights(network.cpu(), "fp16")

    validation = [sample for source in job.sources for sample in source.validation]
    share = fit_share(network, validation, CLOSE_UP.input)
    job.report(f"each point follows the close-up {share:.0%} of the way")
    blank = CLOSE_UP.card(landmarks=ALL_LANDMARKS, first_stage=first_stage)
    return job.save("close-up", network, blank, earlier)


def _upright_tracings(job: _Job, training: Sequence[Sequence[Sample]]) -> Floats:
    """Return the training heads (film, 29, 2). A teaching set's count even where it has no film."""
    cases = []
    for source, samples in zip(job.sources, training, strict=True):
        if source.teaches_all_29:
            cases += [case for case in source.data.cases if case.split == TRAIN]
        else:
            cases += [sample.case for sample in samples]
    return np.array([case.upright_mm(case.points_px("mean", len(ALL_LANDMARKS))) for case in cases])


def _continued(
    architecture: Architecture, start: str | Path, seed: int
) -> tuple[LandmarkNetwork, ModelCard]:
    """Build a network for all 29 with the weights of `start`. Also return its card."""
    earlier, card = load_network(start)
    torch.manual_seed(seed)
    network = architecture.build(ALL_LANDMARKS)
    weights = network.state_dict()
    for name, learnt in earlier.state_dict().items():
        if name not in weights:  # a close-up stage, which is learnt again after this one
            continue
        if learnt.ndim == 0:
            weights[name].copy_(learnt)
        else:  # the head may have gained rows for the further landmarks
            weights[name][: len(learnt)].copy_(learnt)
    return network, card


def _with_all_29(job: _Job, network: LandmarkNetwork, earlier: ModelCard) -> list[list[Sample]]:
    """Return each source's training films, with any further ten that it lacks model-labelled."""
    assert isinstance(network, TwoPass)
    training = []
    for source in job.sources:
        samples = source.training
        if not job.taught:
            samples = with_untraced_points_labelled(samples, network, earlier)
        elif not source.teaches_all_29:
            samples = with_further_landmarks(network, samples, job.taught)
        training.append(samples)
    return training
