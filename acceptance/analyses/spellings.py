"""Which measurement a heading in someone's table stands for."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from acceptance.analyses.definitions import Analysis, Measure, standard_analyses, standard_named
from models.common.text import folded

_SPELLINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_UNITS = {unit: re.compile(_SPELLINGS["units"][unit]) for unit in ("mm", "%", "°")}
"""Where a heading has the words of two, as "Angle distance" has, the first here is its unit."""
_ANY_UNIT = re.compile("|".join(_SPELLINGS["units"].values()))
_FOREIGN_UNIT = re.compile(r"(?<![a-z])(cm|px|pixels?|rad|radians?|inch(es)?)(?![a-z])")
_TITLE_WORD = re.compile(_SPELLINGS["title_words"])
_BETWEEN_LINES = re.compile("[-\u2013/]")
_FULL_WIDTH_OFFSET = 0xFEE0
_FULL_WIDTH_TO_ASCII = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)}


def split_unit(text: str) -> tuple[str, str | None]:
    """Split a heading into its text, in lower case, and the unit of measure that it states.

    >>> [split_unit(text)[1] for text in ("SNA (°)", "U1_NA_mm", "MMPA", "ANB [rad]")]
    ['°', 'mm', None, 'rad']
    """
    text = text.translate(_FULL_WIDTH_TO_ASCII).casefold()
    foreign = _FOREIGN_UNIT.search(text)
    if foreign:
        return text.replace(foreign[0], " "), foreign[0]
    for unit, pattern in _UNITS.items():
        if pattern.search(text):
            return _ANY_UNIT.sub(" ", text), unit
    return text, None


@dataclass(frozen=True)
class Reading:
    """One measurement that a heading may stand for."""

    measure: Measure
    spelling: str
    """The analysis's own spelling of the heading. It holds no text of the user's table."""
    used_by: frozenset[str]
    """The analyses in which that spelling has this meaning."""
    listed_under: frozenset[str] = frozenset()
    """The analyses that the table names, in the heading or above it."""


def meanings_of(heading: str, chosen: Sequence[Analysis], under: str = "") -> list[Measure]:
    """List the measurements that a heading may mean.

    Args:
        heading: A table's name for a measurement, perhaps with its unit or its analysis.
        chosen: The clinic's analyses. Their measurements go before any others.
        under: The analysis that the table lists it under, if any.

    Returns:
        One measurement for each formula that the heading may stand for.
    """
    readings = by_the_chosen(readings_of(heading, chosen, under), chosen)
    return [reading.measure for reading in one_for_each_formula(readings)]


def readings_of(heading: str, chosen: Sequence[Analysis], under: str = "") -> list[Reading]:
    """List all that a heading may mean, by what the table itself says.

    Args:
        heading: A table's name for a measurement, perhaps with its unit or its analysis.
        chosen: The clinic's analyses, which may have names of their own.
        under: The analysis that the table lists it under, if any.

    Returns:
        A reading for each analysis that has the name. Several may share a formula.
    """
    names = _Names(chosen)
    _, unit = split_unit(heading)
    found = names.look_up(name_key(heading), unit)
    if not found:
        found = _by_definition(heading, names)
    if not found:
        found = _by_reversed_lines(heading, names)
    if any(reading.listed_under for reading in found):
        return found
    section = folded(under)
    stated = [analysis for analysis in names.analyses if _is_named_in(section, analysis)]
    return _under(stated, found) if stated else found


def by_the_chosen(readings: Sequence[Reading], chosen: Sequence[Analysis]) -> list[Reading]:
    """Keep the readings that the clinic's analyses use, or all if those use none."""
    chosen_names = {analysis.name for analysis in chosen}
    used = [reading for reading in readings if reading.used_by & chosen_names]
    return used or list(readings)


def one_for_each_formula(readings: Sequence[Reading]) -> list[Reading]:
    """Keep one reading of each formula. A measurement's own name goes before a second spelling."""
    by_formula: dict[str, Reading] = {}
    for reading in sorted(readings, key=lambda one: one.spelling != one.measure.label):
        by_formula.setdefault(reading.measure.formula.key, reading)
    return list(by_formula.values())


def is_title_of_analysis(text: str) -> bool:
    """Tell whether a text is the name of a standard analysis, with no more than "analysis" added.

    >>> [is_title_of_analysis(text) for text in ("Análisis de Steiner", "Anna Steiner")]
    [True, False]
    """
    words = [folded(word) for word in re.split(r"\W+", text)]
    rest = "".join(word for word in words if not _TITLE_WORD.fullmatch(word))
    return rest in _standard_short_names()


def is_only_a_unit(text: str) -> bool:
    """Tell whether a text is a unit and nothing else, such as "[mm]"."""
    rest, _ = split_unit(text)
    return bool(text.strip(" ()[]")) and not rest.strip(" ()[]")


@lru_cache(4096)
def name_key(text: str) -> str:
    """Reduce a measurement's name to what is the same in all its usual spellings."""
    return folded(_in_our_parts(text))


def _in_our_parts(text: str) -> str:
    """The text with no unit, and with each part spelled as the standard analyses spell it."""
    text, _ = split_unit(text)
    text = text.replace("_", " ").strip()
    for pattern, ours in _SPELLINGS["parts"].items():
        text = re.sub(pattern, ours, text)
    return text


class _Names:
    """Every name that the clinic's analyses and the standard ones have."""

    def __init__(self, chosen: Sequence[Analysis]) -> None:
        self.analyses = [*chosen, *standard_analyses()]
        self._indexes = [_index_of(chosen), _standard_index()]

    def look_up(self, key: str, unit: str | None) -> list[Reading]:
        """The readings of a name, which may stand before or after that of an analysis."""
        found = self._spelled(key, unit)
        if found:
            return found
        for analysis in self.analyses:
            for name in sorted(analysis.short_names):
                for rest in _without(name, key):
                    found = self._spelled(rest, unit)
                    if found:
                        return _under([analysis], found)
        return []

    def _spelled(self, key: str, unit: str | None) -> list[Reading]:
        found = []
        for index in self._indexes:
            found += [reading for reading in index.get(key, ()) if _fits_unit(reading, unit)]
        return found


def _without(name: str, key: str) -> list[str]:
    """What is left of a key that starts or ends with a name, or starts with its possessive."""
    rests = (key.removeprefix(name), key.removeprefix(f"{name}s"), key.removesuffix(name))
    return [rest for rest in rests if rest != key]


def _fits_unit(reading: Reading, unit: str | None) -> bool:
    """A second spelling that states a unit holds only for a heading that states it too."""
    if unit not in (None, reading.measure.unit):
        return False
    _, stated_unit = split_unit(reading.spelling)
    return reading.spelling == reading.measure.label or stated_unit in (None, unit)


def _index_of(analyses: Sequence[Analysis]) -> dict[str, list[Reading]]:
    index: dict[str, list[Reading]] = {}
    for analysis in analyses:
        for measure in analysis.measures:
            for text in (measure.label, *measure.also):
                spelling, borrower = _without_its_analysis(text)
                used_by = frozenset([borrower or analysis.name])
                reading = Reading(measure, spelling, used_by)
                index.setdefault(name_key(spelling), []).append(reading)
    return index


@cache
def _standard_index() -> dict[str, list[Reading]]:
    return _index_of(standard_analyses())


@cache
def _standard_short_names() -> set[str]:
    return {name for analysis in standard_analyses() for name in analysis.short_names}


@lru_cache(4096)
def _without_its_analysis(spelling: str) -> tuple[str, str | None]:
    """A spelling such as "Y axis (Jarabak)" is what another analysis calls the measurement."""
    name, _, in_brackets = spelling.partition("(")
    analysis = standard_named(in_brackets)
    if analysis is None:
        return spelling, None
    return name.strip(), analysis.name


def _by_definition(heading: str, names: _Names) -> list[Reading]:
    """A name with its definition, as Dolphin writes them: "FMA (MP-FH)". The definition decides."""
    text, unit = split_unit(heading)
    name, _, definition = text.partition("(")
    named = names.look_up(name_key(name), unit)
    if not re.search("[a-z]", definition):  # the brackets hold at most a norm
        return named
    defined = names.look_up(name_key(definition), unit)
    if named:
        formulas = {reading.measure.formula.key for reading in defined}
        return [reading for reading in named if reading.measure.formula.key in formulas]
    return defined if _BETWEEN_LINES.search(definition) else []


def _by_reversed_lines(heading: str, names: _Names) -> list[Reading]:
    """The angle between two lines is often named from the other one, as in SN/U1."""
    lines = _BETWEEN_LINES.split(_in_our_parts(heading))
    if len(lines) != 2:
        return []
    first, second = lines
    _, unit = split_unit(heading)
    found = names.look_up(folded(second + first), unit)
    return [reading for reading in found if reading.measure.unit == "°"]


def _is_named_in(section: str, analysis: Analysis) -> bool:
    return bool(section) and any(name in section for name in analysis.short_names)


def _under(stated: Sequence[Analysis], found: Sequence[Reading]) -> list[Reading]:
    """SNA is the same everywhere, but Steiner's "Mandibular plane" is not Downs's."""
    names = frozenset(analysis.name for analysis in stated)
    fitting = [reading for reading in found if reading.used_by & names]
    if not fitting:
        has_several_meanings = len(one_for_each_formula(found)) > 1
        fitting = [one for one in found if has_several_meanings or _holds_in_any_analysis(one)]
    return [replace(reading, listed_under=names) for reading in fitting]


def _holds_in_any_analysis(reading: Reading) -> bool:
    spelling = reading.spelling
    if spelling.isupper() or _BETWEEN_LINES.search(spelling):
        return True
    return name_key(spelling) in map(name_key, _SPELLINGS["in_any_analysis"])
