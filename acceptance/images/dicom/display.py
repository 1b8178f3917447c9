"""From stored values to the picture: modality LUT, VOI, then polarity (PS3.4 section N.2).

The tone curve is worked out once for every possible value, and then looked up. pydicom is not used
for it: it fails on a blank slope, a blank function or a zero width, and wraps 8-bit VOI tables.
"""

from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from acceptance.images.dicom.codecs import stored_values
from acceptance.images.dicom.dataset import number_of, open_dataset, text_of
from acceptance.images.pixels import (
    Pixels,
    every_value,
    look_up,
    luminance,
    pixel_digest,
    real_span,
    sample_of,
    stretch,
    to_bytes,
    without_window,
)
from models.common.arrays import Array, Floats


def read_dicom_pixels(path: Path, ignore_window: bool) -> Pixels:
    """Decode a DICOM film as a viewer shows it, or over its whole range with `ignore_window`."""
    dataset = open_dataset(path, pixels=True, unclosed=True)
    stored, colour = stored_values(dataset)
    inverse = is_inverse(dataset, colour)
    if colour == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        grey = (
            np.ascontiguousarray(stored[..., 0]) if colour.startswith("YBR") else luminance(stored)
        )
        return without_window(~grey if inverse else grey)
    if colour not in ("MONOCHROME1", "MONOCHROME2"):
        raise ValueError("its PhotometricInterpretation does not say which end is white")
    values = _modality(every_value(stored), dataset)
    shown = None if ignore_window else _voi(values, dataset)
    saturated = 0.0
    if shown is None:
        span = _modality(np.array(real_span(stored)), dataset)
        shown = stretch(values, span.min(), span.max())
    else:
        saturated = _saturated_percent(sample_of(stored), dataset)
    grey = look_up(stored, to_bytes(1 - shown if inverse else shown))
    return Pixels(grey, pixel_digest(stored), saturated)


def is_inverse(dataset: Dataset, colour: str) -> bool:
    """Tell whether low values are white. MONOCHROME1 with INVERSE is one inversion (C.8.11.3)."""
    return colour == "MONOCHROME1" or text_of(dataset, "PresentationLUTShape").upper() == "INVERSE"


def full_window(dataset: Dataset) -> tuple[float, float]:
    """Return the centre and width of the linear window that shows a grey film's whole range."""
    span = _modality(np.array(real_span(stored_values(dataset)[0])), dataset)
    return float(span.mean() + 0.5), float(np.ptp(span) + 1)


def _modality(values: Array, dataset: Dataset) -> Floats:
    """PS3.3 section C.11.1."""
    if table := first_table(dataset, "ModalityLUTSequence"):
        return _through_table(values, table, dataset)[0]
    slope = number_of(dataset, "RescaleSlope", 1) or 1
    return values.astype(np.float64) * slope + number_of(dataset, "RescaleIntercept", 0)


def _voi(values: Floats, dataset: Dataset) -> Floats | None:
    """0 to 1 by the first VOI LUT, else the first window (PS3.3 section C.11.2); else None."""
    if table := first_table(dataset, "VOILUTSequence"):
        mapped, entries = _through_table(values, table, dataset)
        return stretch(mapped, entries.min(), entries.max())
    centre = number_of(dataset, "WindowCenter", np.nan)
    width = number_of(dataset, "WindowWidth", 0)
    if np.isnan(centre) or width <= 0:
        return None
    function = text_of(dataset, "VOILUTFunction").upper()
    if function == "SIGMOID":
        return np.asarray((1 + np.tanh(2 * (values - centre) / width)) / 2)
    if function != "LINEAR_EXACT" and width > 1:
        centre, width = centre - 0.5, width - 1
    return stretch(values, centre - width / 2, centre + width / 2)


def first_table(dataset: Dataset, keyword: str) -> Dataset | None:
    """Return the first look-up table in the sequence `keyword`, if it is complete."""
    items = dataset.get(keyword) or []
    return items[0] if items and "LUTDescriptor" in items[0] and "LUTData" in items[0] else None


def _through_table(values: Array, table: Dataset, dataset: Dataset) -> tuple[Floats, Floats]:
    """The mapped values, and the table's entries."""
    count, first, _ = table.LUTDescriptor
    count = count % 2**16 or 2**16
    data = table.LUTData
    if isinstance(data, bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        data = np.frombuffer(data, "u1" if len(data) < 2 * count else f"{order}u2")
    entries = np.asarray(data, np.float64)[:count]
    if first >= 2**15 and values.max() < first:
        first -= 2**16  # a negative first value, read as unsigned for want of an explicit VR
    positions = np.clip(np.rint(values.astype(np.float64)) - first, 0, len(entries) - 1)
    return entries[positions.astype(np.intp)], entries


def _saturated_percent(sample: Array, dataset: Dataset) -> float:
    """The share that the window turns black or white, less pixels already at either extreme."""
    shown = _voi(_modality(every_value(sample), dataset), dataset)
    assert shown is not None
    grey = look_up(sample, to_bytes(shown))
    lost = ((grey == 0) | (grey == 255)) & (sample > sample.min()) & (sample < sample.max())
    return float(100 * lost.mean())
