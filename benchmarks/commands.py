"""The time and memory of each everyday job, at the usual size and at ten times that.

usage: python benchmarks/commands.py AARIZ_DIR [JOB ...]

Ten times the input should take at most ten times as long, in at most 1.5 times the memory, or the
exit code is 1.
"""

import csv
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from clinic import Points, write_aariz_films, write_points
from pandas import DataFrame

USUAL_FILMS = 20
USUAL_SHEETS = 50
TIMES = 10
MOST_MEMORY = 1.5
NOISE_PX = 6
"""On each axis, which gives an MRE of about 1 mm."""
FILES = "--images films --gt gt.csv --predictions vendor.csv"
ONCE = {
    "start-up": "ceph-accept --help",
    "one film's page": "ceph-predict --images films/IM00000.dcm --report film.pdf",
}
BY_SIZE = {
    "exported points": f"ceph-accept {FILES}",
    "the same in Python": "python evaluate.py",
    "sheets": "ceph-accept --gt many.csv --spacing 0.127 --measurements sheets --out by-sheets",
    "adaptation": f"ceph-adapt {FILES} --out adaptation.json",
    "points": "ceph-predict --images films --out points.csv",
    "copies": "ceph-copies --images films --out copies --contact-sheet sheet.html",
    "monitor": (
        "ceph-monitor --accepted ../accepted/result.json --images new --predictions new.csv"
        " --history history.sqlite --out monitoring"
    ),
}
BY_SIZE["monitor, nothing new"] = BY_SIZE["monitor"]
EVALUATE = """
import acceptance
result = acceptance.evaluate(images="films", gt="gt.csv", predictions="vendor.csv")
acceptance.write_report(result, "by-api")
"""


def measure(folder: Path, line: str) -> tuple[float, float]:
    """Run a command, and return its seconds and the peak megabytes of it and its workers."""
    program, *words = shlex.split(line)
    command = [Path(sys.executable).with_name(program), *words]
    started = time.perf_counter()
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children())))
        time.sleep(0.05)
    if process.returncode not in (0, 1, 3):
        sys.exit(f"This could not run: {line}")
    return time.perf_counter() - started, peak / 1e6


def write_inputs(aariz: Path, folder: Path, times: int) -> None:
    """Write all that the jobs read, at so many times the usual size."""
    n_films = times * USUAL_FILMS
    traced = write_aariz_films(aariz, folder / "films", range(n_films))
    write_points(folder / "gt.csv", traced, noise_px=2)
    write_points(folder / "vendor.csv", traced, NOISE_PX, seed=1)
    new = write_aariz_films(aariz, folder / "new", range(1000, 1000 + n_films))
    write_points(folder / "new.csv", new, NOISE_PX, seed=2)
    write_sheets(folder, traced, times * USUAL_SHEETS)
    (folder / "evaluate.py").write_text(EVALUATE, encoding="utf-8")


def write_sheets(folder: Path, traced: Points, n_patients: int) -> None:
    """Write so many patients' tracings, and a workbook of a product's measurements for each."""
    heads = list(traced.values())
    many = {f"P{number:04}": heads[number % len(heads)] for number in range(n_patients)}
    write_points(folder / "many.csv", many, noise_px=8)
    measure(folder, "ceph-accept --gt many.csv --spacing 0.127 --predictions many.csv --out true")
    with (folder / "true/measurements.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    rng = np.random.default_rng(0)
    (folder / "sheets").mkdir()
    for patient in many:
        own = [row for row in rows if row["image"] == patient and row["unit"] == "°"]
        values = [float(row["reference"]) + rng.normal(0, 0.8) for row in own]
        sheet = {"Measurement": [row["measurement"] for row in own], "Value": np.round(values, 1)}
        DataFrame(sheet).to_excel(folder / f"sheets/{patient}.xlsx", index=False)


def main(aariz: str, *jobs: str) -> int:
    """Print the figures of those jobs, or of all, and return the exit code."""
    is_flat = True
    with tempfile.TemporaryDirectory() as name:
        usual = Path(name, "usual")
        large = Path(name, "large")
        write_inputs(Path(aariz), usual, 1)
        write_inputs(Path(aariz), large, TIMES)
        measure(usual, f"ceph-accept {FILES} --out ../accepted")
        for job, line in ONCE.items():
            if job in jobs or not jobs:
                seconds, memory_mb = measure(usual, line)
                print(f"{job}: {seconds:.1f} s, {memory_mb:.0f} MB", flush=True)
        for job, line in BY_SIZE.items():
            if job in jobs or not jobs:
                usual_s, usual_mb = measure(usual, line)
                large_s, large_mb = measure(large, line)
                print(
                    f"{job}: {usual_s:.1f} s, {usual_mb:.0f} MB; at {TIMES} times the size"
                    f" {large_s:.1f} s, {large_mb:.0f} MB; ratios {large_s / usual_s:.1f} and"
                    f" {large_mb / usual_mb:.2f}",
                    flush=True,
                )
                is_flat &= large_s <= TIMES * usual_s and large_mb <= MOST_MEMORY * usual_mb
    return 0 if is_flat else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
