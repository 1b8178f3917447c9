"""The analyses and single measurements that a user names."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from acceptance.analyses.definitions import (
    Analysis,
    Measure,
    given_as,
    measures_of,
    read_analysis,
    standard_analyses,
    standard_named,
    with_distinct_names,
)
from acceptance.analyses.spellings import meanings_of
from models.common.errors import InputError
from models.common.messages import Message, Private, public
from models.common.text import folded

_COMMON = ("SNA", "SNB", "ANB", "SN-GoGn", "FMA", "IMPA", "U1-SN", "Wits")
"""The measurements that most clinics use."""
_LONGEST_NAME = 60

Definitions = tuple[Measure, ...]
"""One measurement, in each of its definitions. Wits has two, and the others have one."""


def choose_analyses(given: Iterable[str | Path]) -> tuple[Analysis, ...]:
    """Find or read the analyses that the user asks for.

    Args:
        given: For each, the name of a standard analysis or of one of their measurements, or the
            path of a TOML file.

    Returns:
        The analyses, in the order given. A measurement is an analysis with nothing else in it.

    Raises:
        InputError: One is none of those, has several meanings, or is a faulty file.
    """
    names = [str(name) for name in given]
    named_analyses = list(filter(None, map(standard_named, names)))
    chosen: list[Analysis] = []
    for name in names:
        standard = standard_named(name)
        if standard:
            chosen.append(standard)
        elif Path(name).is_file():
            own = read_analysis(Path(name))
            chosen.append(with_distinct_names(own, [*standard_analyses(), *chosen]))
        else:
            chosen.append(_by_itself(_measure_named(name, named_analyses)))
    return tuple(chosen)


def is_standard_name(name: str) -> bool:
    """Whether a standard analysis or one of their measurements has this name."""
    return bool(standard_named(name) or meanings_of(name, ()))


def _measure_named(name: str, named_analyses: Sequence[Analysis]) -> Measure:
    meanings = meanings_of(name, named_analyses)
    # Steiner has the angle U1-NA and the length U1-NA mm.
    meanings = [one for one in meanings if not one.label.endswith(" mm")] or meanings
    if len(meanings) == 1:
        return meanings[0]
    if meanings:
        choices = " or ".join(f'"{one.label} ({one.analysis})"' for one in meanings)
        cause = Message("has several meanings")
        remedy = Message("Give {choices}.", choices=public(choices))
    else:
        cause = Message("is no analysis, no measurement and no file")
        remedy = _what_can_be_given(name)
    raise InputError(given_as(Private(name)), cause, remedy)


def _what_can_be_given(name: str) -> Message:
    by_folded_name = {folded(known): known for known in measures_of(standard_analyses())}
    nearest = difflib.get_close_matches(folded(name[:_LONGEST_NAME]), by_folded_name, n=1)
    example = by_folded_name[nearest[0]] if nearest else "ANB"
    analyses = ", ".join(analysis.name for analysis in standard_analyses())
    return Message(
        "Give one of {analyses}, a measurement such as {example}, or a TOML file.",
        analyses=public(analyses),
        example=public(example),
    )


def _by_itself(measure: Measure) -> Analysis:
    """An analysis of one measurement, with the norm that it has where it comes from.

    It loses its other spellings, since naming FMA does not say what a product's "Mandibular plane"
    means.
    """
    source = _source_of(measure)
    (own,) = (one for one in source.measures if one.name == measure.name)
    only = replace(own, also=())
    return replace(source, name=own.name, note="", measures=(only,), is_one_measurement=True)


def _source_of(measure: Measure) -> Analysis:
    """The first analysis that has the measurement. ISBI's comes last: its classes are no norms."""
    isbi, *clinical = standard_analyses()
    return next(one for one in (*clinical, isbi) if measure.name in measures_of([one]))


@cache
def common_measurements() -> tuple[Analysis, ...]:
    """What a clinic is taken to use, if it names nothing."""
    return choose_analyses(_COMMON)


def clinics_own(analyses: Sequence[Analysis]) -> list[Definitions]:
    """The measurements of the chosen analyses, each once; with none chosen, the common ones."""
    measurements: list[Definitions] = []
    formulas: set[str] = set()
    for analysis in analyses or common_measurements():
        for definitions in _measurements_in(analysis):
            keys = {measure.formula.key for measure in definitions}
            if not keys <= formulas:
                measurements.append(definitions)
            formulas |= keys
    return measurements


def _measurements_in(analysis: Analysis) -> list[Definitions]:
    """Where every entry also goes by the analysis's own name, they define one measurement."""
    if all(analysis.name in measure.also for measure in analysis.measures):
        return [analysis.measures]
    return [(measure,) for measure in analysis.measures]
