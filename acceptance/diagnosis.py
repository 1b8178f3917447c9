"""In an acceptance test: why a model fails on one device, when it does well on another."""

from collections.abc import Sequence

from acceptance.catalog.film import Film
from acceptance.findings import Code, Finding
from acceptance.result import DeviceResult
from acceptance.stress.causes import Home
from acceptance.stress.result import OtherDevice
from acceptance.stress.subjects import Bench
from acceptance.verdict.audits.sample import Sample
from models.common.messages import Message, public
from models.common.subsets import drawn

_FILMS_TO_COMPARE = 12
_LEAST_FILMS = 3
_LEAST_LOST_MM = 1.0


def with_diagnoses(
    devices: Sequence[DeviceResult],
    findings: Sequence[Finding],
    sample: Sample,
    bench: Bench,
    limit_mm: float,
) -> list[DeviceResult]:
    """Diagnose each device on which the model fails, if it does well on its best device.

    Args:
        devices: Each device's part of the result.
        findings: The run's findings. A device whose inputs are in doubt is not compared.
        sample: The films that were scored.
        bench: The model.
        limit_mm: The limit on the MRE.

    Returns:
        The devices in the same order. One that is diagnosed has a further next step.
    """
    errors_mm = _trusted_errors_mm(devices, findings)
    if not errors_mm:
        return list(devices)
    best = min(errors_mm, key=errors_mm.__getitem__)
    to_diagnose = {
        device.name
        for device in devices
        if device.verdict == "fail"
        and device.name in errors_mm
        and does_far_better(errors_mm[best], errors_mm[device.name], limit_mm)
    }
    if not to_diagnose:
        return list(devices)
    home = Home(bench, _films_of(best, sample))
    if not home.films:
        return list(devices)

    diagnosed = []
    for device in devices:
        if device.name in to_diagnose:
            films = bench.subjects(_films_of(device.name, sample))
            device = _with_diagnosis(device, home.compare(device.name, films), best)
        diagnosed.append(device)
    return diagnosed


def does_far_better(best_mm: float, failing_mm: float, limit_mm: float) -> bool:
    """Whether the MRE on the best device is so much lower that the difference has a cause."""
    does_well = best_mm <= limit_mm or best_mm <= failing_mm / 2
    return does_well and best_mm <= failing_mm - _LEAST_LOST_MM


def _trusted_errors_mm(
    devices: Sequence[DeviceResult], findings: Sequence[Finding]
) -> dict[str, float]:
    """By name, the MRE on each device that has enough films and whose inputs are not in doubt."""
    in_doubt = {
        finding.device
        for finding in findings
        if finding.blocks_pass or finding.code == Code.NEGATIVE_FILMS
    }
    errors_mm = {}
    for device in devices:
        is_trusted = device.n_images >= _LEAST_FILMS and device.name not in in_doubt
        if is_trusted and device.mre_mm is not None:
            errors_mm[device.name] = device.mre_mm
    return errors_mm


def _films_of(device_name: str, sample: Sample) -> list[Film]:
    films = [film for film in sample.scored if film.device_name == device_name]
    return drawn(films, _FILMS_TO_COMPARE)


def _with_diagnosis(device: DeviceResult, compared: OtherDevice, home_name: str) -> DeviceResult:
    if compared.as_is_mm is None:
        return device
    step = Message(
        "Tell the maker, beside {home} on {n} films: {diagnosis}",
        home=public(home_name),
        n=compared.n_films,
        diagnosis=public(compared.diagnosis),
    )
    changes = {"diagnosis": compared, "next_steps": [*device.next_steps, step]}
    return device.model_copy(update=changes)
