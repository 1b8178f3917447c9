"""Open the app in your browser: from a folder of films to a signed decision."""

import argparse
import secrets
import socket
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from acceptance.commands.running import run_command, say
from models.common.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    """Run ceph-app until it is interrupted, and return its exit code."""
    parser = argparse.ArgumentParser(prog="ceph-app", description=__doc__)
    add = parser.add_argument
    add(
        "images",
        nargs="?",
        type=Path,
        metavar="IMAGES",
        help="the folder of films, which can also be chosen in the page",
    )
    add(
        "--project",
        type=Path,
        metavar="DIR",
        help=(
            "where the work is kept (default: ceph-project, or ceph-demo-project, in your home"
            " folder)"
        ),
    )
    add("--port", type=int, default=0, metavar="N", help="default: the last one, if it is free")
    add("--no-browser", action="store_true", help="only print the address")
    add("--demo", action="store_true", help="open a made-up clinic")
    arguments = parser.parse_args(argv)
    if arguments.demo and arguments.images:
        parser.error("--demo makes its own films")
    return run_command(lambda: _run(arguments))


def _listen(asked: int, last: int) -> socket.socket:
    with suppress(OSError):
        return socket.create_server(("127.0.0.1", asked or last))
    return socket.create_server(("127.0.0.1", asked))


def _run(arguments: argparse.Namespace) -> int:
    import uvicorn
    from filelock import FileLock, Timeout

    from acceptance.app import films
    from acceptance.app.clinic import Clinic
    from acceptance.app.jobs import Jobs
    from acceptance.app.plan import Plan, save_plan
    from acceptance.app.server import create_app
    from acceptance.app.storage.project import Project
    from acceptance.demo.clinic import PATIENTS_PER_UNIT, write_demo_clinic

    folder = arguments.project or Path.home() / (
        "ceph-demo-project" if arguments.demo else "ceph-project"
    )
    if arguments.images and folder.resolve().is_relative_to(arguments.images.resolve()):
        raise InputError(folder, "is inside the folder of films", "Choose another --project.")
    project, jobs, images = Project(folder), Jobs(), arguments.images
    lock = FileLock(project.folder / ".app.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            folder, "is open in another ceph-app", "Use that one, or close it."
        ) from None
    if arguments.demo and not project.get("demo"):
        if project.get("images"):
            raise InputError(folder, "holds a clinic's own project", "Choose another --project.")
        images, _ = write_demo_clinic(project.folder / "synthetic-inputs")
        save_plan(
            project,
            Plan(
                site="A made-up clinic",
                tracers=["Tracer 1"],
                all_19=True,
                looks=[PATIENTS_PER_UNIT],
            ),
        )
        project.set("demo", True)
    clinic = Clinic(project)
    if images:
        films.choose_folder(clinic.project, images)
        jobs.start("Reading the folder", partial(films.scan, clinic.project))
    # At the same address and key, a page that was left open can still save its points.
    port, key = project.get("address", (0, secrets.token_urlsafe(24)))
    try:
        listener = _listen(arguments.port, port)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"--port {arguments.port}", f"cannot be used ({error})", "Leave it out."
        ) from error
    port = listener.getsockname()[1]
    project.set("address", (port, key))
    url = f"http://127.0.0.1:{port}/?key={key}"
    say(f"{url}\nThe work is kept in {project.folder}. Press Ctrl-C here to close the app.")
    if not arguments.no_browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    config = uvicorn.Config(
        create_app(clinic, jobs, key, port),
        log_level="error",
        access_log=False,
        timeout_graceful_shutdown=3,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    jobs.cancel()
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
