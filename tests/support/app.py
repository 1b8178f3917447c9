"""ceph-app as a real process, and a browser on it."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from acceptance.app.storage.project import Project

PLAN = {"product": "Vendor 1.0", "tracers": "Ann", "looks": "12, 20"}


class App:
    def __init__(self, *arguments, project="project"):
        self.folder = Path(project).resolve()
        command = [
            sys.executable,
            "-m",
            "acceptance.commands.app",
            "--no-browser",
            "--project",
            self.folder,
            *arguments,
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        self.origin = self.url.split("/?")[0]
        self.http = httpx.Client(base_url=self.origin, timeout=120, trust_env=False)
        self.http.get(self.url).raise_for_status()
        self.project = Project(self.folder)
        self.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.http.close()

    def wait(self):
        """The error of the job, once it has ended."""
        while (job := self.http.get("/job").json())["running"]:
            time.sleep(0.05)
        return job["error"]

    def post(self, path, /, **body):
        answer = self.http.post(path, json=body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def run(self, path, /, **body):
        self.post(path, **body)
        assert self.wait() is None, self.wait()

    def refusal(self, path, /, **body):
        answer = self.http.post(path, json=body)
        assert answer.status_code in (400, 409), answer.text
        return answer.json()["error"]

    def page(self, path):
        answer = self.http.get(path, headers={"accept": "text/html"})
        assert answer.status_code == 200, answer.text
        return answer.text

    def upload(self, path):
        content = Path(path).read_bytes()
        return self.http.post("/uploads", params={"name": Path(path).name}, content=content).json()[
            "token"
        ]

    def films(self):
        """In their random order."""
        return self.project.rows("SELECT * FROM films ORDER BY draw")

    def trace(self, film, points, who=0):
        url = f"/trace/{who}/{film['id']}"
        revision = self.post(url, revision=0, points=points)["revision"]
        return self.post(f"{url}/lock", revision=revision, seen_elsewhere=False)


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or os.environ.get("CHROMIUM")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu"])


@contextmanager
def tab(browser, app, width=1366, height=768, **options):
    """It fails on any error of a script, breach of the content policy, or request elsewhere."""
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        page, problems = context.new_page(), []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda m: "Content Security" in m.text and problems.append(m.text))
        page.on(
            "request", lambda r: r.url.startswith((app.origin, "data:")) or problems.append(r.url)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(app.url)
        yield page
        assert not problems


def click_film(page, x, y, touch=False):
    """Clicks where the browser itself says that it has drawn that stored pixel."""
    at = page.evaluate(
        """([x, y]) => {
          const image = document.querySelector(".viewer img"), style = getComputedStyle(image);
          const box = image.parentElement.getBoundingClientRect();
          const p = new DOMMatrix(style.transform).transformPoint({x: x + 0.5, y: y + 0.5});
          return [box.left + p.x, box.top + p.y];
        }""",
        [float(x), float(y)],
    )
    (page.touchscreen.tap if touch else page.mouse.click)(*at)
