"""Running the monitor against the project's results."""

from collections.abc import Callable
from pathlib import Path

from acceptance.app.copies import copies_in
from acceptance.app.deciding import ADAPTATION, latest, result_of
from acceptance.app.inputs import command_line, own_settings
from acceptance.app.storage.project import Project
from acceptance.cohort.decoding import Progress
from acceptance.monitoring.monitor import gives_points, monitor
from acceptance.monitoring.views import write_views
from acceptance.settings import Settings
from models.common.errors import CephError, InputError
from models.common.files import write_text

FOLDER = "monitoring"


def results_to_watch(project: Project) -> dict[str, int]:
    """By product, the number of its last signed decision, or else of the last of all."""
    signed = {name: d.id for d in project.decisions.all() for name in d.signatures}
    decision, comparison = latest(project) or (None, None)
    if not (decision and comparison):
        return {}
    return signed | {name: decision.id for name in comparison.results if name not in signed}


def prepare(
    project: Project, name: str, images: Path, points: Path | None, *, acknowledge: bool
) -> Callable[[Progress], None]:
    """The work of one run. It also notes the command that does the same, for a scheduler."""
    decision, accepted = result_of(project, name, results_to_watch(project).get(name))
    product = next((product for product in project.products.all() if product.name == name), None)
    if not product:
        raise CephError("This product has been removed. Add it, and judge it again.")
    if not images.is_dir():
        raise InputError(images, "is not a folder", "Choose the one that holds the new films.")
    look, out = project.folder / decision.folder, project.folder / FOLDER
    exports = product.kind == "points" and gives_points(accepted)
    if exports and not points:
        raise CephError("Choose the file of the product's points on the new films.")
    model, card = (
        project.folder / path if path and product.kind == "model" else None
        for path in (product.file, product.card)
    )
    own = own_settings(project, product, out) if exports else {}
    settings = Settings(
        **own,
        adaptation=look / ADAPTATION if accepted.record.adaptation else None,
    )
    result, history = look / f"result-{product.id}.json", out / f"history-{product.id}.sqlite"
    flags = {
        "accepted": result, "images": images, "predictions": exports and "POINTS", "model": model,
        "model-card": card, "adaptation": settings.adaptation, "history": history, "out": out,
    }  # fmt: skip
    command = command_line("ceph-monitor", flags.items())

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
            copies=copies_in(project) if images.resolve() == project.images else None,
            progress=progress,
        )
        write_views(monitored, out)
        project.set("monitored", {"path": str(images), "product": name, "command": command})

    return work
