"""Running the monitor against the project's results."""

from collections.abc import Callable
from pathlib import Path

from acceptance.app.deciding import ADAPTATION, latest, result_of, signed_looks
from acceptance.app.inputs import NAMES, command_line
from acceptance.app.products import reading_of
from acceptance.app.project import Project
from acceptance.cohort.decoding import Progress
from acceptance.monitoring.monitor import gives_points, monitor
from acceptance.monitoring.views import write_views
from acceptance.settings import Settings
from models.common.errors import CephError, InputError
from models.common.files import write_text

FOLDER = "monitoring"


def looks_to_watch(project: Project) -> dict[str, int]:
    """By product, the last look that was signed, or else the last of all. Signed ones go first."""
    signed, last = {product: look for look, product, _ in signed_looks(project)}, latest(project)
    return (
        signed | {name: last[0]["id"] for name in last[1].results if name not in signed}
        if last
        else {}
    )


def prepare(
    project: Project, name: str, images: Path, points: Path | None, *, acknowledge: bool
) -> Callable[[Progress], None]:
    """The work of one run. It also notes the command that does the same, for a scheduler."""
    decision, accepted = result_of(project, name, looks_to_watch(project).get(name))
    product = project.row("SELECT * FROM products WHERE name = ?", name)
    if not product:
        raise CephError("This product has been removed. Add it, and judge it again.")
    if not images.is_dir():
        raise InputError(images, "is not a folder", "Choose the one that holds the new films.")
    look, out = project.folder / decision["folder"], project.folder / FOLDER
    exports = product["kind"] == "points" and gives_points(accepted)
    if exports and not points:
        raise CephError("Choose the file of the product's points on the new films.")
    model, card = (
        project.folder / product[column] if product["kind"] == "model" and product[column] else None
        for column in ("file", "card")
    )
    settings = Settings(
        predictions_frame=reading_of(project).frame(),
        landmark_names=look / NAMES if (look / NAMES).exists() else None,
        adaptation=look / ADAPTATION if accepted.record.adaptation else None,
    )
    result, history = look / f"result-{product['id']}.json", out / f"history-{product['id']}.sqlite"
    flags = {
        "accepted": result, "images": images, "predictions": "POINTS" * exports, "model": model,
        "model-card": card, "adaptation": settings.adaptation, "history": history, "out": out,
    }  # fmt: skip
    command = command_line(["ceph-monitor", *(f"--{f}={v}" for f, v in flags.items() if v)])

    def work(progress: Progress) -> None:
        write_text(result, accepted.model_dump_json())
        monitored = monitor(
            accepted,
            images,
            history,
            predictions=points if exports else None,
            model=model,
            model_card=card,
            settings=settings,
            acknowledge=acknowledge,
            progress=progress,
        )
        write_views(monitored, out)
        project.set("monitored", {"path": str(images), "product": name, "command": command})

    return work
