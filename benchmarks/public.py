"""The bundled model's points on the public test films, and catalogs that are built from arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.devices import Device
from acceptance.catalog.film import Film, Traced
from acceptance.criteria import Criteria
from acceptance.images.pool import WORKERS, DecoderPool
from acceptance.images.worker import Request
from acceptance.inputs import Inputs
from acceptance.pipeline import Candidate, assess
from acceptance.products.base import Answers, Identity, Product
from acceptance.result import Result
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM
from acceptance.scale.scales import at_life_size
from acceptance.spec import ProductSpec, RunSpec
from models.common.files import sha256_of
from models.common.messages import film_name
from models.first_stage import load_first_stage
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from models.model import Prediction, load_model, model_path
from train.data.aariz import read_aariz
from train.data.cases import Case, DataSet
from train.data.isbi import read_isbi
from train.data.rulers import true_over_listed

CACHE = Path("runs/benchmarks")
FIRST_STAGE = "first stage"
"""In place of a model's file: the part of the bundled model that checks another product."""
ISBI_SPLIT = "test1"
CACHED_FIELDS = ("points_px", "radius_px", "check_by_eye", "uncertainty")
TRACERS = ("a", "b")
MILLIMETRE_PIXELS = at_life_size(None, sella_nasion_px=USUAL_SELLA_NASION_MM)
"""A verified scale of 1 mm a pixel, at which points in mm are also points in pixels."""


@dataclass(frozen=True)
class Films:
    """Points (film, landmark, 2) in mm, all 29. Aariz is by its rulers, and ISBI as listed."""

    senior: np.ndarray
    junior: np.ndarray
    found: np.ndarray
    """The model's points."""
    radius: np.ndarray
    """(film, landmark): the model's 90 % radius in mm."""
    unsure: np.ndarray
    """(film, landmark): whether the model marks the point to be checked."""
    uncertainty: np.ndarray
    """For each film, as in `Prediction`."""
    devices: np.ndarray
    """The name of each film's device."""

    @property
    def mean(self) -> np.ndarray:
        """The mean of the two tracers' points."""
        return (self.senior + self.junior) / 2


def public_films(folder: str, split: str, model: str = "reference") -> Films:
    """The tracings of one public split, with a model's points.

    Args:
        folder: That of ISBI for the split test1, and otherwise that of Aariz.
        split: The split's name.
        model: The model's file. Its points are kept in `CACHE` for the next run.
    """
    is_isbi = split == ISBI_SPLIT
    data = read_isbi(Path(folder)) if is_isbi else read_aariz(Path(folder))
    cases = data.with_images(split)
    mm_per_px = np.array([case.spacing_xy_mm[0] for case in cases])
    if not is_isbi:
        mm_per_px = true_mm_per_px(cases, data)

    def in_mm(points_px: Sequence[np.ndarray]) -> np.ndarray:
        return np.array(points_px) * mm_per_px[:, None, None]

    points_px, radius_px, unsure, uncertainty = cached_predictions(cases, split, model)
    return Films(
        senior=in_mm([case.points_px("senior", len(ALL_LANDMARKS)) for case in cases]),
        junior=in_mm([case.points_px("junior", len(ALL_LANDMARKS)) for case in cases]),
        found=in_mm(points_px),
        radius=radius_px * mm_per_px[:, None],
        unsure=unsure,
        uncertainty=uncertainty,
        devices=np.array([case.device for case in cases]),
    )


def true_mm_per_px(cases: Sequence[Case], data: DataSet) -> np.ndarray:
    """The pixel size of each of these films. Only their own rulers are read."""
    listed = np.array([case.spacing_xy_mm[0] for case in cases])
    return listed * true_over_listed(cases, replace(data, cases=tuple(cases)))


def cached_predictions(cases: Sequence[Case], split: str, model: str) -> list[np.ndarray]:
    """For each of `CACHED_FIELDS`, an array with a row for each case."""
    digest = sha256_of(model_path(None if model == FIRST_STAGE else model))[:12]
    stage = "first" if model == FIRST_STAGE else "whole"
    cache = CACHE / f"{digest}-{stage}-{split}.npz"
    if not cache.exists():
        found = predictions(cases, model)
        arrays = [[getattr(one, name) for one in found] for name in CACHED_FIELDS]
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(cache, *arrays)
    with np.load(cache) as stored:
        return list(stored.values())


def predictions(cases: Sequence[Case], model: str) -> list[Prediction]:
    """The model's 29 points on each case's film."""
    if model == FIRST_STAGE:
        loaded = load_first_stage(WORKERS)
    else:
        loaded = load_model(model, callers=WORKERS)
    with DecoderPool() as pool:

        def place(case: Case) -> Prediction:
            decoded = pool.decode(Request(case.image, (loaded.card.input,)))
            return loaded.predict(decoded.prepared[0], ALL_LANDMARKS)

        return list(pool.map(place, cases))


def cohort_of(*tracings_mm: np.ndarray, factors: Sequence[dict[str, str]] = ()) -> Catalog:
    """A catalog of one device, with a film and a patient for each row of the tracings.

    Args:
        tracings_mm: Points (film, landmark, 2) for each of one or two tracers.
        factors: Each film's subgroups, if it is to have any.
    """
    device = Device("unit", "Unit")
    tracers = TRACERS[: len(tracings_mm)]
    films = []
    for row, by_tracer in enumerate(zip(*tracings_mm, strict=True)):
        the_19 = np.array(by_tracer)[:, : len(LANDMARKS)]
        film = Film(
            key=str(row),
            label=film_name(str(row)),
            device=device,
            scale=MILLIMETRE_PIXELS,
            patient=row,
            factors=factors[row] if factors else {},
            traced=Traced(np.ones(len(LANDMARKS), bool), the_19, tracers),
        )
        films.append(film)
    return Catalog(spec=RunSpec(), files=(), landmarks=LANDMARKS, films=tuple(films))


def assessed(catalog: Catalog, product: Product, criteria: Criteria) -> Result:
    """The result that a clinic would get, with no second opinion."""
    inputs = Inputs(spec=catalog.spec, tracings=(), products=[product], criteria=criteria)
    spec = ProductSpec(kind=product.identity.kind, path=product.identity.path)
    return assess(inputs, Candidate(product, spec, catalog))


class Points:
    """A product whose points (film, landmark, 2) are given, for the films of `cohort_of`."""

    identity = Identity(Path(__file__), "predictions")

    def __init__(self, points_mm: np.ndarray) -> None:
        self._points_mm = points_mm[:, : len(LANDMARKS)]

    def answer(self, catalog: Catalog, films: Sequence[Film]) -> Answers:
        """Each film's own row of the points."""
        return Answers(points={film: Prediction(self._points_mm[int(film.key)]) for film in films})
