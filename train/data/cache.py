"""Images at a network's size, decoded once and kept on disk."""

import hashlib
import secrets
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from acceptance.images.worker import Request, decode
from acceptance.products.independence import patient_digest
from models.card import InputSpec, Training
from models.common.arrays import Floats, Grey
from models.common.errors import InputError
from models.common.files import atomic_path, sha256_of
from models.geometry import Affine
from models.landmarks import LANDMARKS
from train.data.cases import Case

_CACHE_VERSION = 2
_SALT_BYTES = 16
_MISSING_OR_DAMAGED = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)


@dataclass(frozen=True, eq=False)
class Sample:
    """A case with its film at the network's size, and the digest of the film's stored pixels."""

    case: Case
    grey: Grey
    to_network: Affine
    digest: str
    size_wh: tuple[int, int]
    """The stored film's width and height, in pixels."""

    def target_px(self, tracing: str | None = None, count: int = len(LANDMARKS)) -> Floats:
        """Return the tracing in network pixels; the arguments are those of `Case.points_px`."""
        return self.to_network.apply(self.case.points_px(tracing, count))


def load_samples(cases: Iterable[Case], spec: InputSpec, folder: Path) -> list[Sample]:
    """Prepare each case's film as `spec` says, using `folder` as the cache."""
    return [_load(case, spec, folder) for case in cases]


def request_for(case: Case, *specs: InputSpec) -> Request:
    """Say how to decode a case's film, so that its head is upright and faces right."""
    if case.film:
        return case.film.request(specs)
    if case.image is None:
        raise ValueError(f"case {case.name} has no image")
    width_mm, height_mm = case.spacing_xy_mm
    return Request(case.image, specs, pixel_aspect=height_mm / width_mm)


def _load(case: Case, spec: InputSpec, folder: Path) -> Sample:
    request = request_for(case, spec)
    key = (_CACHE_VERSION, sha256_of(request.path), replace(request, path=Path()))
    key_digest = hashlib.sha256(repr(key).encode()).hexdigest()
    path = folder / f"{key_digest[:32]}.npz"
    with suppress(*_MISSING_OR_DAMAGED):
        return _read(case, path)
    _write(request, path)
    return _read(case, path)


def _write(request: Request, path: Path) -> None:
    decoded = decode(replace(request, full_size=True))
    if isinstance(decoded, InputError):
        raise decoded
    assert decoded.grey is not None
    (prepared,) = decoded.prepared
    with atomic_path(path) as staged:
        np.savez(
            staged,
            grey=prepared.grey,
            affine=[prepared.to_network.scale_xy, prepared.to_network.offset_xy],
            swap=prepared.to_network.swap,
            digest=decoded.digest,
            shape=decoded.grey.shape,
        )


def _read(case: Case, path: Path) -> Sample:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        scale, offset = stored["affine"].tolist()
        height, width = stored["shape"].tolist()
        to_network = Affine(tuple(scale), tuple(offset), bool(stored["swap"]))
        return Sample(case, stored["grey"], to_network, str(stored["digest"]), (width, height))


def without_duplicates(samples: Iterable[Sample], held_out: Iterable[Sample]) -> list[Sample]:
    """Drop the repeats among `samples`, and any with the pixels of a held-out film."""
    seen = {sample.digest for sample in held_out}
    kept = []
    for sample in samples:
        if sample.digest not in seen:
            seen.add(sample.digest)
            kept.append(sample)
    return kept


def fingerprint(samples: Iterable[Sample], tracing: str = "mean") -> str:
    """Return a hash that changes when a film, a tracing or their order does."""
    digest = hashlib.sha256()
    for sample in samples:
        digest.update(sample.digest.encode() + sample.target_px(tracing).tobytes())
    return digest.hexdigest()


def training_record(
    samples: Sequence[Sample], recipe: str, earlier: Training | None = None
) -> Training:
    """Record for a card which sets, devices, films and patients were trained on.

    Those of an `earlier` training of the same weights stay in the record.
    """
    earlier = earlier or Training()
    identities = {identity for sample in samples for identity in sample.case.identities}
    salt = earlier.patient_salt
    if identities and not salt:
        salt = secrets.token_hex(_SALT_BYTES)
    patients = [patient_digest(patient_id, salt, born) for patient_id, born in identities]
    return Training(
        sets=_union(earlier.sets, [sample.case.dataset for sample in samples]),
        devices=_union(earlier.devices, [sample.case.device for sample in samples]),
        recipe=recipe,
        image_digests=_union(earlier.image_digests, [sample.digest for sample in samples]),
        patient_salt=salt,
        patient_digests=_union(earlier.patient_digests, patients),
        has_birth_dates=earlier.has_birth_dates or any(born for _, born in identities),
    )


def _union(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted({*first, *second}))
