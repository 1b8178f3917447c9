"""The files of tracing tools and of the public data sets. docs/tracings.md has the frames."""

import math
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from defusedxml import ElementTree

from acceptance.tracings.frames import Frame
from acceptance.tracings.records import Point, TracingFile
from models.landmarks import LANDMARKS

_ISBI_LINE = re.compile(r"\s*(-?[0-9]+(?:\.[0-9]*)?)\s*,\s*(-?[0-9]+(?:\.[0-9]*)?)\s*")


def read_json(into: TracingFile, content: Any, file: Path, name: str) -> bool:
    """Read a parsed JSON file; False if it is in no known format. `name` is its image's, if any."""
    if (
        isinstance(content, list)
        and content
        and isinstance(content[0], dict)
        and "data" in content[0]
    ):
        _label_studio(into, content)
    elif not isinstance(content, dict):
        return False
    elif "markups" in content:
        _slicer(into, content, file, name)
    elif {"images", "annotations", "categories"} <= content.keys():
        _coco(into, content)
    elif "landmarks" in content:
        _aariz(into, content, file)
    else:
        return False
    return True


def is_isbi_text(text: str) -> bool:
    return bool(_ISBI_LINE.fullmatch(text.strip()[:100].partition("\n")[0].partition("\r")[0]))


def read_isbi_text(into: TracingFile, text: str, file: Path) -> None:
    """19 lines of `x,y`; the class labels after them are not points."""
    lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    points = [(n, match) for n, line in lines if (match := _ISBI_LINE.fullmatch(line))]
    if [n for n, _ in points] != [n for n, _ in lines[: len(LANDMARKS)]] or len(points) != len(
        LANDMARKS
    ):
        raise ValueError("it does not start with exactly 19 lines of x,y")
    tracing = into.tracing(file.stem, file.parent.name, file.name)
    for symbol, (number, match) in zip(LANDMARKS, points, strict=True):
        into.add(
            tracing, symbol, Point(float(match[1]), float(match[2]), f"{file.name} line {number}")
        )


def _aariz(into: TracingFile, content: dict[str, Any], file: Path) -> None:
    tracing = into.tracing(file.stem, file.parent.name, file.name)
    for number, mark in enumerate(content["landmarks"], 1):
        point = Point(
            float(mark["value"]["x"]), float(mark["value"]["y"]), f"{file.name} point {number}"
        )
        into.add(tracing, mark.get("symbol") or mark["title"], point)


def _slicer(into: TracingFile, content: dict[str, Any], file: Path, name: str) -> None:
    tracing = into.tracing(name, "", file.name, frame=Frame("slicer"))
    for markup in content["markups"]:
        if markup.get("type", "Fiducial") != "Fiducial":
            into.notes.append(f"a {markup['type']} markup is not a point list")
            continue
        sign = {"LPS": 1, "RAS": -1}[markup.get("coordinateSystem", "LPS")]
        units = markup.get("coordinateUnits", "mm")
        to_mm = {"mm": 1, "um": 1e-3}[units if isinstance(units, str) else units[0]]
        for number, mark in enumerate(markup.get("controlPoints", []), 1):
            x = y = math.nan
            if mark.get("positionStatus", "defined") == "defined":
                x, y = (sign * to_mm * float(value) for value in mark["position"][:2])
            into.add(tracing, mark["label"], Point(x, y, f"{name} point {number}"))


def _label_studio(into: TracingFile, tasks: list[dict[str, Any]]) -> None:
    for number, task in enumerate(tasks, 1):
        where = f"task {task.get('id', number)}"
        address = (
            task["data"].get("image")
            or task["data"].get("img")
            or next(iter(task["data"].values()))
        )
        image = unquote(address.partition("?d=")[2] or address.partition("?")[0])
        if "/upload/" in image:
            image = re.sub(r"^[0-9a-f]{8}-", "", image.rpartition("/")[2])
        # A task's `predictions` are a model's suggestions, so they are never read as a tracing.
        annotations = [a for a in task.get("annotations", []) if not a.get("was_cancelled")]
        for annotation in annotations:
            who = annotation.get("completed_by", "")
            rater = str(who.get("id", "") if isinstance(who, dict) else who)
            for mark in annotation["result"]:
                if not (labels := mark.get("value", {}).get("keypointlabels")):
                    into.notes.append(f"{where} has a region that is not a labelled key point")
                    continue
                size_wh = mark["original_width"], mark["original_height"]
                tracing = into.tracing(image, rater, where, frame=Frame("percent"), size_wh=size_wh)
                # Label Studio exports the percentages of the unrotated image.
                point = Point(float(mark["value"]["x"]), float(mark["value"]["y"]), where)
                for label in labels:
                    into.add(tracing, label, point)


def _coco(into: TracingFile, content: dict[str, Any]) -> None:
    images = {image["id"]: image for image in content["images"]}
    categories = {category["id"]: category for category in content["categories"]}
    for number, annotation in enumerate(content["annotations"], 1):
        where = f"annotation {annotation.get('id', number)}"
        if not (values := annotation.get("keypoints")):
            into.notes.append(f"{where} has no key points")
            continue
        image, category = images[annotation["image_id"]], categories[annotation["category_id"]]
        size_wh = (image["width"], image["height"]) if image.get("width") else None
        tracing = into.tracing(image["file_name"], "", where, size_wh=size_wh)
        names = category.get("keypoints") or [category["name"]]
        for name, x, y, visible in zip(names, values[::3], values[1::3], values[2::3], strict=True):
            point = (
                Point(float(x), float(y), where) if visible else Point(math.nan, math.nan, where)
            )
            into.add(tracing, str(name), point)


def read_cvat(into: TracingFile, data: bytes) -> None:
    """ "CVAT for images" XML: single points, or the points of a skeleton."""
    images = ElementTree.fromstring(data).findall("image")
    if not images:
        raise ValueError("it has no <image>; export it as 'CVAT for images'")
    for image in images:
        where = f"image id {image.get('id')}"
        size_wh = int(image.attrib["width"]), int(image.attrib["height"])
        for mark in image.iter("points"):
            tracing = into.tracing(
                image.attrib["name"], "", where, frame=Frame(origin="corner"), size_wh=size_wh
            )
            if ";" in mark.attrib["points"]:
                raise ValueError(
                    f"{where} has several points under the one label '{mark.get('label')}'"
                )
            x, y = map(float, mark.attrib["points"].split(","))
            if mark.get("outside") == "1":
                x = y = math.nan
            into.add(tracing, mark.attrib["label"], Point(x, y, where))
