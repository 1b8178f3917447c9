"""Agreement: of the product with the reference, of two tracers, and of a tracer's repeats."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from acceptance.result import DeviceResult, ScoredFilm
from acceptance.scoring.agreement import MethodAgreement, agreement_of
from acceptance.scoring.summary import OVERALL

Values = Callable[[ScoredFilm, str], Sequence[float | None]]
"""Gives the two values of a measurement on a film that are to be compared."""


def of_product(film: ScoredFilm, name: str) -> Sequence[float | None]:
    """The reference's value, and the product's."""
    return film.measurements[name]


def of_tracers(film: ScoredFilm, name: str) -> Sequence[float | None]:
    """The first tracer's value, and the second's."""
    return film.tracers_measurements.get(name, (None, None))[:2]


def of_sessions(film: ScoredFilm, name: str) -> Sequence[float | None]:
    """One tracer's value, and their value on tracing the film again."""
    return film.repeated_measurements.get(name, (None, None))


def agreements(
    films: Sequence[ScoredFilm], devices: Sequence[DeviceResult], values: Values
) -> Iterator[MethodAgreement]:
    """Work out how well two methods agree on each measurement.

    Args:
        films: The scored films.
        devices: Their devices.
        values: `of_product`, `of_tracers` or `of_sessions`.

    Yields:
        The agreement on each device and, if there are several, over all of them. A device whose
        heads are an impossible size adds no lengths to the total.
    """
    for device in devices:
        own_films = [film for film in films if film.device == device.name]
        for measurement in devices[0].measurements:
            yield from _agreement(
                device.name, measurement.name, measurement.unit, own_films, values
            )
    if len(devices) < 2:
        return
    impossible = {device.name for device in devices if device.calibration.suspect}
    at_a_possible_scale = [film for film in films if film.device not in impossible]
    for measurement in devices[0].measurements:
        counted = at_a_possible_scale if measurement.unit == "mm" else films
        yield from _agreement(OVERALL, measurement.name, measurement.unit, counted, values)


def _agreement(
    group: str, name: str, unit: str, films: Sequence[ScoredFilm], values: Values
) -> Iterator[MethodAgreement]:
    """The agreement on one measurement, unless too few films have both values."""
    pairs = np.array([values(film, name) for film in films], float).reshape(-1, 2)
    patients = np.array([film.patient for film in films], int)
    agreement = agreement_of(group, name, unit, pairs, patients)
    if agreement:
        yield agreement
