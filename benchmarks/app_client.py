"""A client that sends a running app what its pages would, for checks that have no browser."""

import sys
import time
from pathlib import Path

import httpx

_PATIENCE_S = 600
_PAUSE_S = 0.1


class AppClient:
    """It ends the program when the app refuses a form, or a job fails.

    Args:
        url: The address that the app printed, with its token.
    """

    def __init__(self, url: str) -> None:
        origin = url.partition("/?")[0]
        self.http = httpx.Client(base_url=origin, timeout=_PATIENCE_S, trust_env=False)
        self.http.get(url).raise_for_status()

    def send(self, path: str, /, **form: object) -> float:
        """Send a form, and return the seconds until any job that it begins has ended."""
        started = time.monotonic()
        answer = self.http.post(path, json=form)
        if not answer.is_success:
            sys.exit(f"{path} was refused: {answer.text}")
        while self.http.get("/job").json()["running"]:
            if time.monotonic() - started > _PATIENCE_S:
                sys.exit(f"{path} did not end.")
            time.sleep(_PAUSE_S)
        error = self.http.get("/job").json()["error"]
        if error:
            sys.exit(f"{path} failed: {error}")
        return time.monotonic() - started

    def upload(self, file: Path) -> str:
        """Upload a file, and return its token."""
        answer = self.http.post("/uploads", params={"name": file.name}, content=file.read_bytes())
        return str(answer.json()["token"])

    def import_tracings(self, file: Path) -> None:
        """Import a file as the first tracer's blind tracings, and accept what it would change."""
        self.send("/tracings", tracer=0, blind=True, file=self.upload(file))
        _, _, after = self.http.get("/trace").text.partition('name="version" value="')
        self.send("/tracings/accept", version=after.partition('"')[0])
