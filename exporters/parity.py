"""Comparing a written file with its PyTorch model, on radiographs and in millimetres."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from acceptance.catalog.assembly import Purpose, build_catalog
from acceptance.catalog.decoder import prepared_films
from acceptance.catalog.film import Film
from acceptance.demo.patients import synthetic_patient
from acceptance.scoring.metrics import radial_errors_mm
from acceptance.spec import RunSpec
from models.card import InputSpec, ModelCard, Parity
from models.common.arrays import Array, Floats
from models.common.errors import InputError
from models.common.messages import Message, Setting
from models.model import NetworkModel
from models.network_input import Prepared, prepare
from models.runtimes.base import Shape

if TYPE_CHECKING:
    from models.networks.base import LandmarkNetwork

MOST_IMAGES = 16
DEMO_IMAGES = 4
_FILMS_TO_LOOK_AT_AGAIN = 2
Predictor = Callable[[Prepared], Floats]
"""Gives a film's points (landmark, xy), in stored pixels."""


@dataclass(frozen=True)
class Probe:
    """A film for the parity check, with its scale in mm per stored pixel along x and y."""

    prepared: Prepared
    spacing_xy_mm: tuple[float, float]


def demo_probes(spec: InputSpec) -> list[Probe]:
    """Prepare a few of the demo's synthetic films."""
    probes = []
    for number in range(DEMO_IMAGES):
        patient = synthetic_patient(number)
        spacing_xy_mm = (patient.spacing_mm, patient.spacing_mm)
        probes.append(Probe(prepare(patient.grey, spec), spacing_xy_mm))
    return probes


def folder_probes(run: RunSpec, spec: InputSpec) -> list[Probe]:
    """Prepare up to `MOST_IMAGES` films, spread evenly over a folder.

    Args:
        run: Names the folder, and says how to read its films.
        spec: The network's input.

    Raises:
        InputError: No film there can be read and has a pixel size.
    """

    def without_a_tag(films: list[Film]) -> list[Film]:
        return [film for film in films if not film.scale][:MOST_IMAGES]

    catalog = build_catalog(run, purpose=Purpose(search=without_a_tag))
    films = [film for film in catalog.untraced if film.usable and film.scale]
    step = max(1, len(films) // MOST_IMAGES)
    chosen = films[::step][:MOST_IMAGES]
    probes = [
        Probe(prepared, film.scale.xy_mm)
        for film, prepared in prepared_films(chosen, spec).items()
        if film.scale
    ]
    if not probes:
        remedy = Message(
            "Give {spacing} (both sizes for oblong pixels), or other images.",
            spacing=Setting("spacing"),
        )
        raise InputError(run.images, "holds no readable cephalogram with a pixel size", remedy)
    return probes


def probes_for(run: RunSpec, spec: InputSpec) -> list[Probe]:
    """Prepare the films for the parity check: from the run's folder, or else the demo's."""
    if run.images:
        return folder_probes(run, spec)
    return demo_probes(spec)


class _PyTorchRuntime:
    """A network in PyTorch, so that it is fed and read by the same code as a written file."""

    provider = "PyTorch"
    takes_bytes = False

    def __init__(self, network: "LandmarkNetwork") -> None:
        self._network = network
        self.metadata: Mapping[str, str] = {}
        self.input_shape: Shape = (None,)
        self.output_shapes: dict[str, Shape] = dict.fromkeys(network.output_names, ())

    def run(self, batch: Array) -> dict[str, Array]:
        import torch

        with torch.no_grad():
            outputs = self._network(torch.from_numpy(batch))
        named = zip(self._network.output_names, outputs, strict=True)
        return {name: output.numpy() for name, output in named}


def in_pytorch(network: "LandmarkNetwork", card: ModelCard) -> NetworkModel:
    """Wrap a network as a model that PyTorch runs."""
    return NetworkModel(Path(card.architecture), _PyTorchRuntime(network), card)


def first_look(model: NetworkModel, landmarks: Sequence[str] | None = None) -> Predictor:
    """Give the graph's own points at these landmarks, or else at all of the card's."""
    return _predictor(model, landmarks or model.card.landmarks, second_look=False)


def _predictor(model: NetworkModel, landmarks: Sequence[str], *, second_look: bool) -> Predictor:
    rows = [model.landmarks.index(name) for name in landmarks]

    def points_px(prepared: Prepared) -> Floats:
        return model.predict(prepared, model.landmarks, second_look=second_look).points_px[rows]

    return points_px


def compare(
    written: NetworkModel, source: NetworkModel, probes: Sequence[Probe]
) -> tuple[Parity, float]:
    """Compare an export with its source, which may give further landmarks.

    A model that can look again is also made to do so on the first films, however sure it is.

    Returns:
        The export's parity, and its median seconds for one look at one film.
    """
    landmarks = written.card.landmarks
    distances_mm, latency_s = drift_mm(first_look(written), first_look(source, landmarks), probes)
    confidence = written.card.confidence
    if confidence and confidence.second_look_spans:
        again_mm, _ = drift_mm(
            _predictor(written, landmarks, second_look=True),
            _predictor(source, landmarks, second_look=True),
            probes[:_FILMS_TO_LOOK_AT_AGAIN],
        )
        distances_mm = np.concatenate([distances_mm, again_mm])
    parity = Parity(
        checked=True,
        runtime=written.provider,
        n_images=len(probes),
        worst_mm=float(distances_mm.max()),
        mean_mm=float(distances_mm.mean()),
    )
    return parity, latency_s


def drift_mm(
    exported: Predictor, original: Predictor, probes: Sequence[Probe]
) -> tuple[Floats, float]:
    """Measure how far an export's points lie from the original's.

    Args:
        exported: The written file, which is also timed.
        original: What it was made from.
        probes: The films to compare them on.

    Returns:
        The distances (film, landmark), which are infinite where a point is missing, and the
        export's median seconds for one film.
    """
    found = []
    seconds = []
    for probe in probes:
        started = time.perf_counter()
        found.append(exported(probe.prepared))
        seconds.append(time.perf_counter() - started)
    expected = np.stack([original(probe.prepared) for probe in probes])
    spacings_xy_mm = np.array([probe.spacing_xy_mm for probe in probes])
    distances_mm = radial_errors_mm(np.stack(found), expected, spacings_xy_mm)
    distances_mm = np.where(np.isnan(distances_mm), np.inf, distances_mm)
    return distances_mm, float(np.median(seconds))
