"""A card to complete for someone else's model. It holds only what the graph's shapes prove."""

import json

from models.card import CARD_VERSION
from models.runtimes.base import Runtime


def _choose(*options: str) -> str:
    return f"FILL IN: {' | '.join(options)}"


def card_template(runtime: Runtime) -> str:
    """Draft a card as JSON, with "FILL IN" wherever the user must choose."""
    sizes = runtime.input_shape[1:] if len(runtime.input_shape) == 4 else (None, None, None)
    last = sizes[2] in (1, 3) and sizes[0] not in (1, 3)
    channels, height, width = (sizes[2], *sizes[:2]) if last else sizes
    layout = "channels_last" if last else "channels_first"
    name, shape = next(iter(runtime.output_shapes.items()))
    output: dict[str, object] = {"name": name}
    count: int | None
    if len(shape) == 4:
        count = shape[3 if last else 1]
        output |= {
            "kind": "heatmaps",
            "layout": layout,
            "decoding": _choose("peak", "soft_argmax", "centre_of_mass"),
        }
    elif len(shape) == 3 and (shape[2] or 0) > 3:
        count = None
        others = list(runtime.output_shapes)[1:]
        output["kind"] = _choose("simcc", "yolo_pose") if others else "yolo_pose"
        if others:
            output["y_name"] = _choose(*others, "delete for yolo_pose")
    else:
        count = shape[1] if len(shape) == 3 else (shape[-1] or 0) // 2 if shape else None
        output |= {
            "kind": "coordinates",
            "units": _choose("pixels", "normalised"),
            "order": _choose("xy", "yx"),
        }
    card = {
        "card_version": CARD_VERSION,
        "architecture": _choose("any name"),
        "landmarks": _choose(f"a list of the {count or 'N'} names, in the output's order"),
        "input": {
            "width": width or _choose("pixels"),
            "height": height or _choose("pixels"),
            "channels": channels or _choose("1", "3"),
            "layout": layout,
            "resize": _choose("stretch", "letterbox"),
            "normalisation": {
                "scale": _choose("1 for grey from 0 to 1", "255 for 0 to 255"),
                "mean": [_choose("subtracted next; 0 for none")],
                "std": [_choose("divided by last; 1 for none")],
            },
        },
        "output": output,
    }
    return json.dumps(card, indent=2)
