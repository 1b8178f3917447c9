"""Films as a browser can show them: on the stored pixel grid, decoded in a worker process."""

import sqlite3
from io import BytesIO
from pathlib import Path

from PIL import Image

from acceptance.images.pool import DecoderPool
from acceptance.images.worker import Request
from acceptance.report.overlays import CANVAS
from models.common.errors import InputError

_LONGEST_PX, _THUMBNAIL_PX = 4096, 240


def picture_of(pool: DecoderPool, folder: Path, film: sqlite3.Row, *, thumbnail: bool) -> bytes:
    """A PNG, which loses nothing that sharpening would show."""
    scale = min(
        1, (_THUMBNAIL_PX if thumbnail else _LONGEST_PX) / max(film["width"], film["height"])
    )
    width, height = (max(1, round(film[side] * scale)) for side in ("width", "height"))
    spec = CANVAS.model_copy(update={"width": width, "height": height, "resize": "stretch"})
    decoded = pool.decode(Request(folder / film["path"], (spec,)))
    if isinstance(decoded, InputError):
        raise decoded
    Image.fromarray(decoded.prepared[0].grey).save(buffer := BytesIO(), "PNG", compress_level=0)
    return buffer.getvalue()


def view_of(film: sqlite3.Row) -> dict[str, object]:
    """What static/viewer.js needs to show it."""
    return {
        "id": film["id"],
        "name": film["path"],
        "url": f"/films/{film['id']}/picture?{film['stamp']}",
        "width": film["width"],
        "height": film["height"],
        "aspect": film["spacing_y"] / film["spacing_x"] if film["spacing_x"] else 1,
        "quarterTurns": film["quarter_turns"],
        "facesLeft": bool(film["faces_left"]),
    }
