"""The time of ceph-stress against the bare inference of its copies, and how its memory grows.

usage: python benchmarks/stress.py MODEL.onnx|reference IMAGES [FILMS]
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from acceptance.catalog.heads import HeadFinder
from acceptance.images.pool import WORKERS
from acceptance.spec import RunSpec
from acceptance.stress.run import choose_films
from acceptance.stress.trial import COPIES
from models.common.subsets import drawn
from models.model import load_model
from models.network_input import prepare

KILOBYTES_IN_A_MEGABYTE = 1024


class Cost(NamedTuple):
    """What one run of the command took."""

    seconds: float
    peak_megabytes: float


def cost_of_command(model: str, images: str, n_films: int) -> Cost:
    """Run ceph-stress as a process of its own."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "acceptance.cli.stress"]
        flags = ["--model", model, "--images", images, "--films", str(n_films), "--out", out]
        started = time.perf_counter()
        process = subprocess.Popen([*command, *flags], stdout=subprocess.DEVNULL)
        _, _, usage = os.wait4(process.pid, 0)
        return Cost(time.perf_counter() - started, usage.ru_maxrss / KILOBYTES_IN_A_MEGABYTE)


def bare_seconds(model: str, images: str, n_films: int) -> float:
    """Resizing and inference of the same copies, which are made beforehand, on as many threads."""
    loaded = load_model(model, callers=WORKERS)
    films = choose_films(RunSpec(images=Path(images)), (), HeadFinder(), n_films)
    subjects = films.bench_for(loaded).subjects(drawn(films.chosen, n_films))

    def predict(grey: np.ndarray) -> None:
        loaded.predict(prepare(grey, loaded.card.input))

    seconds = 0.0
    with ThreadPoolExecutor(WORKERS) as pool:
        for film in subjects:
            changed = [change.make(film, level).grey for change, level in COPIES]
            started = time.perf_counter()
            list(pool.map(predict, [film.grey, *changed]))
            seconds += time.perf_counter() - started
    return seconds


def main(model: str, images: str, films: str = "20") -> None:
    n_films = int(films)
    n_fewer = n_films // 4
    cost = cost_of_command(model, images, n_films)
    cost_of_fewer = cost_of_command(model, images, n_fewer)
    bare = bare_seconds(model, images, n_films)
    slowdown = cost.seconds / bare
    growth = cost.peak_megabytes / cost_of_fewer.peak_megabytes
    print(f"{n_films} films: {cost.seconds:.1f} s against {bare:.1f} s bare, {slowdown:.2f} times")
    print(f"{cost.peak_megabytes:.0f} MB, {growth:.2f} times that of {n_fewer} films")


if __name__ == "__main__":
    main(*sys.argv[1:])
