"""How long each page of ceph-app takes, in a signed test of 500 films and in one of 5,000.

usage: python benchmarks/app_pages.py AARIZ_DIR

The app's check of the films goes on meanwhile, as it would for a user. No page should take more
than five times as long with ten times the films, or the exit code is 1.
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app_client import AppClient
from clinic import write_aariz_films, write_points

FOLDER_SIZES = (500, 5000)
TRACED = 40
SHRINK = 3
"""The films are made this many times smaller, so that 5,000 fit on a small disk."""
PAGES = ("/", "/films", "/plan", "/scale", "/trace", "/product", "/decide", "/monitor", "/analyse")
VISITS = 3
MOST_GROWTH = 5


def page_s(app: AppClient, path: str) -> float:
    """Return the median of the seconds that the server takes for a page."""
    answers = [app.http.get(path, headers={"accept": "text/html"}) for _ in range(VISITS)]
    return statistics.median(one.raise_for_status().elapsed.total_seconds() for one in answers)


@contextmanager
def running_app(project: Path) -> Iterator[AppClient]:
    """Start ceph-app on that project."""
    command = [sys.executable, "-m", "acceptance.cli.app", "--no-browser", "--project", project]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield AppClient(server.stdout.readline().strip())
        finally:
            server.kill()


def timed_test(aariz: Path, folder: Path, n_films: int) -> dict[str, float]:
    """Take a test from its folder to a signature, and return the seconds of each step and page."""
    points = write_aariz_films(aariz, folder / "films", range(n_films), SHRINK)
    write_points(folder / "gt.csv", dict(list(points.items())[:TRACED]), noise_px=0.5)
    write_points(folder / "vendor.csv", points, noise_px=2, seed=1)
    with running_app(folder / "project") as app:
        seconds = {"reading the folder": app.send("/films", path=str(folder / "films"))}
        app.send("/plan", tracers=["Tracer"], all_19=True, looks=[20])
        seconds["reading the rulers"] = app.send("/scale/read")
        app.import_tracings(folder / "gt.csv")
        app.send("/product", name="Vendor", kind="points", file=app.upload(folder / "vendor.csv"))
        seconds["judging"] = app.send("/decide")
        signature = {"look": 1, "product": "Vendor", "role": "Tested by", "name": "Tracer"}
        seconds["signing"] = app.send("/decide/sign", **signature, choice="Accept", reason="Timing")
        return seconds | {page: page_s(app, page) for page in PAGES}


def main(aariz: str) -> int:
    """Print the times, and return the exit code."""
    with tempfile.TemporaryDirectory() as name:
        few, many = (timed_test(Path(aariz), Path(name, str(n)), n) for n in FOLDER_SIZES)
    for step, seconds in few.items():
        print(f"{step}: {seconds:.2f} s, then {many[step]:.2f} s; ratio {many[step] / seconds:.1f}")
    return 0 if all(many[page] <= MOST_GROWTH * few[page] for page in PAGES) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
