"""Which X-ray unit made each image, and what to call it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydicom.datadict import DicomDictionary, keyword_for_tag

from acceptance.images.header import Header
from models.errors import InputError

UNNAMED = "Unnamed device"
_MODEL_TAGS = ("Manufacturer", "ManufacturerModelName")
_UNIT_TAGS = {"DeviceSerialNumber": "serial", "StationName": "station"}
_PLACEHOLDER = re.compile(r"[0x\W]*|n/?a|none|unknown|default|removed|anon\w*|12345\d*", re.I)
_PATIENT_GROUP = 0x0010
_IDENTIFYING = {"AccessionNumber", "StudyID", "AdmissionID", "ImageComments"}
_NOT_TEXT = {"PN", "SQ", "OB", "OW", "UN", "OB or OW"}


class DeviceNamer:
    """By make and model, and by serial number or else station name where two units share those."""

    def __init__(self, group_by: str | Sequence[str] = ()) -> None:
        given = group_by if isinstance(group_by, str) else " ".join(group_by)
        names = re.findall(r"\(?[0-9a-fA-F]{4},[0-9a-fA-F]{4}\)?|[^\s,]+", given)
        self._chosen = tuple(map(_keyword, names))
        self.tags = self._chosen or (*_MODEL_TAGS, *_UNIT_TAGS)
        self._units: dict[str, set[str]] = defaultdict(set)
        self._spellings: dict[str, str] = {}

    def learn(self, headers: Iterable[Header]) -> None:
        for model, unit in map(self._model_and_unit, headers):
            self._units[model.casefold()].add(unit.casefold())

    def name(self, header: Header) -> str:
        model, unit = self._model_and_unit(header)
        if unit and (len(self._units[model.casefold()]) > 1 or model == UNNAMED):
            model = f"{model} ({unit})"
        return self.spelled(model)

    def spelled(self, name: str) -> str:
        """Names that differ only in letter case are one device, spelled as first seen."""
        return self._spellings.setdefault(name.casefold(), name)

    def _model_and_unit(self, header: Header) -> tuple[str, str]:
        tags = header.device_tags
        if self._chosen:
            values = [tags.get(tag, "") for tag in self._chosen]
            return " ".join(value or "-" for value in values) if any(values) else UNNAMED, ""
        make, model = (tags.get(tag, "") for tag in _MODEL_TAGS)
        name = model if model.casefold().startswith(make.casefold()) else f"{make} {model}".strip()
        units = (
            f"{word} {tags[tag]}"
            for tag, word in _UNIT_TAGS.items()
            if not _PLACEHOLDER.fullmatch(tags.get(tag, ""))
        )
        return name or UNNAMED, next(units, "")


def _keyword(name: str) -> str:
    digits = re.sub(r"[(),]", "", name)
    wanted = keyword_for_tag(int(digits, 16)) if re.fullmatch("[0-9a-fA-F]{8}", digits) else name
    for tag, (representation, *_, keyword) in DicomDictionary.items():
        if keyword and keyword.casefold() == wanted.casefold():
            if (
                tag >> 16 == _PATIENT_GROUP
                or representation in _NOT_TEXT
                or keyword in _IDENTIFYING
            ):
                raise InputError(
                    f"--group-by {name}",
                    "could put a person's details in the report",
                    "Choose tags of the equipment, such as StationName.",
                )
            return keyword
    raise InputError(f"--group-by {name}", "is not a DICOM keyword", "Try StationName,DetectorID.")
