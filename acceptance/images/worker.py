"""A process that decodes images, so that a decoder's crash costs one image and not the run."""

import os
import pickle
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

from acceptance.images.reader import read_pixels
from models.card import InputSpec
from models.common.errors import InputError
from models.preprocessing import Prepared, prepare


@dataclass(frozen=True)
class Request:
    path: Path
    specs: tuple[InputSpec, ...] = ()
    pixel_aspect: float = 1.0
    mirror: bool = False
    ignore_window: bool = False
    quarter_turns: int = 0


@dataclass(frozen=True)
class Decoded:
    prepared: tuple[Prepared, ...]
    """One for each of the request's specs. The full-size pixels never leave the worker."""
    digest: str
    saturated_percent: float


def decode(request: Request) -> Decoded | InputError:
    try:
        pixels = read_pixels(request.path, ignore_window=request.ignore_window)
    except InputError as error:
        return error
    prepared = tuple(
        prepare(
            pixels.grey,
            spec,
            pixel_aspect=request.pixel_aspect,
            mirror=request.mirror,
            quarter_turns=request.quarter_turns,
        )
        for spec in request.specs
    )
    return Decoded(prepared, pixels.digest, pixels.saturated_percent)


def serve() -> None:
    """Answer the parent's requests until it closes the pipe. Only the parent writes to it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a codec prints must not land among the replies
    reply: object = "ready"
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        try:
            reply = decode(pickle.load(sys.stdin.buffer))
        except EOFError:
            return
